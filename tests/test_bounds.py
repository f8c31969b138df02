"""Simulations stay within the theory's bounds, in settings where a worse policy does not."""

import math

import numpy as np
import pytest

import smpy_nonstationary as sn
from smpy_nonstationary import theory
from tests.helpers import configuration, entry


def test_stationary_bounds_at_worked_values():
    assert theory.stationary_lower_bound(4, 400) == 2
    assert theory.moss_bound(4, 400) == 49 * 40
    assert theory.ucb1_bound(5, 100) == pytest.approx(200 * math.sqrt(math.log(100)))
    expected = 8 * (2 + 4) * math.log(100) + 0.75 * (1 + math.pi**2 / 3)
    assert theory.ucb1_problem_bound([0.25, 0.75, 0.5, 0.75], 100) == pytest.approx(expected)
    assert theory.ucb1_problem_bound([0.5, 0.5], 100) == 0


def test_drift_bounds_at_worked_values():
    # K = 8, T = 1000 and V = 1 give τ = 200, γ = 0.995, five epochs and √(Kτ) = 40.
    eta, b = math.e / 2, 3  # so that ln 2η = 1
    epsilon = 0.8 * math.e / math.sqrt(2)
    expected = 1000 + 1000 * epsilon + 5 * (40 * (2.6 * eta + 3 * eta**0.5) + 8 * b)
    expected += 16 * math.e**1.5 * 40 / epsilon
    assert theory.sliding_window_moss_bound(8, 1000, 1, eta, b) == pytest.approx(expected)

    # ξ = 2/3 gives λ = 2, and log₃ 200 = 4.8. The bias lasts 1243 steps at b = 3, and none at 0.1.
    exploration = 8 * 5 * 40 * math.sqrt(2 / 3 * 0.995**-199 * math.log(200))
    for b, biased_epochs in [(3, 7), (0.1, 0), (0.001, 0)]:
        expected = (2 * biased_epochs + 3) * 200 + exploration + 5 * 8 * b * (1 + 2 * 5)
        assert theory.discounted_ucb_bound(8, 1000, 1, 2 / 3, b) == pytest.approx(expected)


def test_drift_bounds_grow_as_the_theorems_say():
    horizons = 10.0 ** np.array([6, 9, 12, 15])

    def ratios(bound):
        return np.array([bound(3, T, 3) / theory.minimax_rate(3, T, 3) for T in horizons])

    level = ratios(theory.sliding_window_moss_bound)
    np.testing.assert_allclose(level, level[-1], rtol=0.02)
    logarithmic = ratios(theory.discounted_ucb_bound)
    assert np.all(np.diff(logarithmic) > 0)
    assert np.all(np.diff(logarithmic / np.log(horizons)) < 0)


def test_tail_bounds_at_worked_values():
    found = theory.sliding_window_moss_tail_bound(4, 100, 0.5, samples=16, eta=2)
    assert found == pytest.approx(8 / math.log(4) * 0.16 * math.exp(-2))
    beta = (1.1 * math.log(11) - 1) / 20  # ψ(10) / 2a, for a = 10 and ζ = 50
    # The float nearest to log₁₀ 1000 is just below 3.
    for samples, power in [(1, 1), (999, 100), (1000, 1000), (9999, 1000)]:
        z = beta * 2 * math.sqrt(power)
        expected = 20 / (beta**2 * math.log(10)) * 1e-4 * (z + 1) * math.exp(-z)
        found = theory.sliding_window_robust_moss_tail_bound(4, 10_000, 2, samples, 10, 50)
        assert found == pytest.approx(expected)


@pytest.mark.parametrize(
    ("bound", "arguments", "message"),
    [
        (theory.stationary_lower_bound, (1, 100), "nbArms must be an integer >= 2"),
        (theory.stationary_lower_bound, (500, 1), "horizon must be an integer >= 500"),
        (theory.ucb1_bound, (2, 1), "horizon must be an integer >= 2"),
        (theory.ucb1_problem_bound, ([0.5, 2], 9), r"means\[1\] must be .* <= 1"),
        (theory.sliding_window_moss_bound, (3, 100, 1, 0.5), "eta must be .* > 0.5"),
        (theory.sliding_window_moss_bound, (3, 100, 1, 0.6, 0), "mean_range must be .* > 0"),
        (theory.discounted_ucb_bound, (3, 100, 1, 0.5), "xi must be .* > 0.5"),
        (theory.discounted_ucb_bound, (1, 1, 1), "a memory of at least 2 steps"),
        (theory.sliding_window_moss_tail_bound, (3, 100, 0), "deviation must be .* > 0"),
        (theory.sliding_window_moss_tail_bound, (3, 100, 1, 1, 0.5), "eta must be .* > 0.5"),
        (theory.sliding_window_robust_moss_tail_bound, (3, 100, 1, 0), "samples must be"),
        (theory.sliding_window_robust_moss_tail_bound, (3, 100, 1, 1, 1.1, 2), "needs ψ"),
    ],
)
def test_what_a_proof_does_not_cover_is_refused(bound, arguments, message):
    with pytest.raises(ValueError, match=message):
        bound(*arguments)


def mean_regrets(policies, env, horizon, repetitions):
    results = sn.simulate(configuration(policies, env, horizon, repetitions))
    return results.final_regret[0].mean(axis=1)


def test_stationary_regrets_stay_below_their_bounds_where_uniform_play_does_not():
    T, means = 100_000, [0.9, 0.1]
    env = sn.RestlessMAB(sn.piecewise_means([means], [0], T), sn.BernoulliNoise())
    policies = [entry(sn.UCB1), entry(sn.ResettingMOSS, horizon=T, variation_budget=0)]
    ucb1, moss = mean_regrets(policies, env, T, 10)
    uniform = 0.4 * T
    assert 0 < ucb1 < theory.ucb1_problem_bound(means, T) < theory.ucb1_bound(2, T) < uniform
    assert 0 < moss < theory.moss_bound(2, T) < uniform


def test_moss_does_not_beat_the_lower_bound_on_close_arms():
    K, T = 4, 1000
    means = [0.5 + math.sqrt(K / T), 0.5, 0.5, 0.5]
    env = sn.RestlessMAB(sn.piecewise_means([means], [0], T), sn.BernoulliNoise())
    moss = entry(sn.ResettingMOSS, horizon=T, variation_budget=0)
    assert mean_regrets([moss], env, T, 50)[0] > theory.stationary_lower_bound(K, T)


@pytest.mark.parametrize(
    ("T", "before", "after", "noise", "b"),
    [
        (10**6, [0.95, 0.05], [0.9, 0.1], sn.BernoulliNoise(), 1),
        (200_000, [10, 0], [0, 10], sn.GaussianNoise(0.5), 10),
    ],
    ids=["a slight change", "a swap"],
)
def test_drifting_regrets_stay_below_their_bounds_where_uniform_play_does_not(
    T, before, after, noise, b
):
    """The constants are so large that it takes wide gaps or a long game."""
    env = sn.RestlessMAB(sn.piecewise_means([before, after], [0, T // 2], T), noise)
    V = env.variation
    bounds = {
        sn.ResettingMOSS: theory.resetting_moss_bound(2, T, V),
        sn.SlidingWindowMOSS: theory.sliding_window_moss_bound(2, T, V, mean_range=b),
        sn.DUCB: theory.discounted_ucb_bound(2, T, V, mean_range=b),
    }
    policies = [entry(cls, horizon=T, variation_budget=V) for cls in bounds]
    uniform = T * (np.ptp(before) + np.ptp(after)) / 4
    for regret, bound in zip(mean_regrets(policies, env, T, 2), bounds.values(), strict=True):
        assert 0 < regret < bound < uniform


def frequency_of_ever(excess, deviation, samples):
    """Of the rows, those that reach the deviation at some count from `samples` on.

    That is the worst that any policy could bring about, by leaving the arm just then.
    """
    return (excess[:, samples - 1 :].max(axis=1) >= deviation).mean()


def assert_is_the_index(policy, rewards, indexes):
    for reward, index in zip(rewards, indexes, strict=True):
        policy.getReward(0, reward)
        assert policy.computeIndex(0) == pytest.approx(index)


@pytest.mark.parametrize(
    ("K", "tau", "deviation", "samples"), [(2, 4, 1.0, 1), (4, 40, 0.4, 10), (2, 100, 0.2, 40)]
)
def test_sliding_window_moss_misjudges_an_arm_no_more_often_than_lemma_3_says(
    K, tau, deviation, samples
):
    counts = np.arange(1, tau + 1)
    means = 0.5 + 0.3 * np.sin(counts / 7)
    rewards = np.random.default_rng(0).normal(means, 0.5, (20_000, tau))
    estimates = rewards.cumsum(axis=1) / counts
    bonus = np.sqrt(0.6 * np.maximum(np.log(tau / (K * counts)), 0) / counts)
    assert_is_the_index(sn.SlidingWindowMOSS(K, window=tau), rewards[0], estimates[0] + bonus)
    errors = estimates - means.cumsum() / counts
    bound = theory.sliding_window_moss_tail_bound(K, tau, deviation, samples)
    for side in (errors, -errors):
        assert 0 < frequency_of_ever(side - bonus, deviation, samples) < bound < 1


def test_lemma_3_is_passed_by_noise_that_it_does_not_cover():
    counts = np.arange(1, 41)
    errors = np.random.default_rng(0).normal(0, 2, (2000, 40)).cumsum(axis=1) / counts
    assert frequency_of_ever(errors, 0.4, 10) > theory.sliding_window_moss_tail_bound(
        4, 40, 0.4, 10
    )


def test_robust_moss_misjudges_an_arm_no_more_often_than_lemma_4_says():
    K, tau, a, zeta = 2, 400, 1.1, 2.2
    counts, rng = np.arange(1, tau + 1), np.random.default_rng(0)
    means = 0.3 * np.sin(counts / 7)
    rewards = means + rng.standard_t(3, (2000, tau)) * math.sqrt(0.9 / 3)  # second moments below 1

    def width(n):
        return np.sqrt(np.maximum(np.log(tau / (K * n)), 1) / n)

    limits = 1 / width(a ** (np.floor(np.log(counts) / math.log(a)) + 1))
    estimates = np.empty_like(rewards)
    for limit in set(limits):
        at = np.flatnonzero(limits == limit)
        sums = rewards[:, : at[-1] + 1].clip(-limit, limit).cumsum(axis=1)
        estimates[:, at] = sums[:, at] / counts[at]
    bonus = (1 + zeta) * width(counts)
    assert_is_the_index(sn.SlidingWindowRobustMOSS(K, window=tau), rewards[0], estimates[0] + bonus)
    errors = estimates - means.cumsum() / counts
    for deviation, samples in [(1.0, 1), (0.5, 200), (2.0, 1), (1.0, 100)]:
        bound = theory.sliding_window_robust_moss_tail_bound(K, tau, deviation, samples)
        for side in (errors, -errors):
            assert frequency_of_ever(side - bonus, deviation, samples) < bound < 1

    # As printed, the second event takes 2c from the index. Every first sample brings that about.
    as_printed = errors[:, :1] + bonus[0] - 2 * width(1)
    bound = theory.sliding_window_robust_moss_tail_bound(K, tau, 1.0)
    assert frequency_of_ever(as_printed, 1.0, 1) > bound


def shortfalls_when_favourable(means, choices, rewards, sigma, alpha):
    """For each favourable step, the most by which the chosen arm's last h means trail the best
    next mean, in units of c(h). The lemma's proof uses only the windows that end at that step.
    """
    K = len(means)
    seen = [rewards[choices == arm] for arm in range(K)]
    for step in range(K, len(choices)):
        pulls, chosen = np.bincount(choices[:step], minlength=K), choices[step]
        windows = np.arange(1, step + 1)
        c = np.sqrt(2 * sigma**2 * math.log(K * (step + 1) ** alpha) / windows)
        true, observed = (
            [row[:n][::-1].cumsum() / windows[:n] for row, n in zip(rows, pulls, strict=True)]
            for rows in (means, seen)
        )
        if all(np.all(abs(x - y) <= c[: len(x)]) for x, y in zip(true, observed, strict=True)):
            best = means[range(K), pulls].max()
            yield ((best - true[chosen]) / c[: pulls[chosen]]).max()


def test_fewas_lemma_1_holds_on_the_favourable_event():
    K, T, runs, sigma, alpha = 3, 400, 10, 0.2, 0.3
    pulls = np.arange(T)
    means = np.array([np.full(T, 0.5), 1.0 * (pulls < 60), 1.5 - pulls / 40])
    env = sn.RottingMAB(means, sn.GaussianNoise(sigma))
    # The second takes the noise for four times what it is, so its filter is too lax.
    policies = [entry(sn.FEWA, subgaussian=x, alpha=alpha, delta0=1) for x in (sigma, 4 * sigma)]
    results = sn.simulate(configuration(policies, env, T, runs, record=["choices", "rewards"]))
    fewa, lax = (
        [
            shortfall
            for game in zip(results.choices[0, policy], results.rewards[0, policy], strict=True)
            for shortfall in shortfalls_when_favourable(means, *game, sigma, alpha)
        ]
        for policy in range(2)
    )
    assert 0.25 < len(fewa) / (runs * (T - K)) < 1
    assert 2 < max(fewa) <= 4 < max(lax)
