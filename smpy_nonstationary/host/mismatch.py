"""Tests whether rewards from a user's code average to the means that are used for regret."""

import math
import warnings
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..utils.arrays import Floats, Integers

_PERIODS = (1, 4, 16)  # each arm is tested over the whole game, and over these parts of it
_RISK = 1e-4  # of a false alarm, over all the tests
SEEDING_ADVICE = (
    "Intervals will be too narrow. Make any generator in the constructor, draw from it during the "
    "game, and never seed it there"
)


class RewardMismatchWarning(UserWarning):
    """An environment's rewards do not average to the means that regret is measured with."""


class Sample(NamedTuple):
    """Some pulls, made to check an environment's rewards."""

    arms: Integers
    steps: Integers
    means: Floats
    rewards: Floats


def check_samples(samples: list[Sample], horizon: int, what: str) -> None:
    """Warn of the clearest mismatch, and of noise that repeats.

    The second half of the last sample repeats the pulls of its first half, in other games.
    """
    for sample in samples:
        for i in np.flatnonzero(~np.isfinite(sample.rewards))[:1]:
            where = f"for arm {sample.arms[i]} at step {sample.steps[i]}"
            raise ValueError(
                f"{what} gave the reward {sample.rewards[i]} {where}, or raised an error"
            )
    if _repeats_its_noise(samples[-1]):
        message = f"the rewards of {what} are noisy, but came out the same in all its games"
        warnings.warn(f"{message}. {SEEDING_ADVICE}", stacklevel=2)
    spread = _spread(Sample(*map(np.concatenate, zip(*samples, strict=True))))
    excess, finding = max(found for sample in samples for found in _tests(sample, horizon, spread))
    if excess > 1:
        warnings.warn(
            f"the rewards of {what} do not follow the means that they are scored by, so its "
            f"regrets are wrong. In a check, {finding}",
            RewardMismatchWarning,
            stacklevel=2,
        )


def _repeats_its_noise(sample: Sample) -> bool:
    """Whether a noisy arm's rewards repeat. It is noisy if they vary and mostly miss its means."""
    first, again = np.split(sample.rewards, 2)
    if not np.array_equal(first, again):
        return False
    misses = ~np.isclose(sample.rewards, sample.means)
    pulls = (sample.arms == arm for arm in np.unique(sample.arms[misses]))
    return any(misses[own].mean() > 0.5 and np.ptp(sample.rewards[own]) for own in pulls)


def _spread(sample: Sample) -> float:
    """The observed range of the rewards around their means."""
    errors = sample.rewards - sample.means
    spread = float(max(np.ptp(errors), np.abs(errors).max(), np.ptp(sample.rewards)))
    is_coin = np.isin(sample.rewards, (0, 1)).all()  # a sample may hold only 0s or only 1s
    return max(spread, 1.0) if is_coin else spread


def _tests(sample: Sample, horizon: int, spread: float) -> Iterator[tuple[float, str]]:
    """Each test's largest bias, as a multiple of its bound, and in words.

    The bound is the empirical Bernstein one, which also holds for skewed rewards like rare prizes.
    """
    errors = sample.rewards - sample.means
    rounding = 1e-6 * float(np.abs(sample.means).max()) + 1e-300
    for periods in _PERIODS:
        cells = sample.arms * periods + sample.steps * periods // horizon
        counts = np.maximum(np.bincount(cells), 1)
        bias, squares, means = (
            np.bincount(cells, x) / counts for x in (errors, errors**2, sample.means)
        )
        level = math.log(4 * len(_PERIODS) * len(counts) / _RISK)
        variance = np.maximum(squares - bias**2, 0)
        bound = np.sqrt(2 * variance * level / counts) + 7 / 3 * spread * level / counts + rounding
        cell = int(np.argmax(np.abs(bias) / bound))
        arm, period = divmod(cell, periods)
        first, stop = (-(-horizon * edge // periods) for edge in (period, period + 1))
        seen = f"arm {arm} gave {means[cell] + bias[cell]:.4g} on average"
        finding = f"{seen} at steps {first} to {stop - 1}, where its mean is {means[cell]:.4g}"
        yield abs(bias[cell]) / bound[cell], finding
