"""MOSS for heavy tails: stationary, with restarts, and over a sliding window."""

import math
from dataclasses import KW_ONLY
from typing import ClassVar

from ..kernels.compiler import kernel
from ..theory.concentration import psi
from ..utils.arrays import Records
from .core.parameters import parameter
from .core.state import State, records, renamed
from .core.tuning import ResettingPolicy, WindowPolicy, warn_unless
from .moss import MOSSFamily
from .parts.memories import lap_ends
from .parts.saturation import (
    ARM_FIELDS,
    bucket_of,
    bucket_table,
    file_sample,
    forget_samples,
    refresh,
)


class RobustMOSSFamily(MOSSFamily):
    """The parameters and the buckets of the saturated mean; see `parts/saturation.py`."""

    _: KW_ONLY
    a: float = parameter(1.1, above=1, at_most=1e6)
    zeta: float = parameter(2.2, above=0)

    def _check(self) -> None:
        super()._check()
        holds = psi(2 * self.zeta / self.a) >= 2 * self.a / self.zeta
        condition = "ψ(2ζ/a) ≥ 2a/ζ, where ψ(x) = (1 + 1/x) ln(1 + x) − 1"
        warn_unless(holds, f"a={self.a:g} with zeta={self.zeta:g}", condition)

    def _allocate(self, most_samples: int, tape: Records | None = None) -> State:
        head = {**self._head(), "bonus_scale": 1.0 + self.zeta}
        table = bucket_table(self.nbArms, self.a, self.tau, most_samples)
        return self.allocate(head, ARM_FIELDS, table, tape)

    def _migrate(self, state: State, version: int) -> State:
        return state._replace(head=renamed(state.head, boldness="bonus_scale"))

    def _named(self, name: str, span: str = "τ") -> str:
        tuning = "" if (self.a, self.zeta) == (1.1, 2.2) else f", a={self.a:g}, ζ={self.zeta:g}"
        return f"{name}({span}={self.tau}{tuning})"


@kernel
def _add_sample(s: State, arm: int, reward: float) -> None:
    file_sample(s, arm, reward, bucket_of(s, reward), 1)
    refresh(s, arm)


class RobustMOSS(RobustMOSSFamily):
    """Robust MOSS, for stationary rewards with a second moment of at most 1.

    With an arm's n samples, its index is

        (the mean of the samples, each clipped to ±1/c(h(n))) + (1 + ζ) c(n),
        c(n) = √(max(ln(T / (K n)), 1) / n),

    where h(n) is the smallest power of `a` above n.

    Its memory is O(K).

    Parameters
    ----------
    horizon : int
        T, the number of steps to tune for.
    a : float, default 1.1
        The ratio, above 1, between the counts at which the clipping limit moves.
    zeta : float, default 2.2
        ζ, the extra weight of exploration. The guarantee needs `ψ(2ζ/a) ≥ 2a/ζ`, where
        `ψ(x) = (1 + 1/x) ln(1 + x) − 1`.

    References
    ----------
    Wei & Srivastava, "Nonstationary Stochastic Bandits: UCB Policies and Minimax Regret",
    Section V-A.

    Examples
    --------
    >>> policy = RobustMOSS(2, horizon=1000, seed=0)
    >>> policy.getReward(0, 1e15)
    >>> round(policy.computeIndex(0), 4)
    8.4013
    """

    short_name = "RMOSS"
    tuned_by = ("horizon",)
    tuning_grid: ClassVar = {"zeta": (0.01, 0.6, 2.2), "amplitude": (0.25, 0.5, 1, 2)}

    horizon: int = parameter(at_least=1)

    @property
    def tau(self) -> int:
        """The horizon, as it forgets nothing."""
        return self.horizon

    def _label(self) -> str:
        return self._named("RMOSS", "T")

    def new_state(self) -> State:
        """The state before the first step, with this policy's tuning in its head."""
        return self._allocate(most_samples=2**48)  # it may be played far past its horizon

    update = _add_sample


class ResettingRobustMOSS(RobustMOSSFamily, ResettingPolicy):
    """R-RMOSS: `RobustMOSS`, restarted every τ steps, for drift with heavy tails.

    With an arm's n samples of this period, its index is

        (the mean of the samples, each clipped to ±1/c(h(n))) + (1 + ζ) c(n),
        c(n) = √(max(ln(τ / (K n)), 1) / n),

    where h(n) is the smallest power of `a` above n. The rescaled rewards should have a second
    moment of at most 1.

    Its memory is O(K log τ).

    Parameters
    ----------
    horizon : int, optional
        T, the number of steps to tune for.
    variation_budget : float, optional
        V, a bound on the total change of the rescaled means over the horizon. With `horizon`, it
        gives `τ = ⌈K^(1/3) (T/V)^(2/3)⌉`.
    breakpoints : float, optional
        Υ, the number of abrupt changes over the horizon, in place of `variation_budget`. It
        stands for `V = Υ`, the most that Υ jumps within [0, 1] can add up to.
    period : int, optional
        τ itself, in place of either.
    a : float, default 1.1
        The ratio, above 1, between the counts at which the clipping limit moves.
    zeta : float, default 2.2
        ζ, the extra weight of exploration. The guarantee needs `ψ(2ζ/a) ≥ 2a/ζ`, where
        `ψ(x) = (1 + 1/x) ln(1 + x) − 1`.

    References
    ----------
    Wei & Srivastava, "Nonstationary Stochastic Bandits: UCB Policies and Minimax Regret",
    Section V-B.

    Examples
    --------
    >>> policy = ResettingRobustMOSS(2, period=2, seed=0)
    >>> policy.getReward(0, 1e15)
    >>> policy.getReward(0, 0.5)
    >>> policy.computeIndex(0)
    inf
    """

    short_name = "R-RMOSS"
    tuning_grid: ClassVar = {
        "variation_budget": (0.01, 0.1, 0.3, 1, 3),
        "amplitude": (0.12, 0.25, 0.5),
    }
    memory_order = "K log τ"

    def _label(self) -> str:
        return self._named("R-RMOSS")

    def new_state(self) -> State:
        """The state before the first step, with this policy's tuning in its head."""
        return self._allocate(self.tau)

    @kernel
    def update(s: State, arm: int, reward: float) -> None:
        """Add a sample to its arm, and forget all of them if the period ends."""
        _add_sample(s, arm, reward)
        if lap_ends(s.head):
            forget_samples(s)
            for record in s.arms:
                record.level, record.bound = 0, math.inf


class SlidingWindowRobustMOSS(RobustMOSSFamily, WindowPolicy):
    """SW-RMOSS: `RobustMOSS` on the last τ steps, for drift with heavy tails.

    With an arm's n samples in the window, its index is

        (the mean of the samples, each clipped to ±1/c(h(n))) + (1 + ζ) c(n),
        c(n) = √(max(ln(τ / (K n)), 1) / n),

    where h(n) is the smallest power of `a` above n. Every sample is clipped at the present limit,
    which moves both ways with the count. The rescaled rewards should have a second moment of at
    most 1.

    Its memory is O(τ + K log τ).

    Parameters
    ----------
    horizon : int, optional
        T, the number of steps to tune for.
    variation_budget : float, optional
        V, a bound on the total change of the rescaled means over the horizon. With `horizon`, it
        gives `τ = ⌈K^(1/3) (T/V)^(2/3)⌉`.
    breakpoints : float, optional
        Υ, the number of abrupt changes over the horizon, in place of `variation_budget`. With
        `horizon`, it gives Garivier & Moulines's window, `τ = ⌈2 √(T ln T / Υ)⌉`.
    window : int, optional
        τ itself, in place of either.
    a : float, default 1.1
        The ratio, above 1, between the counts at which the clipping limit moves.
    zeta : float, default 2.2
        ζ, the extra weight of exploration. The guarantee needs `ψ(2ζ/a) ≥ 2a/ζ`, where
        `ψ(x) = (1 + 1/x) ln(1 + x) − 1`.

    References
    ----------
    Wei & Srivastava, "Nonstationary Stochastic Bandits: UCB Policies and Minimax Regret",
    Section V-C.

    Examples
    --------
    >>> policy = SlidingWindowRobustMOSS(2, window=2, seed=0)
    >>> for arm, reward in [(0, -1e300), (0, 0.25), (1, 0.5)]:
    ...     policy.getReward(arm, reward)
    >>> policy.choice(), policy.index
    (1, array([3.45, 3.7 ]))
    """

    short_name = "SW-RMOSS"
    tuning_grid: ClassVar = {
        "variation_budget": (0.01, 0.1, 0.3, 1, 3),
        "amplitude": (0.12, 0.25, 0.5),
    }
    memory_order = "τ + K log τ"

    variation_budget: float | None = parameter(None, at_least=0)

    def _label(self) -> str:
        return self._named("SW-RMOSS")

    def new_state(self) -> State:
        """The state before the first step, with this policy's tuning in its head."""
        return self._allocate(self.tau, records(self.tau, arm=-1, reward=0.0, bucket=0))

    @kernel
    def update(s: State, arm: int, reward: float) -> None:
        """Slide the window, and refresh the indexes of the arms that gain and lose a sample."""
        slot = s.tape[s.head.position]
        evicted = slot.arm
        if evicted >= 0:
            file_sample(s, evicted, slot.reward, slot.bucket, -1)
        slot.arm, slot.reward, slot.bucket = arm, reward, bucket_of(s, reward)
        file_sample(s, arm, reward, slot.bucket, 1)
        if lap_ends(s.head):  # recompute the sums, so that rounding errors do not accumulate
            forget_samples(s)
            for slot in s.tape:
                file_sample(s, slot.arm, slot.reward, slot.bucket, 1)
        refresh(s, arm)
        if evicted >= 0:
            refresh(s, evicted)
