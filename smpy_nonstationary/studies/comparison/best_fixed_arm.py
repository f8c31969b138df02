"""The baseline of `compare` that knows the best arm in hindsight."""

from ...kernels.compiler import kernel
from ...policies.core.base import KernelPolicy
from ...policies.core.state import State
from ...policies.core.stepping import Allowed, is_allowed


class BestFixedArm(KernelPolicy):
    """Plays the first arm in `order` that exists. `order` lists all the arms."""

    def __init__(self, nbArms: int, order: list[int]) -> None:
        super().__init__(nbArms)
        self.order = order

    def new_state(self) -> State:
        state = self.allocate(arms={"preferred": 0})
        state.arms["preferred"] = self.order
        return state

    @kernel
    def update(s: State, arm: int, reward: float) -> None:
        pass

    @kernel
    def choose(s: State, allowed: Allowed) -> int:
        place = 0
        while not is_allowed(allowed, s.arms[place].preferred):
            place += 1
        return int(s.arms[place].preferred)
