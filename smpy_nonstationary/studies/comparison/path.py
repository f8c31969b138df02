"""A table's rows as a mean path: each held for several steps, in any order, with no copy."""

import numpy as np

from ...environments.mean_path import MeanPath
from ...utils.arrays import Floats, Integers


class RowsPath(MeanPath):
    """Step t has the means `values[:, order[t // stretch]]`.

    >>> np.asarray(RowsPath(np.array([[1.0, 2.0]]), stretch=2))
    array([[1., 1., 2., 2.]])
    """

    def __init__(self, values: Floats, stretch: int = 1, order: Integers | None = None) -> None:
        super().__init__(len(values), values.shape[1] * stretch)
        self._values, self._stretch, self._order = values, stretch, order

    def columns(self, steps: Integers) -> Floats:
        rows = steps // self._stretch
        return self._values.take(rows if self._order is None else self._order[rows], axis=1)

    def compute(self, start: int, stop: int) -> Floats:
        return self.columns(np.arange(start, stop))
