"""UCB, restarted when the two halves of an arm's latest samples differ."""

import math
from typing import Any, ClassVar

from ..kernels.compiler import kernel
from ..utils.arguments import integer, number, refusal
from .core.indexed import KernelIndexPolicy
from .core.state import State
from .core.stepping import clip_to_unit, is_allowed
from .core.tuning import TunedPolicy
from .parts.bernoulli_kl import klucb_index
from .parts.detectors import (
    HALVES_FIELDS,
    add_sample,
    forget_all,
    halves_differ,
    halves_table,
    sample_mean,
)
from .parts.indexes import log_of_count, ucb_index
from .parts.restarting import capped, exploration_share, one_of, refusing_a_budget
from .parts.screening import NOT_KLUCB, screened


@kernel
def _klucb_terms(s: State, arm: int) -> tuple[float, float, float]:
    if not s.head.uses_klucb:
        return NOT_KLUCB
    return sample_mean(s.arms[arm]), s.head.budget, float(s.arms[arm].count)


class MUCB(TunedPolicy, KernelIndexPolicy):
    """M-UCB: UCB that forgets all the arms when a window of one arm's rewards shows a change.

    After u steps since the restart, it plays arm `u mod ⌊K/γ⌋` if there is one. Otherwise the
    index of an arm with n samples is

        mean + √(2 ln(u + 1) / n).

    It restarts when the sums of the two halves of the played arm's last w samples differ by more
    than b. Rescaled rewards outside [0, 1] are clipped.

    Parameters
    ----------
    nbArms : int
        K, the number of arms.
    horizon : int, optional
        T, the number of steps to tune for. It is needed unless `threshold` and `gamma` are given.
    breakpoints : float, optional
        Υ, the number of abrupt changes, taken as at least 1. It gives `γ = α₀ √(Υ K ln T / T)`.
        There is no published rule for a variation budget.
    window : int, default 800
        w, an even number of one arm's samples.
    alpha0 : float, default 1
        α₀, the scale of the forced exploration. 0 turns it off.
    index : {"ucb", "klucb"}, default "ucb"
        With "klucb", the index is the largest q with `kl(mean, q) ≤ ln(u + 1) / n`.
    threshold : float, optional
        b. By default it is `√(w ln(2 K T²) / 2)`.
    gamma : float, optional
        γ itself, within [0, 1), in place of `breakpoints` and `alpha0`. Given or tuned, it is
        capped at K/(K + 1), so that the indexes get a turn.
    lower : float, default 0
        Subtracted from every reward.
    amplitude : float, default 1
        Every reward is then divided by this.
    seed : int, optional
        Fixes the policy's random draws. Without it, each game takes a seed from `np.random`.

    References
    ----------
    Cao, Wen, Kveton & Xie, "Nearly optimal adaptive procedure with change detection for
    piecewise-stationary bandit", 2019.

    Examples
    --------
    >>> policy = MUCB(1, window=4, threshold=1.5, gamma=0.1, seed=0)
    >>> for reward in [0, 0, 0, 1]:
    ...     policy.getReward(0, reward)
    >>> round(policy.computeIndex(0), 4)
    1.1471
    >>> policy.getReward(0, 1)  # the halves are now (0, 0) and (1, 1)
    >>> policy.computeIndex(0)
    inf
    """

    short_name = "M-UCB"
    tuned_by = ("horizon", "breakpoints")
    tuning_grid: ClassVar = {"window": (40, 60, 150, 400, 1000, 2500), "alpha0": (0, 0.03, 0.15)}
    bounded_rewards = True
    memory_order = "K τ"

    @refusing_a_budget
    def __init__(
        self,
        nbArms: int,
        horizon: int | None = None,
        breakpoints: float | None = None,
        window: int = 800,
        alpha0: float = 1.0,
        index: str = "ucb",
        *,
        threshold: float | None = None,
        gamma: float | None = None,
        lower: float = 0.0,
        amplitude: float = 1.0,
        seed: int | None = None,
    ) -> None:
        super().__init__(nbArms, lower=lower, amplitude=amplitude, seed=seed)
        self._tune(horizon, "gamma", breakpoints=breakpoints, gamma=gamma)
        self.window = integer("window", window, 2)
        if self.window % 2:
            raise refusal("window", window, "even, as it is split in halves")
        self.alpha0 = number("alpha0", alpha0, at_least=0)
        self._index = one_of("index", index, "ucb", "klucb")
        self._threshold = None if threshold is None else number("threshold", threshold, above=0)
        self._gamma = None if gamma is None else number("gamma", gamma, at_least=0, below=1)
        if horizon is None and threshold is None:
            raise ValueError(f"{type(self).__name__} needs a horizon, or else a threshold")
        if gamma is not None and self.alpha0 != 1:
            raise ValueError("alpha0 scales the tuned gamma, so give only one of the two")

    @property
    def threshold(self) -> float:
        """b, the difference between the halves' sums that causes a restart, as given or tuned."""
        if self._threshold is not None:
            return self._threshold
        K, T, _ = self._problem()
        return math.sqrt(self.window * math.log(2 * K * T**2) / 2)

    @property
    def gamma(self) -> float:
        """γ, the share of the steps that explore, as given or as tuned, after its cap."""
        if self._gamma is not None:
            return capped(self._gamma, self.nbArms)
        K, T, changes = self._problem("breakpoints")
        return capped(self.alpha0 * exploration_share(K, T, max(changes, 1)), K)

    def __str__(self) -> str:
        name = "M-klUCB" if self._index == "klucb" else "M-UCB"
        return f"{name}(w={self.window}, b={self.threshold:.3g}, γ={self.gamma:.3g})"

    def new_state(self) -> State:
        """The state before the first step, with this policy's tuning in its head."""
        K, gamma = self.nbArms, self.gamma
        period = int(min(K / gamma + 1e-9, 2.0**62)) if gamma else 0  # forgives a rounding error
        head = {
            "window": self.window,
            "threshold": self.threshold,
            "period": period,
            "uses_klucb": self._index == "klucb",
            "restarts": 0,
            "steps": 0,
            "budget": 0.0,
        }
        return self.allocate(head, HALVES_FIELDS, table=halves_table(K, self.window))

    @staticmethod
    @kernel
    def update(s: State, arm: int, reward: float) -> None:
        """Add the clipped sample, and restart if the halves of the arm's window differ."""
        add_sample(s.arms[arm], clip_to_unit(s.head, reward))
        s.head.steps += 1
        if halves_differ(s, arm, s.head.window, s.head.threshold):
            s.head.restarts += 1
            s.head.steps = 0
            forget_all(s)
        s.head.budget = log_of_count(s.head.steps + 1)

    @staticmethod
    @kernel
    def choose(s: State, allowed: Any) -> int:
        """The arm that is due for forced exploration, or -1 to let the indexes decide."""
        choices = s.head.steps + s.head.unanswered
        forced = choices % s.head.period if s.head.period else len(s.arms)
        return forced if forced < len(s.arms) and is_allowed(allowed, forced) else -1

    @screened(_klucb_terms)
    @kernel
    def arm_index(s: State, arm: int) -> float:
        """The upper bound on the arm's mean since the restart."""
        if s.head.uses_klucb:
            return klucb_index(*_klucb_terms(s, arm))
        return ucb_index(s.arms[arm].total, s.arms[arm].count, 2.0 * s.head.budget)
