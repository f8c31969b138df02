"""One column of a file, kept as text until its role is known."""

import functools
import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..utils.arrays import Integers, Texts
from .options import option, quoted


@dataclass(eq=False)
class Column:
    #: From 1, as the file's rows are.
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
        start, block = [part for part in self.parts() if part[0] <= index][-1]
        return block.split("\n")[index - start]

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

    def skipping(self, index: int) -> str:
        """The option that leaves out a cell's row."""
        return option("skip_rows", [int(self.rows[index])])

    def first_with(self, label: int) -> int:
        return int(np.argmax(self.labels[0] == label))
