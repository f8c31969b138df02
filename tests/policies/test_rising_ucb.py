import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import smpy_nonstationary as sn
from tests.helpers import assert_indexes_follow, configuration, entry, histories
from tests.naive.rising_ucb import rising_indexes


@given(histories(lambda rng, n: rng.normal(size=n), 80), st.sampled_from([0.1, 0.25, 0.5]))
def test_the_index_is_that_of_the_definition(game, fraction):
    K, history = game
    policy = sn.RisingUCB(K, sigma=0.3, fraction=fraction, alpha=1.5)
    assert_indexes_follow(policy, history, lambda past: rising_indexes(K, past, 0.3, fraction, 1.5))


def test_the_two_windows_must_fit_in_the_rewards():
    with pytest.raises(ValueError, match="fraction must be"):
        sn.RisingUCB(2, fraction=0.6)


class Saturating(sn.MeanPath):
    def compute(self, start, stop):
        c, a = 1 - np.random.default_rng(9).random((2, 5, 1))
        return c * (1 - np.exp(-50 * a * np.arange(start + 1, stop + 1) / self.horizon))


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::smpy_nonstationary.ClippedRewardWarning")
def test_the_regrets_on_restless_rising_arms_are_those_of_migali_et_al():
    """Their values are read from a plot, to about 5%."""
    T = 5_000_000
    env = sn.RestlessMAB(Saturating(5, T), sn.GaussianNoise(0.1))
    policies = [entry(sn.RisingUCB, sigma=0.1), entry(sn.Rexp3, horizon=T, variation_budget=5)]
    regrets = sn.simulate(configuration(policies, env, T, repetitions=2)).final_regret[0]
    assert regrets.mean(axis=1) == pytest.approx([730_000, 150_000], rel=0.05)
