"""`read_table`: a user's file, DataFrame or array of how each arm did over time."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Literal, TypeAlias

import pandas as pd
from numpy.typing import ArrayLike

from ..utils.files import Location
from .counts import Counts
from .gaps import settle_gaps
from .grids import table_of_columns
from .options import Options
from .records import read_records
from .sources import columns_of_file, columns_of_frame, table_of_array
from .table import Table

#: All that `read_table` reads.
Source: TypeAlias = Location | pd.DataFrame | pd.Series | ArrayLike


def read_table(
    path: Source,
    *,
    columns: Sequence[str | int] | None = None,
    time: str | int | Sequence[str | int] | Literal[False] | None = None,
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
    success_value: str | float | Sequence[str | float] | None = None,
) -> Table | Counts:
    """Read a log, counts, or a table of every arm's values, from a file, a DataFrame or an array.

    A log needs `arm` and `reward`, and counts need `arm`, `successes` and `trials`.

    Print the result to see what was inferred. Rows count from 1, as in a spreadsheet, and a
    column is given by its name or its position from 1. Most tables need no keyword.

    Parameters
    ----------
    path : str, path, DataFrame or array
        A CSV, TSV, xlsx, Parquet or JSON lines file, which may be compressed, or a DataFrame.
        A table has a row for each step, or for each time and arm. The rows of a log or of counts
        come in any order. A DataFrame's index may be the time, and is never an arm; an integer
        that is a column's label means that column.
        An array has a row for each *arm*, as `Table.values` has, and more steps than arms.
        Its arms are named "arm 0", "arm 1" and so on. It takes only `columns` (those names or
        numbers), `missing` and `transpose`. NaN and masked values are missing.
    columns : list of str or int, optional
        The arms to keep, in this order. If a column names the arms, they are names in it.
    time : str, int, list or False, optional
        The time column, or False if there is none. A list names its parts from the longest, as in
        ["year", "month"].
    arm, value : str or int, optional
        The columns of a long table that name the arms and hold their values. In a transposed
        table, a log or counts, `arm` is the column of the names.
    missing : {"drop", "previous", "zero"}, optional
        Where a value is missing, drop the step, repeat the arm's previous value, or count 0.
        By default it is an error, except for three or more at an arm's start or end: the arm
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
        The column of a log that holds each decision's reward: 0 and 1, amounts, or outcomes.
    successes, trials : str or int, optional
        The columns of counts, such as conversions and impressions. Rows of one time and arm add up.
    success_value : str, number or list of them, optional
        The outcomes in a log's `reward` column that count as 1, such as "CHARGED" or 200, in any
        letter case. All others count as 0.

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
    options = Options(**{name: given for name, given in locals().items() if name != "path"})
    if isinstance(path, pd.Series):
        path = path.to_frame("value" if path.name is None else path.name)
    try:
        if isinstance(path, str | os.PathLike):
            options.source = Path(path).name
            found = columns_of_file(Path(path), options)
        elif isinstance(path, pd.DataFrame):
            options.source = "the DataFrame"
            found = columns_of_frame(path, options)
        else:
            return settle_gaps(table_of_array(path, options), options)
        if options.are_records:
            return read_records(found, options)
        return settle_gaps(table_of_columns(found, options), options)
    except ValueError as error:
        error.args = (f"{options.source}: {error}",)
        raise
