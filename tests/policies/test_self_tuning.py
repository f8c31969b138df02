import numpy as np
import pytest
from hypothesis import given

import smpy_nonstationary as sn
from smpy_nonstationary.results.statistics import mean_interval
from smpy_nonstationary.studies.leaderboard.suite import SUITE
from tests.helpers import (
    assert_indexes_follow,
    coins,
    configuration,
    entry,
    heavy_tails,
    histories,
    indexes_of,
)
from tests.naive import self_tuning as naive

PROBLEMS = {problem.name: problem for problem in SUITE}


def regrets(env, *others, repetitions=40):
    policies = [entry(sn.SelfTuningUCB), *others]
    return sn.simulate(configuration(policies, env, env.horizon, repetitions)).final_regret[0]


def tuned(cls, env):
    return entry(cls, horizon=env.horizon, variation_budget=env.variation)


def stationary(means, horizon, noise=None):
    return sn.RestlessMAB(sn.piecewise_means([means], [0], horizon), noise or sn.BernoulliNoise())


def choices_on(rewards, outliers=(), seed=0):
    """`rewards[t, k]`; at each step of `outliers`, that reward instead, whatever the arm."""
    policy, choices, outliers = sn.SelfTuningUCB(rewards.shape[1], seed=seed), [], dict(outliers)
    for step, row in enumerate(rewards):
        choices.append(policy.choice())
        policy.getReward(choices[-1], outliers.get(step, row[choices[-1]]))
    return np.array(choices)


def assert_matches_the_reference(K, history):
    expected = naive.indexes(K, history)
    assert_indexes_follow(sn.SelfTuningUCB(K), history, lambda past: expected[len(past) - 1])


@pytest.mark.parametrize("rewards", [coins, lambda rng, n: 50 + 9 * rng.standard_t(2, n)])
def test_the_indexes_match_the_naive_reference(rewards):
    @given(histories(rewards, longest=120))
    def check(game):
        assert_matches_the_reference(*game)

    check()


def test_they_still_match_in_a_long_game():
    rng = np.random.default_rng(0)
    rewards = np.sin(np.arange(1200) / 100) + rng.normal(size=1200)
    assert_matches_the_reference(3, list(zip(rng.integers(3, size=1200), rewards, strict=True)))


@given(histories(heavy_tails))
def test_wild_rewards_never_give_a_nan(game):
    policy = sn.SelfTuningUCB(game[0])
    for arm, reward in game[1]:
        policy.getReward(arm, reward)
        assert not np.isnan(indexes_of(policy)).any()


@pytest.mark.parametrize("pool", [[-1.7e308, 1.7e308], [0.0, 5e-324], [0.0, 1e-300, 1e300]])
def test_rewards_at_the_ends_of_the_floats_never_give_a_nan(pool):
    policy = sn.SelfTuningUCB(3, seed=0)
    for reward in np.random.default_rng(0).choice(pool, 500):
        policy.getReward(policy.choice(), reward)
        assert not np.isnan(indexes_of(policy)).any()
    assert not np.isnan(policy.estimated_means).any()


@pytest.mark.parametrize(
    ("scale", "offset"), [(1000, 0), (0.001, 0), (1, 100), (1e200, 0), (1e-200, 0), (3, -1e6)]
)
def test_the_scale_and_the_offset_change_no_choice(scale, offset):
    noise = np.random.default_rng(1).normal(0, 0.5, (1000, 1))
    rewards = np.asarray(sn.sinusoidal_means(3, 1000)).T + noise
    assert np.array_equal(choices_on(scale * rewards + offset), choices_on(rewards))


@pytest.mark.parametrize("outlier", [1e12, -1e12])
@pytest.mark.parametrize("step", [0, 1, 3, 500])
def test_one_outlier_does_no_lasting_harm(step, outlier):
    means = np.array([0.2, 0.5, 0.8])
    rewards = means + np.random.default_rng(2).normal(0, 0.3, (2000, 1))
    assert (choices_on(rewards, {step: outlier})[1000:] == 2).mean() > 0.95


def test_constant_rewards_teach_nothing_and_spread_the_pulls():
    counts = np.bincount(choices_on(np.full((3000, 3), 7.0)))
    assert np.abs(counts - 1000).max() < 4 * np.sqrt(3000 * 2 / 9)
    assert np.isnan(sn.SelfTuningUCB(3).estimated_means).all()


def test_it_learns_after_a_long_run_of_equal_rewards():
    rewards = 1.0 * (np.random.default_rng(3).random((4000, 1)) < [0.2, 0.6])
    rewards[:2000] = 0.0
    assert choices_on(rewards)[3000:].mean() > 0.9


def test_without_noise_it_still_finds_an_arm_that_rose_unseen():
    rewards = np.asarray(sn.piecewise_means([[0.5, 0.2], [0.5, 0.8]], [0, 3000], 5000)).T
    choices = choices_on(rewards)
    assert choices[:3000].mean() < 0.02
    assert choices[4000:].mean() > 0.98


def test_a_noisy_arm_is_not_given_up_for_a_steady_worse_one():
    shares = []
    for seed in range(10):
        coin = np.random.default_rng(seed).random(4000) < 0.6
        shares.append(choices_on(np.column_stack([np.full(4000, 0.5), coin]), seed=seed).mean())
    assert mean_interval(shares).low > 0.5


@sn.kernel
def sale(source, mean, arm, t):
    price = 200.0 if arm else 10.0
    return price * (sn.uniform(source) < mean / price)


class WithAFloor(sn.SelfTuningUCB):
    @sn.kernel
    def choose(s, allowed):
        return int(2 * sn.uniform(s.head)) if sn.uniform(s.head) < 0.01 else -1


def test_a_rare_large_prize_is_found():
    """5% × $10 against 0.5% × $200, where uniform play has a regret of 50,000."""
    env = stationary((0.5, 1.0), 200_000, sn.KernelNoise(sale))
    results = sn.simulate(configuration([entry(WithAFloor)], env, env.horizon, 40))
    assert mean_interval(results.final_regret.ravel()).low < 0.4 * 50_000


def test_two_absurd_rewards_of_the_leader_do_no_harm():
    rewards = np.array([0.2, 0.5, 0.8]) + np.random.default_rng(2).normal(0, 0.3, (3000, 1))
    assert (choices_on(rewards, {500: 1e12, 900: 1e12})[1000:] == 2).mean() > 0.95


def test_the_state_never_grows():
    policy = sn.SelfTuningUCB(3)
    before = policy.state.nbytes
    policy.reserve(10**9)
    assert policy.state.nbytes == before < 2000


@pytest.mark.parametrize("name", ["sinusoid", "abrupt", "heavy tails", "rare rewards"])
def test_it_beats_tuned_sw_moss(name):
    env = PROBLEMS[name].instance(0)
    ours, reference = regrets(env, tuned(sn.SlidingWindowMOSS, env))
    assert mean_interval(ours - reference).high < 0


def test_an_unseen_rise_costs_at_most_a_quarter_more_than_with_tuned_sw_moss():
    env = PROBLEMS["unseen rise"].instance(0)
    ours, reference = regrets(env, tuned(sn.SlidingWindowMOSS, env), repetitions=400)
    assert mean_interval(ours - 1.25 * reference).high < 0


def test_it_beats_the_best_published_regret_on_the_random_problems():
    environments = [PROBLEMS["random"].instance(seed) for seed in range(100)]
    config = configuration([entry(sn.SelfTuningUCB)], None, 20_000, 1, environment=environments)
    assert mean_interval(sn.simulate(config).final_regret.ravel()).high < 252


@pytest.mark.parametrize("means", [(0.5, 0.45, 0.4), (0.8, 0.5, 0.2)])
def test_stationary_regret_is_within_four_times_that_of_moss(means):
    env = stationary(means, 10_000)
    ours, moss = regrets(env, tuned(sn.ResettingMOSS, env))
    assert mean_interval(ours - 4 * moss).high < 0


def test_stationary_regret_grows_no_faster_than_the_root_of_the_horizon():
    problems = (stationary((0.8, 0.5, 0.2), T) for T in (4000, 64_000))
    short, long = (regrets(env, repetitions=100)[0] for env in problems)
    assert mean_interval(long - 4 * short).high < 0
