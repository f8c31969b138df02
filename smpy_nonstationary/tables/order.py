"""Puts a table's steps in the order of time."""

import re

import numpy as np
import pandas as pd

from ..utils.arrays import Floats, Integers
from .column import Column
from .cycles import count_turns, direction
from .options import Options, counted, option, quoted
from .times import Reading, is_year, read_times

# Searched for in a column's title and its cells. A leading zero shows a field of fixed width.
_STARTS_AGAIN = re.compile(
    r"minute|hour|day|week|month|quarter|tag|woche|monat|jour|semaine|mois|día|semana|mes\b"
    r"|^k?w ?\d|^\D*0\d",
    re.IGNORECASE | re.MULTILINE,
)


def order_of_rows(
    time: Column, clock: Column | None, options: Options, notes: list[str]
) -> Integers | slice:
    """The rows of a wide table from the earliest. `clock` holds the time of day, if apart."""
    if (reading := _reading(time, options, notes)) is None:
        return slice(None)
    keys = _keys_of_rows(time, clock, reading, [np.arange(len(time.rows))])
    repeats = len(keys) - len(np.unique(keys))
    order: Integers | slice = slice(None)
    remark = ""
    if direction(keys) < 0:
        order, remark = slice(None, None, -1), " The latest row came first, so rows were reversed."
    elif direction(keys) == 0:
        if options.order is None and (repeats or not reading.is_calendar):
            raise out_of_order(time, keys, reading)
        order, remark = np.argsort(keys, kind="stable"), " Rows were out of order, and were sorted."
    if repeats:
        remark += f" {counted(repeats, 'row')} with an earlier row's time count as further steps."
    notes.append(describe_time(time, clock, np.arange(len(keys))[order], reading) + remark)
    return order


def steps_of_rows(
    time: Column, clock: Column | None, arms: Integers, options: Options, notes: list[str]
) -> Integers:
    """Each row's step in a long table, from 0 for the earliest."""
    if (reading := _reading(time, options, notes)) is None:
        codes = time.labels[0]
        if clock:
            codes = pd.factorize(codes * len(clock.labels[1]) + clock.labels[0])[0]
        return codes
    groups = list(pd.Series(arms).groupby(arms).indices.values())
    keys = _keys_of_rows(time, clock, reading, groups)
    longest = max(groups, key=len)
    may_start_again = options.order is None and not reading.is_calendar
    if may_start_again and _jumps_back(keys[longest]) and _is_cyclic(time, reading):
        raise out_of_order(time, keys[longest], reading, longest)
    _, firsts, steps = np.unique(keys, return_index=True, return_inverse=True)
    remark = "" if (np.diff(firsts) > 0).all() else " The steps were sorted."
    notes.append(describe_time(time, clock, firsts, reading) + remark)
    return steps


def out_of_order(
    time: Column, keys: Floats, reading: Reading | None = None, indexes: Integers | None = None
) -> ValueError:
    """Offers only the options that can put these rows right. `keys` are those of `indexes`."""
    moves = np.sign(np.diff(keys))
    rises = moves.sum() >= 0
    first = 1 + int((moves == (-1 if rises else 1)).argmax())
    repeats = len(np.unique(keys[np.diff(keys, prepend=np.nan) != 0])) <= np.count_nonzero(moves)
    keep = f"If the rows are in the order of time, keep it with {option('order', 'file')}"
    is_years = all(map(is_year, time.sample))
    if not _jumps_back(keys) or is_years:
        advice = f"is out of order. Sort the rows with {option('order', 'time')}"
        gaps = np.diff(np.unique(keys))
        if reading and not reading.layout and not is_years and not np.allclose(gaps, gaps[0]):
            advice += f". If this column is an arm, give {option('time', False)}"
    elif not (repeats or _is_cyclic(time, reading)):
        advice = f"is out of order. Unless the count starts again, give {option('order', 'time')}"
        advice += f". {keep}" if rises else ""
    elif reading and reading.is_calendar:
        advice = (
            "starts the times again, so the file holds several tables, or a long one. Keep one "
            f"table, or name the column of the arms with {option('arm')}"
        )
    elif rises:
        advice = f"is out of order, as the count starts again. {keep}"
    else:
        advice = (
            "is out of order: the count starts again, and the latest row seems to come first. "
            "Put the earliest first, or write the times in full"
        )
    return time.fault(first if indexes is None else int(indexes[first]), advice)


def _jumps_back(keys: Floats) -> bool:
    """Whether the keys run one way, but for a few leaps to their other end."""
    moves = np.diff(keys)
    moves = moves[moves != 0] * (1 if np.sign(moves).sum() >= 0 else -1)
    back = -moves[moves < 0]
    return bool(0 < 2 * len(back) <= len(moves) and (2 * back > np.ptp(keys)).all())


def _is_cyclic(time: Column, reading: Reading | None) -> bool:
    if reading and reading.layout:
        return not reading.is_calendar
    return bool(_STARTS_AGAIN.search(time.name)) or time.find(_STARTS_AGAIN) is not None


def _reading(time: Column, options: Options, notes: list[str]) -> Reading | None:
    """None if the steps are to keep the file's order."""
    reading = None if options.order == "file" else read_times(time, options.date_format)
    if reading is None:
        if options.order == "time":
            raise time.fault(0, f"cannot be sorted as a time. Give its {option('date_format')}")
        notes.append(f"Time is {time}, which was not interpreted: steps keep the file's order.")
    return reading


def _keys_of_rows(
    time: Column, clock: Column | None, reading: Reading, groups: list[Integers]
) -> Floats:
    keys = reading.keys[time.labels[0]]
    if reading.period:
        keys = count_turns(keys, reading.period, groups)
    if clock:
        # Beside a date, a time of day does not go round.
        hours = read_times(clock, goes_round=False)
        hour = np.unique(hours.keys, return_inverse=True)[1] if hours else None
        if hour is not None:
            keys = 1.0 * np.unique(keys, return_inverse=True)[1] * len(hour) + hour[clock.labels[0]]
    return keys


def describe_time(time: Column, clock: Column | None, in_order: Integers, reading: Reading) -> str:
    first, last = (quoted(time.cell(index)) for index in in_order[[0, -1]])
    named = f"{time} with {clock}" if clock else str(time)
    layout = f" ({reading.layout})" if reading.layout else ""
    return f"Time is {named}{layout}, from {first} to {last}."
