"""The windowed and discounted policies that need no bound on the rewards."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import smpy_nonstationary as sn
from tests.helpers import (
    assert_agrees,
    coins,
    configuration,
    entry,
    heavy_tails,
    histories,
    indexes_of,
)
from tests.naive import unbounded as naive
from tests.policies.test_abrupt import problem_1

THOMPSON = sn.SlidingWindowGaussianThompson, sn.DiscountedGaussianThompson
games = histories(longest=120) | histories(heavy_tails, 120)
windows = st.integers(1, 60)


def assert_draws_follow(cls, memory, game, weight_at_age):
    """A policy with the same seed and a standard normal prior shows the draws to be scaled."""
    K, history = game
    policy = cls(K, **memory, sigma=0.7, prior_mean=-0.2, seed=3)
    standard = cls(K, **memory, sigma=1, prior_mean=0, seed=3)
    for step, (arm, reward) in enumerate(history, start=1):
        policy.getReward(arm, reward)
        means, stds = np.transpose(naive.posteriors(history[:step], K, weight_at_age, 0.7, -0.2))
        expected = means + stds * indexes_of(standard)
        np.testing.assert_allclose(indexes_of(policy), expected, rtol=1e-9, atol=1e-9)


@given(games, windows)
def test_sliding_window_gaussian_thompson(game, window):
    assert_draws_follow(THOMPSON[0], {"window": window}, game, lambda age: age < window)


@given(games, st.floats(0.01, 1))
def test_discounted_gaussian_thompson(game, gamma):
    assert_draws_follow(THOMPSON[1], {"gamma": gamma}, game, lambda age: gamma**age)


@pytest.mark.parametrize("cls", THOMPSON)
def test_an_arm_with_no_sample_is_drawn_from_the_prior(cls):
    policy = cls(3000, 10_000, breakpoints=1, sigma=2, prior_mean=-1, seed=0)
    assert stats.kstest(indexes_of(policy), stats.norm(-1, 2).cdf).pvalue > 1e-3


@pytest.mark.parametrize("outlier", [1e15, -1e300])
def test_a_discounted_outlier_fades_to_nothing(outlier):
    clean, struck = (THOMPSON[1](2, gamma=0.5, seed=0) for _ in range(2))
    for policy, first in ((clean, 0.3), (struck, outlier)):
        for arm, reward in [(0, first), *[(1, 0.4)] * 1100, (0, 0.3)]:
            policy.getReward(arm, reward)
    np.testing.assert_array_equal(indexes_of(struck), indexes_of(clean))


@pytest.mark.parametrize("cls", THOMPSON)
@pytest.mark.parametrize("bad", [{"sigma": 0}, {"prior_mean": np.inf}])
def test_a_bad_model_is_refused(cls, bad):
    with pytest.raises(ValueError, match=f"{next(iter(bad))} must be"):
        cls(2, 100, breakpoints=1, **bad)


def teach(policy, twin, arm, reward):
    """Give both a reward. They must then have the same arms to play."""
    policy.getReward(arm, reward)
    twin.learn(arm, reward, policy.state.head["leader"][0])
    assert set(np.flatnonzero(policy.state.arms["due"])) == twin.due


def one_outlier(rng, n):
    """Two in one window would tie in floating point, and not in the twin's exact sums."""
    rewards = rng.normal(size=n)
    rewards[rng.integers(n)] = rng.choice([1e15, -1e300])
    return rewards


@given(histories(coins) | histories(one_outlier), windows)
def test_lb_sda_on_any_history(game, window):
    K, history = game
    policy, twin = sn.SlidingWindowLBSDA(K, window=window, seed=0), naive.LBSDA(K, window)
    for arm, reward in history:
        teach(policy, twin, arm, reward)
        assert policy.choice() in twin.choices(set(range(K)))
        assert policy.choiceFromSubSet(range(0, K, 2)) in twin.choices(set(range(0, K, 2)))


def test_lb_sda_in_its_own_games_where_every_rule_is_used():
    rng, rules_used = np.random.default_rng(0), set()
    for K, window, is_coin in [(3, 40, True), (2, 9, False), (3, 150, False), (4, 80, True)]:
        policy, twin = sn.SlidingWindowLBSDA(K, window=window, seed=0), naive.LBSDA(K, window)
        for step, means in enumerate(np.repeat(rng.random((5, K)), 170, axis=0)):
            arm = policy.choice()
            assert arm in twin.due
            reward = float(rng.random() < means[arm]) if is_coin else rng.normal(means[arm], 0.1)
            teach(policy, twin, arm, {100: 1e15, 400: -1e300}.get(step, reward))
        loser = (twin.leader + 1) % K  # it fills the window unselected, and the leader falls
        for _ in range(window):
            teach(policy, twin, loser, -5.0)
        rules_used |= twin.rules_used
    assert rules_used == {"first", "open", "forced", "duel", "duel with more samples", "diversity"}


def test_lb_sda_draws_its_order_and_a_tied_leader_uniformly():
    policy, games, firsts, leaders = sn.SlidingWindowLBSDA(3, window=9), 900, [], []
    for key in range(games):
        policy.seed_next_game(key)
        policy.startGame()
        firsts.append(policy.choice())
        for arm in range(3):
            policy.getReward(arm, 1.0)
        leaders.append(policy.state.head["leader"][0])
    for arms in (firsts, leaders):
        assert stats.chisquare(np.bincount(arms, minlength=3)).pvalue > 1e-3


def test_lb_sda_keeps_its_ties_when_the_rewards_are_not_whole():
    def choices(failure, success):
        policy, made = sn.SlidingWindowLBSDA(3, window=100, seed=0), []
        for draw in np.random.default_rng(0).random(2000):
            made.append(arm := policy.choice())
            policy.getReward(arm, success if draw < 0.4 + 0.1 * arm else failure)
        return made

    assert choices(0.1, 0.7) == choices(0, 1) == choices(-1234.56, -0.3)


def test_lb_sda_follows_a_change_while_an_arm_is_never_available():
    policy, made = sn.SlidingWindowLBSDA(3, window=50, seed=0), []
    for step in range(600):
        made.append(arm := policy.choiceFromSubSet([0, 1]))
        policy.getReward(arm, float(arm == (step >= 300)))
    assert np.mean(made[100:300]) < 0.1 < 0.9 < np.mean(made[450:])


def final_regrets(environment, horizon, breakpoints, repetitions):
    classes = sn.SlidingWindowLBSDA, *THOMPSON
    policies = [entry(cls, horizon=horizon, breakpoints=breakpoints) for cls in classes]
    return sn.simulate(configuration(policies, environment, horizon, repetitions)).final_regret[0]


def test_regrets_agree_with_ports_of_the_authors_programs():
    expected = [(176, 24, 1000), (163, 16, 300), (192, 14, 300)]
    for regrets, reference in zip(
        final_regrets(problem_1(5000), 5000, 4, 300), expected, strict=True
    ):
        assert_agrees(regrets, *reference)


def gaussian_problem():
    means = [(0.9, 0.5, 0.4), (0.4, 0.8, 0.5), (0.3, 0.2, 0.7), (0.9, 0.8, 0.4)]
    path = sn.piecewise_means(means, [0, 2500, 4500, 7000], 10_000)
    return sn.RestlessMAB(path, sn.GaussianNoise(0.5))


def test_regrets_agree_with_the_plots_of_baudry_et_al():
    """Their spread is taken to be ours, and their runs as many."""
    found = final_regrets(gaussian_problem(), 10_000, 3, 200)
    for regrets, plotted in zip(found, (271, 336, 356), strict=True):
        assert_agrees(regrets, plotted, regrets.std(), runs=200)
