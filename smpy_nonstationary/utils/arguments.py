"""Checks on users' arguments. Each error names the parameter, the value and what is allowed."""

import math
import numbers
import reprlib
from typing import Any

import numpy as np

from .arrays import Floats


def refusal(name: str, value: object, allowed: str) -> ValueError:
    shown = value.item() if isinstance(value, np.generic) else value
    return ValueError(f"{name} must be {allowed}, not {reprlib.repr(shown)}")


def _is_finite_number(value: object) -> bool:
    return isinstance(value, numbers.Real) and not isinstance(value, bool) and math.isfinite(value)


def integer(name: str, value: Any, at_least: int | None = 1) -> int:
    """A whole number. A float that is one, such as 1e6, passes."""
    whole = _is_finite_number(value) and value == int(value)
    if not whole or (at_least is not None and value < at_least):
        raise refusal(name, value, "an integer" + ("" if at_least is None else f" >= {at_least}"))
    return int(value)


def number(
    name: str,
    value: Any,
    *,
    above: float | None = None,
    at_least: float | None = None,
    below: float | None = None,
    at_most: float | None = None,
) -> float:
    """A finite number within the given limits."""
    if not (
        _is_finite_number(value)
        and (above is None or value > above)
        and (at_least is None or value >= at_least)
        and (below is None or value < below)
        and (at_most is None or value <= at_most)
    ):
        limits = {">": above, ">=": at_least, "<": below, "<=": at_most}
        terms = [f"{sign} {limit:g}" for sign, limit in limits.items() if limit is not None]
        raise refusal(name, value, f"a finite number {' and '.join(terms)}".strip())
    return float(value)


def finite_array(name: str, values: object, dimensions: int, layout: str) -> Floats:
    """A private float copy of `values`, not empty and with no NaN or infinity."""
    try:
        array = np.array(values, dtype=np.float64, order="C")
    except (TypeError, ValueError):
        raise refusal(name, values, f"numbers in an array of shape {layout}") from None
    if array.ndim != dimensions or array.size == 0:
        raise ValueError(f"{name} must have shape {layout} and not be empty, not {array.shape}")
    finite = np.isfinite(array)
    if not finite.all():
        where = np.unravel_index(np.argmin(finite), array.shape)
        raise refusal(f"{name}[{', '.join(map(str, where))}]", array[where], "finite (no NaN)")
    return array
