"""Discounted UCB."""

import math
from dataclasses import KW_ONLY
from typing import ClassVar

from ..kernels.compiler import kernel
from ..theory import ceiling, memory_length
from .core.indexed import KernelIndexPolicy
from .core.parameters import parameter
from .core.state import State
from .core.tuning import DiscountPolicy, exploration_weight, show_discount
from .parts.indexes import ucb_bonus
from .parts.memories import discount


class DUCB(DiscountPolicy, KernelIndexPolicy):
    """D-UCB: UCB with a discount.

    Every step multiplies every arm's count n by γ, and the latest sample weighs 1. An arm's index
    is

        discounted mean + 2 √(ξ ln τ / n),    τ = ⌈1 / (1 − γ)⌉.

    Its memory is O(K).

    Parameters
    ----------
    horizon : int, optional
        T, the number of steps to tune for.
    variation_budget : float, optional
        V, a bound on the total change of the rescaled means over the horizon. With `horizon`, it
        gives `γ = 1 − K^(−1/3) (T/V)^(−2/3)`.
    breakpoints : float, optional
        Υ, the number of abrupt changes over the horizon, in place of `variation_budget`. With
        `horizon`, it gives Garivier & Moulines's discount, `γ = 1 − √(Υ/T) / 4`.
    gamma : float, optional
        γ itself, within (0, 1), in place of either.
    xi : float, default 0.6
        ξ, the weight of exploration. The guarantee needs more than ½.

    References
    ----------
    Wei & Srivastava, "Nonstationary Stochastic Bandits: UCB Policies and Minimax Regret",
    Algorithm 3.

    Examples
    --------
    >>> policy = DUCB(2, gamma=0.9, seed=0)
    >>> policy.getReward(0, 1.0)
    >>> policy.tau, round(policy.computeIndex(0), 4)
    (10, 3.3508)
    """

    short_name = "D-UCB"
    tuned_by = ("horizon", "variation_budget")
    tuning_grid: ClassVar = {
        "variation_budget": (0.03, 0.3, 2, 10, 40),
        "xi": (0.001, 0.004, 0.015, 0.06, 0.25),
    }
    separate_arms = True

    variation_budget: float | None = parameter(None, at_least=0)
    _: KW_ONLY
    gamma: float = parameter(None, above=0, below=1, tuned=lambda self: self._tuned_gamma())
    xi: float = parameter(0.6, above=0, check=exploration_weight)

    @property
    def tau(self) -> int:
        """τ = ⌈1 / (1 − γ)⌉, the number of steps that the discount in effect remembers."""
        if self.variation_budget is None:
            return ceiling(1 / (1 - self.gamma))
        return self._tuned_with(memory_length)

    def _label(self) -> str:
        return f"D-UCB(γ={show_discount(self.gamma)}, ξ={self.xi:g})"

    def new_state(self) -> State:
        """The state before the first step, with this policy's tuning in its head."""
        head = {
            "level": 4 * self.xi * math.log(self.tau),
            "growth": self.gamma**-0.5 if self.gamma else 1.0,
        }
        return self.allocate(head, {"count": 0.0, "average": 0.0, "bonus": math.inf})

    @kernel
    def update(s: State, arm: int, reward: float) -> None:
        """Discount every arm, add the sample, and refresh the bonuses."""
        discount(s, arm, reward)
        for record in s.arms:  # n shrinks by γ, so no square root or division is needed
            record.bonus *= s.head.growth
        s.arms[arm].bonus = ucb_bonus(s.arms[arm].count, s.head.level)

    @kernel
    def arm_index(s: State, arm: int) -> float:
        """The arm's discounted mean plus its bonus."""
        return s.arms[arm].average + s.arms[arm].bonus
