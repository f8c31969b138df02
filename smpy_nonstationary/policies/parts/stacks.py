"""Stacks of numbers on a shared tape, whose top n are summed in O(log n) without subtracting.

Each entry points to the one `below` it. It also heads a *run* of 1, 3, 7, … entries, with their
sum and a `jump` past them, as in Myers's "An applicative random-access stack" (1983). An entry
never changes once it is pushed, so popping needs no work.
"""

from typing import Any

import numpy as np

from ...kernels.compiler import kernel

#: Fields of the tape. Places are unsigned, so numba skips its test for a negative index.
ENTRY_FIELDS = {
    "value": 0.0,
    "below": np.uint64(0),
    "jump": np.uint64(0),
    "run_sum": 0.0,
    "run_size": 0,
}


@kernel
def push(tape: Any, place: Any, below: Any, value: float, depth: int) -> None:
    """Write an entry at `place`. Entries below the top `depth` may have been overwritten."""
    entry, first = tape[place], tape[below]
    second = tape[first.jump]
    joins = (first.run_size == second.run_size) & (1 < 2 * first.run_size + 1 <= depth)
    entry.run_sum = value + first.run_sum + second.run_sum if joins else value
    entry.run_size = 2 * first.run_size + 1 if joins else 1
    entry.jump = second.jump if joins else below
    entry.value, entry.below = value, below


@kernel
def sum_of_top(tape: Any, top: Any, count: int) -> float:
    total = 0.0
    while count > 0:
        entry = tape[top]
        fits = entry.run_size <= count
        total += entry.run_sum if fits else entry.value
        count -= entry.run_size if fits else 1
        top = entry.jump if fits else entry.below
    return total
