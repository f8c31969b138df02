"""Turns dates, times of day and labels such as "week 7" into numbers that can be sorted.

A label is a time if it has the same words around its numbers as most of its column. The name of
a month counts as a number.
"""

import re

import numpy as np
import pandas as pd

from ..utils.arrays import Floats
from .column import Column, as_text
from .numbers import is_number, parse_numbers
from .options import option

YEAR = r"(?:1[89]|20)\d\d"
#: The layout of times that are mere numbers.
NUMBERS = "#"
DAY = 86_400.0
_TIME_WORD = (
    "t|time|timestamp|ts|datetime|date|step|timestep|round|period|epoch|iteration|trial|seconds"
    "|minute|hour|day|weekday|week|month|quarter|year|datum|zeit|woche|monat|jahr|jour|semaine"
    "|mois|année|fecha|día|semana|mes|año"
)
_TIME_NAME = re.compile(
    rf"(?i)(?:(?:unix|time|date|start|end|calendar)[ _])?(?:{_TIME_WORD})s?"
    rf"(?:[ _](?:no\.?|number|index|id|s|ms|utc|of[ _](?:{_TIME_WORD}))| ?[(\[].*)?"
)
_MONTH = (
    r"(?<![a-z])(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:tember|t)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)(?![a-z])"
)
_FIELD = re.compile(rf"\d+|{_MONTH}")
_FILLER = re.compile(
    r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\W+(?=\w)|(?<=\d)(?:st|nd|rd|th| \[.*|/\d{4}-.*)"
)
_CLOCK = r"(?:^|[ T:,_])(\d\d?:\d\d.*)"
_CLOCK_FIELDS = re.compile(
    r"(\d\d?):(\d\d)(?::(\d\d(?:[.,]\d+)?))? ?(?:([ap])\.?m\.?)? ?(?:z|utc|gmt)?"
    r"(?: ?([-+])(\d\d):?(\d\d)?)?(?: ?[a-z]{3,4})?"
)
_DATE = re.compile(
    rf"\d\d?[-/]\d\d?[-/]\d\d|(?:\d\d\.){{2}}\d\d|q?\d\d?\W+(?:\w+\W+)?{YEAR}(?: .*)?"
    rf"|{YEAR}\d+t\d.*|{YEAR}\W?\D\d\d?(?:\D\d\d?\D?(?: .*)?)?|[\d\W]*{_MONTH}[\d\W]*|:"
    rf"|(?:{_TIME_WORD}|[fc]y|q|k?w)\W?\d+(?:\W\d+)?"
)
#: What a label's numbers may be. A quarter is read as a month, and a week as a day of the year.
_LAYOUTS = (
    *("%Y %m %d", "%d %m %Y", "%m %d %Y", "%d %m %y", "%m %d %y", "%y %m %d", "%Y %m", "%m %Y"),
    *("%d %b %Y", "%b %d %Y", "%Y %b %d", "%d %b %y", "%b %d %y", "%b %Y", "%Y %b", "%b %y"),
    *("%Y %j", "%j %Y", "%m %y", "%y %m", "%d %m", "%m %d", "%d %b", "%b %d", "%b", "%Y", ""),
)


def is_time_name(title: str | None) -> bool:
    return bool(_TIME_NAME.fullmatch(title or ""))


def is_date(cell: str) -> bool:
    """Whether the cell can only be a time. "01.2024" does, and "11.2024" is a number."""
    is_dotted = re.match(r"0\d\.", cell)
    return bool((is_dotted or not is_number(cell)) and _DATE.fullmatch(_day(cell)))


def holds_dates(column: Column) -> bool:
    return 2 * sum(map(is_date, column.sample)) > len(column.sample)


def direction(keys: Floats) -> int:
    """1 if the keys never fall, -1 if they fall and never rise, and otherwise 0."""
    return 1 if (keys[1:] >= keys[:-1]).all() else -1 if (keys[1:] <= keys[:-1]).all() else 0


def _day(label: str) -> str:
    """A label without its weekday and its time of day, or ":" if it is only a time of day."""
    day = _FILLER.sub("", re.sub(_CLOCK, ":", label).lower())
    return day.strip(" ,:") or day


def _time_of_day(label: str) -> float:
    """In seconds, and in UTC.

    >>> _time_of_day("1:00 PM +01:00"), _time_of_day("1 Jan")
    (43200.0, 0.0)
    """
    if not (found := _CLOCK_FIELDS.fullmatch(label.lower())):
        return np.nan if ":" in label else 0.0
    hour, minute, second, half, sign, hours_ahead, minutes_ahead = found.groups("0")
    hours = int(hour) if half == "0" else int(hour) % 12 + 12 * (half == "p")
    minutes = int(minute) - int(f"{sign}1") * (60 * int(hours_ahead) + int(minutes_ahead))
    return 3600 * hours + 60 * minutes + float(second.replace(",", "."))


def read_times(column: Column, date_format: str | None = None) -> tuple[Floats, str] | None:
    """A key for each row, NaN where it has no time, and the layout. None if most have none."""
    cells, sample = column.cells, column.sample
    if cells.dtype.kind == "M":
        return _seconds(cells, None), "%Y %m %d"
    if date_format and not np.isnan(_seconds(pd.Series(sample), date_format)).all():
        return _seconds(cells.map(as_text), date_format), date_format
    if not date_format and 2 * sum(map(is_number, sample)) > len(sample):
        if not any(map(is_date, sample)):
            return parse_numbers(column)[0], NUMBERS
    elif not date_format and not np.isnan(_seconds(pd.Series(sample), "ISO8601")).any():
        keys = _seconds(cells, "ISO8601")  # it would take the subtotal "2024-01" for a day
        if not np.isnan(keys).any() and cells.astype(str).str.len().min() >= 10:
            return keys, "%Y %m %d"
    return _read_labels(column, date_format)


def _seconds(cells: pd.Series, date_format: str | None) -> Floats:
    # pandas makes a string object of every cell, and those of a long log would fill the memory.
    blocks = (cells.iloc[k : k + 2**18] for k in range(0, len(cells) or 1, 2**18))
    times = (pd.to_datetime(own, errors="coerce", format=date_format, utc=True) for own in blocks)
    moments = pd.DatetimeIndex(pd.concat(times)).tz_localize(None).to_numpy()
    return (moments - np.datetime64(0, "s")) / np.timedelta64(1, "s")


def _read_labels(column: Column, date_format: str | None) -> tuple[Floats, str] | None:
    cells = column.cells
    if not isinstance(cells.dtype, pd.StringDtype):
        cells = cells.map(as_text).astype("string")
    codes, labels = pd.factorize(cells.fillna("").str.replace(_CLOCK, ":", regex=True))
    days, seconds = [_day(as_text(label)) for label in labels], np.zeros(len(cells))
    if any(":" in label for label in labels):
        clocks = cells.fillna("").str.replace(rf"^.*?{_CLOCK}", r"\1", regex=True)
        places, labels = pd.factorize(clocks)
        seconds = np.array([_time_of_day(as_text(label)) for label in labels.tolist()])[places]
    words = pd.Series([re.sub(r"[^\w#]", "", _FIELD.sub("#", day)) or day for day in days])
    fields = (" ".join(f if f.isdigit() else f[:3] for f in _FIELD.findall(day)) for day in days)
    usual = words.iloc[codes[:: len(codes) // 1000 + 1]].mode()[0]
    numbers = pd.Series(fields, dtype=object).where((words == usual) & words.str.contains("#|:"))
    fitting = [layout for layout in _LAYOUTS if layout.count("%") == usual.count("#")] or [""]
    layouts = [" ".join(re.findall("%[dmbYy]", date_format))] if date_format else fitting
    # Labels with no year are read in a leap year, which has every day.
    readings = {f: _seconds(numbers, f) for f in layouts if "%y" in f.lower()}
    readings |= {f: _seconds("2000 " + numbers, f"%Y {f}") for f in layouts if f not in readings}
    if usual.count("#") == 1 and not date_format:
        readings = {NUMBERS: pd.to_numeric(numbers, errors="coerce").to_numpy(float)} | readings
    fewest = min(np.isnan(own).sum() for own in readings.values())
    readings = {layout: own for layout, own in readings.items() if np.isnan(own).sum() == fewest}
    # Cyclic time labels are read in the way that makes them move steadily, if there is one.
    lines = {layout: unrolled(own, layout) for layout, own in readings.items()}
    steady = [f for f, own in lines.items() if "%Y" in f or direction(own[~np.isnan(own)])]
    layout, *rivals = steady or lines
    if np.isnan(keys := readings[layout][codes] + seconds).mean() >= 0.5:
        return None
    for rival in rivals:
        if not np.array_equal(lines[layout].argsort(), lines[rival].argsort()):
            ways = " or ".join(option("date_format", f.replace(" ", "/")) for f in (layout, rival))
            raise column.fault(0, f"starts dates with two readings, in two orders. Give {ways}")
    return keys, layout


def unrolled(keys: Floats, layout: str, is_strict: bool = False) -> Floats:
    """Keeps the order of cyclic times: two-digit years, and times with no year or no date."""
    period = DAY * (36_525 if "%y" in layout else 366 if re.search("%[mbBd]", layout) else 1)
    span = np.fmax.reduce(keys) - np.fmin.reduce(keys)
    if "%Y" in layout or layout == NUMBERS or not span > period / 2:
        return keys
    codes, distinct = pd.factorize(keys)
    line = distinct + period * np.round((np.unwrap(distinct, period=period) - distinct) / period)
    if direction(line) or np.ptp(line) < period / 2:
        return np.append(line, np.nan)[codes]
    if is_strict and "%y" in layout:
        raise ValueError("the dates are out of order and show no century. Write the years in full")
    return keys
