"""Reads a log, with a row for each trial, or counts of trials and successes, into `Counts`."""

import itertools
import re
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..utils.arrays import Booleans, Floats, Integers
from .column import Column
from .counted_twice import refuse_trials_counted_twice
from .counts import Amounts, Counts, totals_by_cell
from .cycles import direction
from .long import places_of
from .moments import are_grouped, moments_of_rows
from .numbers import NumberReader, find_decimal_mark, mark_of_counts
from .options import Options, counted, listed, option, quoted
from .records_time import find_time
from .roles import pick
from .time_column import Roles
from .totals import arms_without_totals

MOST_PERIODS = 2000
MOST_ARMS = 1000
_MOST_TRIALS = 1e15  # up to which floats count exactly


class _Rows(NamedTuple):
    """The rows that are in use."""

    #: In the file.
    numbers: Integers
    time: Column | None
    clock: Column | None
    arms: Integers
    #: The rewards of a log, or the successes of counts.
    sums: Floats
    #: None for a log, whose rows are a trial each.
    trials: Floats | None

    def only(self, kept: Booleans) -> "_Rows":
        if kept.all():
            return self
        time, clock = (column and column.only(kept) for column in (self.time, self.clock))
        trials = None if self.trials is None else self.trials[kept]
        return _Rows(self.numbers[kept], time, clock, self.arms[kept], self.sums[kept], trials)


def read_records(
    columns: list[Column], separator: str | None, source: str, options: Options, notes: list[str]
) -> Counts:
    """Empties `columns`, so that the text of those that are not needed can be freed."""
    names, rows = _read_rows(_roles(columns, options, notes), separator, options, notes)
    moments = _moments(rows, options, notes)
    if rows.trials is not None and options.columns is None:
        is_arm = _are_arms(names, rows, _periods(moments, rows.trials), notes)[rows.arms]
        rows, moments = rows.only(is_arm), moments[is_arm]
    if rows.trials is not None and not options.has_no_totals:
        refuse_trials_counted_twice(rows.numbers, rows.arms, moments, rows.trials, rows.sums)
    is_played = np.bincount(rows.arms, minlength=len(names)) > 0
    names = list(itertools.compress(names, is_played))
    periods = _periods(moments, rows.trials)
    starts, ends = _labels(rows, moments, periods)
    shape = len(names), len(starts)
    cells = (is_played.cumsum(dtype=np.int32) - 1)[rows.arms] * shape[1] + periods
    are_coins = rows.trials is not None or bool(((rows.sums == 0) | (rows.sums == 1)).all())
    return Counts(
        totals_by_cell(cells, rows.trials, shape), totals_by_cell(cells, rows.sums, shape), names,
        starts, ends, source, notes, None if are_coins else Amounts(rows.sums, cells, rows.numbers),
    )  # fmt: skip


def _read_rows(
    roles: Roles, separator: str | None, options: Options, notes: list[str]
) -> tuple[list[str], _Rows]:
    assert roles.arm is not None
    names, arms = _arms_of_rows(roles.arm, options)
    _note_names_alike(names, notes)
    mark = options.decimal
    if mark is None and options.reward is None:
        mark = mark_of_counts(roles.values, separator)
    mark = mark or find_decimal_mark(roles.values, separator, options, notes)
    reader = NumberReader(roles.values, mark, are_arms=False)
    wanted = None if options.columns is None else arms >= 0
    numbers = [reader.read(column, wanted) for column in roles.values]
    kept = _settle_gaps(roles.values, numbers, arms >= 0, options, notes)
    sums, trials = numbers if options.reward is None else (numbers[0], None)
    if trials is not None:
        _check_counts(roles.values, sums, trials, kept)
        kept &= trials > 0
    else:
        _refuse_status_codes(roles.values[0], sums[kept])
    reader.finish(notes)
    if not kept.any():
        raise ValueError("no row holds a trial")
    if len(idle := np.flatnonzero(np.bincount(arms[kept], minlength=len(names)) == 0)):
        notes.append(f"Left out {listed([quoted(names[k]) for k in idle])}, with no trial.")
    return names, _Rows(roles.arm.rows, roles.time, roles.clock, arms, sums, trials).only(kept)


def _roles(columns: list[Column], options: Options, notes: list[str]) -> Roles:
    """The values are the rewards, or the successes and the trials."""
    given = {
        name: pick(columns, wanted, name)
        for name in ("arm", "reward", "successes", "trials", "time")
        if (wanted := getattr(options, name)) is not None and wanted is not False
    }
    for name, column in given.items():
        if (first := next(other for other in given if given[other] is column)) != name:
            raise ValueError(f"{column} is given twice, in {option(first)} and {option(name)}")
    free = [column for column in columns if column not in given.values()]
    roles = Roles(given.pop("time", None), arm=given.pop("arm"), values=list(given.values()))
    if options.reward is None:
        notes.append(
            f"The rows are counts: {roles.arm} names the arms, and {roles.values[0]} has the "
            f"successes out of {roles.values[1]}."
        )
    else:
        notes.append(
            f"The rows are a log: {roles.arm} names the arm that was played, and "
            f"{roles.values[0]} has its reward."
        )
    times = find_time(free, columns[0], roles, options)
    if unused := [str(column) for column in free if column not in times]:
        notes.append(f"Left out {listed(unused)}.")
    columns.clear()
    return roles


def _in_natural_order(name: str) -> tuple[str, str]:
    """So that item 9 comes before item 10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(30), name.casefold()), name


def _arms_of_rows(arm: Column, options: Options) -> tuple[list[str], Integers]:
    """The names, in an order that the rows' does not affect, and each row's arm or else -1."""
    # The first block shows a column of request numbers before it can fill the memory.
    for part in (next(arm.pieces()), arm) if options.columns is None else ():
        if len(part.labels[1]) > MOST_ARMS:
            raise ValueError(
                f"{arm} names more than {MOST_ARMS:,} arms, which is the limit. Check "
                f"{option('arm')}, or choose some with {option('columns')}"
            )
    codes, labels = arm.labels[0], arm.labels[1].tolist()
    if "" in labels:
        raise arm.blank(codes == labels.index(""), "names no arm")
    if options.columns is None:
        names = sorted(labels, key=_in_natural_order)
    else:
        names = list(map(str, options.columns))
    arms = np.full(len(labels), -1, np.int32)
    arms[places_of(names, labels, str(arm))] = np.arange(len(names))
    return names, arms[codes]


def _note_names_alike(names: list[str], notes: list[str]) -> None:
    """Identifiers may differ by their case alone, so such names are not merged."""
    plain = pd.Series(names).str.normalize("NFKC").str.casefold()
    are_alike = plain.str.replace(r"\.0*$", "", regex=True).duplicated(keep=False)
    if alike := list(map(quoted, itertools.compress(names, are_alike))):
        notes.append(f"{listed(alike)} are separate arms. If some are one, write its name one way.")


def _settle_gaps(
    columns: list[Column], numbers: list[Floats], kept: Booleans, options: Options, notes: list[str]
) -> Booleans:
    """The rows to keep. Gaps that count as 0 are filled in place."""
    gaps = np.isnan(numbers).any(axis=0) & kept
    if not (count := int(gaps.sum())):
        options.refuse("no value is missing, and arms that were not played need none", "missing")
    elif options.missing == "drop":
        notes.append(f"Left out {counted(count, 'row')} with a missing value.")
        return kept & ~gaps
    elif options.missing == "zero":
        notes.append(f"Counted what is missing in {counted(count, 'row')} as 0.")
        for own in numbers:
            np.nan_to_num(own, copy=False)
    else:
        index = int(gaps.argmax())
        raise columns[0 if np.isnan(numbers[0][index]) else 1].fault(
            index,
            f"is missing ({counted(count, 'such row')} in all). If a gap stands for a true 0, give "
            f"{option('missing', 'zero')}. If the outcome is unknown, leave out such rows with "
            f"{option('missing', 'drop')}",
        )
    return kept


def _check_counts(columns: list[Column], successes: Floats, trials: Floats, kept: Booleans) -> None:
    for column, own in zip(columns, (successes, trials), strict=True):
        if (faulty := kept & ((own < 0) | (own % 1 != 0) | (own > _MOST_TRIALS))).any():
            raise column.fault(
                int(faulty.argmax()),
                "is no count. Successes and trials are whole numbers from 0. Multiply a rate by "
                "its trials, and round it. Amounts need a log, with a row for each trial and "
                f"{option('reward')}",
            )
    if len(excess := np.flatnonzero(kept & (successes > trials))):
        advice = f"Mend it, or {columns[0].leave_out(excess)}"
        if not (kept & (successes < trials)).any():
            advice = f"Are {option('successes')} and {option('trials')} the wrong way round?"
        index = int(excess[0])
        raise columns[0].fault(index, f"is more than the {trials[index]:,.0f} trials. {advice}")


def _refuse_status_codes(column: Column, rewards: Floats) -> None:
    is_named = re.search("status|code", column.name, re.IGNORECASE)
    if is_named and (rewards == 200).any() and np.isin(rewards, range(100, 600)).all():
        raise ValueError(
            f"{column} holds HTTP status codes, and 503 is no larger a reward than 200. Add a "
            f"column with 1 for a success and 0 for a failure, and give it as {option('reward')}"
        )


def _moments(rows: _Rows, options: Options, notes: list[str]) -> Integers:
    """Each row's place in time. Rows whose order says nothing of time all get 0."""
    arms, rewards = rows.arms, rows.sums
    if rows.time is not None:
        return moments_of_rows(rows.time, rows.clock, arms, options, notes)
    options.refuse("there is no time column", "order", "date_format")
    if options.reward is None:
        reason = "so each arm's counts were added up"
    elif are_grouped(arms):
        reason = "and the rows are grouped by arm"
    elif len(rewards) > 20 and rewards.min() < rewards.max() and direction(rewards):
        reason = "and the rows are sorted by reward"
    else:
        notes.append("There is no time column, so the rows are taken to be in the order of time.")
        return np.arange(len(arms))
    notes.append(f"There is no time column, {reason}. If there is one, give {option('time')}.")
    return np.zeros(len(arms), np.int32)


def _periods(moments: Integers, trials: Floats | None) -> Integers:
    """Each row's period. It depends only on the traffic at each time, for a log as for counts."""
    traffic = np.bincount(moments, trials)
    places = np.arange(len(traffic))
    if np.count_nonzero(traffic) > MOST_PERIODS:
        places = ((traffic.cumsum() - traffic) * (MOST_PERIODS / traffic.sum())).astype(np.int32)
    is_used = np.bincount(places, traffic) > 0
    return (is_used.cumsum(dtype=np.int32) - 1)[places.clip(max=len(is_used) - 1)][moments]


def _are_arms(names: list[str], rows: _Rows, periods: Integers, notes: list[str]) -> Booleans:
    """False for a total. An arm may have half of the traffic, so its successes must add up too."""
    shape = len(names), int(periods.max()) + 1
    cells = rows.arms * shape[1] + periods
    both = [totals_by_cell(cells, own, shape) for own in (rows.trials, rows.sums)]
    kept = arms_without_totals(names, np.stack(both, axis=2).reshape(len(names), -1), notes)
    return np.isin(np.arange(len(names)), kept)


def _labels(rows: _Rows, moments: Integers, periods: Integers) -> tuple[list[str], list[str]]:
    """The first and the last time of each period."""
    count = int(periods.max()) + 1
    first, last = np.full(count, moments.max()), np.zeros(count, moments.dtype)
    np.minimum.at(first, periods, moments)
    np.maximum.at(last, periods, moments)
    row_of = np.empty(int(moments.max()) + 1, np.int32)
    row_of[moments] = np.arange(len(moments), dtype=np.int32)
    indexes = row_of[np.concatenate([first, last])]
    if rows.time is None:
        labels = [f"row {row}" for row in rows.numbers[indexes if last.any() else [0, -1]]]
    else:
        parts = [column.cells_at(indexes) for column in (rows.time, rows.clock) if column]
        labels = list(map(" ".join, zip(*parts, strict=True)))
    return labels[:count], labels[count:]
