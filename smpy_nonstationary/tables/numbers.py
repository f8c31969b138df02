"""Numbers as people write them: either decimal mark, thousands, percent and currency signs."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from ..utils.arrays import Booleans, Floats
from .column import Column
from .options import Options, listed, option, quoted

_CURRENCIES = "$€£¥₹"
_TRUTH = {"true": 1.0, "false": 0.0}
#: A log's rewards may also be these. Among a table's columns they would be remarks.
OUTCOMES = {
    word: value
    for value, words in (
        (1.0, "yes y t ok wahr ja vrai oui verdadero sí"),
        (1.0, "success successful succeeded approved accepted paid converted clicked won passed"),
        (0.0, "no n f error timeout falsch nein faux non falso"),
        (
            0.0,
            "failure fail failed unsuccessful declined rejected denied unpaid lost",
        ),
    )
    for word in words.split()
}
_MISSING = re.compile(r"|n/?a|n\.a\.|nan|null|none|<na>|[-–—.?]+|#[\w/]+[!?]?", re.IGNORECASE)
_PLAIN = {mark: re.compile(rf"[^0-9eE+\-\n{mark}]") for mark in ".,"}


def _grammar(mark: str) -> re.Pattern[str]:
    group = "," if mark == "." else "."
    whole = (
        rf"[1-9]\d{{0,2}}(?:[{group} '’]\d{{3}})+|[1-9]\d?(?:[{group}]\d\d)+[{group}]\d{{3}}|\d+"
    )
    digits = rf"(?:(?:{whole})(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][-+]?\d+)?"
    currency = f"(?:[{_CURRENCIES}] ?)?"
    return re.compile(
        rf"(?P<before>\(?[-+−–]?{currency}[-+−–]?)(?P<digits>{digits})"
        rf"(?P<after> ?[%{_CURRENCIES}]?[-)]?)"
    )


_GRAMMARS = {mark: _grammar(mark) for mark in ".,"}
_TO_PYTHON = {".": str.maketrans("", "", ", '’"), ",": str.maketrans(",", ".", ". '’")}
_SIGNS = {"": 1.0, "+": 1.0, "-|": -1.0, "|-": -1.0, "(|)": -1.0}
_LIKE_A_NUMBER = re.compile(
    rf"^(?:[-+−–({_CURRENCIES} ]*[.,]?\d[\d.,'’ ]*(?:e[-+]?\d+)?[-) %{_CURRENCIES}]*|true|false)$",
    re.IGNORECASE | re.MULTILINE,
)


def is_number(cell: str) -> bool:
    """Under either decimal mark."""
    cell = " ".join(cell.split())
    return cell.lower() in _TRUTH or any(rule.fullmatch(cell) for rule in _GRAMMARS.values())


def is_missing(cell: str) -> bool:
    return bool(_MISSING.fullmatch(cell))


def has_numbers(column: Column) -> bool:
    """Even one: a column is never dropped as text because some of its cells are."""
    return column.find(_LIKE_A_NUMBER) is not None


def find_decimal_mark(
    columns: Sequence[Column], separator: str | None, options: Options, notes: list[str]
) -> str:
    """The first cell that only one mark can explain decides. Every other cell must agree."""
    if options.decimal:
        return options.decimal
    doubtful: tuple[Column, int] | None = None
    # A workbook's own numbers have a point, which says nothing about those typed as text.
    marks = "," if separator is None else ".,"
    for column in columns:
        for start, block in column.parts():
            cells = block.split("\n") if any(mark in block for mark in marks) else []
            for index, cell in enumerate(cells, start):
                if not any(mark in cell for mark in marks):
                    continue
                fits = [mark for mark, rule in _GRAMMARS.items() if rule.fullmatch(cell)]
                if len(fits) == 1 and separator is not None:
                    if fits == [","]:
                        notes.append(f"The decimal mark is a comma, as in {quoted(cell)}.")
                    return fits[0]
                if fits and not doubtful and (separator != "," or "," in cell):
                    doubtful = column, index
    if doubtful:
        raise doubtful[0].fault(
            doubtful[1],
            "leaves the decimal mark in doubt. "
            f"Say which it is: {option('decimal', '.')} or {option('decimal', ',')}",
        )
    return "."


def mark_of_counts(columns: Sequence[Column], separator: str | None) -> str | None:
    """Counts are whole, so 1,234 leaves no doubt if all of them are grouped that way."""

    def has(pattern: str) -> bool:
        return any(c.find(re.compile(pattern, re.MULTILINE)) is not None for c in columns)

    for group, mark in (",.", ".,") if separator else (",.",):
        grouped = rf"0|[1-9]\d{{0,2}}(?:[{group}]\d{{3}})*"
        is_grouped = has(rf"\d[{group}]") and not has(rf"^(?!(?:{grouped})$).*\d")
        if is_grouped and has(rf"\d$(?<![{group}]000)"):  # or all may have three decimals
            return mark
    return None


def plain_numbers(block: str, mark: str = ".") -> Floats | None:
    """The quick way, for cells that hold nothing but a number. None if any holds more."""
    if _PLAIN[mark].search(block):
        return None
    try:
        return np.array(block.replace(mark, ".").split("\n"), dtype=np.float64)
    except ValueError:
        return None


class NumberReader:
    """Reads the columns of one table, and sees that their units agree."""

    def __init__(self, columns: Sequence[Column], mark: str, are_arms: bool = True) -> None:
        self._columns, self._mark, self._are_arms = columns, mark, are_arms
        #: For each unit, the first cell that has it. "" is none; a zero needs none.
        self._units: dict[str, tuple[Column, int]] = {}
        self._remarks: dict[str, str] = {}

    def read(self, column: Column, wanted: Booleans | None = None) -> Floats:
        """NaN for a missing cell, and for one that is not `wanted`."""
        parts = []
        for start, block in column.parts():
            if wanted is not None:
                cells = zip(block.split("\n"), wanted[start:], strict=False)
                block = "\n".join(cell if is_wanted else "" for cell, is_wanted in cells)
            parts.append(self._block(column, start, block))
        values = np.concatenate(parts)
        if (huge := np.abs(values) > 1e100).any():  # their squares must stay finite
            raise self._refusal(column, int(huge.argmax()), "is too large, above 1e100")
        return values

    def _block(self, column: Column, start: int, block: str) -> Floats:
        values, unit = plain_numbers(block, self._mark), ""
        if values is None and block.count("%") == (block + "\n").count("%\n"):
            # As an exponent, so that 7.1% is the very float that 0.071 is.
            scaled = block.replace(" %", "%").replace("%", "e-2")
            if block.count("%") == block.count("\n") + 1:
                values, unit = plain_numbers(scaled, self._mark), "%"
        if values is None:
            # Each distinct cell is read once: a log may hold millions of TRUE and FALSE.
            codes, cells = pd.factorize(np.array(block.split("\n"), dtype=object))
            firsts = (start + np.unique(codes, return_index=True)[1]).tolist()
            distinct = [self._cell(column, *first) for first in zip(firsts, cells, strict=True)]
            return np.array(distinct)[codes]
        if values.any():
            self._units.setdefault(unit, (column, start + int((values != 0).argmax())))
        return values

    def _cell(self, column: Column, index: int, cell: str) -> float:
        found = _GRAMMARS[self._mark].fullmatch(cell)
        if found is None:
            if cell.lower() in _TRUTH:
                self._remarks["truth"] = "TRUE is 1 and FALSE is 0."
                return _TRUTH[cell.lower()]
            if not self._are_arms and (outcome := OUTCOMES.get(cell.lower())) is not None:
                self._remarks[cell.lower()] = f"{quoted(cell)} is {outcome:g}."
                return outcome
            if is_missing(cell):
                return np.nan
            if is_number(cell):
                other = "," if self._mark == "." else "."
                raise column.fault(
                    index,
                    f"is not a number if the decimal mark is {self._mark!r}. "
                    f"Mend the cell, or give {option('decimal', other)}",
                )
            words = "" if self._are_arms else ", nor a word such as true, false, yes or no"
            raise self._refusal(column, index, f"is not a number{words}")
        before, written, after = found.groups()
        digits = written.translate(_TO_PYTHON[self._mark])
        value, unit = float(digits), ""
        if len(digits) < len(written) and "groups" not in self._remarks:
            self._remarks["groups"] = f"Digits are grouped: {quoted(written)} is {digits}."
        if before or after:
            around = re.sub("[−–]", "-", f"{before}|{after}").replace(" ", "")
            unit = re.sub(r"[-+()|]", "", around)
            signs = around.replace(unit, "")
            sign = _SIGNS.get(signs if signs in _SIGNS else signs.strip("|"))
            if sign is None or len(unit) > 1:
                raise self._refusal(column, index, "is not a number")
            if signs in ("|-", "(|)") and signs not in self._remarks:
                self._remarks[signs] = f"Cells like {quoted(cell)} are negative."
            if unit == "%":
                value = value / 100 if "e" in digits.lower() else float(f"{digits}e-2")
            value *= sign
        if value:
            self._units.setdefault(unit, (column, index))
        return value

    def _refusal(self, column: Column, index: int, complaint: str) -> ValueError:
        row = [other.cell(index) for other in self._columns]
        is_words = len(row) > 1 and not any(is_number(cell) or is_missing(cell) for cell in row)
        if index and is_words and len(set(row)) > 1 and row != [c.title for c in self._columns]:
            return column.fault(index, f"{complaint}, and seems to head another table. Keep one")
        advice = f"Mend the cell, or {column.leave_out([index])}"
        advice += f", or choose the arms with {option('columns')}" * self._are_arms
        if (
            index == 0
            and column.title is None
            and all(c.isdecimal() or not is_number(c) for c in row)
        ):
            advice += f". If this row names the arms, give {option('header', int(column.rows[0]))}"
        return column.fault(index, f"{complaint}. {advice}")

    def finish(self, notes: list[str]) -> None:
        # A missing currency sign changes no value. A missing percent sign does.
        units = [unit for unit in self._units if unit or "%" in self._units]
        if len(units) > 1:
            (first, at), (second, index) = (self._units[unit] for unit in units[:2])
            raise second.fault(
                index,
                f"is not in the unit of {quoted(first.cell(at))} ({first.place(at)}). Write "
                f"them alike, or choose arms of one unit with {option('columns')}",
            )
        if units == ["%"]:
            notes.append("Percentages are fractions: 5% is 0.05.")
        elif units:
            notes.append(f"The currency sign {listed(units)} was dropped.")
        notes.extend(self._remarks.values())
