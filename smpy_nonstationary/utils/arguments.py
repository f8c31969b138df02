"""Checks on users' arguments. Each error names the parameter, the value and what is allowed."""

import math
import numbers
import reprlib
from typing import Any

import numpy as np

from .arrays import Floats

MOST_STEPS = 10**10


def refusal(name: str, value: object, allowed: str) -> ValueError:
    shown = value.item() if isinstance(value, np.generic) else value
    return ValueError(f"{name} must be {allowed}, not {reprlib.repr(shown)}")


def _is_finite_number(value: object) -> bool:
    # The first test is for speed: a random problem checks each parameter for each instance.
    is_real = type(value) in (int, float) or isinstance(value, numbers.Real)
    return is_real and not isinstance(value, bool) and math.isfinite(value)  # type: ignore[arg-type]


def integer(name: str, value: Any, at_least: int | None = 1) -> int:
    """A whole number. A float that is one, such as 1e6, passes."""
    whole = _is_finite_number(value) and value == int(value)
    if not whole or (at_least is not None and value < at_least):
        raise refusal(name, value, "an integer" + ("" if at_least is None else f" >= {at_least}"))
    return int(value)


def game_length(horizon: object) -> int:
    """A checked horizon. At the limit, a compiled game takes minutes."""
    if integer("horizon", horizon) > MOST_STEPS:
        raise refusal("horizon", horizon, f"at most {MOST_STEPS:,} steps")
    return integer("horizon", horizon)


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


def finite_reward(reward: float) -> float:
    try:
        if reward - reward == 0:  # unlike `float`, this refuses text and masked values
            return float(reward)
    except (TypeError, ValueError, OverflowError):
        if isinstance(reward, np.bool_):
            return float(reward)
    raise refusal("reward", reward, "a finite number")


def _has_masked(values: object) -> bool:
    """Whether an array, or a row in a list, has masked entries. NumPy would drop the mask."""
    rows = values if isinstance(values, list | tuple) else [values]
    return any(np.ma.is_masked(row) for row in rows if isinstance(row, np.ma.MaskedArray))


def finite_array(
    name: str, values: object, dimensions: int | tuple[int, ...], layout: str
) -> Floats:
    """A private float copy of `values`, not empty and with no NaN or infinity."""
    if _has_masked(values):
        raise ValueError(f"{name} has masked entries, which are no numbers. Fill them in first")
    try:
        if np.iscomplexobj(given := np.asarray(values)):  # NumPy would drop the imaginary parts
            raise TypeError
        array = np.array(given, dtype=np.float64, order="C")
    except (TypeError, ValueError):
        raise refusal(name, values, f"numbers in an array of shape {layout}") from None
    if array.ndim not in np.ravel(dimensions) or array.size == 0:
        raise ValueError(f"{name} must have shape {layout} and not be empty, not {array.shape}")
    finite = np.isfinite(array)
    if not finite.all():
        where = np.unravel_index(np.argmin(finite), array.shape)
        raise refusal(f"{name}[{', '.join(map(str, where))}]", array[where], "finite (no NaN)")
    return array
