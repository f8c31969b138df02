"""Kalman filters that learn each arm's mean, the noise level and the speed of change."""

import math

import numpy as np

from ...kernels.compiler import kernel
from ...utils.arrays import Floats, Record, Records
from ..core.state import State, records

# Drifts and the variances of estimates are in units of the noise's variance.
DRIFTS = np.append(0.004 / 5.0 ** np.arange(7), 0.0)  # per step, one for each filter
FILTERS = len(DRIFTS)
STILL = FILTERS - 1  # the filter that never forgets
CONFIDENCE = 1.15  # standard deviations
_NOISE_MEMORY = 5000  # rewards
#: The shared weights forget at this rate, divided by t.
_FORGETTING = 10.0
#: An arm's own weights move towards the shared ones at this rate, divided by t.
_SWITCHING = 2.0
#: The pool's variance is widened by this part of the noise's, since it may start near 0.
_LEAST_POOL = 0.2
#: However long an arm is idle, its filters gain at most this many times that variance.
_MOST_DRIFT = 1.5

EXTREMES = 44  # above ln t for any 64-bit t
# In the policy's own unit, these limits keep every square and fourth power finite.
_HUGE, _TINY = 1e30, 1e-30

#: The noise's variance, of the game or of one arm, and the number of errors that it is the mean of.
_NOISE = {"noise": 0.0, "errors": 1}
#: Running means over the game, in which the reward of step t weighs t.
_POOL = {"pool_weight": 0.0, "pool_mean": 0.0, "pool_variance": 0.0, "usual_drift": 0.0}
#: The fields that the filters need, in the head and in each arm.
HEAD = _NOISE | _POOL | {"unit": 0.0, "noise": 0.25, "drift": 0.0}
ARM = _NOISE | {"seen_at": 0, "level": 0.0, "variance": 0.0, "squared_bonus": 0.0, "drift": 0.0}


def new_filters(nbArms: int) -> tuple[Records, Floats]:
    """The filters, and a tape: the shared weights, the largest rewards, the negated smallest."""
    table = records((nbArms, FILTERS), level=0.0, variance=0.0, weight=0.0)
    return table, np.append(np.full(FILTERS, 1 / FILTERS), np.full(2 * EXTREMES, -np.inf))


def means_in(state: State) -> Floats:
    """The estimated means on the rewards' scale, with NaN for an arm that has none yet."""
    arms = state.arms
    return np.where(arms["seen_at"] > 0, arms["level"] * state.head["unit"], np.nan)


@kernel
def _insert(descending: Floats, value: float) -> None:
    place = len(descending) - 1
    if value > descending[place]:
        while place > 0 and descending[place - 1] < value:
            descending[place] = descending[place - 1]
            place -= 1
        descending[place] = value


@kernel
def usual_range(s: State, reward: float) -> tuple[float, float]:
    """Record a reward, and return the j-th smallest and largest so far, for j = max(2, ⌊ln t⌋).

    A limit in standard deviations would go on clipping rare successes. This one soon admits them.
    """
    largest, negated_smallest = s.tape[FILTERS : FILTERS + EXTREMES], s.tape[-EXTREMES:]
    _insert(largest, reward)
    _insert(negated_smallest, -reward)
    rank = max(2, int(math.log(s.head.t)))
    return -negated_smallest[rank - 1], largest[rank - 1]


@kernel
def _start_filters(s: State, arm: int, mean: float, count: int) -> None:
    for j in range(FILTERS):
        kalman = s.table[arm, j]
        kalman.level, kalman.variance, kalman.weight = mean, 1.0 / count, s.tape[j]


@kernel
def _learn_noise(record: Record, square: float, count: int) -> None:
    errors = min(record.errors, _NOISE_MEMORY - 1) + count
    record.errors = min(errors, _NOISE_MEMORY)
    record.noise = max(record.noise + count * (square - record.noise) / errors, _TINY)


@kernel
def noise_of(s: State, arm: int) -> float:
    """The game's noise variance, or the arm's own if larger, as when the other arms are steady."""
    return max(s.head.noise, s.arms[arm].noise)


@kernel
def pool_width(s: State) -> float:
    """The variance of the arms' means about the pool's. It is huge until the pool is learned."""
    head = s.head
    return float(head.pool_variance + _LEAST_POOL * head.noise) if head.pool_weight else _HUGE


@kernel
def _advance_filters(s: State, arm: int, mean: float, idle: int, count: int) -> None:
    """One step of the arm's Kalman filters, of their weights, and of those that all arms share."""
    # An arm's speed of drift may change at any step, so no filter's weight may vanish.
    switch = _SWITCHING * idle / (s.head.t + _SWITCHING * idle)
    forgetting = _FORGETTING * count / (s.head.t + _FORGETTING * count)
    precision = 1.0 / noise_of(s, arm)
    most_drift = _MOST_DRIFT * pool_width(s) / s.head.noise
    row, pool_mean = s.table[arm], s.head.pool_mean
    # LLVM vectorises only a loop that adds nothing up, and whose length is not a small constant.
    for j in range(len(row)):
        kalman = row[j]
        # The mean reverts to the pool's, so a single reward cannot carry it far after a long wait.
        forgotten = idle * DRIFTS[j] / (most_drift + idle * DRIFTS[j])
        kalman.level += forgotten * (pool_mean - kalman.level)
        predicted = kalman.variance + forgotten * most_drift
        error, error_precision = mean - kalman.level, 1.0 / (1.0 / count + predicted)
        kalman.level += predicted * error_precision * error
        # The arm has also drifted away from its mean over those rewards.
        kalman.variance = predicted * error_precision / count + (count - 1) * DRIFTS[j] / 3
        # Student's t with 7 degrees of freedom, so that one wild reward proves little.
        tail = 7.0 / (7.0 + error**2 * precision * error_precision)
        likelihood = math.sqrt(error_precision) * tail**4 + _TINY
        kalman.weight = ((1.0 - switch) * kalman.weight + switch * s.tape[j]) * likelihood
        s.tape[j] = ((1.0 - forgetting) * s.tape[j] + forgetting / FILTERS) * likelihood
    own_total = shared_total = 0.0
    for j in range(FILTERS):
        own_total += row[j].weight
        shared_total += s.tape[j]
    for j in range(len(row)):
        row[j].weight /= own_total
    for j in range(len(row)):
        s.tape[j] /= shared_total


@kernel
def _summarise_arm(s: State, arm: int) -> None:
    record, noise = s.arms[arm], noise_of(s, arm)
    level = drift = variance = fourth_powers = 0.0
    for j in range(FILTERS):
        level += s.table[arm, j].weight * s.table[arm, j].level
        drift += s.table[arm, j].weight * DRIFTS[j]
    for j in range(FILTERS):
        kalman = s.table[arm, j]
        variance += kalman.weight * (kalman.variance * noise + (kalman.level - level) ** 2)
        # Fourth powers, and upwards only: an unlikely rise is worth a look, and a fall is not.
        bonus = kalman.level + CONFIDENCE * math.sqrt(kalman.variance * noise) - level
        fourth_powers += kalman.weight * max(bonus, 0.0) ** 4
    record.level, record.drift, record.variance = level, drift, variance / noise
    record.squared_bonus = math.sqrt(fourth_powers)


@kernel
def learn_mean(s: State, arm: int, mean: float, scatter: float, count: int) -> None:
    """Learn from `count` rewards at once, given their mean and variance in the policy's unit.

    If their variance is NaN, the error of their mean is all that tells of the noise.
    """
    head, record = s.head, s.arms[arm]
    if record.seen_at:
        idle = head.t - record.seen_at
        expected = 1.0 + count * record.variance + count * float(idle) * head.drift
        square = (mean - record.level) ** 2 / expected
        square, errors = (count * square, 1) if math.isnan(scatter) else (scatter + square, count)
        _learn_noise(head, square, errors)
        _learn_noise(record, square, errors)
        _advance_filters(s, arm, mean, idle, count)
    else:
        if scatter > 0.0:
            _learn_noise(head, scatter, count - 1)
            _learn_noise(record, scatter, count - 1)
        _start_filters(s, arm, mean, count)
    record.seen_at = head.t
    _summarise_arm(s, arm)
    drift = 0.0
    for j in range(FILTERS):
        drift += s.tape[j] * DRIFTS[j]
    head.drift = drift


@kernel
def set_unit(s: State, low: float, high: float) -> bool:
    """Fix the unit of rewards once the limits differ, and return whether there is one."""
    if s.head.unit == 0.0 and high > low:
        s.head.unit = min(high - low, 1e300)
    return bool(s.head.unit != 0.0)


@kernel
def in_units(s: State, reward: float, low: float, high: float) -> float:
    """The reward, clipped to those limits, in the policy's unit."""
    return float(min(max(min(max(reward, low), high) / s.head.unit, -_HUGE), _HUGE))
