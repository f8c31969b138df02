"""Confidence intervals, all at 95%."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import stdtrit


class Estimate(NamedTuple):
    value: float
    low: float
    high: float

    def __format__(self, digits: str) -> str:
        return f"{self.value:{digits}} [{self.low:{digits}}, {self.high:{digits}}]"


def mean_interval(samples: ArrayLike) -> Estimate:
    """Student's interval for the mean. Its ends are NaN for a single sample."""
    values = np.asarray(samples, dtype=float)
    mean, count = float(values.mean()), len(values)
    if count < 2:
        return Estimate(mean, math.nan, math.nan)
    margin = float(stdtrit(count - 1, 0.975) * values.std(ddof=1) / math.sqrt(count))
    return Estimate(mean, mean - margin, mean + margin)


def std_ratio_interval(first: ArrayLike, second: ArrayLike) -> Estimate:
    """The ratio of two paired samples' standard deviations, by a seeded bootstrap."""
    pairs = np.array([first, second], dtype=float)
    count = pairs.shape[1]
    resampled = pairs[:, np.random.default_rng(0).integers(count, size=(2000, count))].std(axis=2)
    with np.errstate(divide="ignore", invalid="ignore"):
        low, high = np.quantile(resampled[0] / resampled[1], [0.025, 0.975])
        return Estimate(float(pairs[0].std() / pairs[1].std()), float(low), float(high))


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
