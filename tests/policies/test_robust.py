import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import smpy_nonstationary as sn
from tests.helpers import assert_agrees, assert_indexes_follow, heavy_tails, histories, shipped
from tests.naive import restless as naive

pytestmark = pytest.mark.filterwarnings("ignore::smpy_nonstationary.GuaranteeWarning")
spans = st.integers(1, 120)
tunings = st.sampled_from([(1.1, 2.2), (2.0, 4.5), (1.01, 0.5), (3.0, 1.0)])


@given(histories(heavy_tails, 300), spans, tunings)
def test_robust_moss_also_past_its_horizon(game, horizon, tuning):
    (K, history), (a, zeta) = game, tuning
    policy = sn.RobustMOSS(K, horizon=horizon, a=a, zeta=zeta)
    assert_indexes_follow(policy, history, lambda h: naive.robust_moss(h, K, horizon, a, zeta))


@given(histories(heavy_tails, 300), spans, tunings)
def test_resetting_robust_moss(game, period, tuning):
    (K, history), (a, zeta) = game, tuning
    policy = sn.ResettingRobustMOSS(K, period=period, a=a, zeta=zeta)
    assert_indexes_follow(
        policy, history, lambda h: naive.robust_moss(naive.epoch(h, period), K, period, a, zeta)
    )


@given(histories(heavy_tails, 400), spans, tunings)
def test_sliding_window_robust_moss(game, window, tuning):
    (K, history), (a, zeta) = game, tuning
    policy = sn.SlidingWindowRobustMOSS(K, window=window, a=a, zeta=zeta)
    assert_indexes_follow(
        policy, history, lambda h: naive.robust_moss(h[-window:], K, window, a, zeta)
    )


def test_a_count_that_goes_back_and_forth_across_a_power():
    # Alternating arms in a window of 15 hold 7 and 8 samples in turn, and 8 is a power of 2.
    rewards = 3 * np.random.default_rng(0).standard_t(2, 600)
    history = [(step % 2, reward) for step, reward in enumerate(rewards)]
    policy = sn.SlidingWindowRobustMOSS(2, window=15, a=2.0)
    assert_indexes_follow(policy, history, lambda h: naive.robust_moss(h[-15:], 2, 15, 2.0, 2.2))


def test_memory_is_the_window_plus_its_logarithm_for_each_arm():
    def size(K, window):
        return sn.SlidingWindowRobustMOSS(K, window=window).state.nbytes

    per_arm = [(size(101, window) - size(1, window)) / 100 for window in (10**2, 10**5)]
    assert per_arm[1] < 4 * per_arm[0]
    assert size(3, 10**5) < 30 * 10**5


def test_regrets_agree_with_independent_implementations():
    """The mean and standard deviation that separate, straightforward implementations of the
    definitions in docs/policies.md gave on this problem, over 300 runs or more each."""
    expected = [(501.5, 23), (493.6, 24), (536, 37), (491, 34), (338, 52), (259, 47)]
    results = sn.simulate(shipped("heavy_tailed"))
    for regrets, (mean, std) in zip(results.final_regret[0], expected, strict=True):
        assert_agrees(regrets, mean, std, runs=300)
