"""Filtering on expanding window averages: exact, and with logarithmic memory."""

import math
from dataclasses import KW_ONLY
from typing import ClassVar

import numpy as np

from ..kernels.compiler import Kernel, kernel
from ..utils.arrays import Floats, Record
from .core.parameters import parameter
from .core.state import State
from .core.stepping import Allowed, is_allowed
from .parts.indexes import log_of_count
from .parts.pull_history import (
    HISTORY_FIELDS,
    LAG,
    remember_block,
    remember_pull,
    sum_of_last,
    widened,
)
from .parts.rotting import EfficientPolicy, RottingPolicy
from .parts.window_grid import GROUP, WINDOWS, has_grid, remember_on_grid

_STRIDE = 256  # windows that `_next_window_that_filters` examines at once


@kernel
def _activate(s: State, allowed: Allowed) -> int:
    """Make the allowed arms active. Returns the least pulled, or the first of them in a tie."""
    least, fewest = -1, s.head.t + 1
    for arm in range(len(s.arms)):
        record = s.arms[arm]
        record.active = is_allowed(allowed, arm)
        is_least = record.active & (record.pulls < fewest)
        least, fewest = arm if is_least else least, record.pulls if is_least else fewest
    return least


@kernel
def _least_chosen(s: State, least_pulled: int) -> int:
    """The least pulled survivor, when unanswered choices also count as pulls."""
    if s.head.unanswered == 0:
        return least_pulled
    least, fewest = -1, s.head.t + s.head.unanswered + 1
    for arm in range(len(s.arms)):
        chosen = s.arms[arm].pulls + s.arms[arm].unanswered
        is_least = s.arms[arm].active & (chosen < fewest)
        least, fewest = arm if is_least else least, chosen if is_least else fewest
    return least


@kernel
def _tolerance(head: Record) -> float:
    """8σ² ln(1/δ_t). An arm is dropped if the squared gap of its sum exceeds h times this."""
    return head.scale * max(head.offset + head.alpha * log_of_count(head.t + 1), 0.0)


@kernel
def _filter(s: State, sum_of: Kernel, which: int, limit: float) -> tuple[int, int]:
    """Drop the arms whose sums trail the best. Returns the least pulled survivor, and how many."""
    best = -math.inf
    for arm in range(len(s.arms)):
        if s.arms[arm].active:
            total = s.arms[arm].total = sum_of(s, arm, which)
            best = total if total > best else best
    least, fewest, survivors = -1, 0, 0
    for arm in range(len(s.arms)):
        record = s.arms[arm]
        if record.active:
            if (best - record.total) * (best - record.total) > limit:
                record.active = False
                continue
            survivors += 1
            if least < 0 or record.pulls < fewest:
                least, fewest = arm, record.pulls
    return least, survivors


@kernel
def _next_window_that_filters(s: State, window: int, last: int, tolerance: float) -> int:
    """The first window from `window` on that drops an arm, or `last`. Written to vectorise."""
    while window < last:
        count = min(_STRIDE, last - window)
        widest = window + count - 1  # column i below stands for the window `widest - i`
        highs, lows = s.tape[:count], s.tape[_STRIDE : _STRIDE + count]
        highs[:], lows[:] = -math.inf, math.inf
        for arm in range(len(s.arms)):
            record = s.arms[arm]
            if record.active:
                sums, pending = s.table[arm, record.pulls - widest :], record.pending
                for i in range(count):
                    total = sums[i] + pending
                    highs[i] = total if total > highs[i] else highs[i]
                    lows[i] = total if total < lows[i] else lows[i]
        found = -1
        for i in range(count):
            spread = highs[i] - lows[i]
            found = i if spread * spread > tolerance * np.int32(widest - i) else found
        if found >= 0:
            return widest - found
        window += count
    return last


@kernel
def _sum_of_block(s: State, arm: int, level: int) -> float:
    return s.table[arm, np.uint64(level)]


@kernel
def _filter_on_grid(s: State, least: int) -> int:
    """Filter on each level. Few levels drop an arm, so a vectorised pass first finds those."""
    tolerance, windows = _tolerance(s.head), s.table[WINDOWS]
    highs, lows = s.tape[:GROUP], s.tape[GROUP : 2 * GROUP]
    for first in range(0, len(windows), GROUP):
        if windows[first] > s.arms[least].pulls:
            break
        own = s.table[least, first:]
        for i in range(GROUP):
            highs[i] = lows[i] = own[i]
        for arm in range(len(s.arms)):
            if s.arms[arm].active and arm != least:
                sums = s.table[arm, first:]
                for i in range(GROUP):
                    total, high, low = sums[i], highs[i], lows[i]
                    highs[i], lows[i] = max(total, high), min(total, low)
        for i in range(GROUP):
            window, spread = windows[np.uint64(first + i)], highs[i] - lows[i]
            if spread * spread > tolerance * window:
                if window > s.arms[least].pulls:
                    return least
                least, survivors = _filter(s, _sum_of_block, first + i, tolerance * window)
                if survivors == 1:
                    return least
    return least


class FEWAFamily(RottingPolicy):
    """The parameters that FEWA and EFF-FEWA share."""

    tuning_grid: ClassVar = {"alpha": (0.005, 0.015, 0.03, 0.06, 0.15)}

    _: KW_ONLY
    alpha: float = parameter(0.06, above=0)
    delta0: float = parameter(None, above=0, tuned=lambda self: float(self.nbArms))

    def _allocate(self, arms: dict[str, float], tape: Floats) -> State:
        head = {"scale": 8.0 * self.subgaussian**2, "offset": math.log(self.nbArms / self.delta0)}
        return self.allocate(head, {"total": 0.0, **arms, "active": False}, tape=tape)


class FEWA(FEWAFamily):
    """FEWA, filtering on expanding window averages, for arms whose means fall as they are pulled.

    From h = 1, it keeps the arms whose mean over their last h rewards is within 2c(h) of the best
    one kept, and raises h. Once a kept arm has fewer than h pulls, it plays the least pulled, or
    the first of them in a tie. The width is

        c(h) = √(2σ² ln(1/δ_t) / h),    δ_t = min(1, δ₀ / (K t^α)).

    It keeps every reward, and a step takes time O(t) at worst.

    Its memory is O(K t).

    Parameters
    ----------
    subgaussian : float, default 1
        σ, the scale of the noise in the rescaled rewards.
    alpha : float, default 0.06
        α, how fast the confidence grows with t. The default is that of the paper's experiments; its
        guarantees are for 5.
    delta0 : float, optional
        δ₀. The default, K, is that of the paper's experiments; its guarantees are for 1.

    References
    ----------
    Seznec, Locatelli, Carpentier, Lazaric & Valko, "Rotting bandits are no harder than stochastic
    ones", 2019.

    Examples
    --------
    >>> policy = FEWA(2, subgaussian=0.1, seed=0)
    >>> for arm, reward in [(0, 1.0), (0, 1.0), (0, 0.0), (1, 0.5), (1, 0.5), (1, 0.5), (1, 0.5)]:
    ...     policy.getReward(arm, reward)
    >>> policy.choice()
    1
    """

    short_name = "FEWA"
    memory_order = "K t"

    def new_state(self) -> State:
        """The state before the first step, with this policy's tuning in its head."""
        return self._allocate(HISTORY_FIELDS, tape=np.zeros(2 * _STRIDE))

    def grown(self, state: State, capacity: int) -> State:
        """`state` with a column for each of `capacity` rewards."""
        return widened(state, capacity)

    update = remember_pull

    @kernel
    def choose(s: State, allowed: Allowed) -> int:
        """Filter the allowed arms over every window, and return the least pulled survivor."""
        least, survivors = _activate(s, allowed), len(s.arms)
        tolerance, window = _tolerance(s.head), 1
        while survivors > 1 and window <= s.arms[least].pulls:
            if window >= LAG:
                window = _next_window_that_filters(s, window, s.arms[least].pulls, tolerance)
            least, survivors = _filter(s, sum_of_last, window, tolerance * window)
            window += 1
        return _least_chosen(s, least)


class EfficientFEWA(EfficientPolicy, FEWAFamily):
    """EFF-FEWA: `FEWA` with O(K log t) memory, and O(K log t) time for a step.

    It filters over the windows h = 1, 2, 4, … only. An arm's statistic for h is the mean of its
    latest complete block of h pulls, where blocks end at multiples of h. An arm is kept if that is
    within 2c(h) of the best one kept:

        c(h) = √(2σ² ln(1/δ_t) / h),    δ_t = min(1, δ₀ / (K t^α)).

    With `grid=m` it uses the scheme of Seznec et al. (2020). The windows are h₀ = 1 and
    hⱼ₊₁ = ⌈m hⱼ⌉, and each window's next block starts from the rewards that the window below it
    has gathered. So its blocks are more recent, even at m = 2.

    Parameters
    ----------
    subgaussian : float, default 1
        σ, the scale of the noise in the rescaled rewards.
    alpha : float, default 0.06
        α, how fast the confidence grows with t. The default is that of the paper's experiments; its
        guarantees are for 5.
    delta0 : float, optional
        δ₀. The default, K, is that of the paper's experiments; its guarantees are for 1.
    grid : float, optional
        m, above 1: the ratio between one window and the next. The authors use 1.1 and 2.

    References
    ----------
    Seznec, Locatelli, Carpentier, Lazaric & Valko, "Rotting bandits are no harder than stochastic
    ones", 2019, Appendix E. The grid was read from the program of Seznec, Ménard, Lazaric & Valko,
    "A single algorithm for both restless and rested rotting bandits", 2020.

    Examples
    --------
    >>> policy = EfficientFEWA(2, subgaussian=0.1, seed=0)
    >>> for arm, reward in [(0, 1.0), (0, 1.0), (1, 0.5)]:
    ...     policy.getReward(arm, reward)
    >>> policy.choice()
    0
    """

    short_name = "EFF-FEWA"

    def new_state(self) -> State:
        """The state before the first step, with this policy's tuning in its head."""
        return self.grown(self._allocate({}, tape=np.zeros(64)), 0)

    @kernel
    def update(s: State, arm: int, reward: float) -> None:
        """Add the reward to its arm's blocks."""
        if has_grid(s):
            remember_on_grid(s, arm, reward)
            return
        # The tape holds each level's squared spread over all the arms. No subset has a wider one,
        # so `choose` passes most levels without looking at the arms.
        for level in range(remember_block(s, arm, reward) + 1):
            high, low = -math.inf, math.inf
            for other in range(len(s.arms)):
                total = _sum_of_block(s, other, level)
                high, low = total if total > high else high, total if total < low else low
            s.tape[level] = (high - low) * (high - low)

    @kernel
    def choose(s: State, allowed: Allowed) -> int:
        """Filter the allowed arms over their blocks, and return the least pulled survivor."""
        least, survivors = _activate(s, allowed), len(s.arms)
        if has_grid(s):
            return _least_chosen(s, _filter_on_grid(s, least))
        limit, level = _tolerance(s.head), 0
        while survivors > 1 and 1 << level <= s.arms[least].pulls:
            if s.tape[np.uint64(level)] > limit:
                least, survivors = _filter(s, _sum_of_block, level, limit)
            limit, level = 2.0 * limit, level + 1
        return _least_chosen(s, least)
