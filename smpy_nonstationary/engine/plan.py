"""Checks a whole configuration and turns it into jobs, before anything runs."""

import dataclasses
import difflib
import hashlib
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..environments.base import ChangingMAB
from ..host.classes import MAB
from ..host.entries import check_entries, refuse_unsound_options
from ..host.protocols import Configuration, Policy, Team
from ..host.teams import check_game, default_collision_model
from ..kernels.compiler import is_ours
from ..kernels.streams import Streams
from ..policies.core.base import KernelPolicy
from ..utils.arguments import integer, refusal
from ..utils.arrays import Integers
from ..utils.ram import TooLargeError, check_fits
from ..utils.text import all_letters, numbered_if_alike, shared_part
from . import checks
from .job import Job, Route
from .provenance import describe_policy, fingerprint
from .steppers import starting_state

ENGINES = ("fast", "stock")
_POINTS = 500
_OPTIONAL_KEYS = ("repetitions", "seed", "n_jobs", "append_labels", "change_labels")
_RANDOM_EVENTS = ("random_shuffle", "random_invert", "nb_break_points")


@dataclass(frozen=True, eq=False)
class Plan:
    #: jobs[environment][policy]
    jobs: list[list[Job]]
    repetitions: int
    n_jobs: int | None
    seed: int
    parameters: list[dict[str, Any]]
    fingerprint: str
    keeps_curves: bool = False

    @property
    def times(self) -> Integers:
        return self.jobs[0][0].times


def recorded_times(horizon: int, also: Sequence[int]) -> Integers:
    """Step 1, then evenly spaced steps up to the horizon."""
    return np.unique([1, *also, *(-(-horizon * i // _POINTS) for i in range(1, _POINTS + 1))])


def route_of(policy: Policy | Team, environment: MAB) -> Route:
    if not isinstance(environment, ChangingMAB):
        return Route.HOST
    if not is_ours(environment.draw):  # a subclass's own rewards, which only `draw` knows
        return Route.HOST
    compiled = isinstance(policy, KernelPolicy) and not policy.overrides()
    return Route.COMPILED if compiled else Route.PYTHON


def checked_n_jobs(configuration: Configuration) -> int | None:
    if (n_jobs := configuration.get("n_jobs")) is None:
        return None
    if integer("n_jobs", n_jobs, None) == 0:
        raise refusal("n_jobs", 0, "a number of workers, or -1 for all the cores")
    return int(n_jobs)


def _warn_of_misspelt_keys(configuration: Configuration) -> None:
    """Unknown keys are normal in the host's files, but not one that nearly spells a missing one."""
    missing = [key for key in _OPTIONAL_KEYS if key not in configuration]
    for key in (key for key in configuration if key not in _OPTIONAL_KEYS):
        for meant in difflib.get_close_matches(str(key).lower(), missing, 1, cutoff=0.8):
            message = f"the configuration's key {key!r} is ignored. Did you mean {meant!r}?"
            warnings.warn(message, stacklevel=4)


def _list_at(configuration: Configuration, key: str) -> list[Any]:
    value = configuration.get(key)
    if not isinstance(value, list | tuple) or not value:
        raise refusal(f'configuration["{key}"]', value, "a list with at least one entry")
    return list(value)


def _entries_of(configuration: Configuration) -> tuple[list[Any], bool]:
    """The policies to compare, or else the teams of a multi-player configuration."""
    if "policies" not in configuration:
        if np.any(np.not_equal(activations := configuration.get("activations", 1), 1)):
            raise refusal(
                "activations", activations, "all 1: our regret is for players that always play"
            )
        if "successive_players" in configuration:
            return _list_at(configuration, "successive_players"), True
        if "players" in configuration:
            return [_list_at(configuration, "players")], True
    policies = _list_at(configuration, "policies")
    for number, entry in enumerate(policies):
        checks.check_policy_entry(entry, f"policies[{number}]")
    return policies, False


def _labels(configuration: Configuration, built: list[list[Policy | Team]]) -> list[str]:
    """As the host makes them, less any tuning that differs between the environments."""

    def label_of(policy: Policy | Team) -> str:
        if not isinstance(policy, list):
            return str(policy)
        return str(getattr(policy[0], "mother", None) or ", ".join(map(str, policy)))

    labels = []
    for number, alike in enumerate(zip(*built, strict=True)):
        label = shared_part([label_of(policy) for policy in alike])
        label += configuration.get("append_labels", {}).get(number, "")
        labels.append(str(configuration.get("change_labels", {}).get(number, label)))
    return numbered_if_alike(labels)


@all_letters()
def make_plan(
    configuration: Configuration,
    engine: str = "fast",
    origin: object = None,
    curves_at: Integers | None = None,
) -> Plan:
    """`origin` is whatever else the numbers depend on, such as the configuration's source.

    With `curves_at`, each repetition's curve is kept, at those steps and the usual ones.
    """
    if not isinstance(configuration, Mapping):
        raise refusal("configuration", configuration, "a dict")
    if engine not in ENGINES:
        raise refusal("engine", engine, " or ".join(ENGINES))
    _warn_of_misspelt_keys(configuration)
    horizon = integer("horizon", configuration.get("horizon"))
    repetitions = integer("repetitions", configuration.get("repetitions", 1))
    seed = integer("seed", 0 if configuration.get("seed") is None else configuration["seed"], 0)
    n_jobs = checked_n_jobs(configuration)
    entries, are_teams = _entries_of(configuration)
    check_entries(entries)
    problems = _list_at(configuration, "environment")
    times = recorded_times(horizon, () if curves_at is None else curves_at.tolist())
    check_fits(
        8 * len(problems) * len(entries) * (3 * repetitions + 4 * len(times)),
        f"the results of {repetitions:,} repetitions",
        "Use fewer repetitions",
    )
    events = {key: configuration[key] for key in _RANDOM_EVENTS if key in configuration}
    shuffled = events.get("random_shuffle") or events.get("random_invert")
    model = configuration.get("collisionModel", default_collision_model())
    options = {"collisionModel": model} if are_teams else events

    environments, built = [], []
    for number, problem in enumerate(problems):
        streams = Streams(seed, number)
        environment = checks.checked_environment(problem, streams)
        if isinstance(environment, ChangingMAB):
            refuse_unsound_options(configuration)
            environment.prepare(horizon)
        elif engine == "fast" and not shuffled and not are_teams:
            environment = checks.compilable(environment, horizon)
        environments.append(environment)
        context = are_teams, environment, streams, options
        built.append([_build(entry, place, *context) for place, entry in enumerate(entries)])

    labels, jobs = _labels(configuration, built), []
    for number, (environment, policies) in enumerate(zip(environments, built, strict=True)):
        row, streams = [], Streams(seed, number)
        for policy, label in zip(policies, labels, strict=True):
            if are_teams:
                route = Route.TEAM
            else:
                route = Route.HOST if engine == "stock" else route_of(policy, environment)
            job = Job(environment, policy, label, route, horizon, streams, times, options)
            row.append(_checked(job))
        jobs.append(row)
    parameters = [describe_policy(entry) for entry in entries]
    identity = fingerprint(jobs, repetitions, parameters, origin)
    return Plan(jobs, repetitions, n_jobs, seed, parameters, identity, curves_at is not None)


def make_pooled_plan(configurations: Sequence[Configuration]) -> Plan:
    """One plan for configurations that differ in their one environment, seed and tuning."""
    plans = [make_plan(configuration) for configuration in configurations]
    identity = hashlib.sha256("".join(plan.fingerprint for plan in plans).encode()).hexdigest()
    return dataclasses.replace(plans[0], jobs=[p.jobs[0] for p in plans], fingerprint=identity)


def _checked(job: Job) -> Job:
    """A compiled policy's state can be built, and fits in memory."""
    try:
        if job.route is Route.COMPILED:
            starting_state(job)
    except TooLargeError:
        raise
    except Exception as error:
        message = f"{job.label} cannot build its state: {type(error).__name__}: {error}"
        raise ValueError(message) from error
    return job


def _build(
    entry: Any,
    number: int,
    is_team: bool,
    environment: MAB,
    streams: Streams,
    options: Configuration,
) -> Policy | Team:
    if not is_team:
        return checks.checked_policy(entry, f"policies[{number}]", environment.nbArms, streams)
    if not isinstance(entry, list | tuple) or not entry:
        raise refusal(f"successive_players[{number}]", entry, "a list of players")
    check_game(environment, len(entry), options["collisionModel"])
    for player in entry:
        checks.check_policy_entry(player, "a player")
    return [checks.checked_policy(p, "a player", environment.nbArms, streams) for p in entry]
