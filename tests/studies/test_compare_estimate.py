"""The estimate of each arm's mean over time, from a log or from counts."""

import itertools

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import smpy_nonstationary as sn
from benchmarks.logs import CHANGING, COLUMNS, CONSTANT, on_changing
from benchmarks.real_logs import Days, Routed, facts, wave
from smpy_nonstationary.studies.comparison.attribution import _clearest
from smpy_nonstationary.studies.comparison.changes import Series, find_cuts
from smpy_nonstationary.studies.comparison.compare import _clipped
from smpy_nonstationary.studies.comparison.counts_problem import problem_of_counts
from smpy_nonstationary.studies.comparison.estimate import estimate_means
from smpy_nonstationary.studies.comparison.evidence import on_the_data
from smpy_nonstationary.studies.comparison.lifetimes import existence
from smpy_nonstationary.studies.comparison.template import screen
from smpy_nonstationary.studies.comparison.two_way import Averages, Grid, merits
from smpy_nonstationary.tables.counts import Counts
from tests.naive import logs as naive

DAYS = np.arange(40)
RISK = 0.05


def series_of(coins):
    return Series(np.ones(len(coins)), *[1.0 * coins] * 3)


def problem(trials, rates, seed=0):
    """Of counts with those trials and rates for each arm and day."""
    trials, rates = (np.array(np.broadcast_arrays(DAYS, *own)[1:]) for own in (trials, rates))
    sums, days = np.random.default_rng(seed).binomial(trials, rates), list(map(str, DAYS))
    counts = Counts(1.0 * trials, 1.0 * sums, list("abc")[: len(trials)], days, days, "t", [])
    return problem_of_counts(counts, False)


def said(found):
    return " ".join(screen(list(on_the_data(found))).split())


def cautions(*arguments):
    return said(problem(*arguments)).partition("Caution")[2]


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
    assert found.estimate.changes[:2] == ([[], [12, 14]], [])
    assert found.lengths.tolist() == [12 * 4100, 2 * 4100, 26 * 4100]


def test_with_fixed_shares_and_no_extra_variance_the_intervals_are_those_of_scipy():
    coins, amounts = np.tile([1, 1, 0, 1, 0], 80), 1e6 + np.tile([1.5, 0, 7, 2, 2], 80)
    for rewards, expected in [
        (coins, stats.binomtest(120, 200).proportion_ci()),
        (amounts, stats.ttest_1samp(amounts[::2], 0).confidence_interval()),
    ]:
        log = pd.DataFrame(
            {"t": np.arange(400) // 20, "route": ["a", "b"] * 200, "reward": rewards}
        )
        arms = estimate_means(sn.read_table(log, **COLUMNS)).arms
        np.testing.assert_allclose(arms.loc["a", ["ci_low", "ci_high"]].tolist(), expected, 0, 1e-5)


@pytest.mark.parametrize("starts", [[2, 4, 7], [*range(1, 8)]], ids=["more rows", "more columns"])
def test_the_averages_and_their_variances_are_those_of_a_regression(starts):
    source = np.random.default_rng(0)
    trials, sums, variances = source.integers(1, 9, (3, 8)), *source.random((2, 3, 8))
    traffic, cuts = source.random((3, 8)), [[3], [], [2, 5]]
    averages = Averages(Grid(cuts, starts, 8), 1.0 * trials, traffic)
    weights = naive.weights_of_averages(trials, traffic, cuts, starts)
    for found, expected in [
        (averages.of(sums), weights @ sums.ravel()),
        (averages.variances(variances), weights**2 @ variances.ravel()),
        (averages.variances(variances, 1), (weights - weights[1]) ** 2 @ variances.ravel()),
    ]:
        np.testing.assert_allclose(found, expected, rtol=1e-4)


@pytest.mark.parametrize(
    ("views", "jumps"),
    [
        ([20_000] * 120, [0.03, 0, -0.03, 0] * 30),
        ([10**5, 3 * 10**6, 3 * 10**6], [0.05, 0, 0]),
        ([10**8] * 60, [0.05] + [0] * 59),
    ],
    ids=["many jump", "a small arm jumps", "one of many jumps"],
)
def test_jumps_that_the_days_swings_hide_are_given_to_their_own_arms(views, jumps):
    source = np.random.default_rng(0)
    rates = 0.3 + source.normal(0, 0.05, len(DAYS)) + np.outer(jumps, DAYS >= 20)
    trials, days = np.outer(views, np.ones_like(DAYS)), list(map(str, DAYS))
    sums, names = source.binomial(trials, rates), list(map(str, range(len(views))))
    counts = Counts(1.0 * trials, 1.0 * sums, names, days, days, "t", [])
    assert estimate_means(counts).changes.own == [[20] if jump else [] for jump in jumps]


def test_arms_are_taken_together_only_if_they_are_many_and_seldom_meet():
    def taken(arms, trials):
        return list(_clearest(dict.fromkeys(arms, 9.0), trials))

    assert taken(range(29), np.eye(29)) == [0]
    assert taken(range(120), np.ones((120, 1))) == [0, 1, 2, 3, 4]
    in_pairs = np.eye(60).repeat(2, axis=0)
    assert taken([0, 2, 4, 1, 6], in_pairs) == [0, 2, 4]


def measured(kind, files):
    return pd.DataFrame(facts(kind, seed) for seed in range(files)).mean()


def at_most(share, count):
    """That share, plus three standard errors."""
    return share + 3 * np.sqrt(share * (1 - share) / count)


@pytest.mark.parametrize(
    ("kind", "files"),
    [
        (Days(), 30),
        (Days(days=14, own=0, shared=0.2), 30),
        (Days(own=(0, 0.15, 0)), 30),
        (Days(10, (0.5, 0.55), 500, own=0.2, form="log"), 12),
        (Days(10, (0.5, 0.55), 500, own=0.3, form="amounts"), 12),
    ],
    ids=["own", "shared", "one arm", "log", "amounts"],
)
def test_noisy_days_are_no_change_and_widen_the_intervals(kind, files):
    shares = measured(kind, files)
    assert shares["a change found"] <= at_most(RISK, files)
    assert 1 - shares[["intervals that cover", "of leads"]].min() <= at_most(RISK, files)


def test_the_extra_variance_is_measured():
    expected = 1 + 4000 * (0.15 * 0.05) ** 2 / (0.05 * 0.95)
    estimate = estimate_means(Days(days=400, rates=(0.05, 0.05, 0.05)).counts(0))
    assert estimate.design_effects == pytest.approx(expected, rel=3 * np.sqrt(3 / 1200))


def test_a_factor_that_all_share_does_not_blur_a_lead():
    estimate = estimate_means(Days(own=0, shared=0.3).counts(0))
    plain = 1.96 * np.sqrt(2 * 0.05 * 0.95 / 160_000)
    assert estimate.lead_margins(1)[0] == pytest.approx(plain, rel=0.3)
    assert (estimate.arms["ci_high"] - estimate.arms["estimate"]).min() > 2 * plain


@pytest.mark.parametrize("kind", [Days(step=1.6), Days(own=0, shared=0.3, step=1.25)], ids=str)
def test_a_lasting_change_is_found_among_noisy_days(kind):
    changes = estimate_means(kind.counts(0)).table_of_changes()
    assert changes[["arm", "shared"]].to_numpy().tolist() == [["0", False]]
    assert changes.loc[0, "trial"] == pytest.approx(20 * 12_000, abs=2 * 12_000)


@pytest.mark.parametrize(
    "kind", [Routed(wave(3), rows=12_000), Routed(wave(30), (0.5, 0.56), 12_000, has_router=False)]
)
def test_the_intervals_cover_when_traffic_follows_a_shared_cycle(kind):
    shares = measured(kind, 8)
    assert 1 - shares["intervals that cover"] <= at_most(RISK, 8 * len(kind.means))
    assert shares["of an arm's own"] <= at_most(RISK, 8)


def test_an_outage_is_told_from_the_cycle_that_all_share():
    cycle, is_down = 0.1 * np.sin(DAYS / 3), (DAYS >= 12) & (DAYS < 16)
    found = problem([4000, 500, 500], [0.7 + cycle, 0.8 + cycle - 0.4 * is_down, 0.6 + cycle])
    assert found.estimate.changes.own == [[], [12, 16], []]
    assert np.ptp(found.rewards[0] - found.rewards[2]) < 1e-9
    assert np.corrcoef(found.estimate.means[0], cycle)[0, 1] > 0.8


def test_a_swap_of_two_arms_is_a_change_of_each():
    swap = 0.1 * (DAYS >= 20)
    assert problem([500, 500], [0.4 + swap, 0.5 - swap]).estimate.changes[:2] == ([[20], [20]], [])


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
    assert not cautions([100, 100], [0.5 + season, 0.52 + season])


@pytest.mark.parametrize("seed", range(5))
def test_an_arm_that_gets_the_good_hours_of_a_shared_cycle_is_not_named_best(seed):
    wave = np.sin(2 * np.pi * np.arange(24 * 14) / 24)
    trials = np.round(100 + 80 * np.array([wave, -wave]))
    sums = np.random.default_rng(seed).binomial(trials.astype(int), [[0.1], [0.12]] + 0.05 * wave)
    hours = list(map(str, range(len(wave))))
    counts = Counts(trials, 1.0 * sums, ["a", "b"], hours, hours, "t", [])
    found = problem_of_counts(counts, False)
    means, estimates = found.estimate.arms[["mean", "estimate"]].to_numpy().T
    assert means[0] > means[1]
    assert np.diff(estimates) == pytest.approx(0.02, abs=0.01)  # three standard errors
    assert "The plain mean misleads for 'a', 'b'" in said(found)


def test_a_plain_mean_inside_the_interval_is_not_said_to_mislead():
    source = np.random.default_rng(0)
    route = source.choice(["card", "wallet"], 6000)
    rate = np.where(route == "wallet", 0.7, np.repeat([0.85, 0.5], 3000))
    log = pd.DataFrame({"route": route, "paid": source.random(6000) < rate})
    found = problem_of_counts(sn.read_table(log, arm="route", reward="paid"), False)
    card = found.estimate.arms.loc["card"]
    assert card["ci_low"] < card["mean"] < card["estimate"] - 0.005
    assert "misleads" not in said(found)


@pytest.mark.parametrize(
    ("early", "late", "span"), [(0.85, 0.5, "'0' to '19'"), (0.5, 0.85, "'20' to '39'")]
)
def test_a_change_of_the_best_arm_is_said_first(early, late, span):
    text = said(problem([500, 500], [0.7, np.where(DAYS < 20, early, late)]))
    assert text.startswith(f"The best arm changes over time. From {span}, 'b' leads 'a' by 0.1")


def test_a_lead_within_chance_is_no_change_of_the_best_arm():
    logs = [problem([500, 500], [0.7, np.where(DAYS < 20, 0.7, 0.4)], seed) for seed in range(20)]
    assert sum(found.rewards[1, 0] > found.rewards[0, 0] for found in logs) >= 5
    assert sum("best arm changes" in said(found) for found in logs) <= 2


def test_a_short_run_of_zeros_is_found_among_skewed_amounts():
    source, log = np.random.default_rng(0), CHANGING["short outage"].log(0)
    is_down = (log["route"] == "north") & log["t"].between(4400, 4600)
    log["reward"] = source.lognormal(size=len(log)) * (source.random(len(log)) < 0.9) * ~is_down
    changes = estimate_means(sn.read_table(log, **COLUMNS)).table_of_changes()
    assert changes["arm"].tolist() == ["north", "north"]
    assert changes["trial"].tolist() == pytest.approx([4400, 4600], abs=50)


def test_one_lucky_trial_makes_no_arm_the_best():
    found = problem([100, 100, DAYS == 20], [0.5, 0.6, 1.0])
    assert found.preference[0] == 1
    assert "too little data on 'c'" in said(found)


@pytest.mark.parametrize(
    ("trials", "rates", "caution"),
    [
        ([5, 5], [0.005, 0.01], "the whole file has too little data"),
        ([100, 100], [0.5, 0.5], "may be chance"),
        ([500, 500], [0.5, np.where(DAYS < 30, 0.8, 0.2)], "At its end 'a' looks best"),
        ([500, 500 * (DAYS < 30)], [0.5, 0.8], "has retired"),
        ([500, 500 * (abs(DAYS - 20) > 5)], [0.8, 0.5], "no trial of 'b'"),
        ([300 + 50_000 * (DAYS == 7), 300], [0.5, 0.2], "68% of all the trials fall at '7'"),
        ([5000, 5000], [0.9, 0.3 + 0.2 * (DAYS % 2)], "vary from day to day"),
        ([5000, 5000], [0.9, 0.3 + 0.2 * (DAYS // 3 % 2)], "'b' changed many times"),
    ],
)
def test_each_reason_for_doubt_is_named(trials, rates, caution):
    assert caution in said(problem(trials, rates))


def test_a_small_arm_with_many_successes_has_enough_data():
    assert not cautions([5000, 8], [0.005, 0.2])


def test_one_large_amount_is_named_and_is_no_change():
    log = CONSTANT["0.7, 0.9, 0.8"].log(0)
    log.loc[41, "reward"] = 10_000
    counts = sn.read_table(log, **COLUMNS)
    found = problem_of_counts(counts, False)
    assert "10000 (row 42)" in said(found)
    assert not found.drifts
    clipped = problem_of_counts(_clipped(counts, (0, 1)), False)
    assert counts.names[clipped.preference[0]] == "north"


def test_traffic_beyond_the_limit_is_played_scaled_down():
    found = problem([10**7, 10**6], [0.5, np.where(DAYS < 10, 0.4, 0.6)])
    assert found.lengths.tolist() == [1_250_000, 3_750_000]
    assert found.steps_per_trial == 1 / 88


@pytest.mark.slow
@pytest.mark.parametrize("name", CONSTANT)
def test_constant_logs_seldom_show_a_change(name):
    logs = (sn.read_table(CONSTANT[name].log(seed), **COLUMNS) for seed in range(200))
    assert np.mean([estimate_means(log).has_changes for log in logs]) <= RISK


@pytest.mark.slow
@pytest.mark.parametrize("name", ["outage", "swap"])
def test_an_outage_and_a_swap_are_found(name):
    assert pd.DataFrame(on_changing(CHANGING[name], seed) for seed in range(50)).mean().min() >= 0.9
