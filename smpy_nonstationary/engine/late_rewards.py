"""The rewards that compiled policies still await: a calendar of the steps at which they are due.

Step t has the slot t mod n of a ring. The slot holds that step's choice and reward, and also the
ends of the list of rewards that are due at it. No reward waits n steps, so none is overwritten.
"""

from typing import Any

import numpy as np

from ..kernels.compiler import kernel
from ..policies.core.state import State, records
from ..policies.core.stepping import count_unanswered
from ..utils.arrays import Records

END = -1  # of a list
_SLOT = {"reward": 0.0, "arm": np.int32(0)} | dict.fromkeys(
    ("next", "first", "last"), np.int32(END)
)


def _slots(longest_wait: int) -> int:
    return 1 << longest_wait.bit_length()


def calendar_bytes(longest_wait: int) -> int:
    """Of one game, with room for the choices' probabilities."""
    return 32 * _slots(longest_wait)


def new_calendars(games: int, longest_wait: int) -> Records:
    return records((games, _slots(longest_wait)), **_SLOT)


@kernel
def slot_of(calendar: Any, step: int) -> int:
    return step & (len(calendar) - 1)


@kernel
def withhold(s: State, calendar: Any, slot: int, due: int, arm: int, reward: float) -> None:
    """Add the reward to the end of its step's list, with no branch to mispredict."""
    own, day = calendar[np.uint64(slot)], calendar[np.uint64(slot_of(calendar, due))]
    is_first = day.first == END
    calendar[np.uint64(slot if is_first else day.last)].next = slot
    day.first, day.last = slot if is_first else day.first, slot
    own.reward, own.arm, own.next = reward, arm, END
    count_unanswered(s, arm, 1)
