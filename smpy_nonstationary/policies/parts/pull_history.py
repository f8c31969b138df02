"""Memories of each arm's own latest pulls, for rotting rewards. None of them ever subtracts."""

from typing import Any

import numpy as np

from ...kernels.compiler import kernel
from ...utils.ram import check_fits
from ..core.state import State

#: Fields of the arms, for `remember_pull`. Windows of `LAG` pulls or more are all `settled`.
HISTORY_FIELDS = {"settled": 0, "pending": 0.0}
LAG = 32


def widened(state: State, columns: int, rows_per_arm: int = 1) -> State:
    """`state` with at least that many columns in its table."""
    arms, present = len(state.arms), state.table.shape[1]
    if columns <= present:
        return state
    check_fits(
        8 * rows_per_arm * arms * columns,
        f"a history of {columns:,} pulls for each of {arms:,} arms",
        "Use a policy whose memory does not grow with the horizon, such as EfficientFEWA",
    )
    table = np.zeros((rows_per_arm * arms, columns))
    table[: len(state.table), :present] = state.table
    return state._replace(table=table)


@kernel
def add_to_each(sums: Any, amount: float) -> None:
    for i in range(len(sums)):
        sums[i] += amount


@kernel
def remember_pull(s: State, arm: int, reward: float) -> None:
    """Keep `table[arm, i]` the sum of the arm's rewards from its pull i on.

    The `settled` entries, all but the latest few, do not yet include the `pending` sum. It is added
    to them every `LAG` pulls.
    """
    record, row = s.arms[arm], s.table[arm]
    add_to_each(row[record.settled : record.pulls], reward)
    record.pending += reward
    if record.pulls - record.settled == LAG:
        add_to_each(row[: record.settled], record.pending)
        record.settled, record.pending = record.pulls, 0.0


@kernel
def sum_of_last(s: State, arm: int, window: int) -> float:
    record = s.arms[arm]
    first = record.pulls - window
    return s.table[arm, first] + (record.pending if first < record.settled else 0.0)


@kernel
def remember_block(s: State, arm: int, reward: float) -> int:
    """Keep `table[arm, j]` the sum of the latest complete block of 2^j pulls.

    A new block is the last two of the level below, as in a binary counter, so no pending sums
    are needed and a pull costs two additions on average. Returns the last j that changed.
    """
    row, pulls = s.table[arm], s.arms[arm].pulls
    level, block = 0, reward
    while (pulls >> level) & 1 == 0:
        block, row[level] = row[level] + block, block
        level += 1
    row[level] = block
    return level
