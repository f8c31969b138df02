"""Turns plain functions into machine code.

A *kernel* is a small function that is always inlined into its caller. An *entry point* is what
Python calls; only entry points are cached on disk.
"""

import functools
import sys
import types
import warnings
from collections.abc import Callable, Hashable, Iterator
from typing import Any, TypeVar

import numba
import numpy as np
from numba.core.compiler_lock import global_compiler_lock
from numba.core.dispatcher import Dispatcher
from numba.extending import register_jitable

from ..utils import package
from ..utils.arrays import Records
from .cache import cache_name, keep_on_disk
from .checked import CheckedCompiler, KernelError, gist_of
from .pipeline import Compiler, InlinedCompiler

Kernel = Callable[..., Any]
Function = TypeVar("Function", bound=Kernel)

# No reference counting: kernels never allocate, and counting would cost more than their work.
# No fastmath: it drops infinities and reorders sums.
_OPTIONS: dict[str, Any] = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
KERNEL_OPTIONS: Any = {"forceinline": True, "pipeline_class": InlinedCompiler, **_OPTIONS}
_USERS_OPTIONS = {**KERNEL_OPTIONS, "boundscheck": True, "pipeline_class": CheckedCompiler}
#: Numba knows these modules by their identity, and nobody changes them.
_LIBRARIES = {*sys.stdlib_module_names, "numpy", "numba", package.NAME}
_users_kernels: dict[Hashable, Kernel] = {}
_array_types: dict[object, object] = {}


def kernel(function: Function) -> Function:
    """A decorator that lets compiled code call a function.

    A kernel is written in numba's subset of Python. It may call other kernels, and may not allocate
    arrays. It is compiled when a policy that uses it first plays. Python can still call it, slowly,
    for debugging. In a policy's class it is a static method, so it takes no `self`.

    An index out of bounds is an error, and so is a fraction that an integer field would lose, and
    an integer to a negative power: write `2.0**-n`, not `2**-n`. A game uses the values that the
    kernel's globals and modules' attributes have when the game starts.

    Parameters
    ----------
    function : callable
        A plain function, such as the `update` or `choose` of a `KernelPolicy`.

    Returns
    -------
    callable
        The same function.

    Examples
    --------
    >>> import smpy_nonstationary as sn
    >>> @sn.kernel
    ... def move_towards(value, reward, rate):
    ...     return value + rate * (reward - value)
    >>> move_towards(0.5, 1.0, 0.25)
    0.625
    """
    register_jitable(**(KERNEL_OPTIONS if is_ours(function) else _USERS_OPTIONS))(function)
    function.is_kernel = True  # type: ignore[attr-defined]
    return function


def is_ours(function: object) -> bool:
    """Whether this package defines `function`, whatever its name, and all that it wraps."""
    module = str(getattr(function, "__globals__", {}).get("__name__"))
    wrapped = getattr(function, "__wrapped__", None)  # we wrap the host's methods too
    return module.startswith(package.NAME + ".") and (wrapped is None or is_ours(wrapped))


def names_in(code: types.CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from names_in(constant)


class _Snapshot(types.ModuleType):
    """A user's module, with the present values of the attributes that a kernel names."""


def _identity(value: object) -> Hashable:
    if isinstance(value, np.ndarray):
        return value.shape, value.dtype, value.tobytes()
    if isinstance(value, tuple):
        return type(value), *map(_identity, value)
    if isinstance(value, _Snapshot):
        return _identity(tuple(vars(value).items()))
    try:
        hash(value)
    except TypeError:
        return id(value)
    return type(value), value


def _value_now(value: object, names: list[str], within: tuple[object, ...]) -> object:
    """A snapshot of `value` for a kernel that uses `names`. `within` guards against cycles."""
    if any(getattr(value, "py_func", value) is outer for outer in within):
        return value
    if isinstance(value, types.ModuleType) and value.__name__.partition(".")[0] not in _LIBRARIES:
        snapshot = _Snapshot(value.__name__)
        for name in names:
            if hasattr(value, name):
                setattr(snapshot, name, _value_now(getattr(value, name), names, (*within, value)))
        return snapshot
    if isinstance(value, Dispatcher):  # from numba.njit, which would skip our checks
        return copy_of_now(value.py_func, within)
    return as_of_now(value, within) if is_kernel(value) else value


def as_of_now(function: Any, within: tuple[object, ...] = ()) -> Kernel:
    """A copy of a user's kernel, bound to the present values of all that it reads.

    Numba freezes globals when it compiles, so the same function would ignore a later change.
    """
    if is_ours(function) or not is_kernel(function):
        return function
    return copy_of_now(function, within)


def copy_of_now(function: Any, within: tuple[object, ...] = ()) -> Kernel:
    code, space = function.__code__, function.__globals__
    names = list(names_in(code))
    now = functools.partial(_value_now, names=names, within=(*within, function))
    read = {name: now(space[name]) for name in names if name in space}
    enclosed = [now(cell.cell_contents) for cell in function.__closure__ or ()]
    key = code, code.co_filename, _identity((*read.values(), *enclosed, function.__defaults__))
    if key not in _users_kernels:
        modules = {getattr(value, "__name__", "") for value in read.values()}
        if modules & {"random", "numpy.random"} or ("numpy" in modules and "random" in names):
            warnings.warn(
                f"the kernel {function.__qualname__} uses a generator that no seed reaches, so its "
                "results cannot be repeated. Draw with sn.uniform(s.head) or sn.normal(s.head)",
                stacklevel=2,
            )
        cells = tuple(map(types.CellType, enclosed))
        copy = types.FunctionType(code, {**space, **read}, None, function.__defaults__, cells)
        _users_kernels[key] = kernel(copy)
    return _users_kernels[key]


def entry_point(template: Kernel, *state: Records, **kernels: Kernel | None) -> Kernel:
    """Compile `template`, with the given kernels replacing its globals of the same names.

    If all the kernels are ours, it is cached on disk, for each layout of `state`, and it keeps the
    GIL if the template has the attribute `holds_gil`. We do not watch a user's source.
    """
    given = {name: as_of_now(used) for name, used in kernels.items() if used is not None}
    return _compiled(template, tuple(part.dtype for part in state), **given)


@functools.cache
@global_compiler_lock  # so that `running_seconds` leaves this out too
def _compiled(template: Kernel, layout: Hashable, **kernels: Kernel) -> Kernel:
    function = types.FunctionType(template.__code__, {**template.__globals__, **kernels})
    if numba.config.DISABLE_JIT:  # type: ignore[attr-defined]
        return np.errstate(all="ignore")(function)  # the generator overflows on purpose
    names = [f"{used.__module__}.{used.__qualname__}" for used in kernels.values()]
    function.__qualname__ = cache_name(template.__name__, " ".join([str(layout), *names]))
    options: dict[str, Any] = _OPTIONS | {"pipeline_class": Compiler}
    are_ours = all(map(is_ours, (template, *kernels.values())))
    # A user's kernel may never end, and only another thread could then answer Ctrl-C.
    entry = numba.njit(function, nogil=not (are_ours and hasattr(template, "holds_gil")), **options)
    if are_ours:
        keep_on_disk(entry)
    return entry


def _type_of(value: object) -> object:
    """Numba's type, which it takes long to work out for an array of records."""
    if not isinstance(value, np.ndarray):
        return numba.typeof(value)
    key = type(value), value.dtype, value.ndim, value.flags.num
    if key not in _array_types:
        _array_types[key] = numba.typeof(value)
    return _array_types[key]


def bind(entry: Kernel, arrays: tuple[object, ...], *examples: object) -> Kernel:
    """`entry` with its first arguments fixed, for later ones of exactly the types of `examples`.

    This skips numba's dispatch, which on record arrays costs ten times the call itself.
    """
    if hasattr(entry, "compile"):
        try:
            entry = entry.compile(tuple(map(_type_of, (*arrays, *examples))))
        except numba.core.errors.NumbaError as error:
            raise KernelError(gist_of(error)) from None
    return functools.partial(entry, *arrays)


def is_kernel(function: object) -> bool:
    return getattr(function, "is_kernel", False) is True
