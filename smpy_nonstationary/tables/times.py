"""Recognises dates and times, and turns them into numbers that can be sorted."""

import re
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..utils.arrays import Floats, Texts
from .column import Column
from .cycles import CENTURY, DAY, YEAR, direction, unroll
from .numbers import is_missing, plain_numbers
from .options import option

_MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:tember|t)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\.?"
)
_WEEKDAY = r"(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? "
CLOCK = r"\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?(?: ?[ap]m)?"
UTC = " UTC| GMT"
_DAY = (
    r"\d{4}[-/]\d\d?(?:[-/]\d\d?)?|\d{4}\.\d\d?\.\d\d?|\d\d?[-/]\d\d?[-/]\d{2,4}|\d\d?[-/]\d{4}"
    r"|\d\d?\. ?\d\d?\. ?(?:\d{4}|\d\d)|\d{4}[- ]?[qwm]\d\d?|q\d[- ]\d{4}"
    rf"|(?:\d{{1,4}}\.?[- /]?)?{_MONTH}[- /]?\d{{1,4}}(?:,? \d{{4}}|-\d\d)?|\d\d?\.?[- ]{_MONTH}"
)
_DATE = re.compile(rf"(?:{_WEEKDAY})?(?:{_DAY})(?:[t, ]+{CLOCK}.{{0,10}})?|{CLOCK}", re.I)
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
# 01/98 and 29/02 might be anything, so they are dates only if a format puts them in order.
_TWO_FIELDS = re.compile(r"\d\d?[-/]\d\d?|\d\d\.\d\d\.")
_TWO_FIELD_FORMATS = ("%m %y", "%y %m", "%d %m", "%m %d")
_YEAR = r"(?:1[89]|20)\d\d"
_YEAR_NAME = re.compile(r"\b(?:years?|yr|yy|[fc]y|jahr|année|año)(?![a-z])|^['’]\d", re.IGNORECASE)
#: From the shortest span of time to the longest. Dates come second.
_SPANS = {
    0: CLOCK,
    2: r"(?:\d{4}[- ]?)?(?:week|woche|semaine|semana|wk|k?w) ?\d\d?",
    3: rf"{_MONTH}(?:[- ]\d{{4}})?|\d{{4}}[-/m]\d\d?|\d\d?[-/]\d{{4}}",
    4: r"(?:\d{2,4}[- ]?)?(?:q|qtr|quarter) ?[1-4](?:[- ]'?\d{2,4})?",
    5: rf"(?:[fc]y ?)?{_YEAR}",
    1: rf"{_DATE.pattern}|(?:mon|tues?|wed(?:nes)?|thu(?:rs?)?|fri|sat(?:ur)?|sun)(?:day)?",
}
_TIME_LABEL = re.compile(
    rf"(?:{_TIME_WORDS}|[fc]y|yr)[-_ .=]?\d+|(?:.*\D)?{_YEAR}(?:[01]\d(?:[0-3]\d)?)?(?:\D.*)?"
    rf"|\d\d?/\d\d?|{_MONTH}\W.*",
    re.IGNORECASE,
)


def is_date(cell: str) -> bool:
    return bool(_DATE.fullmatch(cell))


def is_clock(cell: str) -> bool:
    return bool(re.fullmatch(CLOCK, cell, re.IGNORECASE))


def is_year(cell: str) -> bool:
    return bool(re.fullmatch(_YEAR, cell))


def span_of(cell: str) -> int | None:
    """0 for a time of day, 1 for a day and so on to 5 for a year. None for anything else."""
    return next((span for span, form in _SPANS.items() if re.fullmatch(form, cell, re.I)), None)


def is_time_label(cell: str) -> bool:
    """A date, or a label such as "Jan", "day 3" or "sales 2014"."""
    return span_of(cell) is not None or bool(_TIME_LABEL.fullmatch(cell))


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
    #: After how much the keys start again, as two-digit years do. None if they never do.
    period: float | None = None

    @property
    def is_calendar(self) -> bool:
        """Hours, days and week numbers may start again; dates with a year never do."""
        return self.layout is not None and bool(re.search("%Y|%y|ISO", self.layout))

    @property
    def lacks_century(self) -> bool:
        return self.period is not None and "%y" in (self.layout or "")


def _seconds(labels: Texts, layout: str) -> Floats:
    """Since 1970, and NaN for a label that does not fit."""
    moments = pd.to_datetime(labels, format=layout, errors="coerce", utc=True)
    return np.asarray((moments - pd.Timestamp("1970", tz="UTC")).total_seconds(), float)


def _dates(labels: Texts, layout: str) -> Reading:
    if re.search("%[YGcxs]", layout):
        return Reading(_seconds(labels, layout), layout)
    if "%y" in layout:
        return Reading(_seconds(labels, layout), layout, CENTURY)
    period = YEAR if re.search("%[mbBj]", layout) else None if "%d" in layout else DAY
    return Reading(_seconds("2000 " + labels, f"%Y {layout}"), layout, period)  # a leap year


def _date_readings(labels: Texts, layouts: tuple[str, ...], model: int = 0) -> list[Reading]:
    """One for each format that fits the label at `model`."""
    first = slice(model, model + 1)
    if re.search(UTC, labels[model]):
        labels = np.array(re.sub(rf"(?m)(?:{UTC})$", "", "\n".join(labels)).split("\n"), object)
    if re.match(r"\d{4}-\d\d-\d\d", labels[model]) and not np.isnan(
        _seconds(labels[first], "ISO8601")
    ):
        return [Reading(_seconds(labels, "ISO8601"), "ISO 8601")]
    parts = pd.Series(labels).str.extract(rf"(?i)^(?:{_WEEKDAY})?(.*?)(?:[t, ]*({CLOCK}))?$")
    # Spreadsheets leave out the clock at midnight. pandas' "mixed" format is six times slower.
    codes, clocks = pd.factorize("1970-01-01 " + parts[1].fillna("0:00").str.replace(",", "."))
    within_day = np.fmin.reduce([_seconds(clocks, layout) for layout in _CLOCK_FORMATS])[codes]
    days = parts[0].str.replace(rf"(?i){_MONTH}", lambda name: name[0][:3], regex=True)
    spaced = days.str.replace(_MARKS, " ", regex=True).to_numpy()
    readings = []
    for layout in layouts:
        if not np.isnan(_dates(spaced[first], layout).keys):
            marks = [*_MARKS.findall(days[model]), ""]
            written = "".join(map("".join, zip(layout.split(), marks, strict=False)))
            keys, _, period = _dates(spaced, layout)
            readings.append(Reading(keys + within_day, written, period))
    return readings


def _number_reading(column: Column) -> Reading | None:
    """Numbers, or labels such as "week 7", "2024-Q1" and "Q1 24"."""
    labels = column.labels[1]
    text = re.sub(r"(?im)^(q\d)[- ]'?(\d{4}|\d\d)$", r"\2\1", "\n".join(labels))
    first = text.partition("\n")[0]
    if found := re.fullmatch(r"(\d{4}|\d\d)[- ]?[qwm]\d\d?", first, re.IGNORECASE):
        pattern = rf"(?i)^(\d{{{len(found[1])}}})[- ]?[qwm](\d\d?)$"
        keys = pd.Series(text.split("\n")).str.extract(pattern).astype(float).to_numpy() @ [100, 1]
        if len(found[1]) == 2:
            return Reading(keys, "%y and a period", 100 * 100)
        return Reading(keys, "%Y and a period")
    keys = plain_numbers(text, "," if "," in text else ".")
    if keys is None and (prefix := re.fullmatch(r"(\D*)\d+(?:\.\d+)?", first)):
        pattern = rf"^{re.escape(prefix[1])}(\d+(?:\.\d+)?)$"
        keys = pd.Series(labels).str.extract(pattern)[0].astype(float).to_numpy()
    if keys is None:
        return None
    is_years = _YEAR_NAME.search(column.name) or _YEAR_NAME.search(first)
    # Years 1 to 99 may as well count from the start of a study, unless 99 meets 0.
    if is_years and np.isin(keys, range(100)).all() and _crosses_century(keys):
        return Reading(keys, "%y", 100)
    return Reading(keys)


def _crosses_century(years: Floats) -> bool:
    unrolled = None if direction(years) else unroll(years, 100)
    return unrolled is not None and bool(np.ptp(unrolled - years))


def _readings(column: Column, layout: str | None) -> list[Reading]:
    labels = column.labels[1]
    readings = []
    dated = [is_date(cell) or bool(re.fullmatch(_MONTH, cell, re.I)) for cell in labels[:50]]
    if dated[0] or 2 * sum(dated) > len(dated):
        readings = _date_readings(labels, _DAY_FORMATS, dated.index(True))
    elif _TWO_FIELDS.fullmatch(labels[0]) and not layout:
        whole = filter(_is_whole, _date_readings(labels, _TWO_FIELD_FORMATS))
        return [r for r in whole if (line := _unrolled(r)) and direction(line.keys)]
    if layout:  # it may leave out the weekday and the time of day
        return [r for r in readings if r.layout == layout] or [_dates(labels, layout)]
    return readings or list(filter(None, [_number_reading(column)]))


def _is_whole(reading: Reading) -> bool:
    return not np.isnan(reading.keys).any()


def _unrolled(reading: Reading) -> Reading | None:
    """None for two-digit years whose centuries cannot be told."""
    if reading.period is None or (direction(reading.keys) and not reading.lacks_century):
        return reading
    if (keys := unroll(reading.keys, reading.period)) is not None:
        return reading._replace(keys=keys)
    return reading if direction(reading.keys) or not reading.lacks_century else None


def read_times(
    column: Column, layout: str | None = None, goes_round: bool = True
) -> Reading | None:
    """None if the labels are not times that we know how to order. `layout` is the user's."""
    codes, labels = column.labels
    if (are_missing := np.array(list(map(is_missing, labels)))).any():
        raise column.blank(are_missing[codes], "gives no time")
    if not (readings := _readings(column, layout)):
        if holds_dates(column):
            raise _unreadable(column, Reading(np.full(len(labels), np.nan)))
        return None
    if not (whole := list(filter(_is_whole, readings))):
        raise _unreadable(column, min(readings, key=lambda reading: np.isnan(reading.keys).sum()))
    if goes_round and not (whole := list(filter(None, map(_unrolled, whole)))):
        raise column.fault(
            0,
            "has a year of two digits, and neither the order of the rows nor a gap in the years "
            "shows where they start. Write the years with four digits",
        )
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


def _unreadable(column: Column, best: Reading) -> ValueError:
    codes, labels = column.labels
    unread = np.isnan(best.keys)
    found = np.flatnonzero(unread[codes])
    keep = f"If the rows run from the earliest, keep their order with {option('order', 'file')}"
    if unread.all():
        return column.fault(
            0, f"is not a date in a known format. Give its {option('date_format')}. {keep}"
        )
    advice = "Mend the cell"
    # A date that is only written otherwise is a step. Any other label may be a subtotal's.
    spans = {span_of(label) for label in (*labels[unread][:100], labels[~unread][0])}
    are_times = len(spans) == 1 and None not in spans
    if len(found) == 1 or (not are_times and 2 * len(found) < len(codes)):
        advice += f", or {column.leave_out(found)}"
    if are_times and direction(best.keys[~unread]) > 0:
        advice += f". {keep}"
    return column.fault(int(found[0]), f"is not a time like the others. {advice}")
