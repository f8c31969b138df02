"""UCB1, on everything and over a sliding window."""

import math

from ..kernels.compiler import kernel
from .core.indexed import KernelIndexPolicy
from .core.state import State
from .parts.indexes import ucb_index


class UCB1(KernelIndexPolicy):
    """UCB1, which never forgets: an arm's index is its mean + √(2 ln t / n), at round t from 1.

    >>> policy = UCB1(2, seed=0)
    >>> policy.getReward(0, 1.0)
    >>> round(policy.computeIndex(0), 4)
    2.1774

    Auer, Cesa-Bianchi & Fischer, "Finite-time analysis of the multiarmed bandit problem", 2002.
    """

    def __str__(self) -> str:
        return "UCB1"

    def new_state(self) -> State:
        return self.allocate({"level": 0.0}, {})

    @staticmethod
    @kernel
    def update(s: State, arm: int, reward: float) -> None:
        s.head.level = 2.0 * math.log(s.head.t + 1)

    @staticmethod
    @kernel
    def arm_index(s: State, arm: int) -> float:
        return ucb_index(s.arms[arm].rewards, s.arms[arm].pulls, s.head.level)
