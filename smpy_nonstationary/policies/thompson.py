"""Thompson sampling with Beta posteriors, stationary or discounted."""

from typing import ClassVar

from ..kernels.compiler import kernel
from .core.indexed import KernelIndexPolicy
from .core.parameters import parameter
from .core.state import State
from .core.tuning import DiscountPolicy, show_discount
from .parts.indexes import as_coin, thompson_index
from .parts.memories import faded


class BetaThompson(KernelIndexPolicy):
    """Thompson sampling that never forgets, for rewards within [0, 1].

    With an arm's S successes and F failures, its index is a draw from

        Beta(1 + S, 1 + F).

    A rescaled reward within (0, 1) is first turned into a Bernoulli draw, and one outside [0, 1] is
    clipped.

    Its memory is O(K).

    References
    ----------
    Agrawal & Goyal, "Analysis of Thompson sampling for the multi-armed bandit problem", 2012.

    Examples
    --------
    >>> policy = BetaThompson(2, seed=0)
    >>> for _ in range(20):
    ...     policy.getReward(0, 0.0)
    ...     policy.getReward(1, 1.0)
    >>> policy.choice()
    1
    """

    short_name = "Thompson"
    tuned_by = ()
    bounded_rewards = True
    separate_arms = True

    def new_state(self) -> State:
        """The state before the first step."""
        return self.allocate(arms={"successes": 0.0})

    @kernel
    def update(s: State, arm: int, reward: float) -> None:
        """Add a success or a failure."""
        s.arms[arm].successes += as_coin(s.head, reward)

    @kernel
    def arm_index(s: State, arm: int) -> float:
        """A draw from the arm's posterior."""
        record = s.arms[arm]
        return thompson_index(s.head, record.successes, record.pulls - record.successes)


class DTS(DiscountPolicy, KernelIndexPolicy):
    """Discounted Thompson sampling, for rewards within [0, 1].

    An arm's index is a draw from

        Beta(1 + S, 1 + F).

    Every step multiplies S and F of all the arms by γ, then adds x and 1 − x to those of the played
    arm. A rescaled reward within (0, 1) is first turned into a Bernoulli draw, and one outside
    [0, 1] is clipped.

    Its memory is O(K).

    Parameters
    ----------
    horizon : int, optional
        T, the number of steps to tune for.
    variation_budget : float, optional
        V, a bound on the total change of the rescaled means over the horizon. With `horizon`, it
        gives D-UCB's discount, `γ = 1 − K^(−1/3) (T/V)^(−2/3)`.
    breakpoints : float, optional
        Υ, the number of abrupt changes, in place of `variation_budget`. It gives Garivier &
        Moulines's discount, `γ = 1 − √(Υ/T) / 4`.
    gamma : float, optional
        γ, within (0, 1]. It is 0.95 if neither V nor Υ is given. The paper uses 0.75.

    References
    ----------
    Raj & Kalyani, "Taming non-stationary bandits: a Bayesian approach", 2017.

    Examples
    --------
    >>> policy = DTS(2, seed=0)
    >>> for _ in range(20):
    ...     policy.getReward(0, 0.0)
    ...     policy.getReward(1, 1.0)
    >>> policy.choice()
    1
    """

    short_name = "DTS"
    tuned_by = ("horizon", "variation_budget")
    tuning_grid: ClassVar = {"variation_budget": (0.1, 0.4, 1, 3, 10)}
    bounded_rewards = True
    separate_arms = True

    variation_budget: float | None = parameter(None, at_least=0)

    def _check(self) -> None:
        if self._is_told():
            super()._check()

    def _tuned_gamma(self) -> float:
        return super()._tuned_gamma() if self._is_told() else 0.95

    def _is_told(self) -> bool:
        return self.variation_budget is not None or self.breakpoints is not None

    def _label(self) -> str:
        return f"DTS(γ={show_discount(self.gamma)})"

    def new_state(self) -> State:
        """The state before the first step, with this policy's tuning in its head."""
        return self.allocate(arms={"successes": 0.0, "failures": 0.0})

    @kernel
    def update(s: State, arm: int, reward: float) -> None:
        """Discount every arm, and add a success or a failure."""
        for record in s.arms:
            record.successes = faded(record.successes, s.head.gamma)
            record.failures = faded(record.failures, s.head.gamma)
        coin = as_coin(s.head, reward)
        s.arms[arm].successes += coin
        s.arms[arm].failures += 1.0 - coin

    @kernel
    def arm_index(s: State, arm: int) -> float:
        """A draw from the arm's discounted posterior."""
        return thompson_index(s.head, s.arms[arm].successes, s.arms[arm].failures)
