"""The saturated mean of Robust MOSS, exact at a constant cost a step.

The limit B takes one value for each power of a: a *level*. Each sample is filed in the bucket
of the lowest level that would not clip it. An arm keeps the sum `inside` its current limit, and
the signed number `beyond` it; when its level moves, one bucket crosses from one to the other.
A sample beyond every level is only ever counted, so no outlier enters a sum.
"""

import functools
import math

import numpy as np

from ...kernels.compiler import kernel
from ...utils.arguments import refusal
from ...utils.arrays import Records
from ..core.state import State, records
from .indexes import log_of_count

ARM_FIELDS = {"count": 0, "level": 0, "inside": 0.0, "beyond": 0, "bound": math.inf}
_MOST_LEVELS = 100_000


@functools.lru_cache(maxsize=32)
def _levels(a: float, share: float, most_samples: int) -> tuple[list[int], list[float]]:
    """For each level: the smallest count n that has it, and B = 1 / c(h(n))."""
    counts, limits, count = [], [], 1
    while count <= most_samples:
        power = int(math.log(count) / math.log(a))
        while a**power <= count:
            power += 1
        while a ** (power - 1) > count:
            power -= 1
        counts.append(count)
        limits.append(math.sqrt(a**power / max(math.log(share / a**power), 1.0)))
        count = math.ceil(a**power)
        if len(counts) > _MOST_LEVELS:
            raise refusal("a", a, f"far enough above 1 to give at most {_MOST_LEVELS:,} levels")
    return counts, limits


def bucket_table(nbArms: int, a: float, span: int, most_samples: int) -> Records:
    counts, limits = _levels(a, span / nbArms, most_samples)
    return records(
        (nbArms, len(counts) + 1),
        first_count=[0, *counts[1:], np.iinfo(np.int64).max],
        limit=[*limits, math.inf],
        total=0.0,
        signs=0,
    )


@kernel
def bucket_of(s: State, reward: float) -> int:
    """A binary search with no branch to mispredict."""
    if abs(reward) <= s.table[0, 0].limit:  # as most rewards are
        return 0
    low, width = 0, s.table.shape[1]
    while width > 1:
        half = width >> 1
        low += half * (s.table[0, np.uint64(low + half - 1)].limit < abs(reward))
        width -= half
    return low


@kernel
def file_sample(s: State, arm: int, reward: float, bucket: int, weight: int) -> None:
    """Add a sample, with `weight` 1, or take it away, with -1."""
    record, cell = s.arms[arm], s.table[arm, bucket]
    sign = weight if reward > 0 else -weight
    value = weight * reward if cell.limit < math.inf else 0.0
    record.count += weight
    cell.signs += sign
    cell.total += value
    is_inside = bucket <= record.level
    record.inside += value * is_inside
    record.beyond += sign * (not is_inside)


@kernel
def refresh(s: State, arm: int) -> None:
    """Move an arm to the level of its count, and compute its index."""
    record, row = s.arms[arm], s.table[arm]
    while record.count >= row[record.level + 1].first_count:
        record.level += 1
        record.inside += row[record.level].total
        record.beyond -= row[record.level].signs
    while record.count < row[record.level].first_count:
        record.inside -= row[record.level].total
        record.beyond += row[record.level].signs
        record.level -= 1
    if record.count == 0:
        record.bound = math.inf
        return
    log_term = max(s.head.log_share - log_of_count(record.count), 1.0)
    total = record.inside + record.beyond * row[record.level].limit
    record.bound = (total + s.head.bonus_scale * math.sqrt(log_term * record.count)) / record.count


@kernel
def forget_samples(s: State) -> None:
    for arm in range(len(s.arms)):
        record = s.arms[arm]
        record.count, record.inside, record.beyond = 0, 0.0, 0
        for cell in s.table[arm]:
            cell.total, cell.signs = 0.0, 0
