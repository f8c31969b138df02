"""Rotting adaptive window UCB: exact, and with logarithmic memory."""

import math
from typing import Any

import numpy as np

from ..kernels.compiler import kernel
from ..utils.arguments import number
from .core.indexed import KernelIndexPolicy
from .core.state import State
from .parts.pull_history import HISTORY_FIELDS, levels_for, remember_block, remember_pull, widened

_STRIDE = 128


@kernel
def _set_level(head: Any) -> None:
    head.level = head.scale * math.log(head.t + 1)


@kernel
def _bound_of(total: float, window: float, level: float) -> float:
    return (total + math.sqrt(level * window)) / window


@kernel
def _beats(bound: float, total: float, window: float, level: float) -> bool:
    """Whether this window's bound is the lower one. It needs no root and no division."""
    slack = bound * window - total
    return slack * abs(slack) > level * window


@kernel
def _tightest(bound: float, sums: Any, pending: float, widest: int, level: float) -> float:
    """`sums[i]` is of the window `widest - i`. Few strides hold a lower bound, and the first pass,
    which finds out, vectorises."""
    for first in range(0, len(sums), _STRIDE):
        stride, window = sums[first : first + _STRIDE], float(widest - first)
        found = 0
        for i in range(len(stride)):
            found += _beats(bound, stride[i] + pending, window - np.int32(i), level)
        for i in range(len(stride) if found else 0):
            if _beats(bound, stride[i] + pending, window - i, level):
                bound = min(bound, _bound_of(stride[i] + pending, window - i, level))
    return bound


class RAWUCBFamily(KernelIndexPolicy):
    """The parameters that RAW-UCB and EFF-RAW-UCB share."""

    def __init__(
        self,
        nbArms: int,
        *,
        subgaussian: float = 1.0,
        alpha: float = 1.4,
        lower: float = 0.0,
        amplitude: float = 1.0,
        seed: int | None = None,
    ) -> None:
        super().__init__(nbArms, lower=lower, amplitude=amplitude, seed=seed)
        self.subgaussian = number("subgaussian", subgaussian, at_least=0)
        self.alpha = number("alpha", alpha, above=0)

    def _allocate(self, arms: dict[str, float]) -> State:
        return self.allocate({"scale": 2.0 * self.alpha * self.subgaussian**2, "level": 0.0}, arms)

    def _label(self, name: str) -> str:
        sigma = "" if self.subgaussian == 1 else f", σ={self.subgaussian:.3g}"
        return f"{name}(α={self.alpha:g}{sigma})"


class RAWUCB(RAWUCBFamily):
    """RAW-UCB: the tightest upper bound on a rotting arm's next mean, over all windows.

    The index of an arm with n pulls is

        min over h ≤ n of (the mean of its last h rewards + √(2 α σ² ln t / h)).

    It keeps every reward, and a step takes time O(t).

    Parameters
    ----------
    nbArms : int
        K, the number of arms.
    subgaussian : float, default 1
        σ, the scale of the noise in the rescaled rewards.
    alpha : float, default 1.4
        α, the weight of exploration.
    lower : float, default 0
        Subtracted from every reward.
    amplitude : float, default 1
        Every reward is then divided by this.
    seed : int, optional
        Fixes the policy's random draws. Without it, each game takes a seed from `np.random`.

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

    memory_order = "K t"

    def __str__(self) -> str:
        return self._label("RAW-UCB")

    def new_state(self) -> State:
        """The state before the first step, with this policy's tuning in its head."""
        return self._allocate(HISTORY_FIELDS)

    def grown(self, state: State, capacity: int) -> State:
        """`state` with a column for each of `capacity` rewards."""
        return widened(state, capacity)

    @staticmethod
    @kernel
    def update(s: State, arm: int, reward: float) -> None:
        """Add the reward to its arm's history."""
        remember_pull(s, arm, reward)
        _set_level(s.head)

    @staticmethod
    @kernel
    def arm_index(s: State, arm: int) -> float:
        """The lowest of the arm's upper bounds over all windows."""
        record, level = s.arms[arm], s.head.level
        pulls, settled = record.pulls, record.settled
        if pulls == 0:
            return math.inf
        bound = _tightest(math.inf, s.table[arm, settled:pulls], 0.0, pulls - settled, level)
        return _tightest(bound, s.table[arm, :settled], record.pending, pulls, level)


class EfficientRAWUCB(RAWUCBFamily):
    """EFF-RAW-UCB: `RAWUCB` in O(K log t) memory, and as much time a step.

    The index of an arm with n pulls is

        min over h = 1, 2, 4, … ≤ n of (the mean of its latest block + √(2 α σ² ln t / h)),

    where, as in `EfficientFEWA`, a block holds h pulls and ends at a multiple of h.

    Parameters
    ----------
    nbArms : int
        K, the number of arms.
    subgaussian : float, default 1
        σ, the scale of the noise in the rescaled rewards.
    alpha : float, default 1.4
        α, the weight of exploration.
    lower : float, default 0
        Subtracted from every reward.
    amplitude : float, default 1
        Every reward is then divided by this.
    seed : int, optional
        Fixes the policy's random draws. Without it, each game takes a seed from `np.random`.

    References
    ----------
    Seznec, Ménard, Lazaric & Valko, "A single algorithm for both restless and rested rotting
    bandits", 2020.

    Examples
    --------
    >>> policy = EfficientRAWUCB(2, subgaussian=0.1, seed=0)
    >>> for reward in (0.0, 0.0, 1.0):
    ...     policy.getReward(0, reward)
    >>> round(policy.computeIndex(0), 4)
    0.1393
    """

    memory_order = "K log t"

    def __str__(self) -> str:
        return self._label("EFF-RAW-UCB")

    def new_state(self) -> State:
        """The state before the first step, with this policy's tuning in its head."""
        return self._allocate({})

    def grown(self, state: State, capacity: int) -> State:
        """`state` with the blocks for `capacity` rewards."""
        return widened(state, levels_for(capacity))

    @staticmethod
    @kernel
    def update(s: State, arm: int, reward: float) -> None:
        """Add the reward to its arm's blocks."""
        remember_block(s, arm, reward)
        _set_level(s.head)

    @staticmethod
    @kernel
    def arm_index(s: State, arm: int) -> float:
        """The lowest of the arm's upper bounds over its blocks."""
        bound, level = math.inf, 0
        while 1 << level <= s.arms[arm].pulls:
            bound = min(bound, _bound_of(s.table[arm, level], float(1 << level), s.head.level))
            level += 1
        return bound
