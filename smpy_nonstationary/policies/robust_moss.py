"""MOSS for heavy tails: stationary, with restarts, and over a sliding window."""

import math
from typing import Any

from numpy.typing import NDArray

from ..kernels.compiler import kernel
from ..utils.arguments import integer, number
from .core.state import State, records
from .core.tuning import SpannedPolicy, warn_unless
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
    def _set_saturation(self, a: float, zeta: float) -> None:
        self.a, self.zeta = number("a", a, above=1, at_most=1e6), number("zeta", zeta, above=0)
        x = 2 * self.zeta / self.a
        holds = (1 + 1 / x) * math.log1p(x) - 1 >= 2 * self.a / self.zeta
        condition = "ψ(2ζ/a) ≥ 2a/ζ, where ψ(x) = (1 + 1/x) ln(1 + x) − 1"
        warn_unless(holds, f"a={self.a:g} with zeta={self.zeta:g}", condition)

    def _allocate(self, most_samples: int, tape: NDArray[Any] | None = None) -> State:
        head = {**self._head(), "boldness": 1.0 + self.zeta}
        table = bucket_table(self.nbArms, self.a, self.tau, most_samples)
        return self.allocate(head, ARM_FIELDS, table, tape)

    def _label(self, name: str, span: str = "τ") -> str:
        tuning = "" if (self.a, self.zeta) == (1.1, 2.2) else f", a={self.a:g}, ζ={self.zeta:g}"
        return f"{name}({span}={self.tau}{tuning})"


@kernel
def _learn(s: State, arm: int, reward: float) -> None:
    file_sample(s, arm, reward, bucket_of(s, reward), 1)
    refresh(s, arm)


class RobustMOSS(RobustMOSSFamily):
    """Robust MOSS, for stationary rewards with a second moment of at most 1.

    With ln₊x = max(ln x, 1), let c(n) = √(ln₊(T/(Kn)) / n), and let h(n) be the smallest power
    of `a` above n. An arm's index is the mean of its n samples, each clipped to ±1/c(h(n)),
    plus (1 + ζ) c(n). The guarantee needs ψ(2ζ/a) ≥ 2a/ζ, with ψ(x) = (1 + 1/x) ln(1 + x) − 1.

    >>> policy = RobustMOSS(2, horizon=1000, seed=0)
    >>> policy.getReward(0, 1e15)
    >>> round(policy.computeIndex(0), 4)
    8.4013

    Wei & Srivastava, "Nonstationary Stochastic Bandits: UCB Policies and Minimax Regret", V-A.
    """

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
        return int(self.horizon)

    def __str__(self) -> str:
        return self._label("RMOSS", "T")

    def new_state(self) -> State:
        return self._allocate(most_samples=2**48)  # it may be played far past its horizon

    update = staticmethod(_learn)


class ResettingRobustMOSS(RobustMOSSFamily):
    """R-RMOSS: `RobustMOSS` with τ for its horizon, started afresh every τ steps.

    Give `horizon` and `variation_budget` for τ = ⌈K^(1/3) (T/V)^(2/3)⌉, or τ itself as `period`.

    >>> policy = ResettingRobustMOSS(2, period=2, seed=0)
    >>> policy.getReward(0, 1e15)
    >>> policy.getReward(0, 0.5)
    >>> policy.computeIndex(0)
    inf

    Wei & Srivastava, "Nonstationary Stochastic Bandits: UCB Policies and Minimax Regret", V-B.
    """

    memory_order = "K log τ"

    def __init__(
        self,
        nbArms: int,
        horizon: int | None = None,
        variation_budget: float | None = None,
        *,
        period: int | None = None,
        a: float = 1.1,
        zeta: float = 2.2,
        lower: float = 0.0,
        amplitude: float = 1.0,
        seed: int | None = None,
    ) -> None:
        super().__init__(nbArms, lower=lower, amplitude=amplitude, seed=seed)
        self._tune_span(horizon, "period", variation_budget=variation_budget, period=period)
        self._set_saturation(a, zeta)

    period = SpannedPolicy.tau

    def __str__(self) -> str:
        return self._label("R-RMOSS")

    def new_state(self) -> State:
        return self._allocate(self.tau)

    @staticmethod
    @kernel
    def update(s: State, arm: int, reward: float) -> None:
        _learn(s, arm, reward)
        if lap_ends(s.head):
            forget_samples(s)
            for record in s.arms:
                record.level, record.bound = 0, math.inf


class SlidingWindowRobustMOSS(RobustMOSSFamily):
    """SW-RMOSS: the index of `RobustMOSS`, with τ for its horizon, on the last τ steps.

    Every sample in the window is clipped at today's limit, which moves both ways with the count.
    Give `horizon` and `variation_budget` for τ = ⌈K^(1/3) (T/V)^(2/3)⌉, or τ itself as `window`.

    >>> policy = SlidingWindowRobustMOSS(2, window=2, seed=0)
    >>> for arm, reward in [(0, -1e300), (0, 0.25), (1, 0.5)]:
    ...     policy.getReward(arm, reward)
    >>> policy.choice(), policy.index
    (1, array([3.45, 3.7 ]))

    Wei & Srivastava, "Nonstationary Stochastic Bandits: UCB Policies and Minimax Regret", V-C.
    """

    memory_order = "τ + K log τ"

    def __init__(
        self,
        nbArms: int,
        horizon: int | None = None,
        variation_budget: float | None = None,
        *,
        window: int | None = None,
        a: float = 1.1,
        zeta: float = 2.2,
        lower: float = 0.0,
        amplitude: float = 1.0,
        seed: int | None = None,
    ) -> None:
        super().__init__(nbArms, lower=lower, amplitude=amplitude, seed=seed)
        self._tune_span(horizon, "window", variation_budget=variation_budget, window=window)
        self._set_saturation(a, zeta)

    window = SpannedPolicy.tau

    def __str__(self) -> str:
        return self._label("SW-RMOSS")

    def new_state(self) -> State:
        return self._allocate(self.tau, records(self.tau, arm=-1, reward=0.0, bucket=0))

    @staticmethod
    @kernel
    def update(s: State, arm: int, reward: float) -> None:
        slot = s.tape[s.head.position]
        loser = slot.arm
        if loser >= 0:
            file_sample(s, loser, slot.reward, slot.bucket, -1)
        slot.arm, slot.reward, slot.bucket = arm, reward, bucket_of(s, reward)
        file_sample(s, arm, reward, slot.bucket, 1)
        if lap_ends(s.head):  # sum afresh, so that rounding errors never pile up
            forget_samples(s)
            for slot in s.tape:
                file_sample(s, slot.arm, slot.reward, slot.bucket, 1)
        refresh(s, arm)
        if loser >= 0:
            refresh(s, loser)
