"""`Counts`: what a log, or a file of counts, says about each arm in each period."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..utils.arrays import Floats, Integers
from ..utils.text import for_printing
from .options import counted, listed, quoted


class Amounts(NamedTuple):
    """The rows of a log whose rewards are not just 0 and 1."""

    rewards: Floats
    #: Each row's index in a flattened array of shape (arms, periods).
    cells: Integers
    #: Each row's number in the file.
    rows: Integers

    def of_each_arm(self, shape: tuple[int, ...]) -> list[Integers]:
        """The indexes of each arm's rows, given the numbers of arms and periods."""
        arms = (self.cells // shape[1]).astype(np.int16)
        return np.split(np.argsort(arms, kind="stable"), np.bincount(arms).cumsum()[:-1])


def totals_by_cell(cells: Integers, weights: Floats | None, shape: tuple[int, ...]) -> Floats:
    """The sum of the weights, or else the number of rows, for each arm and period."""
    return np.bincount(cells, weights, shape[0] * shape[1]).reshape(shape).astype(float)


@dataclass(frozen=True, eq=False, repr=False)
class Counts:
    """How often each arm was played in each period, and what it gave.

    `read_table` returns one for a log and for a file of counts, and `compare` takes it. Print it
    to see all that was inferred about the file. A period is one of the file's times. If it has
    more than 2,000, neighbours are merged into at most that many periods of about equal traffic.

    Attributes
    ----------
    trials : array of shape (nbArms, periods)
        How often each arm was played in each period, from the earliest. Each row of a log counts
        as one.
    sums : array of shape (nbArms, periods)
        The successes of those trials, or the sum of their rewards.
    names : list of str
        The name of each arm.
    starts, ends : list of str
        The first and the last time of each period as text, or else its rows.
    source : str
        What messages and figures call the data, such as the name of its file.
    notes : list of str
        All that was inferred about the file, a sentence each.

    Examples
    --------
    >>> import pandas as pd
    >>> import smpy_nonstationary as sn
    >>> log = pd.DataFrame({"day": [1, 1, 1, 2], "route": list("abab"), "paid": [1, 0, 1, 1]})
    >>> counts = sn.read_table(log, arm="route", reward="paid")
    >>> counts.names, counts.trials.tolist(), counts.sums.tolist()
    (['a', 'b'], [[2.0, 0.0], [1.0, 1.0]], [[2.0, 0.0], [0.0, 1.0]])
    """

    trials: Floats
    sums: Floats
    names: list[str]
    starts: list[str]
    ends: list[str]
    source: str
    notes: list[str]
    #: None if every reward is 0 or 1, since the sums then determine the rewards.
    _amounts: Amounts | None = None
    #: The calendar day of each period's first row, as numbers that never fall; None if the times
    #: are not dates.
    _days: Integers | None = None

    @for_printing
    def __repr__(self) -> str:
        rewards = f"{self.sums.sum():,.0f} of them successes"
        if log := self._amounts:
            rewards = f"with rewards from {log.rewards.min():.6g} to {log.rewards.max():.6g}"
        trials = f"{counted(int(self.trials.sum()), 'trial')} of {counted(len(self.names), 'arm')}"
        size = f"{self.source}: {trials}, {rewards}."
        return "\n".join([size, f"Arms: {listed(list(map(quoted, self.names)), 30)}.", *self.notes])
