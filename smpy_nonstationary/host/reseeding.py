"""Seeds every generator that a user's policy can reach, so that no repetition repeats another."""

import contextlib
import copy
import io
import pickle
import random
import types
from collections.abc import Iterator
from typing import Any, TypeGuard, TypeVar

import cloudpickle
import numpy as np

from ..kernels.compiler import names_in
from ..kernels.streams import Role, Streams, seeded_globals
from .entries import users_classes
from .protocols import KeyedPolicy

Generator = np.random.BitGenerator | np.random.RandomState | random.Random
Copied = TypeVar("Copied")


def _global_generator(number: int) -> Generator:
    function: Any = (random.random, np.random.random)[number]
    return function.__self__


class _Pickler(cloudpickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        for number in (0, 1):
            if value is _global_generator(number):
                return _global_generator, (number,)
        return super().reducer_override(value)


def _rebuilt(cls: type, pickled: bytes) -> Any:
    return cls(**pickle.loads(pickled))


class SentToWorkers:
    """A dataclass whose policy, in a worker, uses that worker's `random` and `np.random`.

    After `from random import randrange`, a class that travels by value would take along a copy
    of the global generator, which seeding would never reach.
    """

    def __reduce__(self) -> tuple[Any, ...]:
        buffer = io.BytesIO()
        _Pickler(buffer).dump(vars(self))
        return _rebuilt, (type(self), buffer.getvalue())


def _set_state(generator: Generator, state: Any) -> None:
    if isinstance(generator, np.random.BitGenerator):
        generator.state = state
    elif isinstance(generator, random.Random):
        generator.setstate(state)
    else:
        generator.set_state(state)


def _reseed(generator: Generator, *entropy: int) -> Any:
    """Returns the state that it had."""
    seed = np.random.SeedSequence(entropy)
    if isinstance(generator, random.Random):
        before: Any = generator.getstate()
        generator.seed(seed.generate_state(4).tobytes())
        return before
    before = generator.get_state(False) if hasattr(generator, "get_state") else generator.state
    _set_state(generator, before | getattr(np.random, before["bit_generator"])(seed).state)
    return before


def _is_private_generator(value: object) -> TypeGuard[Generator]:
    is_global = value is _global_generator(0) or value is _global_generator(1)
    return isinstance(value, Generator) and not (
        is_global or isinstance(value, random.SystemRandom)
    )


def copy_for_repetition(policy: Copied, streams: Streams, repetition: int) -> Copied:
    """A deep copy, with new seeds in the generators that it holds."""
    copies: dict[int, Any] = {}
    fresh = copy.deepcopy(policy, copies)
    key = streams.key(Role.POLICY, repetition)
    for number, generator in enumerate(filter(_is_private_generator, copies.values())):
        _reseed(generator, key, number)
    if isinstance(fresh, KeyedPolicy):
        fresh.seed_next_game(key)
    return fresh


def _reached_from(value: object, modules: set[str], seen: dict[int, Any]) -> None:
    """Note in `seen` the globals, closures and class attributes that code of `modules` uses."""
    if id(value) in seen:
        return
    seen[id(value)] = value
    held: list[Any] = []
    if isinstance(value, type) and value.__module__ in modules:
        held = [attribute for _, attribute in sorted(vars(value).items())]
    elif isinstance(value, types.FunctionType) and value.__module__ in modules:
        held = [value.__globals__.get(name) for name in names_in(value.__code__)]
        held += [*(value.__defaults__ or ()), *(value.__kwdefaults__ or {}).values()]
        with contextlib.suppress(ValueError):  # a cell that is not filled yet
            held += [cell.cell_contents for cell in value.__closure__ or ()]
    elif isinstance(value, np.random.Generator):
        held = [value.bit_generator]
    elif isinstance(value, types.MethodType | types.BuiltinMethodType):
        held = [value.__self__]
    elif isinstance(value, staticmethod | classmethod):
        held = [value.__func__]
    for part in held:
        _reached_from(part, modules, seen)


@contextlib.contextmanager
def seeded_for(policy: object, streams: Streams, repetition: int) -> Iterator[None]:
    """Seed the global generators, and those of the policy's module or class, for a while."""
    classes, key = users_classes(policy), streams.key(Role.GLOBALS, repetition)
    reached: dict[int, Any] = {}
    for cls in classes:
        _reached_from(cls, {other.__module__ for other in classes}, reached)
    with seeded_globals(key), contextlib.ExitStack() as restore:
        for number, generator in enumerate(filter(_is_private_generator, reached.values())):
            restore.callback(_set_state, generator, _reseed(generator, key, number))
        yield
