"""Missing values: which ways of filling them suit a table, and the filling itself."""

import numpy as np
import pandas as pd

from ..utils.arrays import Booleans, Floats
from .options import Options, counted, option, quoted

LOG = (
    "A log of the arm that was played cannot be replayed: every arm needs a value at every step. "
    "Make a table of each arm's average for each hour or day"
)
_LONG_ABSENCE = 3  # steps at the start or the end


def advice_on_gaps(values: Floats, options: Options, only_drop: bool = False) -> str | None:
    """How a message about the first gap goes on. None if `missing` settles the gaps, or none is.

    `values` is (arms, steps), with NaN for a gap.
    """
    gaps = np.isnan(values)
    if not gaps.any():
        return None
    if _is_log(gaps):
        # Where failures are recorded as 0, a gap is no failure, and no value lasts.
        is_outcomes = np.array_equal(np.unique(values[~gaps]), [0, 1])
        return f". {LOG}" if options.missing is None or is_outcomes else None
    if options.missing is not None:
        return None
    drop = (
        f" ({counted(int(gaps.sum()), 'value')} missing in all). "
        f"Leave out such steps with {option('missing', 'drop')}"
    )
    ends = gaps[:, :_LONG_ABSENCE].all(axis=1) | gaps[:, -_LONG_ABSENCE:].all(axis=1)
    if ends.any():
        return f"{drop}, or the arms that start late or end early with {option('columns')}"
    if only_drop:
        return drop
    return (
        f"{drop}. If a value holds until the next, repeat it with {option('missing', 'previous')}. "
        f"If a gap stands for a true 0, give {option('missing', 'zero')}"
    )


def _is_log(gaps: Booleans) -> bool:
    """Whether the arms mostly take turns, which is more than starting late or ending early."""
    arms, given = len(gaps), ~gaps
    counts = given.sum(axis=0)
    counts = counts[counts > 0]
    if arms < 2 or given.any(axis=1).sum() < 2 or 2 * (2 * counts <= arms).sum() <= len(counts):
        return False
    spells = (np.diff(given, axis=1, prepend=False) & given).sum(axis=1)
    return bool(counts.max() == 1 or (spells > 1).sum() >= max(2, arms / 2))


def fill_gaps(
    names: list[str], values: Floats, options: Options, notes: list[str]
) -> tuple[Floats, Booleans | slice]:
    """The values without gaps, and which steps they keep."""
    gaps = np.isnan(values)
    if not gaps.any():
        return values, slice(None)
    if options.missing == "zero":
        notes.append(f"Counted {counted(int(gaps.sum()), 'missing value')} as 0.")
        return np.where(gaps, 0.0, values), slice(None)
    if options.missing == "previous":
        values = pd.DataFrame(values.T).ffill().to_numpy(copy=True).T
    kept = np.all(~np.isnan(values), axis=0)  # nothing comes before an arm's first value
    if not kept.any():
        raise ValueError(
            f"no step has a value for every arm; {quoted(names[gaps.sum(axis=1).argmax()])} has "
            f"the fewest. Choose the arms with {option('columns')}"
        )
    if filled := int(gaps[:, kept].sum()):
        notes.append(f"Filled {counted(filled, 'missing value')} with the arm's previous one.")
    if not kept.all():
        notes.append(f"Left out {counted(int((~kept).sum()), 'step')} with a missing value.")
    return values[:, kept], kept
