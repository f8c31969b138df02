"""What both of the host's evaluators do for us as they are built: check, and pick a path."""

from typing import Any

from ...kernels.streams import Streams
from ...utils.arguments import game_length, integer
from ..configuration import refuse_unsound_options, warn_of_ignored_keys
from ..entries import check_entries, includes_ours, users_classes
from ..games import OwnEngine
from ..parameters import FromEnvironment, Grid, found_in
from ..protocols import AnyMAB, OurEnvironment, RandomEnvironment
from ..reseeding import shared_generators
from ..trials import try_rewards
from .delayed_play import streams_of


def is_played_by_us(evaluator: Any, environment: AnyMAB, policies: list[Any]) -> bool:
    """Otherwise the host plays it by itself, and it keeps the numbers that it would have had."""
    return (
        isinstance(environment, OurEnvironment)
        or isinstance(evaluator, OwnEngine)
        or includes_ours(policies)
        or any(found_in(policies, Grid | FromEnvironment))
        # The host would copy such a generator, and play the same game each time.
        or any(users_classes(part) and shared_generators(part) for part in (environment, policies))
    )


def prepare(evaluator: Any, policies: list[Any], recipes: list[Any]) -> None:
    """Refuse what would give wrong numbers, before anything runs."""
    played = [is_played_by_us(evaluator, env, policies) for env in evaluator.envs]
    if any(played):
        evaluator.horizon = game_length(evaluator.horizon)
        evaluator.repetitions = integer("repetitions", evaluator.repetitions)
        warn_of_ignored_keys(evaluator.cfg)
        check_entries(recipes)
    evaluator._streams = {}
    for envId, environment in enumerate(evaluator.envs):
        streams = Streams(0, envId)
        if isinstance(environment, RandomEnvironment):  # its instances are drawn now
            streams = evaluator._streams[envId] = streams_of(evaluator, envId)
        if isinstance(environment, OurEnvironment):
            refuse_unsound_options(evaluator.cfg)
            size = evaluator.horizon, evaluator.repetitions
            environment = evaluator.envs[envId] = environment._for_run(streams, *size)
        if played[envId] or users_classes(environment):
            try_rewards(environment, evaluator.horizon, streams)
