"""Finds where a mean changes, without mistaking noise for a change.

Windows of every length are each compared with the rest of their segment. The clearest that passes
its threshold cuts the segment, and the parts are searched in turn (circular binary segmentation,
Olshen et al. 2004). The thresholds share out one risk of a false alarm (Bonferroni).
"""

import functools
import itertools

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from ...utils.arrays import Floats, Integers

_GROWTH = 1.5  # from one length of window to the next
_OVERLAP = 4  # windows of one length that hold any one period
CUTS_TRIED = 20  # about how many independent places a cut has between its neighbours


class Series:
    """The rewards of one arm by period, scaled to [0, 1].

    It is given each period's number of independent trials, their mean and their mean square. What
    is searched for changes is `tested`, such as the mean less that of the other arms. Its places
    are those of the periods with any trial; `periods` has their numbers.
    """

    def __init__(self, trials: Floats, means: Floats, squares: Floats, tested: Floats) -> None:
        self.periods = np.flatnonzero(trials)
        parts = np.array([trials, trials * means, trials * squares, trials * tested])
        self._totals = np.pad(parts[:, self.periods].cumsum(axis=1), [(0, 0), (1, 0)])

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
        correction. A z-test would mistake every rare click for a change.
        """
        trials, total, squares, tested = self.totals(first, end)
        inside, _, _, sums = self.totals(starts, stops)
        mean = total / (trials or 1.0)
        variance = squares / (trials or 1.0) - mean**2
        if variance < 1e-12:
            return np.zeros(np.shape(inside))
        excess = sums - inside * tested / trials
        excess = np.sign(excess) * np.maximum(abs(excess) - correction, 0)
        parts = (inside, excess), (trials - inside, -excess)
        exponent = sum(n * _rate(own / np.maximum(n, 1e-9), mean, variance) for n, own in parts)
        return np.sqrt(2 * np.maximum(exponent, 0))

    def clarity(self, cuts: list[int]) -> float:
        """The evidence of the most unusual of the segments between those periods."""
        edges = [0, *np.searchsorted(self.periods, cuts), len(self)]
        return float(self.evidence(0, len(self), edges[:-1], edges[1:]).max())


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


@functools.lru_cache(32)  # every search starts with the whole series
def _windows(size: int) -> tuple[Integers, Integers, Floats]:
    """The starts and stops of the windows to test, and each one's share of the risk.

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
    """The evidence that a change needs, halfway through a series of that size."""
    return float(_threshold(risk * _windows(max(size, 2))[2].max()))


def find_cuts(series: Series, risk: float) -> list[int]:
    """The periods at which a new level starts. If there is none, `risk` is the chance of any."""
    cuts, pending = [], [(0, len(series))]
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
            edges = sorted({first, first + starts[best], first + stops[best], end})
            cuts += edges[1:-1]
            pending += itertools.pairwise(edges)
    # One end of a window may be no change. The cuts that stay move to their best places.
    kept = confirmed(series, series.periods[sorted(cuts)].tolist(), risk / CUTS_TRIED)
    edges = [0, *np.searchsorted(series.periods, kept), len(series)]
    for k in range(1, len(edges) - 1):
        places = np.arange(edges[k - 1] + 1, edges[k + 1])
        evidence = series.evidence(edges[k - 1], edges[k + 1], edges[k - 1], places)
        edges[k] = int(places[evidence.argmax()])
    return series.periods[edges[1:-1]].tolist()


def confirmed(series: Series, cuts: list[int], risk: float) -> list[int]:
    """Drops the weakest of some cuts until each separates two levels that differ, at that risk."""
    cuts, edges = list(cuts), [0, *np.searchsorted(series.periods, cuts), len(series)]

    def strength(k: int) -> float:
        return float(series.evidence(edges[k], edges[k + 2], edges[k], edges[k + 1]))

    strengths = list(map(strength, range(len(cuts))))
    while cuts and min(strengths) < _threshold(risk):
        weakest = int(np.argmin(strengths))
        del cuts[weakest], edges[weakest + 1], strengths[weakest]
        for k in range(max(weakest - 1, 0), min(weakest + 1, len(cuts))):
            strengths[k] = strength(k)
    return cuts
