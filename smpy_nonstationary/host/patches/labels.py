"""Lets the host print any label on any stream, and draw one that has dollar signs."""

import contextlib
from typing import Any

from ...utils.text import all_letters, mathtext, printable
from .rebinding import Original, rebound, wrap


def print_anywhere(*values: object, **options: Any) -> None:
    """Replaces `print` in the host's modules."""
    print(*(printable(str(value)) for value in values), **options)  # noqa: T201


def repair(evaluator: type) -> None:
    for name in list(vars(evaluator)):
        if name.startswith("plot"):
            wrap(evaluator, name, _with_prices_escaped)
        elif name in ("__initPolicies__", "__initPlayers__", "saveondisk"):  # they keep labels
            setattr(evaluator, name, all_letters()(getattr(evaluator, name)))


def _with_prices_escaped(
    original: Original, self: object, *args: object, **kwargs: object
) -> object:
    with all_letters(), contextlib.ExitStack() as stack:
        for policy in getattr(self, "policies", None) or getattr(self, "players", ()):
            if hasattr(policy, "__cachedstr__"):
                stack.enter_context(rebound(policy, __cachedstr__=mathtext(policy.__cachedstr__)))
        return original(self, *args, **kwargs)
