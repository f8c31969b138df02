"""Sums of an arm's recent pulls over a geometric grid of windows (Seznec et al., 2020).

Level j has the window h_j, with h_0 = 1 and h_(j+1) = ⌈m h_j⌉. It keeps a *statistic*, the sum of
h_j consecutive rewards, and a *pending* sum and count of the latest ones. When that count reaches
h_j the sum becomes the statistic, and the level goes on from the pending pair of the level below.

The table has a column for each level. As in `pull_history.remember_block`, `table[arm]` holds the
arm's statistics, which are infinite until they exist. The arms' pending sums and counts follow,
and then the rows named below.
"""

import functools
import math
from typing import Any

import numpy as np

from ...kernels.compiler import kernel
from ...theory import ceiling
from ...utils.arrays import Floats
from ...utils.ram import check_fits
from ..core.state import State

#: Counted from the end of the table: h, √h, 1/h, and two rows to work in.
WINDOWS, ROOTS, INVERSES, _NEW_SUMS, _NEW_COUNTS = range(-5, 0)
#: The number of columns is a multiple of this, so that loops over them need no remainder.
GROUP = 16


@functools.lru_cache(maxsize=16)
def _windows(grid: float, pulls: int) -> Floats:
    """The windows, up to one that is longer than `pulls` and so is never filled."""
    windows = [1]
    while windows[-1] <= pulls or len(windows) % GROUP:
        windows.append(max(windows[-1] + 1, ceiling(grid * windows[-1])))
    return np.array(windows, dtype=float)


def with_grid_for(state: State, grid: float, pulls: int) -> State:
    """`state` with the levels for that many pulls of an arm."""
    arms, present, windows = len(state.arms), state.table.shape[1], _windows(grid, pulls)
    if len(windows) <= present:
        return state
    shape = 3 * arms - WINDOWS, len(windows)
    what = f"a grid of {len(windows):,} windows for each of {arms:,} arms"
    check_fits(8 * math.prod(shape), what, "Raise grid")
    table = np.zeros(shape)
    table[:arms] = math.inf
    if present:  # every level that was never filled has the same pending pair: all the rewards
        table[:, :present], table[:, present:] = state.table, state.table[:, -1:]
    table[WINDOWS], table[ROOTS], table[INVERSES] = windows, np.sqrt(windows), 1 / windows
    return state._replace(table=table)


@kernel
def has_grid(s: State) -> bool:
    return len(s.table) > len(s.arms)


@kernel
def _add(amount: float, values: Any, results: Any) -> None:
    for level in range(len(values)):
        results[level] = values[level] + amount


@kernel
def remember_on_grid(s: State, arm: int, reward: float) -> None:
    """Add a reward at every level. Written to vectorise."""
    statistics, windows = s.table[arm], s.table[WINDOWS]
    sums, counts = s.table[len(s.arms) + arm], s.table[2 * len(s.arms) + arm]
    new_sums, new_counts = s.table[_NEW_SUMS], s.table[_NEW_COUNTS]
    _add(reward, sums, new_sums)
    _add(1.0, counts, new_counts)
    statistics[0] = new_sums[0] = reward  # level 0's pending pair stays empty
    for below in range(len(windows) - 1):
        level = below + 1
        total, count, statistic = new_sums[level], new_counts[level], statistics[level]
        total_below, count_below = new_sums[below], new_counts[below]
        is_full = count == windows[level]
        statistics[level] = total if is_full else statistic
        sums[level] = total_below if is_full else total
        counts[level] = count_below if is_full else count
