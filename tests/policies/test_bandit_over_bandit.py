import numpy as np
import pytest

import smpy_nonstationary as sn
from tests.helpers import indexes_of
from tests.naive import bandit_over_bandit as naive
from tests.naive.draws import uniforms_of


@pytest.mark.parametrize(("K", "T", "sigma"), [(1, 1, 0.5), (2, 16, 0.5), (3, 500, 0.1)])
def test_the_indexes_and_weights_are_those_of_the_definition(K, T, sigma):
    policy, rng = sn.BanditOverBandit(K, T, sigma, seed=1), np.random.default_rng(0)
    twin = naive.BanditOverBandit(K, T, sigma, uniforms_of(policy).__next__)
    for arm, reward in zip(rng.integers(K, size=900), rng.normal(0.5, 1, 900), strict=True):
        policy.getReward(arm, reward)
        twin.learn(arm, reward)
        np.testing.assert_allclose(indexes_of(policy), twin.indexes(), atol=1e-12)
    weights = np.exp(policy.state.table["log_weight"][0])
    np.testing.assert_allclose(weights, np.divide(twin.weights, max(twin.weights)))


def test_a_window_that_is_an_exact_root_is_not_rounded_down():
    assert sn.BanditOverBandit(2, 16).state.table["window"].tolist() == [[1, 2, 4, 8]]


def test_huge_rewards_overflow_no_weight():
    policy = sn.BanditOverBandit(2, 16, seed=0)
    for step in range(400):
        policy.getReward(policy.choice(), 1e6 * (-1) ** (step // 20))
        assert step < 1 or 0 < policy.state.head["probability"][0] <= 1
