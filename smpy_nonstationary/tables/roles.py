"""Decides what each column is: time, an index, an arm, or a long table's arm and value."""

import contextlib
import itertools
import re
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from ..utils.arrays import Floats
from .column import Column
from .counts import which_values
from .cycles import direction
from .numbers import has_numbers, is_missing, plain_numbers
from .options import Options, listed, option, quoted
from .order import out_of_order
from .times import holds_dates, is_clock, is_index_name, is_time_name, read_times, span_of
from .totals import SUMMARY_NAME, summary_note

ARM_NAME = re.compile(r"(arm|action|variant|option)([ _]?(id|name))?", re.IGNORECASE)
_WITH_UNIT = re.compile(r"\W*\d[\d., ]*\D{1,12}")
_NOT_A_COUNT = re.compile(r"^(?!-?\d+(?:\.\d+)?$).+", re.MULTILINE)
_FILLED = re.compile(".")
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


def pick(
    columns: Sequence[Column], wanted: str | int, keyword: str, noun: str = "column"
) -> Column:
    """By its name, or else by its position from 1."""
    name = " ".join(str(wanted).split())
    found = [c for c in columns if c.name == name and isinstance(wanted, str)]
    found = found or [c for c in columns if str(c.position) == name and c.position > 0]
    if len(found) != 1:
        problem = f"names several {noun}s; give a position" if found else f"is no {noun}"
        names = listed([f"{c.position} {quoted(c.name)}" for c in columns], 30)
        raise ValueError(f"{quoted(name)} in {option(keyword)} {problem}. There are: {names}")
    return found[0]


def with_titles_in_place(columns: list[Column], notes: list[str]) -> list[Column]:
    """Mends the headers that NumPy and R write."""
    columns = _without_comment_sign(columns)
    _name_row_labels(columns, notes)
    return columns


def assign_roles(columns: list[Column], options: Options, notes: list[str]) -> Roles:
    roles = Roles()
    if options.arm is not None:
        roles.arm = pick(columns, options.arm, "arm")
    if options.value is not None:
        roles.values = [pick(columns, options.value, "value")]
    if options.time is not None and options.time is not False:
        roles.time = pick(columns, options.time, "time")
    is_long = options.arm is not None or options.value is not None
    wanted = [] if options.columns is None or is_long else list(options.columns)
    if wanted and not _are_cells(wanted, columns):
        roles.values = [pick(columns, name, "columns") for name in wanted]
    taken = [column for column in (roles.arm, roles.time, *roles.values) if column]
    for column in taken:
        if taken.count(column) > 1:
            raise ValueError(f"{column} is given twice, as an arm, a value or the time")

    free = [column for column in columns if column not in taken]
    indexes = _find_time(free, columns[0], roles, options, notes)
    free = [column for column in free if column not in indexes]
    if is_long or not roles.values:
        _find_long_form(free, roles, is_long, indexes)
    if wanted and not roles.values:
        pick(columns, wanted[0], "columns")  # which refuses it, as the table is not long
    if not roles.values:
        roles.values = _find_arms(free, notes)
    elif unused := [str(c) for c in free if c is not roles.arm and c not in roles.values]:
        notes.append(f"Left out {listed(unused)}.")
    return roles


def _are_cells(wanted: list[str | int], columns: list[Column]) -> bool:
    """Whether the arms that were asked for may be those of a long table."""
    known = {key for column in columns for key in (column.name, str(column.position))}
    return not known & {" ".join(str(name).split()) for name in wanted}


def _numbers(column: Column) -> Floats | None:
    text = "\n".join(column.blocks)
    return plain_numbers(text, "," if "," in text else ".")


def _steps(column: Column) -> Floats | None:
    """The column's values, if they always rise or always fall."""
    head = plain_numbers("\n".join(column.sample).replace(",", ".")) if column.sample else None
    if head is None or not direction(head) or (values := _numbers(column)) is None:
        return None
    return values if direction(values) and np.diff(values).all() else None


def _counts(column: Column) -> bool:
    values = _steps(column) if len(column.rows) >= 3 else None
    return values is not None and values[0] % 1 == 0 and bool((abs(np.diff(values)) == 1).all())


def _without_comment_sign(columns: list[Column]) -> list[Column]:
    """NumPy writes "# A B C" above three columns, which puts every title one place too far."""
    if len(columns) < 2 or columns[0].title != "#" or columns[-1].sample:
        return columns
    for column, following in itertools.pairwise(columns):
        column.title = following.title
    return columns[:-1]


def _name_row_labels(columns: list[Column], notes: list[str]) -> None:
    """R leaves the row labels out of the header, so every title is one place to the left."""
    first, last = columns[0], columns[-1]
    is_short = last.title == "" and last.find(re.compile("^$", re.MULTILINE)) is None
    has_labels = first.title and not (is_time_name(first.title) or is_index_name(first.title))
    if is_short and has_labels and _counts(first) and first.sample[0] == "1":
        for column, title in zip(columns, ["", *(c.title for c in columns)], strict=False):
            column.title = title
        notes.append("The header is one cell short, so it was taken to start at column 2.")


def _find_time(
    free: list[Column], first: Column, roles: Roles, options: Options, notes: list[str]
) -> list[Column]:
    """Sets the time column if none was given. Returns all that tell the time or count rows."""
    dates = [column for column in free if holds_dates(column)]
    rest = [column for column in free if column not in dates and column.sample]
    indexes = [c for c in rest if is_index_name(c.title) and not _is_measured(c)]
    named = [c for c in rest if is_time_name(c.title) and (c is first or not _is_measured(c))]
    if options.time is False:
        named = []
    if first in rest and first not in named + indexes:
        is_settled = bool(roles.time or roles.values or dates or named) or options.time is False
        if first.title == "" or (first.position == 0 and has_numbers(first)):
            indexes.insert(0, first)
        elif _counts(first) and (first.title is None or len(first.rows) >= _ENOUGH_ROWS):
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
    values = _numbers(finer)
    if values is None and all(span_of(label) for label in finer.labels[1]):
        with contextlib.suppress(ValueError):  # the names of months, or of quarters
            reading = read_times(finer, goes_round=False)
            values = reading.keys[finer.labels[0]] if reading else None
    if values is None or len(values) != len(time.rows):
        return False
    moves = np.diff(values)[np.diff(time.labels[0]) == 0]
    return bool((moves >= 0).all() and moves.any())


def _is_measured(column: Column) -> bool:
    """An arm may be called "trial" or "no": coins or fractions in no order are not times."""
    values = _numbers(column)
    if values is None or direction(values):
        return False
    return bool(np.isin(values, (0, 1)).all() or ((values % 1).any() and not _repeats(column)))


def _orders_rows(index: Column, options: Options) -> bool:
    """An index says nothing of time, unless it is that of a long table or the user says so."""
    values, is_own = _steps(index), index.title == "" or index.position == 0
    if options.order is None and values is not None and direction(values) < 0:
        raise index.fault(
            0,
            "starts an index that falls. If the latest row comes first, reverse the rows with "
            f"{option('order', 'time')}. If the earliest does, give {option('order', 'file')}",
        )
    if options.order is None and is_own and values is None and not _repeats(index):
        _check_row_numbers(index)
    return options.order is not None or _repeats(index)


def _check_row_numbers(index: Column) -> None:
    """pandas' own index gives away rows that were sorted by value, or statistics put below."""
    if not all(map(str.isdecimal, index.sample[:3])) or len(index.rows) < 3:
        return
    if (first := index.find(_NOT_A_COUNT)) is not None:
        odd = [k for k, cell in enumerate(index.cells()) if _NOT_A_COUNT.match(cell)]
        raise index.fault(
            first, f"is no row number like those above it. Mend it, or {index.leave_out(odd)}"
        )
    numbers = _numbers(index)
    if numbers is not None and (np.diff(numbers) < 0).any():
        raise out_of_order(index, numbers)


def _disorder(column: Column) -> tuple[bool, int]:
    """Of a year, a month and a step, the finest that never starts again tells the order."""
    values = _numbers(column)
    return values is None or not direction(values), -len(column.labels[1])


def _looks_like_time(first: Column, free: list[Column]) -> bool:
    """For a first column whose name says nothing. One that may be an arm is an error."""
    if len(first.rows) < 4 or len(free) < 2:
        return False
    if len(free) == 3 and _repeats(first) and _pairs_are_distinct(first, free[1]):
        is_grid = len(first.labels[1]) * len(free[1].labels[1]) == len(first.rows) >= _ENOUGH_ROWS
        if is_grid and has_numbers(first) and has_numbers(free[1]):
            raise _long_or_wide("is the time, and which names the arms", free[:2], "time", "arm")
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
        if len(column.rows) >= _ENOUGH_ROWS and _counts(column):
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


def _repeats(time: Column) -> bool:
    return 4 * len(time.labels[1]) <= 3 * len(time.rows)


def _pairs_are_distinct(time: Column, arm: Column) -> bool:
    """Nearly: a long table with a row too many is still one, and should be told so."""
    if len(arm.labels[1]) * len(time.labels[1]) > 2 * len(time.rows):
        return False
    pairs = time.labels[0] * len(arm.labels[1]) + arm.labels[0]
    return bool(np.count_nonzero(np.bincount(pairs)) >= 0.9 * len(pairs))


def _has_finer(time: Column, others: list[Column]) -> bool:
    """Whether a column that repeats too, such as the month beside the year, parts the rows."""
    return any(
        other is not time
        and (is_time_name(other.title) or holds_dates(other))
        and len(other.labels[1]) < len(other.rows)
        and len(np.unique(time.labels[0] * len(time.rows) + other.labels[0])) == len(time.rows)
        for other in others
    )


def _may_be_names(column: Column) -> bool:
    return all(map(str.isdecimal, column.sample)) or len(set(column.sample)) < len(column.sample)


def _find_long_form(free: list[Column], roles: Roles, is_long: bool, times: list[Column]) -> None:
    free = [column for column in free if column.sample]
    texts = [column for column in free if not has_numbers(column)]
    if roles.arm is None:
        arms = [c for c in free if ARM_NAME.fullmatch(c.title or "")]
        arms = [c for c in arms if _repeats(c) and not _is_measured(c)] or (
            arms if roles.time and _repeats(roles.time) else []
        )
        if not arms and roles.time and _repeats(roles.time) and not _has_finer(roles.time, times):
            # Numbered arms have few values, and each comes once at each time.
            few = [c for c in free if c in texts or _may_be_names(c)]
            fitting = [c for c in few if _pairs_are_distinct(roles.time, c)]
            arms = [c for c in fitting if c in texts] or fitting or texts
        elif not arms and len(free) == 2 and len(texts) == 1 and _repeats(texts[0]):
            arms = texts
        if not arms and not is_long:
            return
        if len(arms) != 1:
            raise _long_or_wide("names the arms", arms or free, "arm")
        roles.arm = arms[0]
    if not roles.values:
        numbers = [column for column in free if column not in (*texts, roles.arm)]
        if len(numbers) != 1:
            raise (
                which_values(numbers)
                if numbers
                else _long_or_wide("holds the values", free, "value")
            )
        roles.values = numbers


def _long_or_wide(role: str, candidates: list[Column], *keywords: str) -> ValueError:
    advice = f"Give {' and '.join(map(option, keywords))}"
    if all(map(has_numbers, candidates)):
        advice += (
            f". If these columns are themselves arms, list all the arms in {option('columns')}"
        )
    return ValueError(
        f"this looks like a long table, with a row for each time and arm, but which column {role}"
        f" ({listed(list(map(str, candidates)))})? {advice}"
    )


def _find_arms(free: list[Column], notes: list[str]) -> list[Column]:
    arms, choose = [], f"or choose the arms with {option('columns')}"
    for column in free:
        if column.position < 1:
            notes.append(f"Left out {column}.")
        elif column.title and SUMMARY_NAME.fullmatch(column.title) and len(free) > 2:
            notes.append(summary_note(str(column)))
        elif not has_numbers(column) and not all(map(is_missing, column.sample)):
            if all(_WITH_UNIT.fullmatch(cell) or is_missing(cell) for cell in column.sample):
                raise column.fault(column.find(_FILLED) or 0, f"has a unit. Remove it, {choose}")
            notes.append(f"Left out {column}, which holds text such as {quoted(column.sample[0])}.")
        elif not has_numbers(column):
            raise column.fault(0, f"is missing, like all its column. Fill it, {choose}")
        elif column.title == "" and column.position > 1:
            raise column.fault(
                column.find(_FILLED) or 0,
                "has no name in the header. If commas are both separators and decimal marks, "
                "save the file with semicolons. Otherwise give every column a name",
            )
        else:
            arms.append(column)
    if not arms:
        raise ValueError(f"no column is left to be an arm. List them in {option('columns')}")
    return arms
