"""Seeds every generator that a user's code can reach, so that no repetition repeats another."""

import contextlib
import copy
import functools
import inspect
import pickle
import random
from collections.abc import Callable, Iterator
from types import CodeType
from typing import Any, TypeGuard, TypeVar

import numpy as np

from ..kernels.compiler import names_in
from ..kernels.streams import seed_globals, seeded_globals
from ..utils.sending import global_generators
from .entries import users_classes
from .reach import Generator, Reach

Copied = TypeVar("Copied")


class Kept(list[Any]):
    """A cache that is not pickled or copied."""

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return Kept, ()


def _reseed(generator: Generator, *entropy: int) -> Callable[[], object]:
    """Seed a generator, and return a function that restores its state."""
    seed = np.random.SeedSequence(entropy)
    if isinstance(generator, random.Random):
        undo = functools.partial(generator.setstate, generator.getstate())
        generator.seed(seed.generate_state(4).tobytes())
    elif isinstance(generator, np.random.RandomState):
        undo = functools.partial(generator.set_state, before := generator.get_state(False))
        generator.set_state(before | getattr(np.random, before["bit_generator"])(seed).state)
    else:  # its children by `spawn` come from the seed, and not from the state
        restore = generator.__setstate__  # type: ignore[attr-defined]
        undo = functools.partial(restore, generator.__getstate__())
        restore(type(generator)(seed).__getstate__())
    return undo


def _is_private_generator(value: object) -> TypeGuard[Generator]:
    can_be_seeded = isinstance(value, Generator) and not isinstance(value, random.SystemRandom)
    return can_be_seeded and not any(value is generator for generator in global_generators())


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
    """Seed the generators that `owner` makes here, unless it draws from a global generator."""
    earlier, states = _held_by(owner), _global_states()
    yield
    made = [new for new in _held_by(owner) if not any(new is old for old in earlier)]
    if made and states == _global_states():
        for number, generator in enumerate(made):
            _reseed(generator, key, number, 1)


def _reached_by(owner: object) -> list[object]:
    classes = users_classes([type(owner), owner])
    return Reach([*classes, owner], classes).found


def shared_generators(owner: object) -> list[Generator]:
    """The generators that `owner` uses, including those of its module or class."""
    found = filter(_is_private_generator, _reached_by(owner))
    return list({id(generator): generator for generator in found}.values())


def uses_random_numbers(owner: object) -> bool:
    """Whether the user's code in `owner` uses a name, a keyword or a module with "random" in it."""
    for value in _reached_by(owner):
        names = [getattr(value, "__name__" if inspect.ismodule(value) else "__module__", "")]
        if isinstance(value, CodeType):  # the keywords of a call are a constant tuple
            names = [*names_in(value), *(c for c in value.co_consts if isinstance(c, tuple))]
        if "random" in str(names):
            return True
    return False


def seed_again(generators: list[Generator], key: int) -> None:
    """For use inside `reseeded`. It gives the same seeds, and spares the saving of the states."""
    seed_globals(key)
    for number, generator in enumerate(generators):
        _reseed(generator, key, number)


@contextlib.contextmanager
def reseeded(generators: list[Generator], key: int = 0) -> Iterator[None]:
    """Seed these generators, `np.random` and `random`, and restore them afterwards."""
    with seeded_globals(key), contextlib.ExitStack() as restore:
        for number, generator in enumerate(generators):
            restore.callback(_reseed(generator, key, number))
        yield
