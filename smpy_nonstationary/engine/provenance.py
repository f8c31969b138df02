"""What a run's numbers depend on: recorded in its results, and compared before it resumes."""

import functools
import hashlib
import importlib.metadata
import inspect
import json
import platform
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from ..environments.base import ChangingMAB
from ..host.entries import users_classes
from ..utils import package
from .job import Job


def describe(value: Any) -> Any:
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
    return {"archtype": describe(type(entry)), "label": describe(entry), "params": params}


@functools.cache
def versions() -> dict[str, str]:
    libraries = ("SMPyBandits", "numpy", "scipy", "numba", "joblib")
    found = {name: importlib.metadata.version(name) for name in libraries}
    return {"smpy_nonstationary": package.VERSION, "python": platform.python_version(), **found}


def digest_of_files(paths: Iterable[Path]) -> str:
    digest = hashlib.sha256()
    for path in sorted(paths):
        if path.is_file():  # a notebook's cell is not
            digest.update(path.read_bytes())
    return digest.hexdigest()


@functools.cache
def _package_digest() -> str:
    return digest_of_files(package.FOLDER.rglob("*.py"))


def _users_sources(jobs: list[list[Job]]) -> set[Path]:
    classes = users_classes(
        [[job.policy for job in jobs[0]], [type(r[0].environment) for r in jobs]]
    )
    members = (getattr(m, "__func__", m) for cls in classes for m in vars(cls).values())
    return {Path(member.__code__.co_filename) for member in members if inspect.isfunction(member)}


def _describe_environment(environment: object, horizon: int) -> object:
    if isinstance(environment, ChangingMAB):
        return environment.digest(horizon)
    return describe([environment, getattr(environment, "listOfMeans", None)])


def fingerprint(jobs: list[list[Job]], *settings: object) -> str:
    first = jobs[0][0]
    facts = [
        [versions(), _package_digest(), digest_of_files(_users_sources(jobs))],
        [_describe_environment(row[0].environment, first.horizon) for row in jobs],
        [[job.label, job.route.name] for row in jobs for job in row],
        [first.horizon, len(first.times), first.streams.seed, describe(first.options), *settings],
    ]
    return hashlib.sha256(json.dumps(facts).encode()).hexdigest()
