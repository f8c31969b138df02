"""kl-UCB with a discount."""

import math
from typing import ClassVar

from ..kernels.compiler import kernel
from .core.indexed import KernelIndexPolicy
from .core.state import State
from .core.stepping import clip_to_unit
from .core.tuning import DiscountPolicy, show_discount
from .parts.bernoulli_kl import klucb_index
from .parts.memories import discount
from .parts.screening import screened


@kernel
def _klucb_terms(s: State, arm: int) -> tuple[float, float, float]:
    return s.arms[arm].average, s.head.budget, s.arms[arm].count


class DiscountedKLUCB(DiscountPolicy, KernelIndexPolicy):
    """D-klUCB: kl-UCB with a discount, for rewards within [0, 1].

    Every step multiplies every arm's count n by γ. An arm's index is the largest q with

        kl(discounted mean, q) ≤ ln(Σ_k n_k) / n,

    where kl is the divergence between Bernoulli distributions. Rescaled rewards outside [0, 1] are
    clipped.

    Its memory is O(K).

    Parameters
    ----------
    horizon : int, optional
        T, the number of steps to tune for.
    breakpoints : float, optional
        Υ, the number of abrupt changes over the horizon. With `horizon`, it gives
        `γ = 1 − √(Υ/T) / 4`.
    variation_budget : float, optional
        V, a bound on the total change of the rescaled means, in place of `breakpoints`. It gives
        Wei & Srivastava's discount, `γ = 1 − K^(−1/3) (T/V)^(−2/3)`.
    gamma : float, optional
        γ itself, within (0, 1], in place of either.

    References
    ----------
    Besson, Kaufmann, Maillard & Seznec, "Efficient change-point detection for tackling
    piecewise-stationary bandits", JMLR, 2022.

    Examples
    --------
    >>> policy = DiscountedKLUCB(2, gamma=0.5, seed=0)
    >>> policy.getReward(1, 1.0)
    >>> policy.getReward(0, 0.0)
    >>> round(policy.computeIndex(0), 4)
    0.3333
    """

    short_name = "D-klUCB"
    tuned_by = ("horizon", "breakpoints")
    tuning_grid: ClassVar = {"breakpoints": (0.0002, 0.002, 0.015, 0.1, 1)}
    bounded_rewards = True
    separate_arms = True

    def _label(self) -> str:
        return f"D-klUCB(γ={show_discount(self.gamma)})"

    def new_state(self) -> State:
        """The state before the first step, with this policy's tuning in its head."""
        head = {"all_counts": 0.0, "budget": 0.0}
        return self.allocate(head, {"count": 0.0, "average": 0.0})

    @kernel
    def update(s: State, arm: int, reward: float) -> None:
        """Discount every arm, and add the clipped sample."""
        discount(s, arm, clip_to_unit(s.head, reward))
        s.head.all_counts = s.head.gamma * s.head.all_counts + 1.0
        s.head.budget = math.log(s.head.all_counts)

    @screened(_klucb_terms)
    @kernel
    def arm_index(s: State, arm: int) -> float:
        """The kl-UCB bound on the arm's discounted mean."""
        return klucb_index(*_klucb_terms(s, arm))
