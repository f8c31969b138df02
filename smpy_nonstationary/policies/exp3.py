"""Exp3 with restarts, and Exp3 with weight sharing."""

import math
from collections.abc import Mapping
from dataclasses import KW_ONLY
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from ..kernels.compiler import kernel
from ..kernels.generator import uniform
from ..theory import breakpoint_exp3s_rate, exp3s_rate, rexp3_batch, rexp3_rate
from ..utils.arguments import number
from ..utils.arrays import Booleans, Floats, Integers
from .core.parameters import parameter
from .core.state import State
from .core.stepping import Allowed, clip_to_unit, is_allowed
from .core.tuning import ResettingPolicy, TunedPolicy
from .parts.memories import lap_ends, lap_fields

# exp overflows past 709. An exponent nears that only if the caller gives a tiny `probability=`.
_LARGEST_EXPONENT = 600.0


@kernel
def _probability(s: State, arm: int) -> float:
    return s.arms[arm].weight * s.head.exploitation + s.head.exploration


@kernel
def _exponent(s: State, arm: int, reward: float) -> float:
    """γ x / (K p), where p is the probability with which the arm was chosen."""
    offered = s.head.offered_probability if s.head.offered_arm == arm else _probability(s, arm)
    s.head.offered_arm = -1
    return min(s.head.exploration * clip_to_unit(s.head, reward) / offered, _LARGEST_EXPONENT)


class Exp3Family(TunedPolicy):
    """Plays arm k with probability (1 − γ) w_k / Σw + γ/K. Rewards outside [0, 1] are clipped.

    When rewards come late, keep `last_probability` from each choice and hand it back to
    `getReward`. Without it, the arm's probability on arrival is used.
    """

    tuned_by = ("horizon", "variation_budget")
    bounded_rewards = True

    if TYPE_CHECKING:

        @property
        def gamma(self) -> float: ...

    def _allocate(self, head: Mapping[str, float], arms: Mapping[str, float]) -> State:
        gamma = self.gamma
        shared = {
            "gamma": gamma,
            "exploration": gamma / self.nbArms,
            "exploitation": (1 - gamma) / self.nbArms,  # (1 − γ) / Σw
            "offered_arm": -1,
            "offered_probability": 0.0,
            "last_probability": 0.0,
        }
        return self.allocate({**shared, **head}, {"weight": 1.0, **arms})

    @property
    def weights(self) -> Floats:
        """Each arm's weight, normalised to a sum of 1."""
        with self._lock:
            return self.state.arms["weight"] / self.state.arms["weight"].sum()

    @property
    def probabilities(self) -> Floats:
        """Each arm's probability of being the next `choice`."""
        return (1 - self.gamma) * self.weights + self.gamma / self.nbArms

    @property
    def last_probability(self) -> float | None:
        """The probability that the latest choice had of being made. None before any choice.

        Each thread reads that of its own latest choice. If it has made none, it reads the latest
        of any thread.
        """
        with self._lock:
            latest = float(self.state.head["last_probability"][0])
            return getattr(self._steps().of_this_thread, "probability", latest) or None

    def _choose(self, allowed: Booleans | None) -> int:
        steps = self._steps()  # super()._choose would slow this step further
        arm = steps.choose() if allowed is None else steps.choose_among(allowed)
        steps.of_this_thread.probability = steps.last_probability[0]
        return arm

    def getReward(self, arm: int, reward: float, probability: float | None = None) -> None:
        """Learn from one reward, weighed by the probability with which its arm was chosen.

        Parameters
        ----------
        arm : int
            The arm that was played, from 0 to K − 1.
        reward : float
            Its reward, before rescaling.
        probability : float, optional
            The `last_probability` of the choice that earned it. Without it, a late reward is
            weighed by its arm's probability on arrival.

        Raises
        ------
        ValueError
            If the arm is out of range or the reward is not finite. Nothing is then changed.

        Examples
        --------
        >>> policy = Rexp3(2, period=100, seed=0)
        >>> arm, probability = policy.choice(), policy.last_probability
        >>> policy.getReward(arm, 1.0, probability=probability)
        >>> probability, policy.probabilities[arm].round(4).item()
        (0.5, 0.5204)
        """
        if probability is None:
            super().getReward(arm, reward)
            return
        with self._lock:
            offered = self._checked_arm(arm), number("probability", probability, above=0, at_most=1)
            head, before = self.state.head, self.state.head.copy()
            self._note_probability(*offered)
            try:
                super().getReward(arm, reward)
            except ValueError:
                head[:] = before
                raise

    def _note_probability(self, arm: int, probability: float) -> None:
        """Store the probability of the choice whose reward comes next."""
        self.state.head["offered_arm"], self.state.head["offered_probability"] = arm, probability

    def estimatedOrder(self) -> Integers:
        """Rank the arms by weight.

        Returns
        -------
        numpy.ndarray
            The K arms, from the lightest to the heaviest.
        """
        return np.argsort(self.weights, kind="stable")

    @kernel
    def choose(s: State, allowed: Allowed) -> int:
        """Draw an allowed arm in proportion to its probability."""
        mass = 1.0
        if allowed is not None:
            mass = 0.0
            for arm in range(len(s.arms)):
                mass += _probability(s, arm) if allowed[arm] else 0.0
        left, choice = uniform(s.head) * mass, -1
        for arm in range(len(s.arms)):
            if is_allowed(allowed, arm):
                choice = arm if left >= 0.0 else choice
                left -= _probability(s, arm)
        s.head.offered_arm = choice
        s.head.last_probability = min(_probability(s, choice) / mass, 1.0)
        s.head.offered_probability = s.head.last_probability
        return choice


class Rexp3(Exp3Family, ResettingPolicy):
    """Exp3 in batches of Δ steps, with equal weights at the start of each.

    It plays arm k with probability p_k, and a reward x updates the played arm's weight:

        p_k = (1 − γ) w_k / Σw + γ/K,    w_k ← w_k exp(γ x / (K p_k)),
        γ = min(1, √(K ln K / ((e − 1) Δ))).

    Rescaled rewards outside [0, 1] are clipped. When rewards come late, keep `last_probability`
    from each choice and hand it back to `getReward`. A late reward counts in the batch in which it
    arrives.

    Its memory is O(K).

    Parameters
    ----------
    horizon : int, optional
        T, the number of steps to tune for.
    variation_budget : float, optional
        V, a bound on the total change of the rescaled means over the horizon. With `horizon`, it
        gives `Δ = ⌈(K ln K)^(1/3) (T/V)^(2/3)⌉`.
    breakpoints : float, optional
        Υ, the number of abrupt changes over the horizon, in place of `variation_budget`. It
        stands for `V = Υ`, the most that Υ jumps within [0, 1] can add up to.
    period : int, optional
        Δ itself, in place of either.

    References
    ----------
    Besbes, Gur & Zeevi, "Stochastic multi-armed-bandit problem with non-stationary rewards", 2014.

    Examples
    --------
    >>> policy = Rexp3(2, period=100, seed=0)
    >>> policy.getReward(0, 1.0)
    >>> policy.probabilities.round(4)
    array([0.5204, 0.4796])
    """

    short_name = "Rexp3"
    tuning_grid: ClassVar = {"variation_budget": (0.003, 0.03, 0.1, 0.3, 1)}

    def _tuned_period(self) -> int:
        return self._tuned_with(rexp3_batch)

    @property
    def gamma(self) -> float:
        """γ, the share of uniform exploration."""
        return rexp3_rate(self.nbArms, self.tau)

    def _label(self) -> str:
        return f"Rexp3(Δ={self.tau})"

    def new_state(self) -> State:
        """The state before the first step, with this policy's tuning in its head."""
        return self._allocate(lap_fields(self.tau), {"log_weight": 0.0})

    @kernel
    def update(s: State, arm: int, reward: float) -> None:
        """Raise the played arm's weight, and make all equal if the batch ends."""
        # The logarithms let an arm come back after its weight has underflowed in a long batch.
        played = s.arms[arm]
        played.log_weight += _exponent(s, arm, reward)
        played.weight = math.exp(played.log_weight)
        if lap_ends(s.head):
            for record in s.arms:
                record.log_weight, record.weight = 0.0, 1.0
        elif played.log_weight > 100.0:
            largest = played.log_weight
            for record in s.arms:
                record.log_weight -= largest
                record.weight = math.exp(record.log_weight)
        total = 0.0
        for record in s.arms:
            total += record.weight
        s.head.exploitation = (1.0 - s.head.gamma) / total


class TunedExp3S(Exp3Family):
    """Exp3.S: Exp3 that shares some of the total weight with every arm at every step.

    It plays arm k with probability p_k, and a reward x updates every weight:

        p_k = (1 − γ) w_k / Σw + γ/K,    w_k ← w_k exp(γ x̂_k / K) + (e α / K) Σw,

    where x̂ is x/p for the played arm and 0 for the others. Rescaled rewards outside [0, 1] are
    clipped. When rewards come late, keep `last_probability` from each choice and hand it back to
    `getReward`.

    Its memory is O(K).

    Parameters
    ----------
    horizon : int, optional
        T, the number of steps to tune for.
    variation_budget : float, optional
        V, a bound on the total change of the rescaled means over the horizon. With `horizon`, it
        gives `γ = min(1, (4 V K ln(KT) / ((e − 1)² T))^(1/3))`.
    breakpoints : float, optional
        Υ, the number of abrupt changes over the horizon. With `horizon`, it gives
        `γ = min(1, √(K (Υ ln(KT) + e) / ((e − 1) T)))`.
    gamma : float, optional
        γ itself, within (0, 1], in place of `variation_budget` or `breakpoints`.
    alpha : float, optional
        α, the rate of sharing, within [0, 1]. It is 1/T by default, and required without a horizon.

    References
    ----------
    Auer, Cesa-Bianchi, Freund & Schapire, "The nonstochastic multiarmed bandit problem", 2002. The
    tuning for a budget is after Besbes, Gur & Zeevi, 2019.

    Examples
    --------
    >>> policy = TunedExp3S(2, gamma=0.1, alpha=0.01, seed=0)
    >>> policy.getReward(0, 1.0)
    >>> policy.probabilities.round(4)
    array([0.5219, 0.4781])
    """

    short_name = "Exp3.S"
    tuning_grid: ClassVar = {
        "variation_budget": (0.01, 0.1, 0.5, 5),
        "alpha": (1e-6, 1e-5, 1e-4, 1e-3),
    }

    variation_budget: float | None = parameter(None, at_least=0)
    _: KW_ONLY
    gamma: float = parameter(None, above=0, at_most=1, tuned=lambda self: self._tuned_gamma())
    alpha: float = parameter(None, at_least=0, at_most=1, tuned=lambda self: 1 / self.horizon)

    _direct = "gamma"

    def _check(self) -> None:
        super()._check()
        if self.horizon is None and not self._is_given("alpha"):
            raise ValueError("TunedExp3S needs alpha beside gamma, or a horizon for alpha = 1/T")

    def _tuned_gamma(self) -> float:
        rule = exp3s_rate if self.breakpoints is None else breakpoint_exp3s_rate
        return self._tuned_with(rule)

    def _label(self) -> str:
        return f"Exp3.S(γ={self.gamma:.3g})"

    def new_state(self) -> State:
        """The state before the first step, with this policy's tuning in its head."""
        # Even with α = 0, a weight must not underflow: it could never grow again.
        share = max(math.e * self.alpha / self.nbArms, 1e-300)
        state = self._allocate({"share": share}, {})
        state.arms["weight"], state.head["exploitation"] = 1 / self.nbArms, 1 - self.gamma
        return state

    @kernel
    def update(s: State, arm: int, reward: float) -> None:
        """Raise the played arm's weight, share, and normalise."""
        s.arms[arm].weight *= math.exp(_exponent(s, arm, reward))
        total = 0.0
        for record in s.arms:
            record.weight += s.head.share  # the old weights sum to 1
            total += record.weight
        scale = 1.0 / total
        for record in s.arms:
            record.weight *= scale
