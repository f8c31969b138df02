"""UCB, restarted when the two halves of an arm's latest samples differ."""

from dataclasses import KW_ONLY
from typing import ClassVar, Literal, cast

from ..kernels.compiler import kernel
from .core.indexed import KernelIndexPolicy
from .core.parameters import index_rule, parameter
from .core.state import State
from .core.stepping import Allowed, clip_to_unit, is_allowed
from .core.tuning import TunedPolicy
from .parts import detectors as tests
from .parts.bernoulli_kl import klucb_index
from .parts.detectors import SAMPLE_FIELDS, add_sample, forget_all
from .parts.indexes import log_of_count, ucb_index
from .parts.restarting import capped, exploration_share, klucb_terms
from .parts.screening import screened


class MUCB(TunedPolicy, KernelIndexPolicy):
    """M-UCB: UCB that forgets all the arms when a window of one arm's rewards shows a change.

    After u steps since the restart, it plays arm `u mod ⌊K/γ⌋` if there is one. Otherwise the
    index of an arm with n samples is

        mean + √(2 ln(u + 1) / n).

    It restarts when the sums of the two halves of the played arm's last w samples differ by more
    than b. Rescaled rewards outside [0, 1] are clipped.

    Its memory is O(K w).

    Parameters
    ----------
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
        This is only an argument of the constructor: the attribute `index` holds the arms' indexes.
    threshold : float, optional
        b. By default it is `√(w ln(2 K T²) / 2)`.
    gamma : float, optional
        γ itself, within [0, 1), in place of `breakpoints` and `alpha0`. Given or tuned, it is
        capped at K/(K + 1), so that the indexes still choose some steps.

    References
    ----------
    Cao, Wen, Kveton & Xie, "Nearly optimal adaptive procedure with change detection for
    piecewise-stationary bandit", 2019. The γ that is tuned here is that of Besson et al.'s
    comparison. SMPyBandits gives Cao et al.'s own as `√(Υ K (2b + 3√w) / (2T))`.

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

    breakpoints: float | None = parameter(None, at_least=0)
    window: int = parameter(800, at_least=2, check=tests.even_window)
    alpha0: float = parameter(1.0, at_least=0)
    index: Literal["ucb", "klucb"] = index_rule("ucb")  # type: ignore[assignment]
    _: KW_ONLY
    threshold: float = parameter(None, above=0, tuned=lambda self: self._tuned_threshold())
    gamma: float = parameter(None, at_least=0, below=1, tuned=lambda self: self._tuned_gamma())

    _direct = "gamma"

    def _check(self) -> None:
        super()._check()
        if self.horizon is None and not self._is_given("threshold"):
            raise ValueError(f"{type(self).__name__} needs a horizon, or else a threshold")
        if self._is_given("gamma") and self.alpha0 != 1:
            raise ValueError("alpha0 scales the tuned gamma, so give only one of the two")

    def _tuned_threshold(self) -> float:
        return tests.halves_threshold(self.nbArms, cast(int, self.horizon), self.window)

    def _tuned_gamma(self) -> float:
        K, T, changes = self._problem()
        return capped(self.alpha0 * exploration_share(K, T, max(changes, 1)), K)

    def _label(self) -> str:
        name = "M-klUCB" if self._index == "klucb" else "M-UCB"
        gamma = capped(self.gamma, self.nbArms)
        return f"{name}(w={self.window}, b={self.threshold:.3g}, γ={gamma:.3g})"

    def new_state(self) -> State:
        """The state before the first step, with this policy's tuning in its head."""
        K, gamma = self.nbArms, capped(self.gamma, self.nbArms)
        period = int(min(K / gamma + 1e-9, 2.0**62)) if gamma else 0  # 1e-9 allows for rounding
        head = {
            "period": period,
            "uses_klucb": self._index == "klucb",
            "restarts": 0,
            "steps": 0,
            "budget": 0.0,
        }
        arms = SAMPLE_FIELDS | tests.HALVES_FIELDS
        return self.allocate(head, arms, tests.halves_table(K, self.window))

    @kernel
    def update(s: State, arm: int, reward: float) -> None:
        """Add the clipped sample, and restart if the halves of the arm's window differ."""
        add_sample(s.arms[arm], clip_to_unit(s.head, reward))
        s.head.steps += 1
        if tests.halves_differ(s, arm, s.head.window, s.head.threshold):
            s.head.restarts += 1
            s.head.steps = 0
            forget_all(s)
        s.head.budget = log_of_count(s.head.steps + 1)

    @kernel
    def choose(s: State, allowed: Allowed) -> int:
        """The arm that is due for forced exploration, or -1 to let the indexes decide."""
        choices = s.head.steps + s.head.unanswered
        forced = choices % s.head.period if s.head.period else len(s.arms)
        return forced if forced < len(s.arms) and is_allowed(allowed, forced) else -1

    @screened(klucb_terms)
    @kernel
    def arm_index(s: State, arm: int) -> float:
        """The upper bound on the arm's mean since the restart."""
        if s.head.uses_klucb:
            return klucb_index(*klucb_terms(s, arm))
        return ucb_index(s.arms[arm].total, s.arms[arm].count, 2.0 * s.head.budget)
