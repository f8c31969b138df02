"""Makes the stock `Evaluator` seed and score our environments correctly.

A configuration made only of the host's classes takes the host's own path, and keeps its numbers.
"""

import contextlib
import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np

from ...kernels.streams import Streams
from ..configuration import Entry, entries_of
from ..games import Game, OwnEngine, make_game, play_in_host_loop
from ..labels import labels_of
from ..modules import host_module
from ..parameters import FromEnvironment, found_in
from ..protocols import AnyMAB, GameResult, OurEnvironment, RandomEnvironment
from .delayed_play import DelayedPlay, streams_of
from .preparing import is_played_by_us, prepare
from .rebinding import Original, rebound, wrap
from .scoring import RewardSpread, Scores


def correct() -> None:
    evaluator = host_module("Environment.Evaluator").Evaluator
    wrap(evaluator, "__initEnvironments__", _init_environments)
    wrap(evaluator, "startOneEnv", _start_one_env)
    wrap(evaluator, "getAverageWeightedSelections", _average_selections)
    wrap(evaluator, "getAllLastWeightedSelections", _last_selections)
    wrap(evaluator, "getLastRegrets_MoreAccurate", _last_regrets)
    wrap(evaluator, "getLastRegrets_LessAccurate", _last_regrets_from_rewards)
    wrap(evaluator, "getSTDRegret", _std_regret)


def _entries(self: Any) -> list[Entry]:
    labels = {"change_labels": self.change_labels, "append_labels": self.append_labels}
    return entries_of(list(self.cfg["policies"]), labels)


def _init_environments(original: Original, self: Any) -> None:
    original(self)
    self._scores, self._reward_spread = {}, RewardSpread()
    if "policies" not in self.cfg:
        return
    policies = self.cfg["policies"]
    is_ours = any(is_played_by_us(self, env, policies) for env in self.envs)
    entries = _entries(self) if is_ours else []
    self.nbPolicies = len(entries or policies)
    prepare(self, policies, [entry.recipe for entry in entries])
    for entry, (envId, env) in itertools.product(entries, enumerate(self.envs)):
        has_rules = isinstance(env, OurEnvironment) and (env._is_late or env._has_absences)
        if has_rules or any(found_in(entry.recipe, FromEnvironment)):  # refuse what fails at once
            make_game(entry, env, self.horizon, Streams(0, envId))


def _start_one_env(original: Original, self: Any, envId: int, env: AnyMAB) -> None:
    env = self.envs[envId] if isinstance(env, RandomEnvironment) else env
    is_ours = isinstance(env, OurEnvironment)
    all_scores: list[Scores] = []

    def results_of(game: Game) -> Iterator[GameResult]:
        games = (
            self._results_of(game) if isinstance(self, OwnEngine) else play_in_host_loop(self, game)
        )
        all_scores.append(scores := Scores(self.horizon))
        for played in games:
            if is_ours:
                scores.add(played)
                vars(played.result)["indexes_bestarm"] = []  # `Scores` counts the best pulls
            yield played.result

    with contextlib.ExitStack() as stack:
        if not is_ours and not hasattr(self, "allRewards"):
            stack.enter_context(rebound(self, allRewards=self._reward_spread))
        if is_played_by_us(self, env, self.cfg["policies"]):
            streams, entries = self._streams.get(envId) or streams_of(self, envId), _entries(self)
            games = [make_game(entry, env, self.horizon, streams) for entry in entries]
            labels = dict(enumerate(labels_of(entries, [[game.label] for game in games])))
            cfg = {**self.cfg, "policies": [game.policy for game in games]}
            stack.enter_context(rebound(self, cfg=cfg, change_labels=labels, append_labels={}))
            stack.enter_context(DelayedPlay("Evaluator", games, results_of).into(self))
        original(self, envId, env)
    if is_ours:
        self._scores[envId] = all_scores
        self.bestArmPulls[envId] = np.cumsum([scores.best_pulls for scores in all_scores], axis=1)
        self.minCumRewards[:, envId] = [scores.lowest_reward for scores in all_scores]
        self.maxCumRewards[:, envId] = [scores.highest_reward for scores in all_scores]


def _average_selections(original: Original, self: Any, policyId: int, envId: int = 0) -> Any:
    if envId in self._scores:
        return self._scores[envId][policyId].mean_collected()
    return original(self, policyId, envId)


def _last_selections(original: Original, self: Any, policyId: int, envId: int = 0) -> Any:
    if envId in self._scores:
        return np.array(self._scores[envId][policyId].totals)
    return original(self, policyId, envId)


def _last_regrets(original: Original, self: Any, policyId: int, envId: int = 0) -> Any:
    if envId in self._scores:  # the host takes one oracle for all the repetitions
        return np.array(self._scores[envId][policyId].final_regrets)
    return original(self, policyId, envId)


def _last_regrets_from_rewards(original: Original, self: Any, policyId: int, envId: int = 0) -> Any:
    if envId in self._scores:
        return self._scores[envId][policyId].oracle_totals - self.lastCumRewards[policyId, envId]
    return original(self, policyId, envId)


def _std_regret(
    original: Original, self: Any, policyId: int, envId: int = 0, meanReward: bool = False
) -> Any:
    if envId in self._scores:
        scores = self._scores[envId][policyId]
        return scores.reward.std(0) / self._times if meanReward else scores.regret.std(0)
    if (envId, policyId) in self._reward_spread.moments:
        return self._reward_spread.moments[envId, policyId].std(0)
    return original(self, policyId, envId, meanReward)
