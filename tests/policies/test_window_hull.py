"""Exact RAW-UCB where its hull is deep, where it ties, and from the pickles that had no hull."""

import math

import numpy as np
import pytest
from numpy.lib.recfunctions import repack_fields

import smpy_nonstationary as sn
from tests.helpers import indexes_of
from tests.naive import rotting as naive
from tests.policies.test_pickles import loaded, without_version

PULLS = np.arange(3000)
FALLS = {
    "steady": 1 - PULLS / 1000,
    "slow": 1 - PULLS / 1e6,
    "exponential": 0.998**PULLS,
    "ever faster": -((PULLS / 1000) ** 3),
    "in terraces, with several valleys": -PULLS / 1e5 - 0.15 * (PULLS // 700),
    "after an outlier": np.append(1e15, 1 - PULLS / 1000),
    "before an outlier": np.where(PULLS == 2500, -1e300, 1 - PULLS / 1000),
    "in saw teeth": -PULLS / 2000 + 0.1 * (PULLS // 400),
    "with a little noise": np.random.default_rng(0).normal(-PULLS / 1000, 0.001),
}


def lowest_of_all_windows(rewards, level):
    windows = np.arange(1, len(rewards) + 1)
    return ((np.cumsum(rewards[::-1]) + np.sqrt(level * windows)) / windows).min()


@pytest.mark.parametrize("sigma", [0, 0.1, 1])
@pytest.mark.parametrize("fall", FALLS)
def test_falling_rewards_that_keep_a_deep_hull(fall, sigma):
    policy, rewards, found, expected = sn.RAWUCB(1, subgaussian=sigma), FALLS[fall], [], []
    deepest = 0
    for t, reward in enumerate(rewards, start=1):
        policy.getReward(0, reward)
        deepest = max(deepest, policy.state.arms["vertices"][0])
        found.append(policy.computeIndex(0))
        expected.append(lowest_of_all_windows(rewards[:t], 2 * 1.4 * sigma**2 * np.log(t + 1)))
    np.testing.assert_allclose(found, expected, rtol=1e-11, atol=1e-11)
    assert deepest > 200


def test_noisy_rewards_keep_a_shallow_hull():
    policy = sn.RAWUCB(2)
    for step, reward in enumerate(np.random.default_rng(0).normal(size=20_000)):
        policy.getReward(step % 2, reward)
    assert policy.state.arms["vertices"].max() < 30


@pytest.mark.parametrize("sigma", [0.1, 1])
@pytest.mark.parametrize("values", [(0.1,), (0.1, 0.7), (0.0, 1.0)])
def test_the_index_is_that_of_a_table_of_all_windows_to_the_last_bit(values, sigma):
    """Such rewards make arms tie, so the last bit decides the choices that a release made."""
    policy, rewards = sn.RAWUCB(1, subgaussian=sigma), np.random.default_rng(0).choice(values, 300)
    for t in range(1, len(rewards) + 1):
        policy.getReward(0, rewards[t - 1])
        sums, settled, pending = naive.table_of_sums(rewards[:t].tolist())
        totals = np.add(sums, np.where(np.arange(t) < settled, pending, 0))
        windows, level = np.arange(t, 0, -1), 2 * 1.4 * sigma**2 * math.log(t + 1)
        assert policy.computeIndex(0) == min((totals + np.sqrt(level * windows)) / windows)


@pytest.mark.parametrize("sigma", [0, 1])
@pytest.mark.parametrize("outlier", [0.5, 1e15, -1e300])
def test_the_released_table_of_sums_becomes_a_hull(outlier, sigma):
    rng = np.random.default_rng(0)
    history = [(int(rng.integers(2)), rng.normal(-step / 50)) for step in range(300)]
    history[20] = 0, outlier
    original = sn.RAWUCB(3, subgaussian=sigma)  # its last arm is never played
    for arm, reward in history[:150]:
        original.getReward(arm, reward)
    arms = repack_fields(original.state.arms[["pulls", "rewards", "index", "settled", "pending"]])
    table = np.zeros((3, 256))
    for arm, rewards in enumerate(naive.rewards_of(history[:150], 3)):
        table[arm, : len(rewards)], settled, pending = naive.table_of_sums(rewards)
        arms["settled"][arm], arms["pending"][arm] = settled, pending
    state = original.state.head, arms, table, np.zeros(0)
    policy = loaded(sn.RAWUCB, without_version(original) | {"state": state})
    for arm, reward in history[150:]:
        for each in (policy, original):
            each.getReward(arm, reward)
        assert [policy.computeIndex(k) for k in range(3)] == indexes_of(original).tolist()
