"""From a CSV, TSV or xlsx file, compressed or not, to its cells as text, some rows at a time."""

import csv
import io
import itertools
import re
import warnings
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import charset_normalizer
import numpy as np
import pandas as pd
from openpyxl.worksheet.worksheet import Worksheet

from ..utils.arrays import Texts
from ..utils.ram import TooLargeError, check_fits
from .archives import ZIP, unpacked
from .numbers import is_number
from .options import Options, listed, option, quoted

MOST_BYTES = 2_000_000_000
MOST_CELLS = 100_000_000
MOST_COLUMNS = 20_000
_CHUNK_CELLS = 2**19
_SAMPLE_LINES = 300
# Commas come late: they also stand inside numbers that something else separates.
_SEPARATORS = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas", " ": "spaces"}
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]
SHORTEN = "Keep fewer columns, or merge rows: average a table's, or add up a log's into counts"


class Cells(NamedTuple):
    #: Arrays of str, all of one width. Empty rows are kept, so that rows can be counted.
    chunks: Iterator[Texts]
    #: None for a workbook.
    separator: str | None


def open_cells(path: Path, options: Options, notes: list[str]) -> Cells:
    _check_limit(path.stat().st_size, MOST_BYTES, "bytes")
    check_fits(3 * path.stat().st_size, f"reading {path.name}", SHORTEN)

    def check_unpacked(size: int) -> None:
        _check_limit(size, MOST_BYTES, "bytes or more once unpacked")
        check_fits(3 * size, f"reading {path.name}", SHORTEN)

    content = unpacked(path.read_bytes(), MOST_BYTES, check_unpacked)
    if content.startswith(ZIP):
        options.refuse("the file is a workbook", "separator", "encoding")
        return Cells(iter([_sheet(content, options, notes)]), None)
    if content.startswith(b"\xd0\xcf\x11\xe0"):
        raise ValueError("this is an old or encrypted Excel workbook. Save it as .xlsx or CSV")
    options.refuse("the file is not a workbook", "sheet")
    content = _as_utf8(content, options.encoding, notes)
    text = io.TextIOWrapper(io.BytesIO(content), "utf-8-sig", newline="")
    sample = list(itertools.islice(filter(str.strip, text), _SAMPLE_LINES))
    if not sample:
        raise ValueError("the file is empty")
    separator = options.separator or _find_separator(sample)
    if options.separator is None:
        notes.append(f"Cells are separated by {_SEPARATORS[separator]}.")
    width = max(map(len, _split(sample, separator)))
    height = max(content.count(b"\n"), content.count(b"\r"))
    check_shape(height, width)
    check_fits(len(content) + 32 * width * height, f"reading {path.name}", SHORTEN)
    return Cells(_text_chunks(content, separator, width), separator)


def check_shape(height: int, width: int) -> None:
    _check_limit(width, MOST_COLUMNS, "columns")
    _check_limit(height * width, MOST_CELLS, "cells")


def _check_limit(size: int, limit: int, unit: str) -> None:
    if size > limit:
        raise TooLargeError(f"the table has {size:,} {unit}; the limit is {limit:,}. {SHORTEN}")


def _as_utf8(content: bytes, encoding: str | None, notes: list[str]) -> bytes:
    advice = f"Save it as CSV or xlsx, or give its {option('encoding')}"
    is_utf8 = False
    if encoding is None:
        # With no sample to judge, the first that decodes wins. Judged as prose, a table of
        # numbers in UTF-8 often passes for Windows-1252.
        found = charset_normalizer.from_bytes(
            content, steps=1, chunk_size=0, cp_isolation=_ENCODINGS, preemptive_behaviour=False
        ).best()
        if found is None:
            raise ValueError(f"the file is not text in UTF-8, UTF-16 or Windows-1252. {advice}")
        encoding, is_utf8 = found.encoding, found.encoding == "utf_8"
        if not is_utf8:
            notes.append(f"The text is not UTF-8, and was read as {encoding.replace('_', '-')}.")
    try:
        if not is_utf8:  # two more copies of a large log would not fit
            content = content.decode(encoding).encode()
    except (UnicodeError, LookupError) as error:
        raise ValueError(f"the file cannot be read as {encoding}: {error}. {advice}") from None
    if b"\0" in content:  # pandas would end the cell there
        raise ValueError(f"the file holds NUL bytes, so it is damaged or not text. {advice}")
    return content


def _split(lines: list[str], separator: str) -> list[list[str]]:
    try:
        return list(csv.reader(lines, delimiter=separator, skipinitialspace=True))
    except csv.Error as error:
        raise ValueError(f"the file is not a table, or a quote is never closed: {error}") from None


def _find_separator(lines: list[str]) -> str:
    """The first that splits most of the later lines into several cells, a number among them.

    Dialect sniffers look for regularity alone, and titles, footnotes and decimal commas fool them.
    """
    for separator in _SEPARATORS:
        rows = _split(lines, separator)
        rows = rows[len(rows) // 2 :]
        if 2 * sum(len(row) > 1 and any(map(is_number, row)) for row in rows) > len(rows):
            return separator
    return max(",;\t|", key=lambda separator: sum(separator in line for line in lines))


def _text_chunks(content: bytes, separator: str, width: int) -> Iterator[Texts]:
    # pandas cuts a long row short if it opens a chunk. A spare column shows that it was long.
    try:
        with pd.read_csv(
            io.BytesIO(content),
            sep=separator,
            header=None,
            names=range(width + 1),
            index_col=False,
            dtype=object,
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=True,
            low_memory=False,
            chunksize=max(_SAMPLE_LINES, _CHUNK_CELLS // width),
        ) as reader:
            for chunk in reader:
                yield chunk.to_numpy()
    except pd.errors.ParserError as error:
        if long := re.search(r"in line (\d+), saw (\d+)", str(error)):
            raise ValueError(
                f"row {long[1]} has {long[2]} cells, and the first rows at most {width}. "
                f"Mend the row, or give the right {option('separator')}"
            ) from None
        if unclosed := re.search(r"inside string starting at row (\d+)", str(error)):
            raise ValueError(f"row {int(unclosed[1]) + 1} opens a quote that never ends") from None
        raise ValueError(f"the file is not a table: {error}") from None


def _sheet(content: bytes, options: Options, notes: list[str]) -> Texts:
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            size = sum(member.file_size for member in archive.infolist())
        _check_limit(size, MOST_BYTES, "bytes once unpacked")
        check_fits(6 * size, "reading the workbook", "Save the sheet as CSV")
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", module="openpyxl")  # remarks on styles
            with pd.ExcelFile(io.BytesIO(content), engine="openpyxl") as workbook:
                name = _choose_sheet(workbook, options.sheet, notes)
                frame = pd.read_excel(workbook, name, header=None, dtype=object, na_filter=False)
    except (zipfile.BadZipFile, KeyError, SyntaxError, OSError) as error:
        raise ValueError(f"the file is not an xlsx workbook, or is damaged: {error}") from None

    return frame.astype(object).map(as_text, decimal=options.decimal).to_numpy(dtype=object)


def as_text(cell: object, decimal: str | None = None) -> str:
    """A typed cell, written so that it reads back exactly."""
    if isinstance(cell, float | np.floating):  # pandas turns an error such as #DIV/0! into NaN
        return "#N/A" if cell != cell else repr(float(cell)).replace(".", decimal or ".")
    return str(cell).removesuffix(" 00:00:00")


def _choose_sheet(workbook: pd.ExcelFile, wanted: str | None, notes: list[str]) -> str:
    names = listed([quoted(name) for name in workbook.sheet_names])
    if wanted is not None:
        if wanted not in workbook.sheet_names:
            raise ValueError(f"{option('sheet', wanted)} names no sheet. There are {names}")
        return wanted
    used = [sheet.title for sheet in workbook.book.worksheets if _shows_numbers(sheet)]
    if len(workbook.sheet_names) == 1:  # a log may hold no number
        used = [str(workbook.sheet_names[0])]
    if len(used) != 1:
        raise ValueError(
            f"of the sheets {names}, {len(used) or 'none'} start with numbers. "
            f"Choose one: {option('sheet', used[0] if used else ...)}"
        )
    notes.append(f"Read the sheet {quoted(used[0])}.")
    return str(used[0])


def _shows_numbers(sheet: Worksheet) -> bool:
    sheet.reset_dimensions()  # some programs declare a wrong size
    rows = itertools.islice(sheet.iter_rows(values_only=True), _SAMPLE_LINES)
    return sheet.sheet_state == "visible" and any(is_number(str(c)) for row in rows for c in row)
