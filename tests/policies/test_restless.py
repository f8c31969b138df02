import math
import warnings

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import smpy_nonstationary as sn
from tests.helpers import (
    assert_agrees,
    assert_indexes_follow,
    coins,
    configuration,
    entry,
    heavy_tails,
    histories,
    indexes_of,
    shipped,
    sinusoid,
)
from tests.naive import restless as naive

spans = st.integers(1, 60)


@given(histories(), spans)
def test_resetting_moss(game, period):
    K, history = game
    policy = sn.ResettingMOSS(K, period=period)
    assert_indexes_follow(policy, history, lambda h: naive.moss(naive.epoch(h, period), K, period))


@given(histories(), spans, st.floats(0.51, 3))
def test_sliding_window_moss(game, window, eta):
    K, history = game
    policy = sn.SlidingWindowMOSS(K, window=window, eta=eta)
    assert_indexes_follow(policy, history, lambda h: naive.moss(h[-window:], K, window, eta))


def test_moss_with_counts_beyond_the_table_of_logarithms():
    history = [(0, 0.5)] * 2100
    policy = sn.ResettingMOSS(2, horizon=10**6, variation_budget=0)
    assert_indexes_follow(policy, history, lambda h: naive.moss(h, 2, 10**6))


@given(histories(heavy_tails), spans)
def test_outliers_leave_no_trace_in_moss(game, span):
    K, history = game
    sliding, resetting = sn.SlidingWindowMOSS(K, window=span), sn.ResettingMOSS(K, period=span)
    assert_indexes_follow(sliding, history, lambda h: naive.moss(h[-span:], K, span, 0.6))
    assert_indexes_follow(resetting, history, lambda h: naive.moss(naive.epoch(h, span), K, span))


@given(histories(), st.floats(0.3, 0.999), st.floats(0.51, 3))
def test_discounted_ucb(game, gamma, xi):
    K, history = game
    policy = sn.DUCB(K, gamma=gamma, xi=xi)
    assert_indexes_follow(policy, history, lambda h: naive.discounted_ucb(h, K, gamma, xi))


@given(histories(), spans)
def test_rexp3(game, period):
    K, history = game
    policy = sn.Rexp3(K, period=period)
    gamma = min(1, math.sqrt(K * math.log(K) / ((math.e - 1) * period)))
    for step, (arm, reward) in enumerate(history, start=1):
        policy.getReward(arm, reward)
        expected = naive.exp3_probabilities(naive.epoch(history[:step], period), K, gamma)
        np.testing.assert_allclose(policy.probabilities, expected, rtol=1e-9)


@given(histories(), st.floats(0.01, 1), st.floats(0, 0.1))
def test_exp3s(game, gamma, alpha):
    K, history = game
    policy = sn.TunedExp3S(K, gamma=gamma, alpha=alpha)
    for arm, reward in history:
        policy.getReward(arm, reward)
    expected = naive.exp3_probabilities(history, K, gamma, alpha)
    np.testing.assert_allclose(policy.probabilities, expected, rtol=1e-9)


@pytest.mark.parametrize("subset", ["all", [0, 2]])
def test_exp3_draws_from_its_probabilities(subset):
    policy, draws = sn.TunedExp3S(3, gamma=0.3, alpha=0.001, seed=0), 20_000
    for arm in [0, 0, 0, 1, 0, 0]:
        policy.getReward(arm, 1.0)
    p = policy.probabilities * ([1, 1, 1] if subset == "all" else [1, 0, 1])
    p /= p.sum()
    choices = [policy.choiceFromSubSet(subset) for _ in range(draws)]
    assert np.all(np.abs(np.bincount(choices) / draws - p) <= 4 * np.sqrt(p * (1 - p) / draws))
    assert policy.last_probability == pytest.approx(p[choices[-1]])


def test_exp3_weighs_a_late_reward_by_the_probability_given():
    policy, history = sn.TunedExp3S(3, gamma=0.2, alpha=0.01, seed=0), []
    assert policy.last_probability is None
    for _ in range(20):
        pending = [(policy.choice(), 1.0, policy.last_probability) for _ in range(4)]
        for arm, reward, probability in reversed(pending):
            policy.getReward(arm, reward, probability=probability)
            history.append((arm, reward, probability))
    expected = naive.exp3_probabilities(history, 3, 0.2, 0.01)
    np.testing.assert_allclose(policy.probabilities, expected, rtol=1e-9)
    for reward, probability in [(1.0, 0.0), (1.0, 1.5), (1.0, np.nan), (np.nan, 1e-3)]:
        with pytest.raises(ValueError, match="must be a finite number"):
            policy.getReward(0, reward, probability=probability)
    policy.getReward(0, 1.0)  # a refused probability must not linger
    expected = naive.exp3_probabilities([*history, (0, 1.0)], 3, 0.2, 0.01)
    np.testing.assert_allclose(policy.probabilities, expected, rtol=1e-9)


def test_a_late_reward_counts_in_the_batch_in_which_it_arrives():
    policy = sn.Rexp3(2, period=5, seed=0)
    arm, probability = policy.choice(), policy.last_probability
    for _ in range(5):
        policy.getReward(1 - arm, 1.0)
    policy.getReward(arm, 1.0, probability=probability)
    expected = naive.exp3_probabilities([(arm, 1.0, probability)], 2, policy.gamma)
    np.testing.assert_allclose(policy.probabilities, expected)


@pytest.mark.parametrize(
    "policy",
    [
        sn.Rexp3(2, period=10**7, seed=0),
        sn.TunedExp3S(2, gamma=0.5, alpha=1e-6, seed=0),
        sn.TunedExp3S(2, gamma=0.5, alpha=0.0, seed=0),
    ],
    ids=str,
)
def test_exp3_weights_stay_finite_for_a_million_steps(policy):
    for _ in range(10**6):
        arm = policy.choice()
        policy.getReward(arm, 1.0 - arm)
    policy.getReward(0, 1.0, probability=1e-300)
    assert np.isfinite(policy.weights).all()
    assert policy.probabilities[0] == pytest.approx(1 - policy.gamma / 2, abs=1e-4)


@given(histories(coins), st.floats(0.5, 1))
def test_dts_posterior(game, gamma):
    K, history = game
    policy = sn.DTS(K, gamma=gamma)
    for arm, reward in history:
        policy.getReward(arm, reward)
    found = 1 + np.column_stack([policy.state.arms["successes"], policy.state.arms["failures"]])
    np.testing.assert_allclose(found, naive.discounted_beta(history, K, gamma), rtol=1e-9)


def test_dts_draws_from_its_posterior():
    policy, history = sn.DTS(2, gamma=0.9, seed=0), [(0, 1), (0, 1), (1, 0), (0, 0), (0, 1)]
    for arm, reward in history:
        policy.getReward(arm, reward)
    draws = np.array([indexes_of(policy) for _ in range(5000)])
    for arm, parameters in enumerate(naive.discounted_beta(history, 2, 0.9)):
        assert stats.kstest(draws[:, arm], stats.beta(*parameters).cdf).pvalue > 1e-3


def test_dts_turns_a_fraction_into_a_coin():
    policy = sn.DTS(1, gamma=1.0, seed=0)
    for _ in range(4001):
        policy.getReward(0, 0.3)
    successes = policy.state.arms["successes"][0]
    assert successes == int(successes)
    assert abs(successes - 0.3 * 4001) < 4 * math.sqrt(4001 * 0.21)


@pytest.mark.parametrize("cls", [sn.Rexp3, sn.TunedExp3S, sn.DTS])
def test_rewards_out_of_range_are_clipped_with_one_warning(cls):
    wild, tame = (cls(2, horizon=100, variation_budget=1, seed=0) for _ in range(2))
    with pytest.warns(sn.ClippedRewardWarning, match=r"outside \[0, 1\]") as caught:  # noqa: PT031
        for reward in (7.0, -3.0, 1.5):
            wild.getReward(0, reward)
            tame.getReward(0, min(max(reward, 0), 1))
    assert len(caught) == 1
    assert [wild.choice() for _ in range(200)] == [tame.choice() for _ in range(200)]

    noisy = sinusoid(noise=sn.GaussianNoise(1.0))
    config = configuration([entry(cls, horizon=300, variation_budget=3)], noisy, repetitions=500)
    with pytest.warns(sn.ClippedRewardWarning) as caught:
        sn.simulate(config)
    assert len(caught) == 1


def test_tuning():
    tuned = {"horizon": 5000, "variation_budget": 3}
    assert sn.ResettingMOSS(3, **tuned).period == sn.SlidingWindowMOSS(3, **tuned).window == 203
    assert sn.DUCB(3, **tuned).gamma == pytest.approx(1 - 3 ** (-1 / 3) * (5000 / 3) ** (-2 / 3))
    assert (sn.DTS(3, **tuned).gamma, sn.DTS(3).gamma) == (sn.DUCB(3, **tuned).gamma, 0.95)
    assert (sn.DUCB(3, gamma=0.9).tau, sn.Rexp3(3, **tuned).period) == (10, 210)
    exp3s = sn.TunedExp3S(3, **tuned)
    assert (exp3s.alpha, round(exp3s.gamma, 4)) == (1 / 5000, 0.2862)
    assert sn.TunedExp3S(3, horizon=5000, variation_budget=0).gamma > 0


@pytest.mark.parametrize(
    ("cls", "params", "message"),
    [
        (
            sn.ResettingMOSS,
            {"horizon": 10, "variation_budget": -1},
            "variation_budget .*>= 0, not -1",
        ),
        (
            sn.ResettingMOSS,
            {"variation_budget": 1},
            "variation_budget or breakpoints, or period",
        ),
        (sn.SlidingWindowMOSS, {"horizon": 9, "variation_budget": 1, "window": 5}, "window=5"),
        (sn.SlidingWindowMOSS, {"window": 2.5}, "window must be an integer >= 1, not 2.5"),
        (sn.SlidingWindowMOSS, {"window": 5, "eta": 0}, "eta must be .*> 0, not 0"),
        (sn.DUCB, {"gamma": 1.0}, "gamma must be .*< 1, not 1.0"),
        (sn.TunedExp3S, {"gamma": 0.1}, "needs alpha"),
    ],
)
def test_bad_parameters(cls, params, message):
    with pytest.raises(ValueError, match=message):
        cls(3, **params)


def test_bold_parameters_are_accepted_with_a_warning():
    with pytest.warns(sn.GuaranteeWarning, match="eta > 1/2"):
        sn.SlidingWindowMOSS(3, window=9, eta=0.5)
    with pytest.warns(sn.GuaranteeWarning, match="xi > 1/2"):
        sn.DUCB(3, gamma=0.9, xi=0.1)
    with pytest.warns(sn.GuaranteeWarning, match="ψ"):
        sn.RobustMOSS(3, horizon=100, zeta=2.1)
    with warnings.catch_warnings(action="error"):
        sn.RobustMOSS(3, horizon=100)


def test_regrets_agree_with_independent_implementations():
    config = shipped("bernoulli_sinusoidal")
    config["policies"] += [entry(sn.DTS), entry(sn.DTS, gamma=0.99)]
    means = [264.2, 192.2, 482.8, 717.7, 536.7, 842, 235, 433, 222.5]
    spreads = [18, 18, 16, 33, 42, 19, 25, 19, 19]
    for regrets, mean, std in zip(sn.simulate(config).final_regret[0], means, spreads, strict=True):
        assert_agrees(regrets, mean, std, runs=300)
