"""Reads CSV and its kin. The first rows show the layout, and pandas parses the rest by it."""

import csv
import itertools
import re
from collections.abc import Iterable
from typing import IO

import pandas as pd

from .column import Column, as_text, check_size, given_columns
from .header import HEAD_ROWS, columns_of_body, find_header, kind_of
from .numbers import is_missing, is_number, marks_shown
from .options import Options, option
from .timeline import may_tell_time

# Commas come late: they also stand inside numbers that something else separates.
_SEPARATORS = "\t;|, "
_CHUNK_CELLS = 2**20
_NO_MARK = "\x01"  # as pandas' decimal mark, it leaves all but whole numbers as text
_PADDED = re.compile(r"0\d[\d.]*")
# pandas is slow with any offset but that of UTC.
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d(?:[ T]\d\d:[\d:.]+(?:Z|\+00:00)?)?")


def columns_of_text(text: IO[str], lines: int, options: Options) -> list[Column]:
    separator = options.separator or _separator(text)
    rows = _first_rows(text, separator, HEAD_ROWS + (options.header or 0))
    check_size(lines, width := max(map(len, rows), default=0))
    head = [[*map(as_text, row), *[""] * (width - len(row))] for row in rows]
    titles, first = find_header(head, options)
    start = pd.DataFrame(head[first - 1 :], dtype=object)
    seen = [Column(k + 1, titles[k], start[k]) for k in range(width)]
    given = given_columns(seen, options)
    if options.reward is not None:  # a long log's other columns would fill the memory
        seen = [column for column in seen if column in given or may_tell_time(column)]
    # Labels keep their spelling. pandas parses all else that it can, which is far quicker.
    labels = [c for c in seen if given.get(c) == "arm" or any(map(_PADDED.fullmatch, c.sample))]
    labels += [c for c in seen if options.date_format and may_tell_time(c)]
    others = [column for column in seen if column not in labels and column.sample]
    options.decimal = options.decimal or _mark(others, separator)
    # The first column keeps its "n/a", so that a row of those does not pass for an empty one.
    numbers = [column for column in others[1:] if any(map(is_number, column.sample))]
    gaps = {c.position - 1: list(filter(is_missing, c.labels[1])) for c in numbers}
    _first_rows(text, separator, first - 1)
    chunks = pd.read_csv(
        text,
        sep=separator,
        decimal=options.decimal or _NO_MARK,
        names=range(width + 1),  # the spare column shows a row that is too long
        dtype={column.position - 1: object for column in labels},
        parse_dates=[c.position - 1 for c in others if all(map(_ISO_DATE.fullmatch, c.sample))],
        na_values={k: ["", *gaps.get(k, [])] for k in range(width + 1)},
        keep_default_na=False,
        skip_blank_lines=False,
        skipinitialspace=True,
        low_memory=False,
        chunksize=max(_CHUNK_CELLS // width, 1000),
        **{"float_precision": "round_trip"} if pd.__version__ < "3.1" else {},  # now the default
    )
    kept = [column.position - 1 for column in seen]
    try:
        body = pd.concat(_checked(chunk, first, separator)[kept] for chunk in chunks)
    except pd.errors.ParserError as error:  # its lines count from 1, and its rows from 0
        found = re.search(r"(line|row) (\d+)", str(error))
        raise _broken(int(found[2]) + first - (found[1] == "line")) if found else error from None
    return columns_of_body(body, titles, options)


def _first_rows(text: IO[str], separator: str, count: int) -> list[list[str]]:
    """Reads from the start, and no further than those. NumPy puts "# " before its header."""
    text.seek(0)
    lines = (line.lstrip("\ufeff").removeprefix("# ") for line in iter(text.readline, ""))
    rows = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    try:
        return list(itertools.islice(rows, count))
    except csv.Error as error:
        raise ValueError(f"the file is not a table, or a quote is never closed: {error}") from None


def _separator(text: IO[str]) -> str:
    """The first that splits most of the later rows into several cells, one a number or a date.

    Dialect sniffers look for regularity alone, and titles, footnotes and decimal commas fool them.
    """
    shares = {}
    for separator in _SEPARATORS:
        rows = [row for row in _first_rows(text, separator, 60) if any(row)]
        split = [row[:20] for row in rows[len(rows) // 2 :] if len(row) > 1]
        fit = [row for row in split if {"number", "date"} & set(map(kind_of, row))]
        shares[separator] = 4 * len(fit) > len(rows), 4 * len(split) > len(rows)
    return max(shares, key=shares.__getitem__) if any(max(shares.values())) else ","


def _mark(columns: Iterable[Column], separator: str) -> str | None:
    """The decimal mark, if the first rows leave no doubt."""
    shown, doubtful = marks_shown(cell for column in columns for cell in column.sample)
    if not shown and separator == "," and not any("," in cell for cell in doubtful):
        return "."
    return shown.pop() if len(shown) == 1 else None


def _checked(chunk: pd.DataFrame, first: int, separator: str) -> pd.DataFrame:
    """The chunk under the file's row numbers. No row may be too long, or take in others."""
    chunk.index += first
    if (row := chunk.iloc[:, -1].first_valid_index()) is not None:
        raise _broken(row)
    a_row = rf"\n(?:.*{re.escape(separator)}){{{min(chunk.shape[1] - 2, 9) or 1}}}"
    for _, cells in chunk.items():
        cells = cells.drop_duplicates().astype(str) if cells.dtype == object else cells
        if cells.dtype.kind == "O" and (found := cells.str.contains(a_row, na=False)).any():
            raise ValueError(f"row {found.idxmax()} opens a quote that takes in the next rows")
    return chunk


def _broken(row: int) -> ValueError:
    advice = f"Mend it, or give the right {option('separator')}"
    return ValueError(f"row {row} has too many cells, or a quote that never ends. {advice}")
