"""Whether forgetting pays on some data, allowing for the luck of the data themselves."""

import functools
import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ...environments.mean_path import MeanPath
from ...results.statistics import Estimate, log_ratio, student_interval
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
#: The same for the best policy that does not forget, and the best that does.
_Duel = Callable[[MeanPath, Integers | None, int], Floats]
_TINY = 1e-300  # keeps the logarithm of no regret finite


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
    #: Whether forgetting is a standard error ahead on data that drift, if perhaps by luck.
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
    pair = [candidates[best_stationary], candidates[best_forgetting]]
    duel = functools.partial(replay, pair)
    gains = regrets[best_stationary] - regrets[best_forgetting]
    variance = gains.var(ddof=1) / len(gains) if len(gains) > 1 else math.nan
    # The best of several was picked, so each gets its share of the 5% (Bonferroni).
    gain = student_interval(float(gains.mean()), variance, len(gains), len(forgetting))
    likely, without_drift = gain.value - math.sqrt(variance), None
    if isinstance(problem, TableProblem) and problem.noise is None:
        without_drift, luck = _on_shuffled_rows(problem, duel, seed)
        variance = np.nan_to_num(variance) + luck
        gain = student_interval(gain.value, variance, REPLAYS, len(forgetting))
        likely = gain.value - math.sqrt(variance)
    elif isinstance(problem, CountsProblem) and not problem.seems_stationary:
        without_drift, usual, error = _on_other_means(problem, duel, seed)
        # The error of the estimate is common to the policies, so picking one does not widen it.
        down, up = means[best_stationary] * np.expm1([-error, error])
        low, high = (math.hypot(gain.high - gain.value, side) for side in (down, up))
        gain = Estimate(gain.value, gain.value - low, gain.value + high)
        likely = min(likely, usual)
    # A lead that remains without drift comes from how a policy explores, not from its forgetting.
    bar = math.inf if problem.seems_stationary else max(without_drift or 0.0, 0.0)
    pays = bool(gain.low > bar)
    return Verdict(
        best_forgetting, best_stationary, gain, without_drift, pays, pays or likely > bar
    )


def _gain(regrets: Floats) -> float:
    return float(np.subtract(*regrets).mean())


def _on_shuffled_rows(problem: TableProblem, duel: _Duel, seed: int) -> tuple[float, float]:
    """The gain without drift, and the variance that the luck of the table adds.

    Every repetition replays the same rewards, so their spread knows nothing of that luck.
    Shuffled rows have the same values and no drift, and their own luck.
    """
    source = np.random.default_rng(seed)
    orders = (source.permutation(problem.horizon) for _ in range(REPLAYS))
    luck = np.array([_gain(duel(problem.path(o), o, n)) for n, o in enumerate(orders)])
    return float(luck.mean()), float(luck.var(ddof=1) * (1 + 1 / REPLAYS))


def _on_other_means(problem: CountsProblem, duel: _Duel, seed: int) -> tuple[float, float, float]:
    """The gain without drift, that on other means which the data allow, and how far those move it.

    Every repetition plays the same estimate, which other trials would have put elsewhere. Regret
    is skewed, so that error is the 95% margin of the logarithm of the two policies' ratio.
    """
    paths = problem.plausible_paths(REPLAYS, seed)
    games = [duel(path, None, number) for number, path in enumerate(paths)]
    ratios, within, _ = np.transpose([log_ratio(*(regrets + _TINY)) for regrets in games])
    between = max(float(ratios.var(ddof=1) - within.mean()), 0.0)
    still = problem.path_without_drift()
    without_drift = np.mean([_gain(duel(still, None, REPLAYS + n)) for n in range(_REPLAYS_STILL)])
    error = student_interval(0.0, between, REPLAYS).high
    return float(without_drift), float(np.mean(list(map(_gain, games)))), error
