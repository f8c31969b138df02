"""`read_table`: a user's file, DataFrame or array of how each arm did over time."""

import collections
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Literal, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ..utils.arrays import Floats, Integers
from ..utils.files import Location
from .cells import open_cells
from .column import Column
from .counts import Counts
from .frames import arms_of_array, by_label, columns_of_frame
from .gaps import advice_on_gaps, fill_gaps, is_log, open_gaps
from .layout import read_columns
from .long import arms_of_rows, cell_of_each
from .lookalikes import as_log, roles_unless_records
from .numbers import NumberReader, find_decimal_mark
from .options import Options, RecordsError, option, quoted
from .order import order_of_rows, steps_of_rows
from .records import read_records
from .roles import with_titles_in_place
from .table import Table
from .time_column import Roles
from .totals import arms_without_totals, refuse_sums_of_steps, without_total_rows
from .transposed import refuse_transposed, transposed_roles

#: All that `read_table` reads.
Source: TypeAlias = Location | pd.DataFrame | pd.Series | ArrayLike


def read_table(
    path: Source,
    *,
    columns: Sequence[str | int] | None = None,
    time: str | int | Literal[False] | None = None,
    arm: str | int | None = None,
    value: str | int | None = None,
    missing: str | None = None,
    order: str | None = None,
    header: int | None = None,
    skip_rows: Sequence[int] | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    date_format: str | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    transpose: bool | None = None,
    reward: str | int | None = None,
    successes: str | int | None = None,
    trials: str | int | None = None,
) -> Table | Counts:
    """Read a log, counts, or a table of every arm's values, from a file, a DataFrame or an array.

    A log needs `arm` and `reward`, and counts need `arm`, `successes` and `trials`.

    Print the result to see what was inferred. Rows count from 1, as in a spreadsheet, and a
    column is given by its name or its position from 1. Most tables need no keyword.

    Parameters
    ----------
    path : str, path, DataFrame or array
        A CSV, TSV or xlsx file, which may be compressed, or a DataFrame. A table has a row for
        each step, or for each time and arm. The rows of a log or of counts come in any order.
        A DataFrame's index may be the time, and is never an arm;
        an integer that is a column's label means that column.
        An array has a row for each *arm*, as `Table.values` has, and more steps than arms.
        Its arms are named "arm 0", "arm 1" and so on. It takes only `columns` (those names or
        numbers), `missing` and `transpose`. NaN and masked values are missing.
    columns : list of str or int, optional
        The arms to keep, in this order. If a column names the arms, they are names in it.
    time : str, int or False, optional
        The time column, or False if there is none.
    arm, value : str or int, optional
        The columns of a long table that name the arms and hold their values. In a transposed
        table, a log or counts, `arm` is the column of the names.
    missing : {"drop", "previous", "zero"}, optional
        Where a value is missing, drop the step, repeat the arm's previous value, or count 0.
        By default it is an error, but for three or more at the start or the end of an arm, which
        did not exist then. In a log or counts, "drop" leaves out the row.
    order : {"time", "file"}, optional
        Sort the steps by time, or keep the order of the file.
    header : int, optional
        The header's row, or 0 if there is none.
    skip_rows : list of int, optional
        Rows to leave out. An empty list says that no row is a total, even if it adds up.
    separator : str, optional
        The character between cells.
    decimal : {".", ","}, optional
        The decimal mark.
    date_format : str, optional
        The format of the time column, as for `strptime`.
    encoding : str, optional
        The text's encoding, if it is not UTF-8, UTF-16 or Windows-1252.
    sheet : str, optional
        The name of a workbook's sheet.
    transpose : bool, optional
        True if the table is the other way round: a file or a DataFrame with a row for each arm,
        or an array with a row for each step. By default one that seems so is refused, and False
        reads a file or a DataFrame as it stands.
    reward : str or int, optional
        The column of a log that holds each trial's reward: 0 and 1, or amounts.
    successes, trials : str or int, optional
        The columns of counts, such as conversions and impressions. Rows of one time and arm add up.

    Returns
    -------
    Table or Counts
        `Counts` for a log or counts. Otherwise a `Table`, whose `values` have the shape
        (nbArms, horizon), from the earliest step.

    Raises
    ------
    ValueError
        If the file is faulty or ambiguous, or a keyword would have no effect. The message names
        the row, the column and the keyword that settles it.

    Examples
    --------
    >>> _ = Path("routes.csv").write_text("day;card;bank\\n2;0,5;7,25\\n1;0,75;8\\n")
    >>> table = read_table("routes.csv")
    >>> table.names, table.values.tolist()
    (['card', 'bank'], [[0.75, 0.5], [8.0, 7.25]])
    >>> Path("routes.csv").unlink()
    >>> years = pd.DataFrame([[5, 7], [6, 4]], ["card", "bank"], [2024, 2023])
    >>> read_table(years, transpose=True).values.tolist()
    [[7.0, 5.0], [4.0, 6.0]]
    """
    options = Options(
        columns, time, arm, value, missing, order, header, skip_rows,
        separator, decimal, date_format, encoding, sheet, transpose, reward, successes, trials,
    )  # fmt: skip
    if isinstance(path, pd.Series):
        path = path.to_frame("value" if path.name is None else path.name)
    source = "the DataFrame" if isinstance(path, pd.DataFrame) else "the array"
    if isinstance(path, str | os.PathLike):
        source = Path(path).name
    try:
        return _read(path, source, options)
    except RecordsError as error:
        typed = os.fspath(path) if isinstance(path, str | os.PathLike) else None
        error.args = (f"{source}: {options.advice(error, typed)}",)
        raise
    except ValueError as error:
        error.args = (f"{source}: {error}",)
        raise


#: The arms' names, their values with NaN for a gap, and the file's row for each value.
Arranged = tuple[list[str], Floats, Integers | None]


def _read(given: Source, source: str, options: Options) -> Table | Counts:
    notes: list[str] = []
    if isinstance(given, str | os.PathLike):
        cells = open_cells(Path(given), options, notes)
        columns = with_titles_in_place(read_columns(cells, options, notes), notes)
        separator = cells.separator
    elif isinstance(given, pd.DataFrame):
        columns, separator = columns_of_frame(given, options, notes), None
        options = by_label(given, options)
    else:
        return _table((*arms_of_array(given, options, notes), None), source, options, notes)
    columns = without_total_rows(columns, options, notes)
    if options.are_records:
        return read_records(columns, separator, source, options, notes)
    arranged = _arrange(columns, separator, options, notes)
    del columns  # their text takes more memory than their numbers
    return _table(arranged, source, options, notes)


def _table(arranged: Arranged, source: str, options: Options, notes: list[str]) -> Table:
    names, values, rows = arranged
    values, available, kept = fill_gaps(names, values, options, notes)
    rows = None if rows is None else rows[:, kept]
    return Table(np.ascontiguousarray(values), names, source, notes, rows, available)


def _arrange(
    columns: list[Column], separator: str | None, options: Options, notes: list[str]
) -> Arranged:
    if options.transpose:
        roles = transposed_roles(columns, options, notes)
    else:
        if all(given is None for given in (options.transpose, options.columns, options.value)):
            refuse_transposed(columns)
        roles = roles_unless_records(columns, options, notes)
    if roles.time is None:
        options.refuse("the table has no time column", "order", "date_format")
    if options.order == "file":
        options.refuse("the file's order is kept", "date_format")
    reader = NumberReader(roles.values, find_decimal_mark(roles.values, separator, options, notes))
    arranged = (_wide if roles.arm is None else _long)(roles, reader, options, notes)
    reader.finish(notes)
    return arranged


def _true_arms(names: list[str], values: Floats, options: Options, notes: list[str]) -> list[int]:
    if options.columns is not None:
        return list(range(len(names)))
    return arms_without_totals(names, values, notes)


def _wide(roles: Roles, reader: NumberReader, options: Options, notes: list[str]) -> Arranged:
    arms = roles.values
    values = np.empty((len(arms), len(arms[0].rows)))
    for own, column in zip(values, arms, strict=True):
        own[:] = reader.read(column)
    if len(kept := _true_arms([arm.name for arm in arms], values, options, notes)) < len(arms):
        arms, values = [arms[k] for k in kept], values[kept]
    rows = np.array([[arm.position] for arm in arms]) if options.transpose else arms[0].rows[None]
    rows = np.broadcast_to(rows, values.shape)
    refuse_sums_of_steps(values, None if options.transpose else rows, options)
    order: Integers | slice = slice(None)
    if roles.time is None:
        notes.append("There is no time column: rows keep the file's order.")
    else:
        order = order_of_rows(roles.time, roles.clock, options, notes)
    if (gaps := open_gaps(values[:, order], options)).any():
        step, k = np.argwhere(gaps.T)[0]
        index = int(np.arange(values.shape[1])[order][step])
        # With no time, a row of a label or of dashes may be a heading, or give the units.
        is_heading = roles.time is None and all(arm.cell(index) in ("", "-") for arm in arms)
        advice = advice_on_gaps(values[:, order], options, only_drop=is_heading)
        raise arms[k].fault(index, f"is missing{advice}")
    uses = collections.Counter(arm.name for arm in arms)
    noun = "row" if options.transpose else "column"
    names = [arm.name + f" ({noun} {arm.position})" * (uses[arm.name] > 1) for arm in arms]
    rows = rows if options.transpose else np.broadcast_to(rows[0, order], values.shape)
    return names, values[:, order], rows


def _long(roles: Roles, reader: NumberReader, options: Options, notes: list[str]) -> Arranged:
    arm, time, (value,) = roles.arm, roles.time, roles.values
    assert arm is not None
    if time is None:
        other_way = f"If it is a long table, with every arm at every time, give {option('time')}"
        raise as_log(arm, value, "there is no time column, so ", other_way)
    notes.append(f"The table is long: {arm} names the arms, and {value} holds their values.")
    names, arms = arms_of_rows(arm, options)
    steps = steps_of_rows(time, roles.clock, arm.labels[0], options, notes)
    indexes = cell_of_each(arms, steps, (len(names), int(steps.max()) + 1), arm, value)
    numbers = reader.read(value, None if options.columns is None else arms >= 0)
    values = np.where(indexes >= 0, numbers[indexes], np.nan)
    if len(kept := _true_arms(names, values, options, notes)) < len(names):
        used = (indexes[kept] >= 0).any(axis=0)  # a grand total may have a time of its own
        names, values, indexes = [names[k] for k in kept], values[kept][:, used], indexes[kept]
        steps, indexes = np.where(used, used.cumsum() - 1, -1)[steps], indexes[:, used]
    rows = np.where(indexes >= 0, value.rows[indexes], 0)
    refuse_sums_of_steps(values, rows, options)
    if is_log(values, options):
        raise as_log(arm, value, "most arms have no value at most times, so ")
    if (gaps := open_gaps(values, options)).any():
        advice, (step, k) = advice_on_gaps(values, options), np.argwhere(gaps.T)[0]
        if indexes[k, step] >= 0:
            raise value.fault(indexes[k, step], f"is missing{advice}")
        first = int(np.argmax(steps == step))
        raise time.fault(first, f"has no row for {quoted(names[k])}{advice}")
    return names, values, rows
