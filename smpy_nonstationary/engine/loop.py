"""The one compiled loop, which plays any policy's kernels."""

from typing import Any

import numpy as np

from ..environments.noise import reward_of
from ..kernels.compiler import kernel
from ..policies.core.state import State
from ..policies.core.stepping import decide, observe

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
    shocks: Any,
    pulls: Any,
    choices: Any,
    collected: Any,
    rested: bool,
    is_coin: bool,
    width: int,
) -> tuple[Any, int, Any]:
    """Advance each lane, the state of one repetition, by a `Block` of steps.

    Returns the lane, step and arm of an invalid choice or of a reward that is not finite, or -1s.

    A step waits for the one before it, but lanes are independent. So `width` lanes all choose,
    then all learn, and the processor works on the next while the last is still dividing.
    """
    for first in range(0, len(heads), width):
        lanes = range(np.uint64(first), np.uint64(min(first + width, len(heads))))
        for step in range(len(shocks)):
            chosen, drawn, got = choices[step], shocks[step], collected[step]
            for lane in lanes:  # unsigned, so that no index is tested for a sign
                s = State(heads[lane], arms[lane], tables[lane], tapes[lane])
                arm: Any = decide(s, choose, arm_index, None)
                if not 0 <= arm < len(s.arms):
                    return np.int64(lane), step, arm
                chosen[lane] = arm
            for lane in lanes:
                s = State(heads[lane], arms[lane], tables[lane], tapes[lane])
                arm = np.int64(chosen[lane])
                mean = got[lane] = mean_of(means, rested, arm, step, pulls[lane, arm])
                pulls[lane, arm] += 1
                if not observe(s, update, arm, reward_of(mean, drawn[lane], is_coin)):
                    return np.int64(lane), step, arm
    return -1, -1, -1
