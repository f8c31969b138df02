"""Checks one entry of `"policies"` or `"environment"`, and builds what it describes."""

import difflib
import inspect
from collections.abc import Mapping
from typing import Any

from ..environments.noise import BernoulliNoise
from ..environments.paths import piecewise_means
from ..environments.restless import RestlessMAB
from ..host.classes import MAB, Bernoulli
from ..host.modules import is_the_hosts
from ..host.protocols import Policy
from ..host.repetition import build_environment, build_policy, quiet
from ..kernels.streams import Role, Streams, seeded_globals
from ..utils.arguments import refusal
from ..utils.ram import TooLargeError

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
    """The host's stationary Bernoulli arms as an environment of ours; anything else as it is."""
    if type(environment) is MAB and all(type(arm) is Bernoulli for arm in environment.arms):
        path = piecewise_means([environment.means], [0], horizon)
        return RestlessMAB(path, BernoulliNoise(), name="Stationary Bernoulli arms")
    return environment


def check_policy_entry(entry: object, place: str) -> None:
    if not isinstance(entry, dict):
        if isinstance(entry, type) or not hasattr(entry, "getReward"):
            raise refusal(place, entry, 'a policy, or {"archtype": its class, "params": {...}}')
        return
    if not callable(entry.get("archtype")):
        raise refusal(f'{place}["archtype"]', entry.get("archtype"), "a policy's class")
    if "params" not in entry and len(entry) > 1:
        raise refusal(f"the keys of {place}", list(entry), '"archtype" and "params"')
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


def checked_policy(entry: Any, place: str, nbArms: int, streams: Streams) -> Policy:
    try:
        with quiet(isinstance(entry, dict) and is_the_hosts(entry["archtype"])):
            policy = build_policy(entry, nbArms, streams)
    except TooLargeError:
        raise
    except Exception as error:
        kind = "" if isinstance(error, ValueError) else f"{type(error).__name__}: "
        raise ValueError(f"{place}, {_name_of(entry['archtype'])}: {kind}{error}") from error
    if (own := getattr(policy, "nbArms", nbArms)) != nbArms:
        raise refusal(f"the nbArms of {place}", own, f"the environment's {nbArms}")
    return policy


def _name_of(thing: object) -> str:
    return str(getattr(thing, "__name__", thing))
