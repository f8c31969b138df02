"""Confidence intervals, all at 95%."""

import math
import warnings
from typing import NamedTuple

import numpy as np
import scipy  # it imports `stats`, which is slow to load, at its first use
from numpy.typing import ArrayLike

from ..utils.arrays import Booleans, Floats


class Estimate(NamedTuple):
    """A number with its 95% confidence interval.

    It is a named tuple. A format applies to all three numbers, so `f"{estimate:.1f}"` reads like
    `2.0 [1.5, 2.5]`.

    Attributes
    ----------
    value : float
        The estimate.
    low, high : float
        The ends of the interval. They are NaN if the samples are too few.
    """

    value: float
    low: float
    high: float

    def __format__(self, digits: str) -> str:
        return f"{self.value:{digits}} [{self.low:{digits}}, {self.high:{digits}}]"


def student_interval(value: float, variance: float, samples: int, comparisons: int = 1) -> Estimate:
    """Student's interval for an estimate, with Bonferroni's correction for `comparisons`."""
    quantile = float(scipy.special.stdtrit(samples - 1, 1 - 0.025 / comparisons))
    margin = quantile * math.sqrt(variance)
    return Estimate(value, value - margin, value + margin)


def mean_interval(samples: ArrayLike) -> Estimate:
    """Student's interval for the mean. Its ends are NaN for a single sample."""
    values = np.asarray(samples, dtype=float)
    variance = values.var(ddof=1) / len(values) if len(values) > 1 else math.nan
    return student_interval(float(values.mean()), variance, len(values))


def share_interval(events: Booleans) -> Estimate:
    """The share of true events, with Clopper and Pearson's interval, which is valid at 0 and 1."""
    test = scipy.stats.binomtest(int(events.sum()), len(events))
    return Estimate(float(test.statistic), *map(float, test.proportion_ci()))


def std_ratio_interval(first: Floats, second: Floats) -> Estimate:
    """The ratio of two paired samples' standard deviations, by a seeded bootstrap."""

    def ratio(first: Floats, second: Floats, axis: int = -1) -> Floats:
        return first.std(axis) / second.std(axis)

    options = {"paired": True, "n_resamples": 2000, "method": "percentile", "rng": 0}
    with warnings.catch_warnings(action="ignore"):  # a resample of a few games may have no spread
        interval = scipy.stats.bootstrap((first, second), ratio, **options).confidence_interval
        return Estimate(float(ratio(first, second)), *map(float, interval))


class LogRatio(NamedTuple):
    """The logarithm of a ratio of mean regrets."""

    value: float
    variance: float
    games: int

    def columns(self) -> dict[str, float]:
        ends = map(math.exp, student_interval(*self))
        return dict(zip(("ratio", "ci_low", "ci_high"), ends, strict=True))


def log_ratio(regrets: Floats, reference: Floats) -> LogRatio:
    """The variance comes from the delta method on paired games, so shared noise cancels.

    >>> log_ratio(np.array([2.0, 8.0]), np.array([1.0, 4.0])).columns()
    {'ratio': 2.0, 'ci_low': 2.0, 'ci_high': 2.0}
    """
    games = len(regrets)
    if not regrets.any():
        return LogRatio(-math.inf, 0.0, games)
    differences = regrets / regrets.mean() - reference / reference.mean()
    variance = float(differences.var(ddof=1)) / games
    return LogRatio(math.log(regrets.mean() / reference.mean()), variance, games)


def log_log_slope(x: ArrayLike, means: ArrayLike, errors: ArrayLike) -> Estimate:
    """The least-squares exponent, with the interval that the means' standard errors imply.

    The interval covers sampling error alone, not a curve's departure from a power law.
    """
    xs, ys = np.asarray(x, dtype=float), np.asarray(means, dtype=float)
    if len(set(xs)) < 2 or not (np.all(xs > 0) and np.all(ys > 0)):
        return Estimate(math.nan, math.nan, math.nan)
    centred = np.log(xs) - np.log(xs).mean()
    weights = centred / (centred**2).sum()
    slope = float(weights @ np.log(ys))
    margin = 1.96 * float(np.linalg.norm(weights * np.asarray(errors, dtype=float) / ys))
    return Estimate(slope, slope - margin, slope + margin)
