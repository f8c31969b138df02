"""Makes the stock `Evaluator` seed and score our environments correctly.

A configuration made only of the host's classes takes the host's own path, and keeps its numbers.
"""

import contextlib
from collections.abc import Iterator
from typing import Any

import numpy as np

from ...utils.arguments import integer
from ..entries import check_entries, includes_ours, refuse_unsound_options
from ..modules import host_module
from ..protocols import ChangingEnvironment, GameResult
from ..repetition import Game, OwnEngine, build_policy, play_in_host_loop
from .delayed_play import DelayedPlay, streams_of
from .rebinding import Original, rebound, wrap
from .scoring import RewardSpread, Scores


def correct() -> None:
    evaluator = host_module("Environment.Evaluator").Evaluator
    wrap(evaluator, "__initEnvironments__", _init_environments)
    wrap(evaluator, "startOneEnv", _start_one_env)
    wrap(evaluator, "getAverageWeightedSelections", _average_selections)
    wrap(evaluator, "getAllLastWeightedSelections", _last_selections)
    wrap(evaluator, "getSTDRegret", _std_regret)


def check_environments(evaluator: Any, policies: object) -> None:
    """Refuse what would give wrong numbers, before anything runs."""
    ours = [env for env in evaluator.envs if isinstance(env, ChangingEnvironment)]
    if ours:
        refuse_unsound_options(evaluator.cfg)
        evaluator.horizon = integer("horizon", evaluator.horizon)
        evaluator.repetitions = integer("repetitions", evaluator.repetitions)
    for environment in ours:
        environment.prepare(evaluator.horizon)
    if ours or includes_ours(policies) or isinstance(evaluator, OwnEngine):
        check_entries(policies)


def _init_environments(original: Original, self: Any) -> None:
    original(self)
    self._scores, self._reward_spread = {}, RewardSpread()
    if "policies" in self.cfg:
        check_environments(self, self.cfg["policies"])


def _start_one_env(original: Original, self: Any, envId: int, env: Any) -> None:
    ours = isinstance(env, ChangingEnvironment)
    results_of = self._results_of if isinstance(self, OwnEngine) else None
    with contextlib.ExitStack() as stack:
        if not ours and not hasattr(self, "allRewards"):
            stack.enter_context(rebound(self, allRewards=self._reward_spread))
        if ours or results_of or includes_ours(self.cfg["policies"]):
            streams = streams_of(self, envId)
            policies = [build_policy(entry, env.nbArms, streams) for entry in self.cfg["policies"]]
            all_scores: list[Scores] = []

            def play(game: Game) -> Iterator[GameResult]:
                results = results_of(game) if results_of else play_in_host_loop(self, game)
                return _scored(results, game, all_scores) if ours else results

            stack.enter_context(rebound(self, cfg={**self.cfg, "policies": policies}))
            stack.enter_context(DelayedPlay("Evaluator", streams, play).into(self))
        original(self, envId, env)
    if ours:
        self._scores[envId] = all_scores
        self.bestArmPulls[envId] = np.cumsum([scores.best_pulls for scores in all_scores], axis=1)
        self.minCumRewards[:, envId] = [scores.lowest_reward for scores in all_scores]
        self.maxCumRewards[:, envId] = [scores.highest_reward for scores in all_scores]


def _scored(
    results: Iterator[GameResult], game: Game, all_scores: list[Scores]
) -> Iterator[GameResult]:
    environment = game.environment
    all_scores.append(scores := Scores(environment.oracle_means(game.horizon)))
    for result in results:
        choices = result.choices
        if choices.min() < 0:  # the host would count these from the last arm
            raise ValueError(f"{game.policy} chose arm {choices.min()}; arms count from 0")
        scores.add(
            environment.collected_means(choices), environment.is_best(choices), result.rewards
        )
        vars(result)["indexes_bestarm"] = []  # `Scores` counts the best pulls instead
        yield result


def _average_selections(original: Original, self: Any, policyId: int, envId: int = 0) -> Any:
    if envId in self._scores:
        return self._scores[envId][policyId].mean_collected()
    return original(self, policyId, envId)


def _last_selections(original: Original, self: Any, policyId: int, envId: int = 0) -> Any:
    if envId in self._scores:
        return np.array(self._scores[envId][policyId].totals)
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
