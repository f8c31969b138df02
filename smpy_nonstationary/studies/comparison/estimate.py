"""Each arm's mean over time, estimated from `Counts`, and how far the data support it."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import special

from ...tables.counts import Counts, totals_by_cell
from ...utils.arrays import Booleans, Floats, Integers
from .attribution import ARMS_RISK, Changes, Rewards, find_changes
from .changes import CUTS_TRIED, least_evidence
from .lifetimes import existence
from .two_way import Averages, Grid, block_length, fit_levels

_TAIL = 0.025  # the share of the amounts that is clipped at either end, in the search for changes
_LEAST_TRIALS, _LEAST_EVENTS = 30, 10
#: With fewer days, their noise cannot be told from a change, so only that of periods is measured.
_LEAST_DAYS = 5
_TIMING_RISK = 0.1  # of using the short blocks when the long ones are unbiased
_POWER = special.ndtri(0.9)


@dataclass(frozen=True, eq=False)
class MeansEstimate:
    """What a log or counts say about the arms' means, in the file's units."""

    counts: Counts
    changes: Changes
    #: (arms, periods), as are the next two: the arm's own level plus the shared one.
    means: Floats
    exists: Booleans
    #: The variance of the sum of the rewards, with only the noise that the arms do not share.
    variances: Floats
    averages: Averages
    #: The standard error of each of the arms' own levels, by its row in the grid of the averages.
    errors: Floats
    #: A row for each arm, in the file's order, as `Comparison.arms` describes it.
    arms: pd.DataFrame
    #: For each arm, its variance as a multiple of that of independent trials.
    design_effects: Floats
    #: The trials that a usual arm needs for its mean to be trusted.
    enough: float

    @property
    def has_changes(self) -> bool:
        return any([self.changes.shared, *self.changes.own])

    @property
    def column_starts(self) -> Integers:
        """The first period, and each at which a mean changes or an arm comes or goes."""
        differs = (np.diff(self.means) != 0) | np.diff(self.exists)
        return np.r_[0, 1 + np.flatnonzero(differs.any(axis=0))]

    def drawn_means(self, source: np.random.Generator) -> Floats:
        """Other means that the data allow: each of an arm's own levels moves by its error."""
        means = self.means + source.normal(0, self.errors)[self.averages.grid.rows]
        return means.clip(0, 1) if self.counts._amounts is None else means

    def lead_margins(self, arm: int) -> Floats:
        """Half the 95% interval of the difference between that arm and each arm."""
        return 1.96 * np.sqrt(self.averages.variances(self.variances, arm))

    def table_of_changes(self) -> pd.DataFrame:
        counts, rows = self.counts, []
        totals = np.r_[0, counts.trials.sum(axis=0).cumsum()].astype(np.int64)
        for arm, own in enumerate(self.changes.own):
            for cut in _cuts_while_present(self.changes, arm, self.exists):
                place = counts.names[arm], counts.starts[cut], totals[cut]
                rows.append((*place, *self.means[arm, cut - 1 : cut + 1], cut not in own))
        table = pd.DataFrame(rows, columns=["arm", "time", "trial", "before", "after", "shared"])
        return table.astype({"shared": bool}).sort_values("trial", kind="stable", ignore_index=True)


def _cuts_while_present(changes: Changes, arm: int, exists: Booleans) -> list[int]:
    cuts = {*changes.own[arm], *changes.shared}
    return sorted(cut for cut in cuts if exists[arm, cut - 1 : cut + 1].all())


def estimate_means(counts: Counts) -> MeansEstimate:
    """Finds the changes, fits the levels between them, and compares the arms at equal times."""
    trials, is_coin = counts.trials, counts._amounts is None
    (arms, periods), totals = trials.shape, trials.sum(axis=1)
    signs, enough = _scaled_rewards(counts)
    exists = existence(trials)
    changes = find_changes(signs[0], signs, np.arange(0, periods, block_length(trials)))
    means = np.add(*fit_levels(trials, counts.sums / trials.clip(1), changes.own, changes.shared))
    dispersion, sampling = signs[0].dispersion(), _sampling_variances(counts, means)
    traffic = exists * trials.sum(axis=0)
    averages, biases = _timing(counts, changes, traffic, means, sampling)
    means += biases[:, None]
    estimates = np.average(means, axis=1, weights=traffic)
    of_sums = sampling * dispersion.design_effects(0.05)
    low, high = _intervals(estimates, averages.variances(of_sums), totals, is_coin)
    # An arm with too little data is shrunk towards the overall mean, within its interval.
    # Otherwise one lucky reward would make it the best by far.
    are_thin = _are_thin(counts, enough)
    usual = exists @ counts.sums.sum(axis=0) / traffic.sum(axis=1)
    drawn = np.fmin(np.fmax(usual + (estimates - usual) * totals / enough, low), high)
    means += (are_thin * (drawn - estimates))[:, None]
    if is_coin:
        means = means.clip(0, 1)

    risk, played = ARMS_RISK / arms, np.count_nonzero(trials, axis=1)
    error = 2 * np.sqrt((sampling * dispersion.design_effects(risk / CUTS_TRIED)).sum(axis=1))
    least = [least_evidence(size, risk) + _POWER for size in played] * error / totals
    columns = {
        "trials": totals.astype(np.int64),
        "mean": counts.sums.sum(axis=1) / totals,
        "estimate": np.average(means, axis=1, weights=traffic),
        "ci_low": low,
        "ci_high": high,
        "changes": [len(_cuts_while_present(changes, k, exists)) for k in range(arms)],
        "least_change": np.where((played > 1) & ~are_thin, least, np.nan),
        "enough_data": ~are_thin,
        "first": [counts.starts[np.flatnonzero(own)[0]] for own in exists],
        "last": [counts.ends[np.flatnonzero(own)[-1]] for own in exists],
    }
    rows = averages.grid.rows.ravel()
    return MeansEstimate(
        counts,
        changes,
        means,
        exists,
        sampling * changes.dispersion.design_effects(0.05),
        averages,
        np.sqrt(np.bincount(rows, of_sums.ravel())) / np.bincount(rows, trials.ravel()),
        pd.DataFrame(columns, pd.Index(counts.names, name="arm")),
        1 + (trials * dispersion.extra).sum(axis=1) / totals,
        enough,
    )


def _timing(
    counts: Counts, changes: Changes, traffic: Floats, means: Floats, sampling: Floats
) -> tuple[Averages, Floats]:
    """The fit that gives the estimates' errors, and the correction to add to each arm's means.

    Swings that are too quick or small to be found still favour an arm that is played in them, so
    the arms are compared within blocks. But in short blocks a router's choices follow the luck of
    the very rewards that are compared. So blocks of √N trials give the estimate, unless the short
    ones contradict it (Hausman's test). The short ones always give its error.
    """
    trials, periods = counts.trials, counts.trials.shape[1]

    def fit(length: int) -> Averages:
        starts = sorted({*range(length, periods, length), *changes.shared})
        return Averages(Grid(changes.own, starts, periods), trials, traffic)

    least, residuals = block_length(trials), counts.sums - trials * means
    short, long = fit(least), fit(max(round(periods / math.sqrt(trials.sum())), least))
    variances = abs(short.variances(sampling) - long.variances(sampling))
    squares = (short.of(residuals) - long.of(residuals)) ** 2
    agree = (squares <= special.chdtri(1, _TIMING_RISK / len(trials)) * variances).all()
    return short, (long if agree else short).of(residuals)


def _smoothed(rates: Floats, trials: Floats) -> Floats:
    """With half a success and half a failure more, so that no variance is 0."""
    return (rates.clip(0, 1) * trials + 0.5) / (trials + 1)


def _sampling_variances(counts: Counts, means: Floats) -> Floats:
    """Of the sum of each arm's rewards in each period, if its trials are independent."""
    totals = counts.trials.sum(axis=1, keepdims=True)
    if (amounts := counts._amounts) is None:
        rates = _smoothed(means, totals)
        return counts.trials * rates * (1 - rates)
    residuals = amounts.rewards - means.take(amounts.cells)
    squares = totals_by_cell(amounts.cells, residuals**2, means.shape)
    return counts.trials * squares.sum(axis=1, keepdims=True) / (totals - 1).clip(1)


def _intervals(values: Floats, variances: Floats, trials: Floats, is_coin: bool) -> Floats:
    """Student's, or Clopper and Pearson's for as many trials as give that variance."""
    if not is_coin:
        return values + np.outer([-1, 1], special.stdtrit(trials - 1, 0.975) * np.sqrt(variances))
    rates = _smoothed(values, trials)
    ones, zeros = np.clip([values, 1 - values], 0, 1) * rates * (1 - rates) / variances
    low, high = special.betaincinv([ones, ones + 1], [zeros + 1, zeros], [[0.025], [0.975]])
    return np.array([np.where(ones > 0, low, 0.0), np.where(zeros > 0, high, 1.0)])


def _are_thin(counts: Counts, enough: float) -> Booleans:
    """An arm whose successes are far less rare than the others' needs fewer trials than they do."""
    trials, sums = counts.trials.sum(axis=1), counts.sums.sum(axis=1)
    has_events = (np.minimum(sums, trials - sums) >= _LEAST_EVENTS) & (trials >= _LEAST_TRIALS)
    return (trials < enough) & ~(has_events & (counts._amounts is None))


def _scaled_rewards(counts: Counts) -> tuple[list[Rewards], float]:
    """The series to search for changes, and the number of rewards that an arm needs.

    That is ten times the kurtosis, which for rare successes means that ten are expected.
    """
    trials, days = counts.trials, np.arange(counts.trials.shape[1])
    if counts._days is not None and len(np.unique(counts._days)) >= _LEAST_DAYS:
        days = np.sort(np.unique(counts._days, return_index=True)[1])
    if (amounts := counts._amounts) is None:
        rate, means = counts.sums.sum() / trials.sum(), counts.sums / trials.clip(1)
        kurtosis = 1 / (rate * (1 - rate)) - 3 if 0 < rate < 1 else math.inf
        return [Rewards(trials, means, means, days)], max(_LEAST_TRIALS, _LEAST_EVENTS * kurtosis)
    scaled, moments = np.empty(len(amounts.rewards)), np.zeros(2)
    width = np.ptp(amounts.rewards) or 1.0  # so that fourth powers stay finite
    for rows in amounts.of_each_arm(trials.shape):
        scaled[rows] = own = _without_tails(amounts.rewards[rows]) / width
        squares = (own - own.mean()) ** 2
        moments += squares.sum(), (squares**2).sum()
    kurtosis = len(scaled) * moments[1] / moments[0] ** 2 if moments[0] else 0.0
    scaled = (scaled - scaled.min()) / (np.ptp(scaled) or 1.0)
    means, squares, zeros = (
        totals_by_cell(amounts.cells, own, trials.shape) / trials.clip(1)
        for own in (scaled, scaled**2, amounts.rewards == 0)
    )
    signs = [Rewards(trials, means, squares, days)]
    if zeros.any():  # a run of zeros is plain long before it moves an average of skewed amounts
        signs.append(Rewards(trials, zeros, zeros, days))
    return signs, max(_LEAST_TRIALS, _LEAST_EVENTS * kurtosis)


def _without_tails(rewards: Floats) -> Floats:
    """If most rewards are 0, the rare others are the signal, so the tails are shares of those."""
    median = np.quantile(rewards, 0.5, method="lower")
    others = rewards[rewards != median]
    low, high = np.quantile(others, [_TAIL, 1 - _TAIL]) if len(others) else (median, median)
    return rewards.clip(min(low, median), max(high, median))
