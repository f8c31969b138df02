"""Finds the time of a log or of counts, among whose other columns there may be anything."""

import re

import numpy as np

from .column import Column
from .cycles import direction
from .numbers import has_numbers
from .options import Options, listed, option
from .time_column import Roles, is_measured, numbers_of
from .times import holds_dates, is_clock, is_time_name, span_of

_SINCE_1970 = re.compile(r"1\d{9}(?:\d{3}){0,3}(?:[.,]\d+)?")
_MOMENT_NAME = re.compile(r"time|date|created|\bts|_ts|_at$|At$", re.IGNORECASE)
_DURATION_NAME = re.compile(r"time(?!st)|seconds|(?:minute|hour|day)s", re.IGNORECASE)
_UNITS = ("minute", "hour", "day", "month", "year")
_UNIT = re.compile(rf"^(?:{'|'.join(_UNITS)})(?!s|.*week)", re.IGNORECASE)
_NOT_A_FIELD = re.compile(r"^(?!\d\d?$)", re.MULTILINE)
_PACKED_DATE = re.compile(r"(?:19|20)\d\d(?:0\d|1[012])[0-3]\d(?:[0-2]\d[0-5]\d(?:[0-5]\d)?)?")
#: A year among other numbers: a date, if in a format that we do not know.
_SOME_DATE = re.compile(
    r"(?=(?:.*\D)?(?:19|20)\d\d(?!\d))(?=\D*\d+\D+\d+(?:\D+\d|$))(?=.*[^\d.,]).{8,40}"
)


def find_time(free: list[Column], first: Column, roles: Roles, options: Options) -> list[Column]:
    """Sets the time if none was given, and what parts it further. Returns the columns it used."""
    dates = [column for column in free if holds_dates(column)]
    clocks = [column for column in dates if is_clock(column.sample[0])]
    if options.time is None:
        days = [column for column in dates if column not in clocks]
        named = [c for c in free if c.sample and c not in dates and _is_named_time(c, c is first)]
        likely = [column for column in days if is_time_name(column.title)]
        found = likely if len(likely) == 1 else days or _without_finer(named) or clocks
        if len(found) > 1:
            ways = " or ".join(option("time", column.key) for column in found[:4])
            raise ValueError(
                f"{listed(list(map(str, found)))} could each be the time. Say which: {ways}"
            )
        roles.time = next(iter(found), None)
        if roles.time is None and (doubtful := next(filter(_may_be_time, free), None)):
            raise ValueError(
                f"{doubtful} may be the time, and is out of order. If it is the time, give "
                f"{option('time', doubtful.key)}. If it is something else, such as a duration, and "
                f"the rows run from the earliest, give {option('time', False)}"
            )
    if roles.time is None:
        return []
    chain = [roles.time]
    if holds_dates(roles.time) and len(clocks) == 1 and not _has_clock(roles.time):
        chain += clocks
    elif options.time is None and not _has_clock(roles.time):
        while finer := next((c for c in free if c not in chain and _is_finer(c, chain[-1])), None):
            chain.append(finer)
    roles.clock = _joined(chain[1:])
    return chain


def _has_clock(column: Column) -> bool:
    return any(":" in cell or _SINCE_1970.fullmatch(cell) for cell in column.sample)


def _joined(parts: list[Column]) -> Column | None:
    """A month and a day as one number, such as 0131."""
    if len(parts) < 2:
        return next(iter(parts), None)
    for part in parts:
        if (index := part.find(_NOT_A_FIELD)) is not None:
            raise part.fault(
                index, f"is no number. Write the date in one column, for {option('time')}"
            )
    blocks = [
        "\n".join("".join(cell.zfill(2) for cell in row) for row in zip(*cells, strict=True))
        for cells in (
            [block.split("\n") for block in own]
            for own in zip(*(p.blocks for p in parts), strict=True)
        )
    ]
    return Column(parts[0].position, " and ".join(p.name for p in parts), blocks, parts[0].rows)


def _is_named_time(column: Column, is_first: bool) -> bool:
    """In a log, a column called "time" or "seconds" may as well be a duration."""
    if all(map(_SINCE_1970.fullmatch, column.sample)):
        is_named = is_time_name(column.title) or _MOMENT_NAME.search(column.title or "")
        return bool(is_named) or (_may_be_time(column) and _is_steady(column))
    if not is_time_name(column.title):
        return any(all(map(form.fullmatch, column.sample)) for form in (_PACKED_DATE, _SOME_DATE))
    if _has_clock(column):
        return True
    if _DURATION_NAME.match(column.title or "") and has_numbers(column):
        return _is_steady(column)
    return is_first or not is_measured(column)


def _may_be_time(column: Column) -> bool:
    if not column.sample or re.search(r"(?i:(?:\b|_)id)$|Id$", column.title or ""):
        return False
    is_duration = is_time_name(column.title) and _DURATION_NAME.match(column.title or "")
    return bool(is_duration) or all(map(_SINCE_1970.fullmatch, column.sample))


def _is_steady(column: Column) -> bool:
    """Whether its numbers are in order, or evenly spaced as steps are."""
    if (values := numbers_of(column)) is None:
        return False
    return bool(direction(values)) or len(np.unique(np.diff(np.unique(values)))) == 1


def _without_finer(named: list[Column]) -> list[Column]:
    """Seconds since 1970 if there are any; and of a day and its hour, the day."""
    stamps = [column for column in named if _SINCE_1970.fullmatch(column.sample[0])]
    if len(named) < 2 or stamps:
        return stamps or named
    coarse = [c for c in named if not any(_is_finer(c, other) for other in named if other is not c)]
    return coarse if len(coarse) == 1 else named


def _is_finer(column: Column, time: Column) -> bool:
    """Whether it parts the times further, as hours do a date, in whatever order the rows are."""
    unit, own = (_UNIT.search(c.title or "") for c in (column, time))
    if not (unit and column.sample and is_time_name(column.title)):
        return False
    span = span_of(time.sample[0])
    coarse = _UNITS.index(own[0].lower()) if own else {1: 2, 3: 3, 5: 4}.get(span or 0, 0)
    return _UNITS.index(unit[0].lower()) == coarse - 1
