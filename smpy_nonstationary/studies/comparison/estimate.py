"""Each arm's mean over time, estimated from `Counts`, and how far the data support it."""

import itertools
import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import stats

from ...results.statistics import Estimate, student_interval
from ...tables.counts import Counts, totals_by_cell
from ...utils.arrays import Booleans, Floats
from .changes import Series, find_cuts, least_evidence, moves_within, with_shared_cuts
from .lifetimes import existence, timing_biases

#: The chance of finding any change in any arm, if there is none.
RISK = 0.05
#: That of a further one where another arm has changed, and that of suspecting small swings.
_SHARED_RISK, _SWINGS_RISK = 0.02, 0.01
_TAIL = 0.025  # of the amounts at either end, which the search for changes moves inwards
_LEAST_TRIALS, _LEAST_EVENTS = 30, 10
_POWER = stats.norm.ppf(0.9)


class Segment(NamedTuple):
    """Periods in which an arm's mean is taken to be constant."""

    first: int
    end: int
    trials: float
    mean: Estimate


@dataclass(frozen=True, eq=False)
class ArmEstimate:
    """One arm, in the file's units."""

    series: Series
    overall: Estimate
    segments: list[Segment]
    #: The standard deviation of one reward.
    deviation: float
    #: The change halfway that would be found nine times in ten.
    least_change: float
    #: Whether it moves by more than the segments and chance explain.
    swings: bool


@dataclass(frozen=True, eq=False)
class MeansEstimate:
    """What a log or counts say about the arms' means, in the file's units."""

    counts: Counts
    arms: list[ArmEstimate]
    #: (arms, periods), as are the next two: the average of the arm's segment, plus its bias.
    sample_means: Floats
    #: Those to play: the same, but for arms with too little data.
    means: Floats
    exists: Booleans
    #: The trials that a usual arm needs for its mean to be trusted, and the arms with too few.
    enough: float
    are_thin: Booleans
    #: What was added to each arm's means, for the times at which it was played. Mostly 0.
    biases: Floats

    @property
    def has_changes(self) -> bool:
        return any(len(arm.segments) > 1 for arm in self.arms)


def estimate_means(counts: Counts) -> MeansEstimate:
    """Constant between the changes that are found, at the average of the arm's trials there."""
    trials, risk = counts.trials, RISK / len(counts.trials)
    scaled, scaled_squares, enough = _scaled_rewards(counts)
    all_series = [Series(*own) for own in zip(trials, scaled, scaled_squares, strict=True)]
    both = zip(all_series, trials, _zeros(counts), strict=True)
    all_cuts = [_cuts(series, Series(own, zeros, zeros), risk) for series, own, zeros in both]
    spans = [
        list(itertools.pairwise(_edges(series, cuts, trials))) if cuts else []
        for series, cuts in zip(all_series, all_cuts, strict=True)
    ]
    scatter, exists, are_thin = _scatter(counts), existence(trials), _are_thin(counts, enough)
    arms, means = [], np.empty(trials.shape)
    for arm, (series, cuts) in enumerate(zip(all_series, all_cuts, strict=True)):
        if others := [span for k, own in enumerate(spans) if k != arm for span in own]:
            cuts = with_shared_cuts(series, cuts, np.array(others), _SHARED_RISK / len(trials))
        parts = trials[arm], counts.sums[arm], None if scatter is None else scatter[arm]
        segments = [
            _segment(*parts, *ends) for ends in itertools.pairwise(_edges(series, cuts, trials))
        ]
        whole = _segment(*parts, 0, trials.shape[1])
        deviation = _deviation(*parts, segments)
        error = 2 * deviation / math.sqrt(whole.trials)
        least = (least_evidence(len(series), risk) + _POWER) * error
        swings = moves_within(series, cuts, enough, _SWINGS_RISK / len(trials))
        least = least if len(series) > 1 and not are_thin[arm] else math.nan
        arms.append(ArmEstimate(series, whole.mean, segments, deviation, least, swings))
        for segment in segments:
            means[arm, segment.first : segment.end] = segment.mean.value
    residuals = counts.sums / np.maximum(trials, 1) - means
    biases = timing_biases(residuals, trials, np.array([arm.deviation for arm in arms]))
    means += biases[:, None]
    played = means.clip(0, 1) if scatter is None else means.copy()
    for arm in np.flatnonzero(are_thin).tolist():
        if len(segments := arms[arm].segments) == 1:
            usual = counts.sums[:, exists[arm]].sum() / trials[:, exists[arm]].sum()
            played[arm] = _drawn_towards(usual, segments[0], enough)
    return MeansEstimate(counts, arms, means, played, exists, enough, are_thin, biases)


def _zeros(counts: Counts) -> Floats:
    """How many of the amounts are 0, for each arm and period."""
    if (amounts := counts._amounts) is None:
        return np.zeros(counts.trials.shape)
    return totals_by_cell(amounts.cells[amounts.rewards == 0], None, counts.trials.shape)


def _cuts(series: Series, zeros: Series, risk: float) -> list[int]:
    """A run of zeros is plain by their number long before it moves an average of skewed amounts."""
    if not zeros.totals(0, len(zeros))[1]:
        return find_cuts(series, risk)
    edges = [0, *find_cuts(zeros, risk / 2), len(series)]
    further = (find_cuts(series, risk / 2, *ends) for ends in itertools.pairwise(edges))
    return sorted(itertools.chain(edges[1:-1], *further))


def _are_thin(counts: Counts, enough: float) -> Booleans:
    """An arm whose successes are far less rare than the others' needs fewer trials than they do."""
    trials, sums = counts.trials.sum(axis=1), counts.sums.sum(axis=1)
    has_events = (np.minimum(sums, trials - sums) >= _LEAST_EVENTS) & (trials >= _LEAST_TRIALS)
    return (trials < enough) & ~(has_events & (counts._amounts is None))


def _edges(series: Series, cuts: list[int], trials: Floats) -> list[int]:
    return [0, *series.periods[cuts].tolist(), trials.shape[1]]


def _drawn_towards(usual: float, arm: Segment, enough: float) -> float:
    """The trials that an arm lacks count as usual ones, as far as its own interval allows.

    Otherwise one lucky trial would make an arm the best by far.
    """
    mean, low, high = arm.mean
    drawn = usual + (mean - usual) * arm.trials / enough
    return float(np.fmin(np.fmax(drawn, low), high))


def _scaled_rewards(counts: Counts) -> tuple[Floats, Floats, float]:
    """The sums and squares of rewards within [0, 1], and the trials that are enough for an arm.

    Those are ten times the kurtosis, which for rare successes means that ten are expected.
    """
    if (amounts := counts._amounts) is None:
        rate = counts.sums.sum() / counts.trials.sum()
        kurtosis = 1 / (rate * (1 - rate)) - 3 if 0 < rate < 1 else math.inf
        return counts.sums, counts.sums, max(_LEAST_TRIALS, _LEAST_EVENTS * kurtosis)
    scaled, moments = np.empty(len(amounts.rewards)), np.zeros(2)
    width = np.ptp(amounts.rewards) or 1.0  # so that fourth powers stay finite
    for rows in amounts.of_each_arm(counts.trials.shape):
        low, high = _central_range(own := amounts.rewards[rows])
        own = own.clip(low, high)
        scaled[rows] = (own - low) / (high - low or 1.0)
        squares = ((own - own.mean()) / width) ** 2
        moments += squares.sum(), (squares**2).sum()
    kurtosis = len(scaled) * moments[1] / moments[0] ** 2 if moments[0] else 0.0
    sums, squares = (
        totals_by_cell(amounts.cells, x, counts.trials.shape) for x in (scaled, scaled**2)
    )
    return sums, squares, max(_LEAST_TRIALS, _LEAST_EVENTS * kurtosis)


def _central_range(rewards: Floats) -> tuple[float, float]:
    """If most rewards are 0, the rare others are the signal, so the tails are shares of those."""
    median = np.quantile(rewards, 0.5, method="lower")
    others = rewards[rewards != median]
    low, high = np.quantile(others, [_TAIL, 1 - _TAIL]) if len(others) else (median, median)
    return float(min(low, median)), float(max(high, median))


def _scatter(counts: Counts) -> Floats | None:
    """The squared distances of amounts from the mean of their arm and period, added up."""
    if (amounts := counts._amounts) is None:
        return None
    means = (counts.sums / np.maximum(counts.trials, 1)).ravel()
    distances = amounts.rewards - means[amounts.cells]
    return totals_by_cell(amounts.cells, distances**2, counts.trials.shape)


def _sum_of_squares(trials: Floats, sums: Floats, scatter: Floats) -> float:
    """About the mean of all these periods."""
    distances = sums / np.maximum(trials, 1) - sums.sum() / trials.sum()
    return float(scatter.sum() + trials @ distances**2)


def _segment(trials: Floats, sums: Floats, scatter: Floats | None, first: int, end: int) -> Segment:
    """With Clopper and Pearson's exact interval for a rate, and Student's for amounts."""
    count, total = float(trials[first:end].sum()), float(sums[first:end].sum())
    if scatter is None:
        low = stats.beta.ppf(0.025, total, count - total + 1) if total else 0.0
        high = stats.beta.ppf(0.975, total + 1, count - total) if total < count else 1.0
        return Segment(first, end, count, Estimate(total / count, float(low), float(high)))
    squares = _sum_of_squares(trials[first:end], sums[first:end], scatter[first:end])
    variance = squares / (count - 1) / count if count > 1 else math.nan
    return Segment(first, end, count, student_interval(total / count, variance, int(count)))


def _deviation(
    trials: Floats, sums: Floats, scatter: Floats | None, segments: list[Segment]
) -> float:
    if scatter is None:  # half a success and half a failure more, so that it is never 0
        rate = (sums.sum() + 0.5) / (trials.sum() + 1)
        return math.sqrt(rate * (1 - rate))
    parts = (slice(segment.first, segment.end) for segment in segments)
    squares = sum(_sum_of_squares(trials[part], sums[part], scatter[part]) for part in parts)
    return math.sqrt(squares / trials.sum())
