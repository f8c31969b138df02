"""Mean paths: they know their shape and give any block of steps, so no K×T table is needed."""

import abc
import functools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from ..theory import memory_length
from ..utils.arguments import finite_array, integer, number, refusal
from ..utils.arrays import Floats, Integers

_BLOCK_CELLS = 2**18
_KEPT_CELLS = 2**15  # a path this small is computed once, not for every chunk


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

    `piecewise_means`, `sinusoidal_means`, `brownian_means` and `lower_bound_means` return one, and
    `RestlessMAB` takes it. `np.asarray(path)` is the whole table. Arms and steps count from 0.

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
    >>> import smpy_nonstationary as sn
    >>> path = sn.piecewise_means([[0.9, 0.1], [0.2, 0.8]], [0, 500], horizon=1000)
    >>> path.shape, path.change_points, path.at(arm=1, step=500)
    ((2, 1000), (0, 500), 0.8)
    """

    change_points: tuple[int, ...] = ()

    def __init__(self, nbArms: int, horizon: int) -> None:
        self.nbArms = integer("nbArms", nbArms)
        self.horizon = integer("horizon", horizon)
        self._recent: tuple[int, Floats] = (0, np.empty((self.nbArms, 0)))

    @abc.abstractmethod
    def _block(self, start: int, stop: int) -> Floats: ...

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
        is_small = self.nbArms * self.horizon <= _KEPT_CELLS
        means = self._whole[:, start:stop] if is_small else self._block(start, stop)
        return np.require(means, np.float64, ["C", "O", "W"])

    @functools.cached_property
    def _whole(self) -> Floats:
        return self._block(0, self.horizon)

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

    def _runs(self) -> Iterator[tuple[Integers, Floats, Integers | int]]:
        """The path as columns, with the first step of each and how many steps it lasts."""
        for start, block in self.blocks(self.horizon):
            yield np.arange(start, start + block.shape[1]), block, 1

    @functools.cached_property
    def profile(self) -> Profile:
        """What one pass over the path finds.

        It has the `variation`, each arm's average over time in `averages`, and the `lowest` and
        `highest` means, each with its `value`, `arm` and `step`.
        """
        variation, totals, previous = 0.0, np.zeros(self.nbArms), None
        extremes = []
        for steps, block, durations in self._runs():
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
        return Profile(variation, totals / self.horizon, extremes[0], extremes[-1])

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        return np.asarray(self.block(0, self.horizon), dtype=dtype)

    def __deepcopy__(self, memo: dict[int, object]) -> Self:
        return self  # a path never changes, and the host copies it for every repetition

    def __repr__(self) -> str:
        return f"{type(self).__name__}(nbArms={self.nbArms}, horizon={self.horizon})"


class TablePath(MeanPath):
    def __init__(self, means: ArrayLike) -> None:
        self._table = finite_array("means", means, 2, "(nbArms, horizon)")
        super().__init__(*self._table.shape)

    def _block(self, start: int, stop: int) -> Floats:
        return self._table[:, start:stop]


class PiecewisePath(MeanPath):
    def __init__(self, listOfMeans: ArrayLike, changePoints: Iterable[int], horizon: int) -> None:
        self._levels = finite_array("listOfMeans", listOfMeans, 2, "(segments, nbArms)").T.copy()
        super().__init__(len(self._levels), horizon)
        if not np.iterable(changePoints):
            raise refusal("changePoints", changePoints, "a list of steps")
        points = [integer("each of changePoints", point, 0) for point in changePoints]
        if len(points) != self._levels.shape[1]:
            segments = f"{self._levels.shape[1]} steps, one for each row of listOfMeans"
            raise refusal("changePoints", points, segments)
        if points[0] != 0 or np.any(np.diff(points) <= 0) or points[-1] >= self.horizon:
            raise refusal("changePoints", points, f"increasing, from 0 to below {self.horizon}")
        self.change_points = tuple(points)
        self._starts = np.array(points)

    def columns(self, steps: Integers) -> Floats:
        return self._levels.take(np.searchsorted(self._starts, steps, side="right") - 1, axis=1)

    def _block(self, start: int, stop: int) -> Floats:
        return self.columns(np.arange(start, stop))

    def _runs(self) -> Iterator[tuple[Integers, Floats, Integers | int]]:
        yield self._starts, self._levels, np.diff(self._starts, append=self.horizon)


class SinusoidalPath(MeanPath):
    def __init__(
        self, nbArms: int, horizon: int, offset: float, amplitude: float, cycles: float
    ) -> None:
        super().__init__(nbArms, horizon)
        self._offset = number("offset", offset)
        self._amplitude = number("amplitude", amplitude, at_least=0)
        self._cycles = number("cycles", cycles, at_least=0)

    def _block(self, start: int, stop: int) -> Floats:
        turns = self._cycles * np.arange(start + 1, stop + 1) / self.horizon
        phases = np.arange(1, self.nbArms + 1)[:, None] / self.nbArms
        return self._offset + self._amplitude * np.sin(2 * np.pi * (turns + phases))


class BrownianPath(MeanPath):
    """Keeps the walk's position at the start of each segment, and redraws the steps between."""

    _SEGMENT = 1024

    def __init__(
        self, nbArms: int, horizon: int, variation: float, start: float, seed: int
    ) -> None:
        super().__init__(nbArms, horizon)
        self._start = number("start", start, at_least=0, at_most=1)
        self._seed = integer("seed", seed, 0)
        wanted = number("variation", variation, at_least=0)
        origins, unscaled = [np.zeros(self.nbArms)], 0.0
        for segment in range(-(-self.horizon // self._SEGMENT)):
            increments = self._increments(segment)
            origins.append(origins[-1] + increments.sum(axis=0))
            unscaled += np.abs(increments).max(axis=1).sum()
        self._origins = np.array(origins)
        self._scale = wanted / unscaled if unscaled else 0.0

    def _increments(self, segment: int) -> Floats:
        # RandomState's streams are frozen, so a path stays the same across NumPy versions.
        source = np.random.RandomState(np.random.MT19937([self._seed, segment]))
        steps = min(self._SEGMENT, self.horizon - segment * self._SEGMENT)
        increments = source.standard_normal((steps, self.nbArms))
        if segment == 0:
            increments[0] = 0.0
        return increments

    def _block(self, start: int, stop: int) -> Floats:
        segments = range(start // self._SEGMENT, (stop - 1) // self._SEGMENT + 1)
        walk = np.vstack([self._origins[i] + self._increments(i).cumsum(axis=0) for i in segments])
        skipped = start % self._SEGMENT
        free = self._start + self._scale * walk[skipped : skipped + stop - start].T
        return 1.0 - np.abs(1.0 - free % 2.0)


def piecewise_means(listOfMeans: ArrayLike, changePoints: Iterable[int], horizon: int) -> MeanPath:
    """Means that are constant between abrupt changes.

    Parameters
    ----------
    listOfMeans : array_like of shape (segments, nbArms)
        From step `changePoints[i]` on, the arms have the means `listOfMeans[i]`.
    changePoints : iterable of int
        The first step of each segment. They start at 0, increase, and stay below the horizon.
    horizon : int
        The number of steps, T.

    Returns
    -------
    MeanPath
        The means, to give to `RestlessMAB`.

    Examples
    --------
    >>> import numpy as np
    >>> import smpy_nonstationary as sn
    >>> np.asarray(sn.piecewise_means([[0.9, 0.1], [0.2, 0.8]], [0, 2], horizon=3))
    array([[0.9, 0.9, 0.2],
           [0.1, 0.1, 0.8]])
    """
    return PiecewisePath(listOfMeans, changePoints, horizon)


def sinusoidal_means(
    nbArms: int, horizon: int, *, offset: float = 0.5, amplitude: float = 0.3, cycles: float = 2.5
) -> MeanPath:
    """Means that follow one sine wave, with the arms evenly out of phase.

    μ_k(t) = offset + amplitude · sin(2π (cycles · t/T + k/K)), for k and t from 1. With 3 arms, the
    defaults are Environment 2 of Wei & Srivastava.

    Parameters
    ----------
    nbArms : int
        The number of arms, K.
    horizon : int
        The number of steps, T.
    offset : float, default 0.5
        The level that the means swing around.
    amplitude : float, default 0.3
        How far they swing to either side, 0 or more.
    cycles : float, default 2.5
        The number of periods within the horizon, 0 or more.

    Returns
    -------
    MeanPath
        The means, to give to `RestlessMAB`.

    Examples
    --------
    >>> import smpy_nonstationary as sn
    >>> round(sn.sinusoidal_means(3, 5000).variation, 2)
    4.5
    """
    return SinusoidalPath(nbArms, horizon, offset, amplitude, cycles)


def brownian_means(
    nbArms: int, horizon: int, variation: float = 8.09, *, start: float = 0.5, seed: int = 0
) -> MeanPath:
    """Means that follow independent Gaussian walks, reflected into [0, 1].

    Parameters
    ----------
    nbArms : int
        The number of arms, K.
    horizon : int
        The number of steps, T.
    variation : float, default 8.09
        The total variation that the walks are scaled to. They are reflected afterwards, which can
        only lower it.
    start : float, default 0.5
        Every arm's first mean, within [0, 1].
    seed : int, default 0
        Decides the walks. They are the same in every repetition, whatever the run's seed.

    Returns
    -------
    MeanPath
        The means, to give to `RestlessMAB`.

    Examples
    --------
    >>> import smpy_nonstationary as sn
    >>> round(sn.brownian_means(3, 5000, variation=2.0, seed=1).variation, 6)
    2.0
    """
    return BrownianPath(nbArms, horizon, variation, start, seed)


def lower_bound_means(
    nbArms: int, horizon: int, variation_budget: float, *, seed: int = 0
) -> MeanPath:
    """The hard instance behind the minimax lower bound.

    All arms are at ½. In each epoch of τ = ⌈K^(1/3) (T/V)^(2/3)⌉ steps, one arm, drawn uniformly,
    is at ½ + √(K/τ) instead.

    Parameters
    ----------
    nbArms : int
        The number of arms, K.
    horizon : int
        The number of steps, T.
    variation_budget : float
        The budget V ≥ 0, which sets the length of an epoch.
    seed : int, default 0
        Decides the best arm of each epoch. It is the same in every repetition.

    Returns
    -------
    MeanPath
        The means, to give to `RestlessMAB`.

    References
    ----------
    Wei & Srivastava, "Nonstationary Stochastic Bandits: UCB Policies and Minimax Regret", Section
    III-B.

    Examples
    --------
    >>> import smpy_nonstationary as sn
    >>> sn.lower_bound_means(3, 5000, variation_budget=3).variation <= 3
    True
    """
    tau = memory_length(nbArms, horizon, variation_budget)
    starts = range(0, int(horizon), tau)
    source = np.random.RandomState(np.random.MT19937(integer("seed", seed, 0)))
    is_best = source.randint(nbArms, size=(len(starts), 1)) == np.arange(nbArms)
    return PiecewisePath(0.5 + np.sqrt(nbArms / tau) * is_best, starts, horizon)
