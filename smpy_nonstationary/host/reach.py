"""Finds all that a user's policy, environment or function can reach: its data, and its code.

Users do not declare the generators and the data that their code uses, but results depend on both.
"""

import contextlib
import dataclasses
import functools
import hashlib
import inspect
import pickle
import random
import re
import sys
import types
from collections.abc import Iterable

import joblib
import numpy as np

from ..kernels.compiler import names_in
from ..utils import package
from .modules import HOST

Generator = np.random.BitGenerator | np.random.RandomState | random.Random

_NOTES = ("__dict__", "__weakref__", "__slotnames__", "__module__", "__firstlineno__", "_abc_impl")
#: Caches that our classes keep, also in a user's subclass. They are no part of a digest.
_CACHES = ("_recent", "_whole", "profile", "_known_jumps", "_bindings", "__cachedstr__", "_key")


def _is_library(module: str | None) -> bool:
    name = str(module).partition(".")[0]
    if name in sys.stdlib_module_names or name in (HOST, package.NAME):
        return True
    file = getattr(sys.modules.get(name), "__file__", None)
    return name != "__main__" and isinstance(file, str) and package.is_library_file(file)


class Reach:
    """A walk from some objects, in an order that is the same in every process."""

    def __init__(self, roots: Iterable[object], classes: Iterable[type] = ()) -> None:
        """The modules of `classes` count as the user's, even if they are installed."""
        self._modules = {cls.__module__ for cls in classes}
        #: Everything met, repeats included. A container comes before its contents.
        self.found: list[object] = []
        seen: set[int] = set()
        pending = list(roots)[::-1]
        while pending:
            self.found.append(value := pending.pop())
            if id(value) not in seen:
                seen.add(id(value))
                pending += reversed(self.parts_of(value) or ())

    def is_users(self, value: object) -> bool:
        is_module = isinstance(value, types.ModuleType)
        module = getattr(value, "__name__" if is_module else "__module__", None)
        return module in self._modules or not _is_library(module)

    def parts_of(self, value: object) -> list[object] | None:
        """None for a value that the walk does not enter."""
        match value:
            case str() | float() | int() | None:
                return None
            case dict():
                return [part for pair in value.items() for part in pair]
            case list() | tuple():
                return list(value)
            case np.ndarray() if value.dtype == object:
                return list(value.flat)
            case functools.partial():
                return [value.func, value.args, value.keywords]
            case types.MethodType():
                return [value.__func__, value.__self__]
            case types.BuiltinMethodType():
                return [value.__self__, value.__name__]
            case staticmethod() | classmethod():
                return [value.__func__]
            case functools.cached_property():
                return [value.func]
            case property():
                return [value.fget]
            case np.random.Generator():
                return [value.bit_generator]
            case types.FunctionType():
                return self._used_by(value) if self.is_users(value) else None
            case type() if self.is_users(value):
                own = (v for name, v in sorted(vars(value).items()) if not _is_bookkeeping(name))
                return [*own, *value.__bases__]
            case type() | types.ModuleType():
                return None
        if hasattr(type(value), "rvs") and hasattr(value, "kwds"):  # a frozen law of SciPy's
            return [getattr(value, name) for name in ("args", "kwds", "random_state")] + [
                value.dist.name  # type: ignore[attr-defined]
            ]
        kind = type(value)
        is_record = dataclasses.is_dataclass(kind) or kind is types.SimpleNamespace
        if is_record or self.is_users(kind) or kind.__module__.startswith(HOST):
            return [kind, *_state_of(value)]
        if hasattr(kind, "_wrapped"):  # a policy of ours, which may hold the user's
            return kind._wrapped(value)
        wrapped = getattr(value, "__dict__", {}).get("__wrapped__")  # by a library's decorator
        return [wrapped] if wrapped and self.is_users(wrapped) else None

    def _used_by(self, function: types.FunctionType) -> list[object]:
        names = list(names_in(function.__code__))
        used = [function.__globals__[name] for name in names if name in function.__globals__]
        used += [*(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values()]
        with contextlib.suppress(ValueError):  # a cell that is not filled yet
            used += [cell.cell_contents for cell in function.__closure__ or ()]
        entered = set()
        for module in filter(inspect.ismodule, used):  # also those that this loop adds
            if self.is_users(module) and module not in entered:
                entered.add(module)
                used += [vars(module)[name] for name in names if name in vars(module)]
        return [*used, function.__code__]


def _state_of(value: object) -> list[object]:
    """The state that `copy` would use. Unlike `vars`, it covers slots and built-in bases."""
    try:
        state = list(value.__reduce_ex__(4)[1:3])
    except (TypeError, pickle.PicklingError):
        state = [getattr(value, "__dict__", None)]
    return [
        {k: v for k, v in part.items() if k not in _CACHES} if isinstance(part, dict) else part
        for part in state
    ]


def _is_bookkeeping(name: str) -> bool:
    """Whether Python itself adds this class attribute. Some appear only after a copy."""
    return name in _NOTES or name.startswith(("__dataclass", "__annotat"))


def digest_of(roots: list[object], classes: Iterable[type] = ()) -> str:
    """A digest of the data and the code that users' objects reach, the same in every process."""
    reach, digest = Reach(roots, classes), hashlib.sha256()
    for value in reach.found:
        parts = reach.parts_of(value)
        content = _leaf(value) if parts is None else len(parts)
        digest.update(f"{type(value).__name__} {content};".encode(errors="replace"))
    return digest.hexdigest()


def _leaf(value: object) -> object:
    if isinstance(value, types.CodeType):
        return value.co_code, value.co_names, list(map(_leaf, value.co_consts))
    if isinstance(value, set | frozenset):
        return sorted(str(_leaf(item)) for item in value)
    if isinstance(value, str | int | float | None):
        return repr(value)
    if isinstance(value, Generator):  # it is seeded anew
        return ""
    if hasattr(value, "__name__"):  # a library's module, class or function
        return getattr(value, "__module__", ""), value.__name__
    if type(value).__module__.startswith(package.NAME):
        return re.sub(r" at 0x\w+", "", repr(value))
    try:
        return joblib.hash(value)
    except (pickle.PicklingError, TypeError, AttributeError, RuntimeError):  # a lock, or a file
        return ""
