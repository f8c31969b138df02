"""Finds the host's modules by name."""

import importlib
from typing import Any

from ..utils.package import HOST


def host_module(name: str) -> Any:
    """The host's module of that name. Its packages hide most modules behind a class."""
    return importlib.import_module(f"{HOST}.{name}")


def is_the_hosts(policy: object) -> bool:
    kind = policy if isinstance(policy, type) else type(policy)
    return kind.__module__.startswith(HOST + ".")
