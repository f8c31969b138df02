import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import smpy_nonstationary as sn
from smpy_nonstationary.policies.parts.bernoulli_kl import klucb_index
from tests.helpers import (
    assert_agrees,
    assert_indexes_follow,
    coins,
    configuration,
    entry,
    evaluated,
    heavy_tails,
    histories,
    indexes_of,
)
from tests.naive import abrupt as naive

from SMPyBandits.Environment import Evaluator

bounded = histories(coins, 100) | histories(longest=100)
spans = st.integers(1, 60)


def problem_1(horizon):
    means = [(0.9, 0.5, 0.3), (0.9, 0.2, 0.3), (0.1, 0.2, 0.3), (0.1, 0.7, 0.3), (0.1, 0.7, 0.5)]
    path = sn.piecewise_means(means, range(0, horizon, horizon // 5), horizon)
    return sn.RestlessMAB(path, sn.BernoulliNoise())


@pytest.mark.parametrize("mean", [0, 1e-12, 1e-4, 0.3, 0.5, 0.999, 1 - 1e-12, 1])
@pytest.mark.parametrize("level", [0, 1e-9, 1e-5, 0.01, 1, 20, 49, 1e3])
def test_klucb_index(mean, level):
    assert klucb_index(mean, level, 1) == pytest.approx(naive.klucb(mean, level), abs=1e-9)


@given(histories() | histories(heavy_tails), spans)
def test_sliding_window_ucb1(game, window):
    K, history = game
    assert_indexes_follow(
        sn.SlidingWindowUCB1(K, window=window, xi=0.7),
        history,
        lambda h: naive.sliding(h, K, window, lambda mean, level: mean + math.sqrt(0.7 * level)),
    )


@given(bounded, spans)
def test_sliding_window_klucb(game, window):
    K, history = game
    policy = sn.SlidingWindowKLUCB(K, window=window)
    assert_indexes_follow(policy, history, lambda h: naive.sliding(h, K, window, naive.klucb))


@given(bounded, st.floats(0.5, 1))
def test_discounted_klucb(game, gamma):
    K, history = game
    policy = sn.DiscountedKLUCB(K, gamma=gamma)
    assert_indexes_follow(policy, history, lambda h: naive.discounted_klucb(h, K, gamma))


def test_sliding_window_thompson_draws_from_the_posterior_of_its_window():
    policy = sn.SlidingWindowThompson(2, window=5, seed=0)
    for arm, reward in [(0, 0)] * 9 + [(0, 1), (0, 1), (1, 0), (0, 0), (0, 1)]:
        policy.getReward(arm, reward)
    draws = np.array([indexes_of(policy) for _ in range(5000)])
    assert stats.kstest(draws[:, 0], stats.beta(4, 2).cdf).pvalue > 1e-3
    assert stats.kstest(draws[:, 1], stats.beta(1, 2).cdf).pvalue > 1e-3


@pytest.mark.parametrize(
    "cls", [sn.SlidingWindowUCB1, sn.SlidingWindowKLUCB, sn.SlidingWindowThompson]
)
def test_a_window_is_tuned_from_either_measure_of_change(cls):
    assert cls(3, 5000, breakpoints=4).window == math.ceil(2 * math.sqrt(1250 * math.log(5000)))
    assert cls(3, 5000, variation_budget=3).window == math.ceil(
        3 ** (1 / 3) * (5000 / 3) ** (2 / 3)
    )
    with pytest.raises(ValueError, match="breakpoints or variation_budget"):
        cls(3, 5000, breakpoints=4, variation_budget=3)


@pytest.mark.parametrize("cls", [sn.DiscountedKLUCB, sn.DTS])
def test_a_discount_is_tuned_from_either_measure_of_change(cls):
    assert cls(3, 6400, breakpoints=4).gamma == pytest.approx(1 - 1 / 160)
    assert cls(8, 3000, variation_budget=3).gamma == pytest.approx(1 - 1 / 200)
    for more in ({"variation_budget": 3}, {"gamma": 0.9}):
        with pytest.raises(ValueError, match="or gamma alone"):
            cls(3, 5000, breakpoints=4, **more)


def test_both_evaluators_count_the_detections():
    config = configuration([entry(sn.GLRKLUCB, horizon=1000)], problem_1(1000), 1000)
    stock, fast = (
        evaluated(cls, config).numberOfCPDetections[0] for cls in (Evaluator, sn.FastEvaluator)
    )
    assert stock.min() > 0
    np.testing.assert_array_equal(stock, fast)


@pytest.mark.parametrize(
    ("horizon", "published"),
    [
        (5000, [(379, 31), (186, 19), (216, 14), (199, 38)]),
        (20_000, [(870, 64), (465, 37), (581, 26), (460, 95)]),
    ],
)
def test_the_published_table_is_reproduced(horizon, published):
    tuned = {"horizon": horizon, "breakpoints": 4}
    policies = [
        entry(cls, **tuned) for cls in (sn.TunedExp3S, sn.SlidingWindowKLUCB, sn.DiscountedKLUCB)
    ]
    policies.append(entry(sn.GLRKLUCB, horizon=horizon, alpha0=1))
    results = sn.simulate(configuration(policies, problem_1(horizon), horizon, 100))
    for regrets, (mean, std) in zip(results.final_regret[0], published, strict=True):
        assert_agrees(regrets, mean, std, runs=1000)
