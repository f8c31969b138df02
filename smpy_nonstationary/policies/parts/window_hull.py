"""The lowest upper bound over all the windows of an arm's latest pulls, from a convex hull.

The bound of the last h rewards, of sum S, is S/h + √(level/h). The points (h, S) whose bound is at
least b form a convex set, so the lowest bound is at a vertex of the points' lower hull. The hull's
edges are *blocks* of consecutive rewards, whose means rise from the newest block to the oldest.
Noisy rewards leave about ln n blocks. Rewards that fall steadily leave one each.

Each arm's blocks are a stack on the tape, with a block's sum as its `value`. Place 0 is under
every stack.
"""

import math
from typing import Any

import numpy as np

from ...kernels.compiler import kernel
from ...utils.arrays import Records
from ...utils.ram import check_fits
from ..core.state import State, records
from .stacks import ENTRY_FIELDS, push

#: The last place ever used, and the first of a list of places to use again.
HEAD_FIELDS = {"last_place": np.uint64(0), "free_place": np.uint64(0)}
ARM_FIELDS = {"top": np.uint64(0), "blocks": 0}
#: Up to this many blocks, trying them all is faster than a search.
_FEW_BLOCKS = 48


def empty_tape() -> Records:
    """A block's `end` is its arm's number of pulls at the block's last reward."""
    return records(1, **ENTRY_FIELDS, end=0.0)


def with_room_for(state: State, rewards: int) -> State:
    """`state` with a place for each of that many more rewards, as each may be a block."""
    used = int(state.head["last_place"][0]) + 1
    if used + rewards <= len(state.tape):
        return state
    check_fits(
        (used + rewards) * state.tape.itemsize,
        f"a history of {rewards:,} more pulls",
        "Use a policy whose memory does not grow with the horizon, such as EfficientRAWUCB",
    )
    tape = np.zeros(used + rewards, state.tape.dtype)
    tape[:used] = state.tape[:used]
    return state._replace(tape=tape)


@kernel
def add_to_hull(s: State, arm: int, reward: float) -> None:
    """Start a block, and merge it with those before it while their means are not higher."""
    head, record = s.head, s.arms[arm]
    top, blocks = record.top, record.blocks
    total, length, end = reward, 1.0, s.tape[top].end + 1.0
    while blocks > 0:
        block = s.tape[top]
        below = block.below
        its_length = block.end - s.tape[below].end
        if block.value / its_length > total / length:
            break
        total, length, blocks = total + block.value, length + its_length, blocks - 1
        block.below, head.free_place = head.free_place, top
        top = below
    place = head.free_place
    if place:
        head.free_place = s.tape[place].below
    else:
        place = head.last_place = head.last_place + np.uint64(1)
    push(s.tape, place, top, total, blocks + 1)
    s.tape[place].end = end
    record.top, record.blocks = place, blocks + 1


@kernel
def upper_bound(total: float, window: float, level: float) -> float:
    return (total + math.sqrt(level * window)) / window


@kernel
def _downhill(tape: Any, place: Any, total: float, pulls: float, level: float) -> float:
    """The bound of the window that ends above `place`, or a lower one that leaps lead to."""
    lowest = upper_bound(total, pulls - tape[place].end, level)
    while place:
        block = tape[place]
        place, wider = block.jump, total + block.run_sum
        bound = upper_bound(wider, pulls - tape[place].end, level)
        if not bound < lowest:
            place, wider = block.below, total + block.value
            bound = upper_bound(wider, pulls - tape[place].end, level)
            if not bound < lowest:
                break
        lowest, total = bound, wider
    return lowest


@kernel
def _search(
    tape: Any, place: Any, total: float, pulls: float, level: float, lowest: float
) -> float:
    """Branch and bound over the blocks from `place` down. `total` is the sum of those above."""
    while place:
        block = tape[place]
        below, past_run = tape[block.below].end, tape[block.jump].end
        # No older block has a lower mean than this one, so the run is above this tangent.
        tangent = total + block.value * ((block.end - past_run) / (block.end - below))
        if upper_bound(tangent, pulls - past_run, level) >= lowest:
            place, total = block.jump, total + block.run_sum
        else:
            place, total = block.below, total + block.value
            if upper_bound(total, pulls - below, level) < lowest:
                lowest = _downhill(tape, place, total, pulls, level)
    return lowest


@kernel
def lowest_bound(s: State, arm: int, level: float) -> float:
    """Infinite for an arm with no reward."""
    record = s.arms[arm]
    place, total, lowest = record.top, 0.0, math.inf
    pulls = s.tape[place].end
    for _ in range(min(record.blocks, _FEW_BLOCKS)):
        block = s.tape[place]
        place, total = block.below, total + block.value
        bound = upper_bound(total, pulls - s.tape[place].end, level)
        lowest = bound if bound < lowest else lowest
    return _search(s.tape, place, total, pulls, level, lowest)
