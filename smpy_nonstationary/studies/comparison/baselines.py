"""The two baselines of `compare`, which learn nothing."""

from collections.abc import Sequence
from typing import Any

from ...kernels.compiler import kernel
from ...kernels.generator import uniform
from ...policies.core.base import KernelPolicy
from ...policies.core.state import State
from ...policies.core.stepping import is_allowed


class Baseline(KernelPolicy):
    """A policy that no reward changes."""

    @staticmethod
    @kernel
    def update(s: State, arm: int, reward: float) -> None:
        pass


class BestFixedArm(Baseline):
    """Always `arm`, found in hindsight; or in its absence the first of `fallbacks` that exists."""

    def __init__(self, nbArms: int, arm: int, fallbacks: Sequence[int] = ()) -> None:
        super().__init__(nbArms)
        self.arm = self._checked_arm(arm)
        self.fallbacks = list(map(self._checked_arm, fallbacks))

    def __str__(self) -> str:
        return "Best fixed arm"

    def new_state(self) -> State:
        state = self.allocate({}, {"preferred": 0})
        order = dict.fromkeys([self.arm, *self.fallbacks, *range(self.nbArms)])
        state.arms["preferred"] = list(order)
        return state

    @staticmethod
    @kernel
    def choose(s: State, allowed: Any) -> int:
        place = 0
        while not is_allowed(allowed, s.arms[place].preferred):
            place += 1
        return int(s.arms[place].preferred)


class UniformPlay(Baseline):
    """An available arm, drawn uniformly at each step."""

    def __str__(self) -> str:
        return "Uniform play"

    def new_state(self) -> State:
        return self.allocate({}, {})

    @staticmethod
    @kernel
    def choose(s: State, allowed: Any) -> int:
        arm = int(uniform(s.head) * len(s.arms))
        while not is_allowed(allowed, arm):
            arm = int(uniform(s.head) * len(s.arms))
        return arm
