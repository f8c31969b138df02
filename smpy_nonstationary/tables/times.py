"""Recognises dates and times, and puts a table's steps in order."""

import itertools
import re
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..utils.arrays import Floats, Integers, Texts
from .column import Column
from .numbers import is_missing, plain_numbers
from .options import Options, counted, option, quoted

_MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:tember|t)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\.?"
)
_WEEKDAY = r"(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? "
_CLOCK = r"\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?(?: ?[ap]m)?"
_DAY = (
    r"\d{4}[-/]\d\d?(?:[-/]\d\d?)?|\d{4}\.\d\d?\.\d\d?|\d\d?[-/]\d\d?[-/]\d{2,4}|\d\d?[-/]\d{4}"
    r"|\d\d?\. ?\d\d?\. ?(?:\d{4}|\d\d)|\d{4}[- ]?[qwm]\d\d?|q\d[- ]\d{4}"
    rf"|(?:\d{{1,4}}\.?[- /]?)?{_MONTH}[- /]?\d{{1,4}}(?:,? \d{{4}}|-\d\d)?|\d\d?\.?[- ]{_MONTH}"
)
_DATE = re.compile(rf"(?:{_WEEKDAY})?(?:{_DAY})(?:[t, ]+{_CLOCK}.{{0,10}})?|{_CLOCK}", re.I)
_TIME_WORDS = (
    "t|time|timestamp|ts|datetime|date|step|timestep|round|period|epoch|iteration|trial|seconds"
    "|minute|hour|day|weekday|week|month|quarter|year|datum|zeit|tag|woche|monat|jahr|jour|semaine"
    "|mois|année|fecha|día|semana|mes|año"
)
_TIME_NAME = re.compile(
    rf"(?:(?:unix|time|date|start|end|calendar)[ _])?(?:{_TIME_WORDS})s?"
    r"(?:[ _](?:no\.?|number|index|id|s|ms|utc|of[ _]\w+)| ?[(\[].*)?",
    re.IGNORECASE,
)
_INDEX_NAME = re.compile(r"index|idx|id|row|no\.?|nr\.?|#|unnamed: \d+(\.\d+)?|level_0", re.I)

# With every separator written as a space. pandas guesses no format for a two-digit year, for a
# month with no day or for a day with no year. The last is for a time of day with no date.
_DAY_FORMATS = (
    *("%Y %m %d", "%d %m %Y", "%m %d %Y", "%d %m %y", "%m %d %y", "%y %m %d", "%Y %m", "%m %Y"),
    *("%d %b %Y", "%b %d %Y", "%Y %b %d", "%d %b %y", "%d %b", "%b %Y", "%b %y", "%b %d", "%b", ""),
)
_CLOCK_FORMATS = ("ISO8601", "%Y-%m-%d %I:%M %p", "%Y-%m-%d %I:%M:%S %p")
_MARKS = re.compile(r"[-/., ]+")
OUT_OF_ORDER = (
    f"is out of order. Sort the rows with {option('order', 'time')}, "
    f"or keep them as they are with {option('order', 'file')}"
)


def is_date(cell: str) -> bool:
    return bool(_DATE.fullmatch(cell))


def is_clock(cell: str) -> bool:
    return bool(re.fullmatch(_CLOCK, cell, re.IGNORECASE))


def holds_dates(column: Column) -> bool:
    return 2 * sum(map(is_date, column.sample)) > len(column.sample)


def is_time_name(title: str | None) -> bool:
    return bool(_TIME_NAME.fullmatch(title or ""))


def is_index_name(title: str | None) -> bool:
    return bool(_INDEX_NAME.fullmatch(title or ""))


class Reading(NamedTuple):
    """One way to understand the distinct labels of a time column."""

    #: Numbers that grow with time; NaN where a label does not fit.
    keys: Floats
    #: The dates' format, without the time of day, or None for numbers.
    layout: str | None = None

    @property
    def is_calendar(self) -> bool:
        """Hours, days and week numbers may start again; dates with a year never do."""
        return self.layout is not None and bool(re.search("%Y|%y|ISO", self.layout))


def _seconds(labels: Texts, layout: str) -> Floats:
    """Since 1970, and NaN for a label that does not fit."""
    moments = pd.to_datetime(labels, format=layout, errors="coerce", utc=True)
    return np.asarray((moments - pd.Timestamp("1970", tz="UTC")).total_seconds(), float)


def _date_readings(labels: Texts) -> list[Reading]:
    """One for each format that fits the first label."""
    if re.match(r"\d{4}-\d\d-\d\d", labels[0]) and not np.isnan(_seconds(labels[:1], "ISO8601")):
        return [Reading(_seconds(labels, "ISO8601"), "ISO 8601")]
    parts = pd.Series(labels).str.extract(rf"(?i)^(?:{_WEEKDAY})?(.*?)(?:[t, ]*({_CLOCK}))?$")
    # Spreadsheets leave out the clock at midnight. pandas' "mixed" format is six times slower.
    codes, clocks = pd.factorize("1970-01-01 " + parts[1].fillna("0:00").str.replace(",", "."))
    within_day = np.fmin.reduce([_seconds(clocks, layout) for layout in _CLOCK_FORMATS])[codes]
    days = parts[0].str.replace(rf"(?i){_MONTH}", lambda name: name[0][:3], regex=True)
    spaced = days.str.replace(_MARKS, " ", regex=True).to_numpy()
    readings = []
    for layout in _DAY_FORMATS:
        year, code = ("", "") if "%y" in layout.lower() else ("2000 ", "%Y ")  # a leap year
        if not np.isnan(_seconds(year + spaced[:1], code + layout)):
            marks = [*_MARKS.findall(days[0]), ""]
            written = "".join(map("".join, zip(layout.split(), marks, strict=False)))
            readings.append(Reading(_seconds(year + spaced, code + layout) + within_day, written))
    return readings


def _number_reading(labels: Texts) -> Reading | None:
    """Numbers, or labels such as "week 7", "2024-Q1" and "Q1 2024"."""
    text = "\n".join(labels)
    for mark in ".,":
        if (numbers := plain_numbers(text, mark)) is not None:
            return Reading(numbers)
    text = re.sub(r"(?im)^(q\d)[- ](\d{4})$", r"\2\1", text)
    first = text.partition("\n")[0]
    if re.fullmatch(r"\d{4}[- ]?[qwm]\d\d?", first, re.IGNORECASE):
        parts = pd.Series(text.split("\n")).str.extract(r"(?i)^(\d{4})[- ]?[qwm](\d\d?)$")
        return Reading(parts.astype(float).to_numpy() @ np.array([100.0, 1.0]), "%Y and a period")
    if prefix := re.fullmatch(r"(\D*)\d+(?:\.\d+)?", first):
        pattern = rf"^{re.escape(prefix[1])}(\d+(?:\.\d+)?)$"
        return Reading(pd.Series(labels).str.extract(pattern)[0].astype(float).to_numpy())
    return None


def direction(keys: Floats) -> int:
    """1 if the keys never fall, -1 if they fall and never rise, and otherwise 0."""
    moves = np.diff(keys)
    return 1 if (moves >= 0).all() else -1 if (moves <= 0).all() else 0


def read_times(column: Column, options: Options) -> Reading | None:
    """None if the labels are not times that we know how to order."""
    labels = column.labels[1]
    for label in itertools.compress(range(len(labels)), map(is_missing, labels)):
        raise _unreadable(column, label, "gives no time")
    readings = []
    if is_date(labels[0]) or re.fullmatch(_MONTH, labels[0], re.IGNORECASE):
        readings = _date_readings(labels)
    if layout := options.date_format:  # it may leave out the weekday and the time of day
        chosen = [reading for reading in readings if reading.layout == layout]
        readings = chosen or [Reading(_seconds(labels, layout), layout)]
    if not readings and (numbers := _number_reading(labels)):
        readings = [numbers]
    if not readings:
        if holds_dates(column):
            raise _unreadable(column, 0, "is not a date in a known format")
        return None
    whole = [reading for reading in readings if not np.isnan(reading.keys).any()]
    if not whole:
        label = max(int(np.isnan(reading.keys).argmax()) for reading in readings)
        raise _unreadable(column, label, "is not a time like the others")
    # 01/02/2024 has two readings. Only the order matters, and a file is most likely in order.
    likely = [reading for reading in whole if direction(reading.keys)] or whole
    orders = [np.argsort(reading.keys, kind="stable") for reading in likely]
    for reading, order in zip(likely, orders, strict=True):
        if (differs := order != orders[0]).any():
            raise column.fault(
                column.first_with(int(order[differs.argmax()])),
                "can be read in two ways, which order the rows differently. Say which: "
                f"{option('date_format', likely[0].layout)} or "
                f"{option('date_format', reading.layout)}",
            )
    return likely[0]


def _unreadable(column: Column, label: int, complaint: str) -> ValueError:
    index = column.first_with(label)
    return column.fault(
        index,
        f"{complaint}. Mend the cell, leave out the row with {column.skipping(index)}, "
        f"give the {option('date_format')}, or keep the rows' order with {option('order', 'file')}",
    )


def times_to_sort_by(column: Column, options: Options, notes: list[str]) -> Reading | None:
    """None if the steps are to keep the file's order."""
    reading = None if options.order == "file" else read_times(column, options)
    if reading is None:
        if options.order == "time":
            raise _unreadable(column, 0, "is not a time that can be sorted")
        notes.append(f"Time is {column}, which was not interpreted: steps keep the file's order.")
    return reading


def order_of_rows(
    column: Column, clock: Column | None, options: Options, notes: list[str]
) -> Integers | slice:
    """The rows of a wide table from the earliest. `clock` holds the time of day, if apart."""
    if (reading := times_to_sort_by(column, options, notes)) is None:
        return slice(None)
    keys = reading.keys[column.labels[0]]
    if clock and (hours := read_times(clock, Options())):
        day, hour = (np.unique(k, return_inverse=True)[1] for k in (keys, hours.keys))
        keys = 1.0 * day * len(hour) + hour[clock.labels[0]]
    repeats = len(keys) - len(np.unique(keys))
    order: Integers | slice = slice(None)
    remark = ""
    if direction(keys) < 0:
        order, remark = slice(None, None, -1), " The latest row came first, so rows were reversed."
    elif direction(keys) == 0:
        if options.order is None and (repeats or not reading.is_calendar):
            moves = np.sign(np.diff(keys))
            first = 1 + int((moves == (-1 if moves.sum() >= 0 else 1)).argmax())
            or_arm = f"If this column is an arm, list the arms in {option('columns')}"
            raise column.fault(first, f"{OUT_OF_ORDER}. {or_arm}")
        order, remark = np.argsort(keys, kind="stable"), " Rows were out of order, and were sorted."
    if repeats:
        remark += f" {counted(repeats, 'row')} with an earlier row's time count as further steps."
    codes = column.labels[0][order]
    named = f"{column} with {clock}" if clock else str(column)
    notes.append(describe(named, column.labels[1][codes[[0, -1]]], reading) + remark)
    return order


def describe(column: str, ends: Texts, reading: Reading) -> str:
    layout = f" ({reading.layout})" if reading.layout else ""
    return f"Time is {column}{layout}, from {quoted(ends[0])} to {quoted(ends[1])}."
