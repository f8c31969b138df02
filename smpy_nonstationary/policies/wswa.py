"""Sliding-window averages of each arm's own pulls, restarted on doubling horizons."""

import math
from dataclasses import KW_ONLY
from typing import ClassVar

from ..kernels.compiler import kernel
from .core.parameters import parameter
from .core.state import State
from .core.stepping import Allowed, is_allowed, largest_index
from .parts.memories import WINDOW_FIELDS, lap_ends, lap_fields, window_sum
from .parts.pull_history import widened
from .parts.rotting import RottingPolicy


@kernel
def _window_for(horizon: int, factor: float) -> int:
    size = factor * (float(horizon) ** 2 * math.log(math.sqrt(2.0) * horizon)) ** (1 / 3)
    return max(1, math.ceil(size - 1e-9))


@kernel
def _recent_sum(s: State, arm: int) -> float:
    """The arm's sum, scaled up to a whole window if some of its choices are unanswered."""
    record = s.arms[arm]
    if record.count >= s.head.window:
        return window_sum(record)
    return window_sum(record) * s.head.window / record.count if record.count else math.inf


class WSWA(RottingPolicy):
    """wSWA: plays the rotting arm with the best recent average, and restarts on doubling horizons.

    Within each horizon H = 1, 2, 4, …, it pulls the arms in turn, h times each, and then the one
    with the best mean over its last h rewards, where

        h = ⌈α (16 σ² H² ln(√2 H) / K²)^(1/3)⌉.

    Its memory is O(K t^(2/3)).

    Parameters
    ----------
    subgaussian : float, default 1
        σ, the scale of the noise in the rescaled rewards.
    alpha : float, default 0.2
        α, the scale of the window.

    References
    ----------
    Levine, Crammer & Mannor, "Rotting bandits", 2017.

    Examples
    --------
    >>> policy = WSWA(2, seed=0)
    >>> for arm, reward in [(0, 0.0), (0, 0.0), (1, 0.0), (0, 0.2), (1, 0.9)]:
    ...     policy.getReward(arm, reward)
    >>> policy.choice()
    1
    """

    short_name = "wSWA"
    tuning_grid: ClassVar = {"alpha": (0.006, 0.02, 0.06, 0.2, 0.6)}
    memory_order = "K t^(2/3)"

    _: KW_ONLY
    alpha: float = parameter(0.2, above=0)

    def new_state(self) -> State:
        """The state before the first step, with this policy's tuning in its head."""
        factor = self.alpha * (16 * self.subgaussian**2 / self.nbArms**2) ** (1 / 3)
        head = {**lap_fields(1), "factor": factor, "window": _window_for(1, factor)}
        return self.allocate(head, {**WINDOW_FIELDS, "slot": 0})

    def grown(self, state: State, capacity: int) -> State:
        """`state` with the widest window for `capacity` rewards."""
        # The present horizon is at most the number of steps played, plus one.
        widest = _window_for(capacity + 1, float(state.head["factor"][0]))
        return widened(state, min(widest + 1, capacity))

    @kernel
    def update(s: State, arm: int, reward: float) -> None:
        """Slide the arm's window, and restart if the present horizon ends."""
        # As in `memories.slide`: a slot holds its reward for one lap, then the sum after it.
        record, row = s.arms[arm], s.table[arm]
        if record.count >= s.head.window:
            record.older = row[record.slot]
        row[record.slot] = reward
        record.newer += reward
        record.count += 1
        record.slot += 1
        if record.slot == s.head.window:
            record.slot, record.older, record.newer = 0, 0.0, 0.0
            for slot in range(s.head.window - 1, -1, -1):
                row[slot], record.older = record.older, record.older + row[slot]
        if lap_ends(s.head):
            s.head.span *= 2
            s.head.window = _window_for(s.head.span, s.head.factor)
            for record in s.arms:
                record.count, record.slot, record.older, record.newer = 0, 0, 0.0, 0.0

    @kernel
    def choose(s: State, allowed: Allowed) -> int:
        """An allowed arm whose window is not full, or else the one with the best average."""
        least, fewest = -1, s.head.window
        for arm in range(len(s.arms)):
            chosen = s.arms[arm].count + s.arms[arm].unanswered
            if is_allowed(allowed, arm) and chosen < fewest:
                least, fewest = arm, chosen
        return least if least >= 0 else largest_index(s, _recent_sum, allowed)
