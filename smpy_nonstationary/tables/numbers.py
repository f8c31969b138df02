"""Numbers as people write them: either decimal mark, grouped digits, percent and currency signs."""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

from ..utils.arrays import Booleans, Floats
from .column import Column, as_text
from .options import Options, option, quoted

LARGEST = 1e100  # so that squares stay finite
_UNITS = "%$€£¥₹"
_SPACES = " \xa0\u202f"
_MISSING = re.compile(r"|n/?a|n\.a\.|nan|null|none|<na>|[-–—.?]+|#[\w/]+[!?]?", re.IGNORECASE)
_WITH_A_UNIT = re.compile(r"(?:[A-Z]{3} |[A-Z]*\$|\W*) ?\d[\d.,' ]*\D{0,5}|-?[iI]nf")


def _grammar(mark: str, group: str) -> re.Pattern[str]:
    whole = rf"\d+|[1-9]\d?\d?(?:(?:[{group}]\d\d)*[{group}{_SPACES}'’]\d{{3}})+"
    digits = rf"(?:(?:{whole})(?:[{mark}]\d*)?|[{mark}]\d+)"
    unit = rf"[{_SPACES}]?[{_UNITS}]?[{_SPACES}]?"
    return re.compile(rf"\(?[-+−–]?{unit}[-−–]?{digits}(?:[eE][-+]?\d+|{unit}[-)]?)", re.ASCII)


_GRAMMARS = {".": _grammar(".", ","), ",": _grammar(",", ".")}


def is_number(cell: str) -> bool:
    """Whether the cell is a number under either decimal mark."""
    return any(_GRAMMARS[m].fullmatch(cell) for m in ".,") or cell.lower() in ("true", "false")


def is_missing(cell: str) -> bool:
    return bool(_MISSING.fullmatch(cell))


def has_numbers(column: Column) -> bool:
    """Faulty cells and units do not make a column text, since its arm would be lost silently."""
    cells = [cell for cell in column.sample if not is_missing(cell)]
    return not cells or any(is_number(cell) or _WITH_A_UNIT.fullmatch(cell) for cell in cells)


def marks_shown(cells: Iterable[str]) -> tuple[set[str], list[str]]:
    """The marks of the cells that only one mark explains, and the cells that either would."""
    marked = (cell for cell in cells if "." in cell or "," in cell)
    fits = {cell: [mark for mark in ".," if _GRAMMARS[mark].fullmatch(cell)] for cell in marked}
    doubtful = [cell for cell, marks in fits.items() if len(marks) == 2]
    return {marks[0] for marks in fits.values() if len(marks) == 1}, doubtful


def parse_numbers(column: Column, mark: str | None = None) -> tuple[Floats, dict[str, Booleans]]:
    """The values, with NaN for all else, and the cells in each unit. A zero needs no unit."""
    if column.cells.dtype.kind in "biuf":
        values = column.cells.to_numpy(float, na_value=np.nan)
        return values, {"": abs(values) > 0}
    mark = mark or max(marks_shown(column.sample)[0], default=".")
    codes, cells = pd.factorize(column.cells, use_na_sentinel=False)
    if not isinstance(cells.dtype, pd.StringDtype):  # typed numbers may stand among the text
        cells = [c if isinstance(c, str) else as_text(c).replace(".", mark) for c in cells]
    text = pd.Series(cells, dtype="string").fillna("").str.strip().str.lower()
    text = text.mask(text == "true", "1").mask(text == "false", "0")
    text = text.where(text.str.fullmatch(_GRAMMARS[mark].pattern), "nan")
    units = {unit: text.str.contains(unit, regex=False).to_numpy(bool) for unit in _UNITS}
    digits = text.str.rstrip("-").str.replace(rf"^[^\dn{mark}]+|[^-\dena{mark}]", "", regex=True)
    # As an exponent, so that 7.1% is the very float that 0.071 is.
    digits = digits.str.replace(mark, ".").mask(units["%"], lambda own: own + "e-2")
    values = np.where(text.str.contains(r"^\D*[-−–(]|-$"), -1, 1) * digits.to_numpy(float)
    units[""] = ~np.any(list(units.values()), axis=0)
    return values[codes], {u: (has & (abs(values) > 0))[codes] for u, has in units.items()}


def known_numbers(column: Column) -> Floats:
    values = parse_numbers(column)[0]
    return values[~np.isnan(values)]


def read_numbers(columns: list[Column], options: Options) -> list[Floats]:
    """NaN for a missing cell. The columns must agree on their decimal mark and their unit."""
    mark = options.decimal or _decimal_mark(columns, options)
    arrays, units = [], dict[str, tuple[Column, int]]()
    for column in columns:
        values, own = parse_numbers(column, mark)
        unread = column.cells.reset_index(drop=True)[np.isnan(values)]
        for index, cell in unread.drop_duplicates().items():
            if not is_missing(as_text(cell)):
                raise column.fault(index, _no_number(column, index, mark))
        if (huge := abs(values) > LARGEST).any():
            raise column.fault(huge.argmax(), f"is too large, above {LARGEST}. Mend the cell")
        arrays.append(values)
        units = {u: (column, int(has.argmax())) for u, has in own.items() if has.any()} | units
    # A missing currency sign changes no value. A missing percent sign does.
    signs = [unit for unit in units if unit or "%" in units]
    if len(signs) > 1 and options.trials is None:
        (column, index), (other, at) = units[signs[0]], units[signs[1]]
        advice = f"Write them alike, or choose arms of one unit with {option('columns')}"
        example = f"{quoted(other.texts([at])[0])} in {other}"
        raise column.fault(index, f"is not in the unit of {example}. {advice}")
    if mark == ",":
        options.note("The decimal mark is a comma.")
    if signs:
        options.note("5% is read as 0.05." if "%" in signs else "The currency sign was dropped.")
    return arrays


def _decimal_mark(columns: list[Column], options: Options) -> str:
    """A cell that only one mark explains decides. Counts are whole, so theirs group digits."""
    texts = [column for column in columns if column.cells.dtype.kind not in "biuf"]
    cells = {as_text(c): own for own in texts for c in own.cells.unique() if isinstance(c, str)}
    shown, doubtful = marks_shown(cells)
    if shown or not doubtful:
        return max(shown, default=".")
    if options.trials is not None and not all(cell.endswith("000") for cell in cells):
        return "." if "," in doubtful[0] else ","
    column, ways = cells[doubtful[0]], f"{option('decimal', '.')} or {option('decimal', ',')}"
    raise column.fault(column.where(doubtful[0])[0], f"could have either decimal mark: {ways}")


def _no_number(column: Column, index: int, mark: str) -> str:
    if is_number(column.texts([index])[0]):
        return f"is no number if the decimal mark is {mark!r}. Mend it, or give {option('decimal')}"
    if 2 * sum(map(is_number, column.sample)) < len(column.sample):
        return f"is text, or has a unit. Remove the unit, or list the arms in {option('columns')}"
    return f"is not a number. Mend it, or {column.leave_out([index])}"
