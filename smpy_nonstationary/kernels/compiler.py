"""Turns plain functions into machine code.

A *kernel* is a small function that is always inlined into its caller. An *entry point* is what
Python calls; only entry points are cached on disk.
"""

import functools
import types
import warnings
from collections.abc import Callable, Hashable, Iterator
from typing import Any, TypeVar

import numba
import numpy as np
from numba.core.compiler_lock import global_compiler_lock
from numba.extending import register_jitable

from ..utils import package
from .cache import cache_name, keep_on_disk

Function = TypeVar("Function", bound=Callable[..., Any])

# No reference counting: kernels never allocate, and counting would cost more than their work.
# No fastmath: it drops infinities and reorders sums.
_OPTIONS: dict[str, Any] = {"_nrt": False, "error_model": "numpy"}
_users_kernels: dict[Any, Callable[..., Any]] = {}


def kernel(function: Function) -> Function:
    """A decorator that lets compiled code call a function.

    A kernel is written in numba's subset of Python. It may call other kernels, and may not allocate
    arrays. It is compiled when a policy that uses it first plays. Python can still call it, slowly,
    for debugging. In a class, put `@staticmethod` above this decorator.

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
    register_jitable(forceinline=True, **_OPTIONS)(function)
    function.is_kernel = True  # type: ignore[attr-defined]
    return function


def is_ours(function: Any) -> bool:
    """Whether this package defines `function`, whatever its name, and all that it wraps."""
    module = str(getattr(function, "__globals__", {}).get("__name__"))
    wrapped = getattr(function, "__wrapped__", None)  # we wrap the host's methods too
    return module.startswith(package.NAME + ".") and (wrapped is None or is_ours(wrapped))


def names_in(code: types.CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from names_in(constant)


def _identity(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return value.shape, value.dtype, value.tobytes()
    if isinstance(value, tuple):
        return tuple(map(_identity, value))
    return type(value), value if isinstance(value, Hashable) else id(value)


def as_of_now(function: Any) -> Any:
    """A user's kernel, as one function for each state of the globals that it reads.

    Numba freezes globals when it compiles, so the same function would ignore a later change.
    """
    if is_ours(function) or not is_kernel(function):
        return function
    code, space = function.__code__, function.__globals__
    names = [name for name in names_in(code) if space.get(name, function) is not function]
    read = {name: as_of_now(space[name]) for name in names}
    enclosed = [as_of_now(cell.cell_contents) for cell in function.__closure__ or ()]
    key = code, _identity((*read.values(), *enclosed, function.__defaults__))
    if key not in _users_kernels:
        modules = {getattr(value, "__name__", "") for value in read.values()}
        if modules & {"random", "numpy.random"} or (
            "numpy" in modules and "random" in code.co_names
        ):
            warnings.warn(
                f"the kernel {function.__qualname__} uses a generator that no seed reaches, so its "
                "results cannot be repeated. Draw with uniform(s.head) or normal(s.head)",
                stacklevel=2,
            )
        cells = tuple(map(types.CellType, enclosed))
        copy = types.FunctionType(code, {**space, **read}, None, function.__defaults__, cells)
        _users_kernels[key] = kernel(copy)
    return _users_kernels[key]


def entry_point(template: Callable[..., Any], *state: Any, **kernels: Any) -> Callable[..., Any]:
    """Compile `template`, with the given kernels standing for its globals of the same names.

    The result releases the GIL, unless the template has the attribute `holds_gil`. It is cached
    on disk unless a kernel comes from outside the package, whose source we do not watch. Each
    layout of `state` gets cache files of its own.
    """
    given = {name: as_of_now(used) for name, used in kernels.items() if used is not None}
    return _compiled(template, tuple(part.dtype for part in state), **given)


@functools.cache
@global_compiler_lock  # so that `running_seconds` leaves this out too
def _compiled(template: Callable[..., Any], layout: Any, **kernels: Any) -> Callable[..., Any]:
    function = types.FunctionType(template.__code__, {**template.__globals__, **kernels})
    if numba.config.DISABLE_JIT:  # type: ignore[attr-defined]
        return np.errstate(all="ignore")(function)  # the generator overflows on purpose
    names = [f"{used.__module__}.{used.__qualname__}" for used in kernels.values()]
    function.__qualname__ = cache_name(template.__name__, " ".join([str(layout), *names]))
    options: dict[str, Any] = _OPTIONS | {"no_cfunc_wrapper": True}
    entry = numba.njit(function, nogil=not hasattr(template, "holds_gil"), **options)
    if all(map(is_ours, (template, *kernels.values()))):
        keep_on_disk(entry)
    return entry


def bind(entry: Any, arrays: tuple[Any, ...], *examples: Any) -> Callable[..., Any]:
    """`entry` with its first arguments fixed, for later ones of exactly the types of `examples`.

    This skips numba's dispatch, which on record arrays costs ten times the call itself.
    """
    if hasattr(entry, "compile"):
        entry = entry.compile(tuple(numba.typeof(value) for value in (*arrays, *examples)))
    return functools.partial(entry, *arrays)


def is_kernel(function: object) -> bool:
    return getattr(function, "is_kernel", False) is True


def gist_of(error: Exception) -> str:
    """Numba's innermost complaint, out of its dozens of lines."""
    lines = [line.strip() for line in str(error).splitlines() if line.strip()]
    after = [n + 1 for n, line in enumerate(lines[:-1]) if "Failed in nopython mode" in line]
    gist = lines[after[-1]] if after else "".join(lines[:1])
    return f"{type(error).__name__}: {gist[:200]}"
