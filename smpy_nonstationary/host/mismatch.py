"""Checks that rewards from code that is not ours follow the means that they are scored by."""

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


class Trial(NamedTuple):
    """Some pulls, made to test an environment."""

    arms: Integers
    steps: Integers
    means: Floats
    rewards: Floats


def check_trials(trials: list[Trial], horizon: int, what: str) -> None:
    """Warn of the clearest mismatch, and of noise that repeats.

    The last trial's second half makes the pulls of its first half again, in other games.
    """
    for trial in trials:
        for i in np.flatnonzero(~np.isfinite(trial.rewards))[:1]:
            where = f"for arm {trial.arms[i]} at step {trial.steps[i]}"
            raise ValueError(
                f"{what} gave the reward {trial.rewards[i]} {where}, or raised an error"
            )
    if _repeats_its_noise(trials[-1]):
        message = f"the rewards of {what} are noisy, but came out the same in all its games"
        warnings.warn(f"{message}. {SEEDING_ADVICE}", stacklevel=2)
    spread = _spread(Trial(*map(np.concatenate, zip(*trials, strict=True))))
    excess, finding = max(found for trial in trials for found in _tests(trial, horizon, spread))
    if excess > 1:
        warnings.warn(
            f"the rewards of {what} do not follow the means that they are scored by, so its "
            f"regrets are wrong. In a trial, {finding}",
            RewardMismatchWarning,
            stacklevel=2,
        )


def _repeats_its_noise(trial: Trial) -> bool:
    """An arm is noisy if its rewards vary, unlike a rare prize's, and mostly miss their means."""
    first, again = np.split(trial.rewards, 2)
    if not np.array_equal(first, again):
        return False
    misses = ~np.isclose(trial.rewards, trial.means)
    pulls = (trial.arms == arm for arm in np.unique(trial.arms[misses]))
    return any(misses[own].mean() > 0.5 and np.ptp(trial.rewards[own]) for own in pulls)


def _spread(trial: Trial) -> float:
    """The range of a reward around its mean, as far as it was seen."""
    errors = trial.rewards - trial.means
    spread = float(max(np.ptp(errors), np.abs(errors).max(), np.ptp(trial.rewards)))
    is_coin = np.isin(trial.rewards, (0, 1)).all()  # which may not have shown both its faces
    return max(spread, 1.0) if is_coin else spread


def _tests(trial: Trial, horizon: int, spread: float) -> Iterator[tuple[float, str]]:
    """Each test's largest bias, as a multiple of its bound, and in words.

    The bound is the empirical Bernstein one, which also holds for skewed rewards like rare prizes.
    """
    errors = trial.rewards - trial.means
    rounding = 1e-6 * float(np.abs(trial.means).max()) + 1e-300
    for periods in _PERIODS:
        cells = trial.arms * periods + trial.steps * periods // horizon
        counts = np.maximum(np.bincount(cells), 1)
        bias, squares, means = (
            np.bincount(cells, x) / counts for x in (errors, errors**2, trial.means)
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
