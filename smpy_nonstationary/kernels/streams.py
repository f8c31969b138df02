"""Keyed randomness: every stream is a function of (seed, environment, repetition, role)."""

import contextlib
import enum
import functools
import random
import threading
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..utils.arrays import Keys
from .generator import scramble

_globals_in_use = threading.RLock()


class Role(enum.IntEnum):
    NOISE = 0
    POLICY = 1
    GLOBALS = 2  # np.random and random while a policy is stepped in Python
    SETUP = 3  # the same two while a policy or an environment is built
    ENVIRONMENT = 4  # the generators that a user's environment holds
    ENVIRONMENT_GLOBALS = 5  # those of its module or class
    INSTANCE = 6  # the draw of a random problem
    DELAYS = 7


class Streams(NamedTuple):
    seed: int
    environment: int

    def keys(self, role: Role, repetitions: range) -> Keys:
        """One key for each repetition. No two are equal, as `scramble` is a bijection."""
        numbers = np.arange(repetitions.start, repetitions.stop, dtype=np.uint64)
        return scramble(_first_key(self, role) + numbers)

    def key(self, role: Role, repetition: int = 0) -> int:
        return int(self.keys(role, range(repetition, repetition + 1))[0])


@functools.lru_cache(maxsize=256)
def _first_key(streams: Streams, role: Role) -> np.uint64:
    sequence = np.random.SeedSequence(streams.seed, spawn_key=(streams.environment, int(role)))
    return np.uint64(sequence.generate_state(1, np.uint64)[0])


def fresh_key() -> int:
    """A key drawn from `np.random`, which is what the host and its users seed."""
    return int(np.random.randint(2**64, dtype=np.uint64))


def key_of_seed(seed: int) -> int:
    return int(np.random.SeedSequence(seed).generate_state(1, np.uint64)[0])


def seed_globals(key: int) -> None:
    """For use inside `seeded_globals`, which restores them."""
    # The extra word keeps the two Mersenne twisters from producing the same numbers.
    np.random.seed([key & 0xFFFFFFFF, key >> 32, 1])
    random.seed(key)


@contextlib.contextmanager
def seeded_globals(key: int) -> Iterator[None]:
    """Seed `np.random` and `random`, and restore them afterwards. A lock serialises threads."""
    with _globals_in_use:
        numpy_state, python_state = np.random.get_state(), random.getstate()
        seed_globals(key)
        try:
            yield
        finally:
            np.random.set_state(numpy_state)
            random.setstate(python_state)
