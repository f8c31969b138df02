"""What a run's numbers depend on: recorded in its results, and compared before it resumes."""

import functools
import hashlib
import importlib.metadata
import inspect
import json
import platform
import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from ..environments.base import ChangingMAB
from ..environments.random import RandomMAB
from ..host.configuration import Entry
from ..host.entries import users_classes
from ..host.faults import source_digest
from ..host.games import Game
from ..host.parameters import ByEnvironment, FromEnvironment
from ..host.reach import digest_of
from ..utils import package
from .job import Job


def describe(value: object) -> object:
    """A parameter as JSON, the same in every process."""
    if isinstance(value, np.ndarray | np.generic):
        large = value.size > 1000
        return hashlib.sha256(value.tobytes()).hexdigest() if large else describe(value.tolist())
    if value is None or isinstance(value, bool | int | float | str):
        return value
    if isinstance(value, Mapping):
        return {str(key): describe(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [describe(item) for item in value]
    if isinstance(value, set | frozenset):
        return sorted(str(describe(item)) for item in value)
    if isinstance(value, functools.partial):
        return describe([value.func, value.args, value.keywords])
    if isinstance(value, ByEnvironment):
        return {"by_environment": describe(value.values)}
    if isinstance(value, FromEnvironment):
        return repr(value)
    if hasattr(value, "__qualname__"):
        return f"{value.__module__}.{value.__qualname__}"
    return re.sub(r" at 0x[0-9a-fA-F]+", "", str(value))


def describe_policy(entry: object) -> dict[str, Any]:
    if isinstance(entry, dict):
        return {
            "archtype": describe(entry["archtype"]),
            "params": describe(entry.get("params", {})),
        }
    if isinstance(entry, list | tuple):
        return {"players": [describe(player) for player in entry]}
    names = inspect.signature(type(entry)).parameters
    params = {name: describe(getattr(entry, name)) for name in names if hasattr(entry, name)}
    if "index" in params and hasattr(entry, "_index"):  # the host's own `index` is an array
        params["index"] = describe(entry._index)
    return {"archtype": describe(type(entry)), "label": describe(entry), "params": params}


@functools.cache
def versions() -> dict[str, str]:
    libraries = ("SMPyBandits", "numpy", "scipy", "numba", "joblib")
    found = {name: importlib.metadata.version(name) for name in libraries}
    found["SMPyBandits source"] = source_digest()  # its git master also calls itself 0.9.7
    return {"smpy_nonstationary": package.VERSION, "python": platform.python_version(), **found}


def digest_of_problem(game: Game) -> str:
    """The same for two runs exactly when they play the same means, noise and rules."""
    environment = game.environment
    if isinstance(environment, RandomMAB):
        digest = environment._survey.digest
    elif isinstance(environment, ChangingMAB):
        digest = environment.digest(game.horizon)
    else:
        digest = digest_of([environment], users_classes(environment))
    return digest_of([digest, game.options]) if game.options else digest


def fingerprint(jobs: list[list[Job]], entries: list[Entry], *settings: object) -> str:
    """A hash of all that a run's numbers depend on. `settings` include the problems' digests."""
    first, recipes = jobs[0][0], [entry.recipe for entry in entries]
    facts = [
        [versions(), package.package_digest(), digest_of([recipes], users_classes(recipes))],
        list(map(describe_policy, recipes)),
        [[job.label, job.route.name] for row in jobs for job in row],
        [first.times.tolist(), first.record, first.streams.seed, *settings],
    ]
    return hashlib.sha256(json.dumps(facts).encode()).hexdigest()
