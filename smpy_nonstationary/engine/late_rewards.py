"""The rewards that compiled policies still await, in a calendar of the steps when they are due.

A calendar is a ring of n days, and step t uses day t mod n. Every reward waits fewer than n steps,
so none is overwritten. Each day has a linked list of the pulls that are due on it. The lanes that
the loop plays side by side share one calendar, so a step walks one list and mispredicts only its
end. Unless the delays are random, all the lanes' pulls of a step are due together, and only the
first lane's is listed.
"""

from typing import Any, NamedTuple

import numpy as np

from ..kernels.compiler import kernel
from ..utils.arrays import Records
from ..utils.ram import check_fits

END = -1  # marks the end of a list
_PULL = np.dtype((np.record, [("reward", np.float64), ("arm", np.int32), ("next", np.int32)]))
_DAY = np.dtype((np.record, [("first", np.int32), ("last", np.int32)]))


class Calendars(NamedTuple):
    """Each array has a row for each group of lanes."""

    #: For each day, the first and the last of the pulls that are due on it.
    days: Any
    #: The pull of a lane on a day has the index `day * width + lane`.
    pulls: Any
    #: For an Exp3 policy, the probability with which each pull was chosen. Otherwise None.
    probabilities: Any


def _days(longest_wait: int) -> int:
    return 1 << longest_wait.bit_length()


def calendar_bytes(longest_wait: int) -> int:
    """An upper bound on the memory of one game's calendar."""
    return 32 * _days(longest_wait)


def new_calendars(lanes: int, width: int, longest_wait: int, is_weighing: bool) -> Calendars:
    groups, days = -(-lanes // width), _days(longest_wait)
    what = f"keeping rewards for up to {longest_wait:,} steps"
    check_fits(groups * width * calendar_bytes(longest_wait), what, "Use a shorter wait")
    ends, places = np.empty((groups, days), _DAY), (groups, days * width)
    ends.view(np.int32)[...] = END
    return Calendars(ends, np.empty(places, _PULL), np.empty(places) if is_weighing else None)


@kernel
def day_of(days: Records, step: int) -> int:
    return step & (len(days) - 1)


@kernel
def schedule(days: Records, pulls: Records, place: int, due: int) -> None:
    """Add a pull to the end of its day's list, with no branch."""
    pull, day = pulls[np.uint64(place)], days[np.uint64(day_of(days, due))]
    is_first = day.first == END
    pulls[np.uint64(place if is_first else day.last)].next = place
    day.first, day.last = place if is_first else day.first, place
    pull.next = END
