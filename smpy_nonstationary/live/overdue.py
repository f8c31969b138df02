"""With no window, a reward names only its arm. This counts overdue choices against their arms.

Usually every outcome is reported, and silence is a loss or an outage. It then teaches the rule
nothing, but an arm that has gone silent is suspended until it answers.

Where only successes are reported, silence is a failure. It is known only later than a success, and
the rule would take that order for drift. So successes are then held, and spread over the choices
of their arm as those fall due.
"""

import math
from collections import Counter, deque
from collections.abc import Iterator
from dataclasses import dataclass

from .stored import Columns, columns_of, rows_of

#: A choice is overdue after this many times the longest wait, and twice as many if it is to fail.
_PATIENCE = 2
#: An arm is silent after this many overdue choices in a row.
_SILENCE = 5
#: Only successes are being reported if this many rewards have all repeated their arm's last one.
_REPEATS = 30
#: Or, if they vary, after this many overdue choices. Fewer may be the start of a long delay.
_LONG_SILENCE = 5000


@dataclass(slots=True)
class _Arm:
    chosen_at: int = 0
    heard_at: int = 0
    waiting: int = 0  # its choices in the queue that the rule has not learned from
    answered: int = 0  # its others there, which are taken to be the oldest
    missed: int = 0  # its overdue choices since its latest reward
    reward: float = -math.inf  # its latest, or the mean of those that are held
    held: int = 0
    credit: float = 0.0  # the part of a held reward that has fallen due


@dataclass(slots=True)
class _Traffic:
    choices: int = 0  # the clock by which waits are measured
    heard_at: int = 0
    longest_wait: int = 0
    answers: int = 0
    missed: int = 0
    repeats: int = 0  # of an arm's previous reward, or -1 once one has differed or was a failure
    shortfall: float = -math.inf  # the most by which a reward was below the default
    silence_fails: bool = False


class Overdue:
    """The recent choices, oldest first. Arms go by their places in the router."""

    def __init__(self, nbArms: int, default_reward: float, max_pending: int) -> None:
        self._default_reward, self._max_pending = default_reward, max_pending
        self._queue: deque[int] = deque()
        self._arms = [_Arm() for _ in range(nbArms)]
        self._traffic = _Traffic()
        self._silent: set[int] = set()

    def add(self, place: int, decision_id: str) -> None:
        self._queue.append(place)
        self._arms[place].chosen_at = self._traffic.choices
        self._arms[place].waiting += 1
        self._traffic.choices += 1

    def takes(self, place: int, reward: float, owed: int) -> bool:
        """Note the reward of one of the arm's `owed` choices. True if `due` will give it."""
        arm, traffic = self._arms[place], self._traffic
        if arm.reward not in (reward, -math.inf) and owed <= arm.waiting - arm.held:
            traffic.silence_fails, traffic.repeats = False, -1  # all is reported, after all
        if traffic.silence_fails and reward == self._default_reward == self._failure():
            return True
        if traffic.silence_fails and arm.held < arm.waiting:
            self._hear(place, reward)
            arm.held += 1
            arm.reward = reward if arm.held == 1 else arm.reward + (reward - arm.reward) / arm.held
            return True
        self.answer(place, 1, reward)
        return False

    def answer(self, place: int, count: int, mean: float) -> None:
        """Note that many rewards of our choices, which the rule learns at once."""
        arm, traffic = self._arms[place], self._traffic
        self._hear(place, mean)
        in_time = min(count, arm.waiting - arm.held)
        arm.waiting -= in_time
        arm.answered += in_time
        traffic.answers += count
        if mean == self._default_reward or arm.reward not in (mean, -math.inf):
            traffic.repeats = -1
        elif traffic.repeats >= 0 and mean == arm.reward:
            traffic.repeats += 1
        if not arm.held:
            arm.reward = mean

    def _hear(self, place: int, reward: float) -> None:
        arm, traffic = self._arms[place], self._traffic
        wait = traffic.choices - arm.chosen_at
        if arm.waiting > 1 and not traffic.silence_fails:
            # It may answer any of them, so it may be as old as the lull that it ends.
            wait = max(wait, traffic.choices - traffic.heard_at)
        traffic.longest_wait = max(traffic.longest_wait, wait)
        traffic.heard_at = arm.heard_at = traffic.choices
        traffic.shortfall = max(traffic.shortfall, self._default_reward - reward)
        arm.missed = 0
        self._silent.discard(place)

    def due(self) -> Iterator[tuple[int, float]]:
        """Drop the oldest choices, and yield the arm and the reward of those to learn from.

        Their age is taken as of the latest reward, so a batch that is still out is never overdue.
        """
        queue, traffic = self._queue, self._traffic
        while queue:
            place, arm = queue[0], self._arms[queue[0]]
            age = len(queue) - (traffic.choices - traffic.heard_at)
            patience = _PATIENCE * traffic.longest_wait * (2 if traffic.silence_fails else 1)
            if not arm.answered and age <= patience and len(queue) <= self._max_pending:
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
            return self._failure()
        arm.credit -= 1
        arm.held -= 1
        return arm.reward

    def _miss(self, place: int) -> None:
        arm, traffic = self._arms[place], self._traffic
        arm.missed += 1
        traffic.missed += 1
        if arm.missed >= _SILENCE:
            self._silent.add(place)
        if traffic.repeats >= _REPEATS:  # a few stragglers in each hundred are no failures
            traffic.silence_fails = traffic.missed >= _SILENCE + traffic.answers / 100
        elif traffic.shortfall < 0:
            traffic.silence_fails = traffic.missed > max(traffic.answers, _LONG_SILENCE)

    def _failure(self) -> float:
        """The default reward, or less than every reward if some are below that."""
        return self._default_reward - 2 * max(self._traffic.shortfall, 0.0)

    def suspended(self) -> list[int]:
        """The silent arms. Each is due another try once its silence has doubled since the last."""
        arms, traffic = self._arms, self._traffic
        if traffic.silence_fails:
            return []
        tries = {place: 2 * arms[place].chosen_at - arms[place].heard_at for place in self._silent}
        return [place for place in tries if traffic.choices < tries[place]]

    def pending(self) -> Counter[int]:
        return Counter({place: arm.waiting for place, arm in enumerate(self._arms)})

    def rearrange(self, kept: list[int], added: int) -> None:
        places = {old: new for new, old in enumerate(kept)}
        self._queue = deque(places[old] for old in self._queue if old in places)
        new = [_Arm(heard_at=self._traffic.choices) for _ in range(added)]
        self._use([self._arms[old] for old in kept] + new)

    def _use(self, arms: list[_Arm]) -> None:
        self._arms = arms
        self._silent = {place for place, arm in enumerate(arms) if arm.missed >= _SILENCE}

    def columns(self) -> Columns:
        traffic = columns_of("traffic", _Traffic, [self._traffic])
        return {"queue": list(self._queue), **columns_of("arms", _Arm, self._arms), **traffic}

    def restore(self, columns: Columns) -> None:
        self._queue = deque(map(int, columns["queue"]))
        self._use(rows_of("arms", _Arm, columns))
        [self._traffic] = rows_of("traffic", _Traffic, columns)
