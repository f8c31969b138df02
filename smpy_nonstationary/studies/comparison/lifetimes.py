"""When each arm of a log existed."""

import math

import numpy as np

from ...utils.arrays import Booleans, Floats

#: The chance that any arm is wrongly taken to start late or to retire.
_RISK = 0.001
_RECENT_TRIALS = 20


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
