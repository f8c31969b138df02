"""Makes the numbers that a kernel encloses an argument, so that it compiles once for all of them.

Numba freezes a closure's variables into its machine code. A kernel that a random problem defines
for each instance would otherwise be compiled for each.
"""

import dis
import functools
import inspect
import numbers
import types
from typing import Any

import numba
import numpy as np
from numba.extending import intrinsic

from ..utils.arrays import Records
from .compiler import Kernel, copy_of_now

# The kernel's own code replaces that of `_kernel`, and numba inlines it. Its variables are then
# this function's locals.
_OPENED = """
def _opened(_values, {arguments}):
    {assignments}
    def _kernel():
        return [{enclosed}]
    return float(_kernel({arguments}, {defaults}))
"""


def opened(kernel: Any, arguments: int) -> tuple[Kernel, Records]:
    """`(function, values)`, where `function(values[0], *given)` is `float(kernel(*given))`.

    The first field of `values` is left for the caller, to hold the compiled function's address.
    """
    call = inspect.signature(kernel).bind(*range(arguments))
    call.apply_defaults()
    cells = [cell.cell_contents for cell in kernel.__closure__ or ()]
    held = {f"_held{n}": value for n, value in enumerate([*cells, *call.args[arguments:]])}
    arrays = {name: np.asarray(value) for name, value in held.items() if _is_numeric(value)}
    fields = [(name, array.dtype, array.shape) for name, array in arrays.items()]
    values = np.zeros(1, np.dtype([("function", np.int64), *fields], align=True))
    for name, array in arrays.items():
        values[name] = array
    tuples = tuple(name for name in arrays if isinstance(held[name], tuple))
    code = _code_around(kernel.__code__, arguments, tuple(held), tuples, values.dtype)
    frozen = np.array if numba.config.DISABLE_JIT else _read_only  # type: ignore[attr-defined]
    function: Any = types.FunctionType(code, {**kernel.__globals__, **held, "_read_only": frozen})
    function.is_kernel = True
    return copy_of_now(function), values  # the copy is registered with numba


@intrinsic
def _read_only(typing_context: Any, array: Any) -> Any:
    """Make an enclosed array read-only, or a kernel could carry state between games in it."""
    frozen = numba.types.Array(array.dtype, array.ndim, "C", readonly=True)
    return frozen(array), lambda context, builder, signature, given: given[0]


def _is_numeric(value: object) -> bool:
    if type(value) is tuple:  # of one type, or an array would convert some
        return len(set(map(type, value))) == 1 and np.isscalar(value[0]) and _is_numeric(value[0])
    is_plain = isinstance(value, numbers.Number) or type(value) is np.ndarray
    return is_plain and np.asarray(value).dtype.kind in "iuf"  # numba's records hold no masks


@functools.cache
def _code_around(
    code: types.CodeType,
    arguments: int,
    held: tuple[str, ...],
    tuples: tuple[str, ...],
    layout: Any,
) -> types.CodeType:
    for step in dis.get_instructions(code):
        if step.opname == "STORE_DEREF" and step.argval in code.co_freevars:
            raise ValueError(f"it assigns to {step.argval}, but it cannot keep a state of its own")

    def read(name: str) -> str:
        if name not in layout.names:
            return name
        field, shape = f"_values[{name!r}]", layout[name].shape
        if name in tuples:
            return "(" + "".join(f"{field}[{n}], " for n in range(shape[0])) + ")"
        return f"_read_only({field})" if shape else field

    reads, enclosed = list(map(read, held)), code.co_freevars
    source = _OPENED.format(
        arguments=", ".join(f"_given{n}" for n in range(arguments)),
        assignments="; ".join(map("{} = {}".format, enclosed, reads)),
        enclosed=", ".join(enclosed),
        defaults=", ".join(reads[len(enclosed) :]),
    )
    outer: types.CodeType = compile(source, code.co_filename, "exec").co_consts[0]
    constants = tuple(code if inspect.iscode(value) else value for value in outer.co_consts)
    return outer.replace(
        co_consts=constants, co_qualname=code.co_qualname, co_firstlineno=code.co_firstlineno
    )
