"""Recognises dates and times, and puts a table's steps in order."""

import contextlib
import itertools
import re
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..utils.arrays import Integers
from .column import Column
from .numbers import is_missing, plain_numbers
from .options import Options, counted, option, quoted

_MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\.?"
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

# With every separator written as a space.
_DAY_FORMATS = (
    *("%Y %m %d", "%d %m %Y", "%m %d %Y", "%d %m %y", "%m %d %y", "%y %m %d", "%Y %m", "%m %Y"),
    *(
        layout.replace("M", month)
        for layout in ("%d M %Y", "M %d %Y", "%Y M %d", "%d M %y", "%d M", "M %Y", "M %y", "M %d")
        for month in ("%b", "%B")
    ),
    *("%b", "%B", ""),
)
_CLOCK_FORMATS = ("", "%H:%M", "%H:%M:%S", "%H:%M:%S %f", "%I:%M %p", "%I:%M:%S %p")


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
    keys: NDArray[Any]
    #: The dates' format, as the file writes them, or None for numbers.
    layout: str | None = None

    @property
    def is_calendar(self) -> bool:
        """Hours, days and week numbers may start again; dates with a year never do."""
        return self.layout is not None and bool(re.search("%Y|%y|ISO", self.layout))


def _dates(labels: Any, layout: str) -> NDArray[Any]:
    moments = pd.to_datetime(labels, format=layout, errors="coerce", utc=True)
    return np.asarray(
        (moments - pd.Timestamp("2000-01-01", tz="UTC")).total_seconds(), float
    ).copy()


def _date_readings(labels: NDArray[Any]) -> list[Reading]:
    if re.match(r"\d{4}-\d\d-\d\d", labels[0]):
        iso = Reading(_dates(labels, "ISO8601"), "ISO 8601")
        if not np.isnan(iso.keys[0]):
            return [iso]
    text = re.sub(rf"(?im)^{_WEEKDAY}", "", "\n".join(labels))
    spaced = np.array(re.sub(r"[-/., ]+", " ", text).split("\n"), dtype=object)
    readings = []
    for day, clock in itertools.product(_DAY_FORMATS, _CLOCK_FORMATS):
        layout = f"{day} {clock}".strip()
        if (":" in spaced[0]) != bool(clock) or not layout or np.isnan(_dates(spaced[:1], layout)):
            continue
        keys = _dates(spaced, layout)
        if day and np.isnan(keys).any():  # spreadsheets leave out the clock at midnight
            for other in _CLOCK_FORMATS:
                if (gaps := np.isnan(keys)).any():
                    keys[gaps] = _dates(spaced[gaps], f"{day} {other}".strip())
        marks = iter(re.findall(r"[-/., ]+", text.partition("\n")[0]))
        readings.append(Reading(keys, re.sub(" ", lambda _, m=marks: next(m, " "), layout)))  # type: ignore[misc]
    return readings


def _number_reading(labels: NDArray[Any]) -> Reading | None:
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


def direction(keys: NDArray[Any]) -> int:
    """1 if the keys never fall, -1 if they fall and never rise, and otherwise 0."""
    moves = np.diff(keys)
    return 1 if (moves >= 0).all() else -1 if (moves <= 0).all() else 0


def read_times(column: Column, options: Options) -> Reading | None:
    """None if the labels are not times that we know how to order."""
    labels = column.labels[1]
    for label in itertools.compress(range(len(labels)), map(is_missing, labels)):
        raise _unreadable(column, label, "gives no time")
    readings = []
    if options.date_format:
        readings = [Reading(_dates(labels, options.date_format), options.date_format)]
    elif is_date(labels[0]) or re.fullmatch(_MONTH, labels[0], re.IGNORECASE):
        with contextlib.suppress(ValueError):
            readings = _date_readings(labels)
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
        f"{complaint}. Mend the cell, leave out the row with "
        f"{option('skip_rows', [int(column.rows[index])])}, give the {option('date_format')}, "
        f"or keep the file's order with {option('order', 'file')}",
    )


def order_of_rows(
    column: Column, clock: Column | None, options: Options, notes: list[str]
) -> Integers | slice:
    """The rows of a wide table from the earliest. `clock` holds the time of day, if apart."""
    reading = None if options.order == "file" else read_times(column, options)
    if reading is None:
        if options.order == "time":
            raise _unreadable(column, 0, "is not a time that can be sorted")
        notes.append(f"Time is {column}, which was not interpreted: rows keep the file's order.")
        return slice(None)
    keys = reading.keys[column.labels[0]]
    if clock and (hours := read_times(clock, Options())):
        day, hour = (np.unique(k, return_inverse=True)[1] for k in (keys, hours.keys))
        keys = day * len(hour) + hour[clock.labels[0]]
    repeats = len(keys) - len(np.unique(keys))
    order: Integers | slice = slice(None)
    remark = ""
    if direction(keys) < 0:
        order, remark = slice(None, None, -1), " The latest row came first, so rows were reversed."
    elif direction(keys) == 0:
        if options.order is None and (repeats or not reading.is_calendar):
            moves = np.sign(np.diff(keys))
            raise column.fault(
                1 + int((moves == (-1 if moves.sum() >= 0 else 1)).argmax()),
                f"is out of order. Sort the rows with {option('order', 'time')}, or keep them as "
                f"they are with {option('order', 'file')}. If this column is an arm, list the "
                f"arms in {option('columns')}",
            )
        order, remark = np.argsort(keys, kind="stable"), " Rows were out of order, and were sorted."
    if repeats:
        remark += f" {counted(repeats, 'row')} with an earlier row's time count as further steps."
    codes = column.labels[0][order]
    named = f"{column} with {clock}" if clock else str(column)
    notes.append(describe(named, column.labels[1][codes[[0, -1]]], reading) + remark)
    return order


def describe(column: str, ends: NDArray[Any], reading: Reading) -> str:
    layout = f" ({reading.layout})" if reading.layout else ""
    return f"Time is {column}{layout}, from {quoted(ends[0])} to {quoted(ends[1])}."
