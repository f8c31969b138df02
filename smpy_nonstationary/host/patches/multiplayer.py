"""Makes `EvaluatorMultiPlayers` seed and score our restless environments correctly."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from ..entries import includes_ours
from ..modules import host_module
from ..protocols import ChangingEnvironment, GameResult
from ..repetition import Game, play_in_host_loop
from ..teams import check_game, oracle_and_collected
from .delayed_play import DelayedPlay, streams_of
from .rebinding import Original, wrap
from .scoring import Scores
from .single_player import check_environments


def correct() -> None:
    evaluator = host_module("Environment.EvaluatorMultiPlayers").EvaluatorMultiPlayers
    wrap(evaluator, "__initEnvironments__", _init_environments)
    wrap(evaluator, "startOneEnv", _start_one_env)
    wrap(evaluator, "getCentralizedRegret_MoreAccurate", _regret)
    wrap(evaluator, "getCentralizedRegret_LessAccurate", _regret_from_rewards)
    wrap(evaluator, "getThirdRegretTerm", _collision_term)
    wrap(evaluator, "getAllLastWeightedSelections", _last_selections)


def _init_environments(original: Original, self: Any) -> None:
    original(self)
    self._scores = {}
    sparse = host_module("Environment.EvaluatorSparseMultiPlayers").EvaluatorSparseMultiPlayers
    for environment in self.envs:
        if isinstance(environment, ChangingEnvironment):
            if isinstance(self, sparse):
                raise ValueError(
                    "EvaluatorSparseMultiPlayers scores static means only, so it cannot run "
                    f"{environment!r}; use EvaluatorMultiPlayers"
                )
            check_game(environment, self.nbPlayers, self.collisionModel)
    check_environments(self, self.cfg["players"])


def _start_one_env(original: Original, self: Any, envId: int, env: Any) -> None:
    ours = isinstance(env, ChangingEnvironment)
    if not ours and not includes_ours(self.cfg["players"]):
        original(self, envId, env)
        return

    def play(game: Game) -> Iterator[GameResult]:
        results = play_in_host_loop(self, game)
        return _scored(self, envId, results) if ours else results

    with DelayedPlay("EvaluatorMultiPlayers", streams_of(self, envId), play).into(self):
        original(self, envId, env)
    if ours:
        self.bestArmPulls[envId] = np.cumsum(self._scores[envId].best_pulls, axis=1)


def _scored(self: Any, envId: int, results: Iterator[GameResult]) -> Iterator[GameResult]:
    environment = self.envs[envId]
    means = environment.get_allMeans(self.horizon)
    scores = self._scores[envId] = Scores(_oracle(self, envId))
    for result in results:
        _, collected = oracle_and_collected(means, result.choices, self.collisionModel)
        is_best = np.array([environment.is_best(choices) for choices in result.choices])
        scores.add(collected, is_best, result.rewards.sum(axis=0))
        yield result


def _oracle(self: Any, envId: int) -> Any:
    return self.envs[envId].get_maxArms(M=self.nbPlayers, horizon=self.horizon)


def _regret(original: Original, self: Any, envId: int = 0) -> Any:
    if envId in self._scores:
        return self._scores[envId].regret.mean.copy()
    return original(self, envId)


def _regret_from_rewards(original: Original, self: Any, envId: int = 0) -> Any:
    if envId in self._scores:  # the host reads the rewards of environment 0, whichever is asked
        return np.cumsum(_oracle(self, envId)) - self._scores[envId].reward.mean
    return original(self, envId)


def _collision_term(original: Original, self: Any, envId: int = 0) -> Any:
    if envId in self._scores:  # the host forgets to accumulate this term
        others = self.getFirstRegretTerm(envId) + self.getSecondRegretTerm(envId)
        return self._scores[envId].regret.mean - others
    return original(self, envId)


def _last_selections(original: Original, self: Any, envId: int = 0) -> Any:
    if envId in self._scores:
        return np.array(self._scores[envId].totals)
    return original(self, envId)
