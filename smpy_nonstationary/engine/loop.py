"""The one compiled loop, which plays any policy's kernels.

A lane is one of the games that the loop plays side by side.

An argument that is None costs nothing, as numba compiles that case separately. It does so only for
a direct argument, so each optional field of a tuple is passed to a small kernel that tests it.
Array indexes are unsigned, which spares numba's check for a negative index.
"""

from typing import Any, NamedTuple

import numpy as np

from ..environments.replay import is_playable
from ..environments.rewards import reward_of
from ..kernels.callbacks import call
from ..kernels.compiler import Kernel, kernel
from ..policies.core.state import State
from ..policies.core.stepping import Allowed, count_unanswered, decide, is_allowed, observe
from ..utils.arrays import Booleans, Floats, Integers, Records, signed, unsigned
from .blocks import Block, Moves
from .late_rewards import END, Calendars, day_of, schedule

BAD_REWARD, BAD_MEAN = -(2**62), 1 - 2**62

# A policy's kernels take these names in `play`.
choose: Any = None
update: Any = None
arm_index: Any = None
note_choice: Any = None


class Memories(NamedTuple):
    """The lanes' tables and tapes, padded to one size, as tuning may differ between instances."""

    tables: Records
    tapes: Records
    tape_lengths: Integers


class Lanes(NamedTuple):
    """The states of several repetitions. Each array has a row for each."""

    heads: Records
    arms: Records
    memories: Memories
    #: None if all the lanes' tables have one shape.
    table_shapes: Integers | None
    #: Each arm's pulls. They are separate from the policy's own counts, which it may reset.
    pulls: Integers
    #: The step after each arm's last pull. It is kept only for stateful arms.
    idle_since: Integers
    #: How many lanes are played side by side.
    width: int


class Rules(NamedTuple):
    """Whether the means go by pull, and how a mean and a shock make a reward."""

    rested: bool
    is_coin: bool
    #: The address of each instance's `Callback`, for a user's noise.
    draws: Integers | None


@kernel
def _memories(memories: Memories, shapes: Integers | None, lane: int) -> tuple[Records, Records]:
    table = memories.tables[lane]
    if shapes is not None:
        table = table[: shapes[lane, 0], : shapes[lane, 1]]
    return table, memories.tapes[lane, : memories.tape_lengths[lane]]


@kernel
def _allowed(available: Booleans | None, instance: int, step: int) -> tuple[Allowed]:
    """In a tuple, as a kernel may not return a bare view of an array."""
    if available is None:
        return (None,)
    return (available[instance, step],)


@kernel
def _show_features(s: State, features: Floats) -> None:
    for arm in range(len(s.arms)):
        for axis in range(len(s.arms[arm].features)):
            s.arms[arm].features[axis] = features[arm, axis]


@kernel
def _scaled(shock: float, scales: Floats | None, place: tuple[int, int, int]) -> float:
    if scales is None:
        return shock
    return shock * scales[place]


@kernel
def _reward(
    draws: Integers | None, is_coin: bool, instance: int, pull: tuple[float, float, int, int]
) -> float:
    """`pull` is the mean, the shock, the arm and the step."""
    if draws is None:
        return reward_of(pull[0], pull[1], is_coin)
    return call(draws[instance], pull)


@kernel
def _keep_probability(s: State, probabilities: Floats | None, place: tuple[int, int]) -> None:
    if probabilities is not None:
        probabilities[place] = s.head.last_probability


@kernel
def _recall_probability(
    s: State, arm: int, probabilities: Floats | None, place: tuple[int, int]
) -> None:
    if probabilities is not None:
        s.head.offered_arm, s.head.offered_probability = arm, probabilities[place]


@kernel
def _give_due_rewards(
    lanes: Lanes, update: Kernel, calendars: Calendars, group: int, t: int, due: Integers
) -> int:
    """Schedule a group's pulls of step `t`, and give due rewards. Returns a failed lane, or -1."""
    width, days, withheld = lanes.width, calendars.days[group], calendars.pulls[group]
    first = group * width
    count = min(width, len(lanes.heads) - first)
    together, day = count if len(due) == 1 else 1, day_of(days, t)
    for n in range(0, count, together):
        schedule(days, withheld, day * width + n, due[(first + n) * (len(due) > 1)])
    entry, days[day].first = days[day].first, END
    while entry != END:
        leader = unsigned(first) + np.uint32(entry) % np.uint32(width)
        for offset in range(unsigned(together)):
            lane, place = leader + offset, unsigned(entry) + offset
            table, tape = _memories(lanes.memories, lanes.table_shapes, lane)
            s = State(lanes.heads[lane], lanes.arms[lane], table, tape)
            arm = signed(np.uint32(withheld[place].arm))
            count_unanswered(s, arm, -1)
            _recall_probability(s, arm, calendars.probabilities, (group, place))
            if not observe(s, update, arm, withheld[place].reward):
                return signed(lane)
        entry = withheld[unsigned(entry)].next
    return -1


def play(
    lanes: Lanes,
    block: Block,
    rules: Rules,
    stateful: Integers | None,
    calendars: Calendars | None,
    moves: Moves,
    restarts: Integers | None,
    features: Floats | None,
) -> tuple[int, int, int]:
    """Advance each lane by a block of steps, and fill in `moves` and the counts of `restarts`.

    For stateful arms, `stateful` has the address of each instance's `Callback` for the means.

    Returns the lane, step and arm of an invalid choice, or -1s. For a reward that is not finite,
    the arm is `BAD_REWARD`, and for a stateful mean that cannot be played, `BAD_MEAN`.

    Each step depends on the one before, but lanes are independent. So all the lanes of a group
    choose, and then all learn, which lets the processor overlap their slow divisions.
    """
    # 0 or 1. LLVM would turn a product with a boolean into a slower test for each lane.
    own_instance, width = unsigned(min(block.oracle.shape[1] - 1, 1)), lanes.width
    for group, first in enumerate(range(0, len(lanes.heads), width)):
        members = range(unsigned(first), unsigned(min(first + width, len(lanes.heads))))
        for step in range(len(block.shocks)):
            chosen, drawn, got = moves.choices[step], block.shocks[step], moves.collected[step]
            t, columns = block.start + step, block.columns[step]
            for lane in members:
                table, tape = _memories(lanes.memories, lanes.table_shapes, lane)
                s = State(lanes.heads[lane], lanes.arms[lane], table, tape)
                if features is not None:
                    _show_features(s, features[lane * own_instance, step])
                (allowed,) = _allowed(block.available, lane * own_instance, step)
                arm = decide(s, choose, arm_index, note_choice, allowed)
                if not (0 <= arm < len(s.arms) and is_allowed(allowed, arm)):
                    return signed(lane), step, arm
                chosen[lane] = arm
            for lane in members:
                table, tape = _memories(lanes.memories, lanes.table_shapes, lane)
                s = State(lanes.heads[lane], lanes.arms[lane], table, tape)
                arm, instance = signed(chosen[lane]), lane * own_instance
                if stateful is not None:
                    state = arm, t, lanes.pulls[lane, arm], t - lanes.idle_since[lane, arm]
                    mean = got[lane] = call(stateful[instance], state)
                    if not is_playable(mean, rules.is_coin):
                        return signed(lane), step, BAD_MEAN
                    lanes.idle_since[lane, arm] = t + 1
                elif rules.rested:
                    mean = got[lane] = block.means[instance, arm, unsigned(lanes.pulls[lane, arm])]
                else:
                    mean = got[lane] = block.means[0, arm, columns[instance]]
                lanes.pulls[lane, arm] += 1
                shock = _scaled(drawn[lane], block.scales, (instance, arm, step))
                reward = _reward(rules.draws, rules.is_coin, instance, (mean, shock, arm, t))
                if calendars is None:
                    if not observe(s, update, arm, reward):
                        return signed(lane), step, BAD_REWARD
                else:
                    place = unsigned(day_of(calendars.days[group], t) * width - first) + lane
                    withheld = calendars.pulls[group, place]
                    withheld.arm, withheld.reward = arm, reward
                    count_unanswered(s, arm, 1)
                    _keep_probability(s, calendars.probabilities, (group, place))
            if calendars is not None:
                due = block.due[step]  # type: ignore[index]
                failed = _give_due_rewards(lanes, update, calendars, group, t, due)
                if failed >= 0:
                    return failed, step, BAD_REWARD
            if restarts is not None:
                for lane in members:
                    restarts[step, lane] = lanes.heads[lane].restarts
    return -1, -1, -1
