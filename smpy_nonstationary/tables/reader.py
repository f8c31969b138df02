"""`read_table`: a user's file of how each arm did over time."""

import collections
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd

from ..utils.arrays import Floats, Integers
from ..utils.files import Location
from ..utils.text import for_printing
from .cells import open_cells
from .column import Column
from .layout import read_columns
from .long import arms_of_rows, cell_of_each, steps_of_rows
from .numbers import NumberReader, find_decimal_mark
from .options import Options, counted, listed, option, quoted
from .roles import Roles, assign_roles
from .times import order_of_rows


@dataclass(frozen=True, eq=False, repr=False)
class Table:
    """How each arm did at each step. `read_table` returns one, and `compare` takes it.

    Print it to see its size, its arms and all that was inferred about its file.

    Parameters
    ----------
    values : array of shape (nbArms, horizon)
        `values[k, t]` is what the arm `names[k]` gave at step t, from 0 and from the earliest.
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
    path: Location,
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
) -> Table:
    """Read a CSV, TSV or xlsx file with a row for each step, or for each time and arm.

    Print the result to see what was inferred. Rows count from 1, as in a spreadsheet, and a
    column is given by its name or its position from 1. Most files need no keyword.

    Parameters
    ----------
    path : str or path
        The file.
    columns : list of str or int, optional
        The arms to keep, in this order. With `arm` or `value`, they are names in the arm column.
    time : str, int or False, optional
        The time column, or False if there is none.
    arm, value : str or int, optional
        The columns of a long table that name the arms and hold their values.
    missing : {"drop", "previous", "zero"}, optional
        Where a value is missing, drop the step, repeat the arm's previous value, or count 0.
        By default a missing value is an error.
    order : {"time", "file"}, optional
        Sort the steps by time, or keep the order of the file.
    header : int, optional
        The header's row, or 0 if there is none.
    skip_rows : list of int, optional
        Rows to leave out.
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
    """
    options = Options(
        columns, time, arm, value, missing, order, header, skip_rows,
        separator, decimal, date_format, encoding, sheet,
    )  # fmt: skip
    try:
        return _read(Path(path), options)
    except ValueError as error:
        error.args = (f"{Path(path).name}: {error}",)
        raise


def _read(path: Path, options: Options) -> Table:
    notes: list[str] = []
    cells = open_cells(path, options, notes)
    roles = assign_roles(read_columns(cells, options, notes), options, notes)
    if roles.time is None:
        options.refuse("the table has no time column", "order", "date_format")
    if options.order == "file":
        options.refuse("the file's order is kept", "date_format")
    reader = NumberReader(find_decimal_mark(roles.values, cells.separator, options, notes))
    arrange = _wide if roles.arm is None else _long
    names, values, rows = arrange(roles, reader, options, notes)
    reader.finish(notes)
    values, rows = _fill_gaps(names, values, rows, options, notes)
    return Table(np.ascontiguousarray(values), names, path.name, notes, rows)


Arranged = tuple[list[str], Floats, Integers]


def _wide(roles: Roles, reader: NumberReader, options: Options, notes: list[str]) -> Arranged:
    rows = roles.values[0].rows
    values = np.empty((len(roles.values), len(rows)))
    for own, column in zip(values, roles.values, strict=True):
        own[:] = reader.read(column)
    if options.missing is None and (gaps := np.isnan(values)).any():
        index, arm = np.argwhere(gaps.T)[0]
        raise roles.values[arm].fault(index, f"is missing{_ways_to_fill(int(gaps.sum()))}")
    if options.skip_rows is None:
        _refuse_totals(values, roles.values[0])
    order: Integers | slice = slice(None)
    if roles.time is None:
        notes.append("There is no time column: rows keep the file's order.")
    else:
        order = order_of_rows(roles.time, roles.clock, options, notes)
    uses = collections.Counter(column.name for column in roles.values)
    names = [c.name + f" (column {c.position})" * (uses[c.name] > 1) for c in roles.values]
    return names, values[:, order], np.broadcast_to(rows[order], values.shape)


def _refuse_totals(values: Floats, column: Column) -> None:
    """A row of sums with no label. Small counts can add up so by chance, but not for long."""
    above, last = values[:, :-1], values[:, -1]
    if above.shape[1] < 4 or not (abs(last) > 1.5 * abs(above).max(axis=1)).any():
        return
    if np.allclose(above.sum(axis=1), last, rtol=1e-3, atol=0):
        raise column.fault(
            len(column.rows) - 1,
            "starts a row that is the sum of the others. Leave it out with "
            f"{column.skipping(-1)}, or keep it: {option('skip_rows', [])}",
        )


def _long(roles: Roles, reader: NumberReader, options: Options, notes: list[str]) -> Arranged:
    arm, time, (value,) = roles.arm, roles.time, roles.values
    assert arm is not None
    if time is None:
        raise ValueError(
            f"{arm} seems to name the arms of a long table, which needs a time column: give "
            f"{option('time')}. If each row is a step, list the arms in {option('columns')}"
        )
    if roles.clock:
        pairs = zip(time.blocks, roles.clock.blocks, strict=True)
        cells = (zip(day.split("\n"), hour.split("\n"), strict=True) for day, hour in pairs)
        blocks = ["\n".join(map(" ".join, block)) for block in cells]
        time = Column(time.position, f"{time.name} {roles.clock.name}", blocks, time.rows)
    notes.append(f"The table is long: {arm} names the arms, and {value} holds their values.")
    names, arms = arms_of_rows(arm, options)
    labels, steps = steps_of_rows(time, options, notes)
    indexes = cell_of_each(arms, steps, (len(names), len(labels)), arm)
    given = indexes >= 0
    numbers = reader.read(value, None if options.columns is None else arms >= 0)
    values = np.where(given, numbers[indexes], np.nan)
    if options.missing is None and (gaps := np.isnan(values)).any():
        step, k = np.argwhere(gaps.T)[0]
        advice = _ways_to_fill(int(gaps.sum()))
        if given[k, step]:
            raise value.fault(indexes[k, step], f"is missing{advice}")
        if given.sum(axis=0).max() == 1:
            advice = ". A log of one arm at each time cannot be replayed: every arm needs a value"
        first = int(np.argmax(steps == step))
        raise time.fault(first, f"has no row for {quoted(names[k])}{advice}")
    return names, values, np.where(given, value.rows[indexes], 0)


def _ways_to_fill(gaps: int) -> str:
    return (
        f" ({counted(gaps, 'value')} missing in all). Leave out such steps with "
        f"{option('missing', 'drop')}, repeat the last value with {option('missing', 'previous')}, "
        f"or count 0 with {option('missing', 'zero')}"
    )


def _fill_gaps(
    names: list[str], values: Floats, rows: Integers, options: Options, notes: list[str]
) -> tuple[Floats, Integers]:
    gaps = np.isnan(values)
    if not gaps.any():
        return values, rows
    if options.missing == "zero":
        notes.append(f"Counted {counted(int(gaps.sum()), 'missing value')} as 0.")
        return np.where(gaps, 0.0, values), rows
    if options.missing == "previous":
        values = pd.DataFrame(values.T).ffill().to_numpy(copy=True).T
    kept = ~np.isnan(values).any(axis=0)  # nothing comes before an arm's first value
    if not kept.any():
        raise ValueError(
            f"no step has a value for every arm; {quoted(names[gaps.sum(axis=1).argmax()])} has "
            f"the fewest. Choose the arms with {option('columns')}"
        )
    if filled := int(gaps[:, kept].sum()):
        notes.append(f"Filled {counted(filled, 'missing value')} with the arm's previous one.")
    if not kept.all():
        notes.append(f"Left out {counted(int((~kept).sum()), 'step')} with a missing value.")
    return values[:, kept], rows[:, kept]
