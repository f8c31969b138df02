"""UCB1, the stationary baseline, which never forgets."""

import math

from ..kernels.compiler import kernel
from .core.indexed import KernelIndexPolicy
from .core.state import State
from .parts.indexes import ucb_index


class UCB1(KernelIndexPolicy):
    """UCB1, the stationary baseline, which never forgets.

    At step t, from 1, the index of an arm with n samples is

        mean + √(2 ln t / n).

    Its memory is O(K).

    References
    ----------
    Auer, Cesa-Bianchi & Fischer, "Finite-time analysis of the multiarmed bandit problem", 2002.

    Examples
    --------
    >>> policy = UCB1(2, seed=0)
    >>> policy.getReward(0, 1.0)
    >>> round(policy.computeIndex(0), 4)
    2.1774
    """

    short_name = "UCB1"
    tuned_by = ()
    separate_arms = True

    def new_state(self) -> State:
        """The state before the first step."""
        return self.allocate(head={"level": 0.0})

    @kernel
    def update(s: State, arm: int, reward: float) -> None:
        """Advance the logarithm of the time. The sums are those that every policy keeps."""
        s.head.level = 2.0 * math.log(s.head.t + 1)

    @kernel
    def arm_index(s: State, arm: int) -> float:
        """The arm's mean plus its bonus."""
        return ucb_index(s.arms[arm].rewards, s.arms[arm].pulls, s.head.level)
