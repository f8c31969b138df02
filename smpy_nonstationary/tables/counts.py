"""Recognises counts of trials and successes, such as impressions and conversions."""

import itertools
import re

import numpy as np
import pandas as pd

from ..utils.arrays import Floats
from .column import Column
from .options import listed, option

#: Of a rate that is written with two decimals.
_ROUNDING = 0.0051


def which_values(candidates: list[Column]) -> ValueError:
    """The error for a long table with several columns of numbers.

    It never offers the successes alone, which would favour the arm with the most traffic.
    """
    numbers = {column: _given_numbers(column) for column in candidates}
    counts = [c for c, own in numbers.items() if not (np.nan_to_num(own) % 1).any()]
    pairs = [
        (part, whole)
        for part, whole in itertools.permutations(counts, 2)
        # A success may be booked on a later day than its trial.
        if (numbers[part] < numbers[whole]).sum() > 10 * (numbers[part] > numbers[whole]).sum()
    ]
    if not pairs:
        return ValueError(
            "this looks like a long table, with a row for each time and arm, but which column "
            f"holds the values ({listed(list(map(str, candidates)))})? Give {option('value')}"
        )
    for (part, whole), column in itertools.product(pairs, candidates):
        rate = numbers[part] / np.where(numbers[whole] > 0, numbers[whole], np.nan)
        errors = (abs(numbers[column] / scale - rate) for scale in (1, 100))
        if column not in counts and any(not (error > _ROUNDING).any() for error in errors):
            return ValueError(
                f"{part} seems to count successes out of {whole}. "
                f"Compare their rate with {option('value', column.key)}"
            )
    return ValueError(
        f"{pairs[0][0]} seems to count successes out of {pairs[0][1]}, and neither alone says "
        "which arm is best. Put their ratio in one column, and keep only that, the time and the arm"
    )


def _given_numbers(column: Column) -> Floats:
    """Roughly, whatever the marks and signs: enough to tell counts from rates. NaN for a gap."""
    text = re.sub(r"(?<=\d)[,.' ](?=\d{3}\b)(?<!\b0.)|[%$€£ ]", "", "\n".join(column.blocks))
    cells = text.replace(",", ".").split("\n")
    return np.asarray(pd.to_numeric(cells, errors="coerce"), dtype=float)
