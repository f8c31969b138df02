"""Sends a call to a worker process together with the user's code and values, as they are now.

A worker that imported the user's modules itself would miss a changed global or a reload. So their
classes, functions and modules are pickled by value. A call that imports one there is discarded.
"""

import functools
import io
import pickle
import random
import sys
import uuid
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from types import FunctionType, ModuleType
from typing import Any

import cloudpickle
import numpy as np

from .package import HOST, NAME, is_library_file, package_digest

_THIS_PROCESS = uuid.uuid4()
_IMPORT_MACHINERY = ("__builtins__", "__loader__", "__name__", "__spec__")
#: The user's modules that this process has loaded as a worker, and dropped again.
_dropped: list[str] = []


@dataclass
class NotSent:
    """A worker's answer to a call that it cannot make just as the sender would."""

    reason: str


class _Rebuilt:
    """Unpickles by a recipe such as `__reduce__` returns."""

    def __init__(self, *recipe: object) -> None:
        self._recipe = recipe

    def __reduce__(self) -> tuple[object, ...]:
        return self._recipe


def global_generators() -> list[object]:
    """The generators behind `random` and `np.random`."""
    draws: list[Any] = [random.random, np.random.random]
    return [draw.__self__ for draw in draws]


def _is_users(space: Mapping[str, object]) -> bool:
    """Whether these are the globals of a Python source file that is not installed."""
    file = str(space.get("__file__"))
    return file.endswith(".py") and _package_of(space) != HOST and not is_library_file(file)


def _package_of(space: Mapping[str, object]) -> str:
    return str(space.get("__name__")).partition(".")[0]


class _Pickler(cloudpickle.Pickler):
    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        self._generators = list(map(id, global_generators()))
        self._modules: dict[int, _Rebuilt] = {}
        self._policies_packages: set[str] = set()

    def reducer_override(self, value: object) -> object:
        if id(value) in self._generators:  # seeding would never reach a copy
            return list.pop, (_Rebuilt(global_generators, ()), self._generators.index(id(value)))
        if isinstance(value, ModuleType) and self._travels(vars(value)):
            state = {k: v for k, v in vars(value).items() if k not in _IMPORT_MACHINERY}
            return list.pop, ([self._copy_of(vars(value))],), state
        if not isinstance(value, type | FunctionType):
            return NotImplemented
        if hasattr(value, "startGame"):  # a policy is the user's, even if it is installed
            self._policies_packages |= {value.__module__.partition(".")[0]} - {NAME, HOST}
        recipe = self._recipe_of(value)
        if recipe is NotImplemented or len(recipe) == 2:  # it is pickled by name
            return recipe
        make, (*arguments,), *rest = recipe
        if isinstance(value, type):
            arguments[-2] = None  # with this id, cloudpickle would overwrite an earlier copy
        else:  # a function and its module share their globals, as they do here
            arguments[1] = _Rebuilt(vars, (self._copy_of(value.__globals__),))
        return make, tuple(arguments), *rest

    def _travels(self, space: Mapping[str, object]) -> bool:
        return _is_users(space) or _package_of(space) in self._policies_packages

    def _recipe_of(self, value: type | FunctionType) -> Any:
        module = sys.modules.get(value.__module__)
        if module is None or not self._travels(vars(module)):
            return super().reducer_override(value)
        cloudpickle.register_pickle_by_value(module)
        try:
            return super().reducer_override(value)
        finally:
            cloudpickle.unregister_pickle_by_value(module)

    def _copy_of(self, space: dict[str, object]) -> _Rebuilt:
        """A module that starts empty, so that modules and functions may refer to each other."""
        name = str(space.get("__name__"))
        if self._travels(space):
            name = f"sent:{name}"  # numba would import a kernel's module by its true name
        origin = {key: space.get(key) for key in ("__package__", "__file__")}
        return self._modules.setdefault(id(space), _Rebuilt(ModuleType, (name,), origin))


def packed(call: Callable[[], object]) -> Callable[[], object]:
    """A picklable version of `call`, which returns the same answer or `NotSent`."""
    try:
        _Pickler(buffer := io.BytesIO()).dump(call)
    except Exception as error:
        return functools.partial(NotSent, str(error))
    sender = _THIS_PROCESS, package_digest(), sys.path
    return functools.partial(_call_in_worker, buffer.getvalue(), *sender)


def _drop_users_modules() -> int:
    """Unload the user's modules. Returns how many this process has unloaded in all."""
    for name, module in list(sys.modules.items()):
        is_main = name in ("__main__", "__mp_main__")
        if isinstance(module, ModuleType) and not is_main and _is_users(vars(module)):
            _dropped.append(name)
            sys.modules.pop(name, None)
    return len(_dropped)


def _call_in_worker(pickled: bytes, sender: uuid.UUID, digest: str, path: list[str]) -> object:
    if sender == _THIS_PROCESS:  # a cluster of threads
        return pickle.loads(pickled)()
    if digest != package_digest():
        return NotSent(f"they have another version of {NAME}")
    sys.path += [folder for folder in path if folder not in sys.path]  # so that imports are noticed
    before = _drop_users_modules()
    try:
        answer = pickle.loads(pickled)()
    except Exception as error:  # the sender repeats the call, and so sees a real error
        answer = NotSent(str(error))
    if _drop_users_modules() > before:
        return NotSent(f"it would import your module {_dropped[before]} anew")
    return answer
