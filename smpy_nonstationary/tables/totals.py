"""Keeps the totals and subtotals of a pivot table from becoming steps or arms.

Those that say what they are are left out. Those that only add up are refused.
"""

import collections
import re
from collections.abc import Iterable

import numpy as np

from ..utils.arrays import Booleans, Floats, Integers
from .column import Column, leaving_out
from .numbers import is_number
from .options import Options, counted, listed, option, quoted
from .times import is_index_name, is_time_name, span_of

_TOTAL = (
    r"(?:grand |sub[- ]?)?totals?|total général|sous-total|totale|totaal"
    r"|(?:gesamt|teil|zwischen)?(?:ergebnis|summe)|(?:ins)?gesamt"
)
_STATISTIC = "sum|average|avg|mean|median|overall|moyenne|mittelwert"
SUMMARY_NAME = re.compile(rf"(?:{_TOTAL}|(?:grand |sub)?(?:{_STATISTIC})):?", re.IGNORECASE)
_ONLY_TOTAL = re.compile(rf"(?:{_TOTAL}):?", re.IGNORECASE)
_TOTAL_WORD = re.compile(rf"\b(?:{_TOTAL})\b", re.IGNORECASE)
_SUMMARY_WORD = re.compile(rf"\b(?:{_TOTAL}|{_STATISTIC}|all|ytd)\b", re.IGNORECASE)
_ANY_WORD = re.compile("[A-Za-z]{3}")  # a quick way to rule out dates and numbers
_DIGITS_ALIKE = str.maketrans("123456789", "0" * 9)
_LONGEST_GROUP = 1000  # rows between two subtotals
_ARMS_CHECKED = 30
_ROUNDING = 1e-3


def without_total_rows(columns: list[Column], options: Options, notes: list[str]) -> list[Column]:
    """Leaves out rows such as "Jan Total". Refuses a row "2024" or "Q1" among the months."""
    labelling = [column for column in columns if _labels_rows(column, column is columns[0])]
    totals = np.zeros(len(columns[0].rows), dtype=bool)
    for column in labelling:
        if column.find(_ANY_WORD) is not None and column.find(_SUMMARY_WORD) is not None:
            others = [other for other in labelling if other is not column]
            totals |= _named_totals(column, others, is_log=options.reward is not None)
    if totals.any() and not totals.all():
        rows = columns[0].rows[totals].tolist()
        notes.append(f"Skipped {counted(len(rows), 'row')} of totals: {listed(rows, 5)}.")
        columns = [column.only(~totals) for column in columns]
    for column in columns:
        if column is columns[0] or is_time_name(column.title):
            _refuse_longer_spans(column)
    return columns


def _labels_rows(column: Column, is_first: bool) -> bool:
    is_text = 2 * sum(map(is_number, column.sample)) < len(column.sample)
    return is_first or is_text or is_time_name(column.title) or is_index_name(column.title)


def _named_totals(column: Column, others: list[Column], is_log: bool) -> Booleans:
    """A remark may say "average", and an arm may be called "Total", so the place matters."""
    codes, labels = column.labels

    def rows_with(pattern: re.Pattern[str]) -> Booleans:
        return np.array([bool(pattern.search(label)) for label in labels])[codes]

    usual = [cell for cell in column.sample if not _SUMMARY_WORD.search(cell)]
    times = sum(is_number(cell) or span_of(cell) is not None for cell in usual)
    # Among a log's other columns, one called "period" may well say "all day".
    if 2 * times > len(usual) or (is_time_name(column.title) and not is_log):
        return rows_with(_SUMMARY_WORD)
    is_alone = np.zeros(len(codes), dtype=bool)  # the row lacks a label that most others have
    for other in others:
        is_blank = (other.labels[1] == "")[other.labels[0]]
        is_time = is_time_name(other.title) or any(span_of(c) is not None for c in other.sample)
        if is_time and 2 * is_blank.sum() < len(codes):
            is_alone |= is_blank
    totals = rows_with(_SUMMARY_WORD) & is_alone
    if column.position <= 1:
        known = set(labels)
        is_key = len(set(usual)) == len(usual)
        for code, label in enumerate(labels):
            rest = _TOTAL_WORD.sub("", label).strip(" :-")
            of_a_group = rest != label and rest in known - {""} and not others
            if of_a_group or (is_key and _ONLY_TOTAL.fullmatch(label)):
                totals |= codes == code
    return totals


def _refuse_longer_spans(column: Column) -> None:
    usual, count = collections.Counter(map(span_of, column.sample or [""])).most_common(1)[0]
    if usual is None or 2 * count <= len(column.sample):
        return
    are_longer = [_spans_more(piece, usual) for piece in column.pieces()]
    if len(found := np.flatnonzero(np.concatenate(are_longer))):
        raise column.fault(
            int(found[0]),
            "spans more time than the other rows, so it seems to be a subtotal or a heading. "
            f"Mend it, or {column.leave_out(found)}",
        )


def _spans_more(column: Column, usual: int) -> Booleans:
    # Dates are many, and the longer spans are those of another shape.
    shapes = "\n".join(column.blocks).translate(_DIGITS_ALIKE).split("\n")
    examples = dict(zip(shapes, column.cells(), strict=True))
    longer = {shape for shape, cell in examples.items() if (span_of(cell) or 0) > usual}
    return np.fromiter(map(longer.__contains__, shapes), bool, len(shapes))


def refuse_sums_of_steps(values: Floats, rows: Integers | None, options: Options) -> None:
    """Steps that add up or average their neighbours, whatever their labels.

    `values` is (arms, steps). `rows` has the file's row for each, or is None for a transposed
    table. An empty `skip_rows` says that every row is data.
    """
    if options.has_no_totals:
        return
    for way in (1, -1):  # below their groups, or above
        steps = np.arange(values.shape[1])[::way]
        own = values[:_ARMS_CHECKED, ::way]
        found = _subtotals(own, False) or _subtotals(own, True) or _grand_total(own)
        if not found:
            continue
        found = sorted(steps[found].tolist())
        if rows is None:
            place, mend = f"step {found[0] + 1}", "remove such columns"
        else:
            numbers = np.setdiff1d(rows[:, found], [0])
            place, mend = f"row {numbers[0]}", leaving_out(numbers)
        raise ValueError(
            f"{place} is the sum or the average of its neighbours, so it seems to be a total: "
            f"{mend}. If that is only chance, say that every row is data: {option('skip_rows', [])}"
        )


def _grand_total(values: Floats) -> list[int]:
    """Small counts can add up by chance, but not for long."""
    above, last = values[:, :-1], values[:, -1]
    if above.shape[1] < 4 or not (abs(last) > 1.5 * np.fmax.reduce(abs(above), axis=1)).any():
        return []
    is_sum = np.allclose(np.nansum(above, axis=1), last, rtol=_ROUNDING, atol=0)
    return [above.shape[1]] if is_sum else []


def _subtotals(values: Floats, are_averages: bool) -> list[int]:
    """The steps that sum up all since some earlier subtotal, if they do so to the table's end."""
    found: list[int] = []
    # For each start of a group, the sums of the steps since and their number.
    sums, counts = np.zeros((1, len(values))), np.zeros((1, 1))
    start = longest = telling = 0
    for step in range(values.shape[1]):
        own, group = np.nan_to_num(values[:, step]), values[:, start:step]
        if step - start > _LONGEST_GROUP:
            return []
        expected, allowed = sums, _ROUNDING * abs(own)
        if are_averages:
            spread = np.ptp(group, axis=1) if step > start else abs(own)
            expected, allowed = sums / np.maximum(counts, 1), np.minimum(allowed, spread / 100)
        fits = (abs(expected - own) <= allowed + 1e-12).all(axis=1) & (counts[:, 0] > (not found))
        if own.any() and fits.any():
            found.append(step)
            telling += _is_telling(group, own, are_averages)
            start, longest = step + 1, max(longest, step - start)
            kept = np.unique(np.r_[0, max(len(sums) - 60, 0) : len(sums)])
            sums, counts = (np.pad(part[kept], [(0, 1), (0, 0)]) for part in (sums, counts))
            if len(found) > 20 and not telling:
                return []
        else:
            sums, counts = sums + own, counts + 1
    is_sure = (
        len(values) > 1 and telling >= max(2, len(found) / 2) and values.shape[1] - start <= longest
    )
    return found if is_sure else []


def _is_telling(group: Floats, total: Floats, is_average: bool) -> bool:
    """Constant values, small counts, quarters and waves that cancel all add up by chance."""
    if group.shape[1] < 2 or not (group != group[:, :1]).any(axis=1).all():
        return False
    stands_out = is_average or (abs(total) > np.fmax.reduce(abs(group), axis=1)).any()
    return bool(stands_out and ((total % 0.25 != 0) | (abs(total) > 5)).any())


def arms_without_totals(names: list[str], values: Floats, notes: list[str]) -> list[int]:
    """The places of the true arms. A name like "North Total" or "All" must fit the numbers too."""
    named = [k for k, name in enumerate(names) if _SUMMARY_WORD.search(name)]
    plain = [k for k in range(len(names)) if k not in named]
    totals = []
    for k in named if len(plain) > 1 else []:
        before = max((other for other in named if other < k), default=-1)
        after = min((other for other in named if other > k), default=len(names))
        groups = plain, range(before + 1, k), range(k + 1, after)
        is_last_word = bool(_SUMMARY_WORD.search(names[k].split()[-1]))
        fits = (_sums_up(values, k, group, is_last_word) for group in groups)
        if _ONLY_TOTAL.fullmatch(names[k]) or any(fits):
            totals.append(k)
            notes.append(summary_note(quoted(names[k])))
    kept = [k for k in range(len(names)) if k not in totals]
    _refuse_sum_of_arms([names[k] for k in kept], values[kept, :200])
    return kept


def is_total_name(name: str) -> bool:
    """Among times, any word for a summary marks one."""
    return bool(_SUMMARY_WORD.search(name))


def summary_note(name: str) -> str:
    return f"Left out {name}, a summary. If it is an arm, list all of them in {option('columns')}."


def _sums_up(values: Floats, arm: int, group: Iterable[int], any_weights: bool) -> bool:
    """Whether an arm is the sum or the average of a group."""
    given = ~np.isnan(values[arm])
    own, others = values[arm, given], values[list(group)][:, given]
    if not others.size:
        return False
    total, counts = np.nansum(others, axis=0), (~np.isnan(others)).sum(axis=0)
    if any(np.allclose(total / n, own, rtol=_ROUNDING, atol=0) for n in (1, counts.clip(1))):
        return True
    # A weighted average lies within its group. Among many arms, so does any other for a while.
    chance = ((len(others) - 1) / (len(others) + 1)) ** len(own)
    is_between = (np.fmin.reduce(others) <= own) & (own <= np.fmax.reduce(others))
    return bool(any_weights and chance < 0.01 and is_between.all() and len(np.unique(own)) > 2)


def _refuse_sum_of_arms(names: list[str], values: Floats) -> None:
    # Constant arms, coins and straight lines may add up by design or by chance.
    if len(names) < 3 or values.shape[1] < 8:
        return
    is_sum = np.isclose(2 * values, values.sum(axis=0), rtol=_ROUNDING, atol=0).all(axis=1)
    is_uneven = [len(np.unique(np.diff(own).round(9))) > 3 for own in values]
    if is_sum.sum() == 1 and all(is_uneven) and np.linalg.matrix_rank(values, rtol=1e-6) > 1:
        arms = [name for name, is_total in zip(names, is_sum, strict=True) if not is_total]
        raise ValueError(
            f"{quoted(names[is_sum.argmax()])} is the sum of the other arms, so it seems to be a "
            f"total. List the true arms: {option('columns', arms if len(arms) < 13 else ...)}"
        )
