"""Keeps totals from becoming steps or arms, and counts from including a trial twice."""

import re

import numpy as np
import pandas as pd

from ..utils.arrays import Booleans, Floats
from .column import Column, keep_rows
from .options import Options, counted, listed, option, quoted

_TOTAL = re.compile(
    r"(?i)\b(?:(?:sub)?totale?s?|totaal|(?:gesamt|teil|zwischen)?(?:ergebnis|summe)|(?:ins)?gesamt"
    r"|sum|average|avg|mean|median|overall|moyenne|mittelwert|all|ytd)\b"
)
_IF_BY_CHANCE = f"If that is only chance, say that every row is data: {option('skip_rows', [])}"
_LEAST_TRIALS = 30  # for rows not to add up by chance
_LEAST_RISES = 4


def without_labelled_totals(
    columns: list[Column], labels: list[Column], lack_time: Booleans, options: Options
) -> Booleans | slice:
    """Of the rows that lack a time, takes out those labelled as totals. Returns what is kept."""
    totals, indexes = np.zeros_like(lack_time), np.flatnonzero(lack_time)
    for column in labels:
        if column.cells.dtype.kind not in "biufM":
            totals[indexes] |= np.fromiter(map(_TOTAL.search, column.texts(indexes)), bool)
    if rows := columns[0].cells.index[totals].tolist():
        options.note(f"Skipped {counted(len(rows), 'total')}, at {listed(rows, 5)}.")
    keep_rows(columns, ~totals)
    return ~totals if rows else slice(None)


def _agree(first: Floats, second: Floats) -> Booleans:
    """Whether each row of the two is equal, up to rounding."""
    return np.asarray(np.isclose(first, second, rtol=1e-3, atol=1e-12).all(axis=-1))


def arms_that_are_no_totals(names: list[str], values: Floats, options: Options) -> Booleans:
    """A total is the sum of the other arms. `values` is (arms, steps), with NaN for a gap.

    Coins, constants and straight lines add up by chance or by design, so their name counts too.
    """
    if options.columns is not None:
        return np.ones(len(names), bool)
    values = np.nan_to_num(values[:, :: values.shape[1] // 1000 + 1])
    are_named = np.fromiter(map(_TOTAL.search, names), bool)
    are_uneven = np.array([len(np.unique(np.diff(own).round(9))) > 5 for own in values])
    totals = _agree(2 * values, values.sum(axis=0)) & (are_named | are_uneven)
    totals &= values.any(axis=1).sum() > 2
    for k in np.flatnonzero(totals):
        options.note(f"Left out {quoted(names[k])}, the others' sum. To keep it, give --columns.")
    others = values[~are_named & ~totals]
    for k in np.flatnonzero(are_named & ~totals) if len(others) > 1 else ():
        errors = np.linalg.lstsq(others.T, values[k])[0] @ others - values[k]
        # An arm in its own right does not stay between others that change places.
        is_between = ((others.min(axis=0) <= values[k]) & (values[k] <= others.max(axis=0))).all()
        if errors.std() <= values[k].std() / 10 or (is_between and np.ptp(others.argmax(axis=0))):
            complaint = f"{quoted(names[k])} may be a sum or an average of other arms"
            raise ValueError(f"{complaint}. List the true arms in {option('columns')}")
    return ~totals


def refuse_total_row(values: Floats, column: Column, options: Options) -> None:
    """In a file with no time, refuses a largest row that is a sum, and a last that is a mean."""
    steps = np.nan_to_num(values[:30].T)
    sizes = abs(steps).sum(axis=1)
    own = steps[largest := int(sizes.argmax())]
    sums = [(steps.sum(axis=0) - own) / times for times in (1, 2)]  # subtotals count all twice
    if len(own) > 1:  # in a single column, some run of rows adds up by chance
        sums += [run.cumsum(axis=0)[1:] for run in (steps[:largest][::-1], steps[largest + 1 :])]
    is_telling = options.skip_rows != [] and len(steps) > 4 and (sizes == sizes.max()).sum() == 1
    if is_telling and ((own % 1).any() or own.max() > 5) and _agree(np.vstack(sums), own).any():
        advice = f"If it is a total, {column.leave_out([largest])}"
        raise column.fault(largest, f"is the sum of other rows. {advice}. {_IF_BY_CHANCE}")
    # A constant or a wave may also end at its average, but has been there before.
    if options.skip_rows != [] and _agree(steps, steps.mean(axis=0)).argmax() == len(steps) - 1 > 3:
        raise column.fault(-1, f"is the rows' average: {column.leave_out([-1])}. {_IF_BY_CHANCE}")


def refuse_trials_counted_twice(rows: pd.DataFrame, arm: Column) -> None:
    """Such counts understate the sampling error, so that noise would be mistaken for drift."""
    cells = rows.groupby(["arm", "moment"])[["trials", "sums"]]
    sums, largest = cells.sum(), cells.max()
    are_telling = (cells.size() > 1) & (largest["trials"] >= _LEAST_TRIALS) & (sums["sums"] > 0)
    are_doubled = (sums == 2 * largest).all(axis=1) & are_telling
    if are_doubled.sum() > 0.9 * are_telling.sum():
        found = np.sort(rows[::-1].groupby(["arm", "moment"])["trials"].idxmax()[are_doubled])
        complaint = "repeats or adds up other rows of its time, which would count twice"
        raise arm.fault(found[0], f"{complaint}: {arm.leave_out(found)}. {_IF_BY_CHANCE}")
    moves = sums.groupby("arm").diff().dropna()
    do_most_rise = ((moves["trials"] > 0).groupby("arm").sum() >= _LEAST_RISES).mean() > 0.5
    if do_most_rise and (moves >= 0).all(axis=None) and moves["sums"].any():
        raise ValueError(
            "no arm's trials or successes ever fall, so they seem to be running totals. Give each "
            f"row only the counts of its own time. {_IF_BY_CHANCE}"
        )
