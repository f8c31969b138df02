"""Whether forgetting pays on some data, allowing for the luck of the data themselves."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ...environments.mean_path import MeanPath
from ...results.statistics import Estimate, student_interval
from ...utils.arrays import Floats, Integers
from .candidates import Candidate
from .counts_problem import CountsProblem
from .problem import Problem
from .table_problem import TableProblem

#: The shuffles of a table's rows, or the draws of other means that a log allows.
REPLAYS = 20
_REPLAYS_STILL = 5  # together as many games as each candidate played

#: Final regret (policies, repetitions) of some candidates, given other means, the order in which
#: those have the problem's columns, and the number of the replay.
Replay = Callable[[list[Candidate], MeanPath, Integers | None, int], Floats]


@dataclass(frozen=True)
class Verdict:
    #: The best policy of each kind, by its place among the candidates.
    best_forgetting: int
    best_stationary: int
    #: The second's regret minus the first's, with its 95% interval.
    gain: Estimate
    #: That gain with the drift taken out; None for a table of means, and a log that shows none.
    gain_without_drift: float | None
    pays: bool
    #: Whether forgetting is a standard error ahead on a table that drifts, if perhaps by luck.
    leads: bool

    @property
    def winner(self) -> int:
        return self.best_forgetting if self.leads else self.best_stationary


def judge(
    problem: Problem, candidates: list[Candidate], regrets: Floats, replay: Replay, seed: int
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
    samples, without_drift = count, None
    pair = [candidates[best_stationary], candidates[best_forgetting]]
    if luck := _luck(problem, pair, replay, seed):
        samples, without_drift = REPLAYS, luck[0]
        variance = np.nan_to_num(variance) + luck[1]
    # The best of several was picked, so each gets its share of the 5% (Bonferroni).
    gain = student_interval(float(gains.mean()), variance, samples, len(forgetting))
    # A lead that remains without drift comes from how a policy explores, not from its forgetting.
    bar = math.inf if problem.seems_stationary else max(without_drift or 0.0, 0.0)
    leads = gain.value - math.sqrt(variance) > bar
    return Verdict(best_forgetting, best_stationary, gain, without_drift, gain.low > bar, leads)


def _luck(
    problem: Problem, pair: list[Candidate], replay: Replay, seed: int
) -> tuple[float, float] | None:
    """The gain without drift, and the variance that the luck of the data gives the gain."""

    def gains(path: MeanPath, order: Integers | None, number: int) -> Floats:
        regrets = replay(pair, path, order, number)
        return regrets[0] - regrets[1]

    if isinstance(problem, TableProblem) and problem.noise is None:
        # Every repetition replays the same rewards, so their spread knows nothing of the luck
        # of the table. Shuffled rows have the same values and no drift, and their own luck.
        source = np.random.default_rng(seed)
        orders = (source.permutation(problem.horizon) for _ in range(REPLAYS))
        luck = np.array([gains(problem.path(o), o, n).mean() for n, o in enumerate(orders)])
        return float(luck.mean()), float(luck.var(ddof=1) * (1 + 1 / REPLAYS))
    if not isinstance(problem, CountsProblem) or problem.seems_stationary:
        return None
    # Every repetition plays the same estimate, which other trials would have put elsewhere.
    paths = problem.plausible_paths(REPLAYS, seed)
    games = np.array([gains(path, None, number) for number, path in enumerate(paths)])
    within = games.var(axis=1, ddof=1).mean() / games.shape[1] if games.shape[1] > 1 else 0.0
    still = problem.path_without_drift()
    without_drift = np.mean([gains(still, None, REPLAYS + n) for n in range(_REPLAYS_STILL)])
    return float(without_drift), max(float(games.mean(axis=1).var(ddof=1) - within), 0.0)
