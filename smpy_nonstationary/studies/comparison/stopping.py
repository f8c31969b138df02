"""How many games `compare` plays, and when it may stop early.

Long games are judged twice at most: after a few repetitions, and if those leave the answer open,
after more. The two looks share the 5% of each interval (Bonferroni), so the interval that is
printed holds whichever look was the last. Nothing here depends on the clock or on the workers.
"""

import math
from typing import NamedTuple

from ...results.statistics import Estimate, student_interval
from ...utils.arrays import Floats
from .candidates import UNIFORM, Candidate, best_of, forgetting_count
from .problem import Problem, work_of

#: For each policy, at the first look and at the last, in the units of `work_of`.
_FIRST_WORK, _LAST_WORK = 50_000_000, 200_000_000
_FEWEST, _FEWEST_IN_BATCHES, _MOST = 5, 2, 100
_REPLAYS = 20
#: The share of the leader's gain over uniform play that is not worth more games.
_NEGLIGIBLE = 0.05


class Effort(NamedTuple):
    """The numbers of games, which are fixed before any is played."""

    #: The repetitions after which the games may stop, from the fewest.
    looks: list[int]
    #: The repetitions for each size of batch.
    in_batches: int
    #: The shuffles of a table's rows, or the draws of other means that a log allows.
    replays: int

    def interval(self, samples: Floats, comparisons: int = 1) -> Estimate:
        """For their mean, at any of the looks."""
        shares = comparisons * len(self.looks)
        return student_interval(
            float(samples.mean()), variance_of_mean(samples), len(samples), shares
        )


def variance_of_mean(samples: Floats) -> float:
    return samples.var(ddof=1) / len(samples) if len(samples) > 1 else math.nan


def effort_for(problem: Problem, repetitions: int | None) -> Effort:
    if repetitions is not None:
        return Effort([repetitions], repetitions, _REPLAYS)
    work = work_of(problem.horizon, len(problem.rewards))
    in_batches = min(max(_FIRST_WORK // work, _FEWEST_IN_BATCHES), _MOST)
    first, last = max(in_batches, _FEWEST), min(_LAST_WORK // work, _MOST)
    # A second look widens the intervals, so it must at least double the games.
    looks = [first, last] if last >= 2 * first else [first]
    return Effort(looks, in_batches, min(looks[-1], _REPLAYS))


def is_clear(candidates: list[Candidate], regrets: Floats, effort: Effort, drifts: bool) -> bool:
    """Whether no policy can be notably better than the leader, and the gain's sign is known.

    `regrets` is (candidates, repetitions). Without drift, the verdict does not turn on the gain.
    """
    forgetting, stationary = best_of(candidates, regrets)
    leader = min(regrets[forgetting], regrets[stationary], key=sum)
    negligible = _NEGLIGIBLE * (regrets[candidates.index(UNIFORM)] - leader).mean()
    rivals = regrets[[candidate.kind != "baseline" for candidate in candidates]]
    if any(effort.interval(leader - own).high > negligible for own in rivals):
        return False
    gain = effort.interval(regrets[stationary] - regrets[forgetting], forgetting_count(candidates))
    return not (drifts and gain.low < 0 < gain.high)
