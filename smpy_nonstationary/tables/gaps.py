"""From values with gaps to a `Table`: arms that start late or retire, and `missing`."""

from dataclasses import replace

import numpy as np
import pandas as pd

from ..utils.arrays import Booleans, Floats
from .options import Options, counted, option, quoted
from .table import Table

_LONG_ABSENCE = 3  # steps at the start or the end


def settle_gaps(table: Table, options: Options) -> Table:
    """`table` has NaN for a gap. An arm that is absent holds its average, which adds no drift."""
    names, values = table.names, table.values
    if not (gaps := np.isnan(values)).any():
        return table
    absent = _absences(gaps) & (options.missing not in ("drop", "zero"))
    if options.missing is None and (gaps & ~absent).any() and not gaps.all(axis=1).any():
        step, arm = np.argwhere((gaps & ~absent).T)[0]
        ways = f"If a value holds until the next, give {option('missing', 'previous')}. "
        if not absent.any():  # or it would count 0 for an arm that does not exist
            ways += f"If a gap is a true 0, give {option('missing', 'zero')}. "
        ways += f"To leave out such steps, give {option('missing', 'drop')}"
        raise ValueError(f"{table.place(arm, step)}: the value is missing. {ways}")
    if options.missing == "zero":
        values = np.nan_to_num(values)
    elif options.missing == "previous":
        values = pd.DataFrame(values.T).ffill().to_numpy().T
    kept = np.all(~np.isnan(values) | absent, axis=0)  # nothing comes before an arm's first value
    if not (~absent & kept).any(axis=1).all() or gaps.all(axis=1).any():
        lacking = f"{quoted(names[gaps.sum(axis=1).argmax()])} has too few values"
        raise ValueError(f"{lacking} to leave a whole step. List the arms in {option('columns')}")
    filled = counted(int((gaps & ~absent)[:, kept].sum()), "missing value")
    if options.missing is not None:
        options.note(f"Filled {filled}, and left out {counted(int((~kept).sum()), 'step')}.")
    available = ~absent[:, kept]
    values = np.ascontiguousarray(with_averages_where_absent(values[:, kept], available))
    rows = None if table.rows is None else table.rows[:, kept]
    return replace(table, values=values, rows=rows, available=available if absent.any() else None)


def _absences(gaps: Booleans) -> Booleans:
    """The long gaps at either end, in which an arm had not started or had retired.

    A gap at the end must also be over twice as long as any from which the arm returned.
    """
    absent = np.zeros_like(gaps)
    for arm in np.flatnonzero((gaps[:, 0] | gaps[:, -1]) & ~gaps.all(axis=1)):
        given = np.flatnonzero(~gaps[arm])
        before, after = given[0], gaps.shape[1] - 1 - given[-1]
        longest_within = np.diff(given).max(initial=1) - 1
        absent[arm, :before] = before >= _LONG_ABSENCE
        absent[arm, given[-1] + 1 :] = after >= _LONG_ABSENCE and after > 2 * longest_within
    absent[:, absent.all(axis=0)] = False  # a step needs an arm
    return absent


def with_averages_where_absent(values: Floats, available: Booleans) -> Floats:
    return np.where(available, values, values.mean(axis=1, keepdims=True, where=available))
