"""Reads a log, with a row for each decision, or counts of trials and successes, into `Counts`."""

import re

import numpy as np
import pandas as pd

from ..utils.arrays import Floats, Integers
from .column import Column, arms_of_rows, as_text, folded, given_columns
from .counts import Amounts, Counts, totals_by_cell
from .numbers import is_missing, is_number, read_numbers
from .options import Options, counted, listed, option, quoted
from .timeline import are_grouped, find_time, moments_of_rows, read_timeline
from .times import direction
from .totals import arms_that_are_no_totals, refuse_total_row, refuse_trials_counted_twice

MOST_PERIODS = 2000
MOST_ARMS = 1000
_MOST_TRIALS = 1e15  # up to which floats count exactly


def read_records(columns: list[Column], options: Options) -> Counts:
    given = given_columns(columns, options)
    arm, *values = (column for column, name in given.items() if name != "time")
    options.note(f"Took {', '.join(f'the {name} from {c}' for c, name in given.items())}.")
    times = find_time([column for column in columns if column not in given], given, options)
    line = read_timeline(times, columns, options) if times else None
    if options.columns is None and len(arm.labels[1]) > MOST_ARMS:
        advice = f"Check {option('arm')}, or choose some with {option('columns')}"
        raise ValueError(f"{arm} names more than {MOST_ARMS:,} arms, which is the limit. {advice}")
    names, arms = arms_of_rows(arm, options)
    rows = _trials(values, arms, options)
    if line:
        rows["moment"] = moments_of_rows(line, options, arms)[rows.index]
    else:
        rows["moment"] = _order_of_untimed(rows, options)
    if "trials" in rows:  # an arm may have half of the traffic, so its successes must add up too
        both = rows.pivot_table(["trials", "sums"], "arm", _periods(rows), "sum")
        both = both.reindex(range(len(names))).to_numpy()
        rows = rows[arms_that_are_no_totals(names, both, options)[rows["arm"]]]
        if options.skip_rows != []:
            refuse_trials_counted_twice(rows, arm)
    elif not line:
        refuse_total_row(rows[["sums"]].reindex(range(len(arms))).to_numpy().T, values[0], options)
    is_played = np.bincount(rows["arm"], minlength=len(names)) > 0
    if idle := [quoted(names[k]) for k in np.flatnonzero(~is_played)]:
        options.note(f"No trial is counted for {listed(idle)}.")
    names = [names[k] for k in np.flatnonzero(is_played)]
    periods, sums = _periods(rows), rows["sums"].to_numpy()
    shape = len(names), int(periods.max()) + 1
    cells = (is_played.cumsum(dtype=np.int32) - 1)[rows["arm"]] * shape[1] + periods
    are_coins = "trials" in rows or ((sums == 0) | (sums == 1)).all()
    amounts = None if are_coins else Amounts(sums, cells, arm.cells.index[rows.index].to_numpy())
    played, gained = (totals_by_cell(cells, own, shape) for own in (rows.get("trials"), sums))
    first = rows["moment"].groupby(periods).idxmin().to_numpy()
    last = rows["moment"][::-1].groupby(periods[::-1]).idxmax().to_numpy()
    starts, ends = ([f"row {k}" for k in arm.cells.index[own]] for own in (first, last))
    if line:
        starts, ends = line.labels(first), line.labels(last)
    days = line.days(first) if line else None
    return Counts(played, gained, names, starts, ends, options.source, options.notes, amounts, days)


def _trials(values: list[Column], arms: Integers, options: Options) -> pd.DataFrame:
    """The "arm", the "sums" and for counts the "trials" of each row in use, under its index."""
    for column in values if options.columns is not None else ():
        column.cells = column.cells.where(arms >= 0)  # other arms' faults do not matter
    numbers = (read_numbers if options.reward is None else _rewards)(values, options)
    rows = pd.DataFrame(dict(zip(("sums", "trials"), numbers, strict=False), arm=arms))[arms >= 0]
    gaps = rows.isna().any(axis=1)
    if gaps.any() and options.missing is None:
        column = values[0 if np.isnan(numbers[0][gaps.idxmax()]) else 1]
        ways = f"If a gap is a true 0, give {option('missing', 'zero')}. If it is unknown, give"
        raise column.fault(gaps.idxmax(), f"is missing. {ways} {option('missing', 'drop')}")
    if gaps.any():
        rows = rows.dropna() if options.missing == "drop" else rows.fillna(0)
        action = "Left out" if options.missing == "drop" else "Counted 0 in"
        options.note(f"{action} {counted(gaps.sum(), 'row')} with a missing value.")
    if "trials" in rows:
        _check_counts(values, rows)
        rows = rows[rows["trials"] > 0]
    if rows.empty:
        raise ValueError("no row holds a trial")
    return rows


def _rewards(columns: list[Column], options: Options) -> list[Floats]:
    """Numbers, or else 1 for the outcomes in `success_value` and 0 for others. NaN if missing."""
    (column,), wanted = columns, options.success_value
    if wanted is None and any(map(is_number, column.sample)):
        (rewards,) = read_numbers([column], options)
        is_status = re.search("(?i)status|code", column.name) and (rewards == 200).any()
        if not is_status or (abs(rewards - 350) > 250).any():  # HTTP's codes are outcomes
            return [rewards]
    codes, labels = column.labels
    outcomes = np.array(list(map(folded, labels)))
    successes = [folded(as_text(one)) for one in np.array(wanted, object, ndmin=1)]
    are_missing = np.fromiter(map(is_missing, labels), bool)
    if wanted is None and set(outcomes[~are_missing]) <= {"yes", "no"}:
        successes = ["yes"]
    elif wanted is None or not successes or not set(successes) <= set(outcomes):
        advice = f"Name those of them that count as 1 in {option('success_value')}"
        raise ValueError(f"{column} has the outcomes {listed(list(map(quoted, labels)))}. {advice}")
    rewards = np.where(np.isin(outcomes, successes), 1, np.where(are_missing, np.nan, 0))
    for reward in (1, 0):
        words = listed([quoted(labels[code]) for code in np.flatnonzero(rewards == reward)])
        options.note(f"Counted as {reward}: {words or 'no outcome'}.")
    return [rewards[codes]]


def _check_counts(columns: list[Column], rows: pd.DataFrame) -> None:
    for column, own in zip(columns, (rows["sums"], rows["trials"]), strict=True):
        if (faulty := (own < 0) | (own % 1 != 0) | (own > _MOST_TRIALS)).any():
            advice = f"Multiply a rate by its trials. Amounts need a log, and {option('reward')}"
            raise column.fault(faulty.idxmax(), f"is no count, a whole number from 0. {advice}")
    if len(excess := rows.index[rows["sums"] > rows["trials"]]):
        advice = f"Mend it, or {columns[0].leave_out(excess)}"
        if not (rows["sums"] < rows["trials"]).any():
            advice = f"Are {option('successes')} and {option('trials')} the wrong way round?"
        raise columns[0].fault(excess[0], f"is more than the row's trials. {advice}")


def _order_of_untimed(rows: pd.DataFrame, options: Options) -> Integers:
    """Each row's rank in time. All are 0 if the order of the rows cannot be that of time."""
    options.refuse("there is no time column", "order", "date_format")
    rewards = rows["sums"].to_numpy()
    is_sorted = len(rewards) > 20 and np.ptp(rewards) > 0 and direction(rewards)
    if "trials" in rows or is_sorted or are_grouped(rows["arm"].to_numpy()):
        options.note(f"With no time, no change is sought. If there is one, give {option('time')}.")
        return np.zeros(len(rows), np.int32)
    options.note("There is no time column, so the rows are taken to be in the order of time.")
    return np.arange(len(rows), dtype=np.int32)


def _periods(rows: pd.DataFrame) -> Integers:
    """Each row's period. It depends only on the traffic at each time, for a log as for counts."""
    traffic = np.bincount(rows["moment"], rows.get("trials"))
    places = np.arange(len(traffic), dtype=np.int32)
    if np.count_nonzero(traffic) > MOST_PERIODS:
        places = ((traffic.cumsum() - traffic) * (MOST_PERIODS / traffic.sum())).astype(np.int32)
    is_used = np.bincount(places, traffic) > 0
    return (is_used.cumsum(dtype=np.int32) - 1)[places][rows["moment"]]
