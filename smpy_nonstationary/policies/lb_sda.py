"""Last-block subsampling duels over a sliding window."""

import math
from typing import ClassVar

import numpy as np

from ..kernels.compiler import kernel
from ..kernels.generator import uniform
from ..utils.arrays import Record
from .core.state import State
from .core.stepping import Allowed, is_allowed, random_arm
from .core.tuning import WindowPolicy
from .parts.memories import WINDOW_FIELDS, lap_fields, slide, window_sum, window_tape
from .parts.stacks import ENTRY_FIELDS, push, sum_of_top

_EPSILON = 2.0**-53


@kernel
def _is_below(first: float, second: float, terms: int) -> bool:
    """Compare two sums or means of that many terms. Rounding errors must not decide a tie."""
    return second - first > terms * _EPSILON * min(abs(first), abs(second))


@kernel
def _precedence(first: Record, second: Record) -> int:
    """Positive if the first arm has more samples, or as many and a larger sum. 0 in a tie."""
    if first.count != second.count:
        return first.count - second.count
    one, other, terms = window_sum(first), window_sum(second), 2 * first.count
    return int(_is_below(other, one, terms)) - int(_is_below(one, other, terms))


@kernel
def _next_leader(s: State) -> int:
    old, nbArms, rounds = s.head.leader, len(s.arms), min(s.head.rounds, s.head.span)
    is_open = old < 0 or 2 * nbArms * s.arms[old].count < rounds
    leader, ties = old, 1
    for arm in range(nbArms):
        record = s.arms[arm]
        if is_open or (record.selected and nbArms * record.count >= rounds):
            precedence = 1 if leader < 0 else _precedence(record, s.arms[leader])
            if precedence > 0:
                leader, ties = arm, 1
            elif precedence == 0 and leader != old:
                ties += 1
                leader = arm if uniform(s.head) * ties < 1.0 else leader
    return leader


@kernel
def _wins_duel(s: State, challenger: Record, leader: Record) -> bool:
    """Whether its mean is at least that of as many of the leader's latest rewards."""
    count, total = challenger.count, window_sum(challenger)
    if count < leader.count:
        return not _is_below(total, sum_of_top(s.tape, leader.top, count), 2 * count)
    return not _is_below(total / count, window_sum(leader) / leader.count, 2 * count)


@kernel
def _start_round(s: State) -> None:
    head = s.head
    head.rounds += 1
    chosen = _next_leader(s)
    if chosen != head.leader:
        head.leader, head.leads_since = chosen, head.rounds
    leader, long_ago = s.arms[chosen], head.rounds - head.patience
    is_stalled = max(head.leads_since, leader.played_in) <= long_ago
    selections = 0
    for arm in range(len(s.arms)):
        record = s.arms[arm]
        selected = record.count == 0 or record.count + record.unanswered < head.forced_count
        if arm != chosen and not selected:
            is_neglected = record.played_in <= long_ago and record.count <= head.low_count
            selected = (is_stalled and is_neglected) or _wins_duel(s, record, leader)
        record.selected = record.due = selected
        selections += selected
    leader.due |= selections == 0
    head.steps_left = max(selections, 1)


@kernel
def _count_play(s: State, arm: int) -> None:
    """Mark the arm as played in this round. If the round ends, select the next round's arms."""
    head, record = s.head, s.arms[arm]
    record.due, record.played_in = False, max(head.rounds, 1)  # the first pulls count as round 1
    head.plays += 1
    head.steps_left -= 1
    if head.steps_left == 0:
        _start_round(s)


@kernel
def _has_uncounted_play(head: Record) -> bool:
    """Whether a play is still uncounted. Rounds do not wait for late rewards."""
    return bool(head.plays < head.t + head.unanswered)


@kernel
def _is_due(record: Record, _: float) -> bool:
    return record.due


@kernel
def _stand_in(s: State, allowed: Allowed) -> int:
    """The leader, or else the allowed arm that would lead."""
    if s.head.leader >= 0 and is_allowed(allowed, s.head.leader):
        return s.head.leader
    best = -1
    for arm in range(len(s.arms)):
        if is_allowed(allowed, arm) and (best < 0 or _precedence(s.arms[arm], s.arms[best]) > 0):
            best = arm
    return best


class SlidingWindowLBSDA(WindowPolicy):
    """SW-LB-SDA: arms duel with a leader on equal samples, so it needs no scale or noise model.

    An arm's count n and sum S cover the last τ steps. After each arm is played once, it goes in
    rounds r = 1, 2, …. With m = min(r, τ) and D = ⌊(K − 1) (ln τ)²⌋, a round does this:

    1. Choose the leader, by the largest n, then the largest S, then the old leader, then at
       random. The candidates are the old leader, and the arms selected in the last round that
       have n ≥ m/K. They are all the arms if r = 1, or if the old leader has n < m/(2K).
    2. Select each arm with n < (ln τ)^0.333.
    3. Select each other arm whose mean is at least that of the leader's latest n rewards, or of
       all of them if it has fewer.
    4. If the leader has led, and gone unplayed, for D rounds, select each other arm that has gone
       unplayed for as long and has n ≤ (ln τ)².
    5. Play the selected arms once each, in random order, or the leader if there is none.

    Two sums count as tied if they differ by no more than the rounding error of adding them up.

    A round ends after as many rewards as it has arms to play, whichever arms they come from, so a
    lost reward or an unavailable arm does not hold it up. If none of those arms is available, it
    plays the leader, or else the available arm with the largest n.

    Its memory is O(K + τ).

    Parameters
    ----------
    horizon : int, optional
        T, the number of steps to tune for.
    breakpoints : float, optional
        Υ, the number of abrupt changes over the horizon. With `horizon`, it gives
        `τ = ⌈2 √(T ln T / Υ)⌉`.
    variation_budget : float, optional
        V, a bound on the total change of the rescaled means, in place of `breakpoints`. With
        `horizon`, it gives Wei & Srivastava's window, `τ = ⌈K^(1/3) (T/V)^(2/3)⌉`.
    window : int, optional
        τ itself, in place of either.

    References
    ----------
    Baudry, Russac & Cappé, "On limited-memory subsampling strategies for bandits", 2021. The
    definition was read from their program.

    Examples
    --------
    >>> policy = SlidingWindowLBSDA(2, window=100, seed=0)
    >>> for step in range(100):
    ...     arm = policy.choice()
    ...     policy.getReward(arm, [300.0, 500.0][arm])
    >>> policy.pulls
    array([ 2, 98])
    """

    short_name = "SW-LB-SDA"
    tuned_by = ("horizon", "breakpoints")
    tuning_grid: ClassVar = {"breakpoints": (0.002, 0.01, 0.06, 0.3, 1)}
    memory_order = "K + τ"

    def _label(self) -> str:
        return f"SW-LB-SDA(τ={self.tau})"

    def new_state(self) -> State:
        """The state before the first step, in which every arm is due."""
        window, nbArms = self.tau, self.nbArms
        log_window = math.log(window)
        head = {
            **lap_fields(window),
            "forced_count": log_window**0.333,
            "low_count": log_window**2,
            "patience": int((nbArms - 1) * log_window**2),  # D
            "rounds": 0,
            "steps_left": nbArms,  # in this round
            "plays": 0,
            "latest_choice": 0,
            "leader": -1,
            "leads_since": 0,
        }
        # An arm is `due` until it is played in this round. Its rewards are a stack on the tape.
        arms = {"top": np.uint64(0), "played_in": 0, "selected": False, "due": True}
        return self.allocate(head, WINDOW_FIELDS | arms, tape=window_tape(window, **ENTRY_FIELDS))

    @kernel
    def update(s: State, arm: int, reward: float) -> None:
        """Slide the window, and select the next round's arms if this one ends."""
        head, record, place = s.head, s.arms[arm], np.uint64(s.head.position)
        slide(s, arm, reward)
        push(s.tape, place, record.top, reward, record.count)
        record.top = place
        if _has_uncounted_play(head):
            _count_play(s, head.latest_choice if head.unanswered else arm)

    @kernel
    def note_choice(s: State, arm: int) -> None:
        """Remember the choice, in case the reward of an earlier one arrives next."""
        s.head.latest_choice = arm

    @kernel
    def choose(s: State, allowed: Allowed) -> int:
        """Draw one of the allowed arms that are due in this round."""
        if _has_uncounted_play(s.head):
            _count_play(s, s.head.latest_choice)
        arm = random_arm(s, allowed, _is_due, 0.0)
        return arm if arm >= 0 else _stand_in(s, allowed)
