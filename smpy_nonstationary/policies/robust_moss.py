"""MOSS for heavy tails: stationary, with restarts, and over a sliding window."""

import math
from typing import ClassVar

from ..kernels.compiler import kernel
from ..theory.concentration import psi
from ..utils.arguments import integer, number
from ..utils.arrays import Records
from .core.state import State, records, renamed
from .core.tuning import ResettingPolicy, SpannedPolicy, warn_unless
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

    def _set_saturation(self, a: float, zeta: float) -> None:
        self.a, self.zeta = number("a", a, above=1, at_most=1e6), number("zeta", zeta, above=0)
        holds = psi(2 * self.zeta / self.a) >= 2 * self.a / self.zeta
        condition = "ψ(2ζ/a) ≥ 2a/ζ, where ψ(x) = (1 + 1/x) ln(1 + x) − 1"
        warn_unless(holds, f"a={self.a:g} with zeta={self.zeta:g}", condition)

    def _allocate(self, most_samples: int, tape: Records | None = None) -> State:
        head = {**self._head(), "bonus_scale": 1.0 + self.zeta}
        table = bucket_table(self.nbArms, self.a, self.tau, most_samples)
        return self.allocate(head, ARM_FIELDS, table, tape)

    def _migrate(self, state: State | None, version: int) -> State | None:
        return state and state._replace(head=renamed(state.head, boldness="bonus_scale"))

    def _label(self, name: str, span: str = "τ") -> str:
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

    Parameters
    ----------
    nbArms : int
        K, the number of arms.
    horizon : int
        T, the number of steps to tune for.
    a : float, default 1.1
        The ratio, above 1, between the counts at which the clipping limit moves.
    zeta : float, default 2.2
        ζ, the extra weight of exploration. The guarantee needs `ψ(2ζ/a) ≥ 2a/ζ`, where `ψ(x) = (1 +
        1/x) ln(1 + x) − 1`.
    lower : float, default 0
        Subtracted from every reward.
    amplitude : float, default 1
        Every reward is then divided by this.
    seed : int, optional
        Fixes the policy's random draws. Without it, each game takes a seed from `np.random`.

    References
    ----------
    Wei & Srivastava, "Nonstationary Stochastic Bandits: UCB Policies and Minimax Regret", Section
    V-A.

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

    def __init__(
        self,
        nbArms: int,
        horizon: int,
        *,
        a: float = 1.1,
        zeta: float = 2.2,
        lower: float = 0.0,
        amplitude: float = 1.0,
        seed: int | None = None,
    ) -> None:
        super().__init__(nbArms, lower=lower, amplitude=amplitude, seed=seed)
        self._horizon = integer("horizon", horizon)
        self._set_saturation(a, zeta)

    def _derived_span(self) -> int:
        return self._problem()[1]

    def __str__(self) -> str:
        return self._label("RMOSS", "T")

    def new_state(self) -> State:
        """The state before the first step, with this policy's tuning in its head."""
        return self._allocate(most_samples=2**48)  # it may be played far past its horizon

    update = staticmethod(_add_sample)


class ResettingRobustMOSS(ResettingPolicy, RobustMOSSFamily):
    """R-RMOSS: `RobustMOSS`, started afresh every τ steps, for drift with heavy tails.

    With an arm's n samples of this epoch, its index is

        (the mean of the samples, each clipped to ±1/c(h(n))) + (1 + ζ) c(n),
        c(n) = √(max(ln(τ / (K n)), 1) / n),

    where h(n) is the smallest power of `a` above n. The rescaled rewards should have a second
    moment of at most 1.

    Parameters
    ----------
    nbArms : int
        K, the number of arms.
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
        ζ, the extra weight of exploration. The guarantee needs `ψ(2ζ/a) ≥ 2a/ζ`, where `ψ(x) = (1 +
        1/x) ln(1 + x) − 1`.
    lower : float, default 0
        Subtracted from every reward.
    amplitude : float, default 1
        Every reward is then divided by this.
    seed : int, optional
        Fixes the policy's random draws. Without it, each game takes a seed from `np.random`.

    References
    ----------
    Wei & Srivastava, "Nonstationary Stochastic Bandits: UCB Policies and Minimax Regret", Section
    V-B.

    Examples
    --------
    >>> policy = ResettingRobustMOSS(2, period=2, seed=0)
    >>> policy.getReward(0, 1e15)
    >>> policy.getReward(0, 0.5)
    >>> policy.computeIndex(0)
    inf
    """

    short_name = "R-RMOSS"
    tuned_by = ("horizon", "variation_budget")
    tuning_grid: ClassVar = {
        "variation_budget": (0.01, 0.1, 0.3, 1, 3),
        "amplitude": (0.12, 0.25, 0.5),
    }
    memory_order = "K log τ"

    def __init__(
        self,
        nbArms: int,
        horizon: int | None = None,
        variation_budget: float | None = None,
        *,
        breakpoints: float | None = None,
        period: int | None = None,
        a: float = 1.1,
        zeta: float = 2.2,
        lower: float = 0.0,
        amplitude: float = 1.0,
        seed: int | None = None,
    ) -> None:
        super().__init__(
            nbArms,
            horizon,
            variation_budget,
            breakpoints=breakpoints,
            period=period,
            lower=lower,
            amplitude=amplitude,
            seed=seed,
        )
        self._set_saturation(a, zeta)

    def __str__(self) -> str:
        return self._label("R-RMOSS")

    def new_state(self) -> State:
        """The state before the first step, with this policy's tuning in its head."""
        return self._allocate(self.tau)

    @staticmethod
    @kernel
    def update(s: State, arm: int, reward: float) -> None:
        """Add a sample to its arm, and forget all of them if the epoch ends."""
        _add_sample(s, arm, reward)
        if lap_ends(s.head):
            forget_samples(s)
            for record in s.arms:
                record.level, record.bound = 0, math.inf


class SlidingWindowRobustMOSS(RobustMOSSFamily):
    """SW-RMOSS: `RobustMOSS` on the last τ steps, for drift with heavy tails.

    With an arm's n samples in the window, its index is

        (the mean of the samples, each clipped to ±1/c(h(n))) + (1 + ζ) c(n),
        c(n) = √(max(ln(τ / (K n)), 1) / n),

    where h(n) is the smallest power of `a` above n. Every sample is clipped at the present limit,
    which moves both ways with the count. The rescaled rewards should have a second moment of at
    most 1.

    Parameters
    ----------
    nbArms : int
        K, the number of arms.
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
        ζ, the extra weight of exploration. The guarantee needs `ψ(2ζ/a) ≥ 2a/ζ`, where `ψ(x) = (1 +
        1/x) ln(1 + x) − 1`.
    lower : float, default 0
        Subtracted from every reward.
    amplitude : float, default 1
        Every reward is then divided by this.
    seed : int, optional
        Fixes the policy's random draws. Without it, each game takes a seed from `np.random`.

    References
    ----------
    Wei & Srivastava, "Nonstationary Stochastic Bandits: UCB Policies and Minimax Regret", Section
    V-C.

    Examples
    --------
    >>> policy = SlidingWindowRobustMOSS(2, window=2, seed=0)
    >>> for arm, reward in [(0, -1e300), (0, 0.25), (1, 0.5)]:
    ...     policy.getReward(arm, reward)
    >>> policy.choice(), policy.index
    (1, array([3.45, 3.7 ]))
    """

    short_name = "SW-RMOSS"
    tuned_by = ("horizon", "variation_budget")
    tuning_grid: ClassVar = {
        "variation_budget": (0.01, 0.1, 0.3, 1, 3),
        "amplitude": (0.12, 0.25, 0.5),
    }
    memory_order = "τ + K log τ"

    def __init__(
        self,
        nbArms: int,
        horizon: int | None = None,
        variation_budget: float | None = None,
        *,
        breakpoints: float | None = None,
        window: int | None = None,
        a: float = 1.1,
        zeta: float = 2.2,
        lower: float = 0.0,
        amplitude: float = 1.0,
        seed: int | None = None,
    ) -> None:
        super().__init__(nbArms, lower=lower, amplitude=amplitude, seed=seed)
        changes = {"variation_budget": variation_budget, "breakpoints": breakpoints}
        self._tune_span(horizon, "window", **changes, window=window)
        self._set_saturation(a, zeta)

    window = SpannedPolicy.tau

    def __str__(self) -> str:
        return self._label("SW-RMOSS")

    def new_state(self) -> State:
        """The state before the first step, with this policy's tuning in its head."""
        return self._allocate(self.tau, records(self.tau, arm=-1, reward=0.0, bucket=0))

    @staticmethod
    @kernel
    def update(s: State, arm: int, reward: float) -> None:
        """Slide the window, and refresh the indexes of the arms that gain and lose a sample."""
        slot = s.tape[s.head.position]
        evicted = slot.arm
        if evicted >= 0:
            file_sample(s, evicted, slot.reward, slot.bucket, -1)
        slot.arm, slot.reward, slot.bucket = arm, reward, bucket_of(s, reward)
        file_sample(s, arm, reward, slot.bucket, 1)
        if lap_ends(s.head):  # sum afresh, so that rounding errors never pile up
            forget_samples(s)
            for slot in s.tape:
                file_sample(s, slot.arm, slot.reward, slot.bucket, 1)
        refresh(s, arm)
        if evicted >= 0:
            refresh(s, evicted)
