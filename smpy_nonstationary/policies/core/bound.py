"""A policy's steps, compiled for its kernels and bound to the arrays of its present state."""

import functools
import threading
from collections.abc import Callable, Mapping

import numpy as np

from ...kernels.compiler import Kernel, bind, entry_point
from ...kernels.generator import SOURCE
from ...utils.arrays import Booleans, Floats
from . import stepping
from .state import State

_MASK = np.zeros(1, dtype=bool)


class BoundSteps:
    """A cache that is not pickled. Each step is compiled at its first use."""

    def __init__(
        self, state: State, kernels: Mapping[str, Kernel | None], has_python_indexes: bool
    ) -> None:
        self.state, self._kernels = state, kernels
        self.has_python_indexes = has_python_indexes
        #: The number of rewards, in all, that the state has room for.
        self.capacity = 0

    def _bound(self, step: Kernel, *examples: object, **replaced: Kernel) -> Kernel:
        kernels = {**self._kernels, **replaced}
        used = {name: kernels[name] for name in kernels if name in step.__code__.co_names}
        return bind(entry_point(step, *self.state, **used), self.state, *examples)

    @functools.cached_property
    def choose(self) -> Callable[[], int]:
        return self._bound(stepping.step_choose)

    @functools.cached_property
    def choose_among(self) -> Callable[[Booleans], int]:
        return self._bound(stepping.step_choose_among, _MASK)

    @functools.cached_property
    def choose_by_stored_indexes(self) -> Callable[[Booleans], int]:
        return self._bound(stepping.step_choose_among, _MASK, arm_index=stepping.stored_index)

    @functools.cached_property
    def observe(self) -> Callable[[int, int, float], int]:
        return self._bound(stepping.step_observe, 0, 0, 0.0)

    @functools.cached_property
    def compute_indexes(self) -> Callable[[int, int], None]:
        return self._bound(stepping.step_indexes, 0, 0)

    @functools.cached_property
    def fill_uniform(self) -> Callable[[Floats], None]:
        source = self.state.head["rng"].view(SOURCE)  # so that one compilation serves all policies
        return bind(entry_point(stepping.fill_uniform), (source,), np.zeros(1))

    @functools.cached_property
    def unanswered(self) -> list[memoryview]:
        """The head's and the arms' field `unanswered`. Memoryviews are faster than arrays."""
        return [part["unanswered"].data for part in self.state[:2]]

    @functools.cached_property
    def last_probability(self) -> memoryview:
        """The head's field `last_probability`, which the Exp3 policies have."""
        return self.state.head["last_probability"].data

    @functools.cached_property
    def of_this_thread(self) -> threading.local:
        return threading.local()
