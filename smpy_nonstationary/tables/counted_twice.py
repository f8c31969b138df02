"""Refuses counts that hold each trial more than once.

Their rates are right, but their sampling error looks too small, and would pass for drift.
"""

import numpy as np
import pandas as pd

from ..utils.arrays import Floats, Integers
from .column import leaving_out
from .options import option

_LEAST_TRIALS = 30  # for rows not to add up by chance
_LEAST_RISES = 4
_OTHERWISE = f"If that is only chance, say that every row is data: {option('skip_rows', [])}"


def refuse_trials_counted_twice(
    rows: Integers, arms: Integers, moments: Integers, trials: Floats, successes: Floats
) -> None:
    """`rows` has the file's number for each."""
    counts = pd.DataFrame({"trials": trials, "successes": successes}, rows)
    cells = counts.groupby([arms, moments])
    sums, largest = cells.sum(), cells.max()
    are_telling = (
        (cells.size() > 1) & (largest["trials"] >= _LEAST_TRIALS) & (sums["successes"] > 0)
    )
    are_doubled = (sums == 2 * largest).all(axis=1) & are_telling
    if are_doubled.sum() > 0.9 * are_telling.sum():
        latest_first = counts["trials"][::-1].groupby([arms[::-1], moments[::-1]])
        found = np.sort(latest_first.idxmax()[are_doubled].to_numpy())
        raise ValueError(
            f"row {found[0]} repeats or adds up the other rows of its time and arm, so its trials "
            f"would count twice: {leaving_out(found)}. {_OTHERWISE}"
        )
    moves = sums.groupby(level=0).diff().dropna()
    rises = (moves["trials"] > 0).groupby(level=0).sum()
    do_most_rise = (rises >= _LEAST_RISES).mean() > 0.5
    if do_most_rise and (moves >= 0).all(axis=None) and moves["successes"].any():
        raise ValueError(
            "no arm's trials or successes ever fall, so they seem to be running totals. Give each "
            f"row only the counts of its own time. {_OTHERWISE}"
        )
