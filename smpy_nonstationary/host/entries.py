"""Looks through a configuration's policies, also inside wrappers, for what must not pass."""

import functools
import warnings
from collections.abc import Iterator
from typing import Any

from ..kernels.compiler import PACKAGE
from .importing import HOST

_FORGETS_BADLY = "its counts are integers that stick at 1, and idle arms are never discounted"
_FALSE_ALARMS = "it takes a tuple for a truth value, so it restarts when nothing has changed"
_NO_BETTER = "in our trials it never detected a change, never forgot, or did as uniform play does"

#: The fault of each broken baseline of the host, its subclasses included, and our replacement.
FAULTS: dict[str, tuple[str, str | None]] = {
    "DiscountedklUCB": (_FORGETS_BADLY, "DiscountedKLUCB"),
    "DiscountedUCB": (_FORGETS_BADLY, "DUCB"),
    "DiscountedThompson": ("it discounts the played arm K times and the others never", "DTS"),
    "Exp3S": ("its weights overflow, and it then plays uniformly", "TunedExp3S"),
    "Exp3R": (_NO_BETTER, "Rexp3"),
    "SWHash_IndexPolicy": (_NO_BETTER, "SlidingWindowUCB1"),
    "LM_DSEE": (_NO_BETTER, None),
    "AdSwitch": (_NO_BETTER, None),
    "Monitored_IndexPolicy": (_FALSE_ALARMS, "GLRKLUCB"),
    "OracleSequentiallyRestartPolicy": (_FALSE_ALARMS, None),
    "CD_IndexPolicy": ("its family's random exploration never picks the last arm", "GLRKLUCB"),
}


class FaultyPolicyWarning(UserWarning):
    """A policy of the host does not do what its name says."""


def _parts(value: Any, seen: dict[int, Any] | None = None) -> Iterator[Any]:
    """`value`, and all the containers, classes and policies that it holds."""
    seen = {} if seen is None else seen
    if id(value) in seen:
        return
    seen[id(value)] = value
    yield value
    held: Any = ()
    if isinstance(value, dict):
        held = value.values()
    elif isinstance(value, list | tuple):
        held = value
    elif isinstance(value, functools.partial):
        held = (value.func, value.args, value.keywords)
    elif not isinstance(value, type) and any(hasattr(value, a) for a in ("startGame", "children")):
        held = (type(value), getattr(value, "__dict__", {}))
    for part in held:
        yield from _parts(part, seen)


def is_the_hosts(policy: Any) -> bool:
    kind = policy if isinstance(policy, type) else type(policy)
    return kind.__module__.startswith(HOST + ".")


def includes_ours(policies: Any) -> bool:
    return any(hasattr(part, "seed_next_game") for part in _parts(policies))


def users_classes(policies: Any) -> list[type]:
    """Those of the policies' classes and ancestors that are neither ours nor the host's."""
    known = ("builtins", "abc", "typing", HOST, PACKAGE)
    ancestors = (c for part in _parts(policies) if isinstance(part, type) for c in part.__mro__)
    return [c for c in dict.fromkeys(ancestors) if c.__module__.partition(".")[0] not in known]


def check_entries(policies: Any) -> None:
    """Refuse a policy's own seed, and warn once about each broken baseline."""
    parts = list(_parts(policies))
    for part in parts:
        if isinstance(part, dict) and part.get("seed") is not None:
            raise ValueError(
                f"a policy's seed must be None inside a configuration, not {part['seed']!r}: "
                'it would repeat one run. Give the configuration itself a "seed"'
            )
    for policy in (part for part in parts if isinstance(part, type)):
        ancestors = (c.__name__ for c in policy.__mro__ if is_the_hosts(c))
        if found := next((FAULTS[name] for name in ancestors if name in FAULTS), None):
            fault, replacement = found
            advice = f" Use smpy_nonstationary.{replacement} instead." if replacement else ""
            message = f"SMPyBandits' {policy.__name__} is not a sound baseline: {fault}.{advice}"
            warnings.warn(message, FaultyPolicyWarning, stacklevel=2)
