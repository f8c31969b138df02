"""`Game` is one policy on one environment. It can play a seeded repetition in the host's loop."""

import functools
import warnings
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import Any, NamedTuple, cast

import numpy as np

from ..kernels.accumulators import Moments
from ..kernels.clock import running_seconds
from ..kernels.streams import Role, Streams, seed_globals, seeded_globals
from ..utils.ram import TooLargeError
from ..utils.text import all_letters, plain, shared_part
from ..utils.workers import spread
from .configuration import Entry
from .entries import includes_ours, parts_of, users_classes
from .mismatch import SEEDING_ADVICE
from .modules import is_the_hosts
from .parameters import ByEnvironment, FromEnvironment, filled, found_in
from .protocols import (
    AnyMAB,
    ChangingEnvironment,
    GameResult,
    OurEnvironment,
    Policy,
    RandomEnvironment,
    Team,
)
from .regret import Score, WatchedEnvironment, declares_means, score_of
from .repetition import host_loop, is_quiet, quiet
from .reseeding import (
    Generator,
    Kept,
    reseeded,
    reseeded_copy,
    shared_generators,
    uses_random_numbers,
)
from .restarts import WatchedPolicy
from .rules import check_chooses_among, check_gets_features, check_takes_late_rewards

_MOST_KEPT = 10_000  # the most policies, built for particular instances, that are cached


class Played(NamedTuple):
    """One repetition."""

    result: GameResult
    score: Score
    restart_steps: Sequence[int] = ()


class ChoiceError(ValueError):
    """A policy chose a negative arm, which the host would count from the last."""

    def __init__(self, message: str, step: int = 0) -> None:
        super().__init__(message)
        self.step = step


class MovingMeanError(ValueError):
    """An arm's `mean` changes as it is drawn, so no fixed mean can score it."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Game:
    """Whichever evaluator plays it, repetition r has the same instance, policy and streams."""

    environment: AnyMAB
    #: The policy of the first repetition.
    policy: Policy | Team
    horizon: int
    streams: Streams
    label: str = ""
    #: How to build the policy for each instance, if they need different ones.
    recipe: object = None
    built: Kept = field(default_factory=Kept)
    #: Further arguments of the host's `delayed_play`.
    options: dict[str, Any] = field(default_factory=dict)
    is_quiet: bool = field(default_factory=is_quiet)

    @functools.cached_property
    def is_random(self) -> bool:
        return isinstance(self.environment, RandomEnvironment)

    def instance(self, repetition: int) -> AnyMAB:
        return self.environment.instance(repetition) if self.is_random else self.environment

    def policy_for(self, instance: AnyMAB, repetition: int) -> Any:
        if self.recipe is None:
            return self.policy
        if repetition < len(self.built):
            return self.built[repetition]
        with seeded_globals(self.streams.key(Role.SETUP)):
            return _built(self.recipe, instance, self.horizon)

    def fresh_policy(self, instance: AnyMAB, repetition: int) -> Any:
        """A copy to play with, whose generators are seeded for that repetition."""
        key = self.streams.key(Role.POLICY, repetition)
        policy = reseeded_copy(self.policy_for(instance, repetition), key)
        if hasattr(policy, "seed_next_game"):
            policy.seed_next_game(key)
        return policy

    def watched(self, policy: Policy, instance: AnyMAB, repetition: int) -> WatchedPolicy:
        """Wrap the policy for a Python loop, with the instance's absences, delays and features."""
        key = self.streams.key(Role.POLICY, repetition)
        if not isinstance(instance, ChangingEnvironment):
            return WatchedPolicy(policy, key)
        due_steps = instance._due_steps(self.streams.key(Role.DELAYS, repetition), self.horizon)
        features = cast(Any, instance).features if hasattr(policy, "set_features") else None
        return WatchedPolicy(policy, key, instance._availability, due_steps, features)

    @functools.cached_property
    def _policys_generators(self) -> list[Generator]:
        return shared_generators(self.policy)

    def seeded_for(self, repetition: int) -> AbstractContextManager[None]:
        """A context that seeds the global generators, and those of the policy's module or class."""
        return reseeded(self._policys_generators, self.streams.key(Role.GLOBALS, repetition))

    def play(self, repetition: int) -> Played:
        instance, is_team = self.instance(repetition), isinstance(self.policy, list)
        environment = instance  # not copied if the multi-player evaluator reads its new means
        if not (is_team and instance.isChangingAtEachRepetition):
            environment = reseeded_copy(instance, self.streams.key(Role.ENVIRONMENT, repetition))
        if isinstance(environment, ChangingEnvironment):
            noise_key = self.streams.key(Role.NOISE, repetition)
            environment = environment.for_repetition(noise_key, self.horizon)
        else:
            environment = WatchedEnvironment(environment)
        policy = self.fresh_policy(instance, repetition)
        watched = None if is_team else self.watched(policy, instance, repetition)
        delayed_play = host_loop("EvaluatorMultiPlayers" if is_team else "Evaluator")
        key = self.streams.key(Role.ENVIRONMENT_GLOBALS, repetition)
        with (
            reseeded(shared_generators(instance), key),
            self.seeded_for(repetition),
            quiet(self.is_quiet),
        ):
            started = running_seconds()
            result = delayed_play(
                environment, watched or policy, self.horizon, repeatId=repetition, **self.options
            )
            result.running_time = running_seconds() - started
        restart_steps = watched.restart_steps if watched else []
        result.number_of_cp_detections = len(restart_steps)
        return Played(result, self._score(instance, environment, result), restart_steps)

    def warn_if_repeated(self, regrets: Moments) -> None:
        """Warn if a user's random policy had the same regret in all the repetitions."""
        are_alike = regrets.count > 1 and regrets.mean.any() and not regrets.squares.any()
        if are_alike and uses_random_numbers(self.policy):
            warnings.warn(
                f"all {regrets.count} games of {plain(self.label)} on environment"
                f"[{self.streams.environment}] came out the same, though its code uses random "
                f"numbers. {SEEDING_ADVICE}",
                stacklevel=2,
            )

    def _score(self, instance: AnyMAB, as_played: AnyMAB, result: GameResult) -> Score:
        if (lowest := result.choices.min()) < 0:
            step = int(np.nonzero(result.choices < 0)[-1].min())
            raise ChoiceError(f"{self.label} chose arm {lowest}; arms count from 0", step)
        if not isinstance(as_played, WatchedEnvironment):
            return score_of(instance, result.choices, self.options.get("collisionModel"))
        if (arm := as_played.moved_arm) is not None and not declares_means(instance):
            raise MovingMeanError(
                f"the mean of arm {arm}, a {type(as_played.arms[arm]).__name__}, changes when "
                "it is drawn, so regret against its first mean would be wrong. Give the means by "
                "step to a RestlessMAB, or by pull to a RottingMAB"
            )
        return score_of(as_played, result.choices, self.options.get("collisionModel"))


@all_letters()
def make_game(entry: Entry, environment: AnyMAB, horizon: int, streams: Streams) -> Game:
    """Build the entry's policy, for every instance if it takes facts from a random environment.

    What a constructor draws does not depend on the other policies in the list.
    """
    recipe = filled(entry.recipe, ByEnvironment, lambda by: by.values[streams.environment])
    varies = isinstance(environment, RandomEnvironment) and any(found_in(recipe, FromEnvironment))
    instances = environment._instances() if varies else [environment]
    key, policies = streams.key(Role.SETUP), Kept()
    labels: dict[str, None] = {}
    is_hosts = isinstance(recipe, dict) and is_the_hosts(recipe["archtype"])
    is_users = bool(users_classes(recipe)) or not includes_ours(recipe)
    most_kept = _MOST_KEPT // (20 if is_users else 1)  # a user's may be large
    with seeded_globals(key), quiet(is_hosts):
        for repetition, instance in enumerate(instances):
            if is_users:  # our own constructors keep no random draw
                seed_globals(key)
            try:
                policy = _built(recipe, instance, horizon)
            except TooLargeError:
                raise
            except Exception as error:
                where = f", on the instance of repetition {repetition}" if varies else ""
                kind = "" if isinstance(error, ValueError) else f"{type(error).__name__}: "
                raise ValueError(f"{entry.name}{where}: {kind}{error}") from error
            labels[_label_of(policy)] = None
            if repetition < most_kept:
                policies.append(policy)
    _check_policy(entry, policies[0], environment)
    label = shared_part(list(labels))
    if len(labels) > 1 and label == " / ".join(labels):  # they have nothing in common
        label = type(policies[0]).__name__
    return Game(
        environment=environment,
        policy=policies[0],
        horizon=horizon,
        streams=streams,
        label=label,
        recipe=recipe if varies else None,
        built=policies,
    )


def _check_policy(entry: Entry, policy: Policy | Team, environment: AnyMAB) -> None:
    """Refuse a policy that cannot follow the game's rules, or whose kernels do not compile."""
    has_rules = isinstance(environment, OurEnvironment) and not isinstance(policy, list)
    has_absences = has_rules and environment._has_absences
    try:
        check_gets_features(policy, environment)
        if has_rules and environment._is_late:
            check_takes_late_rewards(policy)
        if has_absences:
            check_chooses_among(policy)
        for part in parts_of(policy):
            if check_kernels := getattr(type(part), "_check_kernels", None):
                check_kernels(part, with_subsets=has_absences)
    except ValueError as error:
        raise type(error)(f"{entry.name}: {error}") from None


def _built(recipe: Any, instance: AnyMAB, horizon: int) -> Any:
    if isinstance(recipe, list):
        return [_built(player, instance, horizon) for player in recipe]
    if isinstance(recipe, dict):
        given = dict(recipe.get("params", {}))
        params = filled(given, FromEnvironment, lambda fact: fact.value_in(instance, horizon))
        recipe = recipe["archtype"](instance.nbArms, **params)
    if (own := getattr(recipe, "nbArms", instance.nbArms)) != instance.nbArms:
        raise ValueError(
            f"the nbArms of a policy must be the environment's {instance.nbArms}, not {own}"
        )
    return recipe


def _label_of(policy: Policy | Team) -> str:
    if not isinstance(policy, list):
        return str(policy)
    return str(getattr(policy[0], "mother", None) or ", ".join(map(str, policy)))


def play_in_host_loop(evaluator: Any, game: Game) -> Iterator[Played]:
    calls = (functools.partial(game.play, number) for number in range(evaluator.repetitions))
    return spread(calls, evaluator.cfg["n_jobs"], verbose=evaluator.cfg.get("verbosity", 0))
