"""The unanswered choices of a router with no window, where a reward names only its arm.

Usually every outcome is reported, so a missing reward was lost, or its arm is down. The policy
learns nothing from it, but an arm that has gone silent is suspended until it answers.

If only successes are reported, a missing reward is a failure. Failures are then known later than
successes, and the policy would mistake that order for drift. So successes are held back, and spread
evenly over their arm's choices as those become due.
"""

import math
from collections import Counter, deque
from collections.abc import Iterator
from dataclasses import dataclass

from ..utils.arrays import Booleans
from .stored import Columns, columns_of, rows_of

#: A choice is overdue after this many times the longest wait, or twice that if silence is failure.
_PATIENCE = 2
#: An arm is silent after this many overdue choices in a row.
_SILENCE = 5
#: Only successes are being reported if this many rewards have all repeated their arm's last one.
_REPEATS = 30
#: If rewards vary, it takes this many overdue choices. Fewer may be the start of a long delay.
_LONG_SILENCE = 5000


@dataclass(slots=True)
class _Arm:
    chosen_at: int = 0
    heard_at: int = 0
    waiting: int = 0  # its choices in the queue that the policy has not learned from
    answered: int = 0  # its other choices in the queue, which are taken to be the oldest
    missed: int = 0  # its overdue choices since its latest reward
    reward: float = -math.inf  # its latest, or the mean of those that are held
    held: int = 0  # its successes that are held back
    credit: float = 0.0  # the part of a held reward that has become due


@dataclass(slots=True)
class _Traffic:
    choices: int = 0  # the clock by which waits are measured
    heard_at: int = 0
    longest_wait: int = 0
    answers: int = 0
    missed: int = 0
    repeats: int = 0  # rewards equal to their arm's last, or -1 once one has differed or failed
    has_failed: bool = False  # whether a reported reward has been at most the default
    silence_fails: bool = False


class Overdue:
    """The recent choices, oldest first. An arm is known by its place in the router's list."""

    def __init__(self, nbArms: int, default_reward: float, max_pending: int) -> None:
        self.window, self.default_reward, self.max_pending = None, default_reward, max_pending
        self._queue: deque[int] = deque()
        self._arms = [_Arm() for _ in range(nbArms)]
        self._traffic = _Traffic()

    def add(self, place: int, decision_id: str) -> None:
        self._queue.append(place)
        self._arms[place].chosen_at = self._traffic.choices
        self._arms[place].waiting += 1
        self._traffic.choices += 1

    def resolve(self, decision_id: str, reward: float) -> bool:
        raise ValueError("resolve needs a Router with a window. Without one, call observe")

    def withholds(self, place: int, mean: float, count: int, owed: int) -> bool:
        """Note `count` rewards of an arm that has `owed` unanswered choices.

        Return True if the policy must not learn from them now, because `due` accounts for them.
        """
        if not owed:  # someone else made those choices
            return False
        arm, traffic = self._arms[place], self._traffic
        if count == 1 and arm.reward not in (mean, -math.inf) and owed <= arm.waiting - arm.held:
            traffic.silence_fails, traffic.repeats = False, -1  # all outcomes are reported
        may_hold = traffic.silence_fails and count == 1
        if may_hold and mean == self.default_reward:
            return True
        self._hear(place, mean)
        if may_hold and arm.held < arm.waiting:
            arm.held += 1
            arm.reward = mean if arm.held == 1 else arm.reward + (mean - arm.reward) / arm.held
            return True
        count = min(count, owed)
        in_time = min(count, arm.waiting - arm.held)
        arm.waiting -= in_time
        arm.answered += in_time
        traffic.answers += count
        if mean <= self.default_reward or arm.reward not in (mean, -math.inf):
            traffic.repeats = -1
        elif traffic.repeats >= 0 and mean == arm.reward:
            traffic.repeats += 1
        if not arm.held:
            arm.reward = mean
        return False

    def _hear(self, place: int, reward: float) -> None:
        arm, traffic = self._arms[place], self._traffic
        wait = traffic.choices - arm.chosen_at
        if arm.waiting > 1 and not traffic.silence_fails:
            # The reward may belong to any waiting choice, so it may be as old as the last pause.
            wait = max(wait, traffic.choices - traffic.heard_at)
        traffic.longest_wait = max(traffic.longest_wait, wait)
        traffic.heard_at = arm.heard_at = traffic.choices
        traffic.has_failed |= reward <= self.default_reward
        arm.missed = 0

    def due(self) -> Iterator[tuple[int, float]]:
        """Drop the oldest choices, and yield the arm and the reward of those to learn from.

        Their age is taken as of the latest reward, so a batch that is still out is never overdue.
        """
        queue, traffic = self._queue, self._traffic
        while queue:
            place, arm = queue[0], self._arms[queue[0]]
            age = len(queue) - (traffic.choices - traffic.heard_at)
            patience = _PATIENCE * traffic.longest_wait * (2 if traffic.silence_fails else 1)
            if not arm.answered and age <= patience and len(queue) <= self.max_pending:
                return
            queue.popleft()
            if arm.answered:
                arm.answered -= 1
                continue
            if traffic.silence_fails or arm.held:
                yield place, self._release(arm)
            elif age > patience:
                self._miss(place)
            arm.waiting -= 1

    def _release(self, arm: _Arm) -> float:
        arm.credit += arm.held / arm.waiting
        if arm.credit < 1:
            return self.default_reward
        arm.credit -= 1
        arm.held -= 1
        return arm.reward

    def _miss(self, place: int) -> None:
        arm, traffic = self._arms[place], self._traffic
        arm.missed += 1
        traffic.missed += 1
        if traffic.repeats >= _REPEATS:  # a few stragglers in each hundred are no failures
            traffic.silence_fails = traffic.missed >= _SILENCE + traffic.answers / 100
        elif not traffic.has_failed:
            traffic.silence_fails = traffic.missed > max(traffic.answers, _LONG_SILENCE)

    def contenders(self, allowed: Booleans) -> Booleans:
        """The allowed arms that are not suspended, if there are any.

        A silent arm gets another try each time that its silence has doubled.
        """
        traffic = self._traffic
        if traffic.missed < _SILENCE or traffic.silence_fails:
            return allowed
        contenders = allowed.copy()
        for place, arm in enumerate(self._arms):
            if arm.missed >= _SILENCE and traffic.choices < 2 * arm.chosen_at - arm.heard_at:
                contenders[place] = False
        return contenders if contenders.any() else allowed

    def pending(self) -> Counter[int]:
        return Counter({place: arm.waiting for place, arm in enumerate(self._arms)})

    def rearrange(self, kept: list[int], added: int) -> None:
        places = {old: new for new, old in enumerate(kept)}
        self._queue = deque(places[old] for old in self._queue if old in places)
        new = [_Arm(heard_at=self._traffic.choices) for _ in range(added)]
        self._arms = [self._arms[old] for old in kept] + new

    def columns(self) -> Columns:
        traffic = columns_of("traffic", _Traffic, [self._traffic])
        return {"queue": list(self._queue), **columns_of("arms", _Arm, self._arms), **traffic}

    def restore(self, columns: Columns) -> None:
        self._queue = deque(map(int, columns["queue"]))
        self._arms = rows_of("arms", _Arm, columns)
        [self._traffic] = rows_of("traffic", _Traffic, columns)
