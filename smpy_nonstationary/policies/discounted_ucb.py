"""Discounted UCB, tuned for a variation budget."""

import math

from ..kernels.compiler import kernel
from ..theory import ceiling, discount_factor, memory_length
from ..utils.arguments import number
from .core.indexed import KernelIndexPolicy
from .core.state import State
from .core.tuning import TunedPolicy, exploration_above_half, show_discount
from .parts.indexes import ucb_bonus
from .parts.memories import discount


class DUCB(TunedPolicy, KernelIndexPolicy):
    """D-UCB: every step discounts every arm's count n by γ, and the latest sample weighs 1.

    An arm's index is its discounted mean + 2 √(ξ ln τ / n), with τ = ⌈1/(1 − γ)⌉.
    Give `horizon` and `variation_budget` for γ = 1 − K^(−1/3) (T/V)^(−2/3), or `gamma` itself.
    The guarantee needs `xi` > ½.

    >>> policy = DUCB(2, gamma=0.9, seed=0)
    >>> policy.getReward(0, 1.0)
    >>> policy.tau, round(policy.computeIndex(0), 4)
    (10, 3.3508)

    Wei & Srivastava, "Nonstationary Stochastic Bandits: UCB Policies and Minimax Regret", Alg. 3.
    """

    def __init__(
        self,
        nbArms: int,
        horizon: int | None = None,
        variation_budget: float | None = None,
        *,
        gamma: float | None = None,
        xi: float = 0.6,
        lower: float = 0.0,
        amplitude: float = 1.0,
        seed: int | None = None,
    ) -> None:
        super().__init__(nbArms, lower=lower, amplitude=amplitude, seed=seed)
        self._tune(horizon, "gamma", variation_budget=variation_budget, gamma=gamma)
        self._gamma = None if gamma is None else number("gamma", gamma, above=0, below=1)
        self.xi = exploration_above_half("xi", xi)

    @property
    def gamma(self) -> float:
        return self._gamma or discount_factor(*self._problem())

    @property
    def tau(self) -> int:
        return ceiling(1 / (1 - self._gamma)) if self._gamma else memory_length(*self._problem())

    def __str__(self) -> str:
        return f"D-UCB(γ={show_discount(self.gamma)}, ξ={self.xi:g})"

    def new_state(self) -> State:
        head = {
            "gamma": self.gamma,
            "level": 4 * self.xi * math.log(self.tau),
            "growth": self.gamma**-0.5 if self.gamma else 1.0,
        }
        return self.allocate(head, {"count": 0.0, "average": 0.0, "bonus": math.inf})

    @staticmethod
    @kernel
    def update(s: State, arm: int, reward: float) -> None:
        discount(s, arm, reward)
        for record in s.arms:  # n shrinks by γ, so this spares a root and a division for each arm
            record.bonus *= s.head.growth
        s.arms[arm].bonus = ucb_bonus(s.arms[arm].count, s.head.level)

    @staticmethod
    @kernel
    def arm_index(s: State, arm: int) -> float:
        return s.arms[arm].average + s.arms[arm].bonus
