"""A UCB policy that learns the noise level and the speed of change from its prediction errors."""

import math
from typing import ClassVar

from ..kernels.compiler import kernel
from ..utils.arrays import Floats
from .core.indexed import KernelIndexPolicy
from .core.state import State, renamed
from .parts.drift_filters import (
    ARM,
    CONFIDENCE,
    HEAD,
    REVISIT_EXPONENT,
    in_units,
    learn_mean,
    means_in,
    new_filters,
    set_unit,
    usual_range,
)

# The worst arm is back after about _REVISIT_SCALE · K · t^REVISIT_EXPONENT steps, at the latest.
_REVISIT_SCALE = 3.3


@kernel
def _pace_checks(s: State) -> None:
    head, lowest, highest = s.head, math.inf, -math.inf
    for record in s.arms:
        if record.seen_at:
            lowest, highest = min(lowest, record.level), max(highest, record.level)
    spread = math.sqrt(head.noise) + highest - lowest
    head.idle_bonus = spread / (_REVISIT_SCALE * len(s.arms) * head.t**REVISIT_EXPONENT)


class SelfTuningUCB(KernelIndexPolicy):
    """UCB with nothing to tune: no horizon, variation budget, noise level or reward range.

    Eight Kalman filters follow each arm, each assuming another speed of drift, and are weighted by
    how well they predict. For an arm that has been idle for d steps, the index is

        mean + √(r² + 1.3² q d + (c d)²),

    where the bonus r is how far the filters' upper bounds exceed the mean, q is the learned drift
    variance per step, and c, which falls with t, brings even a bad arm back for a look. Rewards are
    clipped to the ⌊ln t⌋-th smallest and largest so far.

    References
    ----------
    This project's own design, with no proven regret bound. The manual's page on it gives the full
    definition, and says where it loses.

    Examples
    --------
    >>> policy = SelfTuningUCB(2, seed=0)
    >>> for step in range(2000):
    ...     arm = policy.choice()
    ...     policy.getReward(arm, [500.0, 300.0 if step < 1000 else 700.0][arm])
    >>> policy.estimated_means.round(), policy.choice()
    (array([500., 700.]), 1)
    """

    short_name = "SelfTuningUCB"
    tuned_by = ()
    tuning_grid: ClassVar[dict[str, tuple[float, ...]]] = {}

    def _label(self) -> str:
        return "SelfTuningUCB"

    @property
    def estimated_means(self) -> Floats:
        """Each arm's mean as of its latest pull, on the scale of `index`. NaN until it has one."""
        with self._lock:
            return means_in(self.state)

    def new_state(self) -> State:
        """The state before the first step, with no scale and no estimate yet."""
        return self.allocate(HEAD | {"idle_bonus": 0.0}, ARM, *new_filters(self.nbArms))

    def _migrate(self, state: State, version: int) -> State:
        names = {"curiosity": "idle_bonus", "doubt": "variance", "squared_reach": "squared_bonus"}
        return State(*(renamed(part, **names) for part in state))

    @kernel
    def update(s: State, arm: int, reward: float) -> None:
        """Clip the reward, learn the noise from it, and advance the arm's filters."""
        low, high = usual_range(s, reward)
        if set_unit(s, low, high):
            learn_mean(s, arm, in_units(s, reward, low, high), 0.0, 1)
            _pace_checks(s)

    @kernel
    def arm_index(s: State, arm: int) -> float:
        """The arm's estimated mean, plus a bonus that grows while it is idle."""
        head, record = s.head, s.arms[arm]
        if not record.seen_at:
            return math.inf
        idle = head.t + 1 - record.seen_at
        drifted = CONFIDENCE**2 * head.noise * head.drift * idle
        width = math.sqrt(record.squared_bonus + drifted + (head.idle_bonus * idle) ** 2)
        return head.unit * (record.level + width)
