"""A UCB policy that learns the noise level and the speed of change from its prediction errors."""

import math
from typing import Any, ClassVar

import numpy as np

from ..kernels.compiler import kernel
from ..utils.arrays import Floats
from .core.indexed import KernelIndexPolicy
from .core.state import State, records, renamed

# The variances of a step (its drift) and of an estimate are in units of the noise's variance.
_DRIFTS = np.append(0.05 / 5.0 ** np.arange(7), 0.0)  # per step, one for each filter
_FILTERS = len(_DRIFTS)
_CONFIDENCE = 1.3  # standard deviations
_NOISE_MEMORY = 500  # rewards
# The worst arm is back after about _REVISIT_SCALE · K · t^_REVISIT_EXPONENT steps, at the latest.
_REVISIT_SCALE = 3.3
_REVISIT_EXPONENT = 0.55

_EXTREMES = 44  # above ln t for any 64-bit t
# In the policy's own unit, these limits keep every square and fourth power finite.
_HUGE, _TINY = 1e30, 1e-30


@kernel
def _insert(descending: Any, value: float) -> None:
    place = len(descending) - 1
    if value > descending[place]:
        while place > 0 and descending[place - 1] < value:
            descending[place] = descending[place - 1]
            place -= 1
        descending[place] = value


@kernel
def _usual_range(s: State, reward: float) -> tuple[float, float]:
    """The ⌊ln t⌋-th smallest and largest rewards so far, and at least the second.

    A limit in standard deviations would also clip rare successes; this one soon lets them in.
    """
    largest, negated_smallest = s.tape[_FILTERS : _FILTERS + _EXTREMES], s.tape[-_EXTREMES:]
    _insert(largest, reward)
    _insert(negated_smallest, -reward)
    rank = max(2, int(math.log(s.head.t)))
    return -negated_smallest[rank - 1], largest[rank - 1]


@kernel
def _start_filters(s: State, arm: int, reward: float) -> None:
    for j in range(_FILTERS):
        kalman = s.table[arm, j]
        kalman.level, kalman.variance, kalman.weight = reward, 1.0, s.tape[j]


@kernel
def _learn_noise(record: Any, square: float) -> None:
    record.errors = min(record.errors + 1, _NOISE_MEMORY)
    record.noise = max(record.noise + (square - record.noise) / record.errors, _TINY)


@kernel
def _noise_of(s: State, arm: int) -> float:
    """The game's variance, or the arm's own if larger: a steady rival must not hide its noise."""
    return max(s.head.noise, s.arms[arm].noise)


@kernel
def _advance_filters(s: State, arm: int, reward: float, idle: int) -> None:
    """One step of the arm's Kalman filters, of their weights, and of those that all arms share."""
    # An arm may change its pace at any step, so no filter's weight is ever left to vanish.
    switch, forgetting = idle / (s.head.t + idle), 1.0 / s.head.t
    precision = 1.0 / _noise_of(s, arm)
    own_total = shared_total = 0.0
    for j in range(_FILTERS):
        kalman = s.table[arm, j]
        predicted = kalman.variance + idle * _DRIFTS[j]
        error, error_precision = reward - kalman.level, 1.0 / (1.0 + predicted)
        kalman.level += predicted * error_precision * error
        kalman.variance = predicted * error_precision
        # Student's t with 7 degrees of freedom, so that one wild reward proves little.
        tail = 7.0 / (7.0 + error**2 * precision * error_precision)
        likelihood = math.sqrt(error_precision) * tail**4 + _TINY
        kalman.weight = ((1.0 - switch) * kalman.weight + switch / _FILTERS) * likelihood
        s.tape[j] = ((1.0 - forgetting) * s.tape[j] + forgetting / _FILTERS) * likelihood
        own_total += kalman.weight
        shared_total += s.tape[j]
    for j in range(_FILTERS):
        s.table[arm, j].weight /= own_total
        s.tape[j] /= shared_total


@kernel
def _summarise_arm(s: State, arm: int) -> None:
    record, noise = s.arms[arm], _noise_of(s, arm)
    level = variance = fourth_powers = 0.0
    for j in range(_FILTERS):
        level += s.table[arm, j].weight * s.table[arm, j].level
    for j in range(_FILTERS):
        kalman = s.table[arm, j]
        variance += kalman.weight * (kalman.variance * noise + (kalman.level - level) ** 2)
        # Fourth powers, and upwards only: an unlikely rise is worth a look, and a fall is not.
        bonus = kalman.level + _CONFIDENCE * math.sqrt(kalman.variance * noise) - level
        fourth_powers += kalman.weight * max(bonus, 0.0) ** 4
    record.level, record.variance = level, variance / noise
    record.squared_bonus = math.sqrt(fourth_powers)


@kernel
def _summarise_game(s: State) -> None:
    head, drift = s.head, 0.0
    for j in range(_FILTERS):
        drift += s.tape[j] * _DRIFTS[j]
    lowest, highest = math.inf, -math.inf
    for record in s.arms:
        if record.seen_at:
            lowest, highest = min(lowest, record.level), max(highest, record.level)
    spread = math.sqrt(head.noise) + highest - lowest
    head.drift = drift
    head.idle_bonus = spread / (_REVISIT_SCALE * len(s.arms) * head.t**_REVISIT_EXPONENT)


class SelfTuningUCB(KernelIndexPolicy):
    """UCB with nothing to tune: no horizon, variation budget, noise level or reward range.

    Eight Kalman filters follow each arm, each assuming another speed of drift, and are weighted by
    how well they predict. For an arm that has been idle for d steps, the index is

        mean + √(r² + 1.3² q d + (c d)²),

    where the bonus r is how far the filters' upper bounds exceed the mean, q is the learned drift
    variance per step, and c, which falls with t, brings even a bad arm back for a look. Rewards are
    clipped to the ⌊ln t⌋-th smallest and largest so far.

    Parameters
    ----------
    nbArms : int
        K, the number of arms.
    lower : float, default 0
        Subtracted from every reward.
    amplitude : float, default 1
        Every reward is then divided by this.
    seed : int, optional
        Fixes the policy's random draws. Without it, each game takes a seed from `np.random`.

    References
    ----------
    This project's own design, with no proven regret bound. The manual's page on it gives the full
    definition, and says where it loses.

    Examples
    --------
    >>> policy = SelfTuningUCB(2, seed=0)
    >>> for step in range(2000):
    ...     arm = policy.choice()
    ...     policy.getReward(arm, [500.0, 300.0 if step < 1000 else 700.0][arm])
    >>> policy.estimated_means.round(), policy.choice()
    (array([500., 700.]), 1)
    """

    short_name = "SelfTuningUCB"
    tuned_by = ()
    tuning_grid: ClassVar[dict[str, tuple[float, ...]]] = {}

    def __str__(self) -> str:
        return "SelfTuningUCB"

    @property
    def estimated_means(self) -> Floats:
        """Each arm's mean as of its latest pull, on the scale of `index`. NaN until it has one."""
        arms = self.state.arms
        return np.where(arms["seen_at"] > 0, arms["level"] * self.state.head["unit"], np.nan)

    def new_state(self) -> State:
        """The state before the first step, with no scale and no estimate yet."""
        head = {"unit": 0.0, "noise": 0.25, "errors": 1, "drift": 0.0, "idle_bonus": 0.0}
        arms = {"seen_at": 0, "level": 0.0, "variance": 0.0, "squared_bonus": 0.0}
        arms |= {"noise": 0.0, "errors": 1}
        filters = records((self.nbArms, _FILTERS), level=0.0, variance=0.0, weight=0.0)
        # The filters' shared weights, the largest rewards, and the smallest ones negated.
        tape = np.append(np.full(_FILTERS, 1 / _FILTERS), np.full(2 * _EXTREMES, -np.inf))
        return self.allocate(head, arms, filters, tape)

    def _migrate(self, state: State | None, version: int) -> State | None:
        names = {"curiosity": "idle_bonus", "doubt": "variance", "squared_reach": "squared_bonus"}
        return state and State(*(renamed(part, **names) for part in state))

    @staticmethod
    @kernel
    def update(s: State, arm: int, reward: float) -> None:
        """Clip the reward, learn the noise from it, and advance the arm's filters."""
        head, record = s.head, s.arms[arm]
        low, high = _usual_range(s, reward)
        if head.unit == 0.0:
            if high <= low:  # no scale yet, so an outlier cannot be told from a usual reward
                return
            head.unit = min(high - low, 1e300)
        clipped = min(max(reward, low), high) / head.unit
        clipped = min(max(clipped, -_HUGE), _HUGE)
        if record.seen_at:
            idle = head.t - record.seen_at
            square = (clipped - record.level) ** 2 / (1.0 + record.variance + idle * head.drift)
            _learn_noise(head, square)
            _learn_noise(record, square)
            _advance_filters(s, arm, clipped, idle)
        else:
            _start_filters(s, arm, clipped)
        record.seen_at = head.t
        _summarise_arm(s, arm)
        _summarise_game(s)

    @staticmethod
    @kernel
    def arm_index(s: State, arm: int) -> float:
        """The arm's estimated mean, plus a bonus that grows while it is idle."""
        head, record = s.head, s.arms[arm]
        if not record.seen_at:
            return math.inf
        idle = head.t + 1 - record.seen_at
        drifted = _CONFIDENCE**2 * head.noise * head.drift * idle
        width = math.sqrt(record.squared_bonus + drifted + (head.idle_bonus * idle) ** 2)
        return head.unit * (record.level + width)
