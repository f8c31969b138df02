"""Running means and standard deviations of curves."""

from typing import Any

import numpy as np

from ..utils.arrays import Floats
from .compiler import entry_point


def _add_rows(rows: Any, seen: int, mean: Any, squares: Any) -> None:
    for row in rows:
        seen += 1
        weight = 1.0 / seen
        for i in range(len(row)):
            surprise = row[i] - mean[i]
            mean[i] += surprise * weight
            squares[i] += surprise * (row[i] - mean[i])


class Moments:
    """Welford's update, one curve after another, so that batching never changes the rounding."""

    def __init__(self, length: int) -> None:
        self.count = 0
        self.mean = np.zeros(length)
        self.squares = np.zeros(length)

    def add(self, curves: Floats) -> None:
        rows = np.require(curves, np.float64, ["C", "W"]).reshape(-1, len(self.mean))
        entry_point(_add_rows)(rows, self.count, self.mean, self.squares)
        self.count += len(rows)

    def std(self, ddof: int = 1) -> Floats:
        if self.count <= ddof:
            return np.full_like(self.mean, np.nan)
        return np.sqrt(self.squares / (self.count - ddof))
