"""The estimate of each arm's mean over time, from a log or from counts."""

import itertools

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import smpy_nonstationary as sn
from benchmarks.logs import CHANGING, COLUMNS, CONSTANT, on_changing
from smpy_nonstationary.studies.comparison.changes import Series, find_cuts
from smpy_nonstationary.studies.comparison.counts_problem import problem_of_counts
from smpy_nonstationary.studies.comparison.estimate import RISK, estimate_means
from smpy_nonstationary.studies.comparison.lifetimes import existence, merits
from smpy_nonstationary.tables.counts import Counts
from tests.naive import logs as naive

DAYS = np.arange(40)


def series_of(coins):
    return Series(np.ones(len(coins)), 1.0 * coins, 1.0 * coins)


def problem(trials, rates, seed=0):
    """Of counts with those trials and rates for each arm and day."""
    trials, rates = (np.array(np.broadcast_arrays(DAYS, *own)[1:]) for own in (trials, rates))
    sums, days = np.random.default_rng(seed).binomial(trials, rates), list(map(str, DAYS))
    counts = Counts(1.0 * trials, 1.0 * sums, list("abc")[: len(trials)], days, days, "t", [])
    return problem_of_counts(counts, False, None, None)


def cautions(*arguments):
    return " ".join(problem(*arguments).cautions)


def test_the_evidence_of_coins_is_their_likelihood_ratio():
    coins = np.random.default_rng(0).binomial(1, 0.3, 25)
    windows = [pair for pair in itertools.combinations(range(26), 2) if pair != (0, 25)]
    expected = [naive.likelihood_ratio_root(coins.tolist(), *window) for window in windows]
    found = series_of(coins).evidence(0, 25, *np.transpose(windows), correction=0)
    np.testing.assert_allclose(found, expected, atol=1e-6)


@pytest.mark.parametrize("seed", range(5))
def test_one_change_is_put_where_it_is_likeliest(seed):
    coins = np.random.default_rng(seed).binomial(1, np.repeat([0.9, 0.2], [130, 70]))
    assert find_cuts(series_of(coins), 0.01) == [naive.likeliest_cut(coins.tolist())]


@pytest.mark.parametrize("rate", [0.5, 0.01])
def test_sampling_error_is_seldom_taken_for_a_change(rate):
    all_coins = np.random.default_rng(0).binomial(1, rate, (200, 500))
    assert np.mean([bool(find_cuts(series_of(coins), RISK)) for coins in all_coins]) <= RISK


def test_an_outage_of_an_arm_with_little_traffic_is_placed():
    found = problem([4000, 100], [0.7, np.where((DAYS >= 12) & (DAYS < 14), 0.4, 0.9)])
    assert [[s.first for s in arm.segments] for arm in found.estimate.arms] == [[0], [0, 12, 14]]
    assert found.step_edges.tolist() == [0, 12 * 4100, 14 * 4100, 40 * 4100]


def test_the_intervals_are_those_of_scipy():
    log = CONSTANT["0.7, 0.9, 0.8"].log(0)
    amounts = log.assign(reward=np.random.default_rng(0).normal(1e6, 1, len(log)))
    coins, sizes = (own.loc[log["route"] == "north", "reward"] for own in (log, amounts))
    for own, expected in [
        (log, stats.binomtest(coins.sum(), len(coins)).proportion_ci()),
        (amounts, stats.ttest_1samp(sizes, 0).confidence_interval()),
    ]:
        north = estimate_means(sn.read_table(own, **COLUMNS)).arms[0]
        np.testing.assert_allclose(north.overall[1:], expected, rtol=0, atol=1e-6)


def test_merits_are_a_least_squares_fit():
    source = np.random.default_rng(0)
    rewards, available = source.random((4, 9)), source.random((4, 9)) < 0.6
    available[0], lengths = True, source.integers(1, 5, 9)
    found, expected = (fit(rewards, available, lengths) for fit in (merits, naive.arm_effects))
    np.testing.assert_allclose(found - found[0], expected - expected[0], atol=1e-5)


def test_an_arm_is_absent_only_if_chance_cannot_explain_its_silence():
    trials = np.array([1000 + 0 * DAYS, 50 * (DAYS >= 10), 50 * (DAYS < 30), DAYS % 9 == 4], float)
    expected = [DAYS >= 0, DAYS >= 10, DAYS < 30, DAYS >= 0]
    np.testing.assert_array_equal(existence(trials), expected)


def test_a_good_season_makes_no_arm_the_best():
    season = 0.3 * (DAYS >= 20)
    assert problem([500, 500 * (DAYS >= 20)], [0.3 + season, 0.25 + season]).preference == [0, 1]
    moving = [np.where(DAYS < 20, 50, 950), np.where(DAYS < 20, 950, 50)]
    assert problem(moving, [0.25 + season, 0.35 + season]).preference == [1, 0]


def test_a_lead_that_may_come_from_the_time_of_play_gets_a_caution():
    moving = [np.where(DAYS < 20, 2, 200), np.where(DAYS < 20, 200, 2)]
    season = 0.08 * (DAYS >= 20)
    assert "the better times" in cautions(moving, [0.5 + season, 0.52 + season])
    assert not cautions(moving, [0.9, 0.3])


@pytest.mark.parametrize("seed", range(5))
def test_an_arm_that_gets_the_good_hours_of_a_shared_cycle_is_not_named_best(seed):
    wave = np.sin(2 * np.pi * np.arange(24 * 14) / 24)
    trials = np.round(100 + 80 * np.array([wave, -wave]))
    sums = np.random.default_rng(seed).binomial(trials.astype(int), [[0.1], [0.12]] + 0.05 * wave)
    hours = list(map(str, range(len(wave))))
    counts = Counts(trials, 1.0 * sums, ["a", "b"], hours, hours, "t", [])
    found = problem_of_counts(counts, False, None, None)
    assert found.estimate.arms[0].overall.value > found.estimate.arms[1].overall.value
    assert np.diff(found.averages) == pytest.approx(0.02, abs=0.01)  # three standard errors
    assert "'a' had more of its traffic than 'b'" in " ".join(found.cautions)


def test_a_short_run_of_zeros_is_found_among_skewed_amounts():
    source, log = np.random.default_rng(0), CHANGING["short outage"].log(0)
    is_down = (log["route"] == "north") & log["t"].between(4400, 4600)
    log["reward"] = source.lognormal(size=len(log)) * (source.random(len(log)) < 0.9) * ~is_down
    arms = estimate_means(sn.read_table(log, **COLUMNS)).arms
    assert [len(arm.segments) for arm in arms] == [3, 1, 1]
    assert arms[0].segments[1].mean.value == 0


def test_one_lucky_trial_makes_no_arm_the_best():
    found = problem([100, 100, DAYS == 20], [0.5, 0.6, 1.0])
    assert found.preference[0] == 1
    assert "too little data on 'c'" in found.cautions[0]


@pytest.mark.parametrize(
    ("trials", "rates", "caution"),
    [
        ([5, 5], [0.005, 0.01], "The whole file has too little data"),
        ([100, 100], [0.5, 0.5], "within sampling error"),
        ([500, 500], [0.5, np.where(DAYS < 30, 0.8, 0.2)], "at its end 'a' looks best"),
        ([500, 500 * (DAYS < 30)], [0.5, 0.8], "has retired"),
        ([500, 500 * (abs(DAYS - 20) > 5)], [0.8, 0.5], "no trial of 'b'"),
        ([300 + 50_000 * (DAYS == 7), 300], [0.5, 0.2], "68% of all the trials fall at '7'"),
        ([5000, 5000], [0.9, 0.3 + 0.2 * (DAYS % 2)], "changes every few periods"),
    ],
)
def test_each_reason_for_doubt_is_named(trials, rates, caution):
    assert caution in cautions(trials, rates)


def test_a_small_arm_with_many_successes_has_enough_data():
    assert not cautions([5000, 8], [0.005, 0.2])


def test_one_large_amount_is_named_and_is_no_change():
    log = CONSTANT["0.7, 0.9, 0.8"].log(0)
    log.loc[41, "reward"] = 10_000
    counts = sn.read_table(log, **COLUMNS)
    plain, clipped = (problem_of_counts(counts, False, clip, None) for clip in (None, (0, 1)))
    assert "10000 (row 42)" in " ".join(plain.cautions)
    assert plain.seems_stationary
    assert counts.names[clipped.preference[0]] == "north"


def test_traffic_beyond_the_limit_is_played_scaled_down():
    found = problem([10**7, 10**6], [0.5, np.where(DAYS < 10, 0.4, 0.6)])
    assert found.step_edges.tolist() == [0, 2_500_000, 10_000_000]
    assert "a step stands for 44 trials" in " ".join(found.account)


@pytest.mark.slow
@pytest.mark.parametrize("name", CONSTANT)
def test_constant_logs_seldom_show_a_change(name):
    logs = (sn.read_table(CONSTANT[name].log(seed), **COLUMNS) for seed in range(200))
    assert np.mean([estimate_means(log).has_changes for log in logs]) <= RISK


@pytest.mark.slow
@pytest.mark.parametrize("name", ["outage", "swap"])
def test_an_outage_and_a_swap_are_found(name):
    assert pd.DataFrame(on_changing(CHANGING[name], seed) for seed in range(50)).mean().min() >= 0.9
