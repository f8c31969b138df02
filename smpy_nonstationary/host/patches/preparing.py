"""Checks a configuration as a host's evaluator is built, and decides who plays each game."""

import warnings
from collections.abc import Sequence

from SMPyBandits.Environment import MAB, Evaluator

from ...kernels.streams import Streams, fresh_key
from ...utils.arguments import game_length, integer
from ..configuration import refuse_unsound_options, warn_of_ignored_keys
from ..entries import check_entries, includes_ours, users_classes
from ..parameters import FromEnvironment, Grid, found_in
from ..protocols import OurEnvironment, RandomEnvironment
from ..reseeding import shared_generators
from ..reward_check import check_rewards


def streams_of(evaluator: Evaluator, envId: int) -> Streams:
    """With no `"seed"` in the configuration, an evaluator follows `np.random`, as the host does."""
    seed = evaluator.cfg.get("seed")
    return Streams(fresh_key() if seed is None else integer("seed", seed, 0), envId)


def is_played_by_us(evaluator: Evaluator, environment: MAB, policies: Sequence[object]) -> bool:
    """If not, the host plays the environment itself, with the same results as without us."""
    return (
        isinstance(environment, OurEnvironment)
        or hasattr(evaluator, "_results_of")  # it has an engine of its own
        or includes_ours(policies)
        or any(found_in(policies, Grid | FromEnvironment))
        # The host would copy such a generator, and play the same game each time.
        or any(users_classes(part) and shared_generators(part) for part in (environment, policies))
    )


def prepare(evaluator: Evaluator, policies: Sequence[object], recipes: Sequence[object]) -> None:
    """Refuse what would give wrong numbers, before anything runs."""
    played = [is_played_by_us(evaluator, env, policies) for env in evaluator.envs]
    if any(played):
        evaluator.horizon = game_length(evaluator.horizon)
        evaluator.repetitions = integer("repetitions", evaluator.repetitions)
        warn_of_ignored_keys(evaluator.cfg)
        check_entries(recipes)
        if evaluator.cfg.get("record"):
            message = 'an Evaluator has no place for "record", and ignores it; `simulate` keeps it'
            warnings.warn(message, stacklevel=3)
    evaluator._streams = {}
    for envId, environment in enumerate(evaluator.envs):
        streams = Streams(0, envId)
        if isinstance(environment, RandomEnvironment):  # its instances are drawn now
            streams = evaluator._streams[envId] = streams_of(evaluator, envId)
        if played[envId]:
            refuse_unsound_options(evaluator.cfg, environment)
        if isinstance(environment, OurEnvironment):
            size = evaluator.horizon, evaluator.repetitions
            environment = evaluator.envs[envId] = environment._for_run(streams, *size)
        if played[envId] or users_classes(environment):
            check_rewards(environment, evaluator.horizon, streams)
