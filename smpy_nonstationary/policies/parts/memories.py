"""Ways to forget, shared by all the policies: periodic restarts, a sliding window, and a discount.

Each lists the fields that it needs, and a policy adds them to its own in `new_state`. A *lap* is
one period, or one pass over the ring buffer of a window.
"""

from typing import Any

import numpy as np

from ...kernels.compiler import kernel
from ...utils.arrays import Records
from ..core.state import State, records


def lap_fields(span: int) -> dict[str, int]:
    """Fields of the head, for a counter that returns to 0 every `span` steps."""
    return {"span": span, "position": 0}


@kernel
def lap_ends(head: Any) -> bool:
    """Advance the counter, and return whether it has just completed a lap."""
    head.position += 1
    if head.position < head.span:
        return False
    head.position = 0
    return True


#: An arm's sum in the window is `older + newer`, from the last lap and from this one.
WINDOW_FIELDS = {"count": 0, "older": 0.0, "newer": 0.0}


def window_tape(span: int, **more_fields: object) -> Records:
    return records(span, arm=-1, reward=0.0, rest=0.0, **more_fields)


@kernel
def slide(s: State, arm: int, reward: float) -> int:
    """Put a sample in the window. Returns the arm that lost one, or `arm` if none did.

    No sum ever subtracts, so an outlier leaves no trace. Instead, at the end of each lap, every
    sample stores in `rest` the sum of its arm's later samples. That becomes `older` when it leaves.
    """
    slot = s.tape[np.uint64(s.head.position)]
    evicted = arm
    if slot.arm >= 0:
        evicted = slot.arm
        s.arms[evicted].count -= 1
        s.arms[evicted].older = slot.rest
    slot.arm, slot.reward = arm, reward
    s.arms[arm].count += 1
    s.arms[arm].newer += reward
    if lap_ends(s.head):
        for position in range(s.head.span - 1, -1, -1):
            slot = s.tape[np.uint64(position)]
            owner = s.arms[np.uint64(slot.arm)]  # its `older` is 0: all of the last lap has left
            slot.rest = owner.older
            owner.older += slot.reward
            owner.newer = 0.0
    return evicted


@kernel
def window_sum(record: Any) -> float:
    return float(record.older + record.newer)


@kernel
def faded(weight: float, gamma: float) -> float:
    """Discount a weight once. A tiny one becomes 0, as subnormal floats are very slow."""
    return weight * gamma if abs(weight) > 1e-300 else 0.0


@kernel
def discount(s: State, arm: int, reward: float) -> None:
    """Discount every arm's `count` by the head's `gamma`, then add a sample to one `average`."""
    for record in s.arms:
        record.count = faded(record.count, s.head.gamma)
    played = s.arms[arm]
    played.count += 1.0
    played.average += (reward - played.average) / played.count
