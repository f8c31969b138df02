"""The one compiled loop, which plays any policy's kernels."""

from typing import Any

import numpy as np

from ..environments.noise import reward_of
from ..kernels.compiler import kernel
from ..policies.state import State
from ..policies.stepping import decide, observe

# A policy's kernels take these names in `play`.
choose: Any = None
update: Any = None
arm_index: Any = None


@kernel
def mean_of(means: Any, rested: bool, arm: int, step: int, pulls: int) -> float:
    return means[arm, np.uint64(pulls if rested else step)]


def play(
    heads: Any,
    arms: Any,
    tables: Any,
    tapes: Any,
    means: Any,
    oracle: Any,
    shocks: Any,
    columns: Any,
    pulls: Any,
    regret: Any,
    curves: Any,
    choices: Any,
    rested: bool,
    is_coin: bool,
    width: int,
) -> tuple[int, int, int]:
    """Advance each lane, the state of one repetition, by a `Block` of steps.

    Returns the lane, step and arm of an invalid choice or of a reward that is not finite, or -1s.

    A step waits for the one before it, but lanes are independent. So `width` lanes all choose,
    then all learn, and the processor works on the next while the last is still dividing.
    """
    for first in range(0, len(heads), width):
        last = min(first + width, len(heads))
        for step in range(len(oracle)):
            for number in range(first, last):
                lane = np.uint64(number)  # unsigned, so that no index is tested for a sign
                s = State(heads[lane], arms[lane], tables[lane], tapes[lane])
                arm = decide(s, choose, arm_index, None)
                if not 0 <= arm < len(s.arms):
                    return number, step, arm
                choices[lane, step] = arm
            best, column = oracle[step], np.uint64(columns[step])
            for number in range(first, last):
                lane = np.uint64(number)
                s = State(heads[lane], arms[lane], tables[lane], tapes[lane])
                arm = int(choices[lane, step] & 0x7FFFFFFF)  # the mask tells the compiler the same
                mean = mean_of(means, rested, arm, step, pulls[lane, arm])
                pulls[lane, arm] += 1
                curves[lane, column] = regret[lane] = regret[lane] + (best - mean)
                if not observe(s, update, arm, reward_of(mean, shocks[lane, step], is_coin)):
                    return number, step, arm
    return -1, -1, -1
