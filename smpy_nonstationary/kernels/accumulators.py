"""Adds up regret over the steps, and the moments of curves over the repetitions."""

from typing import Any

import numpy as np

from ..utils.arrays import Floats, Integers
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


def _add_losses(
    oracle: Any, collected: Any, start: int, times: Any, column: int, totals: Any, curves: Any
) -> None:
    for step in range(len(collected)):
        if oracle.shape[1] == 1:  # a separate loop, so that it vectorises
            best = oracle[step, 0]
            for game in range(len(totals)):
                totals[game] += best - collected[step, game]
        else:
            for game in range(len(totals)):
                totals[game] += oracle[step, game] - collected[step, game]
        if column < len(times) and times[column] == start + step + 1:
            for game in range(len(totals)):
                curves[game, column] = totals[game]
            column += 1


class Regret:
    """The one place where regret is added up: the oracle's means minus those collected."""

    def __init__(self, games: int, times: Integers) -> None:
        self._times, self._steps, self._totals = times, 0, np.zeros(games)
        #: (games, times): the regret after that many steps.
        self.curves = np.empty((games, len(times)))

    def add(self, oracle: Floats, collected: Floats) -> Floats:
        """Take more steps, of shapes (steps, 1 or games) and (steps, games). Returns `curves`."""
        done = self._times.searchsorted(self._steps, side="right")
        means = (np.require(part, np.float64, ["C", "W"]) for part in (oracle, collected))
        entry_point(_add_losses)(*means, self._steps, self._times, done, self._totals, self.curves)
        self._steps += len(collected)
        return self.curves
