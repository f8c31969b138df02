"""The time of each row of a log, in which millions of rows may each have a time of their own."""

import re

import numpy as np

from ..utils.arrays import Floats, Integers
from .column import Column
from .cycles import DAY
from .options import Options, option
from .order import describe_time, steps_of_rows
from .times import CLOCK, UTC, Reading, holds_dates, read_times

#: A column whose first block has more distinct times is read a block at a time. Times that go
#: round, such as weeks, are fewer.
MANY_TIMES = 1000
_ISO_OR_CLOCK = re.compile(r"\d{4}-\d\d-\d\d|\d\d?:")
_DATE_AND_CLOCK = re.compile(
    rf"^(.*?)(?:[t, ]+({CLOCK})(?:{UTC})?)?$", re.IGNORECASE | re.MULTILINE
)


def are_grouped(arms: Integers) -> bool:
    """Whether each arm's rows stand together."""
    return bool(np.count_nonzero(np.diff(arms)) < np.count_nonzero(np.bincount(arms)))


def moments_of_rows(
    time: Column, clock: Column | None, arms: Integers, options: Options, notes: list[str]
) -> Integers:
    """Each row's place among the distinct times, from 0 for the earliest."""
    is_fine = not clock and len(next(time.pieces()).labels[1]) > MANY_TIMES
    if options.order == "file":
        options.refuse("the file's order is kept", "date_format")
        steps = steps_of_rows(time, clock, arms, options, notes)
        # Unless each arm has its own run of rows, a label that comes back is a later time.
        return steps if are_grouped(arms) else np.cumsum(np.diff(steps, prepend=steps[0]) != 0)
    if not is_fine or (reading := _by_blocks(time, options)) is None:
        if read_times(time, options.date_format) is None:  # and the rows may be in any order
            raise time.fault(
                0,
                f"is not a time in a known format. Give its {option('date_format')}. If the rows "
                f"run from the earliest, keep their order with {option('order', 'file')}. If this "
                f"is not their time, give {option('time')} or {option('time', False)}",
            )
        return steps_of_rows(time, clock, arms, options, notes)
    keys = reading.keys
    is_sorted = bool((keys[1:] >= keys[:-1]).all())
    ends = np.array([keys.argmin(), keys.argmax()])
    notes.append(
        describe_time(time, None, ends, reading) + " The rows were sorted." * (not is_sorted)
    )
    order = slice(None) if is_sorted else np.argsort(keys)
    keys, moments = keys[order], np.empty(len(keys), np.int32)
    moments[order] = np.concatenate([[False], keys[1:] != keys[:-1]]).cumsum(dtype=np.int32)
    return moments


def _by_blocks(time: Column, options: Options) -> Reading | None:
    """A key for each row. None unless the times are numbers, or dates with a time of day."""
    is_whole_format = bool(re.search("%[HIsXc]", options.date_format or ""))
    has_clock = holds_dates(time) and any(":" in cell for cell in time.sample)
    if has_clock and not is_whole_format and not _ISO_OR_CLOCK.match(time.sample[0]):
        return _by_days(time, options)
    keys, layouts = [], set()
    for piece in time.pieces():
        reading = read_times(piece, options.date_format)
        if reading is None or reading.period:
            return None
        if not is_whole_format and reading.layout not in (None, "ISO 8601"):
            return None
        keys.append(reading.keys[piece.labels[0]])
        layouts.add(reading.layout)
    return Reading(np.concatenate(keys), layouts.pop()) if len(layouts) == 1 else None


def _by_days(time: Column, options: Options) -> Reading | None:
    """Only the whole column tells 01/02 from 02/01, and its days are few enough to read at once."""
    blocks: list[str] = []
    seconds: list[Floats] = []
    for piece in time.pieces():
        days, clocks = zip(*_DATE_AND_CLOCK.findall(piece.blocks[0]), strict=True)
        blocks.append("\n".join(days))
        written = "\n".join(clock or "0:00" for clock in clocks)
        hours = Column(time.position, time.title, [written], piece.rows)
        if (reading := read_times(hours, goes_round=False)) is None:
            return None
        seconds.append(reading.keys[hours.labels[0]] % DAY)
    dates = Column(time.position, time.title, blocks, time.rows)
    if (reading := read_times(dates, options.date_format)) is None:
        return None
    return reading._replace(keys=reading.keys[dates.labels[0]] + np.concatenate(seconds))
