"""One step of any policy. The classes and the engine's loop both go through these kernels."""

import math
from typing import Any

from numba.extending import overload

from ...kernels.compiler import KERNEL_OPTIONS, Kernel, kernel
from ...kernels.generator import uniform
from ...utils.arrays import Booleans, Floats, Record, Records
from .state import State

#: The arms that may be played: a boolean for each, or None for all.
Allowed = Booleans | None

# A policy's kernels take these names in the entry points below.
choose: Any = None
update: Any = None
arm_index: Any = None
note_choice: Any = None

#: The outcomes of `step_observe`. The first two leave the state unchanged. `CLIPPED` is returned at
#: every step after a reward was first clipped.
FULL, NOT_FINITE, CLIPPED = 1, 2, 3


@kernel
def is_allowed(allowed: Allowed, arm: int) -> bool:
    """Tell, in a `choose` kernel, whether an arm may be played.

    Parameters
    ----------
    allowed : numpy.ndarray or None
        What `choose` was given: a boolean for each arm, or None for all the arms. The test for None
        costs nothing once compiled.
    arm : int
        From 0 to K − 1.

    Returns
    -------
    bool
        Whether the arm is available.

    Examples
    --------
    >>> is_allowed(None, 1), is_allowed([True, False], 1)
    (True, False)
    """
    if allowed is None:
        return True
    return bool(allowed[arm])


@kernel
def random_arm(s: State, allowed: Allowed, qualifies: Kernel, value: float) -> int:
    """Draw uniformly among the allowed arms for which `qualifies(record, value)` holds.

    If there is none, it returns -1 and uses no random number.
    """
    candidates, choice = 0, -1
    for arm in range(len(s.arms)):
        candidates += is_allowed(allowed, arm) & qualifies(s.arms[arm], value)
    if candidates == 0:
        return -1
    skip = int(uniform(s.head) * candidates)
    for arm in range(len(s.arms)):  # with no early exit, which would be mispredicted
        is_candidate = is_allowed(allowed, arm) & qualifies(s.arms[arm], value)
        if is_candidate & (skip >= 0):
            choice = arm
        skip -= is_candidate
    return choice


@kernel
def largest_index(s: State, arm_index: Kernel, allowed: Allowed) -> int:
    """Refresh every index, and pick uniformly among the largest. -1 if they are all NaN."""
    # The starting −inf counts as a tie, since seeded results rely on a draw for a lone −inf.
    best, ties, choice = -math.inf, 1, -1
    for arm in range(len(s.arms)):
        index = arm_index(s, arm)
        s.arms[arm].index = index
        if is_allowed(allowed, arm):
            if index > best:  # tests that are not nested compile to no branch
                ties = 0
            if index >= best:
                choice = arm
                ties += 1
            if index > best:
                best = index
    if ties > 1:  # `random_arm` would count them again
        ties -= best == -math.inf
        skip, choice = int(uniform(s.head) * ties), 0
        for arm in range(len(s.arms)):
            skip -= is_allowed(allowed, arm) & (s.arms[arm].index == best)
            choice += skip >= 0
    return choice


def leading_arm(s: State, arm_index: Kernel, allowed: Allowed) -> int:
    """`largest_index`, or the index's `shortcut` to the same arm, which refreshes fewer of them."""
    return getattr(arm_index, "shortcut", largest_index)(s, arm_index, allowed)


@overload(leading_arm, jit_options=KERNEL_OPTIONS, strict=False)
def _compiled_leading_arm(s: Any, arm_index: Any, allowed: Allowed) -> Any:
    return getattr(getattr(arm_index, "typing_key", None), "shortcut", largest_index)


@kernel
def decide(
    s: State,
    choose: Kernel | None,
    arm_index: Kernel | None,
    note_choice: Kernel | None,
    allowed: Allowed,
    pick: Kernel | None = None,
) -> int:
    """Choose an arm. If `choose` returns -1, the indexes decide. A missing kernel is None.

    A caller that needs every index to be up to date passes `largest_index` as `pick`.
    """
    arm = -1
    if choose is not None:
        arm = int(choose(s, allowed))
    if arm_index is not None:  # noqa: SIM102  (numba prunes this test only when it stands alone)
        if arm < 0:
            if pick is None:
                arm = leading_arm(s, arm_index, allowed)
            else:
                arm = pick(s, arm_index, allowed)
    if note_choice is not None:  # noqa: SIM102
        if 0 <= arm < len(s.arms):
            note_choice(s, arm)
    return arm


@kernel
def count_unanswered(s: State, arm: int, change: int) -> None:
    s.head.unanswered += change
    s.arms[arm].unanswered += change


@kernel
def observe(s: State, update: Kernel, arm: int, reward: float) -> bool:
    """Rescale a reward, count it and learn from it. False, with nothing changed, if not finite."""
    scaled = reward - s.head.lower
    if s.head.amplitude != 1.0:
        scaled /= s.head.amplitude
    if not abs(scaled) < math.inf:
        return False
    s.head.t += 1
    s.arms[arm].pulls += 1
    s.arms[arm].rewards += scaled
    update(s, arm, scaled)
    return True


@kernel
def clip_to_unit(head: Record, reward: float) -> float:
    """Clip a reward to [0, 1], and set a flag so that the class or the engine can warn."""
    if reward < 0.0 or reward > 1.0:
        head.clipped = True
        return min(max(reward, 0.0), 1.0)
    return reward


def step_choose(head: Records, arms: Records, table: Records, tape: Records) -> int:
    s = State(head[0], arms, table, tape)
    return decide(s, choose, arm_index, note_choice, None, largest_index)


def step_choose_among(
    head: Records, arms: Records, table: Records, tape: Records, allowed: Booleans
) -> int:
    s = State(head[0], arms, table, tape)
    return decide(s, choose, arm_index, note_choice, allowed, largest_index)


def step_observe(
    head: Records,
    arms: Records,
    table: Records,
    tape: Records,
    capacity: int,
    arm: int,
    reward: float,
) -> int:
    """Learn from a reward. Returns 0, `FULL`, `NOT_FINITE` or `CLIPPED`."""
    if head[0].t >= capacity:
        return FULL
    if not observe(State(head[0], arms, table, tape), update, arm, reward):
        return NOT_FINITE
    return CLIPPED if head[0].clipped else 0


# These steps keep the GIL, as taking it back would cost far more than the step.
step_choose.holds_gil = step_observe.holds_gil = True  # type: ignore[attr-defined]


def step_indexes(
    head: Records, arms: Records, table: Records, tape: Records, first: int, stop: int
) -> None:
    for arm in range(first, stop):
        arms[arm].index = arm_index(State(head[0], arms, table, tape), arm)


def fill_uniform(source: Records, draws: Floats) -> None:
    for i in range(len(draws)):
        draws[i] = uniform(source[0])


@kernel
def stored_index(s: State, arm: int) -> float:
    return float(s.arms[arm].index)
