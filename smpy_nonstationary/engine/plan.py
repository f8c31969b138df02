"""Checks a whole configuration and turns it into jobs, before anything runs."""

import collections
import dataclasses
import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import __version__
from ..arguments import integer, refusal
from ..environments.base import ChangingMAB
from ..host.entries import check_entries
from ..host.feed import refuse_unsound_options
from ..host.multiplayer import check_game, default_collision_model
from ..kernels.compiler import is_ours, source_digest
from ..kernels.streams import Streams
from ..memory import check_fits
from ..policies.base import KernelPolicy
from . import entries
from .job import Job, Route

ENGINES = ("fast", "stock")
GRID_POINTS = 500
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

    @property
    def times(self) -> NDArray[np.int64]:
        return self.jobs[0][0].times

    def also_recording(self, steps: NDArray[np.int64]) -> "Plan":
        times = np.union1d(self.times, steps)
        jobs = [[dataclasses.replace(job, times=times) for job in row] for row in self.jobs]
        return dataclasses.replace(self, jobs=jobs)


def recorded_times(horizon: int, points: int) -> NDArray[np.int64]:
    """Step 1, then evenly spaced steps up to the horizon."""
    return np.unique([1, *(-(-horizon * i // points) for i in range(1, points + 1))])


def route_of(policy: Any, environment: Any) -> Route:
    if not isinstance(environment, ChangingMAB):
        return Route.HOST
    drawing = (environment.draw, environment.arms[0].draw, environment.arms[0].pull_mean)
    if not all(map(is_ours, drawing)):  # a subclass's own rewards, which only `draw` knows
        return Route.HOST
    compiled = isinstance(policy, KernelPolicy) and not policy.overrides()
    return Route.COMPILED if compiled else Route.PYTHON


def checked_n_jobs(configuration: Mapping[str, Any]) -> int | None:
    if (n_jobs := configuration.get("n_jobs")) is None:
        return None
    if integer("n_jobs", n_jobs, None) == 0:
        raise refusal("n_jobs", 0, "a number of workers, or -1 for all the cores")
    return int(n_jobs)


def _list_at(configuration: Mapping[str, Any], key: str) -> list[Any]:
    value = configuration.get(key)
    if not isinstance(value, list | tuple) or not value:
        raise refusal(f'configuration["{key}"]', value, "a list with at least one entry")
    return list(value)


def _contestants(configuration: Mapping[str, Any]) -> tuple[list[Any], bool]:
    """The policies to compare, or else the teams of a multi-player configuration."""
    if "policies" not in configuration:
        if "successive_players" in configuration:
            return _list_at(configuration, "successive_players"), True
        if "players" in configuration:
            return [_list_at(configuration, "players")], True
    policies = _list_at(configuration, "policies")
    for number, entry in enumerate(policies):
        entries.check_policy_entry(entry, f"policies[{number}]")
    return policies, False


def _labels(configuration: Mapping[str, Any], contestants: list[Any]) -> list[str]:
    """As the host makes them, but never two alike."""
    labels, seen = [], collections.Counter[str]()
    for number, contestant in enumerate(contestants):
        if isinstance(contestant, list):
            contestant = getattr(contestant[0], "mother", None) or ", ".join(map(str, contestant))
        label = str(contestant) + configuration.get("append_labels", {}).get(number, "")
        label = str(configuration.get("change_labels", {}).get(number, label))
        seen[label] += 1
        labels.append(label if seen[label] == 1 else f"{label} #{seen[label]}")
    return labels


def _environment_digest(environment: Any, horizon: int) -> Any:
    if isinstance(environment, ChangingMAB):
        return environment.digest(horizon)
    return entries.describe([environment, getattr(environment, "listOfMeans", None)])


def make_plan(
    configuration: Any, engine: str = "fast", points: int = GRID_POINTS, origin: Any = None
) -> Plan:
    """`origin` is whatever else the numbers depend on, such as the configuration's source."""
    if not isinstance(configuration, Mapping):
        raise refusal("configuration", configuration, "a dict")
    if engine not in ENGINES:
        raise refusal("engine", engine, " or ".join(ENGINES))
    horizon = integer("horizon", configuration.get("horizon"))
    repetitions = integer("repetitions", configuration.get("repetitions", 1))
    seed = integer("seed", 0 if configuration.get("seed") is None else configuration["seed"], 0)
    n_jobs = checked_n_jobs(configuration)
    contestants, are_teams = _contestants(configuration)
    check_entries(contestants)
    problems = _list_at(configuration, "environment")
    times = recorded_times(horizon, points)
    check_fits(
        8 * len(problems) * len(contestants) * (3 * repetitions + 4 * len(times)),
        f"the results of {repetitions:,} repetitions",
        "Use fewer repetitions",
    )
    events = {key: configuration[key] for key in _RANDOM_EVENTS if key in configuration}
    shuffled = events.get("random_shuffle") or events.get("random_invert")
    options = events if not are_teams else {}
    if are_teams:
        options["collisionModel"] = configuration.get("collisionModel", default_collision_model())

    jobs: list[list[Job]] = []
    for number, problem in enumerate(problems):
        streams = Streams(seed, number)
        environment = entries.checked_environment(problem, streams)
        if isinstance(environment, ChangingMAB):
            refuse_unsound_options(configuration)
            environment.prepare(horizon)
        elif engine == "fast" and not shuffled and not are_teams:
            environment = entries.compilable(environment, horizon)
        built = [
            _build(entry, place, are_teams, environment, streams, options)
            for place, entry in enumerate(contestants)
        ]
        labels = [job.label for job in jobs[0]] if jobs else _labels(configuration, built)
        jobs.append([])
        for policy, label in zip(built, labels, strict=True):
            route = Route.HOST if engine == "stock" else route_of(policy, environment)
            route = Route.TEAM if are_teams else route
            jobs[-1].append(
                Job(environment, policy, label, route, horizon, streams, times, options)
            )

    parameters = [entries.describe_policy(entry) for entry in contestants]
    digests = [_environment_digest(row[0].environment, horizon) for row in jobs]
    facts = [__version__, source_digest(), engine, horizon, repetitions, seed, points, origin]
    facts += [parameters, labels, digests, entries.describe(options)]
    fingerprint = hashlib.sha256(json.dumps(facts).encode()).hexdigest()
    return Plan(jobs, repetitions, n_jobs, seed, parameters, fingerprint)


def _build(
    entry: Any, number: int, is_team: bool, environment: Any, streams: Streams, options: Any
) -> Any:
    if not is_team:
        return entries.checked_policy(entry, f"policies[{number}]", environment.nbArms, streams)
    if not isinstance(entry, list | tuple) or not entry:
        raise refusal(f"successive_players[{number}]", entry, "a list of players")
    check_game(environment, len(entry), options["collisionModel"])
    for player in entry:
        entries.check_policy_entry(player, "a player")
    return [entries.checked_policy(p, "a player", environment.nbArms, streams) for p in entry]
