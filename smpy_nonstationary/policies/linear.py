"""Policies for linear rewards: optimism or Thompson sampling, on one ridge regression."""

import math
from dataclasses import KW_ONLY
from typing import ClassVar, cast

import numpy as np

from ..kernels.compiler import kernel
from ..kernels.generator import normal
from ..theory import ceiling
from ..theory.tuning import linear_time_scale
from ..utils.arrays import Record
from .core.linear import KernelLinearPolicy
from .core.parameters import parameter
from .core.state import State, records
from .core.tuning import check_memory, show_discount
from .parts import regression


@kernel
def _radius(head: Record) -> float:
    """β of LinUCB and D-LinUCB."""
    volume = head.dimension * math.log1p(
        head.squared_weights / (head.dimension * head.regularization)
    )
    noise = head.sigma * math.sqrt(volume - 2.0 * math.log(head.delta))
    return math.sqrt(head.regularization) * head.norm + noise


@kernel
def _size(sample: Record) -> float:
    """It bounds the sample's terms in V and in b."""
    return sample.reward**2 + regression.dot(sample.features, sample.features)


@kernel
def _draw_theta(head: Record) -> None:
    """V⁻¹(b + σCz), where CCᵀ = W and z is standard normal."""
    factors, shocks = head.factors_of_w, head.scratch
    regression.factor(head.squared_gram, head.regularization, factors)
    for i in range(len(shocks)):
        shocks[i] = head.sigma * normal(head) / math.sqrt(factors[i, i])
        head.drawn[i] = head.moment[i] + shocks[i]
        for j in range(i):
            head.drawn[i] += factors[i, j] * shocks[j]
    regression.solve(head, head.drawn, head.drawn)


class LinearFamily(KernelLinearPolicy):
    """The noise and the label that the four share."""

    _: KW_ONLY
    sigma: float = parameter(1.0, at_least=0)

    def _named(self, name: str, *memory: str) -> str:
        symbols = {"regularization": "λ", "sigma": "σ", "delta": "δ", "norm": "S"}
        changed = [
            f"{symbols[each.name]}={getattr(self, each.name):.3g}"
            for each in self._parameters.values()
            if each.name in symbols and getattr(self, each.name) != each.default
        ]
        return f"{name}({', '.join([*memory, *changed])})" if memory or changed else name


class LinearUCBFamily(LinearFamily):
    """The index xᵀθ + β width(x), where each subclass keeps β in `radius`."""

    _: KW_ONLY
    delta: float = parameter(0.01, above=0, below=1)
    norm: float = parameter(1.0, at_least=0)

    def new_state(self) -> State:
        """The state before the first step. A policy with no `gamma` discounts nothing."""
        state = self.allocate({"gamma": getattr(self, "gamma", 1.0), "radius": 0.0})
        state.head["radius"] = _radius(state.head[0])
        return state

    @kernel
    def update(s: State, arm: int, reward: float) -> None:
        """Add the sample to the regression, and bring β up to date."""
        regression.regress(s.head, s.arms[arm].features, reward, s.head.gamma)
        s.head.radius = _radius(s.head)

    @kernel
    def arm_index(s: State, arm: int) -> float:
        """The largest mean of the arm over the confidence ellipsoid."""
        x = s.arms[arm].features
        width = regression.prediction_width(s.head, x)
        return regression.predicted_mean(s.head, x) + s.head.radius * width


class TunedLinearUCB(LinearUCBFamily):
    """Its memory is given directly, or tuned from the horizon and the variation of θ."""

    _direct: ClassVar[str]

    horizon: int | None = parameter(None, at_least=1)
    _: KW_ONLY
    variation_budget: float | None = parameter(None, at_least=0)

    def _check(self) -> None:
        check_memory(self, self._direct)

    def _time_scale(self) -> float:
        horizon, budget = cast(int, self.horizon), cast(float, self.variation_budget)
        return linear_time_scale(self.dimension, horizon, budget)


class LinUCB(LinearUCBFamily):
    """LinUCB: optimism for linear rewards. It forgets nothing, so it is the stationary baseline.

    After t samples, V = λI + Σ xxᵀ and b = Σ r x. The index of an arm with the features x is

        xᵀV⁻¹b + β √(xᵀV⁻¹x),    β = √λ S + σ √(2 ln(1/δ) + d ln(1 + t/(dλ))).

    β assumes that ‖x‖ ≤ 1. Give the features with `set_features`.

    Parameters
    ----------
    dimension : int
        d, the number of features.
    regularization : float, default 1
        λ, the regression's ridge.
    sigma : float, default 1
        σ, the standard deviation of the noise in the rescaled rewards.
    delta : float, default 0.01
        δ, the probability that the confidence ellipsoid may miss θ.
    norm : float, default 1
        S, a bound on ‖θ‖.

    References
    ----------
    A baseline of Russac, Vernade & Cappé, "Weighted linear bandits for non-stationary
    environments", 2019. The definition was read from their program.

    Examples
    --------
    >>> policy = LinUCB(2, dimension=2, seed=0)
    >>> policy.set_features([[1.0, 0.0], [-1.0, 0.0]])
    >>> policy.getReward(0, -1.0)
    >>> policy.choice()
    1
    """

    def _label(self) -> str:
        return self._named("LinUCB")


class DiscountedLinUCB(TunedLinearUCB):
    """D-LinUCB: optimism for linear rewards, on a regression that discounts old samples.

    A sample weighs w = γ^age, in V = λI + Σ w xxᵀ, W = λI + Σ w² xxᵀ and b = Σ w r x. The index
    of an arm with the features x is

        xᵀV⁻¹b + β √(xᵀV⁻¹WV⁻¹x),    β = √λ S + σ √(2 ln(1/δ) + d ln(1 + Σ w²/(dλ))).

    β assumes that ‖x‖ ≤ 1. Give the features with `set_features`.

    Parameters
    ----------
    dimension : int
        d, the number of features.
    horizon : int, optional
        T, the number of steps to tune for.
    variation_budget : float, optional
        B, a bound on `Σ_t ‖θ(t+1) − θ(t)‖₂`, which is `from_environment("parameter_variation")`.
        With `horizon`, it gives `γ = 1 − (B/(dT))^(2/3)`, with 1/(1 − γ) kept within [d, T].
    gamma : float, optional
        γ, within (0, 1], itself, in place of those two.
    regularization, sigma, delta, norm : float
        λ, σ, δ and S, as for `LinUCB`.

    References
    ----------
    Russac, Vernade & Cappé, "Weighted linear bandits for non-stationary environments", 2019. The
    definition was read from their program, which updates W from the new V, and not from the old W.

    Examples
    --------
    >>> DiscountedLinUCB(50, 2, horizon=6000, variation_budget=5.414, regularization=0.1)
    D-LinUCB(γ=0.9941, λ=0.1)
    """

    _: KW_ONLY
    gamma: float = parameter(
        None, above=0, at_most=1, tuned=lambda self: 1 - 1 / self._time_scale()
    )

    _direct = "gamma"

    def _label(self) -> str:
        return self._named("D-LinUCB", f"γ={show_discount(self.gamma)}")


class SlidingWindowLinUCB(TunedLinearUCB):
    """SW-LinUCB: optimism for linear rewards, on a regression over the last τ samples.

    Over those, V = λI + Σ xxᵀ and b = Σ r x. The index of an arm with the features x is

        xᵀV⁻¹b + β √(xᵀV⁻¹x),    β = √λ S + σ √(d ln((1 + τ/λ)/δ)).

    β assumes that ‖x‖ ≤ 1. Give the features with `set_features`.

    Parameters
    ----------
    dimension : int
        d, the number of features.
    horizon : int, optional
        T, the number of steps to tune for.
    variation_budget : float, optional
        B, a bound on `Σ_t ‖θ(t+1) − θ(t)‖₂`, which is `from_environment("parameter_variation")`.
        With `horizon`, it gives `τ = ⌈(dT/B)^(2/3)⌉`, kept within [d, T].
    window : int, optional
        τ itself, in place of those two.
    regularization, sigma, delta, norm : float
        λ, σ, δ and S, as for `LinUCB`.

    References
    ----------
    A baseline of Russac, Vernade & Cappé, "Weighted linear bandits for non-stationary
    environments", 2019. The definition was read from their program.

    Examples
    --------
    >>> SlidingWindowLinUCB(50, 2, horizon=6000, variation_budget=5.414)
    SW-LinUCB(τ=170)
    """

    memory_order = "K d + d² + τ d"

    _: KW_ONLY
    window: int = parameter(None, at_least=1, tuned=lambda self: ceiling(self._time_scale()))

    _direct = "window"

    def _label(self) -> str:
        return self._named("SW-LinUCB", f"τ={self.window}")

    def new_state(self) -> State:
        """The state before the first step, with this policy's tuning in its head."""
        volume = self.dimension * math.log((1 + self.window / self.regularization) / self.delta)
        radius = math.sqrt(self.regularization) * self.norm + self.sigma * math.sqrt(volume)
        samples = records(self.window, features=np.zeros((1, self.dimension)), reward=0.0)
        return self.allocate({"radius": radius, "held": 0.0, "removed": 0.0}, tape=samples)

    @kernel
    def update(s: State, arm: int, reward: float) -> None:
        """Replace the oldest sample.

        Subtracting a sample leaves a rounding error in proportion to its size. So the window is
        summed afresh once more has been removed than it holds: about once a lap, or as soon as
        an outlier leaves.
        """
        head, slot = s.head, s.tape[(s.head.t - 1) % len(s.tape)]
        regression.add_sample(head, slot.features, slot.reward, -1.0)
        leaving, slot.reward = _size(slot), reward
        for i, value in enumerate(s.arms[arm].features):
            slot.features[i] = value
        regression.add_sample(head, slot.features, reward, 1.0)
        head.held += _size(slot) - leaving
        head.removed += leaving
        if not head.removed <= head.held:
            head.held = head.removed = 0.0
            head.gram.fill(0.0)
            head.moment.fill(0.0)
            for sample in s.tape:
                regression.add_sample(head, sample.features, sample.reward, 1.0)
                head.held += _size(sample)
        regression.refit(head)


class LinearThompson(LinearFamily):
    """Thompson sampling for linear rewards, with an optional discount.

    Each choice draws one θ from N(V⁻¹b, σ²V⁻¹WV⁻¹), with the V, W and b of `DiscountedLinUCB`, and
    an arm's index is its mean for that θ. Computing the index of arm 0 makes the draw. Give the
    features with `set_features`.

    This is the textbook rule. It has not been checked against a published result.

    Parameters
    ----------
    dimension : int
        d, the number of features.
    gamma : float, default 1
        γ, the discount, within (0, 1]. With 1, nothing is forgotten.
    regularization, sigma : float
        λ and σ, as for `LinUCB`.

    Examples
    --------
    >>> policy = LinearThompson(2, dimension=2, gamma=0.99, sigma=0.1, seed=0)
    >>> policy.set_features([[1.0, 0.0], [-1.0, 0.0]])
    >>> policy.getReward(0, -1.0)
    >>> policy.choice()
    1
    """

    _: KW_ONLY
    gamma: float = parameter(1.0, above=0, at_most=1)

    def _label(self) -> str:
        return self._named("LinTS", f"γ={show_discount(self.gamma)}")

    def new_state(self) -> State:
        """The state before the first step, with this policy's tuning in its head."""
        d = self.dimension
        return self.allocate({"drawn": np.zeros((1, d)), "factors_of_w": np.zeros((1, d, d))})

    @kernel
    def update(s: State, arm: int, reward: float) -> None:
        """Add the sample to the regression."""
        regression.regress(s.head, s.arms[arm].features, reward, s.head.gamma)

    @kernel
    def arm_index(s: State, arm: int) -> float:
        """The arm's mean for the θ that was drawn with the first arm's index."""
        if arm == 0:
            _draw_theta(s.head)
        return regression.dot(s.arms[arm].features, s.head.drawn)
