"""Claims that compare policies, judged on their paired differences."""

from collections.abc import Sequence

import numpy as np

from ...results.statistics import mean_interval
from ...utils.arrays import Floats
from .report import UNCLEAR, Claim, verdict_below, verdict_of_all


def all_below(
    statement: str,
    values: Floats,
    labels: Sequence[str],
    lower: Sequence[int],
    higher: Sequence[int],
    digits: str = ".1f",
) -> Claim:
    """Each of `lower` has a smaller mean than each of `higher`. `values` is (policies, runs).

    The pair least favourable to the claim is the one reported. Runs with a NaN are left out.
    """
    values = values[:, ~np.isnan(values).any(axis=0)]
    if not values.size:
        return Claim(statement, "no run measures it", UNCLEAR)
    gaps = {(a, b): mean_interval(values[a] - values[b]) for a in lower for b in higher}
    a, b = max(gaps, key=lambda pair: gaps[pair].value)
    verdict = verdict_of_all(*(verdict_below(gap, 0) for gap in gaps.values()))
    return Claim(statement, f"{labels[a]} − {labels[b]} = {gaps[a, b]:{digits}}", verdict)
