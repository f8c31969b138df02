"""Turns a long table, with a row for each time and arm, into a row for each arm."""

import numpy as np

from ..utils.arrays import Integers, Texts
from ..utils.ram import check_fits
from .column import Column
from .options import Options, listed, option, quoted
from .times import describe, direction, times_to_sort_by


def arms_of_rows(arm: Column, options: Options) -> tuple[list[str], Integers]:
    """The arms' names, and each row's arm: -1 for one that was not asked for."""
    codes, labels = arm.labels
    names = labels.tolist()
    if "" in names:
        index = arm.first_with(names.index(""))
        raise arm.fault(index, f"names no arm. Mend it, or leave it out: {arm.skipping(index)}")
    if options.columns is None:
        return names, codes
    wanted = list(map(str, options.columns))
    for name in wanted:
        if name not in names or wanted.count(name) > 1:
            raise ValueError(
                f"{quoted(name)} in {option('columns')} is repeated, or is no arm of {arm}. "
                f"There are: {listed(list(map(quoted, names)), 30)}"
            )
    return wanted, np.array([wanted.index(n) if n in wanted else -1 for n in names])[codes]


def steps_of_rows(time: Column, options: Options, notes: list[str]) -> tuple[Texts, Integers]:
    """Each step's label, from the earliest, and each row's step."""
    codes, labels = time.labels
    if (reading := times_to_sort_by(time, options, notes)) is None:
        return labels, codes
    _, firsts, steps = np.unique(reading.keys, return_index=True, return_inverse=True)
    remark = "" if direction(reading.keys) > 0 else " The steps were sorted."
    notes.append(describe(str(time), labels[firsts[[0, -1]]], reading) + remark)
    return labels[firsts], steps[codes]


def cell_of_each(arms: Integers, steps: Integers, shape: tuple[int, int], arm: Column) -> Integers:
    """For each arm and step, the index of the row that gives its value, or -1."""
    size = f"{shape[0]:,} arms at {shape[1]:,} times"
    check_fits(24 * shape[0] * shape[1], size, f"Check {option('arm')} and {option('time')}")
    used = np.flatnonzero(arms >= 0)
    cells = np.full(shape, -1)
    cells[arms[used], steps[used]] = used
    if (overwritten := cells[arms[used], steps[used]] != used).any():
        earlier = used[overwritten.argmax()]
        later = int(cells[arms[earlier], steps[earlier]])
        raise arm.fault(
            later,
            f"already has a value at this time, in row {arm.rows[earlier]}. Leave out one with "
            f"{arm.skipping(later)}, or name a finer {option('time')}",
        )
    return cells
