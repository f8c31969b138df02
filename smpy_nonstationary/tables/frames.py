"""Tables that are already in memory: a DataFrame, or an array."""

import dataclasses

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ..utils.arguments import refusal
from ..utils.arrays import Floats
from ..utils.ram import check_fits
from .cells import SHORTEN, as_text, check_shape
from .column import Column, tidy
from .gaps import advice_on_gaps, open_gaps
from .long import places_of
from .numbers import has_numbers
from .options import Options, option
from .times import holds_dates, is_time_name

_BLOCK_ROWS = 2**16
_LAYOUT = "a file, a DataFrame, or an array of numbers of shape (nbArms, horizon)"


def columns_of_frame(frame: pd.DataFrame, options: Options, notes: list[str]) -> list[Column]:
    """As text, so that they are read as a file's are. Rows and columns count from 1.

    The index has the position 0, or negative ones if it has several levels.
    """
    options.refuse("a DataFrame is no file", "header", "separator", "encoding", "sheet")
    if all(dtype.kind != "O" for dtype in frame.dtypes):
        options.refuse("the DataFrame holds no text", "decimal")
    check_shape(*frame.shape)
    check_fits(48 * frame.size, "reading the DataFrame", SHORTEN)
    rows = np.arange(1, len(frame) + 1)
    if options.skip_rows is not None and len(options.skip_rows):
        if max(options.skip_rows) > len(frame):
            skipped = option("skip_rows", list(options.skip_rows))
            raise ValueError(f"{skipped} goes past the last row, {len(frame)}")
        rows = np.setdiff1d(rows, options.skip_rows)
    if not len(rows) or frame.empty:
        raise ValueError("it is empty")

    def column(position: int, title: str, cells: pd.Series | pd.Index) -> Column:
        series = pd.Series(cells.array).iloc[rows - 1]
        made = Column(position, title, _blocks(series, options), rows)
        if series.dtype.kind == "m":
            notes.append(f"The durations in {made} are in seconds.")
        return made

    titles = _titles(frame.columns)
    data = [column(k + 1, title, frame.iloc[:, k]) for k, title in enumerate(titles)]
    index, levels = frame.index, frame.index.nlevels
    if index.name is None and index.equals(pd.RangeIndex(len(frame))):
        return data
    if index.name is None and index.dtype.kind == "m":
        index = index.rename("time")
    keys = [
        column(k - levels if levels > 1 else 0, _title(name), index.get_level_values(k))
        for k, name in enumerate(index.names)
    ]
    if levels > 1 and sum(not key.title and has_numbers(key) for key in keys) > 1:
        raise ValueError("name the levels of its index, so that the time can be told from the arms")
    has_time = any(holds_dates(key) or is_time_name(key.title) for key in keys)
    for k, key in enumerate(keys):
        if levels > 1 and not key.title:
            key.title = "index" if has_numbers(key) and not has_time else f"level {k}"
    return keys + data


def by_label(frame: pd.DataFrame, options: Options) -> Options:
    """Where the columns' labels are integers, an integer in an option is one, and no position."""
    if not any(isinstance(label, int | np.integer) for label in frame.columns):
        return options
    changes: dict[str, object] = {
        name: str(given)
        for name in ("time", "arm", "value", "reward", "successes", "trials")
        if (given := getattr(options, name)) is not None and given is not False
    }
    if options.columns is not None:
        changes["columns"] = list(map(str, options.columns))
    return dataclasses.replace(options, **changes)  # type: ignore[arg-type]


def _title(label: object) -> str:
    return "" if label is None else tidy(as_text(label))


def _titles(labels: pd.Index) -> list[str]:
    """Of several levels, those that tell the columns apart."""
    levels = [labels.get_level_values(k) for k in range(labels.nlevels)]
    levels = [level for level in levels if level.nunique() > 1] or levels[-1:]
    parts = zip(*(map(_title, level) for level in levels), strict=True)
    return [" ".join(own).strip() or f"column {k + 1}" for k, own in enumerate(parts)]


def _blocks(series: pd.Series, options: Options) -> list[str]:
    if isinstance(series.dtype, pd.PeriodDtype):
        series = series.dt.to_timestamp()
    elif series.dtype.kind == "m":
        series = series.dt.total_seconds()
    blocks = []
    for start in range(0, len(series), _BLOCK_ROWS):
        part = series.iloc[start : start + _BLOCK_ROWS]
        cells = zip(part.tolist(), part.isna().tolist(), strict=True)
        texts = ("" if is_gap else as_text(cell, options.decimal) for cell, is_gap in cells)
        blocks.append("\n".join(map(tidy, texts) if series.dtype.kind == "O" else texts))
    return blocks


def arms_of_array(array: ArrayLike, options: Options, notes: list[str]) -> tuple[list[str], Floats]:
    """The arms' names and their values, with NaN for a gap. Nothing is inferred."""
    usable = ("columns", "missing", "transpose")
    unusable = (field.name for field in dataclasses.fields(options) if field.name not in usable)
    options.refuse("an array holds nothing but the arms' values", *unusable)
    try:
        masked: np.ma.MaskedArray = np.ma.asarray(array)
        if masked.dtype.kind not in "biufO" or masked.ndim != 2 or not masked.size:
            raise TypeError
        check_fits(24 * masked.size, "reading the array", SHORTEN)
        values = np.array(np.ma.filled(masked.astype(float), np.nan))
    except MemoryError:
        raise
    except (TypeError, ValueError):
        raise refusal("the table", array, _LAYOUT) from None
    shape, values = values.shape, values.T if options.transpose else values
    if len(values) >= values.shape[1]:
        way = "leave out transpose" if options.transpose else "give transpose=True"
        other = f"If it is the other way round, {way}. " * (shape[0] != shape[1])
        raise ValueError(
            f"its shape {shape} gives {len(values):,} arms and {values.shape[1]:,} steps. "
            f"{other}If that is so, make it a Table(values, names), with a row for each arm"
        )
    check_shape(*values.shape[::-1])
    notes.append(f"Each {'column' if options.transpose else 'row'} of the array is an arm.")
    names = [f"arm {k}" for k in range(len(values))]
    if options.columns is not None:
        wanted = [f"arm {str(name).removeprefix('arm ')}" for name in options.columns]
        chosen = places_of(wanted, names, "the array")
        names, values = [names[k] for k in chosen], values[chosen]
    faults = abs(values) > 1e100, ", and must be at most 1e100 in size"
    if (gaps := open_gaps(values, options)).any() and not faults[0].any():
        faults = gaps, advice_on_gaps(values, options)
    if faults[0].any():
        step, arm = np.argwhere(faults[0].T)[0]
        shown = "missing or masked" if np.isnan(values[arm, step]) else values[arm, step]
        raise ValueError(f"step {step + 1}, {names[arm]}: the value is {shown}{faults[1]}")
    return names, values
