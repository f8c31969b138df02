"""The efficient rotting policies with `grid=`."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import smpy_nonstationary as sn
from tests.helpers import assert_agrees, entry, indexes_of, shipped
from tests.naive import grid as naive
from tests.policies.test_rotting import games, sigmas

grids = st.sampled_from([1.01, 1.1, 1.5, 2, 7])
each_class = pytest.mark.parametrize("cls", [sn.EfficientFEWA, sn.EfficientRAWUCB])


@given(games, sigmas, grids)
def test_raw_ucb_on_any_history(game, sigma, m):
    K, history = game
    policy = sn.EfficientRAWUCB(K, subgaussian=sigma, grid=m)
    arms = [naive.Grid(m) for _ in range(K)]
    for arm, reward in history:
        policy.getReward(arm, reward)
        arms[arm].add(reward)
        expected = naive.raw_ucb(arms, sigma, 1.4)
        np.testing.assert_allclose(indexes_of(policy), expected, rtol=1e-9, atol=1e-9)


@given(games, sigmas, grids, st.sampled_from([0.06, 1.0]))
def test_fewa_on_any_history(game, sigma, m, alpha):
    K, history = game
    policy = sn.EfficientFEWA(K, subgaussian=sigma, alpha=alpha, grid=m)
    arms = [naive.Grid(m) for _ in range(K)]
    for arm, reward in history:
        policy.getReward(arm, reward)
        arms[arm].add(reward)
        assert policy.choice() == naive.fewa(arms, sigma, alpha, range(K))
        subset = range(0, K, 2)
        assert policy.choiceFromSubSet(subset) == naive.fewa(arms, sigma, alpha, subset)


def test_a_long_game_in_which_the_table_grows_and_wide_windows_decide():
    rng, arms = np.random.default_rng(1), [naive.Grid(1.1) for _ in range(3)]
    fewa, raw_ucb = sn.EfficientFEWA(3, alpha=0.25, grid=1.1), sn.EfficientRAWUCB(3, grid=1.1)
    for _ in range(3000):
        arm = fewa.choice()
        assert arm == naive.fewa(arms, 1, 0.25, range(3))
        reward = rng.normal(0.15 * arm)
        fewa.getReward(arm, reward)
        raw_ucb.getReward(arm, reward)
        arms[arm].add(reward)
        np.testing.assert_allclose(indexes_of(raw_ucb), naive.raw_ucb(arms, 1, 1.4), atol=1e-9)
    second, first = np.sort(fewa.pulls)[-2:]
    assert 200 < second < 0.8 * first


@each_class
def test_generic_checks(cls):
    sn.check_policy(cls, grid=1.1)
    assert str(cls(2, grid=1.1)).endswith(", m=1.1)")


@each_class
def test_the_state_on_a_fine_grid_is_logarithmic(cls):
    """`check_policy` cannot tell: in its short games, such windows still grow almost by one."""
    policy, sizes = cls(2, grid=1.1), []
    for steps in (10**3, 10**6, 10**9):
        policy.reserve(steps)
        sizes.append(policy.state.nbytes)
    assert 0 < sizes[2] - sizes[1] <= 1.3 * (sizes[1] - sizes[0])
    assert sizes[2] < 20_000


@each_class
@pytest.mark.parametrize("bad", [1, 0.5, np.inf, True, "2"])
def test_a_bad_grid_is_refused(cls, bad):
    with pytest.raises(ValueError, match="grid must be a finite number > 1"):
        cls(2, grid=bad)


@pytest.mark.parametrize(
    ("problem", "cls", "repetitions", "expected"),
    [
        ("rotting_two_arms", sn.EfficientFEWA, 200, {2: (135, 3), 1.1: (116, 5)}),
        ("rotting_ten_arms", sn.EfficientFEWA, 40, {2: (358, 7), 1.1: (295, 12)}),
        ("rotting_ten_arms", sn.EfficientRAWUCB, 40, {2: (343, 7), 1.1: (292, 8)}),
    ],
)
def test_regrets_agree_with_ports_of_the_authors_program(problem, cls, repetitions, expected):
    """The references are means with their standard errors."""
    config = shipped(problem, N=repetitions) | {"policies": [entry(cls, grid=m) for m in expected]}
    found = sn.simulate(config).final_regret[0]
    for regrets, (mean, error) in zip(found, expected.values(), strict=True):
        assert_agrees(regrets, mean, error, runs=1)
