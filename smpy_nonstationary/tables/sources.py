"""From a file, a DataFrame or an array to columns of cells.

A file's format and compression are recognised by its content, and not by its name.
"""

import bz2
import gzip
import io
import json
import lzma
import re
import warnings
import zipfile
import zlib
from pathlib import Path
from typing import IO

import charset_normalizer
import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ..utils.arguments import refusal
from .column import Column, as_text, check_size, keep_rows, places_of
from .delimited import columns_of_text
from .header import HEAD_ROWS, columns_of_body, find_header
from .numbers import LARGEST, is_number
from .options import Options, listed, option, quoted
from .table import Table

_ZIP = b"PK\x03\x04"
_PACKED = {rb"\x1f\x8b": gzip, rb"BZh\d1AY&SY": bz2, rb"\xfd7zXZ\x00": lzma}
# RuntimeError is what an encrypted member raises, or one packed in a way that Python lacks.
_DAMAGE = (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, RuntimeError)
_LAYOUT = "a file, a DataFrame, or an array of numbers of shape (nbArms, horizon)"
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]


def columns_of_file(path: Path, options: Options) -> list[Column]:
    with path.open("rb") as packed:
        try:
            return _columns(_unpacked(packed), options)
        except (*_DAMAGE, KeyError, SyntaxError) as error:  # those two come of a broken workbook
            raise ValueError(f"the file is damaged or encrypted: {error}") from None
        except (UnicodeError, LookupError) as error:  # the second is for an unknown encoding
            raise ValueError(f"{error}. Give the right {option('encoding')}") from None


def _unpacked(file: io.BufferedReader) -> IO[bytes]:
    for signature, module in _PACKED.items():
        if re.match(signature, file.peek(10)):
            return module.open(file)
    if not file.peek(4).startswith(_ZIP):
        return file
    archive = zipfile.ZipFile(file)
    check_size(size=sum(member.file_size for member in archive.infolist()), copies=4)
    if "[Content_Types].xml" in archive.namelist():  # a workbook
        return file
    # macOS adds a hidden file beside each one that it packs.
    names = [name for name in archive.namelist() if re.search(r"(^|/)[^./][^/]*$", name)]
    if len(names) != 1:
        raise ValueError(f"the archive holds {len(names)} files. Save the table as xlsx or CSV")
    return archive.open(names[0])


def _columns(file: IO[bytes], options: Options) -> list[Column]:
    file.seek(0)
    content = bytearray()
    while block := file.read(2**24):  # the size that a packed file declares is no proof
        content += block
        check_size(size=len(content))
    if content.startswith(_ZIP):
        return _workbook(io.BytesIO(content), options)
    if content.startswith(b"\xd0\xcf\x11\xe0"):
        raise ValueError("this is an old or encrypted Excel workbook. Save it as xlsx or CSV")
    if content.startswith(b"PAR1"):
        try:
            frame = pd.read_parquet(io.BytesIO(content))
        except ImportError:
            raise ValueError("Parquet needs pyarrow. Install it: pip install pyarrow") from None
        return columns_of_frame(frame, options)
    options.refuse("the file is not a workbook", "sheet")
    encoding = options.encoding or _encoding(content, options)
    if b"\0" in content and not re.search("16|32", encoding):  # pandas would end the cell there
        raise ValueError("the file holds NUL bytes, so it is damaged or not text. Save it as CSV")
    lines = content.count(b"\n") or content.count(b"\r")
    if re.search(r'(?m)^\ufeff?[\s\[]*\{\s*"[^"]', content[:999].decode(encoding, "ignore")):
        return columns_of_frame(_json(content.decode(encoding).lstrip("\ufeff \r\n")), options)
    del content  # a large log is parsed as a stream
    with io.TextIOWrapper(file, encoding) as text:
        return columns_of_text(text, lines, options)


def _encoding(content: bytearray, options: Options) -> str:
    # With no sample to judge, the first that decodes wins. Judged as prose, a table of numbers in
    # UTF-8 often passes for Windows-1252.
    found = charset_normalizer.from_bytes(
        content, steps=1, chunk_size=0, cp_isolation=_ENCODINGS, preemptive_behaviour=False
    ).best()
    if found is None:
        raise UnicodeError("the file is not text in UTF-8, UTF-16 or Windows-1252")
    if found.encoding != "utf_8":
        options.note(f"The text is not UTF-8, and was read as {found.encoding.replace('_', '-')}.")
    return found.encoding


def _json(text: str) -> pd.DataFrame:
    """An object a line, or one array of them. The keys of nested objects are joined by dots."""
    check_size(size=len(text), copies=12)
    if not text.startswith("["):
        text = "[" + re.sub(r"(?<=\})(?=[ \t]*[\r\n]\s*\{)", ",", text) + "]"
    try:
        return pd.json_normalize(json.loads(text))
    except (ValueError, TypeError) as error:
        raise ValueError(f"the file is not JSON with an object for each row: {error}") from None


def _workbook(file: IO[bytes], options: Options) -> list[Column]:
    """The sheet that is asked for, or else the only visible one that holds numbers."""
    options.refuse("the file is a workbook", "separator", "encoding")
    with warnings.catch_warnings(action="ignore"), pd.ExcelFile(file, "openpyxl") as book:
        names = [sheet.title for sheet in book.book.worksheets if sheet.sheet_state == "visible"]
        if options.sheet is not None:
            names = [name for name in book.sheet_names if name == options.sheet]
        elif len(names) > 1:
            heads = pd.read_excel(book, names, header=None, dtype=str, nrows=HEAD_ROWS)
            names = [n for n in names if heads[n].map(as_text).map(is_number).any(axis=None)]
        if len(names) != 1:
            sheets = listed(list(map(quoted, book.sheet_names)))
            raise ValueError(f"choose one of the sheets {sheets} with {option('sheet')}")
        cells = pd.read_excel(book, names[0], header=None, dtype=object, na_filter=False)
    options.note(f"Read the sheet {quoted(names[0])}.")
    # pandas gives NaN for an error such as #DIV/0!, and "" for an empty cell.
    cells = cells.mask(cells.isna(), "#N/A").mask(cells == "").set_axis(cells.index + 1)
    head = cells.head(HEAD_ROWS + (options.header or 0)).map(as_text).to_numpy().tolist()
    titles, first = find_header(head, options)
    return columns_of_body(cells.loc[first:], titles, options)


def columns_of_frame(frame: pd.DataFrame, options: Options) -> list[Column]:
    """Rows and columns count from 1. The levels of the index have the positions up to 0."""
    options.refuse("it is for CSV or a workbook", "header", "separator", "encoding", "sheet")
    if all(dtype.kind in "biufmM" for dtype in frame.dtypes):
        options.refuse("no number is written as text", "decimal")
    if frame.empty:
        raise ValueError("it is empty")
    check_size(*frame.shape)
    index, rows, columns = frame.index, pd.RangeIndex(1, len(frame) + 1), []
    if index.names != [None] or not index.equals(pd.RangeIndex(len(frame))):
        for k, name in enumerate(index.names):
            level = pd.Series(index.get_level_values(k))
            title = as_text(name) or ("t" if level.dtype.kind == "m" else "")
            columns.append(Column(k + 1 - index.nlevels, title, level))
    is_numbered = any(map(pd.api.types.is_integer, frame.columns))
    for k, title in enumerate(_titles(frame.columns)):
        columns.append(Column(k + 1, title, frame.iloc[:, k], is_numbered=is_numbered))
    for column in columns:
        column.cells = column.cells.set_axis(rows)
        if column.cells.dtype.kind == "m":
            options.note(f"The durations in {column} are in seconds.")
            column.cells = column.cells.dt.total_seconds()
        elif not all(map(pd.api.types.is_scalar, column.cells.dropna().head(100))):
            column.cells = column.cells.map(str, na_action="ignore")  # lists cannot be hashed
    keep_rows(columns, options.unskipped(rows))
    return columns


def _titles(labels: pd.Index) -> list[str]:
    """Of several levels, those that tell the columns apart."""
    levels = [labels.get_level_values(k) for k in range(labels.nlevels)]
    levels = [level for level in levels if level.nunique() > 1] or levels[-1:]
    parts = zip(*(map(as_text, level) for level in levels), strict=True)
    return [" ".join(own).strip() or f"column {k + 1}" for k, own in enumerate(parts)]


def table_of_array(array: ArrayLike, options: Options) -> Table:
    """An array is taken as it is, with no header, time or totals."""
    usable = ("columns", "missing", "transpose", "source", "notes")
    options.refuse("an array holds nothing but the arms' values", *vars(options).keys() - usable)
    try:
        masked: np.ma.MaskedArray = np.ma.asarray(array)
        if masked.dtype.kind not in "biufO" or masked.ndim != 2 or not masked.size:
            raise TypeError
        values = np.ma.filled((masked.T if options.transpose else masked).astype(float), np.nan)
    except (TypeError, ValueError):
        raise refusal("the table", array, _LAYOUT) from None
    if len(values) >= values.shape[1]:
        way = f"If it is the other way round, give transpose={not options.transpose}"
        size = f"it has {len(values):,} arms and {values.shape[1]:,} steps"
        raise ValueError(f"{size}. {way}. If not, make it a Table(values, names)")
    check_size(*values.shape[::-1])
    options.note(f"Each {'column' if options.transpose else 'row'} of the array is an arm.")
    names = [f"arm {k}" for k in range(len(values))]
    wanted = [f"arm {str(key).removeprefix('arm ')}" for key in options.columns or names]
    for arm, step in np.argwhere(abs(values := values[places_of(wanted, names)]) > LARGEST)[:1]:
        raise ValueError(f"step {step + 1}, {wanted[arm]}: {values[arm, step]} is above {LARGEST}")
    return Table(np.ascontiguousarray(values), wanted, options.source, options.notes)
