"""One column of a file, kept as text until its role is known."""

import functools
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..utils.arrays import Integers
from .options import quoted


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
        return [cell for cell, _ in zip(filled, range(50), strict=False)]

    def parts(self) -> Iterator[tuple[int, str]]:
        """Each block, with the index of its first cell."""
        start = 0
        for block in self.blocks:
            yield start, block
            start += block.count("\n") + 1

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
        cell = self.cell(index)
        return ValueError(
            f"{self.place(index)}: {quoted(cell) if cell else 'the cell'} {complaint}"
        )

    @functools.cached_property
    def labels(self) -> tuple[Integers, NDArray[Any]]:
        """A code for each cell, and the distinct cells in the order in which they appear."""
        parts = [pd.factorize(np.array(block.split("\n"), dtype=object)) for block in self.blocks]
        merged, distinct = pd.factorize(np.concatenate([found for _, found in parts]))
        starts = np.cumsum([0, *(len(found) for _, found in parts)])
        codes = [merged[start + own] for start, (own, _) in zip(starts, parts, strict=False)]
        return np.concatenate(codes), distinct

    def first_with(self, label: int) -> int:
        return int(np.argmax(self.labels[0] == label))
