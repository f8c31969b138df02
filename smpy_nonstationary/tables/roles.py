"""Decides what each column is: time, an index, an arm, or a long table's arm and value."""

import itertools
import re
from collections.abc import Sequence

import numpy as np

from .column import Column
from .numbers import has_numbers, is_missing
from .options import Options, listed, option, quoted
from .time_column import (
    Roles,
    counts_rows,
    find_time,
    is_measured,
    long_or_wide,
    pairs_are_distinct,
    repeats,
)
from .times import holds_dates, is_index_name, is_time_name
from .totals import SUMMARY_NAME, summary_note

ARM_NAME = re.compile(r"(arm|action|variant|option)([ _]?(id|name))?", re.IGNORECASE)
_WITH_UNIT = re.compile(r"\W*\d[\d., ]*\D{1,12}")
_FILLED = re.compile(".")


class SeveralValuesError(ValueError):
    """A long table has more than one column that may hold its values."""

    def __init__(self, arm: Column, candidates: list[Column]) -> None:
        super().__init__(
            "this looks like a long table, with a row for each time and arm, but which column "
            f"holds the values ({listed(list(map(str, candidates)))})? Give {option('value')}"
        )
        self.arm, self.candidates = arm, candidates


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
    if wanted and not are_cells(wanted, columns):
        roles.values = [pick(columns, name, "columns") for name in wanted]
    taken = [column for column in (roles.arm, roles.time, *roles.values) if column]
    for column in taken:
        if taken.count(column) > 1:
            raise ValueError(f"{column} is given twice, as an arm, a value or the time")

    free = [column for column in columns if column not in taken]
    indexes = find_time(free, columns[0], roles, options, notes)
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


def are_cells(wanted: list[str | int], columns: list[Column]) -> bool:
    """Whether the arms that were asked for may be those of a long table."""
    known = {key for column in columns for key in (column.name, str(column.position))}
    return not known & {" ".join(str(name).split()) for name in wanted}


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
    if is_short and has_labels and counts_rows(first) and first.sample[0] == "1":
        for column, title in zip(columns, ["", *(c.title for c in columns)], strict=False):
            column.title = title
        notes.append("The header is one cell short, so it was taken to start at column 2.")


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
        arms = [c for c in arms if repeats(c) and not is_measured(c)] or (
            arms if roles.time and repeats(roles.time) else []
        )
        if not arms and roles.time and repeats(roles.time) and not _has_finer(roles.time, times):
            # Numbered arms have few values, and each comes once at each time.
            few = [c for c in free if c in texts or _may_be_names(c)]
            fitting = [c for c in few if pairs_are_distinct(roles.time, c)]
            arms = [c for c in fitting if c in texts] or fitting or texts
        elif not arms and len(free) == 2 and len(texts) == 1 and repeats(texts[0]):
            arms = texts
        if not arms and not is_long:
            return
        if len(arms) != 1:
            raise long_or_wide("names the arms", arms or free, "arm")
        roles.arm = arms[0]
    if not roles.values:
        numbers = [column for column in free if column not in (*texts, roles.arm)]
        if len(numbers) != 1:
            raise (
                SeveralValuesError(roles.arm, numbers)
                if numbers
                else long_or_wide("holds the values", free, "value")
            )
        roles.values = numbers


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
