"""The rule of `SelfTuningUCB`, which docs/self-tuning.md defines.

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
    DRIFTS,
    EXTREMES,
    FILTERS,
    STILL,
    in_units,
    learn_mean,
    means_in,
    new_filters,
    noise_of,
    pool_width,
    set_unit,
    usual_range,
)

#: An arm's checking bonus grows by one deviation of the noise in this many √(K t) choices.
#: If the best arm's lead is larger than that deviation, the lead takes its place.
_CHECK_PERIOD = 22.0
#: A choice leaves this part of that bonus, so that a check that goes well is soon repeated.
_CHECK_KEPT = 0.75
#: An idle arm's variance grows at these parts of its own drift, the shared one and the usual one.
_OWN_DRIFT, _SHARED_DRIFT, _USUAL_DRIFT = 0.2, 0.15, 0.15
#: An idle arm's index rises by up to this multiple of its gaps to the pool and to its own past.
_RETURN = 2.0
#: An arm's unanswered choices are overdue after this many times the longest wait so far.
_PATIENCE = 2
#: An arm that has never answered counts as this many deviations of the noise below the best.
_GAP_OF_THE_UNSEEN = 0.25
#: The drifts of releases 0.1.0 and 0.2.0.
_FORMER_DRIFTS = np.append(0.05 / 5.0 ** np.arange(7), 0.0)

HEAD = drift_filters.HEAD | {
    "choices": 0,
    "run": 0,  # the choices since the latest reward
    "last_run": 1,  # the length of the run before that, which is the size of a batch
    "longest_wait": 0,  # in rewards, from an arm's latest choice to a reward of that arm
    "best_level": -math.inf,
    "lead": 0.0,  # of the best arm over the second
    "check_rate": 0.0,
}
ARM = drift_filters.ARM | {
    "chosen_at": 0,  # the number of choices from which its checking bonus is counted
    "t_when_chosen": 0,  # the number of rewards at its latest choice
    "awaited": 0,
    "overdue": 0,  # of the awaited choices, those that the arm's next reward shows to be lost
    "largest": -math.inf,  # of its rewards
    "second_largest": -math.inf,
    "early_mean": 0.0,  # of the rewards that came before there was a unit
}


def new_state(nbArms: int) -> State:
    """The state before the first step, for rewards that need no rescaling."""
    head = records(1, t=0, rng=np.uint64(0), lower=0.0, amplitude=1.0, **HEAD)
    arms = records(nbArms, pulls=0, rewards=0.0, index=0.0, **ARM)
    return State(head, arms, *new_filters(nbArms))


def upgraded(fields: Mapping[str, Records], nbArms: int) -> State:
    """A state from the `named_fields` that any release stored."""
    state = new_state(nbArms)
    fill(state, fields)
    return state


def fill(state: State, fields: Mapping[str, Records]) -> None:
    """Copy stored fields into a new state. Those that a release lacked are learned from now on."""
    for name, field in named_fields(state).items():
        if name in fields:
            field[...] = fields[name].reshape(field.shape)
    if "head.pool_mean" not in fields:  # the filters had other drifts, so each takes the nearest
        distances = np.abs(np.log((DRIFTS[:, None] + 1e-99) / (_FORMER_DRIFTS + 1e-99)))
        moves = distances == distances.min(axis=0)
        weights = state.table["weight"] @ moves.T
        sums = (state.table["weight"] * state.table["level"]) @ moves.T
        state.table[:] = state.table[:, distances.argmin(axis=1)]
        np.divide(sums, weights, out=state.table["level"], where=weights > 0)
        state.table["weight"], state.tape[:FILTERS] = weights, moves @ state.tape[:FILTERS]


def estimates(state: State) -> tuple[Floats, Floats]:
    """Each arm's mean as of its latest reward, and its standard error. NaN where unknown."""
    head, arms = state.head[0], state.arms
    if not head.unit:
        early = np.where(arms["pulls"] > 0, arms["early_mean"], np.nan)
        return early, np.full(len(arms), np.nan)
    errors = head.unit * np.sqrt(arms["variance"] * np.maximum(arms["noise"], head.noise))
    is_known = (arms["seen_at"] > 0) & (head.errors > 1)  # the noise starts as a mere guess
    return means_in(state), np.where(is_known, errors, np.nan)


@kernel
def _count_choices(s: State, arm: int, count: int) -> None:
    head, record = s.head, s.arms[arm]
    head.choices += count
    record.chosen_at = head.choices - int(_CHECK_KEPT**count * (head.choices - record.chosen_at))


@kernel
def _answer_choices(s: State, arm: int, count: int) -> None:
    head, record = s.head, s.arms[arm]
    if head.run:
        head.last_run, head.run = head.run, 0
    if count > record.awaited:  # someone else made those choices, which were steps too
        _count_choices(s, arm, count - record.awaited)
    if record.awaited:
        head.longest_wait = max(head.longest_wait, head.t - record.t_when_chosen)
        record.awaited, record.overdue = max(record.awaited - record.overdue - count, 0), 0


@kernel
def pace_checks(s: State) -> None:
    """Update what all the indexes share. Call it after each reward, and when the arms change."""
    head, best, second = s.head, -math.inf, -math.inf
    for record in s.arms:
        if record.seen_at:
            best, second = max(best, record.level), max(second, min(best, record.level))
    head.best_level, head.lead = best, best - second if second > -math.inf else 0.0
    head.check_rate = 1.0 / (_CHECK_PERIOD * math.sqrt(len(s.arms) * max(head.t, 1)))


@kernel
def _learn_pool(s: State, count: int) -> None:
    """Learn where the arms' means have lain, and how fast they have drifted, over the game."""
    head, arms, total, squares = s.head, 0, 0.0, 0.0
    head.pool_weight += float(head.t) * count
    weight = float(head.t) * count / head.pool_weight
    for record in s.arms:
        if record.seen_at:
            arms, total = arms + 1, total + record.level
    head.pool_mean += weight * (total / arms - head.pool_mean)
    for record in s.arms:
        if record.seen_at:
            squares += (record.level - head.pool_mean) ** 2
    head.pool_variance += weight * (squares / arms - head.pool_variance)
    head.usual_drift += weight * (head.drift - head.usual_drift)


@kernel
def _learn_early_means(s: State, low: float, high: float) -> None:
    """Learn from the rewards that came before there was a unit, such as a run of successes."""
    for arm in range(len(s.arms)):
        record = s.arms[arm]
        if record.pulls:
            learn_mean(s, arm, in_units(s, record.early_mean, low, high), 0.0, record.pulls)


@kernel
def _learn(
    s: State, arm: int, mean: float, scatter: float, count: int, low: float, high: float
) -> None:
    """Count off the arm's choices, and learn from their mean reward, clipped to those limits."""
    record = s.arms[arm]
    _answer_choices(s, arm, count)
    if s.head.unit != 0.0:
        learn_mean(s, arm, in_units(s, mean, low, high), scatter, count)
    else:
        reports = record.pulls / count
        record.early_mean += mean / reports - record.early_mean / reports
        if set_unit(s, low, high):
            _learn_early_means(s, low, high)
    if s.head.unit != 0.0:
        _learn_pool(s, count)
    pace_checks(s)


@kernel
def note_choice(s: State, arm: int) -> None:
    """Await the choice's reward."""
    head, record = s.head, s.arms[arm]
    if head.t - record.t_when_chosen > _PATIENCE * head.longest_wait:
        record.overdue = record.awaited
    _count_choices(s, arm, 1)
    head.run += 1
    record.awaited += 1
    record.t_when_chosen = head.t


@kernel
def _limit_of_a_prize(s: State, arm: int, reward: float, low: float, high: float) -> float:
    """The upper limit to which this reward is clipped.

    A seldom played arm pays too few prizes to raise `high`. So its first prize is admitted in part,
    and later ones up to its second largest.
    """
    record = s.arms[arm]
    record.second_largest = max(record.second_largest, min(record.largest, reward))
    record.largest = max(record.largest, reward)
    rarity = s.head.t / (len(s.arms) * record.pulls)
    if rarity <= 1.0 or s.head.unit == 0.0:
        return high
    stretch = min(math.sqrt(record.pulls), rarity) - 1.0
    return max(high + stretch * min(high - low, 1e300), record.second_largest)


@kernel
def update(s: State, arm: int, reward: float) -> None:
    """Count off one of the arm's choices, and learn from its reward."""
    low, high = usual_range(s, reward)
    _learn(s, arm, reward, 0.0, 1, low, _limit_of_a_prize(s, arm, reward, low, high))


@kernel
def update_from_counts(s: State, arm: int, total: float, trials: int, are_binary: bool) -> None:
    """Count and learn from one or more rewards, in one step of the filters.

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
    """The arm's estimated mean, plus a bonus that grows while it is idle."""
    head, record, noise = s.head, s.arms[arm], noise_of(s, arm)
    if record.seen_at:
        level = record.level
        drift = _SHARED_DRIFT * head.drift + _USUAL_DRIFT * head.usual_drift
        drift += _OWN_DRIFT * record.drift
        drifted = drift * head.noise * (head.t + head.run + 1 - record.seen_at)
        limit = pool_width(s)
        forgotten = drifted / (limit + drifted)
        variance = record.squared_bonus + forgotten * limit
        fall = max(s.table[arm, STILL].level - level, 0.0)
        rise = _RETURN * forgotten * (max(head.pool_mean - level, 0.0) + fall)
        if record.awaited:  # as if their rewards had come, and had been as expected
            kept = 1.0 / (1.0 + record.awaited * variance / noise)
            variance, rise = kept * variance, kept * rise
    elif record.awaited and head.best_level > -math.inf:
        level = head.best_level - _GAP_OF_THE_UNSEEN * math.sqrt(head.noise)
        variance, rise = CONFIDENCE**2 * head.noise / record.awaited, 0.0
    else:
        return math.inf
    waited = head.check_rate * (head.choices + 1 - record.chosen_at)
    bonus = rise + math.sqrt(variance + max(noise, head.lead**2) * waited**2)
    if head.run + 1 < head.last_run:  # exploration waits for the end of a batch
        bonus *= ((head.run + 1) / head.last_run) ** 4
    return head.unit * (level + bonus)
