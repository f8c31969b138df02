"""The saturated mean of Robust MOSS, computed exactly in constant time for each step.

The limit B takes one value for each power of a: a *level*. Each sample is filed in the bucket
of the lowest level that would not clip it. An arm keeps the sum `inside` its current limit, and
the signed number `beyond` it; when its level moves, one bucket crosses from one to the other.
A sample beyond every level is counted but never added, so no outlier enters a sum.
"""

import functools
import math

import numpy as np

from ...kernels.compiler import kernel
from ...utils.arguments import refusal
from ...utils.arrays import Floats, Integers, Records
from ..core.state import State, records
from .indexes import log_of_count

ARM_FIELDS = {"count": 0, "level": 0, "inside": 0.0, "beyond": 0, "bound": math.inf}
_MOST_LEVELS = 100_000
_NEVER = np.iinfo(np.int64).max  # the first count of the bucket beyond every level


@functools.lru_cache(maxsize=64)
def _ladder(a: float, count_bits: int) -> tuple[Integers, Floats]:
    """For each level of the counts below 2^count_bits: the smallest n that has it, and h(n)."""
    counts: list[int] = []
    powers, count = [], 1
    while count < 2**count_bits and len(counts) <= _MOST_LEVELS:
        exponent = int(math.log(count) / math.log(a))
        while a**exponent <= count:
            exponent += 1
        while a ** (exponent - 1) > count:
            exponent -= 1
        counts.append(count)
        powers.append(a**exponent)
        count = math.ceil(a**exponent)
    return np.array(counts), np.array(powers)


def _levels(a: float, share: float, most_samples: int) -> tuple[Integers, Floats]:
    """For each level: the smallest count n that has it, and B = 1 / c(h(n))."""
    counts, powers = _ladder(a, most_samples.bit_length())  # cached for similar windows
    levels = counts.searchsorted(most_samples, side="right")
    if levels > _MOST_LEVELS:
        raise refusal("a", a, f"far enough above 1 to give at most {_MOST_LEVELS:,} levels")
    powers = powers[:levels]
    # Not np.log, whose last bit depends on the processor. From `share` on, the log is below 1.
    logs, ratios = np.ones(levels), share / powers[: powers.searchsorted(share)]
    logs[: len(ratios)] = list(map(math.log, ratios.tolist()))
    return counts[:levels], np.sqrt(powers / np.maximum(logs, 1.0))


def bucket_table(nbArms: int, a: float, span: int, most_samples: int) -> Records:
    counts, limits = _levels(a, span / nbArms, most_samples)
    return records(
        (nbArms, len(counts) + 1),
        first_count=np.concatenate(([0], counts[1:], [_NEVER])),
        limit=np.concatenate((limits, [math.inf])),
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
