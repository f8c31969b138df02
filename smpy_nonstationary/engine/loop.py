"""The one compiled loop, which plays any policy's kernels."""

from typing import Any

import numpy as np

from ..environments.rewards import reward_of
from ..kernels.compiler import kernel
from ..policies.core.state import State
from ..policies.core.stepping import count_unanswered, decide, observe
from .late_rewards import END, day_of, schedule

BAD_REWARD = -(2**62)

# A policy's kernels take these names in `play`.
choose: Any = None
update: Any = None
arm_index: Any = None
note_choice: Any = None


@kernel
def _memories(lane: Any, tables: Any, table_shapes: Any, tapes: Any, tape_lengths: Any) -> Any:
    """Lanes that are tuned for different instances see their own part of the padded memories."""
    table = tables[lane]
    if table_shapes is not None:
        table = table[: table_shapes[lane, 0], : table_shapes[lane, 1]]
    return table, tapes[lane, : tape_lengths[lane]]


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
    days: Any,
    withheld: Any,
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
    the arm is `BAD_REWARD`. With late rewards, `days`, `withheld`
    and `probabilities` are `Calendars`.

    A step waits for the one before it, but lanes are independent. So `width` lanes all choose,
    then all learn, and the processor works on the next while the last is still dividing.
    An argument that is None costs nothing, as numba compiles each case apart.
    """
    own_instance = np.uint64(len(means) > 1)
    for group, first in enumerate(range(0, len(heads), width)):
        lanes: Any = range(np.uint64(first), np.uint64(min(first + width, len(heads))))
        for step in range(len(shocks)):
            chosen, drawn, got = choices[step], shocks[step], collected[step]
            for lane in lanes:  # unsigned, so that no index is tested for a sign
                table, tape = _memories(lane, tables, table_shapes, tapes, tape_lengths)
                s = State(heads[lane], arms[lane], table, tape)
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
                table, tape = _memories(lane, tables, table_shapes, tapes, tape_lengths)
                s = State(heads[lane], arms[lane], table, tape)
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
                    place = np.uint64(day_of(days[group], start + step) * width - first) + lane
                    withheld[group, place].arm, withheld[group, place].reward = arm, reward
                    count_unanswered(s, arm, 1)
                    if probabilities is not None:
                        probabilities[group, place] = s.head.last_probability
            if due is not None:
                together = len(lanes) if due.shape[1] == 1 else 1
                day = day_of(days[group], start + step)
                for n in range(0, len(lanes), together):
                    own_due = due[step, (first + n) * (due.shape[1] > 1)]
                    schedule(days[group], withheld[group], day * width + n, own_due)
                entry, days[group, day].first = days[group, day].first, END
                while entry != END:
                    leader = np.uint64(first) + np.uint32(entry) % np.uint32(width)
                    for offset in range(np.uint64(together)):
                        lane, place = leader + offset, np.uint64(entry) + offset
                        table, tape = _memories(lane, tables, table_shapes, tapes, tape_lengths)
                        s = State(heads[lane], arms[lane], table, tape)
                        arm = np.int64(np.uint32(withheld[group, place].arm))
                        count_unanswered(s, arm, -1)
                        if probabilities is not None:
                            s.head.offered_arm = arm
                            s.head.offered_probability = probabilities[group, place]
                        if not observe(s, update, arm, withheld[group, place].reward):
                            return np.int64(lane), step, BAD_REWARD
                    entry = withheld[group, np.uint64(entry)].next
            if restarts is not None:
                for lane in lanes:
                    restarts[step, lane] = heads[lane].restarts
    return -1, -1, -1
