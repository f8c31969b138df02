"""Whether forgetting pays on a table, allowing for the luck of the table itself."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ...results.statistics import Estimate, student_interval
from ...utils.arrays import Floats, Integers
from .candidates import Candidate
from .problem import TableProblem

SHUFFLES = 20

#: Final regret (policies, repetitions) of some candidates, given an order of the rows and the
#: number of that shuffle.
Replay = Callable[[list[Candidate], Integers, int], Floats]


@dataclass(frozen=True)
class Verdict:
    #: The best policy of each kind, by its place among the candidates.
    best_forgetting: int
    best_stationary: int
    #: The second's regret minus the first's, with its 95% interval.
    gain: Estimate
    #: The mean of that gain once the rows are shuffled; None for a table of means.
    shuffled_gain: float | None
    pays: bool
    #: Whether forgetting is a standard error ahead on a table that drifts, if perhaps by luck.
    leads: bool

    @property
    def winner(self) -> int:
        return self.best_forgetting if self.leads else self.best_stationary


def judge(
    problem: TableProblem, candidates: list[Candidate], regrets: Floats, replay: Replay, seed: int
) -> Verdict:
    """`regrets` is (policies, repetitions); all policies met the same noise in a repetition."""
    means = regrets.mean(axis=1)
    forgetting, stationary = (
        [k for k, candidate in enumerate(candidates) if candidate.kind == kind]
        for kind in ("forgets", "stationary")
    )
    best_forgetting = min(forgetting, key=means.__getitem__)
    best_stationary = min(stationary, key=means.__getitem__)
    gains = regrets[best_stationary] - regrets[best_forgetting]
    count = len(gains)
    variance = gains.var(ddof=1) / count if count > 1 else math.nan
    samples, shuffled_gain = count, None
    if problem.noise is None:
        # Every repetition replays the same rewards, so their spread knows nothing of the luck
        # of the table. Shuffled rows have the same values and no drift, and their own luck.
        pair = [candidates[best_stationary], candidates[best_forgetting]]
        source = np.random.default_rng(seed)
        games = (replay(pair, source.permutation(problem.horizon), n) for n in range(SHUFFLES))
        luck = np.array([np.mean(game[0] - game[1]) for game in games])
        variance = np.nan_to_num(variance) + luck.var(ddof=1) * (1 + 1 / SHUFFLES)
        samples, shuffled_gain = SHUFFLES, float(luck.mean())
    # The best of several was picked, so each gets its share of the 5% (Bonferroni).
    gain = student_interval(float(gains.mean()), variance, samples, len(forgetting))
    # A lead that survives shuffling comes from how a policy explores, not from its forgetting.
    bar = math.inf if problem.seems_stationary else max(shuffled_gain or 0.0, 0.0)
    leads = gain.value - math.sqrt(variance) > bar
    return Verdict(best_forgetting, best_stationary, gain, shuffled_gain, gain.low > bar, leads)
