"""Decisions that await their rewards until an attribution window closes."""

import math
import warnings
from collections import Counter, OrderedDict
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from ..utils.arguments import number, refusal
from .stored import Columns, columns_of, rows_of

_NO_REWARD, _RETIRED = -math.inf, -1


@dataclass(slots=True)
class _Pending:
    place: int
    made_at: float
    reward: float = _NO_REWARD


@dataclass(slots=True)
class _Time:
    reading: float = -math.inf  # the clock's latest
    set_back: float = 0.0  # the sum of its backward jumps


class Window:
    """The open decisions, oldest first. Arms go by their places in the router."""

    def __init__(
        self, seconds: float, default_reward: float, max_pending: int, clock: Callable[[], float]
    ) -> None:
        self._seconds, self._default_reward = seconds, default_reward
        self._max_pending, self._clock = max_pending, clock
        self._open: OrderedDict[str, _Pending] = OrderedDict()
        self._time = _Time()

    def add(self, place: int, decision_id: str) -> None:
        """Open a decision, at the time of the latest call of `due`."""
        self._open[decision_id] = _Pending(place, self._time.reading + self._time.set_back)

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
        time, reading = self._time, number("the clock's reading", self._clock())
        time.set_back += max(time.reading - reading, 0.0)
        time.reading = reading
        while self._open:
            oldest = next(iter(self._open.values()))
            if reading + time.set_back < oldest.made_at + self._seconds:
                if len(self._open) <= self._max_pending:
                    return
                warnings.warn(
                    f"more than max_pending={self._max_pending:,} decisions are open, so the "
                    "oldest close early, and miss later rewards. Raise it, or shorten the window",
                    RuntimeWarning,
                    stacklevel=1,
                )
            self._open.popitem(last=False)
            if oldest.place != _RETIRED:
                is_answered = oldest.reward != _NO_REWARD
                yield oldest.place, oldest.reward if is_answered else self._default_reward

    def pending(self) -> Counter[int]:
        return Counter(pending.place for pending in self._open.values())

    def rearrange(self, kept: list[int], added: int) -> None:
        places = {old: new for new, old in enumerate(kept)}
        for pending in self._open.values():
            pending.place = places.get(pending.place, _RETIRED)

    def columns(self) -> Columns:
        decisions = columns_of("open", _Pending, self._open.values())
        return {"open.id": list(self._open), **decisions, **columns_of("time", _Time, [self._time])}

    def restore(self, columns: Columns) -> None:
        decisions = rows_of("open", _Pending, columns)
        self._open = OrderedDict(zip(columns["open.id"], decisions, strict=True))
        [self._time] = rows_of("time", _Time, columns)
