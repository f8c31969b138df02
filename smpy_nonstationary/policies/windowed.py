"""UCB, kl-UCB and Thompson sampling over a sliding window."""

import math
from dataclasses import KW_ONLY
from typing import ClassVar

from ..kernels.compiler import kernel
from .core.indexed import KernelIndexPolicy
from .core.parameters import parameter
from .core.state import State
from .core.stepping import clip_to_unit
from .core.tuning import WindowPolicy, exploration_weight
from .parts.bernoulli_kl import klucb_index
from .parts.indexes import as_coin, thompson_index, ucb_index
from .parts.memories import WINDOW_FIELDS, lap_fields, slide, window_sum, window_tape
from .parts.screening import screened


@kernel
def _slide_and_note_the_time(s: State, arm: int, reward: float) -> None:
    slide(s, arm, reward)
    if s.head.t < s.head.span:
        s.head.log_time = math.log(s.head.t + 1)


@kernel
def _klucb_terms(s: State, arm: int) -> tuple[float, float, float]:
    record = s.arms[arm]
    return window_sum(record) / max(record.count, 1), s.head.log_time, float(record.count)


class WindowedFamily(WindowPolicy, KernelIndexPolicy):
    """A window of τ steps, given directly or tuned for breakpoints or for a variation budget."""

    tuned_by = ("horizon", "breakpoints")
    memory_order = "K + τ"

    def new_state(self) -> State:
        """The state before the first step, with this policy's tuning in its head."""
        head = {**lap_fields(self.tau), "log_time": 0.0}  # ln min(t, τ)
        return self.allocate(head, WINDOW_FIELDS, tape=window_tape(self.tau))


class SlidingWindowUCB1(WindowedFamily):
    """SW-UCB: UCB on the last τ steps, for means that change abruptly.

    With an arm's n samples in the window, its index is

        mean + √(ξ ln min(t, τ) / n).

    Its memory is O(K + τ).

    Parameters
    ----------
    horizon : int, optional
        T, the number of steps to tune for.
    breakpoints : float, optional
        Υ, the number of abrupt changes over the horizon. With `horizon`, it gives
        `τ = ⌈2 √(T ln T / Υ)⌉`.
    variation_budget : float, optional
        V, a bound on the total change of the rescaled means, in place of `breakpoints`. It gives
        Wei & Srivastava's window, `τ = ⌈K^(1/3) (T/V)^(2/3)⌉`.
    window : int, optional
        τ itself, in place of either.
    xi : float, default 0.6
        ξ, the weight of exploration. The guarantee needs more than ½.

    References
    ----------
    Garivier & Moulines, "On upper-confidence bound policies for switching bandit problems", 2011.

    Examples
    --------
    >>> policy = SlidingWindowUCB1(2, window=10, seed=0)
    >>> policy.getReward(0, 1.0)
    >>> round(policy.computeIndex(0), 4)
    1.6449
    """

    short_name = "SW-UCB1"
    tuning_grid: ClassVar = {
        "breakpoints": (0.003, 0.3, 3, 10, 40),
        "xi": (0.002, 0.01, 0.04, 0.15, 0.6),
    }

    _: KW_ONLY
    xi: float = parameter(0.6, above=0, check=exploration_weight)

    def _label(self) -> str:
        return f"SW-UCB1(τ={self.tau}, ξ={self.xi:g})"

    update = _slide_and_note_the_time

    @kernel
    def arm_index(s: State, arm: int) -> float:
        """The arm's mean in the window plus its bonus."""
        record = s.arms[arm]
        return ucb_index(window_sum(record), record.count, s.head.xi * s.head.log_time)


class SlidingWindowKLUCB(WindowedFamily):
    """SW-klUCB: kl-UCB on the last τ steps, for rewards within [0, 1].

    With an arm's n samples in the window, its index is the largest q with

        kl(mean, q) ≤ ln min(t, τ) / n,

    where kl is the divergence between Bernoulli distributions. Rescaled rewards outside [0, 1] are
    clipped.

    Its memory is O(K + τ).

    Parameters
    ----------
    horizon : int, optional
        T, the number of steps to tune for.
    breakpoints : float, optional
        Υ, the number of abrupt changes over the horizon. With `horizon`, it gives
        `τ = ⌈2 √(T ln T / Υ)⌉`.
    variation_budget : float, optional
        V, a bound on the total change of the rescaled means, in place of `breakpoints`. It gives
        Wei & Srivastava's window, `τ = ⌈K^(1/3) (T/V)^(2/3)⌉`.
    window : int, optional
        τ itself, in place of either.

    References
    ----------
    Besson, Kaufmann, Maillard & Seznec, "Efficient change-point detection for tackling
    piecewise-stationary bandits", JMLR, 2022.

    Examples
    --------
    >>> policy = SlidingWindowKLUCB(2, window=10, seed=0)
    >>> policy.getReward(0, 0.0)
    >>> round(policy.computeIndex(0), 4)
    0.5
    """

    short_name = "SW-klUCB"
    tuning_grid: ClassVar = {"breakpoints": (0.001, 0.01, 0.1, 0.3, 1)}
    bounded_rewards = True

    def _label(self) -> str:
        return f"SW-klUCB(τ={self.tau})"

    @kernel
    def update(s: State, arm: int, reward: float) -> None:
        """Slide the window over the clipped sample."""
        _slide_and_note_the_time(s, arm, clip_to_unit(s.head, reward))

    @screened(_klucb_terms)
    @kernel
    def arm_index(s: State, arm: int) -> float:
        """The kl-UCB bound on the arm's mean in the window."""
        return klucb_index(*_klucb_terms(s, arm))


class SlidingWindowThompson(WindowedFamily):
    """SW-TS: Thompson sampling on the last τ steps, for rewards within [0, 1].

    With an arm's S successes and F failures in the window, its index is a draw from

        Beta(1 + S, 1 + F).

    A rescaled reward within (0, 1) is first turned into a Bernoulli draw, and one outside [0, 1] is
    clipped.

    Its memory is O(K + τ).

    Parameters
    ----------
    horizon : int, optional
        T, the number of steps to tune for.
    breakpoints : float, optional
        Υ, the number of abrupt changes over the horizon. With `horizon`, it gives
        `τ = ⌈2 √(T ln T / Υ)⌉`.
    variation_budget : float, optional
        V, a bound on the total change of the rescaled means, in place of `breakpoints`. It gives
        Wei & Srivastava's window, `τ = ⌈K^(1/3) (T/V)^(2/3)⌉`.
    window : int, optional
        τ itself, in place of either.

    References
    ----------
    Trovò, Paladino, Restelli & Gatti, "Sliding-window Thompson sampling for non-stationary
    settings", 2020. The window is tuned as for `SlidingWindowUCB1`.

    Examples
    --------
    >>> policy = SlidingWindowThompson(2, window=40, seed=0)
    >>> for _ in range(20):
    ...     policy.getReward(0, 0.0)
    ...     policy.getReward(1, 1.0)
    >>> policy.choice()
    1
    """

    short_name = "SW-TS"
    tuning_grid: ClassVar = {"breakpoints": (0.003, 0.08, 0.3, 1, 5)}
    bounded_rewards = True

    def _label(self) -> str:
        return f"SW-TS(τ={self.tau})"

    @kernel
    def update(s: State, arm: int, reward: float) -> None:
        """Slide the window over a success or a failure."""
        slide(s, arm, as_coin(s.head, reward))

    @kernel
    def arm_index(s: State, arm: int) -> float:
        """A draw from the arm's posterior over the window."""
        successes = window_sum(s.arms[arm])
        return thompson_index(s.head, successes, s.arms[arm].count - successes)
