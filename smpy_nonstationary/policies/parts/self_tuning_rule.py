"""The self-tuning rule for late rewards, which counts the choices that are still unanswered.

The `Router` plays it too, so this module must load nothing but NumPy and numba.
"""

import math
from collections.abc import Mapping

import numpy as np

from ...kernels.compiler import kernel
from ...utils.arrays import Floats, Records
from ..core.state import State, named_fields, records
from . import drift_filters
from .drift_filters import (
    CONFIDENCE,
    EXTREMES,
    FILTERS,
    REVISIT_EXPONENT,
    STILL,
    in_units,
    learn_mean,
    means_in,
    new_filters,
    noise_of,
    set_unit,
    usual_range,
)

_REVISIT_SCALE = 2.0
#: An awaited choice narrows the bonus as this many rewards would.
_AWAITED_WEIGHT = 2.0
#: An arm's unanswered choices are overdue after this many times the longest wait so far.
_PATIENCE = 2
#: In deviations of the noise. With none, an arm that never answers would rival the best for ever.
_GAP_OF_THE_UNSEEN = 0.25

HEAD = drift_filters.HEAD | {
    "choices": 0,
    "run": 0,  # the choices since the latest reward
    "last_run": 1,  # those before it: the size of the latest batch
    "longest_wait": 0,  # in rewards, from an arm's latest choice to a reward of that arm
    "best_level": -math.inf,
    "spread": 0.0,  # the noise's deviation, plus the best arm's lead
    "check_rate": 0.0,
}
ARM = drift_filters.ARM | {
    "chosen_at": 0,  # in choices
    "t_when_chosen": 0,  # the same moment, in rewards
    "awaited": 0,
    "overdue": 0,  # of the awaited choices, those that the arm's next reward shows to be lost
    "span": 0.0,  # the steps that the awaited choices cover
    "early_mean": 0.0,  # of the rewards that came before there was a unit
}


def new_state(nbArms: int) -> State:
    """The state before the first step, for rewards that need no rescaling."""
    head = records(1, t=0, rng=np.uint64(0), lower=0.0, amplitude=1.0, **HEAD)
    arms = records(nbArms, pulls=0, rewards=0.0, index=0.0, **ARM)
    return State(head, arms, *new_filters(nbArms))


def upgraded(fields: Mapping[str, Records], nbArms: int) -> State:
    """A state from the `named_fields` that any release stored. Those that it lacked start anew."""
    state = new_state(nbArms)
    for name, field in named_fields(state).items():
        if name in fields:
            field[...] = fields[name].reshape(field.shape)
    return state


def estimates(state: State) -> tuple[Floats, Floats]:
    """Each arm's mean as of its latest reward, and its standard error. NaN where unknown."""
    head, arms = state.head[0], state.arms
    if not head.unit:
        early = np.where(arms["pulls"] > 0, arms["early_mean"], np.nan)
        return early, np.full(len(arms), np.nan)
    errors = head.unit * np.sqrt(arms["variance"] * np.maximum(arms["noise"], head.noise))
    return means_in(state), np.where(arms["seen_at"] > 0, errors, np.nan)


@kernel
def _count_awaited(s: State, arm: int) -> None:
    """The bonus that the arm would have if its awaited rewards all came in at its mean."""
    record, noise = s.arms[arm], noise_of(s, arm)
    drifted, rewards = s.head.drift * record.span, _AWAITED_WEIGHT * record.awaited
    fourth_powers = 0.0
    for j in range(FILTERS):
        kalman = s.table[arm, j]
        variance = kalman.variance + drifted
        kept = 1.0 / (1.0 + rewards * variance)
        deviation = math.sqrt(kept * variance * noise)
        bonus = kept * (kalman.level - record.level) + CONFIDENCE * deviation
        fourth_powers += kalman.weight * max(bonus, 0.0) ** 4
    record.squared_bonus = math.sqrt(fourth_powers)


@kernel
def _answer_choices(s: State, arm: int, count: int) -> None:
    head, record = s.head, s.arms[arm]
    if head.run:
        head.last_run, head.run = head.run, 0
    if count > record.awaited:  # someone else made those choices, which were steps too
        head.choices += count - record.awaited
        record.chosen_at = head.choices
    if record.awaited:
        head.longest_wait = max(head.longest_wait, head.t - record.t_when_chosen)
        left = max(record.awaited - record.overdue - count, 0)
        record.span *= left / record.awaited
        record.awaited, record.overdue = left, 0


@kernel
def pace_checks(s: State) -> None:
    """Sum up the arms for their indexes. It is due whenever one has moved, come or gone."""
    head, best, second = s.head, -math.inf, -math.inf
    for record in s.arms:
        if record.seen_at:
            best, second = max(best, record.level), max(second, min(best, record.level))
    head.best_level = best
    head.spread = math.sqrt(head.noise) + (best - second if second > -math.inf else 0.0)
    head.check_rate = 1.0 / (_REVISIT_SCALE * len(s.arms) * max(head.t, 1) ** REVISIT_EXPONENT)


@kernel
def _learn_early_means(s: State, low: float, high: float) -> None:
    """Otherwise an arm would get no credit for a first batch without a failure."""
    for arm in range(len(s.arms)):
        record = s.arms[arm]
        if record.pulls:
            learn_mean(s, arm, in_units(s, record.early_mean, low, high), 0.0, record.pulls)
            if record.awaited:
                _count_awaited(s, arm)


@kernel
def _learn(
    s: State, arm: int, mean: float, scatter: float, count: int, low: float, high: float
) -> None:
    """Count off the arm's choices, and learn from their mean reward, clipped to those limits."""
    record = s.arms[arm]
    _answer_choices(s, arm, count)
    if s.head.unit != 0.0:
        learn_mean(s, arm, in_units(s, mean, low, high), scatter, count)
        if record.awaited:
            _count_awaited(s, arm)
    else:
        reports = record.pulls / count
        record.early_mean += mean / reports - record.early_mean / reports
        if set_unit(s, low, high):
            _learn_early_means(s, low, high)
    pace_checks(s)


@kernel
def note_choice(s: State, arm: int) -> None:
    """Await the choice's reward."""
    head, record = s.head, s.arms[arm]
    if head.t - record.t_when_chosen > _PATIENCE * head.longest_wait:
        record.overdue = record.awaited
    head.choices += 1
    head.run += 1
    record.awaited += 1
    record.span += head.choices - record.chosen_at
    record.chosen_at, record.t_when_chosen = head.choices, head.t
    if record.seen_at:
        _count_awaited(s, arm)


@kernel
def update(s: State, arm: int, reward: float) -> None:
    """Count off one of the arm's choices, and learn from its reward."""
    low, high = usual_range(s, reward)
    _learn(s, arm, reward, 0.0, 1, low, high)


@kernel
def update_from_counts(s: State, arm: int, total: float, trials: int, are_binary: bool) -> None:
    """All that `observe` does, for at least one reward, in one step of the filters.

    The total of rewards of 0 and 1 also tells their variance. That of other amounts does not.
    """
    head, record, mean = s.head, s.arms[arm], total / trials
    if are_binary and head.unit == 0.0:
        head.unit = 1.0
        _learn_early_means(s, 0.0, 1.0)
    head.t += trials
    record.pulls += trials
    record.rewards += total
    low, high, scatter = 0.0, 1.0, math.nan
    for n in range(min(trials, EXTREMES)):  # for the clipping of later rewards
        if not are_binary:
            low, high = usual_range(s, mean)
        if are_binary and n < total:
            usual_range(s, 1.0)
        if are_binary and n < trials - total:
            usual_range(s, 0.0)
    if are_binary:
        scatter = mean * (1.0 - mean) * in_units(s, 1.0, 0.0, 1.0) ** 2
    _learn(s, arm, mean, scatter, trials, low, high)


@kernel
def arm_index(s: State, arm: int) -> float:
    """The arm's estimated mean, plus a bonus that narrows as it is chosen, and grows if not."""
    head, record = s.head, s.arms[arm]
    level, squared_bonus = record.level, record.squared_bonus
    fall = max(s.table[arm, STILL].level - level, 0.0)
    if not record.seen_at:
        if not record.awaited or head.best_level == -math.inf:
            return math.inf
        level = head.best_level - _GAP_OF_THE_UNSEEN * math.sqrt(head.noise)
        squared_bonus = CONFIDENCE**2 * head.noise / record.awaited
    idle = head.choices + 1 - record.chosen_at
    drifted = CONFIDENCE**2 * head.noise * head.drift * idle
    gap = head.best_level - level
    checked = (head.spread**3 / (head.spread + gap) + fall**2) * (head.check_rate * idle) ** 2
    width = math.sqrt(squared_bonus + drifted + checked)
    return head.unit * (level + min((head.run + 1) / head.last_run, 1.0) ** 2 * width)
