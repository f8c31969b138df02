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
    return means[arm, pulls if rested else step]


def play(
    heads: Any,
    arms: Any,
    tables: Any,
    tapes: Any,
    means: Any,
    oracle: Any,
    rested: bool,
    shocks: Any,
    is_coin: bool,
    regret: Any,
    choices: Any,
    width: int,
) -> tuple[int, int]:
    """Advance each lane, the state of one repetition, by a block of steps.

    Fills `choices[step, lane]` and `regret[step + 1, lane]`, from the regret so far in row 0.
    Returns (-1, -1), or the lane and step of an invalid arm or of a reward that is not finite.

    A step waits for the one before it, but lanes are independent. So `width` lanes take turns,
    and the processor works on the next while the last is still dividing.
    """
    for first in range(0, len(heads), width):
        for step in range(len(shocks)):
            for number in range(first, min(first + width, len(heads))):
                lane = np.uint64(number)  # unsigned, so that no index is tested for a sign
                s = State(heads[lane], arms[lane], tables[lane], tapes[lane])
                arm = decide(s, choose, arm_index, None)
                choices[step, lane] = arm
                if not 0 <= arm < len(s.arms):
                    return number, step
                mean = mean_of(means, rested, arm, step, s.arms[arm].pulls)
                regret[step + 1, lane] = regret[step, lane] + (oracle[step] - mean)
                if not observe(s, update, arm, reward_of(mean, shocks[step, lane], is_coin)):
                    return number, step
    return -1, -1
