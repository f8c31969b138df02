"""The base class of mean paths, which give any block of steps, so that no K×T table is needed."""

import abc
import functools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from ..utils.arguments import game_length, integer, refusal
from ..utils.arrays import Floats, Integers

_BLOCK_CELLS = 2**18  # a path this small is computed once, and kept


@dataclass(frozen=True)
class Extreme:
    value: float
    arm: int
    step: int


@dataclass(frozen=True)
class Profile:
    """What one pass over a path finds."""

    variation: float
    averages: Floats
    lowest: Extreme
    highest: Extreme


class MeanPath(abc.ABC):
    """The means of some arms over time, computed a block of steps at a time.

    `piecewise_means`, `random_piecewise_means`, `sinusoidal_means`, `brownian_means` and
    `lower_bound_means` return one. `RestlessMAB` takes it as its means, and `LinearMAB` as its
    parameters. `np.asarray(path)` is the whole table. Arms and steps count from 0.

    For a path of your own, subclass it, call this constructor and define `compute`. If the means
    are easily made as an array, give that to `RestlessMAB` instead.

    Parameters
    ----------
    nbArms : int
        The number of arms, K.
    horizon : int
        The number of steps, T.

    Attributes
    ----------
    change_points : tuple of int
        The steps at which a stationary segment starts, from 0. It is empty for a path that has no
        such segments.

    Examples
    --------
    >>> import numpy as np
    >>> import smpy_nonstationary as sn
    >>> path = sn.piecewise_means([[0.9, 0.1], [0.2, 0.8]], [0, 500], horizon=1000)
    >>> path.shape, path.change_points, path.at(arm=1, step=500)
    ((2, 1000), (0, 500), 0.8)
    >>> class Ramps(sn.MeanPath):
    ...     def compute(self, start, stop):
    ...         share = np.arange(start, stop) / self.horizon
    ...         return [share, 1 - share]
    >>> Ramps(2, 10**6).block(500_000, 500_001)
    array([[0.5],
           [0.5]])
    """

    change_points: tuple[int, ...] = ()
    _is_cheap = False  # True if computing a block is as fast as reading a cached one

    def __init__(self, nbArms: int, horizon: int) -> None:
        self.nbArms = integer("nbArms", nbArms)
        self.horizon = integer("horizon", horizon)
        self._recent: tuple[int, Floats] = (0, np.empty((self.nbArms, 0)))

    @abc.abstractmethod
    def compute(self, start: int, stop: int) -> ArrayLike:
        """Make the means of a range of steps. A subclass defines this, and users call `block`.

        Ranges are asked for in any order and more than once, so a step's means must always come
        out the same: draw anything random in the constructor, or from a seed for each step.

        Parameters
        ----------
        start, stop : int
            The steps are start, …, stop − 1, counted from 0.

        Returns
        -------
        array_like of shape (nbArms, stop - start)
            The means.
        """

    def _checked_block(self, start: int, stop: int) -> Floats:
        means = self.compute(start, stop)
        if np.shape(means) != (self.nbArms, stop - start) or np.ma.is_masked(means):
            raise ValueError(
                f"{type(self).__name__}.compute({start}, {stop}) must give unmasked means of shape "
                f"({self.nbArms}, {stop - start}), not {np.shape(means)}"
            )
        return np.asarray(means, dtype=float)

    @property
    def shape(self) -> tuple[int, int]:
        """The shape of the whole table: (nbArms, horizon)."""
        return self.nbArms, self.horizon

    @property
    def variation(self) -> float:
        """The total variation, `Σ_t max_k |μ_k(t+1) − μ_k(t)|`."""
        return self.profile.variation

    def block(self, start: int, stop: int) -> Floats:
        """The means over a range of steps.

        Parameters
        ----------
        start, stop : int
            The steps are start, …, stop − 1, counted from 0.

        Returns
        -------
        ndarray of shape (nbArms, stop - start)
            A new array of the means.
        """
        if not 0 <= start < stop <= self.horizon:
            raise refusal("the steps", (start, stop), f"a range within 0 to {self.horizon}")
        is_kept = not self._is_cheap and self.nbArms * self.horizon <= _BLOCK_CELLS
        means = self._whole[:, start:stop] if is_kept else self._checked_block(start, stop)
        return np.require(means, np.float64, ["C", "O", "W"])

    def _compact_block(self, start: int, stop: int) -> tuple[Floats, Integers]:
        """`block` as some columns, and the number of steps that each lasts."""
        return self.block(start, stop), np.ones(stop - start, np.int64)

    @functools.cached_property
    def _whole(self) -> Floats:
        return self._checked_block(0, self.horizon)

    def blocks(self, horizon: int) -> Iterator[tuple[int, Floats]]:
        """Go through the path in blocks of bounded size.

        Parameters
        ----------
        horizon : int
            The number of steps to cover, from the first.

        Returns
        -------
        iterator of (int, ndarray)
            Each block's first step, and its means, with a row for each arm.
        """
        length = max(1, _BLOCK_CELLS // self.nbArms)
        for start in range(0, horizon, length):
            yield start, self.block(start, min(start + length, horizon))

    def columns(self, steps: Integers) -> Floats:
        """The means at chosen steps.

        Parameters
        ----------
        steps : ndarray of int
            Increasing steps, below the horizon.

        Returns
        -------
        ndarray of shape (nbArms, len(steps))
            The means.
        """
        parts = [
            block[:, steps[(start <= steps) & (steps < start + block.shape[1])] - start]
            for start, block in self.blocks(int(steps[-1]) + 1)
        ]
        return np.hstack(parts)

    def at(self, arm: int, step: int) -> float:
        """One mean. Calls for nearby steps share a block.

        Parameters
        ----------
        arm : int
            The arm, counted from 0.
        step : int
            The step, counted from 0.

        Returns
        -------
        float
            The mean of that arm at that step.
        """
        start, block = self._recent
        if not start <= step < start + block.shape[1]:
            if not 0 <= step < self.horizon:
                raise refusal("t", step, f"a step from 0 to {self.horizon - 1}")
            start, block = step, self.block(step, min(step + 256, self.horizon))
            self._recent = start, block
        return float(block[arm, step - start])

    def _runs(self, horizon: int) -> Iterator[tuple[Integers, Floats, Integers | int]]:
        """Blocks of (first steps, means, durations). A column may cover several equal steps."""
        for start, block in self.blocks(game_length(horizon)):
            yield np.arange(start, start + block.shape[1]), block, 1

    def _identity(self, horizon: int) -> Iterator[Floats | Integers]:
        """Arrays that change whenever a mean within the horizon does."""
        return (block for _, block in self.blocks(horizon))

    def _moves(self, horizon: int, norm: float = np.inf) -> Iterator[tuple[Integers, Floats]]:
        """Steps, and the norm of the change in the means at each."""
        previous = None
        for steps, block, _ in self._runs(horizon):
            before = block[:, :1] if previous is None else previous
            yield steps, np.linalg.norm(np.diff(block, prepend=before), norm, axis=0)
            previous = block[:, -1:]

    def _variation_until(self, horizon: int, norm: float = np.inf) -> float:
        if horizon == self.horizon and norm == np.inf:
            return self.variation
        return sum(float(moves.sum()) for _, moves in self._moves(horizon, norm))

    def _jumps_until(self, horizon: int) -> list[int] | None:
        """The steps at which the means jump. None if they drift, moving on three steps in a row."""
        if self.change_points:
            steps = np.array([step for step in self.change_points if 0 < step < horizon], dtype=int)
            if not len(steps):
                return []
            return steps[(self.columns(steps) != self.columns(steps - 1)).any(axis=0)].tolist()
        jumps: list[int] = []
        for length in (min(horizon, 4), horizon):  # most drift shows at once
            jumps = []
            for steps, sizes in self._moves(length):
                found = np.append(jumps[-2:], steps[sizes > 0])
                if (found[2:] - found[:-2] == 2).any():
                    return None
                jumps += steps[sizes > 0].tolist()
        return jumps

    @functools.cached_property
    def profile(self) -> Profile:
        """What one pass over the path finds.

        It has the `variation`, each arm's average over time in `averages`, and the `lowest` and
        `highest` means, each with its `value`, `arm` and `step`.
        """
        variation, totals, previous = 0.0, np.zeros(self.nbArms), None
        extremes = []
        for steps, block, durations in self._runs(self.horizon):
            for pick in (np.argmin, np.argmax):  # both stop at a NaN
                arm, column = np.unravel_index(pick(block), block.shape)
                extremes.append(Extreme(float(block[arm, column]), int(arm), int(steps[column])))
                if not np.isfinite(block[arm, column]):
                    raise refusal(f"means[{arm}, {steps[column]}]", block[arm, column], "finite")
            moves = np.diff(block, axis=1, prepend=block[:, :1] if previous is None else previous)
            variation += float(np.abs(moves).max(axis=0).sum())
            totals += (block * durations).sum(axis=1)
            previous = block[:, -1:]
            extremes.sort(key=lambda extreme: extreme.value)
            del extremes[1:-1]
        return Profile(variation, totals / self.horizon, extremes[0], extremes[-1])

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        return np.asarray(self.block(0, self.horizon), dtype=dtype)

    def __deepcopy__(self, memo: dict[int, object]) -> Self:
        return self  # a path never changes, and the host copies it for every repetition

    def __repr__(self) -> str:
        return f"{type(self).__name__}(nbArms={self.nbArms}, horizon={self.horizon})"


def check_repeatable(path: MeanPath) -> None:
    """Each evaluator asks for other ranges of steps, and all must get the same means."""
    stop = min(path.horizon, 64)
    whole = path._checked_block(0, stop).copy()
    parts = [
        path._checked_block(*edges).copy()
        for edges in ((stop // 2, stop), (0, stop // 2))
        if edges[1]
    ]
    if not np.allclose(np.hstack(parts[::-1]), whole, rtol=1e-9, atol=1e-12, equal_nan=True):
        raise ValueError(
            f"{type(path).__name__}.compute gives other means for the same steps when it is asked "
            "again, or in parts. Draw anything random in its constructor"
        )
