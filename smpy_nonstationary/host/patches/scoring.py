"""Stores our games in the host's evaluator, and replaces the getters that would score wrongly."""

import contextlib
import dataclasses
import functools
import inspect
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from SMPyBandits.Environment import Evaluator

from ...kernels.accumulators import Moments, Regret
from ...utils.arrays import Floats, Integers
from ..games import Game, Played, play_in_host_loop
from ..modules import host_module
from ..protocols import GameResult
from ..repetition import host_loop
from .rebinding import Original, rebound, wrap


class Scores:
    """One policy, or one team of players, on one environment."""

    def __init__(self, horizon: int) -> None:
        self.oracle, self.collected, self.reward = (Moments(horizon) for _ in range(3))
        self.regret = Moments(horizon)
        #: For each repetition: the means collected, and the regrets by the means and the rewards.
        self.finals: list[tuple[float, float, float]] = []
        self.best_pulls: Integers | int = 0
        self.lowest_reward = np.full(horizon, np.inf)
        self.highest_reward = np.full(horizon, -np.inf)

    def add(self, played: Played) -> None:
        (oracle, collected, is_best), rewards = played.score, played.result.rewards
        regret = Regret(1, np.arange(1, len(oracle) + 1)).add(oracle[:, None], collected[:, None])
        self.regret.add(regret)
        self.oracle.add(oracle)
        self.collected.add(collected)
        self.finals.append((collected.sum(), regret.item(-1), oracle.sum() - rewards.sum()))
        self.best_pulls += is_best.astype(np.int64)
        cumulated = np.cumsum(np.atleast_2d(rewards).sum(axis=0))
        self.reward.add(cumulated)
        np.minimum(self.lowest_reward, cumulated, out=self.lowest_reward)
        np.maximum(self.highest_reward, cumulated, out=self.highest_reward)

    def regret_from_rewards(self) -> Floats:
        return np.cumsum(self.oracle.mean) - self.reward.mean

    def std(self, meanReward: bool = False) -> Floats:
        if meanReward:
            return self.reward.std(0) / np.arange(1, len(self.reward.mean) + 1)
        return self.regret.std(0)


#: The host's own getters assume one oracle, and often fixed means, for all steps and repetitions.
_GETTERS: dict[str, Callable[..., Floats]] = {
    "getAverageWeightedSelections": lambda scores: scores.collected.mean.copy(),
    "getCumulatedRegret_MoreAccurate": lambda scores: scores.regret.mean.copy(),
    "getCentralizedRegret_MoreAccurate": lambda scores: scores.regret.mean.copy(),
    "getCumulatedRegret_LessAccurate": Scores.regret_from_rewards,
    "getCentralizedRegret_LessAccurate": Scores.regret_from_rewards,
    "getAllLastWeightedSelections": lambda scores: np.array(scores.finals)[:, 0],
    "getLastRegrets_MoreAccurate": lambda scores: np.array(scores.finals)[:, 1],
    "getLastRegrets_LessAccurate": lambda scores: np.array(scores.finals)[:, 2],
    "getSTDRegret": Scores.std,
}


def wrap_where_scored(evaluator: type, name: str, replacement: Callable[..., object]) -> None:
    """On an environment that we scored, call `replacement(original, **the arguments, by name)`."""

    def choose(original: Original, *args: object, **kwargs: object) -> object:
        given = inspect.signature(original).bind(*args, **kwargs).arguments
        if given.setdefault("envId", 0) in given["self"]._scores:
            return replacement(original, **given)
        return original(*args, **kwargs)

    wrap(evaluator, name, choose)


def correct_getters(evaluator: type) -> None:
    for name in _GETTERS.keys() & vars(evaluator).keys():
        wrap_where_scored(evaluator, name, _from_scores)


def _from_scores(
    original: Original, self: Evaluator, envId: int, policyId: int = 0, **options: object
) -> Floats:
    return _GETTERS[original.__name__](self._scores[envId][policyId], **options)


@contextlib.contextmanager
def playing(evaluator: Evaluator, envId: int, games: Sequence[Game]) -> Iterator[list[Scores]]:
    """In this context, each call of the host's `delayed_play` returns our next repetition."""
    all_scores = [Scores(game.horizon) for game in games]
    options: dict[str, object] = {}
    play = getattr(evaluator, "_results_of", functools.partial(play_in_host_loop, evaluator))

    def results() -> Iterator[GameResult]:
        for game, scores in zip(games, all_scores, strict=True):
            for played in play(dataclasses.replace(game, options=game.options | options)):
                scores.add(played)
                vars(played.result)["indexes_bestarm"] = []  # `Scores` counts the best pulls
                yield played.result
            game.warn_if_repeated(scores.regret)

    def stand_in(*_: object, repeatId: int, **given: object) -> GameResult:
        options.update(given)
        return next(remaining)

    name = "EvaluatorMultiPlayers" if isinstance(games[0].policy, list) else "Evaluator"
    vars(stand_in)["stands_for"], remaining = host_loop(name), results()
    module = host_module(f"Environment.{name}")
    with rebound(module, delayed_play=stand_in), rebound(evaluator, useJoblib=False):
        yield all_scores
        next(remaining, None)  # to its end, so that it releases its workers
    evaluator._scores[envId] = all_scores
    best_pulls = np.vstack([scores.best_pulls for scores in all_scores])
    evaluator.bestArmPulls[envId] = np.cumsum(best_pulls, axis=1)
