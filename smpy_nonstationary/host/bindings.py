"""Warns when a variable that an environment's function reads is assigned anew.

Python looks such a variable up at each call. So the environments that a loop makes would all be
played with the loop's last value.
"""

import inspect
import warnings
from collections.abc import Iterable
from types import FunctionType

from .reach import digest_of
from .reseeding import Kept


def _variables_of(function: FunctionType) -> dict[str, object]:
    found = inspect.getclosurevars(function)
    return {**found.globals, **found.nonlocals}


def bindings_of(values: Iterable[object]) -> Kept:
    """Each function among the values, with the present values of the variables that it reads."""
    return Kept((value, _variables_of(value)) for value in values if inspect.isfunction(value))


def warn_if_rebound(bindings: Iterable[tuple[FunctionType, dict[str, object]]]) -> None:
    """It warns once for each change."""
    for function, before in bindings:
        for name, now in _variables_of(function).items():
            old, before[name] = before.get(name, now), now
            if old is not now and digest_of([old]) != digest_of([now]):
                warnings.warn(
                    f"{function.__name__} reads {name}, which has changed since it was given to an "
                    "environment, and games will use the new value. In a loop, keep each value as "
                    f"a default argument: {name}={name}",
                    stacklevel=2,
                )
