"""Exact RAW-UCB where its hull is deep, where it ties, and from the pickles that had no hull."""

import pickle

import numpy as np
import pytest

import smpy_nonstationary as sn
from tests.helpers import ROOT, indexes_of
from tests.naive import rotting as naive
from tests.policies.test_pickles import loaded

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
    for t, reward in enumerate(rewards, start=1):
        policy.getReward(0, reward)
        found.append(policy.computeIndex(0))
        expected.append(lowest_of_all_windows(rewards[:t], 2 * 1.4 * sigma**2 * np.log(t + 1)))
    np.testing.assert_allclose(found, expected, rtol=1e-11, atol=1e-11)
    assert policy.state.head["last_place"][0] > 500


def test_noisy_rewards_keep_a_shallow_hull_and_reuse_its_places():
    policy = sn.RAWUCB(2)
    for step, reward in enumerate(np.random.default_rng(0).normal(size=20_000)):
        policy.getReward(step % 2, reward)
    assert policy.state.head["last_place"][0] < 60


def test_arms_whose_best_windows_hold_the_same_rewards_tie_exactly():
    policy = sn.RAWUCB(2, subgaussian=0.1, seed=0)
    for arm, older in enumerate([[9.1, 7.3, 8.2], [1e15] * 40]):
        for reward in [*older, 0.3, 0.1, 0.7, 0.2]:
            policy.getReward(arm, reward)
    assert {policy.choice() for _ in range(30)} == {0, 1}


@pytest.mark.parametrize("outlier", [0.5, 1e15, -1e300])
def test_the_released_table_of_sums_becomes_a_hull(outlier):
    rng = np.random.default_rng(0)
    history = [(int(rng.integers(2)), rng.normal(-step / 50)) for step in range(200)]
    history[20] = 0, outlier
    # That release's layout, with one arm unplayed, and room left for more rewards.
    head = [("t", 150), ("rng", np.uint64(1)), ("lower", 0.0), ("amplitude", 1.0), ("scale", 2.8)]
    head += [("level", 2.8 * np.log(151)), ("clipped", False)]
    head = np.array([tuple(dict(head).values())], [(name, type(x)) for name, x in head])
    arms = np.zeros(3, [("pulls", int), ("settled", int), ("pending", float)])
    table = np.zeros((3, 256))
    for arm, x in enumerate(naive.rewards_of(history[:150], 3)):
        settled = len(x) // 32 * 32
        arms[arm] = len(x), settled, sum(x[settled:])
        table[arm, : len(x)] = [sum(x[i : settled if i < settled else None]) for i in range(len(x))]
    attributes = sn.RAWUCB(3).__getstate__() | {"format_version": 0, "_room": 106}
    policy = loaded(sn.RAWUCB, attributes | {"state": (head, arms, table, np.zeros(0))})
    for step in range(150, 200):
        expected = naive.raw_ucb(history[:step], 3, 1, 1.4)
        np.testing.assert_allclose(indexes_of(policy), expected, rtol=1e-9)
        policy.getReward(*history[step])


def test_a_released_pickle_makes_room_for_a_block_at_every_reward():
    policy = pickle.loads((ROOT / "tests/released/0.1.0/pickles/RAWUCB.pickle").read_bytes())
    for step in range(1000):
        policy.getReward(0, -float(step))
        assert policy.state.head["last_place"][0] < len(policy.state.tape)
