"""Turns a long table, with a row for each time and arm, into a row for each arm."""

import numpy as np

from ..utils.arrays import Integers
from ..utils.ram import check_fits
from .column import Column
from .lookalikes import as_log
from .options import Options, listed, option, quoted


def arms_of_rows(arm: Column, options: Options) -> tuple[list[str], Integers]:
    """The arms' names, and each row's arm: -1 for one that was not asked for."""
    codes, labels = arm.labels
    names = labels.tolist()
    if "" in names:
        raise arm.blank(codes == names.index(""), "names no arm")
    if options.columns is None:
        return names, codes
    wanted = list(map(str, options.columns))
    arms = np.full(len(names), -1)
    arms[places_of(wanted, names, str(arm))] = np.arange(len(wanted))
    return wanted, arms[codes]


def places_of(wanted: list[str], names: list[str], owner: str) -> list[int]:
    for name in wanted:
        if name not in names or wanted.count(name) > 1:
            raise ValueError(
                f"{quoted(name)} in {option('columns')} is repeated, or is no arm of {owner}. "
                f"There are: {listed(list(map(quoted, names)), 30)}"
            )
    return [names.index(name) for name in wanted]


def cell_of_each(
    arms: Integers, steps: Integers, shape: tuple[int, int], arm: Column, value: Column
) -> Integers:
    """For each arm and step, the index of the row that gives its value, or -1."""
    size = f"{shape[0]:,} arms at {shape[1]:,} times"
    check_fits(24 * shape[0] * shape[1], size, f"Check {option('arm')} and {option('time')}")
    used = np.flatnonzero(arms >= 0)
    cells = np.full(shape, -1)
    cells[arms[used], steps[used]] = used
    if (overwritten := cells[arms[used], steps[used]] != used).any():
        earlier = used[overwritten.argmax()]
        later = int(cells[arms[earlier], steps[earlier]])
        complaint = f"already has a value at this time, in row {arm.rows[earlier]}"
        if overwritten.sum() <= max(1, len(used) // 50) and (cells >= 0).mean() > 0.9:
            again = np.unique(cells[arms[used], steps[used]][overwritten])
            raise arm.fault(later, f"{complaint}. If that one is right, {arm.leave_out(again)}")
        other_way = (
            f"Otherwise keep one row for each time and arm, or name a finer {option('time')}"
        )
        raise as_log(arm, value, f"{arm.fault(later, complaint)}, so ", other_way)
    return cells
