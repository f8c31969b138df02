"""One column of a file, kept as text until its role is known."""

import functools
import itertools
import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..utils.arrays import Booleans, Integers, Texts
from .options import option, quoted

_MOST_ROWS_LISTED = 60


def tidy(cell: str) -> str:
    return " ".join(unicodedata.normalize("NFC", cell).split())


def leaving_out(rows: Integers) -> str:
    """Advice that names all the rows, since leaving out some would let the others pass."""
    if len(rows) > _MOST_ROWS_LISTED:
        return f"remove all {len(rows):,} such rows"
    which = "the row" if len(rows) == 1 else "such rows"
    return f"leave out {which} with {option('skip_rows', rows.tolist())}"


@dataclass(eq=False)
class Column:
    #: From 1, as the file's rows are. Below that it is part of a DataFrame's index.
    position: int
    #: Empty if the header gives none, and None if there is no header.
    title: str | None
    #: The cells, one a line. A string for each cell would take ten times the memory.
    blocks: list[str]
    #: The file's row for each cell.
    rows: Integers

    @property
    def name(self) -> str:
        return self.title or f"column {self.position}"

    @property
    def key(self) -> str | int:
        """What an option calls this column."""
        return self.title or self.position

    def __str__(self) -> str:
        if self.position < 1:
            return f"the index {quoted(self.title)}" if self.title else "the index"
        return f"column {quoted(self.title) if self.title else self.position}"

    @functools.cached_property
    def sample(self) -> list[str]:
        """The first cells that are not empty."""
        filled = (found[0] for block in self.blocks for found in re.finditer(".+", block))
        return list(itertools.islice(filled, 50))

    def parts(self) -> Iterator[tuple[int, str]]:
        """Each block, with the index of its first cell."""
        sizes = (block.count("\n") + 1 for block in self.blocks)
        return zip(itertools.accumulate(sizes, initial=0), self.blocks, strict=False)

    def find(self, pattern: re.Pattern[str]) -> int | None:
        """The index of the first cell in which `pattern` is found."""
        for start, block in self.parts():
            if found := pattern.search(block):
                return start + block.count("\n", 0, found.start())
        return None

    def cell(self, index: int) -> str:
        return self.cells_at(np.array([index]))[0]

    def cells_at(self, indexes: Integers) -> list[str]:
        found = np.empty(len(indexes), dtype=object)
        starts, blocks = zip(*self.parts(), strict=True)
        owners = np.searchsorted(starts, indexes, side="right") - 1
        for owner in np.unique(owners):
            cells, are_here = blocks[owner].split("\n"), owners == owner
            found[are_here] = [cells[index] for index in indexes[are_here] - starts[owner]]
        return list(found)

    def pieces(self) -> Iterator["Column"]:
        """Each block as a column of its own, for work that needs a string for every cell."""
        for start, block in self.parts():
            rows = self.rows[start : start + block.count("\n") + 1]
            yield Column(self.position, self.title, [block], rows)

    def place(self, index: int) -> str:
        return f"row {self.rows[index]}, {self}"

    def fault(self, index: int, complaint: str) -> ValueError:
        shown = quoted(cell) if (cell := self.cell(index)) else "the cell"
        return ValueError(f"{self.place(index)}: {shown} {complaint}")

    @functools.cached_property
    def labels(self) -> tuple[Integers, Texts]:
        """A code for each cell, and the distinct cells in the order in which they appear."""
        parts = [pd.factorize(np.array(block.split("\n"), dtype=object)) for block in self.blocks]
        merged, distinct = pd.factorize(np.concatenate([found for _, found in parts]))
        starts = np.cumsum([0, *(len(found) for _, found in parts)])
        codes = [merged[start + own] for start, (own, _) in zip(starts, parts, strict=False)]
        return np.concatenate(codes), distinct

    def leave_out(self, indexes: Sequence[int] | Integers) -> str:
        """How to be rid of some cells."""
        return leaving_out(self.rows[indexes])

    def blank(self, are_blank: Booleans, complaint: str) -> ValueError:
        """A few rows with no label may go. Many are a pivot's, which writes a label only once."""
        found = np.flatnonzero(are_blank)
        if len(found) > max(1, 0.4 * len(self.rows)):
            return self.fault(int(found[0]), f"{complaint}. Repeat the label in every row")
        return self.fault(int(found[0]), f"{complaint}. Mend it, or {self.leave_out(found)}")

    def cells(self) -> list[str]:
        return "\n".join(self.blocks).split("\n")

    def only(self, kept: Booleans) -> "Column":
        parts = (
            itertools.compress(block.split("\n"), kept[start:]) for start, block in self.parts()
        )
        blocks = ["\n".join(cells) for cells in map(list, parts) if cells]
        return Column(self.position, self.title, blocks, self.rows[kept])

    def first_with(self, label: int) -> int:
        return int(np.argmax(self.labels[0] == label))
