"""A column of a file or a DataFrame, and how options name columns and the arms in one."""

import functools
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..utils.arrays import Booleans, Integers
from ..utils.ram import TooLargeError, check_fits
from .options import Options, listed, option, quoted

LIMITS = {"bytes": 2_000_000_000, "columns": 20_000, "cells": 100_000_000}
_SHORTEN = "Keep fewer columns, or merge rows: average a table's, or add up a log's into counts"
_SAMPLE = 100
_MOST_ROWS_LISTED = 60


def as_text(cell: object) -> str:
    """A cell of any type as tidy text, which is empty if the cell is.

    >>> as_text(" a  b "), as_text(7.0), as_text(None), as_text(pd.Timestamp("2024-01-31"))
    ('a b', '7', '', '2024-01-31')
    """
    if isinstance(cell, str):
        return " ".join(unicodedata.normalize("NFC", cell).split())
    return "" if pd.isna(cell) is True else str(cell).removesuffix(" 00:00:00").removesuffix(".0")


@dataclass(eq=False)
class Column:
    #: Counted from 1. The levels of a DataFrame's index have positions of 0 and below.
    position: int
    #: Empty if the header gives none, and None if there is no header.
    title: str | None
    #: Text, typed values or both. The index holds the file's row for each.
    cells: pd.Series
    #: In a transposed table this is a "row" of the file, and its index holds the file's columns.
    noun: str = "column"
    #: Whether an integer in an option is a title, as in a DataFrame whose labels are integers.
    is_numbered: bool = False

    @property
    def name(self) -> str:
        return self.title or str(self)

    @property
    def is_index(self) -> bool:
        """Whether it is a DataFrame's index, or one that pandas has written to a file."""
        is_unnamed = self.position == 1 and self.title == ""
        return self.position < 1 or is_unnamed or self.name.startswith("Unnamed: ")

    def __str__(self) -> str:
        if self.title:
            return f"{self.noun} {quoted(self.title)}"
        return f"{self.noun} {self.position}" if self.position > 0 else "the index"

    @functools.cached_property
    def sample(self) -> list[str]:
        """Some cells that are not empty, from all over the column and in its order."""
        filled = np.flatnonzero(self.cells.notna())
        chosen = np.linspace(0, len(filled) - 1, min(len(filled), _SAMPLE)).astype(int)
        return list(filter(None, self.texts(filled[chosen])))

    @functools.cached_property
    def labels(self) -> tuple[Integers, list[str]]:
        """A code for each cell, and the distinct texts in the order in which they appear."""
        codes, distinct = pd.factorize(self.cells, use_na_sentinel=False)
        merged, texts = pd.factorize(np.array(list(map(as_text, distinct)), dtype=object))
        return merged.astype(np.int32)[codes], texts.tolist()

    def where(self, label: str) -> Integers:
        return np.flatnonzero(self.labels[0] == self.labels[1].index(label))

    def texts(self, indexes: list[int] | Integers) -> list[str]:
        # One by one, since taking several from a column in Arrow copies all of it.
        return list(map(as_text, map(self.cells.array.__getitem__, indexes)))

    def fault(self, index: int | np.integer, complaint: str) -> ValueError:
        (cell,) = self.texts([int(index)])
        place = f"{'column' if self.noun == 'row' else 'row'} {self.cells.index[index]}, {self}"
        return ValueError(f"{place}: {quoted(cell) if cell else 'the cell'} {complaint}")

    def leave_out(self, indexes: list[int] | Integers) -> str:
        """Advice that names all the rows, since leaving out some would let the others pass."""
        if self.noun == "row":
            return f"remove such columns, but for one of names, which goes in {option('arm')}"
        if len(indexes) > _MOST_ROWS_LISTED:
            return f"remove all {len(indexes):,} such rows"
        return f"leave out such rows with {option('skip_rows', self.cells.index[indexes].tolist())}"


def check_size(height: int = 0, width: int = 0, size: int = 0, copies: int = 2) -> None:
    """`size` is in bytes, unpacked. Reading needs `copies` times that much memory."""
    for unit, count in {"bytes": size, "columns": width, "cells": height * width}.items():
        if count > LIMITS[unit]:
            raise TooLargeError(f"it has more than {LIMITS[unit]:,} {unit}, the limit. {_SHORTEN}")
    check_fits(copies * size + 24 * height * width + 90 * height, "reading it", _SHORTEN)


def keep_rows(columns: list[Column], kept: Booleans) -> None:
    if not kept.any():
        raise ValueError("no row of data is left")
    if not kept.all():
        rows = columns[0].cells.index[kept]  # one copy for all
        for column in columns:
            column.cells = column.cells[kept].set_axis(rows)
            vars(column).pop("sample", None)
            vars(column).pop("labels", None)


def pick(columns: list[Column], wanted: str | int, name: str) -> Column:
    """The column that the option `name` gives: by its title, in any case, or by its position."""
    text, is_numbered = as_text(wanted), columns[-1].is_numbered
    titled = columns if isinstance(wanted, str) or is_numbered else []
    found = [column for column in titled if column.name == text]
    found = found or [column for column in titled if column.name.casefold() == text.casefold()]
    found = found or [c for c in columns if str(c.position) == text and not is_numbered]
    if len(found) != 1:
        names = listed([quoted(column.name) for column in columns], 30)
        raise ValueError(f"{quoted(text)} in {option(name)} must name exactly one of {names}")
    return found[0]


def given_columns(columns: list[Column], options: Options) -> dict[Column, str]:
    """The columns that the options name, each with its option."""
    given = {pick(columns, key, name): name for name, key in options.roles}
    if len(given) < len(options.roles):
        raise ValueError(f"a column is given twice: {listed([option(*r) for r in options.roles])}")
    return given


def folded(label: str) -> str:
    """The label in lower case and without a final ".0", so that near-duplicates are equal."""
    return re.sub(r"\.0*$", "", unicodedata.normalize("NFKC", label).casefold())


def _in_natural_order(name: str) -> tuple[str, str]:
    """So that item 9 comes before item 10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(30), name.casefold()), name


def places_of(keys: Sequence[str | int], names: list[str]) -> list[int]:
    wanted = list(map(as_text, keys))
    for name in wanted:
        if name not in names:
            known = listed(list(map(quoted, names)), 30)
            raise ValueError(f"{quoted(name)} in {option('columns')} is no arm. There are {known}")
    return [names.index(name) for name in wanted]


def arms_of_rows(arm: Column, options: Options) -> tuple[list[str], Integers]:
    """The arms' names, and each row's arm, which is -1 for one that was not asked for."""
    codes, names = arm.labels
    if "" in names:
        advice = f"Write its arm in, or if it is a total, {arm.leave_out(arm.where(''))}"
        raise arm.fault(arm.where("")[0], f"names no arm. {advice}")
    spellings: dict[str, str] = {}
    for name in names if options.columns is None else ():
        if (other := spellings.setdefault(folded(name), name)) != name:
            advice = f"If they are one, write it one way. If not, list all in {option('columns')}"
            raise arm.fault(arm.where(name)[0], f"is nearly the arm {quoted(other)}. {advice}")
    if options.columns is not None:
        names = list(map(as_text, options.columns))
    elif options.are_records:  # so that the order of the rows changes nothing
        names = sorted(names, key=_in_natural_order)
    arms = np.full(len(arm.labels[1]), -1, np.int32)
    arms[places_of(names, arm.labels[1])] = np.arange(len(names))
    return names, arms[codes]
