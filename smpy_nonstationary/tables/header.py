"""Finds the table within a sheet: its header, under any titles."""

import re

import pandas as pd

from .column import Column, keep_rows
from .numbers import is_missing, is_number
from .options import Options, listed, option, quoted
from .times import YEAR, direction, is_date, is_time_name

HEAD_ROWS = 200
Titles = list[str] | list[None]


def kind_of(cell: str) -> str:
    if is_missing(cell):
        return ""
    return "number" if is_number(cell) else "date" if is_date(cell) else "text"


def _show(number: int, cells: list[str]) -> str:
    return f"row {number} ({quoted(', '.join(filter(None, cells)))})"


def find_header(head: list[list[str]], options: Options) -> tuple[Titles, int]:
    """The titles, and the number of the first row of data. `head` has the first rows."""
    rows = {k: r for k, r in enumerate(head, 1) if any(r) and k not in (options.skip_rows or [])}
    if not rows:
        raise ValueError("the file is empty")
    header = _header(rows, options) if options.header is None else options.header
    if header and header not in rows:
        raise ValueError(f"{option('header', header)} names a row that is empty or skipped")
    if around := [_show(k, rows[k]) for k in rows if k < header]:
        options.note(f"Skipped {listed(around, 3)}, above the header.")
    if not header:
        return [None] * len(head[0]), 1
    titles, below = rows[header], [rows[k] for k in rows if k > header]
    if not below:
        raise ValueError(f"the table has no rows of data, only {_show(header, titles)}")
    if all(titles[:-1]) and not titles[-1] and all(cells[-1] for cells in below):
        advice = "If it is that of R's row labels, start the header with a separator"
        raise ValueError(f"the header lacks a name. {advice}. If not, name the last column")
    return titles, header + 1


def _header(rows: dict[int, list[str]], options: Options) -> int:
    """The header's row. `rows` has the cells of each, by its number from 1.

    The data start at the first row with numbers and dates where the later rows have them. The
    header is the row above that names the columns in the options, or has the most different names.
    """
    kinds = {k: list(map(kind_of, cells)) for k, cells in rows.items()}
    later = enumerate(zip(*list(kinds.values())[len(kinds) // 2 :], strict=True))
    usual = {j: max(("text", "number", "date"), key=own.count) for j, own in later}
    usual = {j: kind for j, kind in usual.items() if kind != "text"}
    fits = {k: sum(kinds[k][j] == usual[j] for j in usual) for k in rows}
    start = next((k for k in rows if 2 * fits[k] > len(usual)), min(rows) + 1)
    told = {key.casefold() for _, key in options.roles if isinstance(key, str)}
    # A title fills few cells. A row of gaps has no name, though arms may be called NA and null.
    above = [k for k in rows if k < start and 2 * (1 + sum(map(bool, rows[k][1:]))) >= len(usual)]
    names = {k: len(set(rows[k]) - {""}) for k in above if kinds[k][0] != usual.get(0)}
    merits = {k: (count, -fits[k]) for k, count in names.items() if count > 1 or any(kinds[k])}
    merits = {k: (1, 0) for k in rows if told and told <= set(map(str.casefold, rows[k]))} or merits
    row = rows.get(start, rows[min(rows)])
    if (not merits or is_time_name(row[0])) and _names_by_numbers(row, list(usual), options):
        return start
    header = max(merits, key=lambda k: (merits[k], k if k < start else -k), default=start)
    if not merits or merits.get(header - 1) == merits[header]:
        other = option("skip_rows", [header]) if merits else f"{option('header', 0)} for none"
        doubt = f"is {_show(header, rows.get(header, []))} the header?"
        raise ValueError(f"{doubt} If so, give {option('header', header)}. If not, give {other}")
    return header


def _names_by_numbers(row: list[str], used: list[int], options: Options) -> bool:
    """Whether a row of numbers is a header: of steps in order, or with no data in its corner."""
    corner, cells = row[0], [row[j] for j in used if j]
    if len(set(cells)) < len(cells) or not all(map(is_number, cells or [""])):
        return False
    if options.transpose or (len(cells) > 1 and all(re.fullmatch(YEAR, cell) for cell in cells)):
        return direction(pd.to_numeric(cells, errors="coerce")) != 0
    is_odd = not corner or (0 in used and kind_of(corner) == "text")
    return is_time_name(corner) or (is_odd and all(map(str.isdecimal, cells)))


def columns_of_body(body: pd.DataFrame, titles: Titles, options: Options) -> list[Column]:
    """Every column that has a title or a value, without empty rows."""
    filled = body.notna()
    columns = [Column(k + 1, titles[k], body[k]) for k in body if titles[k] or filled[k].any()]
    keep_rows(columns, filled.any(axis=1).to_numpy() & options.unskipped(body.index))
    return columns
