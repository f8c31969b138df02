"""Tests for a change in one arm's mean, for rewards within [0, 1] unless the test is Gaussian.

They share the arm's `count` and `total`. Call a test with every sample, after `add_sample`. A test
resets its own fields at an arm's first sample, so a restart only needs to call `forget`.
"""

import math
from typing import Any

import numpy as np

from ...kernels.compiler import kernel
from ...utils.arguments import refusal
from ...utils.arrays import Records
from ..core.state import State, records
from .bernoulli_kl import entropy
from .indexes import log_of_count
from .splits import SPLIT_FIELDS, add_split, any_split, with_room_for_splits

#: Every test needs these. A name that ends in `_FIELDS` holds fields of `s.arms`.
SAMPLE_FIELDS = {"count": 0, "total": 0.0}


@kernel
def add_sample(record: Any, reward: float) -> None:
    record.count += 1
    record.total += reward


@kernel
def sample_mean(record: Any) -> float:
    return float(record.total / max(record.count, 1))


@kernel
def forget(record: Any) -> None:
    record.count, record.total = 0, 0.0


@kernel
def forget_all(s: State) -> None:
    for record in s.arms:
        forget(record)


# M-UCB's test: the two halves of a window.

HALVES_FIELDS = {"position": 0}


def even_window(name: str, window: int) -> int:
    if window % 2:
        raise refusal(name, window, "even, as it is split in halves")
    return window


def halves_threshold(nbArms: int, horizon: int, window: int) -> float:
    return math.sqrt(window * math.log(2 * nbArms * horizon**2) / 2)


def halves_table(nbArms: int, window: int) -> Records:
    """For each arm, a ring of its totals after each of its last `window` samples."""
    return records((nbArms, window), total=0.0)


@kernel
def halves_differ(s: State, arm: int, window: int, threshold: float) -> bool:
    """Whether the two halves of the last `window` samples have sums more than `threshold` apart."""
    record, ring, half = s.arms[arm], s.table[arm], window // 2
    if record.count == 1:
        record.position, ring[0].total = 0, 0.0
    position = record.position + 1 if record.position + 1 < window else 0
    start = ring[np.uint64(position)].total
    middle = ring[np.uint64(position - half if position >= half else position + half)].total
    record.position, ring[np.uint64(position)].total = position, record.total
    gap = abs((record.total - middle) - (middle - start))
    return bool(record.count >= window and gap > threshold)


# The two-sided CUSUM test.

CUSUM_FIELDS = {"reference": 0.0, "rise": 0.0, "fall": 0.0}


@kernel
def cusum_exceeds(record: Any, reward: float, warmup: int, slack: float, threshold: float) -> bool:
    """Whether the summed deviations from the warm-up mean, each less `slack`, are too large."""
    if record.count <= warmup:
        record.reference, record.rise, record.fall = sample_mean(record), 0.0, 0.0
        return False
    record.rise = max(0.0, record.rise + reward - record.reference - slack)
    record.fall = max(0.0, record.fall + record.reference - reward - slack)
    return bool(max(record.rise, record.fall) > threshold)


# The generalised likelihood ratio (GLR) test. It needs `SPLIT_FIELDS`.

_GLR_STEPS_BETWEEN_TESTS = 10
GLR_SPACING = 5


def glr_confidence(delta: float | None, horizon: int) -> float:
    """ln(1/δ), where δ is 1/√T by default."""
    return 0.5 * math.log(horizon) if delta is None else -math.log(delta)


def with_room_for_glr(state: State, capacity: int) -> State:
    splits = capacity if state.head["exact"][0] else capacity // GLR_SPACING
    return with_room_for_splits(state, splits)


@kernel
def _likelihoods_differ(split: float, early: float, n: float, total: float, level: float) -> bool:
    mean = total / n
    # kl is at most χ², which needs no logarithm and rules out nearly every split.
    excess = early - split * mean
    if not excess * excess * n > level * mean * (1.0 - mean) * split * (n - split):
        return False
    apart = split * entropy(early / split)
    apart += (n - split) * entropy((total - early) / (n - split))
    return n * entropy(mean) - apart > level


@kernel
def _gaussians_differ(split: float, early: float, n: float, total: float, level: float) -> bool:
    """This uses kl(x, y) = (x − y)², so the caller multiplies `level` by 2σ²."""
    excess = early - split * total / n
    return excess * excess * n > level * split * (n - split)


@kernel
def glr_exceeds(
    s: State, record: Any, is_due: bool, is_split: bool, confidence: float, sigma: float
) -> bool:
    """If a test `is_due`, whether an earlier split's likelihood ratio is above n^1.5 / δ.

    `confidence` is ln(1/δ), and `is_split` says whether later tests may split after this sample.
    The test is for Gaussian rewards, or for Bernoulli rewards if `sigma` is 0.
    """
    if record.count == 1:
        record.latest_split = 0
    if is_due:
        level = 1.5 * log_of_count(record.count) + confidence
        if sigma:
            if any_split(s, record, _gaussians_differ, 2.0 * sigma * sigma * level):
                return True
        elif any_split(s, record, _likelihoods_differ, level):
            return True
    if is_split:
        add_split(s, record, float(record.count), record.total)
    return False


@kernel
def glr_finds_change(s: State, record: Any, sigma: float) -> bool:
    """The test on Besson et al.'s schedule, given the head's `t`, `exact` and `confidence`."""
    is_due = s.head.exact or (s.head.t - 1) % _GLR_STEPS_BETWEEN_TESTS == 0
    is_split = s.head.exact or record.count % GLR_SPACING == 0
    return glr_exceeds(s, record, is_due, is_split, s.head.confidence, sigma)


# The test of ADR-bandit, which is ADWIN's: Hoeffding's intervals on both sides of a split.

ADWIN_FIELDS = {**SAMPLE_FIELDS, **SPLIT_FIELDS, "pending_total": 0.0, "is_tested": True}
ADWIN_SPACING = 3
_ADWIN_UNTESTED_SAMPLES = 10


@kernel
def adwin_note(s: State, record: Any) -> None:
    """Record a split after 2, 5, 8, … samples, as soon as two more samples follow it."""
    record.is_tested = False
    phase = record.count % ADWIN_SPACING
    if record.count == 1:
        record.latest_split = 0
    elif phase == 2:
        record.pending_total = record.total
    elif phase == 1:
        add_split(s, record, record.count - 2.0, record.pending_total)


@kernel
def _means_differ(split: float, early: float, n: float, total: float, confidence: float) -> bool:
    late = n - split
    excess = early * n - split * total
    if (
        not 2.0 * excess * excess > confidence * n * split * late
    ):  # a weaker test, with no square root
        return False
    width = math.sqrt(confidence / (2.0 * split)) + math.sqrt(confidence / (2.0 * late))
    return abs(early / split - (total - early) / late) > width


@kernel
def adwin_exceeds(s: State, record: Any, confidence: float) -> bool:
    """Whether the intervals on the two sides of a split are apart. `confidence` is ln(1/δ)."""
    if record.is_tested or record.count <= _ADWIN_UNTESTED_SAMPLES:
        return False
    record.is_tested = True
    return any_split(s, record, _means_differ, confidence)
