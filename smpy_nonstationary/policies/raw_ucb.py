"""Rotting adaptive window UCB: exact, and with logarithmic memory."""

import math
from dataclasses import KW_ONLY
from typing import ClassVar

import numpy as np

from ..kernels.compiler import kernel
from ..utils.arrays import Record
from .core.indexed import KernelIndexPolicy
from .core.parameters import parameter
from .core.state import State, fields_of, records
from .parts.pull_history import remember_block, widened
from .parts.rotting import EfficientPolicy, RottingPolicy
from .parts.window_grid import INVERSES, ROOTS, WINDOWS, has_grid, remember_on_grid
from .parts.window_hull import (
    HULL_FIELDS,
    add_window,
    keep_hull,
    lowest_bound,
    lowest_mean,
    starts_on_hull,
    upper_bound,
)


@kernel
def _set_level(head: Record) -> None:
    head.level = head.scale * math.log(head.t + 1)


@kernel
def _lowest_on_grid(s: State, arm: int) -> float:
    sums, roots, inverses = s.table[arm], s.table[ROOTS], s.table[INVERSES]
    pulls, width = s.arms[arm].pulls, math.sqrt(s.head.level)
    # Four independent minima, which the processor can work on at the same time.
    a = b = c = d = math.inf
    j, one, two, three = np.uint64(0), np.uint64(1), np.uint64(2), np.uint64(3)
    while j < len(sums) and s.table[WINDOWS, j] <= pulls:
        a = min(a, (sums[j] + width * roots[j]) * inverses[j])
        b = min(b, (sums[j + one] + width * roots[j + one]) * inverses[j + one])
        c = min(c, (sums[j + two] + width * roots[j + two]) * inverses[j + two])
        d = min(d, (sums[j + three] + width * roots[j + three]) * inverses[j + three])
        j += np.uint64(4)
    return min(min(a, b), min(c, d))


class RAWUCBFamily(RottingPolicy, KernelIndexPolicy):
    """The parameters that RAW-UCB and EFF-RAW-UCB share."""

    tuning_grid: ClassVar = {"alpha": (0.15, 0.4, 0.8, 1.4, 3)}

    _: KW_ONLY
    alpha: float = parameter(1.4, above=0)

    def _head(self) -> dict[str, float]:
        return {"scale": 2.0 * self.alpha * self.subgaussian**2, "level": 0.0}


class RAWUCB(RAWUCBFamily):
    """RAW-UCB: the tightest upper bound on a rotting arm's next mean, over all windows.

    The index of an arm with n pulls is

        min over h ≤ n of (the mean of its last h rewards + √(2 α σ² ln t / h)).

    The minimum is exact, yet a step takes time O(K log t) on noisy rewards: only the windows on the
    convex hull of the arm's running sum can attain it. With σ = 0 it tries every window, in O(t).

    Its memory is O(K t).

    Parameters
    ----------
    subgaussian : float, default 1
        σ, the scale of the noise in the rescaled rewards.
    alpha : float, default 1.4
        α, the weight of exploration.

    References
    ----------
    Seznec, Ménard, Lazaric & Valko, "A single algorithm for both restless and rested rotting
    bandits", 2020.

    Examples
    --------
    >>> policy = RAWUCB(2, subgaussian=0.1, seed=0)
    >>> for reward in (1.0, 1.0, 0.0):
    ...     policy.getReward(0, reward)
    >>> round(policy.computeIndex(0), 4)
    0.197
    """

    short_name = "RAW-UCB"
    memory_order = "K t"

    def new_state(self) -> State:
        """The state before the first step, with this policy's tuning in its head."""
        return self.allocate(self._head(), HULL_FIELDS)

    def grown(self, state: State, capacity: int) -> State:
        """`state` with a column for each of `capacity` rewards."""
        return widened(state, capacity, rows_per_arm=2)

    def _migrate(self, state: State, version: int) -> State:
        """Format 0 kept the sum of every window."""
        if "vertices" in fields_of(state.arms) or "settled" not in fields_of(state.arms):
            return state
        arms = records(self.nbArms, **fields_of(state.arms), vertices=0)
        table = np.zeros((2 * self.nbArms, state.table.shape[1]))
        for arm in np.flatnonzero(arms["pulls"]):
            record = arms[arm]
            starts = np.arange(record["pulls"])
            if state.head["scale"][0] > 0:
                pending = np.where(starts < record["settled"], record["pending"], 0.0)
                starts = np.array(starts_on_hull(state.table[arm, starts] + pending))
            table[arm :: self.nbArms, : len(starts)] = state.table[arm, starts], starts
            record["vertices"], record["settled"] = len(starts), sum(starts < record["settled"])
        return state._replace(arms=arms, table=table)

    @kernel
    def update(s: State, arm: int, reward: float) -> None:
        """Add the reward to its arm's windows, and drop those that can no longer be the lowest."""
        add_window(s, arm, reward)
        if s.head.scale > 0.0:
            keep_hull(s, arm)
        _set_level(s.head)

    @kernel
    def arm_index(s: State, arm: int) -> float:
        """The lowest of the arm's upper bounds over all windows."""
        if s.head.scale > 0.0 or s.arms[arm].pulls == 0:
            return lowest_bound(s, arm, s.head.level)
        return lowest_mean(s, arm)


class EfficientRAWUCB(EfficientPolicy, RAWUCBFamily):
    """EFF-RAW-UCB: `RAWUCB` with O(K log t) memory, and O(K log t) time for a step.

    The index of an arm with n pulls is

        min over the windows h ≤ n of (the mean of a recent block of h pulls + √(2 α σ² ln t / h)).

    With `grid=m` it is its authors' scheme: the windows are h₀ = 1 and hⱼ₊₁ = ⌈m hⱼ⌉, and each
    window's next block starts from the rewards that the window below it has gathered. Without a
    grid it is **not** their scheme, but uses `EfficientFEWA`'s blocks: h = 1, 2, 4, …, each ending
    at a multiple of h. Those are older, and cost more regret.

    Parameters
    ----------
    subgaussian : float, default 1
        σ, the scale of the noise in the rescaled rewards.
    alpha : float, default 1.4
        α, the weight of exploration.
    grid : float, optional
        m, above 1: the ratio between one window and the next. The authors use 1.1 and 2.

    References
    ----------
    Seznec, Ménard, Lazaric & Valko, "A single algorithm for both restless and rested rotting
    bandits", 2020. The grid was read from their program.

    Examples
    --------
    >>> policy = EfficientRAWUCB(2, subgaussian=0.1, seed=0)
    >>> for reward in (0.0, 0.0, 1.0):
    ...     policy.getReward(0, reward)
    >>> round(policy.computeIndex(0), 4)
    0.1393
    """

    short_name = "EFF-RAW-UCB"

    def new_state(self) -> State:
        """The state before the first step, with this policy's tuning in its head."""
        return self.grown(self.allocate(self._head(), {}), 0)

    @kernel
    def update(s: State, arm: int, reward: float) -> None:
        """Add the reward to its arm's blocks."""
        if has_grid(s):
            remember_on_grid(s, arm, reward)
        else:
            remember_block(s, arm, reward)
        _set_level(s.head)

    @kernel
    def arm_index(s: State, arm: int) -> float:
        """The lowest of the arm's upper bounds over its blocks."""
        if has_grid(s):
            return _lowest_on_grid(s, arm)
        bound, level = math.inf, 0
        while 1 << level <= s.arms[arm].pulls:
            bound = min(bound, upper_bound(s.table[arm, level], float(1 << level), s.head.level))
            level += 1
        return bound
