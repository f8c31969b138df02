"""The papers' claims, each judged on a 95% interval."""

import itertools
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...results.statistics import Estimate, mean_interval
from ...utils.arrays import Floats

HOLDS, FAILS, UNCLEAR = "holds", "fails", "inconclusive"


class Claim(NamedTuple):
    """A claim and its verdict in one case. Its statement is the same in every case."""

    statement: str
    measurement: str
    verdict: str
    #: How far the estimate lies on the wrong side of its limit, in widths of its interval.
    excess: float


def below(statement: str, what: str, estimate: Estimate, limit: float, digits: str) -> Claim:
    """It holds if the whole interval lies below the limit, and fails if none of it does."""
    value, low, high = estimate
    verdict = HOLDS if high < limit else FAILS if low >= limit else UNCLEAR
    excess = (value - limit) / (high - low or math.nan)
    return Claim(statement, f"{what} = {estimate:{digits}}", verdict, excess)


def all_below(
    statement: str,
    values: Floats,
    labels: Sequence[str],
    lower: Sequence[int],
    higher: Sequence[int],
    digits: str = ".1f",
) -> Claim:
    """Each of `lower` has a smaller mean than each of `higher`. `values` is (policies, games).

    The pair least favourable to the claim decides it. Games with a NaN are left out.
    """
    values = values[:, ~np.isnan(values).any(axis=0)]
    if not values.size:
        return Claim(statement, "no run measures it", UNCLEAR, math.nan)
    gaps = {
        f"{labels[a]} − {labels[b]}": mean_interval(values[a] - values[b])
        for a, b in itertools.product(lower, higher)
    }
    pairs = (below(statement, pair, gap, 0, digits) for pair, gap in gaps.items())
    return max(pairs, key=severity)


def severity(claim: Claim) -> tuple[int, float]:
    """Orders claims from the one that holds most clearly to the one that fails most clearly."""
    return (HOLDS, UNCLEAR, FAILS).index(claim.verdict), claim.excess
