"""Checks the items of a configuration, with messages that say which item is wrong."""

import difflib
import inspect
from collections.abc import Mapping
from typing import Any

import numpy as np

from ..environments.noise import BernoulliNoise
from ..environments.paths import piecewise_means
from ..environments.restless import RestlessMAB
from ..host.classes import MAB
from ..host.protocols import Configuration
from ..host.repetition import build_environment
from ..host.segments import segments_of
from ..kernels.streams import Role, Streams, seeded_globals
from ..utils.arguments import integer, refusal
from .job import RECORDS

_NAMED = (inspect.Parameter.POSITIONAL_OR_KEYWORD, inspect.Parameter.KEYWORD_ONLY)


def checked_environment(entry: object, streams: Streams) -> MAB:
    place = f"environment[{streams.environment}]"
    if not isinstance(entry, MAB | dict | list | tuple):
        raise refusal(
            place, entry, "a RestlessMAB, a RottingMAB, a list of arms or the host's dict"
        )
    try:
        with seeded_globals(streams.key(Role.SETUP)):
            return build_environment(entry)
    except Exception as error:
        raise ValueError(f"{place} cannot be built: {type(error).__name__}: {error}") from error


def compilable(environment: MAB, horizon: int) -> MAB:
    """Convert the host's Bernoulli arms to a `RestlessMAB`, and return anything else unchanged."""
    segments = segments_of(environment, horizon)
    if not (segments and segments.are_bernoulli):
        return environment
    name = "Piecewise Bernoulli arms" if environment.isDynamic else "Stationary Bernoulli arms"
    path = piecewise_means(segments.means, segments.starts, horizon)
    return RestlessMAB(path, BernoulliNoise(), name=name)


def check_policy_entry(entry: object, place: str) -> None:
    if not isinstance(entry, dict):
        if isinstance(entry, type) or not hasattr(entry, "getReward"):
            raise refusal(place, entry, 'a policy, or {"archtype": its class, "params": {...}}')
        return
    if not callable(entry.get("archtype")):
        raise refusal(f'{place}["archtype"]', entry.get("archtype"), "a policy's class")
    if "params" not in entry and set(entry) - {"archtype", "label"}:
        raise refusal(f"the keys of {place}", list(entry), '"archtype", "params" and "label"')
    if not isinstance(params := entry.get("params", {}), Mapping):
        raise refusal(f'{place}["params"]', params, "a dict")
    accepted = list(inspect.signature(entry["archtype"]).parameters.values())[1:]
    if all(parameter.kind is not inspect.Parameter.VAR_KEYWORD for parameter in accepted):
        names = [parameter.name for parameter in accepted if parameter.kind in _NAMED]
        for name in (name for name in params if name not in names):
            guess = "".join(
                f" Did you mean {n}?" for n in difflib.get_close_matches(name, names, 1)
            )
            raise ValueError(
                f"{place}: {_name_of(entry['archtype'])} has no parameter {name} "
                f"(given {params[name]!r}). It takes {', '.join(names) or 'none'}.{guess}"
            )


def _name_of(thing: object) -> str:
    return str(getattr(thing, "__name__", thing))


def list_at(configuration: Configuration, key: str) -> list[Any]:
    value = configuration.get(key)
    if not isinstance(value, list | tuple) or not value:
        raise refusal(f'configuration["{key}"]', value, "a list with at least one entry")
    return list(value)


def checked_n_jobs(configuration: Configuration) -> int | None:
    if (n_jobs := configuration.get("n_jobs")) is None:
        return None
    if integer("n_jobs", n_jobs, None) == 0:
        raise refusal("n_jobs", 0, "a number of workers, or -1 for all the cores")
    return int(n_jobs)


def checked_record(configuration: Configuration) -> tuple[str, ...]:
    given = configuration.get("record") or ()
    names = [given] if isinstance(given, str) else given
    if not isinstance(names, list | tuple | set) or any(name not in RECORDS for name in names):
        raise refusal("record", given, f"a list of any of {', '.join(map(repr, RECORDS))}")
    if "policies" not in configuration and {"choices", "rewards"} & set(names):
        raise refusal("record", given, "at most ['curves'] with several players")
    return tuple(name for name in RECORDS if name in names)


def checked_items(configuration: Configuration) -> list[Any]:
    """The policies to compare or, in a multi-player configuration, the teams, each as a list."""
    if "policies" in configuration or not {"players", "successive_players"} & set(configuration):
        policies = list_at(configuration, "policies")
        for number, entry in enumerate(policies):
            check_policy_entry(entry, f"policies[{number}]")
        return policies
    if np.any(np.not_equal(activations := configuration.get("activations", 1), 1)):
        raise refusal(
            "activations", activations, "all 1: our regret is for players that always play"
        )
    is_several = "successive_players" in configuration
    teams = (
        list_at(configuration, "successive_players")
        if is_several
        else [list_at(configuration, "players")]
    )
    for number, team in enumerate(teams):
        if not isinstance(team, list | tuple) or not team:
            raise refusal(f"successive_players[{number}]", team, "a list of players")
        for player in team:
            check_policy_entry(player, "a player")
    return list(map(list, teams))
