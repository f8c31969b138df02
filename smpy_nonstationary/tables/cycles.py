"""Times that go round: two-digit years, dates with no year, and times of day with no date."""

import numpy as np

from ..utils.arrays import Floats, Integers

DAY = 86_400.0
#: A date with no year is read in a leap year.
YEAR = 366 * DAY
CENTURY = 36_525 * DAY


def direction(keys: Floats) -> int:
    """1 if the keys never fall, -1 if they fall and never rise, and otherwise 0."""
    moves = np.diff(keys)
    return 1 if (moves >= 0).all() else -1 if (moves <= 0).all() else 0


def unroll(keys: Floats, period: float) -> Floats | None:
    """Distinct times on a circle, laid on a line. None if nothing shows where they start.

    They keep their order if each is less than half a turn on from the last. Otherwise they
    start after their widest gap, if it is more than twice any other.

    >>> unroll(np.array([98.0, 99, 0, 1]), 100), unroll(np.array([1.0, 98, 0, 99]), 100)
    (array([ 98.,  99., 100., 101.]), array([3., 0., 2., 1.]))
    """
    if direction(in_order := _unwrap(keys, period)):
        return in_order
    places = np.unique(keys % period)
    gaps = np.diff(places, prepend=places[-1] - period)
    second, widest = np.sort(gaps)[-2:]
    return (keys - places[gaps.argmax()]) % period if widest > 2 * second else None


def count_turns(keys: Floats, period: float, groups: list[Integers]) -> Floats:
    """The rows' keys, where a label comes back after a whole turn, as 01 does in 1901 and 2001.

    Each group of rows must go steadily round. One that jumps back to its start is left alone.
    """
    longest = np.diff(np.unique(keys)).max(initial=0)
    counted = keys.copy()
    for rows in groups:
        counted[rows] = own = _unwrap(keys[rows], period)
        if not direction(own) or abs(np.diff(own)).max(initial=0) > 1.5 * longest:
            return keys
    return counted


def _unwrap(keys: Floats, period: float) -> Floats:
    # Whole turns are added, so that equal times stay exactly equal.
    turns = np.round((np.unwrap(keys, period=period) - keys) / period)
    return keys + period * turns
