"""Turns plain functions into machine code.

A *kernel* is a small function that is always inlined into its caller. An *entry point* is what
Python calls; only entry points are cached on disk.
"""

import functools
import hashlib
import types
import weakref
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import numba
import numpy as np
from numba.extending import register_jitable

Function = TypeVar("Function", bound=Callable[..., Any])

# No reference counting: kernels never allocate, and counting would cost more than their work.
# No fastmath: it drops infinities and reorders sums.
_OPTIONS: dict[str, Any] = {"_nrt": False, "error_model": "numpy"}
_PACKAGE = __name__.partition(".")[0]
_registered: weakref.WeakSet[Callable[..., Any]] = weakref.WeakSet()


def kernel(function: Function) -> Function:
    """Let compiled code call `function`. Python can still call it, slowly, for debugging.

    A kernel is numba's subset of Python, and may not allocate arrays.
    """
    register_jitable(forceinline=True, **_OPTIONS)(function)
    function.is_kernel = True  # type: ignore[attr-defined]
    _registered.add(function)
    return function


def is_ours(function: Any) -> bool:
    """Whether this package defines `function`, whatever name it was given."""
    return str(getattr(function, "__globals__", {}).get("__name__")).startswith(_PACKAGE + ".")


@functools.cache
def source_digest() -> str:
    """Changes with any kernel's source. Numba itself watches only an entry point's own file."""
    sources = (path.read_bytes() for path in sorted(Path(__file__).parents[1].rglob("*.py")))
    return hashlib.sha256(b"".join(text for text in sources if b"kernel" in text)).hexdigest()


def _register_again(function: Any) -> None:
    """A user's kernel that travelled to a worker by value is a new function to numba."""
    if getattr(function, "is_kernel", False) and function not in _registered:
        kernel(function)
        for name in function.__code__.co_names:
            _register_again(function.__globals__.get(name))
        for cell in function.__closure__ or ():
            _register_again(cell.cell_contents)


@functools.cache
def entry_point(template: Callable[..., Any], **kernels: Any) -> Callable[..., Any]:
    """Compile `template`, with the given kernels standing for its globals of the same names.

    The result releases the GIL. It is cached on disk unless a kernel comes from outside the
    package, whose source we do not watch.
    """
    function = types.FunctionType(template.__code__, {**template.__globals__, **kernels})
    if numba.config.DISABLE_JIT:  # type: ignore[attr-defined]
        return np.errstate(all="ignore")(function)  # the generator overflows on purpose
    kernels = {name: used for name, used in kernels.items() if used is not None}
    for used in kernels.values():
        _register_again(used)
    names = [f"{used.__module__}.{used.__qualname__}" for used in kernels.values()]
    key = hashlib.sha256(" ".join([source_digest(), *names]).encode()).hexdigest()[:16]
    function.__qualname__ = f"{template.__name__}_{key}"  # numba names its cache files by this
    compile_with = functools.partial(
        numba.njit, function, nogil=True, no_cfunc_wrapper=True, **_OPTIONS
    )
    try:
        return compile_with(cache=all(map(is_ours, (template, *kernels.values()))))
    except RuntimeError:  # no folder for the cache is writable
        return compile_with(cache=False)


def bind(entry: Any, arrays: tuple[Any, ...], *examples: Any) -> Callable[..., Any]:
    """`entry` with its first arguments fixed, for later ones of exactly the types of `examples`.

    This skips numba's dispatch, which on record arrays costs ten times the call itself.
    """
    if hasattr(entry, "compile"):
        entry = entry.compile(tuple(numba.typeof(value) for value in (*arrays, *examples)))
    return functools.partial(entry, *arrays)
