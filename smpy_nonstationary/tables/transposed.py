"""A table with a row for each arm and a column for each step: how it shows, and how it is read."""

import re
from collections.abc import Sequence

import numpy as np

from ..utils.arrays import Integers
from .cells import check_shape
from .column import Column
from .cycles import direction
from .numbers import has_numbers, is_missing, is_number, plain_numbers
from .options import Options, listed, option, quoted
from .roles import ARM_NAME, pick
from .time_column import Roles
from .times import holds_dates, is_index_name, is_time_label, is_time_name, span_of
from .totals import SUMMARY_NAME, is_total_name

# R puts an X before a name that starts with a digit, and the World Bank a code after it.
_DECORATION = re.compile(r"^X(?=\d)| ?\[.*\]$")
_NUMBERED = re.compile(r"(\D*)\d+(?:[.,]\d+)?")
# What stands before the number of a column that is a step, or has no name.
_STEP_PREFIX = re.compile(r".?|col(umn)?|var|value|obs|sample|visit|wave|episode", re.IGNORECASE)
_MANY_ARMS = 30


class _Row(Column):
    """A row in the role of a column: `position` is the row, and `rows` holds the columns."""

    def __str__(self) -> str:
        return f"row {self.position}" if self.position else "the header"

    def place(self, index: int) -> str:
        return f"{self}, column {self.rows[index]}"

    def leave_out(self, indexes: Sequence[int] | Integers) -> str:
        return "remove its column"


def _time_of(column: Column) -> str:
    return _DECORATION.sub("", column.title or "")


def _is_only_a_time(title: str) -> bool:
    word = title.rstrip("0123456789-_ .=")
    return span_of(title) is not None or title[:1].isdigit() or is_time_name(word)


def _holds_values(column: Column) -> bool:
    return has_numbers(column) or all(map(is_missing, column.sample))


def _tells_time(column: Column) -> bool:
    if holds_dates(column) or (is_time_name(column.title) and has_numbers(column)):
        return True
    is_text = not has_numbers(column)
    return is_text and 2 * sum(map(is_time_label, column.sample)) > len(column.sample)


def _steps(columns: list[Column]) -> tuple[list[Column], str]:
    """The columns that would be steps, and whether their titles are "times", "numbered" or not."""
    values = [column for column in columns if _holds_values(column) and column.position > 0]
    times = [column for column in values if is_time_label(_time_of(column))]
    numbered = [column for column in values if _NUMBERED.fullmatch(column.title or "")]
    prefixes = {(column.title or "").rstrip("0123456789.,").strip(" _") for column in numbered}
    if len(times) > 1 and 2 * len(times) >= len(values):
        last = max(
            k for k, column in enumerate(values) if re.search(r"\d", column.name) or column in times
        )
        values, kind = values[values.index(times[0]) : last + 1], "times"
    elif len(prefixes) == 1 and 2 * len(numbered) > len(values):
        values = values[values.index(numbered[0]) : values.index(numbered[-1]) + 1]
        kind = "numbered" if _STEP_PREFIX.fullmatch(prefixes.pop()) else ""
    else:
        kind = "numbered" if columns[0].title is None else ""
        first = columns[0].title
        if first == "" or is_index_name(first) or ARM_NAME.fullmatch(first or ""):
            values = [column for column in values if column is not columns[0]]
    return [c for c in values if not _is_total(c.title or "", kind)], kind


def _is_total(title: str, kind: str) -> bool:
    return is_total_name(title) if kind else bool(SUMMARY_NAME.fullmatch(title))


def _names_rows(column: Column) -> bool:
    return "" not in column.labels[1] and len(column.labels[1]) == len(column.rows)


def refuse_transposed(columns: list[Column]) -> None:
    """Times across the top, or far more columns than rows, and no time down the side."""
    steps, kind = _steps(columns)
    width, height, taken = len(steps), len(columns[0].rows), set(steps)
    rest = [column for column in columns if column not in taken and column.sample]
    times = [c for c in (rest if kind == "times" else columns) if _tells_time(c)]
    texts = [c for c in rest if c not in times and not any(map(is_number, c.sample))]
    has_names = any(map(_names_rows, texts))
    is_wide = width > max(height, 2)
    # Beside the arms' names, a date may only say when each was last updated.
    is_remark = kind == "times" and has_names and is_wide
    if width < 2 or (any(map(_varies, times)) and not is_remark):
        return
    if kind == "times":
        # Arms may be called "model 2019", or "May" and "June", but seldom "2019" or "week 3".
        titles = list(map(_time_of, steps))
        are_times = all(map(_is_only_a_time, titles)) and (width > 3 or not titles[0].isalpha())
        is_likely = is_wide or (are_times and (has_names or (bool(texts) and width > 2)))
        is_sure = is_wide and (are_times or has_names)
        sign = f"the header holds times, such as {quoted(steps[0].name)}"
    else:
        is_flat = width >= _MANY_ARMS and width > 3 * height
        is_sure = is_flat and has_names
        is_likely = is_sure or (kind == "numbered" and (is_flat or (has_names and is_wide)))
        sign = f"there are {width:,} columns of numbers and only {height:,} rows"
    if is_likely:
        otherwise = f". If each row is a step after all, give {option('transpose', False)}"
        raise ValueError(
            f"{sign}, so each row seems to be an arm. "
            f"Transpose the table with {option('transpose', True)}{'' if is_sure else otherwise}"
        )


def _varies(column: Column) -> bool:
    """A block at a time, since a long log's distinct times would fill the memory."""
    first = column.cell(0)
    return any(set(block.split("\n")) != {first} for block in column.blocks)


def transposed_roles(columns: list[Column], options: Options, notes: list[str]) -> Roles:
    """The header becomes the time, and each row an arm."""
    options.refuse("the header of a transposed table is its time", "time", "value")
    named = None if options.arm is None else pick(columns, options.arm, "arm")
    steps, kind = _steps([column for column in columns if column is not named] or columns)
    taken = set(steps)
    rest = [column for column in columns if column not in taken and column.sample]
    if not steps or (kind != "times" and any(holds_dates(column) for column in rest)):
        raise ValueError(
            f"{option('transpose', True)} takes each column as a step, but "
            f"{'the times run down the rows' if steps else 'none holds numbers'}"
        )
    rows = steps[0].rows
    check_shape(len(steps), len(rows))
    named = named or _column_of_names(rest, steps[0])
    names = named.cells() if named else [""] * len(rows)
    positions = np.array([column.position for column in steps])
    cells = zip(*(column.cells() for column in steps), strict=True)
    arms: list[Column] = [
        _Row(int(row), name or f"row {row}", ["\n".join(own)], positions)
        for row, name, own in zip(rows, names, cells, strict=True)
    ]
    if options.header is None and steps[0].title is None and _may_be_times(arms[0]):
        raise arms[0].fault(
            0,
            "starts a row that only rises or only falls. If it holds the times, give "
            f"{option('header', int(rows[0]))}. If it is an arm, the header is 0",
        )
    if options.columns is not None:
        arms = [pick(arms, name, "columns", "row") for name in options.columns]
        if len(set(arms)) < len(arms):
            raise ValueError(f"an arm is given twice in {option('columns')}")
    notes.append(f"Each row is an arm{f', named by {named}' if named else ''}.")
    if unused := [str(column) for column in rest if column is not named]:
        notes.append(f"Left out {listed(unused)}.")
    if steps[0].title is None:
        return Roles(values=arms)
    return Roles(_Row(0, "", ["\n".join(map(_time_of, steps))], positions), values=arms)


def _may_be_times(row: Column) -> bool:
    values = plain_numbers(row.blocks[0].replace(",", "."))
    if values is None or len(values) < 4 or not (direction(values) and np.diff(values).all()):
        return False
    return len(values) >= 8 or np.allclose(np.diff(values), values[1] - values[0])


def _column_of_names(rest: list[Column], first_step: Column) -> Column | None:
    labels = [c for c in rest if c.position < first_step.position or not has_numbers(c)]
    distinct = sorted(filter(_names_rows, labels), key=has_numbers)
    if labels and not distinct:
        raise ValueError(
            f"none of {listed(list(map(str, labels)))} gives each row a name of its own. "
            "Keep one row for each arm"
        )
    return distinct[0] if distinct else None
