"""The baseline that learns nothing."""

from ..kernels.compiler import kernel
from ..kernels.generator import uniform
from .core.base import KernelPolicy
from .core.state import State
from .core.stepping import Allowed, is_allowed


class UniformPlay(KernelPolicy):
    """Plays an available arm uniformly at random, whatever the rewards.

    Examples
    --------
    >>> policy = UniformPlay(3, seed=0)
    >>> sorted({policy.choiceFromSubSet([0, 2]) for _ in range(100)})
    [0, 2]
    """

    short_name = "Uniform play"
    tuned_by = ()

    def new_state(self) -> State:
        """The state before the first step."""
        return self.allocate()

    @kernel
    def update(s: State, arm: int, reward: float) -> None:
        """Learn nothing."""

    @kernel
    def choose(s: State, allowed: Allowed) -> int:
        """Draw arms until one is allowed."""
        while True:
            arm = int(uniform(s.head) * len(s.arms))
            if is_allowed(allowed, arm):
                return arm
