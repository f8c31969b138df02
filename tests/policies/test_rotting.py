import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import smpy_nonstationary as sn
from tests.helpers import assert_agrees, assert_indexes_follow, entry, histories, shipped
from tests.naive import rotting as naive

sigmas = st.sampled_from([0.1, 0.5, 1.0])


def gaussian(rng, n):
    return rng.normal(size=n) - np.arange(n) / 300


def with_outliers(rng, n):
    rewards = gaussian(rng, n)
    rewards[rng.integers(n)] = rng.choice([1e15, -1e300])
    return rewards


games = histories(gaussian) | histories(with_outliers)


@pytest.mark.parametrize("cls", [sn.FEWA, sn.EfficientFEWA])
@given(games, sigmas, st.sampled_from([(0.06, None), (0.5, 100.0), (5.0, 1.0)]))
def test_fewa_on_any_history(cls, game, sigma, tuning):
    (K, history), (alpha, delta0) = game, tuning
    policy = cls(K, subgaussian=sigma, alpha=alpha, delta0=delta0)
    for step, (arm, reward) in enumerate(history, start=1):
        policy.getReward(arm, reward)
        definition = history[:step], K, sigma, alpha, delta0 or K, cls is sn.EfficientFEWA
        assert policy.choice() == naive.fewa(*definition)
        assert policy.choiceFromSubSet(range(0, K, 2)) == naive.fewa(*definition, range(0, K, 2))


@pytest.mark.parametrize("cls", [sn.FEWA, sn.EfficientFEWA])
@pytest.mark.parametrize("means", [(0.0, 0.12), (0.0, 0.15, 0.3)])
def test_fewa_in_a_long_game_where_wide_windows_decide(cls, means):
    rng, K, history = np.random.default_rng(1), len(means), []
    policy = cls(K, alpha=0.25)
    for step in range(3000):
        arm = policy.choice()
        if step % 23 == 0:
            assert arm == naive.fewa(history, K, 1.0, 0.25, K, cls is sn.EfficientFEWA)
        history.append((arm, rng.normal(means[arm])))
        policy.getReward(*history[-1])
    # Two arms did meet at wide windows (for FEWA, past its first stride), and one was dropped.
    second, first = np.sort(policy.pulls)[-2:]
    assert (300 if cls is sn.FEWA else 128) < second < 0.8 * first


@pytest.mark.parametrize("cls", [sn.RAWUCB, sn.EfficientRAWUCB])
@given(games, sigmas, st.floats(0.1, 4))
def test_raw_ucb(cls, game, sigma, alpha):
    (K, history), efficient = game, cls is sn.EfficientRAWUCB
    policy = cls(K, subgaussian=sigma, alpha=alpha)
    assert_indexes_follow(policy, history, lambda h: naive.raw_ucb(h, K, sigma, alpha, efficient))


@given(games, sigmas, st.sampled_from([0.02, 0.2, 1.0, 30.0]))
def test_wswa(game, sigma, alpha):
    K, history = game
    policy = sn.WSWA(K, subgaussian=sigma, alpha=alpha)
    for step, (arm, reward) in enumerate(history, start=1):
        policy.getReward(arm, reward)
        assert policy.choice() in naive.wswa(history[:step], K, sigma, alpha)


@given(histories(gaussian))
def test_ucb1(game):
    K, history = game
    assert_indexes_follow(sn.UCB1(K), history, lambda h: naive.ucb1(h, K))


def test_the_state_of_efficient_fewa_is_logarithmic_up_to_a_million_steps():
    policy, sizes = sn.EfficientFEWA(2), []
    for step in range(1, 10**6 + 1):
        policy.getReward(step % 2, 0.5)
        if step in (10**2, 10**4, 10**6):
            sizes.append(policy.state.nbytes)
    assert 0 < sizes[2] - sizes[1] <= 1.2 * (sizes[1] - sizes[0])
    counters = policy.state.head["unanswered"].nbytes + policy.state.arms["unanswered"].nbytes
    parameters = 8 * len(["subgaussian", "delta0"])
    assert sizes[2] - counters - parameters < 1000  # those are not its memory of the rewards


def test_stationary_regrets_agree_with_independent_implementations():
    """The mean and standard deviation over 200 runs of a separate, straightforward FEWA.

    For the first problem, Appendix F of Seznec et al. (2019) plots about 245, 97 and 178.
    """
    results = sn.simulate(shipped("rotting_stationary", N=200))
    expected = [[(225, 167), (102, 66), (182, 62)], [(80, 96), (25.5, 12), (47, 15)]]
    for environment, policy in np.ndindex(2, 3):
        assert_agrees(
            results.final_regret[environment, policy], *expected[environment][policy], 200
        )


def test_two_arm_regrets_agree_with_independent_implementations():
    """FEWA's references are from tests/naive/fewa_games.py. Those of wSWA are the means of another
    straightforward implementation, whose spread is taken to be ours.

    The plots of Seznec et al. (2019) show about 109 for FEWA and 150 for EFF-FEWA. Their wSWA, at
    79 and 183, seems to have been given the horizon; ours restarts.
    """
    config = shipped("rotting_two_arms", N=400)
    fewa, efficient, _, wswa, short_wswa = sn.simulate(config).final_regret[0]
    assert_agrees(fewa, 110.3, 66.4, runs=2000)
    assert_agrees(efficient, 150.3, 66.4, runs=2000)
    assert_agrees(wswa, 129, wswa.std(), runs=500)
    assert_agrees(short_wswa, 208, short_wswa.std(), runs=500)


def test_ten_arm_regrets_agree_with_independent_implementations():
    """The references are from tests/naive/fewa_games.py.

    The plots of Seznec et al. (2019) show about 325 for FEWA, and for EFF-FEWA 447, which neither
    implementation reproduces.
    """
    config = shipped("rotting_ten_arms", N=200)
    config["policies"] = [entry(sn.FEWA), entry(sn.EfficientFEWA)]
    fewa, efficient = sn.simulate(config).final_regret[0]
    assert_agrees(fewa, 313.7, 91.5, runs=600)
    assert_agrees(efficient, 385.6, 108.3, runs=600)
