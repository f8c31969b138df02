"""Whether forgetting pays on some data, allowing for the luck of the data themselves."""

import functools
import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from ...results.statistics import Estimate, log_ratio, student_interval
from ...utils.arrays import Floats
from .candidates import Candidate, best_of, forgetting_count
from .estimate import MeansEstimate
from .problem import Problem, as_rewards
from .stopping import Effort, variance_of_mean

#: Final regret (policies, repetitions) of some candidates on another problem, in a numbered replay.
Replay = Callable[[list[Candidate], Problem, int], Floats]
#: The same for the best policy that does not forget, and the best that does.
_Duel = Callable[[Problem, int], Floats]
_TINY = 1e-300  # keeps the logarithm of no regret finite


@dataclass(frozen=True)
class Verdict:
    #: The indexes among the candidates of the best policy of each kind.
    forgetting: int
    stationary: int
    #: The stationary policy's regret minus the forgetting one's, with its 95% interval.
    gain: Estimate
    #: That gain with the drift taken out; 0 for a table of means, and a log that shows none.
    gain_without_drift: float
    pays: bool
    #: Whether the data drift and forgetting is a standard error ahead, which may be luck.
    leads: bool

    @property
    def winner(self) -> int:
        return self.forgetting if self.leads else self.stationary


def judge(
    problem: Problem,
    candidates: list[Candidate],
    regrets: Floats,
    replay: Replay,
    effort: Effort,
    seed: int,
) -> Verdict:
    """`regrets` is (candidates, repetitions). All policies met the same noise in a repetition."""
    forgetting, stationary = best_of(candidates, regrets)
    duel = functools.partial(replay, [candidates[stationary], candidates[forgetting]])
    gains, source = regrets[stationary] - regrets[forgetting], np.random.default_rng(seed)
    picks, replays = forgetting_count(candidates), effort.replays
    gain, variance = effort.interval(gains, picks), variance_of_mean(gains)
    likely, without_drift = gain.value - math.sqrt(variance), 0.0
    if problem.noise is None:
        # Every repetition replays the same rewards, so their spread knows nothing of the table's
        # luck. Shuffled rows have the same values and no drift, and their own luck.
        luck = np.array([_gain(duel(_shuffled(problem, source), n)) for n in range(replays)])
        variance = np.nan_to_num(variance) + luck.var(ddof=1) * (1 + 1 / replays)
        gain = student_interval(gain.value, variance, replays, picks * len(effort.looks))
        likely, without_drift = gain.value - math.sqrt(variance), float(luck.mean())
    elif (estimate := problem.estimate) and problem.drifts:
        without_drift, usual, error = _on_other_means(problem, estimate, duel, replays, source)
        # The error of the estimate is common to the policies, so picking one does not widen it.
        of_estimate = regrets[stationary].mean() * np.expm1([-error, error])
        down, up = np.hypot(gain.high - gain.value, of_estimate)
        gain = Estimate(gain.value, float(gain.value - down), float(gain.value + up))
        likely = min(likely, usual)
    # A lead that remains without drift comes from how a policy explores, not from its forgetting.
    bar = max(without_drift, 0.0) if problem.drifts else math.inf
    pays = bool(gain.low > bar)
    return Verdict(forgetting, stationary, gain, without_drift, pays, pays or likely > bar)


def _gain(regrets: Floats) -> float:
    return float(np.subtract(*regrets).mean())


def _shuffled(problem: Problem, source: np.random.Generator) -> Problem:
    order = source.permutation(problem.horizon)
    available = None if problem.available is None else problem.available.take(order, axis=1)
    return replace(problem, rewards=problem.rewards.take(order, axis=1), available=available)


def _on_other_means(
    problem: Problem,
    estimate: MeansEstimate,
    duel: _Duel,
    replays: int,
    source: np.random.Generator,
) -> tuple[float, float, float]:
    """The gain without drift, the average gain on other means that fit the data, and its error.

    Every repetition plays the same estimate, but other data would have given another. Regret
    is skewed, so that error is the 95% margin of the logarithm of the two policies' ratio.
    """

    def play(means: Floats, turn: int) -> Floats:
        rewards = as_rewards(means, problem.noise, problem.lower_is_better)
        return duel(replace(problem, rewards=rewards), turn)

    starts = estimate.column_starts
    games = [play(estimate.drawn_means(source)[:, starts], n) for n in range(replays)]
    ratios, within, _ = np.transpose([log_ratio(*(regrets + _TINY)) for regrets in games])
    between = max(float(ratios.var(ddof=1) - within.mean()), 0.0)
    still = np.outer(estimate.arms["estimate"], np.ones(len(starts)))
    without_drift = np.mean([_gain(play(still, replays + n)) for n in range(replays // 4)])
    error = student_interval(0.0, between, replays).high
    return float(without_drift), float(np.mean(list(map(_gain, games)))), error
