"""The base class of policies that play the arm with the largest index."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from ...host.classes import IndexPolicy
from ...utils.arguments import refusal
from ...utils.arrays import Booleans, Floats, Integers
from . import stepping
from .base import KernelPolicy


class KernelIndexPolicy(KernelPolicy, IndexPolicy):
    """A `KernelPolicy` with the kernel `arm_index(s, arm)` in place of `choose`.

    Ties are broken uniformly at random. `index` is on the scale of the rescaled rewards.
    """

    _BOUND = (*KernelPolicy._BOUND, "_indexes", "_fill_uniform")

    @property
    def index(self) -> Floats:
        """As of the last `choice` or `computeAllIndex`."""
        indexes: Floats = self.state.arms["index"]
        return indexes

    @index.setter
    def index(self, values: Any) -> None:
        self.state.arms["index"] = values

    def computeIndex(self, arm: int) -> float:
        arm = self._checked_arm(arm)
        self._indexes(arm, arm + 1)
        return float(self.index[arm])

    def computeAllIndex(self) -> None:
        if self.overrides("computeIndex"):
            self.index = [self.computeIndex(arm) for arm in range(self.nbArms)]
        else:
            self._indexes(0, self.nbArms)

    def choiceWithRank(self, rank: int = 1) -> int:
        if rank == 1:
            return self.choice()
        return int(self._ranked("rank", rank)[rank - 1])

    def choiceMultiple(self, nb: int = 1) -> Integers:
        return self._ranked("nb", nb)[:nb]

    def estimatedOrder(self) -> Integers:
        """The arms by increasing index."""
        return self._ranked("nb", 1)[::-1]

    def _ranked(self, name: str, needed: int) -> Integers:
        """The arms by decreasing index, with ties broken by the policy's own generator."""
        if not 1 <= needed <= self.nbArms:
            raise refusal(name, needed, f"from 1 to {self.nbArms}")
        self.computeAllIndex()
        tie_breakers = np.empty(self.nbArms)
        self._fill_uniform(tie_breakers)
        return np.lexsort((tie_breakers, -self.index))

    @functools.cached_property
    def _fill_uniform(self) -> Callable[[Floats], None]:
        return self._bound(stepping.step_fill_uniform, np.zeros(1))

    @functools.cached_property
    def _indexes(self) -> Callable[[int, int], None]:
        return self._bound(stepping.step_indexes, 0, 0, arm_index=self.arm_index)

    @functools.cached_property
    def _choose(self) -> Callable[[], int]:
        if self.overrides("computeIndex", "computeAllIndex"):
            return functools.partial(self._choose_among, np.ones(self.nbArms, dtype=bool))
        return self._bound(stepping.step_choose, choose=self.choose, arm_index=self.arm_index)

    @functools.cached_property
    def _choose_among(self) -> Callable[[Booleans], int]:
        example = np.zeros(1, dtype=bool)
        kernels = {"choose": self.choose, "arm_index": stepping.stored_index}
        pick = self._bound(stepping.step_choose_among, example, **kernels)

        def choose_among(allowed: Booleans) -> int:
            self.computeAllIndex()
            return int(pick(allowed))

        return choose_among
