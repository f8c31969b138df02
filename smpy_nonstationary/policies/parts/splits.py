"""The splits of an arm's samples at which the statistic of a test can be largest.

A split is a point (samples so far, their sum). A statistic that is convex in that point is largest
at a vertex of the points' convex hull, and n noisy samples have about 2 ln n of those (Romano,
Eckley, Fearnhead & Rigaill, 2023). Noiseless rewards that drift steadily can have n.

The arms write their splits on one tape. Each split links to the vertex before it on the upper hull
and on the lower. Both chains end at the origin, in place 0.
"""

from typing import Any

import numpy as np

from ...kernels.compiler import kernel
from ...utils.arrays import Records
from ..core.state import State, records

#: The place on the tape of an arm's latest split. Setting it to 0 forgets the arm's splits.
SPLIT_FIELDS = {"latest_split": 0}
#: A field of the head: the number of splits on the tape.
SPLIT_HEAD = {"splits": 0}


def split_tape(splits: int = 0) -> Records:
    return records(splits + 1, count=0.0, total=0.0, upper=np.uint64(0), lower=np.uint64(0))


def with_room_for_splits(state: State, splits: int) -> State:
    """`state` with a tape for that many splits in the whole game."""
    if splits < len(state.tape):
        return state
    tape = split_tape(splits)
    tape[: len(state.tape)] = state.tape
    return state._replace(tape=tape)


@kernel
def _rise(before: Any, vertex: Any, count: float, total: float) -> float:
    """Positive if `vertex` is above the line from `before` to (count, total), negative if below."""
    early = (vertex.total - before.total) * (count - vertex.count)
    return float(early - (total - vertex.total) * (vertex.count - before.count))


@kernel
def add_split(s: State, record: Any, count: float, total: float) -> None:
    tape = s.tape
    upper = lower = np.uint64(record.latest_split)
    while upper and _rise(tape[tape[upper].upper], tape[upper], count, total) <= 0.0:
        upper = tape[upper].upper
    while lower and _rise(tape[tape[lower].lower], tape[lower], count, total) >= 0.0:
        lower = tape[lower].lower
    s.head.splits += 1
    record.latest_split = s.head.splits
    split = tape[np.uint64(s.head.splits)]
    split.count, split.total, split.upper, split.lower = count, total, upper, lower


@kernel
def any_split(s: State, record: Any, differs: Any, threshold: float) -> bool:
    """Whether `differs(split's count, its total, arm's count, its total, threshold)` for any split.

    The points at which `differs` is false must form a convex set that holds the origin.
    """
    count, total = float(record.count), record.total
    for is_upper in (True, False):
        place = np.uint64(record.latest_split)
        while place:
            split = s.tape[place]
            if differs(split.count, split.total, count, total, threshold):
                return True
            place = split.upper if is_upper else split.lower
    return False
