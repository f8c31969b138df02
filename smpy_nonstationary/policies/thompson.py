"""Thompson sampling with Beta posteriors, stationary or discounted."""

from typing import ClassVar

from ..kernels.compiler import kernel
from ..utils.arguments import number
from .core.indexed import KernelIndexPolicy
from .core.state import State
from .core.tuning import TunedPolicy, show_discount
from .parts.indexes import as_coin, thompson_index
from .parts.memories import faded


class BetaThompson(KernelIndexPolicy):
    """Thompson sampling that never forgets, for rewards within [0, 1].

    With an arm's S successes and F failures, its index is a draw from

        Beta(1 + S, 1 + F).

    A rescaled reward within (0, 1) is first turned into a Bernoulli draw, and one outside [0, 1] is
    clipped.

    Parameters
    ----------
    nbArms : int
        K, the number of arms.
    lower : float, default 0
        Subtracted from every reward.
    amplitude : float, default 1
        Every reward is then divided by this.
    seed : int, optional
        Fixes the policy's random draws. Without it, each game takes a seed from `np.random`.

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
    tuning_grid: ClassVar[dict[str, tuple[float, ...]]] = {}
    bounded_rewards = True

    def __str__(self) -> str:
        return "Thompson"

    def new_state(self) -> State:
        """The state before the first step."""
        return self.allocate({}, {"successes": 0.0})

    @staticmethod
    @kernel
    def update(s: State, arm: int, reward: float) -> None:
        """Add a success or a failure."""
        s.arms[arm].successes += as_coin(s.head, reward)

    @staticmethod
    @kernel
    def arm_index(s: State, arm: int) -> float:
        """A draw from the arm's posterior."""
        record = s.arms[arm]
        return thompson_index(s.head, record.successes, record.pulls - record.successes)


class DTS(TunedPolicy, KernelIndexPolicy):
    """Discounted Thompson sampling, for rewards within [0, 1].

    An arm's index is a draw from

        Beta(1 + S, 1 + F).

    Every step multiplies S and F of all the arms by γ, then adds x and 1 − x to those of the played
    arm. A rescaled reward within (0, 1) is first turned into a Bernoulli draw, and one outside [0,
    1] is clipped.

    Parameters
    ----------
    nbArms : int
        K, the number of arms.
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
    lower : float, default 0
        Subtracted from every reward.
    amplitude : float, default 1
        Every reward is then divided by this.
    seed : int, optional
        Fixes the policy's random draws. Without it, each game takes a seed from `np.random`.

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

    def __init__(
        self,
        nbArms: int,
        horizon: int | None = None,
        variation_budget: float | None = None,
        *,
        breakpoints: float | None = None,
        gamma: float | None = None,
        lower: float = 0.0,
        amplitude: float = 1.0,
        seed: int | None = None,
    ) -> None:
        super().__init__(nbArms, lower=lower, amplitude=amplitude, seed=seed)
        if gamma is None and variation_budget is None and breakpoints is None:
            gamma = 0.95
        changes = {"variation_budget": variation_budget, "breakpoints": breakpoints}
        self._tune(horizon, "gamma", **changes, gamma=gamma)
        self._gamma = None if gamma is None else number("gamma", gamma, above=0, at_most=1)

    @property
    def gamma(self) -> float:
        """γ, the discount of one step, as given or as tuned."""
        return self._gamma or self._derived_discount()

    def __str__(self) -> str:
        return f"DTS(γ={show_discount(self.gamma)})"

    def new_state(self) -> State:
        """The state before the first step, with this policy's tuning in its head."""
        return self.allocate({"gamma": self.gamma}, {"successes": 0.0, "failures": 0.0})

    @staticmethod
    @kernel
    def update(s: State, arm: int, reward: float) -> None:
        """Discount every arm, and add a success or a failure."""
        for record in s.arms:
            record.successes = faded(record.successes, s.head.gamma)
            record.failures = faded(record.failures, s.head.gamma)
        coin = as_coin(s.head, reward)
        s.arms[arm].successes += coin
        s.arms[arm].failures += 1.0 - coin

    @staticmethod
    @kernel
    def arm_index(s: State, arm: int) -> float:
        """A draw from the arm's discounted posterior."""
        return thompson_index(s.head, s.arms[arm].successes, s.arms[arm].failures)
