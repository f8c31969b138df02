"""Finds the columns that tell the time, and each row's place in it."""

import re
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..utils.arrays import Floats, Integers
from .column import Column
from .numbers import has_numbers, known_numbers
from .options import Options, listed, option, quoted
from .times import DAY, NUMBERS, YEAR, direction, holds_dates, is_time_name, read_times, unrolled
from .totals import without_labelled_totals

_DURATION_NAME = re.compile(r"(?i)time(?!st)|.*s\b(?<!\bts)")
#: Seconds since 1970 or finer, or a date such as 20240131.
_STAMP = re.compile(rf"1\d{{9}}(?:\d{{3}}){{0,3}}(?:[.,]\d+)?|{YEAR}[01]\d[0-3]\d(?:\d{{4,6}})?")
_LONGEST_CYCLE = 366  # a larger number is no hour, week or day of the year
_PARTS = {"Y": "year", "y": "year", "m": "month", "b": "month", "B": "month", "d": "day"}
_KEEP = f"the rows run from the earliest to the latest, give {option('order', 'file')}"


class Timeline(NamedTuple):
    #: The time column, and those that subdivide it.
    columns: list[Column]
    #: For each row. Labels that are not read as times are numbered as they first appear.
    keys: Floats
    #: The keys of the first column alone.
    seconds: Floats
    #: Such as "%d %m %Y", or None if the rows keep the file's order.
    layout: str | None

    def labels(self, indexes: Integers) -> list[str]:
        return list(map(" ".join, zip(*(c.texts(indexes) for c in self.columns), strict=True)))

    def days(self, indexes: Integers) -> Integers | None:
        """The calendar day of some rows, if the times are dates, or seconds since 1970 or finer."""
        seconds = self.seconds[indexes]
        if self.layout == NUMBERS and np.log10(max(seconds[0], 1)) % 3 < 0.3 and seconds[0] > 1e9:
            return (seconds / 1000 ** (np.log10(seconds[0]) // 3 - 3) // DAY).astype(int)
        return (seconds // DAY).astype(int) if "%d" in (self.layout or "") else None


def _holds_stamps(column: Column) -> bool:
    is_id = re.search(r"(?i:(\b|_)id)$|Id$", column.name)
    return not is_id and all(map(_STAMP.fullmatch, column.sample[:5]))


def may_tell_time(column: Column) -> bool:
    return is_time_name(column.title) or holds_dates(column) or _holds_stamps(column)


def _counts_time(column: Column, options: Options) -> bool:
    """Whether its numbers look like times: "time" may be a duration, and "T" a ticker."""
    values, is_named = known_numbers(column), is_time_name(column.title)
    is_whole = (values == np.floor(values)).all()
    if direction(values) or (is_named and is_whole and (options.order or options.date_format)):
        return options.are_records or (is_named and (is_whole or column.position <= 1))
    if not options.are_records:
        return is_named and is_whole and values.max() > 1 and len(_restarts(values)[1]) > 0
    is_count = is_whole and not _DURATION_NAME.match(column.name)
    return is_named and (is_count or _holds_stamps(column))


def find_time(free: list[Column], roles: dict[Column, str], options: Options) -> list[Column]:
    """The time column, and then those that may subdivide it, as hours do a date."""
    named = [c for c in free if c.sample and may_tell_time(c) and options.time is not False]
    dates = list(filter(holds_dates, named))
    clocks = [column for column in dates if re.match(r"\d\d?:", column.sample[0])]
    numbers = [c for c in named if c not in dates and has_numbers(c) and _counts_time(c, options)]
    if given := [column for column, name in roles.items() if name == "time"]:
        return given + clocks + numbers if holds_dates(given[-1]) else given
    full = [column for column in dates if re.search(rf"{YEAR}|\d[-/.]\d+[-/.]\d", column.sample[0])]
    rivals = [column for column in full if is_time_name(column.title)] or full
    rivals = rivals or [c for c in named if c in dates + numbers and c not in clocks] or clocks
    rivals = rivals or [column for column in named if not has_numbers(column)]
    if len(rivals) > 1 or (named and not rivals and options.are_records):
        raise ValueError(
            f"{listed(rivals or named)} may tell the time. Name it in {option('time')}, or its "
            "parts from the longest, as in time=['year', 'month'] (--time year --time month). "
            f"If there is none, give {option('time', False)}"
        )
    return list(dict.fromkeys(rivals + clocks + numbers))


def read_timeline(times: list[Column], columns: list[Column], options: Options) -> Timeline:
    """Takes the rows of totals out of `columns`. Every other row must have a time."""
    seconds, layout = _keys(times[0], options.date_format, options.order)
    if layout is not None:
        seconds = unrolled(seconds, layout, is_strict=True)
    keys, used = seconds, times[:1]
    for part in times[1:]:
        if not pd.Series(keys).dropna().is_unique:
            ranks = pd.DataFrame({0: keys, 1: _keys(part, None, options.order)[0]}).rank(0, "dense")
            keys, used = (ranks[0] * len(keys) + ranks[1]).to_numpy(), [*used, part]
    lack_time = np.isnan(keys) | (layout is None)
    kept = without_labelled_totals(columns, used if layout is None else columns, lack_time, options)
    line = Timeline(used, keys[kept], seconds[kept], layout)
    if len(unread := np.flatnonzero(np.isnan(line.keys))):
        advice = f"Write it as the others are, or if it is no step, {used[0].leave_out(unread)}"
        raise used[-1].fault(unread[0], f"gives no time. {advice}")
    start, end = map(quoted, line.labels(np.array([line.keys.argmin(), line.keys.argmax()])))
    way = {1: "keep their order", -1: "were reversed", 0: "were sorted"}
    named = " with ".join(map(str, used))
    order = way[1 if layout is None else direction(line.keys)]
    options.note(f"Time is {named}, from {start} to {end}. The rows {order}.")
    if len(parts := [_PARTS[code] for code in re.findall("%([YymbBd])", layout or "")]) > 1:
        options.note(f"Dates are read as {'-'.join(parts)}, and any time of day is kept.")
    return line


def _keys(column: Column, date_format: str | None, order: str | None) -> tuple[Floats, str | None]:
    if order == "file":
        codes, labels = column.labels
        return np.where(np.array(labels) == "", np.nan, np.arange(len(labels)))[codes], None
    if reading := read_times(column, date_format):
        return reading
    advice = f"Give its {option('date_format')}. If {_KEEP}. If it is not their time, give"
    raise column.fault(0, f"is no time in a known format. {advice} {option('time', False)}")


def _restarts(keys: Floats) -> tuple[int, Integers]:
    """The direction of the keys, and the rows at which they restart. Shuffled keys have none."""
    moves = np.diff(keys)
    way = 1 if np.sign(moves).sum() >= 0 else -1
    back = np.flatnonzero(way * moves < 0)
    are_leaps = (2 * abs(moves[back]) > np.ptp(keys)).all()
    return way, back + 1 if are_leaps and 2 * len(back) <= np.count_nonzero(moves) else back[:0]


def are_grouped(arms: Integers) -> bool:
    """Whether each arm's rows stand together."""
    return int(np.count_nonzero(np.diff(arms))) < len(pd.unique(arms))


def moments_of_rows(line: Timeline, options: Options, arms: Integers | None = None) -> Integers:
    """Each row's place among the distinct times, from 0 for the earliest."""
    keys, arms = line.keys, np.zeros(1, int) if arms is None else arms
    if line.layout is None and not are_grouped(arms):
        return np.cumsum(np.diff(keys, prepend=keys[0]) != 0)  # a label that comes back is later
    if options.order is None and line.layout is not None:
        _refuse_restarts(line, line.layout, arms)
    order = slice(None) if direction(keys) > 0 else np.argsort(keys)
    keys, moments = keys[order], np.empty(len(keys), np.int32)
    moments[order] = np.concatenate([[False], keys[1:] != keys[:-1]]).cumsum(dtype=np.int32)
    return moments


def _refuse_restarts(line: Timeline, layout: str, arms: Integers) -> None:
    """Week 1 after week 52 may be the next year's, or the same year's in another series."""
    is_full = "%Y" in layout or ("%y" in layout and np.ptp(line.seconds) < 50 * 365 * DAY)
    is_full = is_full or (layout == NUMBERS and line.seconds.max() > _LONGEST_CYCLE)
    if is_full or not len(leaps := _restarts(line.keys)[1]):
        return
    # Runs that each hold one arm are series side by side, unless an arm's runs may be its years.
    changes = np.flatnonzero(np.diff(arms)) + 1
    if np.isin(changes, leaps).all() and (len(changes) == len(leaps) or not are_grouped(arms)):
        return
    sort = f"If the lowest is always the earliest, give {option('order', 'time')}"
    then = f"and {_KEEP}" if _restarts(line.keys)[0] > 0 else "put the earliest row first"
    keep = f"If the times go round, as weeks do in a new year, {then}"
    raise line.columns[0].fault(leaps[0], f"starts the times again. {sort}. {keep}")
