"""Finds the column that tells the time, and the others that only count the rows."""

import contextlib
import re
from dataclasses import dataclass, field

import numpy as np

from ..utils.arrays import Floats
from .column import Column
from .cycles import direction
from .numbers import has_numbers, plain_numbers
from .options import Options, listed, option
from .order import out_of_order
from .times import holds_dates, is_clock, is_index_name, is_time_name, read_times, span_of

_NOT_A_COUNT = re.compile(r"^(?!-?\d+(?:\.\d+)?$).+", re.MULTILINE)
_ENOUGH_ROWS = 8  # for a column that only rises not to do so by chance


@dataclass
class Roles:
    time: Column | None = None
    #: The time of day, where the date has a column of its own.
    clock: Column | None = None
    #: One for each arm, or the one column of values of a long table.
    values: list[Column] = field(default_factory=list)
    #: The names of the arms, in a long table.
    arm: Column | None = None


def numbers_of(column: Column) -> Floats | None:
    text = "\n".join(column.blocks)
    return plain_numbers(text, "," if "," in text else ".")


def _steps(column: Column) -> Floats | None:
    """The column's values, if they always rise or always fall."""
    head = plain_numbers("\n".join(column.sample).replace(",", ".")) if column.sample else None
    if head is None or not direction(head) or (values := numbers_of(column)) is None:
        return None
    return values if direction(values) and np.diff(values).all() else None


def counts_rows(column: Column) -> bool:
    values = _steps(column) if len(column.rows) >= 3 else None
    return values is not None and values[0] % 1 == 0 and bool((abs(np.diff(values)) == 1).all())


def find_time(
    free: list[Column], first: Column, roles: Roles, options: Options, notes: list[str]
) -> list[Column]:
    """Sets the time column if none was given. Returns all that tell the time or count rows."""
    dates = [column for column in free if holds_dates(column)]
    rest = [column for column in free if column not in dates and column.sample]
    indexes = [c for c in rest if is_index_name(c.title) and not is_measured(c)]
    named = [c for c in rest if is_time_name(c.title) and (c is first or not is_measured(c))]
    if options.time is False:
        named = []
    if first in rest and first not in named + indexes:
        is_settled = bool(roles.time or roles.values or dates or named) or options.time is False
        if first.title == "" or (first.position == 0 and has_numbers(first)):
            indexes.insert(0, first)
        elif counts_rows(first) and (first.title is None or len(first.rows) >= _ENOUGH_ROWS):
            (indexes if is_settled else named).append(first)
        elif not is_settled and _looks_like_time(first, free):
            named.append(first)
    if not roles.values:
        arms = [column for column in rest if column not in named + indexes and column.position > 0]
        _refuse_counters(arms, has_time=bool(roles.time or dates or named))
    if options.time is None:
        clocks = [column for column in dates if is_clock(column.sample[0])]
        days = [column for column in dates if column not in clocks]
        roles.time = next(iter(days + sorted(named, key=_disorder) + clocks), None)
        if len(days) == len(clocks) == 1:
            roles.clock = clocks[0]
        elif roles.time is not None:
            roles.clock = next((c for c in named if _rises_within(c, roles.time)), None)
        if roles.time is None and indexes and _orders_rows(indexes[0], options):
            roles.time = indexes[0]
    others = [str(c) for c in dates + named + indexes if c not in (roles.time, roles.clock)]
    if others:
        notes.append(f"Left out {listed(others)}: an index or a time, not an arm.")
    return dates + named + indexes


def _rises_within(finer: Column, time: Column) -> bool:
    """As hours do within a date. Reversing such a table would play each day backwards."""
    values = numbers_of(finer)
    if values is None and all(span_of(label) for label in finer.labels[1]):
        with contextlib.suppress(ValueError):  # the names of months, or of quarters
            reading = read_times(finer, goes_round=False)
            values = reading.keys[finer.labels[0]] if reading else None
    if values is None or len(values) != len(time.rows):
        return False
    moves = np.diff(values)[np.diff(time.labels[0]) == 0]
    return bool((moves >= 0).all() and moves.any())


def is_measured(column: Column) -> bool:
    """An arm may be called "trial" or "no": coins or fractions in no order are not times."""
    values = numbers_of(column)
    if values is None or direction(values):
        return False
    return bool(np.isin(values, (0, 1)).all() or ((values % 1).any() and not repeats(column)))


def _orders_rows(index: Column, options: Options) -> bool:
    """An index says nothing of time, unless it is that of a long table or the user says so."""
    values, is_own = _steps(index), index.title == "" or index.position == 0
    if options.order is None and values is not None and direction(values) < 0:
        raise index.fault(
            0,
            "starts an index that falls. If the latest row comes first, reverse the rows with "
            f"{option('order', 'time')}. If the earliest does, give {option('order', 'file')}",
        )
    if options.order is None and is_own and values is None and not repeats(index):
        _check_row_numbers(index)
    return options.order is not None or repeats(index)


def _check_row_numbers(index: Column) -> None:
    """pandas' own index gives away rows that were sorted by value, or statistics put below."""
    if not all(map(str.isdecimal, index.sample[:3])) or len(index.rows) < 3:
        return
    if (first := index.find(_NOT_A_COUNT)) is not None:
        odd = [k for k, cell in enumerate(index.cells()) if _NOT_A_COUNT.match(cell)]
        raise index.fault(
            first, f"is no row number like those above it. Mend it, or {index.leave_out(odd)}"
        )
    numbers = numbers_of(index)
    if numbers is not None and (np.diff(numbers) < 0).any():
        raise out_of_order(index, numbers)


def _disorder(column: Column) -> tuple[bool, int]:
    """Of a year, a month and a step, the finest that never starts again tells the order."""
    values = numbers_of(column)
    return values is None or not direction(values), -len(column.labels[1])


def _looks_like_time(first: Column, free: list[Column]) -> bool:
    """For a first column whose name says nothing. One that may be an arm is an error."""
    if len(first.rows) < 4 or len(free) < 2:
        return False
    if len(free) == 3 and repeats(first) and pairs_are_distinct(first, free[1]):
        is_grid = len(first.labels[1]) * len(free[1].labels[1]) == len(first.rows) >= _ENOUGH_ROWS
        if is_grid and has_numbers(first) and has_numbers(free[1]):
            raise long_or_wide("is the time, and which names the arms", free[:2], "time", "arm")
        return has_numbers(first) and not has_numbers(free[1])
    if (values := _steps(first)) is None:
        return False
    others = [plain_numbers("\n".join(c.sample).replace(",", ".")) for c in free[1:]]
    largest = max((abs(other).max() for other in others if other is not None), default=0.0)
    is_even = np.allclose(np.diff(values), values[1] - values[0])
    is_apart = abs(values).max() > 2 * largest
    is_whole = not (values % 1).any()
    if (is_apart and is_even) or (len(values) >= _ENOUGH_ROWS and (is_whole or is_apart)):
        raise _time_or_arm(first)
    return False


def _refuse_counters(columns: list[Column], has_time: bool) -> None:
    for column in columns:
        if len(column.rows) >= _ENOUGH_ROWS and counts_rows(column):
            if has_time:
                raise column.fault(
                    0, f"starts a column that counts the rows. List the arms in {option('columns')}"
                )
            raise _time_or_arm(column)


def _time_or_arm(column: Column) -> ValueError:
    return column.fault(
        0,
        f"starts a column that only rises or only falls. If it is the time, give "
        f"{option('time', column.key)}. If it is an arm, list it with the others in "
        f"{option('columns')}",
    )


def repeats(time: Column) -> bool:
    return 4 * len(time.labels[1]) <= 3 * len(time.rows)


def pairs_are_distinct(time: Column, arm: Column) -> bool:
    """Nearly: a long table with a row too many is still one, and should be told so."""
    if len(arm.labels[1]) * len(time.labels[1]) > 2 * len(time.rows):
        return False
    pairs = time.labels[0] * len(arm.labels[1]) + arm.labels[0]
    return bool(np.count_nonzero(np.bincount(pairs)) >= 0.9 * len(pairs))


def long_or_wide(role: str, candidates: list[Column], *keywords: str) -> ValueError:
    advice = f"Give {' and '.join(map(option, keywords))}"
    if all(map(has_numbers, candidates)):
        advice += (
            f". If these columns are themselves arms, list all the arms in {option('columns')}"
        )
    return ValueError(
        f"this looks like a long table, with a row for each time and arm, but which column {role}"
        f" ({listed(list(map(str, candidates)))})? {advice}"
    )
