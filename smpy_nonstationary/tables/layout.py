"""Finds a table within a file: its header, and the titles, units and totals around it."""

import itertools
import re
from collections.abc import Iterator

import numpy as np

from ..utils.arrays import Integers, Texts
from .cells import Cells
from .column import Column, tidy
from .numbers import OUTCOMES, is_missing, is_number, plain_numbers
from .options import Options, counted, listed, option, quoted
from .times import is_date, is_index_name, is_time_name, is_year
from .totals import SUMMARY_NAME

#: The number of each row, from 1 as in a spreadsheet, and its cells.
NumberedRows = tuple[Integers, Texts]
Row = tuple[int, list[str]]
#: None if the table has no header.
Titles = list[str] | None

_TOTAL_LABEL = re.compile(rf"{SUMMARY_NAME.pattern}|totals?\b.*", re.IGNORECASE)
_HEAD_ROWS = 200
_FOOT_ROWS = 20
_ODD_SPACES = ("\t", "  ", " \n", "\n ")


def read_columns(cells: Cells, options: Options, notes: list[str]) -> list[Column]:
    """Every column that has a title or a value, without the rows that are not data."""
    chunks = _filled_rows(cells, options, notes)
    numbers, pending = next(chunks, (np.zeros(0, np.int64), np.zeros((0, 0), object)))
    while len(numbers) < max(_HEAD_ROWS, options.header or 0) and (more := next(chunks, None)):
        numbers, pending = np.concatenate([numbers, more[0]]), np.vstack([pending, more[1]])
    if not len(numbers):
        raise ValueError("the file is empty")
    head = _tidy_rows(numbers, pending, slice(max(_HEAD_ROWS, options.header or 0)))
    titles, first_row = _find_header(head, options, notes)
    numbers, pending = numbers[numbers >= first_row], pending[numbers >= first_row]

    blocks: list[list[str]] = [[] for _ in range(pending.shape[1])]
    kept = []
    for chunk in itertools.chain(chunks, [None]):
        if chunk is None:
            end = len(numbers) - _footer(numbers, pending, notes)
        else:
            numbers, pending = np.concatenate([numbers, chunk[0]]), np.vstack([pending, chunk[1]])
            end = max(len(numbers) - _FOOT_ROWS, 0)
        if end:
            kept.append(numbers[:end])
            for column, own in zip(pending[:end].T, blocks, strict=True):
                own.append(_as_block(column.tolist(), numbers, cells.separator))
        numbers, pending = numbers[end:], pending[end:]
    if not kept:
        raise ValueError("the table has no rows of numbers")
    rows = np.concatenate(kept)
    columns = [Column(k + 1, titles[k] if titles else None, b, rows) for k, b in enumerate(blocks)]
    return [column for column in columns if column.title or column.sample]


def _filled_rows(cells: Cells, options: Options, notes: list[str]) -> Iterator[NumberedRows]:
    skipped = np.array([] if options.skip_rows is None else options.skip_rows, dtype=np.int64)
    count, empty, last_filled = 0, [], 0
    for chunk in cells.chunks:
        numbers = np.arange(count + 1, count + len(chunk) + 1)
        count += len(chunk)
        filled = np.zeros(len(chunk), dtype=bool)
        for column in chunk.T:  # the first settles nearly every row
            filled[~filled] = list(map(bool, map(str.strip, column[~filled])))
        empty += numbers[~filled].tolist()
        last_filled = int(numbers[filled].max(initial=last_filled))
        wanted = filled & ~np.isin(numbers, skipped)
        yield numbers[wanted], chunk[wanted]
    if (skipped > count).any():
        raise ValueError(f"{option('skip_rows', skipped.tolist())} goes past the last row, {count}")
    if inner := [row for row in empty if row < last_filled]:
        notes.append(f"Skipped {counted(len(inner), 'empty row')}: {listed(inner, 5)}.")


def _tidy_rows(numbers: Integers, cells: Texts, part: slice) -> list[Row]:
    rows = zip(numbers[part].tolist(), cells[part].tolist(), strict=True)
    return [(number, list(map(tidy, row))) for number, row in rows]


def _as_block(cells: list[str], numbers: Integers, separator: str | None) -> str:
    block = "\n".join(cells)
    has_breaks = block.count("\n") >= len(cells) or "\r" in block
    if has_breaks and separator:
        for number, cell in zip(numbers, cells, strict=False):
            later = [line.split(separator) for line in cell.splitlines()[1:]]
            if any(len(row) > 1 and any(map(is_number, row)) for row in later):
                raise ValueError(
                    f"row {number}: a quote opens in {quoted(cell)} and takes in the next rows. "
                    "Remove it"
                )
    is_tidy = block.isascii() and not any(odd in f"\n{block}\n" for odd in _ODD_SPACES)
    return block if is_tidy and not has_breaks else "\n".join(map(tidy, cells))


def _kind(cell: str) -> str:
    if is_missing(cell):
        return ""
    return "number" if is_number(cell) else "date" if is_date(cell) else "text"


def _show(row: Row) -> str:
    return f"row {row[0]} ({quoted(', '.join(filter(None, row[1])))})"


def _find_header(head: list[Row], options: Options, notes: list[str]) -> tuple[Titles, int]:
    """The titles, and the number of the first row of data."""
    if options.header == 0:
        return None, 1
    if options.header is not None:
        for number, cells in head:
            if number == options.header:
                return cells, number + 1
        raise ValueError(f"{option('header', options.header)} names a row that is empty or skipped")

    if len(head) == 1 and not any(map(is_number, head[0][1])):
        raise ValueError(f"the table has no rows of numbers, only {_show(head[0])}")
    kinds = [list(map(_kind, cells)) for _, cells in head]
    if "number" not in _usual_kinds(kinds).values():  # a log's rewards may be words
        for number, cells in head:
            if options.reward in cells and options.arm in cells:
                return cells, number + 1
        if len(head) > 2:
            kinds = [
                ["number" if cell.lower() in OUTCOMES else _kind(cell) for cell in cells]
                for _, cells in head
            ]
    if "number" not in (usual := _usual_kinds(kinds)).values():
        raise ValueError(
            f"found no column of numbers; {_show(head[-1])} has none. Cells may hold a percent "
            f"or currency sign, but no other unit. If they are not split, give the "
            f"{option('separator')}; if the table starts far down, its {option('header')}"
        )
    fits = [sum(row[k] == kind for k, kind in usual.items()) for row in kinds]
    first = next((i for i, count in enumerate(fits) if 2 * count > len(usual)), len(head) - 1)

    def may_be_header(i: int) -> bool:
        cells = head[i][1]
        words = [cells[k] for k in usual if kinds[i][k] != "number"]
        has_time = any(is_time_name(word) or is_index_name(word) for word in words)
        if has_time and all(cells[k] for k in usual if k):
            return True  # even if the arms' names are numbers
        dated = [k for k, kind in usual.items() if kind == "date"]
        is_numbered = all(cells[k].isdecimal() for k in usual if k not in dated)
        if is_numbered and any(kinds[i][k] == "text" for k in dated):
            return True
        names = [k for k in usual if kinds[i][k]]
        return not fits[i] and 2 * len(names) >= len(usual) and (len(usual) == 1 or names != [0])

    candidates = list(filter(may_be_header, range(first + 1)))
    if not candidates:
        start = next(i for i, count in enumerate(fits) if count or _is_gap(head[i][1]))
        _note_titles(head[:start], notes)
        if _counts_steps(head[start][1], list(usual)) or _numbers_are_names(
            head[start:], list(usual)
        ):
            notes.append(f"The header is {_show(head[start])}.")
            return head[start][1], head[start][0] + 1
        notes.append(f"There is no header: the data start with {_show(head[start])}.")
        return None, head[start][0]

    chosen = _best_header(head, candidates)
    _note_titles(head[:chosen], notes)
    start = chosen + 1
    while start < first and not fits[start] and not _is_gap(head[start][1]):
        if any(re.match(r"\W*\d", cell) for cell in head[start][1]):
            break
        notes.append(f"Skipped {_show(head[start])}, under the header.")
        start += 1
    return head[chosen][1], head[start - 1][0] + 1


def _usual_kinds(kinds: list[list[str]]) -> dict[int, str]:
    """The columns of numbers or dates, going by the later rows."""
    columns = zip(*kinds[len(kinds) // 2 :], strict=True)
    usual = (max(("text", "number", "date"), key=column.count) for column in columns)
    return {k: kind for k, kind in enumerate(usual) if kind != "text"}


def _is_gap(cells: list[str]) -> bool:
    """Whether a row is one of data whose values are missing."""
    # Beside words, or with no time before it, a dash says that a column has no unit.
    is_units = not cells[0] or any(_kind(cell) == "text" for cell in cells)
    return any(cell and is_missing(cell) and not (is_units and cell == "-") for cell in cells)


def _note_titles(rows: list[Row], notes: list[str]) -> None:
    if rows:
        notes.append(f"Skipped {listed(list(map(_show, rows)), 3)}, above the table.")


def _best_header(head: list[Row], candidates: list[int]) -> int:
    """Group names and units repeat or leave gaps, and details of an export stand apart."""

    def merit(i: int) -> tuple[int, bool, bool, bool]:
        is_attached = head[candidates[-1]][0] - head[i][0] == candidates[-1] - i
        cells = head[i][1]
        is_words = not any(map(is_number, cells))
        return len(set(cells) - {""}), is_words, is_attached, any(map(is_time_name, cells))

    best = [i for i in candidates if merit(i) == max(map(merit, candidates))]
    if len(best) > 1:
        upper, lower = head[best[-2]], head[best[-1]]
        raise ValueError(
            f"{_show(upper)} and {_show(lower)} could each be the header. Say which: "
            f"{option('header', lower[0])}, or {option('skip_rows', [lower[0]])}"
        )
    return best[0]


def _counts_steps(cells: list[str], used: list[int]) -> bool:
    """Years, or a count beside a column of names, head the columns of a transposed table."""
    numbers = [cells[k].removesuffix(".0") for k in used if is_number(cells[k])]
    if len(numbers) < 3 or (values := plain_numbers("\n".join(numbers).replace(",", "."))) is None:
        return False
    moves = np.diff(values)
    is_even = moves[0] != 0 and (moves == moves[0]).all()
    is_steady = (moves > 0).all() or (moves < 0).all()
    if all(map(is_year, numbers)):
        return bool((is_even and abs(moves[0]) <= 10) or (is_steady and len(numbers) >= 8))
    is_count = is_even and len(numbers) >= 8 and all(map(str.isdecimal, numbers))
    is_named = is_steady and is_time_name(cells[0])
    return bool(used[0] > 0 and _kind(cells[0]) in ("text", "") and (is_count or is_named))


def _numbers_are_names(rows: list[Row], used: list[int]) -> bool:
    """pandas names columns 0, 1, 2…, and people name them by a year or a price."""
    number, cells = rows[0]
    names = [cells[k] for k in used]
    has_corner = len(names) > 2 and not names[0]
    names = names[has_corner:]
    if len(names) < 2 or len(set(names)) < len(names) or not all(map(str.isdecimal, names)):
        return False
    below = [row[k] for _, row in rows[1:] for k in used[has_corner:]]
    are_fractions = 2 * sum(not cell.lstrip("-").isdecimal() for cell in below) > len(below)
    is_count = [int(name) - int(names[0]) for name in names] == list(range(len(names)))
    is_count &= int(names[0]) <= are_fractions
    if has_corner or (is_count and len(names) > 2 and are_fractions):
        return True
    if is_count or (are_fractions and min(map(int, names)) > 1):
        raise ValueError(
            f"{_show(rows[0])} could be the header or the first step. "
            f"Say which: {option('header', number)}, or {option('header', 0)} for none"
        )
    return False


def _footer(numbers: Integers, cells: Texts, notes: list[str]) -> int:
    """How many of the last rows are totals or remarks."""
    rows = _tidy_rows(numbers, cells, slice(-_FOOT_ROWS, None))
    count = 0
    while count < len(rows) - 1:
        filled = [cell for cell in rows[-1 - count][1] if cell]
        above = [cell for cell in rows[0][1] if cell]
        is_remark = len(filled) == 1 < len(above) and _kind(filled[0]) == "text"
        # An arm of a long table may be called "mean", and then it is so in other rows too.
        labels = [cell for cell in filled if _kind(cell) in ("text", "date")]
        is_total = len(labels) == 1 and _TOTAL_LABEL.fullmatch(labels[0])
        if not (is_remark or (is_total and sum(labels[0] in row for _, row in rows) == 1)):
            break
        count += 1
    if count:
        notes.append(f"Skipped {listed(list(map(_show, rows[-count:])), 3)}, below the table.")
    return count
