"""Compiles a user's kernel by itself, so that a cached loop can call it through a pointer.

A `Callback` is a record: the address of a C function, and then the numbers that the kernel
encloses. Compiled code is given only the record's address, which is a plain integer.
"""

import ctypes
import functools
import math
import types
import weakref
from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils
from numba.core.compiler_lock import global_compiler_lock
from numba.core.typing.ctypes_utils import to_ctypes
from numba.extending import intrinsic, overload

from ..utils.arrays import Record
from .closures import opened
from .compiler import Kernel
from .generator import SOURCE, scramble

users_kernel: Any = None  # bound to the user's kernel when a template below is compiled
_by_address: "weakref.WeakValueDictionary[int, Callback]" = weakref.WeakValueDictionary()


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
    """On the stack, since allocating an array would take longer than drawing the reward."""
    return lambda: _source_on_the_stack()  # type: ignore[call-arg]


def reward_drawn(enclosed: Record, mean: float, shock: float, arm: int, step: int) -> float:
    # Each step has a stream of its own, so no draw depends on how many were made before.
    source = _new_source()
    source.rng = scramble(np.uint64(np.int64(shock * 2.0**53)))
    try:
        return users_kernel(enclosed, source, mean, arm, step)
    except Exception:  # an exception cannot leave a C function
        return math.nan


def mean_given(enclosed: Record, arm: int, t: int, pulls: int, idle: int) -> float:
    try:
        return users_kernel(enclosed, arm, t, pulls, idle)
    except Exception:
        return math.nan


class Callback:
    """A user's kernel, compiled into `reward_drawn` or `mean_given`. An error gives NaN."""

    def __init__(self, template: Kernel, kernel: Kernel) -> None:
        #: `kernel(enclosed[0], *arguments)` is for code that inlines it.
        self.kernel, self.enclosed = opened(kernel, arguments=4)
        self.enclosed["function"], compiled = _compiled(template, self.kernel, self.enclosed.dtype)
        #: For `call`. It is valid as long as this object lives.
        self.address: int = self.enclosed.ctypes.data
        first = self.enclosed[0] if numba.config.DISABLE_JIT else self.address  # type: ignore[attr-defined]
        self.function: Callable[..., float] = functools.partial(compiled, first)
        _by_address[self.address] = self

    def computes_as(self, other: "Callback") -> bool:
        return self.kernel is other.kernel and self.enclosed.tobytes() == other.enclosed.tobytes()


@functools.cache
@global_compiler_lock
def _compiled(template: Kernel, kernel: Kernel, layout: Any) -> tuple[int, Kernel]:
    """The C function's address, and the same function for Python."""
    function = types.FunctionType(template.__code__, {**globals(), "users_kernel": kernel})
    if numba.config.DISABLE_JIT:  # type: ignore[attr-defined]
        return 0, np.errstate(all="ignore")(function)
    declared = list(template.__annotations__.values())[1:-1]
    kinds = [numba.from_dtype(np.dtype(kind)) for kind in declared]
    # An index out of bounds then raises an error, and so gives NaN.
    options: dict[str, Any] = {"error_model": "numpy", "boundscheck": True}
    signature = numba.float64(numba.from_dtype(layout), *kinds)
    compiled: Any = numba.cfunc(signature, **options)(function)
    prototype = ctypes.CFUNCTYPE(ctypes.c_double, ctypes.c_void_p, *map(to_ctypes, kinds))
    pointer: Any = prototype(compiled.address)
    pointer.keeps_alive = compiled
    return compiled.address, pointer


def call(address: int, arguments: tuple[float, ...]) -> float:
    """Call the `Callback` at that address. The arguments are 64-bit, as its template declares."""
    return _by_address[address].function(*arguments)


@intrinsic
def _call_through(typing_context: Any, address: Any, arguments: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        values = [given[0], *cgutils.unpack_tuple(builder, given[1])]
        kind = ir.FunctionType(ir.DoubleType(), [value.type for value in values])
        function = builder.load(builder.inttoptr(given[0], kind.as_pointer().as_pointer()))
        return builder.call(function, values)

    return numba.float64(address, arguments), build


@overload(call, inline="always")
def _compiled_call(address, arguments):  # type: ignore[no-untyped-def]
    return lambda address, arguments: _call_through(address, arguments)
