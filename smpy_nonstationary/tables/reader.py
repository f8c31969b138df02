"""`read_table`: a user's file, DataFrame or array of how each arm did over time."""

import collections
import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ..utils.arrays import Floats, Integers
from ..utils.files import Location
from ..utils.text import for_printing
from .cells import open_cells
from .column import Column
from .frames import arms_of_array, by_label, columns_of_frame
from .gaps import LOG, advice_on_gaps, fill_gaps
from .layout import read_columns
from .long import arms_of_rows, cell_of_each
from .numbers import NumberReader, find_decimal_mark
from .options import Options, counted, listed, option, quoted
from .order import order_of_rows, steps_of_rows
from .roles import Roles, assign_roles, with_titles_in_place
from .totals import arms_without_totals, refuse_sums_of_steps, without_total_rows
from .transposed import refuse_transposed, transposed_roles

#: All that `read_table` reads.
Source: TypeAlias = Location | pd.DataFrame | pd.Series | ArrayLike


@dataclass(frozen=True, eq=False, repr=False)
class Table:
    """How each arm did at each step. `read_table` returns one, and `compare` takes it.

    Print it to see its size, its arms and all that was inferred about its file.

    Parameters
    ----------
    values : array of shape (nbArms, horizon)
        `values[k, t]` is what the arm `names[k]` gave at step t, from 0 and from the earliest.
        None may be masked.
    names : list of str
        The name of each arm.
    source : str, default "the table"
        What messages and figures call the table, such as the name of its file.
    notes : list of str, optional
        All that was inferred about the file, a sentence each.
    rows : array of shape (nbArms, horizon), optional
        The file's row for each value, from 1. It is 0 for a value that the file lacks.

    Examples
    --------
    >>> Table(np.array([[0.5, 0.25, 0.75], [1.0, 0.0, 1.0]]), ["card", "bank"])
    the table: 3 rows of 2 arms, with values from 0 to 1.
    Arms: 'card', 'bank'.
    """

    values: Floats
    names: list[str]
    source: str = "the table"
    notes: list[str] = field(default_factory=list)
    rows: Integers | None = None

    def __post_init__(self) -> None:
        if np.ma.is_masked(values := np.ma.asarray(self.values)):
            place = ", ".join(map(str, np.argwhere(values.mask)[0]))
            raise ValueError(
                f"values[{place}] is masked, and a Table has no gaps. "
                "Give the array to read_table, whose `missing` drops or fills them"
            )

    def place(self, arm: int, step: int) -> str:
        """Say where a value came from.

        Parameters
        ----------
        arm, step : int
            The value's indexes in `values`, from 0.

        Returns
        -------
        str
            Its row in the file, or else its step from 1, and the name of its arm.

        Examples
        --------
        >>> Table(np.zeros((2, 3)), ["card", "bank"]).place(1, 2)
        "step 3, arm 'bank'"
        """
        row = 0 if self.rows is None else self.rows[arm, step]
        return f"{f'row {row}' if row else f'step {step + 1}'}, arm {quoted(self.names[arm])}"

    @for_printing
    def __repr__(self) -> str:
        arms, steps = np.shape(self.values)
        return "\n".join(
            [
                f"{self.source}: {counted(steps, 'row')} of {counted(arms, 'arm')}, with values "
                f"from {np.min(self.values):.6g} to {np.max(self.values):.6g}.",
                f"Arms: {listed(list(map(quoted, self.names)), 30)}.",
                *self.notes,
            ]
        )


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
) -> Table:
    """Read how each arm did over time, from a file, a DataFrame or an array.

    Print the result to see what was inferred. Rows count from 1, as in a spreadsheet, and a
    column is given by its name or its position from 1. Most files need no keyword.

    Parameters
    ----------
    path : str, path, DataFrame or array
        A CSV, TSV or xlsx file, which may be gzipped, or a DataFrame. Either has a row for each
        step, or for each time and arm. A DataFrame's index may be the time, and is never an arm;
        an integer that is a column's label means that column.
        An array has a row for each *arm*, as `Table.values` has, and more steps than arms.
        Its arms are named "arm 0", "arm 1" and so on. It takes only `columns` (those names or
        numbers), `missing` and `transpose`. NaN and masked values are missing.
    columns : list of str or int, optional
        The arms to keep, in this order. In a long table, they are names in the arm column.
    time : str, int or False, optional
        The time column, or False if there is none.
    arm, value : str or int, optional
        The columns of a long table that name the arms and hold their values. In a transposed
        table, `arm` is the column of the names.
    missing : {"drop", "previous", "zero"}, optional
        Where a value is missing, drop the step, repeat the arm's previous value, or count 0.
        By default a missing value is an error.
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

    Returns
    -------
    Table
        Its `values` have the shape (nbArms, horizon), from the earliest step.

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
        separator, decimal, date_format, encoding, sheet, transpose,
    )  # fmt: skip
    if isinstance(path, pd.Series):
        path = path.to_frame("value" if path.name is None else path.name)
    source = "the DataFrame" if isinstance(path, pd.DataFrame) else "the array"
    if isinstance(path, str | os.PathLike):
        source = Path(path).name
    notes: list[str] = []
    try:
        names, values, rows = _read(path, options, notes)
        values, kept = fill_gaps(names, values, options, notes)
    except ValueError as error:
        error.args = (f"{source}: {error}",)
        raise
    rows = None if rows is None else rows[:, kept]
    return Table(np.ascontiguousarray(values), names, source, notes, rows)


#: The arms' names, their values with NaN for a gap, and the file's row for each value.
Arranged = tuple[list[str], Floats, Integers | None]


def _read(source: Source, options: Options, notes: list[str]) -> Arranged:
    if isinstance(source, str | os.PathLike):
        cells = open_cells(Path(source), options, notes)
        columns = with_titles_in_place(read_columns(cells, options, notes), notes)
        return _arrange(columns, cells.separator, options, notes)
    if isinstance(source, pd.DataFrame):
        columns = columns_of_frame(source, options, notes)
        return _arrange(columns, None, by_label(source, options), notes)
    return *arms_of_array(source, options, notes), None


def _arrange(
    columns: list[Column], separator: str | None, options: Options, notes: list[str]
) -> Arranged:
    columns = without_total_rows(columns, notes)
    if options.transpose:
        roles = transposed_roles(columns, options, notes)
    else:
        if all(given is None for given in (options.transpose, options.columns, options.value)):
            refuse_transposed(columns)
        roles = assign_roles(columns, options, notes)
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
    if (gaps := np.isnan(values)).any():
        index, k = np.argwhere(gaps.T)[0]
        # With no time, a row of a label or of dashes may be a heading, or give the units.
        is_heading = roles.time is None and all(arm.cell(index) in ("", "-") for arm in arms)
        if advice := advice_on_gaps(values[:, order], options, only_drop=is_heading):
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
        raise ValueError(
            f"{arm} seems to name the arms of a long table, which needs a time column: give "
            f"{option('time')}. {LOG}"
        )
    notes.append(f"The table is long: {arm} names the arms, and {value} holds their values.")
    names, arms = arms_of_rows(arm, options)
    steps = steps_of_rows(time, roles.clock, arm.labels[0], options, notes)
    indexes = cell_of_each(arms, steps, (len(names), int(steps.max()) + 1), arm)
    numbers = reader.read(value, None if options.columns is None else arms >= 0)
    values = np.where(indexes >= 0, numbers[indexes], np.nan)
    if len(kept := _true_arms(names, values, options, notes)) < len(names):
        used = (indexes[kept] >= 0).any(axis=0)  # a grand total may have a time of its own
        names, values, indexes = [names[k] for k in kept], values[kept][:, used], indexes[kept]
        steps, indexes = np.where(used, used.cumsum() - 1, -1)[steps], indexes[:, used]
    rows = np.where(indexes >= 0, value.rows[indexes], 0)
    refuse_sums_of_steps(values, rows, options)
    if advice := advice_on_gaps(values, options):
        step, k = np.argwhere(np.isnan(values).T)[0]
        if indexes[k, step] >= 0:
            raise value.fault(indexes[k, step], f"is missing{advice}")
        first = int(np.argmax(steps == step))
        raise time.fault(first, f"has no row for {quoted(names[k])}{advice}")
    return names, values, rows
