"""When each arm of a log existed, and how arms compare that were not played at the same times."""

import math

import numpy as np
from scipy import stats

from ...utils.arrays import Booleans, Floats, Integers

#: The chance that any arm is wrongly taken to start late or to retire, or to have a bias.
_RISK = 0.001
_RECENT_TRIALS = 20
_LEAST_MET = 100  # trials beside other arms, for a comparison within periods
_LEAST_LOSS = 0.01  # of information in that comparison, so that rounding errors are never clear


def existence(trials: Floats) -> Booleans:
    """For `trials[arm, period]`. An arm with little traffic may go unplayed for long by chance."""
    exists = np.ones(trials.shape, dtype=bool)
    traffic, risk = trials.sum(axis=0), _RISK / (2 * len(trials))
    for own, alive in zip(trials, exists, strict=True):
        for way in (1, -1):
            alive[::way][: _periods_before_start(own[::way], traffic[::way], risk)] = False
    return exists


def _periods_before_start(own: Floats, traffic: Floats, risk: float) -> int:
    """The periods before an arm's first trial, if they are too many for its share of the traffic.

    That share is the one of its first trials, since a router may change it later.
    """
    played, totals = np.flatnonzero(own), np.r_[0, traffic.cumsum()]
    if totals[played[0]] <= 2 * pauses(own, traffic).max(initial=0):
        return 0  # it is played in bursts
    last = min(int(np.searchsorted(own.cumsum(), _RECENT_TRIALS)), played[-1])
    # The chance that all its trials until then come after the first of them.
    log_chance = (own[: last + 1].sum() - 1) * math.log1p(-totals[played[0]] / totals[last + 1])
    return int(played[0]) if log_chance < math.log(risk) else 0


def pauses(own: Floats, traffic: Floats) -> Floats:
    """The other arms' trials between each period in which an arm was played and the next."""
    played, totals = np.flatnonzero(own), np.r_[0, traffic.cumsum()]
    return totals[played[1:]] - totals[played[:-1] + 1]


def merits(rewards: Floats, available: Booleans | None, lengths: Floats | Integers) -> Floats:
    """Each arm's mean over the columns, which last `lengths` steps, on a common footing.

    If arms exist at different times, they are compared only where they meet: the merits are the
    arms' terms in a least-squares fit of arm + column. So a good season makes no arm the best.
    """
    if available is None or available.all():
        return rewards @ lengths / lengths.sum()
    return _arm_effects(rewards, available * lengths.astype(float))


def timing_biases(residuals: Floats, trials: Floats, deviations: Floats) -> Floats:
    """What each arm's estimate must gain to agree with its results beside the others.

    An arm that gets its traffic at the good hours of a shared cycle looks better than it is. That
    shows in its residuals within periods. They are all 0 unless one is clear (Hausman's test).
    """
    traffic, totals = trials.sum(axis=0), trials.sum(axis=1)
    scores = (trials * (residuals - (trials * residuals).sum(axis=0) / traffic)).sum(axis=1)
    within = (trials * (1 - trials / traffic)).sum(axis=1)
    overall = totals * (1 - totals / traffic.sum())
    errors = deviations.max() * np.sqrt(within * np.maximum(1 - within / overall, _LEAST_LOSS))
    is_clear = (abs(scores) > stats.norm.isf(_RISK / len(trials)) * errors) & (within > _LEAST_MET)
    return _arm_effects(residuals, trials) if is_clear.any() else np.zeros(len(trials))


def _arm_effects(rewards: Floats, weights: Floats) -> Floats:
    """The arms' terms in a weighted least-squares fit of arm + column."""
    lives, shares = weights.sum(axis=1), weights / weights.sum(axis=0)
    averages = (weights * rewards).sum(axis=1) / lives
    leads = rewards - (shares * rewards).sum(axis=0)
    meetings = np.diag(lives) - shares @ weights.T
    # This only sets the level of each group of arms that meet, to that of their own averages.
    anchor = 1e-7 * lives
    right = (weights * leads).sum(axis=1) + anchor * averages
    return np.linalg.solve(meetings + np.diag(anchor), right)
