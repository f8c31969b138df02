"""MOSS with restarts, and MOSS over a sliding window."""

import math
from dataclasses import KW_ONLY
from typing import Any, ClassVar

import numpy as np

from ..kernels.compiler import kernel
from ..utils.arrays import Floats, Records
from .core.indexed import KernelIndexPolicy
from .core.parameters import parameter
from .core.state import State
from .core.tuning import ResettingPolicy, WindowPolicy, exploration_weight
from .parts.indexes import log_of_count
from .parts.memories import WINDOW_FIELDS, lap_ends, lap_fields, slide, window_sum, window_tape

_SMALL_COUNTS = np.arange(1.0, 256.0)
_LOGS_OF_SMALL_COUNTS = np.array([log_of_count(int(count)) for count in _SMALL_COUNTS])


@kernel
def _summed_bonus(log_share: float, eta: float, count: int) -> float:
    """n times the bonus."""
    return math.sqrt(eta * max(log_share - log_of_count(count), 0.0) * count)


def _summed_bonuses(log_share: float, eta: float) -> Floats:
    """A table of `_summed_bonus` for small counts. Its square root is a fifth of a step's cost."""
    roots = np.sqrt(eta * np.maximum(log_share - _LOGS_OF_SMALL_COUNTS, 0.0) * _SMALL_COUNTS)
    return np.concatenate(([math.inf], roots))


@kernel
def moss_index(s: State, total: float, count: int) -> float:
    if 0 <= count < s.table.shape[1]:
        return (total + s.table[0, count]) / count  # inf / 0 is inf
    return (total + _summed_bonus(s.head.log_share, s.head.eta, count)) / count


class MOSSFamily(KernelIndexPolicy):
    """An arm's index changes only with its own samples, so `update` keeps it in `bound`."""

    tuned_by: ClassVar[tuple[str, ...]] = ("horizon", "variation_budget")
    tau: ClassVar[Any]  # a property of each subclass

    def _head(self) -> dict[str, float]:
        return {**lap_fields(self.tau), "log_share": math.log(self.tau / self.nbArms)}

    def _moss_state(self, eta: float, arms: dict[str, float], tape: Records | None = None) -> State:
        head = {**self._head(), "eta": float(eta)}
        table = _summed_bonuses(head["log_share"], eta)[None]
        return self.allocate(head, {**arms, "bound": math.inf}, table, tape)

    @kernel
    def arm_index(s: State, arm: int) -> float:
        """The arm's index, as `update` left it."""
        return s.arms[arm].bound


class ResettingMOSS(ResettingPolicy, MOSSFamily):
    """R-MOSS: MOSS, restarted every τ steps.

    With an arm's n samples of this period, its index is

        mean + √(max(ln(τ / (K n)), 0) / n).

    It is minimax optimal for means that drift within a variation budget. With a budget of 0 it is
    MOSS.

    Its memory is O(K).

    Parameters
    ----------
    horizon : int, optional
        T, the number of steps to tune for.
    variation_budget : float, optional
        V, a bound on the total change of the rescaled means over the horizon. With `horizon`, it
        gives `τ = ⌈K^(1/3) (T/V)^(2/3)⌉`.
    breakpoints : float, optional
        Υ, the number of abrupt changes over the horizon, in place of `variation_budget`. It
        stands for `V = Υ`, the most that Υ jumps within [0, 1] can add up to.
    period : int, optional
        τ itself, in place of either.

    References
    ----------
    Wei & Srivastava, "Nonstationary Stochastic Bandits: UCB Policies and Minimax Regret",
    Algorithm 1.

    Examples
    --------
    >>> policy = ResettingMOSS(2, period=10, seed=0)
    >>> policy.getReward(0, 1.0)
    >>> round(policy.computeIndex(0), 4), policy.choice()
    (2.2686, 1)
    """

    short_name = "R-MOSS"
    tuning_grid: ClassVar = {
        "variation_budget": (0.01, 0.1, 0.3, 1, 3),
        "amplitude": (0.25, 0.5, 1),
    }
    separate_arms = True

    def _label(self) -> str:
        return f"R-MOSS(τ={self.tau})"

    def new_state(self) -> State:
        """The state before the first step, with this policy's tuning in its head."""
        return self._moss_state(1.0, {"count": 0, "total": 0.0})

    @kernel
    def update(s: State, arm: int, reward: float) -> None:
        """Add a sample to its arm, and forget all of them if the period ends."""
        played = s.arms[arm]
        played.count += 1
        played.total += reward
        played.bound = moss_index(s, played.total, played.count)
        if lap_ends(s.head):
            for record in s.arms:
                record.count, record.total, record.bound = 0, 0.0, math.inf


class SlidingWindowMOSS(WindowPolicy, MOSSFamily):
    """SW-MOSS: MOSS on the last τ steps.

    With an arm's n samples in the window, its index is

        mean + √(η max(ln(τ / (K n)), 0) / n).

    It is minimax optimal for means that drift within a variation budget.

    Its memory is O(K + τ).

    Parameters
    ----------
    horizon : int, optional
        T, the number of steps to tune for.
    variation_budget : float, optional
        V, a bound on the total change of the rescaled means over the horizon. With `horizon`, it
        gives `τ = ⌈K^(1/3) (T/V)^(2/3)⌉`.
    breakpoints : float, optional
        Υ, the number of abrupt changes over the horizon, in place of `variation_budget`. With
        `horizon`, it gives Garivier & Moulines's window, `τ = ⌈2 √(T ln T / Υ)⌉`.
    window : int, optional
        τ itself, in place of either.
    eta : float, default 0.6
        η, the weight of exploration. The guarantee needs more than ½.

    References
    ----------
    Wei & Srivastava, "Nonstationary Stochastic Bandits: UCB Policies and Minimax Regret",
    Algorithm 2.

    Examples
    --------
    >>> policy = SlidingWindowMOSS(2, window=2, seed=0)
    >>> for arm, reward in [(0, 1e15), (0, 0.25), (1, 0.5)]:
    ...     policy.getReward(arm, reward)
    >>> policy.choice(), policy.index
    (1, array([0.25, 0.5 ]))
    """

    short_name = "SW-MOSS"
    tuning_grid: ClassVar = {
        "variation_budget": (0.01, 0.3, 1, 3, 10, 30),
        "eta": (0.003, 0.03, 0.1, 0.25, 0.6),
    }
    memory_order = "K + τ"

    variation_budget: float | None = parameter(None, at_least=0)
    _: KW_ONLY
    eta: float = parameter(0.6, above=0, check=exploration_weight)

    def _label(self) -> str:
        return f"SW-MOSS(τ={self.tau}, η={self.eta:g})"

    def new_state(self) -> State:
        """The state before the first step, with this policy's tuning in its head."""
        return self._moss_state(self.eta, WINDOW_FIELDS, window_tape(self.tau))

    @kernel
    def update(s: State, arm: int, reward: float) -> None:
        """Slide the window, and refresh the indexes of the arms that gain and lose a sample."""
        evicted = s.arms[slide(s, arm, reward)]
        played = s.arms[arm]
        played.bound = moss_index(s, window_sum(played), played.count)
        evicted.bound = moss_index(s, window_sum(evicted), evicted.count)
