"""SelfTuningUCB for rewards that come late: it counts the choices that are still unanswered."""

import math

from ..kernels.compiler import kernel
from .core.state import State
from .parts.drift_filters import (
    ARM,
    CONFIDENCE,
    EXTREMES,
    FILTERS,
    HEAD,
    REVISIT_EXPONENT,
    STILL,
    in_units,
    learn_mean,
    new_filters,
    noise_of,
    set_unit,
    usual_range,
)
from .self_tuning import SelfTuningUCB

_REVISIT_SCALE = 2.0
#: An awaited choice narrows the bonus as this many rewards would.
_AWAITED_WEIGHT = 2.0
#: An arm's unanswered choices are overdue after this many times the longest wait so far.
_PATIENCE = 2
#: In deviations of the noise. With none, an arm that never answers would rival the best for ever.
_GAP_OF_THE_UNSEEN = 0.25

_HEAD = {
    "choices": 0,
    "run": 0,  # the choices since the latest reward
    "last_run": 1,  # those before it: the size of the latest batch
    "longest_wait": 0,  # in rewards, from an arm's latest choice to a reward of that arm
    "best_level": -math.inf,
    "spread": 0.0,  # the noise's deviation, plus the best arm's lead
    "check_rate": 0.0,
}
_ARM = {
    "chosen_at": 0,  # in choices
    "t_when_chosen": 0,  # the same moment, in rewards
    "awaited": 0,
    "overdue": 0,  # of the awaited choices, those that the arm's next reward shows to be lost
    "span": 0.0,  # the steps that the awaited choices cover
    "early_mean": 0.0,  # of the rewards that came before there was a unit
}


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
def update_from_counts(s: State, arm: int, successes: int, trials: int) -> None:
    """All that `observe` does, for at least one reward of 0 or 1, in one step of the filters."""
    head, record, rate = s.head, s.arms[arm], successes / trials
    if head.unit == 0.0:
        head.unit = 1.0
        _learn_early_means(s, 0.0, 1.0)
    head.t += trials
    record.pulls += trials
    record.rewards += successes
    for n in range(min(trials, EXTREMES)):  # for the clipping of later single rewards
        if n < successes:
            usual_range(s, 1.0)
        if n < trials - successes:
            usual_range(s, 0.0)
    _answer_choices(s, arm, trials)
    scatter = rate * (1.0 - rate) * in_units(s, 1.0, 0.0, 1.0) ** 2
    learn_mean(s, arm, in_units(s, rate, 0.0, 1.0), scatter, trials)
    pace_checks(s)
    if record.awaited:
        _count_awaited(s, arm)


class SelfTuningBatchUCB(SelfTuningUCB):
    """SelfTuningUCB for rewards that come late or in batches. It too has nothing to tune.

    It has the same filters, and is told neither the delay nor the size of a batch. For an arm that
    was last chosen d steps ago, the index is

        mean + φ² √(r² + 1.3² q d + (c d)²).

    The bonus r narrows with each unanswered choice, as if its reward had come, so that a batch is
    shared out. φ is the part of a batch that has been chosen, which keeps exploration for its end,
    where what it shows is freshest. c is the arm's own: it is lower for a far worse arm, and higher
    for one that has fallen and may recover. A reward that never comes starves no arm.

    Every call of `choice` counts as a decision. For named arms, and a state in JSON, see `Router`.

    References
    ----------
    This project's own design, with no proven regret bound. The manual's page on late rewards gives
    the full definition, and says where it loses.

    Examples
    --------
    >>> import numpy as np
    >>> policy, rng = SelfTuningBatchUCB(3, seed=0), np.random.default_rng(0)
    >>> for batch in range(20):
    ...     arms = [policy.choice() for _ in range(500)]
    ...     for arm in arms:
    ...         policy.getReward(arm, rng.random() < [0.4, 0.5, 0.6][arm])
    >>> arms.count(2) > 450
    True
    """

    short_name = "SelfTuningBatchUCB"

    def _label(self) -> str:
        return "SelfTuningBatchUCB"

    def new_state(self) -> State:
        """The state before the first step, with no scale and no estimate yet."""
        return self.allocate(HEAD | _HEAD, ARM | _ARM, *new_filters(self.nbArms))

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
        _answer_choices(s, arm, 1)
        record, (low, high) = s.arms[arm], usual_range(s, reward)
        if s.head.unit != 0.0:
            learn_mean(s, arm, in_units(s, reward, low, high), 0.0, 1)
            if record.awaited:
                _count_awaited(s, arm)
        else:
            record.early_mean += reward / record.pulls - record.early_mean / record.pulls
            if set_unit(s, low, high):
                _learn_early_means(s, low, high)
        pace_checks(s)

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
