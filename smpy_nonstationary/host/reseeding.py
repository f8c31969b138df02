"""Seeds every generator that a user's code can reach, so that no repetition repeats another."""

import contextlib
import copy
import io
import pickle
import random
from collections.abc import Iterator
from typing import Any, ClassVar, TypeGuard, TypeVar

import cloudpickle
import numpy as np

from ..kernels.streams import seeded_globals
from .entries import users_classes
from .reach import Generator, Reach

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


class Kept(list[Any]):
    """Things that can be made again. They stay behind when their owner is sent to a worker."""

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return Kept, ()


class SentToWorkers:
    """A dataclass whose policy, in a worker, uses that worker's `random` and `np.random`.

    After `from random import randrange`, a class that travels by value would take along a copy
    of the global generator, which seeding would never reach.
    """

    __dataclass_fields__: ClassVar[dict[str, Any]]

    def __reduce__(self) -> tuple[Any, ...]:
        buffer = io.BytesIO()
        _Pickler(buffer).dump({name: getattr(self, name) for name in self.__dataclass_fields__})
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


def reseeded_copy(original: Copied, key: int) -> Copied:
    """A deep copy, with new seeds in the generators that it holds."""
    copies: dict[int, Any] = {}
    fresh = copy.deepcopy(original, copies)
    for number, generator in enumerate(filter(_is_private_generator, copies.values())):
        _reseed(generator, key, number)
    return fresh


def _held_by(owner: object) -> list[Generator]:
    values = getattr(owner, "__dict__", {}).values()
    held = (v.bit_generator if isinstance(v, np.random.Generator) else v for v in values)
    return list(filter(_is_private_generator, held))


def _global_states() -> bytes:
    return pickle.dumps((random.getstate(), np.random.get_state()))


@contextlib.contextmanager
def seeding_new_generators(owner: object, key: int) -> Iterator[None]:
    """Seed those that it makes meanwhile, unless it seeds them from `np.random` or `random`."""
    earlier, states = _held_by(owner), _global_states()
    yield
    made = [new for new in _held_by(owner) if not any(new is old for old in earlier)]
    if made and states == _global_states():
        for number, generator in enumerate(made):
            _reseed(generator, key, number, 1)


def shared_generators(owner: object) -> list[Generator]:
    """Those that it uses, among them the ones of a module or a class, which a copy would share."""
    classes = users_classes([type(owner), owner])
    found = filter(_is_private_generator, Reach([*classes, owner], classes).found)
    return list({id(generator): generator for generator in found}.values())


@contextlib.contextmanager
def reseeded(generators: list[Generator], key: int) -> Iterator[None]:
    """Seed these, `np.random` and `random` for a while."""
    with seeded_globals(key), contextlib.ExitStack() as restore:
        for number, generator in enumerate(generators):
            restore.callback(_set_state, generator, _reseed(generator, key, number))
        yield
