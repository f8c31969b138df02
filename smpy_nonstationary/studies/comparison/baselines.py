"""The two baselines of `compare`, which learn nothing."""

from typing import Any

from ...kernels.compiler import kernel
from ...kernels.generator import uniform
from ...policies.core.base import KernelPolicy
from ...policies.core.state import State


class Baseline(KernelPolicy):
    """For whole games only: it does not choose within a subset of the arms."""

    @staticmethod
    @kernel
    def update(s: State, arm: int, reward: float) -> None:
        pass


class BestFixedArm(Baseline):
    """Always `arm`, which the caller found in hindsight."""

    def __init__(self, nbArms: int, arm: int) -> None:
        super().__init__(nbArms)
        self.arm = self._checked_arm(arm)

    def __str__(self) -> str:
        return "Best fixed arm"

    def new_state(self) -> State:
        return self.allocate({"arm": self.arm}, {})

    @staticmethod
    @kernel
    def choose(s: State, allowed: Any) -> int:
        return int(s.head.arm)


class UniformPlay(Baseline):
    """An arm drawn uniformly at each step."""

    def __str__(self) -> str:
        return "Uniform play"

    def new_state(self) -> State:
        return self.allocate({}, {})

    @staticmethod
    @kernel
    def choose(s: State, allowed: Any) -> int:
        return int(uniform(s.head) * len(s.arms))
