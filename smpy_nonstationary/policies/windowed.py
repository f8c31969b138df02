"""UCB, kl-UCB and Thompson sampling over a sliding window, tuned for a number of breakpoints."""

import math

from ..kernels.compiler import kernel
from ..theory import breakpoint_window
from .core.indexed import KernelIndexPolicy
from .core.state import State
from .core.stepping import clip_to_unit
from .core.tuning import SpannedPolicy, exploration_above_half
from .parts.bernoulli_kl import klucb_index
from .parts.indexes import as_coin, thompson_index, ucb_index
from .parts.memories import WINDOW_FIELDS, lap_fields, slide, window_sum, window_tape


@kernel
def _slide_and_note_the_time(s: State, arm: int, reward: float) -> None:
    slide(s, arm, reward)
    if s.head.t < s.head.span:
        s.head.log_time = math.log(s.head.t + 1)


class WindowedFamily(SpannedPolicy, KernelIndexPolicy):
    memory_order = "K + τ"
    window = SpannedPolicy.tau

    def __init__(
        self,
        nbArms: int,
        horizon: int | None = None,
        *,
        breakpoints: float | None = None,
        window: int | None = None,
        lower: float = 0.0,
        amplitude: float = 1.0,
        seed: int | None = None,
    ) -> None:
        super().__init__(nbArms, lower=lower, amplitude=amplitude, seed=seed)
        self._tune_span(horizon, "window", breakpoints=breakpoints, window=window)

    def _derived_span(self) -> int:
        return breakpoint_window(self.nbArms, self.horizon, self.breakpoints)

    def new_state(self, **parameters: float) -> State:
        head = {**lap_fields(self.tau), "log_time": 0.0, **parameters}  # ln min(t, τ)
        return self.allocate(head, WINDOW_FIELDS, tape=window_tape(self.tau))


class SlidingWindowUCB1(WindowedFamily):
    """SW-UCB: an arm's index is its mean in the last τ steps + √(ξ ln min(t, τ) / n).

    Give `horizon` and Υ = `breakpoints` for τ = ⌈2 √(T ln T / Υ)⌉, or τ itself as `window`.

    >>> policy = SlidingWindowUCB1(2, window=10, seed=0)
    >>> policy.getReward(0, 1.0)
    >>> round(policy.computeIndex(0), 4)
    1.6449

    Garivier & Moulines, "On upper-confidence bound policies for switching bandit problems", 2011.
    """

    def __init__(
        self,
        nbArms: int,
        horizon: int | None = None,
        *,
        breakpoints: float | None = None,
        window: int | None = None,
        xi: float = 0.6,
        lower: float = 0.0,
        amplitude: float = 1.0,
        seed: int | None = None,
    ) -> None:
        common = {"lower": lower, "amplitude": amplitude}
        super().__init__(
            nbArms, horizon, breakpoints=breakpoints, window=window, seed=seed, **common
        )
        self.xi = exploration_above_half("xi", xi)

    def __str__(self) -> str:
        return f"SW-UCB1(τ={self.tau}, ξ={self.xi:g})"

    def new_state(self, **parameters: float) -> State:
        return super().new_state(xi=float(self.xi), **parameters)

    update = staticmethod(_slide_and_note_the_time)

    @staticmethod
    @kernel
    def arm_index(s: State, arm: int) -> float:
        record = s.arms[arm]
        return ucb_index(window_sum(record), record.count, s.head.xi * s.head.log_time)


class SlidingWindowKLUCB(WindowedFamily):
    """SW-klUCB: the largest q with kl(mean in the last τ steps, q) ≤ ln min(t, τ) / n.

    Give `horizon` and Υ = `breakpoints` for τ = ⌈2 √(T ln T / Υ)⌉, or τ itself as `window`.
    Rewards outside [0, 1] are clipped.

    >>> policy = SlidingWindowKLUCB(2, window=10, seed=0)
    >>> policy.getReward(0, 0.0)
    >>> round(policy.computeIndex(0), 4)
    0.5

    As in Besson, Kaufmann, Maillard & Seznec, JMLR 2022.
    """

    bounded_rewards = True

    def __str__(self) -> str:
        return f"SW-klUCB(τ={self.tau})"

    @staticmethod
    @kernel
    def update(s: State, arm: int, reward: float) -> None:
        _slide_and_note_the_time(s, arm, clip_to_unit(s.head, reward))

    @staticmethod
    @kernel
    def arm_index(s: State, arm: int) -> float:
        record = s.arms[arm]
        return klucb_index(window_sum(record) / max(record.count, 1), s.head.log_time, record.count)


class SlidingWindowThompson(WindowedFamily):
    """SW-TS: an arm's index is a draw from Beta(1 + S, 1 + F), over the last τ steps.

    Give `horizon` and Υ = `breakpoints` for τ = ⌈2 √(T ln T / Υ)⌉, or τ itself as `window`.
    A reward in (0, 1) is first turned into a Bernoulli draw; one outside [0, 1] is clipped.

    >>> policy = SlidingWindowThompson(2, window=40, seed=0)
    >>> for _ in range(20):
    ...     policy.getReward(0, 0.0)
    ...     policy.getReward(1, 1.0)
    >>> policy.choice()
    1
    """

    bounded_rewards = True

    def __str__(self) -> str:
        return f"SW-TS(τ={self.tau})"

    @staticmethod
    @kernel
    def update(s: State, arm: int, reward: float) -> None:
        slide(s, arm, as_coin(s.head, reward))

    @staticmethod
    @kernel
    def arm_index(s: State, arm: int) -> float:
        successes = window_sum(s.arms[arm])
        return thompson_index(s.head, successes, s.arms[arm].count - successes)
