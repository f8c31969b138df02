"""The lowest upper bound over all the windows of an arm's latest pulls, from a convex hull.

The bound of the last h rewards, of sum S, is S/h + √(level/h). The points (h, S) whose bound is at
least b form a convex set, so the lowest bound is at a vertex of the points' lower hull, and a
window that has left the hull never comes back. Noisy rewards leave about ln n vertices. Rewards
that fall steadily without noise leave n, which are searched by branch and bound.

An arm's vertices are a stack, the oldest first. `table[arm]` holds their sums, and `table[K + arm]`
the pulls at which they start. The sums are added up exactly as in `pull_history.remember_pull`:
their last bits decide between arms that tie, and so they decide seeded results.
"""

import math
from typing import Any

import numpy as np

from ...kernels.compiler import kernel
from ...utils.arrays import Floats
from ..core.state import State
from .pull_history import HISTORY_FIELDS, LAG, add_to_each

#: Fields of the arms. Here `settled` counts vertices.
HULL_FIELDS = {**HISTORY_FIELDS, "vertices": 0}
#: Up to this many vertices, trying them all is faster than a search.
_FEW_VERTICES = 64
_STRIDE = 128  # windows that `_lowest_mean` examines at once


@kernel
def _vertex(s: State, arm: int, place: int) -> tuple[float, float]:
    """The sum and the window length of the vertex at that place."""
    record, column = s.arms[arm], np.uint64(place)
    total = s.table[arm, column] + (record.pending if place < record.settled else 0.0)
    return total, record.pulls - s.table[len(s.arms) + arm, column]


@kernel
def add_window(s: State, arm: int, reward: float) -> None:
    """Add a reward to each of the arm's windows, and start a new one with it."""
    record, sums = s.arms[arm], s.table[arm]
    for place in range(np.uint64(record.settled), np.uint64(record.vertices)):
        sums[place] += reward
    sums[record.vertices], s.table[len(s.arms) + arm, record.vertices] = reward, record.pulls - 1
    record.vertices += 1
    record.pending += reward
    if record.pulls % LAG == 0:
        add_to_each(sums[: record.settled], record.pending)
        record.settled, record.pending = record.vertices, 0.0


@kernel
def keep_hull(s: State, arm: int) -> None:
    """Drop the newest window while its mean is not below that of the next wider one."""
    record = s.arms[arm]
    top = record.vertices - 1
    total, window = _vertex(s, arm, top)
    mean = total / window
    while top > 0:
        total, window = _vertex(s, arm, top - 1)
        if mean < total / window:
            break
        top, mean = top - 1, total / window
    record.vertices, record.settled = top + 1, min(record.settled, top + 1)


def starts_on_hull(sums: Floats) -> list[int]:
    """The pulls at which the hull's windows start. `sums[i]` is the sum from pull i on."""
    totals, starts = [*sums.tolist(), 0.0], [0]

    def mean(start: int, stop: int) -> float:
        return float(totals[start] - totals[stop]) / (stop - start)

    for stop in range(1, len(totals)):
        while len(starts) > 1 and mean(starts[-1], stop) >= mean(starts[-2], starts[-1]):
            starts.pop()
        starts.append(stop)
    return starts[:-1]


@kernel
def upper_bound(total: float, window: float, level: float) -> float:
    return (total + math.sqrt(level * window)) / window


@kernel
def _bound_at(s: State, arm: int, place: int, level: float) -> float:
    total, window = _vertex(s, arm, place)
    return upper_bound(total, window, level)


@kernel
def _downhill(s: State, arm: int, place: int, level: float) -> float:
    """A local minimum of the bounds, reached from `place` in strides that double and halve."""
    lowest, stride = _bound_at(s, arm, place, level), 1
    while stride:
        for other in (max(place - stride, 0), min(place + stride, s.arms[arm].vertices - 1)):
            bound = _bound_at(s, arm, other, level)
            if bound < lowest:
                lowest, place, stride = bound, other, 4 * stride
                break
        stride >>= 1
    return lowest


@kernel
def _search(s: State, arm: int, level: float) -> float:
    """Branch and bound, from the newest vertex to the oldest."""
    place, stride = s.arms[arm].vertices - 1, 1
    total, window = _vertex(s, arm, place)
    lowest, slope = upper_bound(total, window, level), total / window
    while place > 0:
        older = max(place - stride, 0)
        its_total, its_window = _vertex(s, arm, older)
        # The hull is convex, so the vertices to be passed are above the last chord's extension.
        extended = total + slope * (its_window - window)
        if stride > 1 and upper_bound(extended, its_window, level) < lowest:
            stride >>= 1
            continue
        slope = (its_total - total) / (its_window - window)
        place, total, window, stride = older, its_total, its_window, 2 * stride
        if upper_bound(total, window, level) < lowest:
            lowest = _downhill(s, arm, place, level)
    return lowest


@kernel
def lowest_bound(s: State, arm: int, level: float) -> float:
    """The lowest bound over the vertices of the arm's hull. It is infinite if there are none."""
    if s.arms[arm].vertices > _FEW_VERTICES:
        return _search(s, arm, level)
    lowest = math.inf
    for place in range(s.arms[arm].vertices):
        lowest = min(lowest, _bound_at(s, arm, place, level))
    return lowest


@kernel
def _lowest_mean(lowest: float, sums: Any, pending: float, widest: int) -> float:
    """The least of `lowest` and the windows' means. `sums[i]` belongs to the window `widest - i`.

    Few strides hold a lower mean, so a vectorised pass first tests whether this one does.
    """
    for first in range(0, len(sums), _STRIDE):
        stride, window = sums[first : first + _STRIDE], float(widest - first)
        found = 0
        for i in range(len(stride)):
            found += lowest * (window - np.int32(i)) > stride[i] + pending
        for i in range(len(stride) if found else 0):
            if lowest * (window - i) > stride[i] + pending:
                lowest = min(lowest, (stride[i] + pending) / (window - i))
    return lowest


@kernel
def lowest_mean(s: State, arm: int) -> float:
    """The bound at level 0, for an arm that keeps every window.

    With no bonus, the windows along an edge of the hull tie, and rounding decides among them.
    """
    record = s.arms[arm]
    pulls, settled = record.pulls, record.settled
    lowest = _lowest_mean(math.inf, s.table[arm, settled:pulls], 0.0, pulls - settled)
    return _lowest_mean(lowest, s.table[arm, :settled], record.pending, pulls)
