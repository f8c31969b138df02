"""Thompson sampling with a normal posterior, over a sliding window or with a discount."""

import math
from dataclasses import KW_ONLY
from typing import ClassVar

from ..kernels.compiler import kernel
from ..kernels.generator import normal
from ..utils.arrays import Record
from .core.indexed import KernelIndexPolicy
from .core.parameters import parameter
from .core.state import State
from .core.tuning import DiscountPolicy, WindowPolicy, show_discount
from .parts.memories import WINDOW_FIELDS, faded, lap_fields, slide, window_sum, window_tape


@kernel
def _posterior_draw(head: Record, total: float, count: float) -> float:
    """The prior counts as one sample."""
    weight = 1.0 / (1.0 + count)
    return (head.prior_mean + total) * weight + head.sigma * math.sqrt(weight) * normal(head)


class GaussianThompsonFamily(KernelIndexPolicy):
    """The noise and the prior, for both the window and the discount."""

    tuned_by = ("horizon", "breakpoints")
    tuning_grid: ClassVar = {
        "breakpoints": (0.01, 0.3, 2, 10, 40, 150),
        "sigma": (0.015, 0.06, 0.12, 0.25),
    }

    _: KW_ONLY
    sigma: float = parameter(0.5, above=0)
    prior_mean: float = 0.5

    def _named(self, name: str, memory: str) -> str:
        prior = "" if self.prior_mean == 0.5 else f", μ₀={self.prior_mean:g}"
        return f"{name}({memory}, σ={self.sigma:.3g}{prior})"


class SlidingWindowGaussianThompson(GaussianThompsonFamily, WindowPolicy):
    """SW-GTS: Thompson sampling on the last τ steps, for rewards with normal noise.

    With an arm's n samples in the window, of sum S, its index is a draw from

        N((μ₀ + S) / (1 + n), σ² / (1 + n)).

    The rewards need not be bounded.

    Its memory is O(K + τ).

    Parameters
    ----------
    horizon : int, optional
        T, the number of steps to tune for.
    breakpoints : float, optional
        Υ, the number of abrupt changes over the horizon. With `horizon`, it gives
        `τ = ⌈2 √(T ln T / Υ)⌉`.
    variation_budget : float, optional
        V, a bound on the total change of the rescaled means, in place of `breakpoints`. With
        `horizon`, it gives Wei & Srivastava's window, `τ = ⌈K^(1/3) (T/V)^(2/3)⌉`.
    window : int, optional
        τ itself, in place of either.
    sigma : float, default 0.5
        σ, the standard deviation of the noise in the rescaled rewards, and of the prior.
    prior_mean : float, default 0.5
        μ₀, the prior's mean, in rescaled units. An arm with no sample is drawn around it, so
        it should not be far below the best mean.

    References
    ----------
    A baseline of Baudry, Russac & Cappé, "On limited-memory subsampling strategies for bandits",
    2021. The definition was read from their program.

    Examples
    --------
    >>> policy = SlidingWindowGaussianThompson(2, window=40, seed=0)
    >>> for _ in range(20):
    ...     policy.getReward(0, -3.0)
    ...     policy.getReward(1, 2.0)
    >>> policy.choice()
    1
    """

    short_name = "SW-GTS"
    memory_order = "K + τ"

    def _label(self) -> str:
        return self._named("SW-GTS", f"τ={self.tau}")

    def new_state(self) -> State:
        """The state before the first step, with this policy's tuning in its head."""
        return self.allocate(lap_fields(self.tau), WINDOW_FIELDS, tape=window_tape(self.tau))

    @kernel
    def update(s: State, arm: int, reward: float) -> None:
        """Slide the window over the sample."""
        slide(s, arm, reward)

    @kernel
    def arm_index(s: State, arm: int) -> float:
        """A draw from the arm's posterior over the window."""
        return _posterior_draw(s.head, window_sum(s.arms[arm]), s.arms[arm].count)


class DiscountedGaussianThompson(GaussianThompsonFamily, DiscountPolicy):
    """D-GTS: Thompson sampling with a discount, for rewards with normal noise.

    Every step multiplies every arm's count n and sum S by γ, and the latest sample weighs 1. An
    arm's index is a draw from

        N((μ₀ + S) / (1 + n), σ² / (1 + n)).

    The rewards need not be bounded.

    Its memory is O(K).

    Parameters
    ----------
    horizon : int, optional
        T, the number of steps to tune for.
    breakpoints : float, optional
        Υ, the number of abrupt changes over the horizon. With `horizon`, it gives
        `γ = 1 − √(Υ/T) / 4`.
    variation_budget : float, optional
        V, a bound on the total change of the rescaled means, in place of `breakpoints`. With
        `horizon`, it gives Wei & Srivastava's discount, `γ = 1 − K^(−1/3) (T/V)^(−2/3)`.
    gamma : float, optional
        γ itself, within (0, 1], in place of either.
    sigma : float, default 0.5
        σ, the standard deviation of the noise in the rescaled rewards, and of the prior.
    prior_mean : float, default 0.5
        μ₀, the prior's mean, in rescaled units. An arm with no sample is drawn around it, so
        it should not be far below the best mean.

    References
    ----------
    A baseline of Baudry, Russac & Cappé, "On limited-memory subsampling strategies for bandits",
    2021. The definition was read from their program.

    Examples
    --------
    >>> policy = DiscountedGaussianThompson(2, gamma=0.95, seed=0)
    >>> for _ in range(20):
    ...     policy.getReward(0, -3.0)
    ...     policy.getReward(1, 2.0)
    >>> policy.choice()
    1
    """

    short_name = "D-GTS"
    separate_arms = True

    def _label(self) -> str:
        return self._named("D-GTS", f"γ={show_discount(self.gamma)}")

    def new_state(self) -> State:
        """The state before the first step, with this policy's tuning in its head."""
        return self.allocate(arms={"count": 0.0, "total": 0.0})

    @kernel
    def update(s: State, arm: int, reward: float) -> None:
        """Discount every arm, and add the sample."""
        for record in s.arms:
            record.count = faded(record.count, s.head.gamma)
            record.total = faded(record.total, s.head.gamma)
        s.arms[arm].count += 1.0
        s.arms[arm].total += reward

    @kernel
    def arm_index(s: State, arm: int) -> float:
        """A draw from the arm's discounted posterior."""
        return _posterior_draw(s.head, s.arms[arm].total, s.arms[arm].count)
