"""The one compiled loop, which plays any policy's kernels."""

from typing import Any

import numpy as np

from ..environments.rewards import reward_of
from ..policies.core.state import State
from ..policies.core.stepping import count_unanswered, decide, observe
from .late_rewards import END, slot_of, withhold

BAD_REWARD = -(2**62)

# A policy's kernels take these names in `play`.
choose: Any = None
update: Any = None
arm_index: Any = None
note_choice: Any = None


def play(
    heads: Any,
    arms: Any,
    tables: Any,
    tapes: Any,
    tape_lengths: Any,
    table_shapes: Any,
    pulls: Any,
    choices: Any,
    collected: Any,
    restarts: Any,
    calendars: Any,
    probabilities: Any,
    available: Any,
    due: Any,
    means: Any,
    shocks: Any,
    scales: Any,
    draw: Any,
    start: int,
    rested: bool,
    is_coin: bool,
    width: int,
) -> tuple[Any, int, Any]:
    """Advance each lane, the state of one repetition, by a `Block` of steps, and fill in `Moves`.

    Returns the lane, step and arm of an invalid choice, or -1s. For a reward that is not finite,
    the arm is `BAD_REWARD`. With late rewards, each lane has a calendar of those that are out, and
    an Exp3 policy also the `probabilities` of their choices.

    A step waits for the one before it, but lanes are independent. So `width` lanes all choose,
    then all learn, and the processor works on the next while the last is still dividing.
    Lanes that are tuned for different instances see their own part of a padded table and tape.
    An argument that is None costs nothing, as numba compiles each case apart.
    """
    own_instance = np.uint64(len(means) > 1)
    for first in range(0, len(heads), width):
        lanes = range(np.uint64(first), np.uint64(min(first + width, len(heads))))
        for step in range(len(shocks)):
            chosen, drawn, got = choices[step], shocks[step], collected[step]
            for lane in lanes:  # unsigned, so that no index is tested for a sign
                table = tables[lane]
                if table_shapes is not None:
                    table = table[: table_shapes[lane, 0], : table_shapes[lane, 1]]
                s = State(heads[lane], arms[lane], table, tapes[lane, : tape_lengths[lane]])
                arm: Any
                if available is None:
                    arm = decide(s, choose, arm_index, note_choice, None)
                else:
                    allowed = available[lane * own_instance, step]
                    arm = decide(s, choose, arm_index, note_choice, allowed)
                    if 0 <= arm < len(s.arms) and not allowed[arm]:
                        return np.int64(lane), step, arm
                if not 0 <= arm < len(s.arms):
                    return np.int64(lane), step, arm
                chosen[lane] = arm
            for lane in lanes:
                table = tables[lane]
                if table_shapes is not None:
                    table = table[: table_shapes[lane, 0], : table_shapes[lane, 1]]
                s = State(heads[lane], arms[lane], table, tapes[lane, : tape_lengths[lane]])
                arm, instance, shock = np.int64(chosen[lane]), lane * own_instance, drawn[lane]
                column = np.uint64(pulls[lane, arm] if rested else step)
                mean = got[lane] = means[instance, arm, column]
                pulls[lane, arm] += 1
                if scales is not None:
                    shock *= scales[instance, arm, step]
                if draw is None:
                    reward = reward_of(mean, shock, is_coin)
                else:
                    reward = draw(mean, shock, arm, start + step)
                if due is None:
                    if not observe(s, update, arm, reward):
                        return np.int64(lane), step, BAD_REWARD
                else:
                    calendar = calendars[lane]
                    slot = slot_of(calendar, start + step)
                    own_due = due[step, lane * np.uint64(due.shape[1] > 1)]
                    withhold(s, calendar, slot, own_due, arm, reward)
                    if probabilities is not None:
                        probabilities[lane, slot] = s.head.last_probability
                    today = calendar[np.uint64(slot)]
                    slot, today.first = today.first, END
                    while slot != END:
                        late = calendar[np.uint64(slot)]
                        arm = np.int64(late.arm)
                        count_unanswered(s, arm, -1)
                        if probabilities is not None:
                            s.head.offered_arm = arm
                            s.head.offered_probability = probabilities[lane, slot]
                        if not observe(s, update, arm, late.reward):
                            return np.int64(lane), step, BAD_REWARD
                        slot = late.next
                if restarts is not None:
                    restarts[step, lane] = s.head.restarts
    return -1, -1, -1
