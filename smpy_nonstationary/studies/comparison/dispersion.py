"""The variance that whole days add to sampling error, such as that of the weather or a campaign.

A day's average of n rewards is taken to have the variance σ²(1/n + ρ). Its trials are then worth
1 + nρ times fewer independent ones, which is their design effect (Williams 1982).
"""

from typing import NamedTuple

import numpy as np
from scipy import special

from ...utils.arrays import Floats, Integers

_MEDIAN = special.chdtri(1, 0.5)
#: In standard deviations: a jump that is no noise, and an arm that is noisier than the others.
_GROSS, _NOISIER = 4.0, 2.0
#: However many the days, their noise is seldom normal, and is given the tails of Student's t.
_MOST_FREEDOM = 25.0


class Dispersion(NamedTuple):
    """The extra variance of each arm in each period. Both arrays are (arms, periods)."""

    #: The extra variance, as a multiple of the sampling variance: nρ.
    extra: Floats
    #: The degrees of freedom with which it was measured.
    freedom: Floats

    def design_effects(self, risk: float) -> Floats:
        """For a test at that risk. Only the extra variance is estimated, and needs Student's t."""
        freedom, places = np.unique(self.freedom, return_inverse=True)
        widening = (special.stdtrit(freedom, risk / 2) / special.ndtri(risk / 2)) ** 2
        return 1 + self.extra * widening[places].reshape(self.extra.shape)


def measure_dispersion(trials: Floats, scores: Floats, days: Integers) -> Dispersion:
    """`scores[arm, period]` are averages of rewards whose variance is 1.

    `days` has the first period of each day. Periods that are shorter than a day may have noise of
    their own, so it is measured among both, and the larger counts.
    """
    by_period = _among(trials, scores, np.arange(trials.shape[1]))
    by_day = by_period if len(days) == trials.shape[1] else _among(trials, scores, days)
    return Dispersion(*np.where(by_day.extra > by_period.extra, by_day, by_period))


def _among(trials: Floats, scores: Floats, starts: Integers) -> Dispersion:
    """Measured from the jumps between neighbouring spans, as a lasting change affects only one."""
    sizes, sums = np.add.reduceat([trials, trials * scores], starts, axis=2)
    jumps = []
    for own, total in zip(sizes, sums, strict=True):
        played = own[own > 0]
        squares = np.diff(total[own > 0] / played) ** 2 / 2
        jumps.append(np.array([squares, (1 / played[1:] + 1 / played[:-1]) / 2]))
    # Few days tell little, so the arms pool their jumps, unless one is clearly noisier.
    pooled = _fit(np.hstack(jumps), 0.0)
    fits = [pooled] * len(jumps)
    if any(_is_noisier(own, pooled.rho) for own in jumps):
        fits = [max(_fit(own, pooled.rho), pooled) for own in jumps]
    rho, _, freedom = np.transpose(fits)
    extra = (sizes * rho[:, None]).repeat(np.diff(starts, append=trials.shape[1]), axis=1)
    return Dispersion(extra, np.broadcast_to(freedom[:, None], extra.shape))


class _Fit(NamedTuple):
    rho: float
    #: Its standard error, if ρ is the value that was expected.
    error: float
    freedom: float


def _fit(jumps: Floats, expected: float) -> _Fit:
    """`jumps` has their halved squares, and the means that those would have if ρ were 0."""
    squares, sampling = jumps
    if not len(squares):
        return _Fit(0.0, np.inf, _MOST_FREEDOM)
    rough = max(float(np.median(squares / _MEDIAN - sampling)), expected)
    is_noise = squares < _GROSS**2 * (sampling + rough)
    squares, sampling = squares[is_noise], sampling[is_noise]
    precisions = 1 / (sampling + rough)
    rho = max(float(np.average(squares - sampling, weights=precisions**2)), 0.0)
    # Neighbouring jumps share a day, so three are worth two independent ones.
    freedom = 2 / 3 * precisions.sum() ** 2 / (precisions**2).sum()
    return _Fit(
        rho, np.sqrt(3 / ((sampling + expected) ** -2).sum()), np.clip(freedom, 1.0, _MOST_FREEDOM)
    )


def _is_noisier(jumps: Floats, rho: float) -> bool:
    """Whether the arm's noise exceeds ρ, even without its largest jump, which may be a change."""
    own = _fit(jumps[:, np.argsort(jumps[0] / (jumps[1] + rho))[:-1]], rho)
    return own.rho > rho + _NOISIER * own.error
