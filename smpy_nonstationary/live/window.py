"""Decisions that await their rewards until an attribution window closes."""

import math
import warnings
from collections import Counter, OrderedDict
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from ..utils.arguments import number, refusal
from ..utils.arrays import Booleans
from .stored import Columns, columns_of, rows_of

_NO_REWARD, _RETIRED = -math.inf, -1


@dataclass(slots=True)
class _Pending:
    place: int
    made_at: float
    reward: float = _NO_REWARD


class Window:
    """The open decisions, oldest first. An arm is known by its place in the router's list."""

    def __init__(
        self, window: float, default_reward: float, max_pending: int, clock: Callable[[], float]
    ) -> None:
        self.window, self.default_reward = window, default_reward
        self.max_pending, self._clock = max_pending, clock
        self._open: OrderedDict[str, _Pending] = OrderedDict()
        self._reading = -math.inf  # the clock's latest
        self._set_back = 0.0  # the sum of the clock's backward jumps

    def add(self, place: int, decision_id: str) -> None:
        """Open a decision, at the time of the latest call of `due`."""
        self._open[decision_id] = _Pending(place, self._reading + self._set_back)

    def resolve(self, decision_id: str, reward: float) -> bool:
        if (pending := self._open.get(decision_id)) is None:
            return False
        if pending.reward != _NO_REWARD:
            reward += pending.reward
        if not math.isfinite(reward):
            raise refusal("the sum of a decision's rewards", reward, "finite")
        pending.reward = reward
        return True

    def due(self) -> Iterator[tuple[int, float]]:
        """Close the windows that have run out, and yield each one's arm and reward."""
        reading = number("the clock's reading", self._clock())
        self._set_back += max(self._reading - reading, 0.0)
        self._reading = reading
        while self._open:
            oldest = next(iter(self._open.values()))
            if reading + self._set_back < oldest.made_at + self.window:
                if len(self._open) <= self.max_pending:
                    return
                warnings.warn(
                    f"more than max_pending={self.max_pending:,} decisions are open, so the "
                    "oldest close early, and miss later rewards. Raise it, or shorten the window",
                    RuntimeWarning,
                    stacklevel=1,
                )
            self._open.popitem(last=False)
            if oldest.place != _RETIRED:
                is_answered = oldest.reward != _NO_REWARD
                yield oldest.place, oldest.reward if is_answered else self.default_reward

    def withholds(self, place: int, mean: float, count: int, owed: int) -> bool:
        """Never, since a reward that names only its arm belongs to no decision."""
        if count == 1 and self._open:
            advice = "observe answers no open decision. Give a decision's reward to resolve"
            warnings.warn(advice, RuntimeWarning, stacklevel=4)
        return False

    def contenders(self, allowed: Booleans) -> Booleans:
        return allowed  # a silent arm gets the default reward, so it needs no suspension

    def pending(self) -> Counter[int]:
        return Counter(pending.place for pending in self._open.values())

    def rearrange(self, kept: list[int], added: int) -> None:
        places = {old: new for new, old in enumerate(kept)}
        for pending in self._open.values():
            pending.place = places.get(pending.place, _RETIRED)

    def columns(self) -> Columns:
        decisions = columns_of("open", _Pending, self._open.values())
        return {"open.id": list(self._open), **decisions, "time": [self._reading, self._set_back]}

    def restore(self, columns: Columns) -> None:
        decisions = rows_of("open", _Pending, columns)
        self._open = OrderedDict(zip(columns["open.id"], decisions, strict=True))
        self._reading, self._set_back = columns["time"]
