"""Missing values: which ways of filling them suit a table, and the filling itself."""

import numpy as np
import pandas as pd

from ..utils.arrays import Booleans, Floats
from .options import Options, counted, listed, option, quoted

LOG = (
    "A log of the arm that was played cannot be replayed as a table. Give it a column of arms "
    f"and one of rewards, and name them in {option('arm')} and {option('reward')}"
)
_LONG_ABSENCE = 3  # steps at the start or the end


def absences(gaps: Booleans, options: Options) -> Booleans:
    """The gaps, of shape (arms, steps), in which an arm had not started or had retired.

    Those are the long gaps at either end. Under `missing="previous"`, a last one must also be far
    longer than those that the arm came back from. "drop" and "zero" settle every gap themselves.
    """
    absent = np.zeros_like(gaps)
    if options.missing in ("drop", "zero"):
        return absent
    for arm in np.flatnonzero((gaps[:, 0] | gaps[:, -1]) & ~gaps.all(axis=1)):
        given = np.flatnonzero(~gaps[arm])
        before, after = given[0], gaps.shape[1] - 1 - given[-1]
        longest_within = np.diff(given).max(initial=1) - 1
        absent[arm, :before] = before >= _LONG_ABSENCE
        absent[arm, given[-1] + 1 :] = after >= _LONG_ABSENCE and after > 2 * longest_within
    absent[:, absent.all(axis=0)] = False  # a step needs an arm
    return absent


def open_gaps(values: Floats, options: Options) -> Booleans:
    """The gaps that no option settles. `values` is (arms, steps), with NaN for a gap."""
    gaps = np.isnan(values)
    if is_log(values, options):
        return gaps
    return gaps & ~absences(gaps, options) & (options.missing is None)


def is_log(values: Floats, options: Options) -> bool:
    """Whether the gaps are those of arms that were not played, which `missing` must not hide."""
    gaps = np.isnan(values)
    if not gaps.any() or not _take_turns(gaps):
        return False
    # Where failures are recorded as 0, a gap is no failure, and no value lasts. Zeros in the
    # place of other arms' turns would favour the arm with the most traffic.
    is_outcomes = np.array_equal(np.unique(values[~gaps]), [0, 1])
    is_one_a_step = np.mean((~gaps).sum(axis=0) <= 1) > 0.8
    return options.missing is None or is_outcomes or (options.missing == "zero" and is_one_a_step)


def advice_on_gaps(values: Floats, options: Options, only_drop: bool = False) -> str:
    """How a message about the first of the `open_gaps` goes on."""
    if is_log(values, options):
        return f". {LOG}"
    drop = (
        f" ({counted(int(np.isnan(values).sum()), 'value')} missing in all). "
        f"Leave out such steps with {option('missing', 'drop')}"
    )
    if only_drop:
        return drop
    drop += f". If a value holds until the next, repeat it with {option('missing', 'previous')}"
    if absences(np.isnan(values), options).any():
        return f"{drop}, which keeps the steps before an arm starts and after it retires"
    return f"{drop}. If a gap stands for a true 0, give {option('missing', 'zero')}"


def _take_turns(gaps: Booleans) -> bool:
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
) -> tuple[Floats, Booleans | None, Booleans | slice]:
    """The values without gaps, when each arm exists (None for always), and which steps are kept.

    While an arm does not exist it holds its own average, which adds no drift.
    """
    gaps = np.isnan(values)
    if not gaps.any():
        return values, None, slice(None)
    absent = absences(gaps, options)
    if not absent.any() and (ragged := absences(gaps, Options()).any(axis=1)).any():
        notes.append(
            f"{listed([quoted(names[k]) for k in np.flatnonzero(ragged)])} may have started late "
            f"or retired. Without {option('missing', options.missing)}, an arm is not played then."
        )
    if options.missing == "zero":
        notes.append(f"Counted {counted(int(gaps.sum()), 'missing value')} as 0.")
        return np.where(gaps, 0.0, values), None, slice(None)
    if options.missing == "previous":
        values = pd.DataFrame(values.T).ffill().to_numpy(copy=True).T
    kept = np.all(~np.isnan(values) | absent, axis=0)  # nothing comes before an arm's first value
    if not (~absent & kept).any(axis=1).all():
        raise ValueError(
            f"no step has a value for every arm; {quoted(names[gaps.sum(axis=1).argmax()])} has "
            f"the fewest. Choose the arms with {option('columns')}"
        )
    if filled := int((gaps & ~absent)[:, kept].sum()):
        notes.append(f"Filled {counted(filled, 'missing value')} with the arm's previous one.")
    if not kept.all():
        notes.append(f"Left out {counted(int((~kept).sum()), 'step')} with a missing value.")
    values, available = values[:, kept], ~absent[:, kept]
    if available.all():
        return values, None, kept
    return with_averages_where_absent(values, available), available, kept


def with_averages_where_absent(values: Floats, available: Booleans) -> Floats:
    return np.where(available, values, values.mean(axis=1, keepdims=True, where=available))
