"""Checks a whole configuration and turns it into jobs, before anything runs."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, cast

import numpy as np

from ..host.classes import MAB
from ..host.configuration import Entry, entries_of, refuse_unsound_options, warn_of_ignored_keys
from ..host.entries import check_entries
from ..host.games import Game, make_game
from ..host.labels import labels_of
from ..host.protocols import Configuration, OurEnvironment
from ..host.reward_check import check_rewards
from ..host.teams import check_game, default_collision_model
from ..kernels.streams import Streams
from ..utils.arguments import game_length, integer, refusal
from ..utils.arrays import Integers
from ..utils.ram import TooLargeError, check_fits
from ..utils.text import all_letters, numbered_if_alike
from . import checks
from .job import Job, Route, route_of
from .provenance import describe_policy, digest_of_problem, fingerprint
from .recorders import check_room
from .steppers import starting_state

ENGINES = ("fast", "stock")
_POINTS = 500
_RANDOM_EVENTS = ("random_shuffle", "random_invert", "nb_break_points")
_HOST_LOOP_BYTES = 100  # the memory that the host's loop uses for each step


@dataclass(frozen=True, eq=False)
class Plan:
    #: jobs[environment][policy]
    jobs: list[list[Job]]
    #: What each policy is, in the configuration's terms.
    entries: list[Entry]
    repetitions: int
    n_jobs: int | None
    seed: int
    parameters: list[dict[str, Any]]
    #: A hash of each environment's means and noise. `fingerprint` covers all the run's inputs.
    digests: list[str]
    fingerprint: str

    @property
    def times(self) -> Integers:
        return self.jobs[0][0].times


def recorded_times(horizon: int) -> Integers:
    """Step 1, then evenly spaced steps up to the horizon."""
    return np.unique([1, *(-(-horizon * i // _POINTS) for i in range(1, _POINTS + 1))])


@all_letters()
def make_plan(
    configuration: Configuration,
    engine: str = "fast",
    origin: object = None,
    is_trial: bool = False,
) -> Plan:
    """`origin` is whatever else the numbers depend on, such as the configuration's source.

    `is_trial` marks the plan that fills `Tuning.trials`. It records nothing, but checks that the
    winners' `"record"` will fit in memory.
    """
    if not isinstance(configuration, Mapping):
        raise refusal("configuration", configuration, "a dict")
    if engine not in ENGINES:
        raise refusal("engine", engine, " or ".join(ENGINES))
    horizon = game_length(configuration.get("horizon"))
    repetitions = integer("repetitions", configuration.get("repetitions", 1))
    seed = integer("seed", 0 if configuration.get("seed") is None else configuration["seed"], 0)
    n_jobs, record = checks.checked_n_jobs(configuration), checks.checked_record(configuration)
    entries = entries_of(checks.checked_items(configuration), configuration)
    warn_of_ignored_keys(configuration)
    check_entries([entry.recipe for entry in entries])
    problems = checks.list_at(configuration, "environment")
    times = recorded_times(horizon)
    recorded = entries[-1].number + 1 if is_trial else len(entries)
    check_room(len(problems) * recorded * repetitions, record, horizon, len(times))
    record = () if is_trial else record

    games, digests = [], []
    for number, problem in enumerate(problems):
        streams = Streams(seed, number)
        environment = checks.checked_environment(problem, streams)
        refuse_unsound_options(configuration, environment)
        if isinstance(environment, OurEnvironment):
            environment = environment._for_run(streams, horizon, repetitions)
        row = [make_game(entry, environment, horizon, streams) for entry in entries]
        games.append(_with_options(row, configuration, engine))
        played = games[-1][0].environment
        if engine == "stock" or route_of(row[0].policy, played) is Route.HOST:
            way_out = "Use a shorter horizon, or a RestlessMAB and the fast engine"
            check_fits(_HOST_LOOP_BYTES * horizon, "a game in the host's loop", way_out)
        check_rewards(played, horizon, streams)
        digests.append(digest_of_problem(games[-1][0]))

    own_labels = [[game.label for game in alike] for alike in zip(*games, strict=True)]
    labels = numbered_if_alike(labels_of(entries, own_labels))
    kept = {"times": times, "record": record, "is_quiet": True}
    jobs = [
        [_job(game, engine, label=label, **kept) for game, label in zip(row, labels, strict=True)]
        for row in games
    ]
    parameters = [describe_policy(entry.recipe) for entry in entries]
    identity = fingerprint(jobs, entries, digests, repetitions, origin)
    return Plan(jobs, entries, repetitions, n_jobs, seed, parameters, digests, identity)


def _with_options(games: list[Game], configuration: Configuration, engine: str) -> list[Game]:
    """Add the options of the host's loop, and convert its Bernoulli arms for the fast engine."""
    environment: MAB = games[0].environment
    has_events = configuration.get("random_shuffle") or configuration.get("random_invert")
    options = {k: configuration[k] for k in _RANDOM_EVENTS if has_events and k in configuration}
    if "policies" not in configuration:
        options = {"collisionModel": configuration.get("collisionModel", default_collision_model())}
        for game in games:
            check_game(environment, len(cast(list[object], game.policy)), options["collisionModel"])
    elif engine == "fast" and not has_events:
        environment = checks.compilable(environment, games[0].horizon)
    return [replace(game, environment=environment, options=options) for game in games]


def _job(game: Game, engine: str, **more: Any) -> Job:
    """Make the job, and check that a compiled policy's state can be built and fits in memory."""
    route = Route.HOST if engine == "stock" else route_of(game.policy, game.environment)
    job = Job.of(game, route=route, **more)
    try:
        if route is Route.COMPILED:
            starting_state(job.policy, job.horizon)
    except TooLargeError:
        raise
    except Exception as error:
        message = f"{job.label} cannot build its state: {type(error).__name__}: {error}"
        raise ValueError(message) from error
    return job
