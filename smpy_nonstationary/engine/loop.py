"""The one compiled loop, which plays any policy's kernels, and the one scorer of choices."""

from typing import Any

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
    rested: bool,
    shocks: Any,
    is_coin: bool,
    choices: Any,
) -> tuple[int, int]:
    """Advance each repetition's state by a block of steps, and fill `choices`.

    Returns (-1, -1), or the repetition and step of an invalid arm or a reward that is not finite.
    """
    for lane in range(len(heads)):
        s = State(heads[lane], arms[lane], tables[lane], tapes[lane])
        for step in range(shocks.shape[1]):
            arm = decide(s, choose, arm_index, None)
            choices[lane, step] = arm
            if not 0 <= arm < len(s.arms):
                return lane, step
            mean = mean_of(means, rested, arm, step, s.arms[arm].pulls)
            if not observe(s, update, arm, reward_of(mean, shocks[lane, step], is_coin)):
                return lane, step
    return -1, -1


def score(
    choices: Any,
    means: Any,
    rested: bool,
    oracle: Any,
    marks: Any,
    pulls: Any,
    regret: Any,
    curves: Any,
    first_mark: int,
) -> None:
    """Add a block to each repetition's `pulls` and `regret`, noting the regret at the `marks`."""
    for lane in range(len(choices)):
        total, start = regret[lane], 0
        for mark in range(len(marks) + 1):
            stop = marks[mark] if mark < len(marks) else len(oracle)
            for step in range(start, stop):
                arm = choices[lane, step]
                total += oracle[step] - mean_of(means, rested, arm, step, pulls[lane, arm])
                pulls[lane, arm] += 1
            if mark < len(marks):
                curves[lane, first_mark + mark] = total
            start = stop
        regret[lane] = total
