"""Compiles a user's kernel by itself, so that a cached loop can call it through a pointer."""

import functools
import math
import types
from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from numba.core import cgutils
from numba.extending import intrinsic, overload

from .compiler import as_of_now
from .generator import SOURCE, scramble

#: From a mean, a step's uniform shock, an arm and the step to a reward.
RewardFunction = Callable[[float, float, int, int], float]

draw: Any = None  # the user's kernel takes this name in `_reward`


def _new_source() -> Any:
    return np.zeros(1, SOURCE)[0]


@intrinsic
def _source_on_the_stack(typing_context: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        slot = cgutils.alloca_once(builder, context.get_value_type(numba.uint64))
        return builder.bitcast(slot, context.get_value_type(signature.return_type))

    return numba.from_dtype(SOURCE)(), build


@overload(_new_source, inline="always")
def _compiled_new_source() -> Any:
    """An array would cost more to allocate than the reward to draw."""
    return lambda: _source_on_the_stack()  # type: ignore[call-arg]


def _reward(mean: float, shock: float, arm: int, step: int) -> float:
    # Each step has a stream of its own, so no draw depends on how many were made before.
    source = _new_source()
    source.rng = scramble(np.uint64(np.int64(shock * 2.0**53)))
    try:
        return draw(source, mean, arm, step)
    except Exception:  # none can pass through a pointer
        return math.nan


def reward_function(kernel: Callable[..., float]) -> RewardFunction:
    """`kernel(source, mean, arm, step)` as a C function. It gives NaN if the kernel raises."""
    return _compiled(as_of_now(kernel))


@functools.cache
def _compiled(kernel: Callable[..., float]) -> RewardFunction:
    function = types.FunctionType(_reward.__code__, {**globals(), "draw": kernel})
    if numba.config.DISABLE_JIT:  # type: ignore[attr-defined]
        return np.errstate(all="ignore")(function)
    signature = "float64(float64, float64, int64, int64)"
    # An index out of bounds then raises an error, and so gives NaN.
    options: dict[str, Any] = {"error_model": "numpy", "boundscheck": True}
    compiled = numba.cfunc(signature, **options)(function)
    pointer: Any = compiled.ctypes
    pointer.keeps_alive = compiled
    return pointer
