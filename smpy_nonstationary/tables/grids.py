"""Arranges a wide, a long or a transposed table as a `Table`, or says why it cannot."""

import collections
import re
from dataclasses import replace

import numpy as np
import pandas as pd

from ..utils.arrays import Floats, Integers
from ..utils.ram import check_fits
from .column import Column, arms_of_rows, as_text, given_columns, keep_rows, pick, places_of
from .numbers import has_numbers, known_numbers, parse_numbers, read_numbers
from .options import Options, listed, option, quoted
from .table import Table
from .timeline import Timeline, are_grouped, find_time, moments_of_rows, read_timeline
from .times import YEAR, direction, holds_dates, is_date, is_time_name
from .totals import arms_that_are_no_totals, refuse_total_row

_ENOUGH_ROWS = 8  # for a column not to rise, or to be whole, by chance
_FORMS = """Say what the file is, with the columns' names or their positions from 1:
    a log, a row for each decision:    --arm NAME --reward NAME
    counts of trials and successes:    --arm NAME --successes NAME --trials NAME
    a table of every arm's values:     --columns NAME NAME ..., or if long, --arm NAME --value NAME
--time NAME names the time. From Python these are keywords, as in arm="NAME"."""


def table_of_columns(columns: list[Column], options: Options) -> Table:
    """A table whose missing values are still NaN."""
    if options.transpose:
        time, arms = _turned(columns, options)
        return _wide(arms, read_timeline([time], [time, *arms], options), options)
    given = given_columns(columns, options)
    naming, values = ([c for c in given if given[c] == name] for name in ("arm", "value"))
    is_long = bool(naming or values)
    chosen = [c for c in columns if c.name in (options.columns or []) and not is_long]
    free = [column for column in columns if column not in given and column not in chosen]
    times = find_time(free, given, options)
    if not is_long and options.columns is None and options.transpose is None:
        _refuse_transposed(columns, times)
    line = read_timeline(times, columns, options) if times else _labelled(free, columns, options)
    rest = [column for column in free if column not in times and not holds_dates(column)]
    numbers = [column for column in rest if has_numbers(column) and not column.is_index]
    naming, values = naming or list(filter(_names_arms, rest)), values or numbers
    # Successes without their trials would favour the arm with the most traffic.
    for other in numbers if options.value is not None and options.columns is None else ():
        both = np.nan_to_num([parse_numbers(column)[0] for column in (values[0], other)])
        if not (both % 1).any() and both[0].max() > 1 and (both[0] <= both[1]).all():
            raise _no_table(f"{values[0]} may count successes (if not, add --columns)", columns)
    if line and len(naming) == len(values) == 1 and not chosen:
        return _long(naming[0], values[0], line, columns, options)
    if is_long:
        raise _no_table("a long table needs one time, one arm and one value in each row", columns)
    arms = [pick(columns, key, "columns") for key in options.columns or []] or numbers
    if options.columns is None and (finding := _against_wide(arms, naming, line, options)):
        raise _no_table(finding, columns)
    if unused := [c for c in columns if c not in arms and not (line and c in line.columns)]:
        options.note(f"Left out {listed(unused)}.")
    return _wide(arms, line, options)


def _names_arms(column: Column) -> bool:
    """Whether the column could name arms: it is text, mostly filled, and its labels repeat."""
    if has_numbers(column) or is_time_name(column.title):
        return False
    labels, rows = set(column.labels[1]) - {""}, len(column.cells)
    return 1 < len(labels) <= 0.7 * rows and 2 * column.cells.count() > rows


def _labelled(free: list[Column], columns: list[Column], options: Options) -> Timeline | None:
    """With no time, an index or a first column of text labels the steps, and marks any totals."""
    labels = [c for c in free if c.is_index or (c.position == 1 and not has_numbers(c))]
    if not (labels := [c for c in labels if c.sample and not _names_arms(c)][:1]):
        options.refuse("the table has no time column", "order", "date_format")
        options.note("There is no time column: the rows keep their order.")
        return None
    if not (has_numbers(labels[0]) or options.order or options.date_format):
        options = replace(options, order="file")
    line = read_timeline(labels, columns, options)
    if options.order is None and direction(line.keys) < 1 and pd.Series(line.keys).is_unique:
        ways = f"If it tells the time, give {option('order', 'time')}. If the earliest row is first"
        raise ValueError(f"{labels[0]} is out of order. {ways}, give {option('order', 'file')}")
    return line


def _against_wide(
    arms: list[Column], naming: list[Column], line: Timeline | None, options: Options
) -> str | None:
    """A reason, found in the values, to doubt that the file is a wide table. None if it is one."""
    if naming or not arms:
        return f"{naming[0]} repeats its labels" if naming else "no column holds an arm's numbers"
    kinds, counts = {}, {}
    # A sample of the rows, unevenly spaced so that it cannot follow a cycle in the file.
    some = np.unique(np.geomspace(1, len(arms[0].cells), 5000).round().astype(int)) - 1
    for arm in arms:
        values = known_numbers(replace(arm, cells=arm.cells.iloc[some]))
        distinct, is_whole = np.unique(values), (values == np.floor(values)).all()
        kind = "whole numbers" if is_whole else "fractions"
        if set(distinct) <= {0, 1}:
            kind = "0 and 1"
        if arm.title == "":
            return f"{arm} has numbers and no name, as when commas also mark the decimals"
        if kind == "whole numbers" and is_time_name(arm.title) and options.time is not False:
            return f"{arm} is named like a time, and is out of order"
        if len(values) >= _ENOUGH_ROWS and len(distinct) > 1:
            kinds[kind], counts[arm] = arm, len(distinct)
            if is_whole and direction(values) and len(distinct) == len(values):
                return f"{arm} only rises or only falls, as a time or an index does"
    if len(kinds) > 1:
        return " and ".join(f"{arm} holds {kind}" for kind, arm in kinds.items())
    if "whole numbers" in kinds and max(counts.values()) > 5 * min(counts.values()):
        return f"{min(counts, key=counts.__getitem__)} has far fewer values than another, as ids do"
    if line and line.layout and moments_of_rows(line, options).max() + 1 <= 0.6 * len(line.keys):
        return f"the times in {line.columns[0]} repeat"
    return None


def _no_table(finding: str, columns: list[Column]) -> ValueError:
    shown = [f"    {c}, such as {quoted(''.join(c.sample[:1]))}\n" for c in columns[:40]]
    return ValueError(f"not read as a table, since {finding}. It has:\n{''.join(shown)}{_FORMS}")


def _wide(arms: list[Column], line: Timeline | None, options: Options) -> Table:
    values = np.array(read_numbers(arms, options))
    uses = collections.Counter(arm.name for arm in arms)
    names = [a.name if uses[a.name] == 1 else f"{a.name} ({a.noun} {a.position})" for a in arms]
    order: slice | np.ndarray = slice(None)
    if line and line.layout is not None:
        order = moments_of_rows(line, options).argsort(kind="stable")
        order = slice(None, None, way) if (way := direction(line.keys)) else order
    else:
        refuse_total_row(values, arms[0], options)
    rows = [[arm.position] for arm in arms] if options.transpose else arms[0].cells.index[order]
    return _table(names, values[:, order], np.broadcast_to(rows, values.shape), arms, options)


def _long(
    arm: Column, value: Column, line: Timeline, columns: list[Column], options: Options
) -> Table:
    options.note(f"The table is long: {arm} names the arms, and {value} holds their values.")
    names, arms = arms_of_rows(arm, options)
    steps = np.unique(moments_of_rows(line, options, arms)[arms >= 0], return_inverse=True)[1]
    keep_rows(columns, arms >= 0)
    arms, shape = arms[arms >= 0], (len(names), steps.max() + 1)
    if (again := pd.Series(steps * len(names) + arms).duplicated()).any():
        raise _no_table(f"in {arm.fault(again.argmax(), 'has two rows at one time')}", columns)
    check_fits(24 * shape[0] * shape[1], "the table", f"Check {option('arm')} and {option('time')}")
    values, rows = np.full(shape, np.nan), np.zeros(shape, np.int64)
    values[arms, steps] = read_numbers([value], options)[0]
    rows[arms, steps] = value.cells.index
    return _table(names, values, rows, columns, options)


def _table(
    names: list[str], values: Floats, rows: Integers, columns: list[Column], options: Options
) -> Table:
    # Arms that take turns are a log's, and filling their gaps would favour the most played.
    given = ~np.isnan(values)
    lone = given[:, given.sum(axis=0) == 1].argmax(axis=0)
    take_turns = 2 * len(lone) > given.shape[1] and not are_grouped(lone)
    if take_turns and (options.missing != "previous" or np.isin(values[given], (0, 1)).all()):
        raise _no_table("most times have a value for one arm only", columns)
    if not (kept := arms_that_are_no_totals(names, values, options)).all():
        names, values, rows = [names[k] for k in np.flatnonzero(kept)], values[kept], rows[kept]
    return Table(np.ascontiguousarray(values), names, options.source, options.notes, rows)


def _has_time_above(column: Column) -> bool:
    has_year = re.search(rf"(?<!\d){YEAR}(\d{{4}})?\b", column.title or "")
    return bool(has_year) or is_date(column.name)


def _is_step(column: Column) -> bool:
    is_numeric = has_numbers(column) and not holds_dates(column) and not column.is_index
    return is_numeric or _has_time_above(column)


def _refuse_transposed(columns: list[Column], times: list[Column]) -> None:
    steps, rows = list(filter(_is_step, columns)), len(columns[0].cells)
    if any(c.position <= 1 or rows > len(steps) for c in times if holds_dates(c) or has_numbers(c)):
        return
    has_times = 2 * sum(map(_has_time_above, steps)) > len(steps) > 1
    has_names = not all(map(has_numbers, columns))
    if (has_times and has_names) or len(steps) > max(rows, 3):
        ways = f"If so, give {option('transpose', True)}. If not, give {option('transpose', False)}"
        raise ValueError(f"no time runs down its side, and each row seems to be an arm. {ways}")


def _turned(columns: list[Column], options: Options) -> tuple[Column, list[Column]]:
    """The header as the time, and each row as an arm."""
    options.refuse("in a transposed table, the header is the time", "time", "value")
    naming = [] if options.arm is None else [pick(columns, options.arm, "arm")]
    steps = [column for column in columns if column not in naming and _is_step(column)]
    if not steps or holds_dates(columns[0]):
        raise ValueError(f"its steps do not run across, so leave out {option('transpose', True)}")
    others = [column for column in columns if column not in steps]
    naming += sorted(others, key=lambda column: (has_numbers(column), -len(column.labels[1])))
    options.note(f"Each row is an arm{f', named in {naming[0]}' if naming else ''}.")
    cells = pd.DataFrame({step.position: step.cells.astype(object) for step in steps})
    names = naming[0].cells.map(as_text) if naming else {}
    arms = [Column(k, names.get(k), own, "row") for k, own in cells.iterrows()]
    if options.columns is not None:
        arms = [arms[k] for k in places_of(options.columns, [arm.name for arm in arms])]
    titles = [step.position if step.title is None else step.title for step in steps]
    return Column(0, "header", pd.Series(titles, cells.columns, object), noun="row"), arms
