"""The built-in mean paths."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from numpy.typing import ArrayLike

from ..theory import memory_length
from ..utils.arguments import finite_array, game_length, integer, number, refusal
from ..utils.arrays import Floats, Integers
from ..utils.ram import check_fits
from .mean_path import MeanPath


class TablePath(MeanPath):
    _is_cheap = True

    def __init__(self, means: ArrayLike) -> None:
        self._table = finite_array("means", means, 2, "(nbArms, horizon)")
        super().__init__(*self._table.shape)

    def compute(self, start: int, stop: int) -> Floats:
        return self._table[:, start:stop]


class PiecewisePath(MeanPath):
    _is_cheap = True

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

    def compute(self, start: int, stop: int) -> Floats:
        return np.repeat(*self._compact_block(start, stop), axis=1)

    def _compact_block(self, start: int, stop: int) -> tuple[Floats, Integers]:
        first, last = self._starts.searchsorted((start, stop - 1), side="right") - 1
        edges = np.concatenate([[start], self._starts[first + 1 : last + 1], [stop]])
        return self._levels[:, first : last + 1], edges[1:] - edges[:-1]

    def _runs(self, horizon: int) -> Iterator[tuple[Integers, Floats, Integers | int]]:
        starts = self._starts[self._starts < horizon]
        yield starts, self._levels[:, : len(starts)], np.diff(starts, append=horizon)

    def _identity(self, horizon: int) -> Iterator[Floats | Integers]:
        count = self._starts.searchsorted(horizon)
        return iter((self._starts[:count], self._levels[:, :count]))


class SinusoidalPath(MeanPath):
    def __init__(
        self, nbArms: int, horizon: int, offset: float, amplitude: float, cycles: float
    ) -> None:
        super().__init__(nbArms, horizon)
        self._offset = number("offset", offset)
        self._amplitude = number("amplitude", amplitude, at_least=0)
        self._cycles = number("cycles", cycles, at_least=0)

    def compute(self, start: int, stop: int) -> Floats:
        turns = self._cycles * np.arange(start + 1, stop + 1) / self.horizon
        phases = np.arange(1, self.nbArms + 1)[:, None] / self.nbArms
        return self._offset + self._amplitude * np.sin(2 * np.pi * (turns + phases))

    def _identity(self, horizon: int) -> Iterator[Floats | Integers]:
        yield np.array([self.horizon, self._offset, self._amplitude, self._cycles])


def _checked_start(start: ArrayLike, nbArms: int) -> float | Floats:
    if not np.iterable(start):
        return number("start", start, at_least=0, at_most=1)
    starts = finite_array("start", start, 1, "(nbArms,)")
    if len(starts) != nbArms:
        raise refusal("start", starts.tolist(), f"one number, or one for each of the {nbArms} arms")
    for arm, mean in enumerate(starts):
        number(f"start[{arm}]", mean, at_least=0, at_most=1)
    return starts


class BrownianPath(MeanPath):
    """Keeps the walk's position at the start of each segment, and redraws the steps between."""

    _SEGMENT = 1024

    def __init__(
        self, nbArms: int, horizon: int, variation: float, start: ArrayLike, seed: int
    ) -> None:
        super().__init__(nbArms, game_length(horizon))
        self._start = _checked_start(start, self.nbArms)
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

    def compute(self, start: int, stop: int) -> Floats:
        segments = range(start // self._SEGMENT, (stop - 1) // self._SEGMENT + 1)
        walk = np.vstack([self._origins[i] + self._increments(i).cumsum(axis=0) for i in segments])
        skipped = start % self._SEGMENT
        free = (self._start + self._scale * walk[skipped : skipped + stop - start]).T
        return 1.0 - np.abs(1.0 - free % 2.0)

    def _identity(self, horizon: int) -> Iterator[Floats | Integers]:
        return iter((np.append(self._start, self._scale), self._origins))


def tabulated(rows: Sequence[object], horizon: int | None) -> MeanPath:
    """Tabulate the arms' means. Each is a function of the step, a number or an array."""
    if horizon is None:
        raise ValueError("means that are functions of t need a horizon: give horizon=...")
    steps = range(game_length(horizon))
    way_out = "Subclass MeanPath, which needs no table"
    check_fits(16 * len(rows) * len(steps), f"a table of means for {len(steps):,} steps", way_out)
    table = np.empty((len(rows), len(steps)))
    for arm, row in enumerate(rows):
        if not callable(row):
            given = row if np.iterable(row) else [number(f"means[{arm}]", row)] * len(steps)
            values = finite_array(f"means[{arm}]", given, 1, "(horizon,)")
            if len(values) != len(steps):
                raise refusal(
                    f"the length of means[{arm}]", len(values), f"the horizon, {len(steps)}"
                )
            table[arm] = values
            continue
        for t in steps:
            try:
                table[arm, t] = float(row(t))
            except Exception as error:
                cause = f"{type(error).__name__}: {error}"
                raise ValueError(f"means[{arm}]({t}) gives no number: {cause}") from error
    return TablePath(table)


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


def random_piecewise_means(
    nbArms: int, horizon: int, change_rate: float, seed: int = 0
) -> MeanPath:
    """Means that jump at random steps, a random number of them at a time.

    Each mean starts at the average of two uniform draws. A change moves a uniform number of the
    arms, from 1 to K, each by ±U(0.1, 0.4). The sign is flipped where the mean would leave [0, 1].

    Parameters
    ----------
    nbArms : int
        The number of arms, K.
    horizon : int
        The number of steps, T.
    change_rate : float
        The probability that a step after the first is a change. The benchmark's authors use
        T^(−0.4), T^(−0.6) and T^(−0.8).
    seed : int, default 0
        Decides the path. It is the same in every repetition, whatever the run's seed.

    Returns
    -------
    MeanPath
        The means, to give to `RestlessMAB`.

    References
    ----------
    The benchmark of Gerogiannis, Huang & Veeravalli, as read from their program and not from their
    paper. Their plots could not be reproduced from that program's definitions.

    Examples
    --------
    >>> import smpy_nonstationary as sn
    >>> sn.random_piecewise_means(3, 4, change_rate=1).change_points
    (0, 1, 2, 3)
    """
    K, T = integer("nbArms", nbArms), game_length(horizon)
    rate = number("change_rate", change_rate, at_least=0, at_most=1)
    check_fits(int(T * (9 + 32 * K * rate)), f"random changes over {T:,} steps", "Use fewer steps")
    source = np.random.RandomState(np.random.MT19937(integer("seed", seed, 0)))
    points = [0, *1 + np.flatnonzero(source.random_sample(T - 1) < rate)]
    levels = [source.random_sample((2, K)).mean(axis=0)]
    for _ in points[1:]:
        is_moved = source.permutation(K) <= source.randint(K)
        jumps = is_moved * source.choice((-1, 1), K) * source.uniform(0.1, 0.4, K)
        stays_within = np.abs(levels[-1] + jumps - 0.5) <= 0.5
        levels.append(levels[-1] + np.where(stays_within, jumps, -jumps))
    return PiecewisePath(levels, points, T)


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
    nbArms: int, horizon: int, variation: float = 8.09, *, start: ArrayLike = 0.5, seed: int = 0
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
    start : float or array_like of shape (nbArms,), default 0.5
        The first mean of every arm, or of each, within [0, 1]. It does not change the walks' steps.
        Over a long horizon a walk strays little, so the starts decide how far apart the arms are.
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
    >>> sn.brownian_means(3, 5000, start=[0.25, 0.5, 0.75]).block(0, 1).ravel()
    array([0.25, 0.5 , 0.75])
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
    tau = memory_length(nbArms, game_length(horizon), variation_budget)
    starts = range(0, int(horizon), tau)
    source = np.random.RandomState(np.random.MT19937(integer("seed", seed, 0)))
    is_best = source.randint(nbArms, size=(len(starts), 1)) == np.arange(nbArms)
    return PiecewisePath(0.5 + np.sqrt(nbArms / tau) * is_best, starts, horizon)
