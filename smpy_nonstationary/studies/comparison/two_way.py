"""Least-squares fits of arm + time, which compare arms only at times when both were played."""

import math

import numpy as np

from ...tables.counts import totals_by_cell
from ...utils.arrays import Booleans, Floats, Integers

#: The terms of time are shrunk by this much. That only sets the level of arms that never meet.
_RIDGE = 1e-6
_BLOCK_TRIALS = 20  # comparing within blocks loses about one trial in each
_LEAST_MET = 0.1  # of an arm's information if all arms were always played together


def _shares(weights: Floats) -> Floats:
    """Each row's share of each column."""
    return (1 - _RIDGE) * weights / weights.sum(axis=0)


def _solved(weights: Floats, sides: Floats) -> Floats:
    """The rows' terms, from their normal equations, for each column of right-hand `sides`."""
    shares, totals = _shares(weights), weights.sum(axis=1)
    if len(weights) <= weights.shape[1]:
        return np.linalg.solve(np.diag(totals) - shares @ weights.T, sides)
    # Woodbury's identity, as many arms with many changes make thousands of rows.
    shares, sides = shares / totals[:, None], sides / totals[:, None]
    matrix = np.eye(weights.shape[1]) - weights.T @ shares
    return sides + shares @ np.linalg.solve(matrix, weights.T @ sides)


def row_terms(weights: Floats, sums: Floats) -> Floats:
    """Of the fit of row + column to the cells `sums / weights`."""
    side = sums.sum(axis=1) - _shares(weights) @ sums.sum(axis=0)
    return _solved(weights, side[:, None])[:, 0]


def merits(rewards: Floats, available: Booleans | None, lengths: Integers) -> Floats:
    """Each arm's mean over columns of those lengths, corrected for the times at which it exists."""
    if available is None:
        return rewards @ lengths / lengths.sum()
    weights = available * lengths.astype(float)
    return row_terms(weights, weights * (rewards - rewards.mean()))


def span_of(starts: Integers | list[int], periods: int) -> Integers:
    """For each period, the number of those starts that it has reached."""
    return np.searchsorted(starts, np.arange(periods), side="right")


class Grid:
    """A row for each arm's segment between its own cuts, and a column for each span of periods."""

    def __init__(self, cuts: list[list[int]], starts: Integers | list[int], periods: int) -> None:
        firsts = np.cumsum([0, *(len(own) + 1 for own in cuts)])
        #: The row of each arm and period, and the column of each period.
        self.rows = np.array([span_of(own, periods) for own in cuts]) + firsts[:-1, None]
        self.columns = span_of(starts, periods)
        self._shape = firsts[-1], self.columns[-1] + 1

    def totals(self, cells: Floats) -> Floats:
        places = self.rows * self._shape[1] + self.columns
        return totals_by_cell(places.ravel(), cells.ravel(), self._shape)


def fit_levels(
    trials: Floats, means: Floats, cuts: list[list[int]], shared_cuts: Integers | list[int]
) -> tuple[Floats, Floats]:
    """Each arm's own level and the level that all share, by period, constant between the cuts."""
    grid, centre = Grid(cuts, shared_cuts, trials.shape[1]), np.average(means, weights=trials)
    weights, sums = grid.totals(trials), grid.totals(trials * (means - centre))
    own = row_terms(weights, sums)
    shared = (sums.sum(axis=0) - own @ weights) / weights.sum(axis=0)
    return centre + own[grid.rows], shared[grid.columns]


def block_length(trials: Floats) -> int:
    """The periods of a block, within which the arms count as played at the same time.

    It is the shortest in which each arm is often played beside another, so it grows if they
    take turns.
    """

    def met(length: int) -> Floats:
        own = np.add.reduceat(trials, np.arange(0, trials.shape[1], length), axis=1)
        return (own * (1 - own / own.sum(axis=0))).sum(axis=1)

    length = shortest_block(trials)
    while (met(length) < _LEAST_MET * met(trials.shape[1])).any():
        length *= 2
    return length


def shortest_block(trials: Floats) -> int:
    return math.ceil(_BLOCK_TRIALS / trials.sum(axis=0).mean())


class Averages:
    """Each arm's mean over all the `traffic` while it exists, by the fit of a grid's row + column.

    Arm k's estimate weighs a reward in row i and column j by `by_row[k, i] + by_column[k, j]`.
    If the arms' shares of the traffic never vary, it is the plain average of the arm's rewards.
    """

    def __init__(self, grid: Grid, trials: Floats, traffic: Floats) -> None:
        self.grid, weights = grid, grid.totals(trials)
        wanted = grid.totals(traffic / traffic.sum(axis=1, keepdims=True))
        of_rows = np.zeros((len(weights), len(trials)))
        of_rows[grid.rows, np.arange(len(trials))[:, None]] = wanted.sum(axis=1)[grid.rows]
        shares, of_columns = _shares(weights), np.add.reduceat(wanted, grid.rows[:, 0])
        self._by_row = _solved(weights, of_rows - shares @ of_columns.T).T
        self._by_column = (1 - _RIDGE) * of_columns / weights.sum(axis=0) - self._by_row @ shares

    def of(self, sums: Floats) -> Floats:
        cells = self.grid.totals(sums)
        return self._by_row @ cells.sum(axis=1) + self._by_column @ cells.sum(axis=0)

    def variances(self, of_sums: Floats, less_arm: int | None = None) -> Floats:
        """Of the estimates, or of their differences from one arm's, given those of the sums."""
        cells, by_row, by_column = self.grid.totals(of_sums), self._by_row, self._by_column
        if less_arm is not None:
            by_row, by_column = by_row - by_row[less_arm], by_column - by_column[less_arm]
        squares = by_row**2 @ cells.sum(axis=1) + by_column**2 @ cells.sum(axis=0)
        return (squares + 2 * (by_row @ cells * by_column).sum(axis=1)).clip(0)
