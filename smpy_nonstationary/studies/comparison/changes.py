"""Finds where an arm's mean changes, and takes no sampling error for a change.

Windows of every length are each compared with the rest of their segment. The clearest that passes
its threshold cuts the segment, and the parts are searched in turn (circular binary segmentation,
Olshen et al. 2004). The thresholds share out one risk of a false alarm (Bonferroni).
"""

import itertools

import numpy as np
from numpy.typing import ArrayLike
from scipy import special, stats

from ...utils.arrays import Floats, Integers

_GROWTH = 1.5  # from one length of window to the next
_OVERLAP = 4  # windows of one length that hold any one period
_CUTS_TRIED = 20  # about how many independent places a cut has between its neighbours


class Series:
    """One arm's trials, and the sums and squares of their rewards scaled to [0, 1], by period.

    Its places are those of the periods in which it was played; `periods` has their numbers.
    """

    def __init__(self, trials: Floats, sums: Floats, squares: Floats) -> None:
        self.periods = np.flatnonzero(trials)
        parts = np.array([trials, sums, squares])[:, self.periods]
        self._totals = np.pad(parts.cumsum(axis=1), [(0, 0), (1, 0)])

    def __len__(self) -> int:
        return len(self.periods)

    def totals(self, start: ArrayLike, stop: ArrayLike) -> Floats:
        starts, stops = np.broadcast_arrays(start, stop)
        return self._totals[:, stops] - self._totals[:, starts]

    def evidence(
        self, first: int, end: int, starts: ArrayLike, stops: ArrayLike, correction: float = 0.5
    ) -> Floats:
        """How far each window differs from the rest of the segment, as a normal deviate.

        For rewards of 0 and 1 it is the root of the likelihood-ratio statistic, with a continuity
        correction. A z-test would take every rare click for a change.
        """
        trials, total, squares = self.totals(first, end)
        inside, sums, _ = self.totals(starts, stops)
        mean = total / trials
        variance = squares / trials - mean**2
        if variance < 1e-12:
            return np.zeros(np.shape(inside))
        excess = sums - inside * mean
        excess = np.sign(excess) * np.maximum(abs(excess) - correction, 0)
        parts = (inside, excess), (trials - inside, -excess)
        exponent = sum(n * _rate(own / np.maximum(n, 1), mean, variance) for n, own in parts)
        return np.sqrt(2 * np.maximum(exponent, 0))


def _rate(shift: Floats, mean: float, variance: float) -> Floats:
    """An average of n rewards in [0, 1] moves by `shift` with a chance of at most exp(−n · rate).

    That is Hoeffding's (1963) bound for a known variance. It holds however skewed the rewards are,
    and for 0 and 1 it is their Kullback–Leibler divergence.
    """
    room = np.where(shift > 0, 1 - mean, mean)
    usual, seen = ((variance + room * own) / (variance + room**2) for own in (0, abs(shift)))
    seen = np.minimum(seen, 1)
    return special.rel_entr(seen, usual) + special.rel_entr(1 - seen, np.maximum(1 - usual, 1e-300))


def _threshold(risk: ArrayLike) -> Floats:
    return -special.ndtri(np.asarray(risk) / 2)


def _windows(size: int) -> tuple[Integers, Integers, Floats]:
    """Their starts and stops, and each one's share of the risk.

    The longest get most, since a gradual drift shows only in them, and a short outage is stark.
    """
    steps = np.arange(1 + np.log(size / 2) / np.log(_GROWTH))
    lengths = np.unique((size / 2 / _GROWTH**steps).round().clip(1).astype(int))
    starts = [
        np.unique(np.r_[0 : size - length : max(length // _OVERLAP, 1), size - length])
        for length in lengths
    ]
    counts = np.array(list(map(len, starts)))
    first, shares = np.concatenate(starts), 1 / np.arange(len(lengths), 0, -1)
    return first, first + lengths.repeat(counts), (shares / shares.sum() / counts).repeat(counts)


def least_evidence(size: int, risk: float) -> float:
    """What a change halfway through `size` places must reach."""
    return float(_threshold(risk * _windows(max(size, 2))[2].max()))


def find_cuts(series: Series, risk: float, start: int = 0, stop: int | None = None) -> list[int]:
    """The places at which a new level starts. If there is none, `risk` is the chance of any."""
    stop = len(series) if stop is None else stop
    cuts, pending = [], [(start, stop)]
    all_trials = series.totals(0, len(series))[0]
    while pending:
        first, end = pending.pop()
        if end - first < 2:
            continue
        starts, stops, shares = _windows(end - first)
        evidence = series.evidence(first, end, first + starts, first + stops)
        own_risk = risk * series.totals(first, end)[0] / all_trials
        passes = evidence > _threshold(own_risk * shares)
        if passes.any():
            best = np.where(passes, evidence, 0).argmax()
            window = _sharpened(series, first, end, first + starts[best], first + stops[best])
            edges = sorted({first, *window, end})
            cuts += edges[1:-1]
            pending += itertools.pairwise(edges)
    return _pruned(series, [start, *sorted(cuts), stop], float(_threshold(risk / _CUTS_TRIED)))


def _sharpened(series: Series, first: int, end: int, start: int, stop: int) -> tuple[int, int]:
    """Each end of a window in turn moves to where the evidence is strongest."""
    for _ in range(2):
        start = first + int(series.evidence(first, end, np.arange(first, stop), stop).argmax())
        stops = np.arange(start + 1, end + 1)
        stop = int(stops[series.evidence(first, end, start, stops).argmax()])
    return start, stop


def _pruned(series: Series, edges: list[int], threshold: float) -> list[int]:
    """One end of a window may be no change. The cuts that stay move to their best places."""

    def strength(k: int) -> float:
        return float(series.evidence(edges[k - 1], edges[k + 1], edges[k - 1], edges[k]))

    strengths = [strength(k) for k in range(1, len(edges) - 1)]
    while len(strengths) > 1 and min(strengths) < threshold:
        weakest = int(np.argmin(strengths))
        del edges[weakest + 1], strengths[weakest]
        for k in {max(weakest, 1), min(weakest + 1, len(strengths))}:
            strengths[k - 1] = strength(k)
    for k in range(1, len(edges) - 1):
        places = np.arange(edges[k - 1] + 1, edges[k + 1])
        evidence = series.evidence(edges[k - 1], edges[k + 1], edges[k - 1], places)
        edges[k] = int(places[evidence.argmax()])
    return edges[1:-1]


def with_shared_cuts(series: Series, cuts: list[int], spans: Integers, risk: float) -> list[int]:
    """Adds the changes that show once other arms have said where to look.

    `spans` has the first period and the end of each of their segments. Otherwise a change that all
    arms share would be found only in the busiest, and would seem to change their order.
    """
    spans = np.unique(np.searchsorted(series.periods, spans), axis=0)
    threshold = _threshold(risk / max(len(spans), 1))
    found, pending = list(cuts), list(itertools.pairwise([0, *cuts, len(series)]))
    while pending and len(spans):
        first, end = pending.pop()
        starts, stops = spans.clip(first, end).T
        evidence = series.evidence(first, end, starts, stops)
        if evidence.max() > threshold:
            edges = sorted(
                {first, int(starts[evidence.argmax()]), int(stops[evidence.argmax()]), end}
            )
            found += edges[1:-1]
            pending += itertools.pairwise(edges)
    return sorted(found)


def moves_within(series: Series, cuts: list[int], least_trials: float, risk: float) -> bool:
    """Whether blocks scatter about their segments' means by more than chance (Pearson's χ²).

    That shows swings which are many, but each too small to be found. A block has `least_trials`.
    """
    segments = list(itertools.pairwise([0, *cuts, len(series)]))
    trials = series.totals(0, len(series))[0]
    sizes = [trials / blocks for blocks in 2 ** np.arange(3, 10) if trials / blocks >= least_trials]
    for size in sizes:
        squares = np.concatenate([[], *(_scatter(series, *ends, size) for ends in segments)])
        if len(squares) and stats.chi2.sf(squares.sum(), len(squares)) < risk / len(sizes):
            return True
    return False


def _scatter(series: Series, first: int, end: int, size: float) -> Floats:
    edges = block_edges(series, first, end, size)
    if len(edges) < 3:
        return np.zeros(0)
    shares = series.totals(edges[:-1], edges[1:])[0] / series.totals(first, end)[0]
    return series.evidence(first, end, edges[:-1], edges[1:], correction=0) ** 2 * (1 - shares)


def block_edges(series: Series, first: int, end: int, size: float) -> Integers:
    """The places that cut a segment into blocks of about `size` trials, its ends included."""
    totals = series.totals(first, np.arange(first, end + 1))[0]
    marks = np.linspace(0, totals[-1], max(int(totals[-1] / size), 1) + 1)
    return first + np.unique(np.searchsorted(totals, marks))
