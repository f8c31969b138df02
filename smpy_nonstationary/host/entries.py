"""Finds and checks the parts of a configuration's policies, including those inside wrappers."""

import functools
from collections.abc import Iterable, Iterator

from ..utils import package
from .faults import warn_if_faulty
from .modules import HOST

_PARTS_HAVE = ("startGame", "children", "draw")  # a policy, a team, an environment or an arm


def parts_of(value: object, seen: dict[int, object] | None = None) -> Iterator[object]:
    """`value`, and all the containers, classes, policies and arms that it holds."""
    seen = {} if seen is None else seen
    if id(value) in seen:
        return
    seen[id(value)] = value
    yield value
    held: Iterable[object] = ()
    if isinstance(value, dict):
        held = value.values()
    elif isinstance(value, list | tuple):
        held = value
    elif isinstance(value, functools.partial):
        held = (value.func, value.args, value.keywords)
    elif not isinstance(value, type) and any(hasattr(value, a) for a in _PARTS_HAVE):
        held = (type(value), getattr(value, "__dict__", {}))
    for part in held:
        yield from parts_of(part, seen)


def includes_ours(policies: object) -> bool:
    return any(hasattr(part, "seed_next_game") for part in parts_of(policies))


def users_classes(policies: object) -> list[type]:
    """The parts' classes and base classes that belong neither to us nor to the host."""
    known = ("builtins", "abc", "typing", HOST, package.NAME)
    ancestors = (c for part in parts_of(policies) if isinstance(part, type) for c in part.__mro__)
    return [c for c in dict.fromkeys(ancestors) if c.__module__.partition(".")[0] not in known]


def check_entries(policies: object) -> None:
    """Refuse a policy's own seed, and warn once about each broken baseline."""
    parts = list(parts_of(policies))
    for part in parts:
        if isinstance(part, dict) and part.get("seed") is not None:
            raise ValueError(
                f"a policy's seed must be None inside a configuration, not {part['seed']!r}: "
                'it would repeat one run. Give the configuration itself a "seed"'
            )
    for policy in (part for part in parts if isinstance(part, type)):
        warn_if_faulty(policy)
