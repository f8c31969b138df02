"""Makes `EvaluatorMultiPlayers` seed and score our restless environments correctly."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from ..configuration import Entry
from ..games import Game, make_game, play_in_host_loop
from ..modules import host_module
from ..protocols import AnyMAB, GameResult, OurEnvironment, RandomEnvironment
from ..teams import check_game
from .delayed_play import DelayedPlay, streams_of
from .preparing import is_played_by_us, prepare
from .rebinding import Original, rebound, wrap
from .scoring import Scores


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
        if isinstance(environment, RandomEnvironment):
            raise ValueError(
                "the multi-player evaluators score every repetition by the same means, so they "
                f"cannot run {environment!r}; use simulate"
            )
        if isinstance(environment, OurEnvironment):
            if isinstance(self, sparse):
                raise ValueError(
                    "EvaluatorSparseMultiPlayers scores static means only, so it cannot run "
                    f"{environment!r}; use EvaluatorMultiPlayers"
                )
            check_game(environment, self.nbPlayers, self.collisionModel)
    prepare(self, self.cfg["players"], self.cfg["players"])


def _start_one_env(original: Original, self: Any, envId: int, env: AnyMAB) -> None:
    if not is_played_by_us(self, env, self.cfg["players"]):
        original(self, envId, env)
        return
    scores = Scores(self.horizon)

    def results_of(game: Game) -> Iterator[GameResult]:
        for played in play_in_host_loop(self, game):
            scores.add(played)
            yield played.result

    game = make_game(
        Entry(list(self.cfg["players"]), 0), env, self.horizon, streams_of(self, envId)
    )
    stand_in = DelayedPlay("EvaluatorMultiPlayers", [game], results_of)
    with stand_in.into(self), rebound(self, cfg={**self.cfg, "players": game.policy}):
        original(self, envId, env)
    if isinstance(env, OurEnvironment):
        self._scores[envId] = scores
        self.bestArmPulls[envId] = np.cumsum(scores.best_pulls, axis=1)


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
