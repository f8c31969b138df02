"""kl-UCB with a discount."""

import math
from typing import ClassVar

from ..kernels.compiler import kernel
from ..utils.arguments import number
from .core.indexed import KernelIndexPolicy
from .core.state import State
from .core.stepping import clip_to_unit
from .core.tuning import TunedPolicy, show_discount
from .parts.bernoulli_kl import klucb_index
from .parts.memories import discount
from .parts.screening import screened


@kernel
def _klucb_terms(s: State, arm: int) -> tuple[float, float, float]:
    return s.arms[arm].average, s.head.budget, s.arms[arm].count


class DiscountedKLUCB(TunedPolicy, KernelIndexPolicy):
    """D-klUCB: kl-UCB with a discount, for rewards within [0, 1].

    Every step multiplies every arm's count n by γ. An arm's index is the largest q with

        kl(discounted mean, q) ≤ ln(Σ_k n_k) / n,

    where kl is the divergence between Bernoulli laws. Rescaled rewards outside [0, 1] are clipped.

    Parameters
    ----------
    nbArms : int
        K, the number of arms.
    horizon : int, optional
        T, the number of steps to tune for.
    breakpoints : float, optional
        Υ, the number of abrupt changes over the horizon. With `horizon`, it gives `γ = 1 − √(Υ/T) /
        4`.
    variation_budget : float, optional
        V, a bound on the total change of the rescaled means, in place of `breakpoints`. It gives
        Wei & Srivastava's discount, `γ = 1 − K^(−1/3) (T/V)^(−2/3)`.
    gamma : float, optional
        γ itself, within (0, 1], in place of either.
    lower : float, default 0
        Subtracted from every reward.
    amplitude : float, default 1
        Every reward is then divided by this.
    seed : int, optional
        Fixes the policy's random draws. Without it, each game takes a seed from `np.random`.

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

    def __init__(
        self,
        nbArms: int,
        horizon: int | None = None,
        *,
        breakpoints: float | None = None,
        variation_budget: float | None = None,
        gamma: float | None = None,
        lower: float = 0.0,
        amplitude: float = 1.0,
        seed: int | None = None,
    ) -> None:
        super().__init__(nbArms, lower=lower, amplitude=amplitude, seed=seed)
        changes = {"breakpoints": breakpoints, "variation_budget": variation_budget}
        self._tune(horizon, "gamma", **changes, gamma=gamma)
        self._gamma = None if gamma is None else number("gamma", gamma, above=0, at_most=1)

    @property
    def gamma(self) -> float:
        """γ, the discount of one step, as given or as tuned."""
        return self._gamma or self._derived_discount()

    def __str__(self) -> str:
        return f"D-klUCB(γ={show_discount(self.gamma)})"

    def new_state(self) -> State:
        """The state before the first step, with this policy's tuning in its head."""
        head = {"gamma": self.gamma, "all_counts": 0.0, "budget": 0.0}
        return self.allocate(head, {"count": 0.0, "average": 0.0})

    @staticmethod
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
