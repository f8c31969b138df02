"""The router's compiled steps: SelfTuningUCB, with a floor under every arm's probability."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from ..kernels.compiler import Kernel, bind, entry_point, kernel
from ..kernels.generator import uniform
from ..policies.core.state import State
from ..policies.core.stepping import Allowed, is_allowed, observe
from ..policies.parts import self_tuning_rule as rule
from ..utils.arrays import Booleans, Floats, Records

#: The part of the traffic that the available arms share equally, if `min_share` is None.
DEFAULT_FLOOR = 0.01
#: The available arms, those of them that may get more than the floor, and that floor.
Offer = tuple[Booleans, Booleans, float]
#: `shares` releases the GIL after this many requests.
_SLICE = 10_000

step: Any = None  # `bound` puts a kernel in its place


@kernel
def draw(s: State, allowed: Allowed, contenders: Allowed, min_share: float) -> int:
    """Draw an arm, and leave each arm's probability in its field `index`.

    Each allowed arm gets the floor, and the contenders with the largest index share the rest.
    """
    best, ties, count = -math.inf, 0, 0
    for arm in range(len(s.arms)):
        count += is_allowed(allowed, arm)
        if is_allowed(contenders, arm):
            index = s.arms[arm].index = rule.arm_index(s, arm)
            ties = 1 if index > best else ties + (index == best)
            best = max(best, index)
    surplus = max(1.0 - count * min_share, 0.0) / ties
    left, choice = uniform(s.head), -1
    for arm in range(len(s.arms)):
        is_best = is_allowed(contenders, arm) and s.arms[arm].index == best
        probability = is_allowed(allowed, arm) * min_share + is_best * surplus
        s.arms[arm].index = probability
        if left >= 0.0 and probability > 0.0:
            left, choice = left - probability, arm
    return choice


@kernel
def choose(s: State, offer: Offer) -> tuple[int, float]:
    """Make a choice, and return the arm and its probability."""
    arm = draw(s, *offer)
    rule.note_choice(s, arm)
    return arm, s.arms[arm].index


@kernel
def learn(s: State, arm: int, reward: float) -> None:
    observe(s, rule.update, arm, reward)


@kernel
def _add_up_surplus(s: State, offer: Offer, requests: int, totals: Floats) -> None:
    """The floor is left out of the totals, so that rounding cannot take a share below it."""
    for _ in range(requests):
        choose(s, offer)
        for arm in range(len(s.arms)):
            totals[arm] += s.arms[arm].index - offer[2]


def _entry(head: Records, arms: Records, table: Records, tape: Records, arguments: Any) -> Any:
    return step(State(head[0], arms, table, tape), *arguments)


# A thread that released the GIL for so short a step would wait long to get it back.
_entry.holds_gil = True  # type: ignore[attr-defined]


def bound(step: Kernel, state: State, example: tuple[Any, ...]) -> Callable[[Any], Any]:
    """The kernel, compiled for this state. It takes its other arguments as a tuple like `example`.

    It checks no argument and takes no lock.
    """
    return bind(entry_point(_entry, *state, step=step), state, example)


def shares(state: State, offer: Offer, requests: int) -> list[float]:
    """Make that many choices, and return each arm's mean probability."""
    totals = np.zeros(len(state.arms))
    add_up = bound(_add_up_surplus, state, (offer, requests, totals))
    for made in range(0, requests, _SLICE):
        add_up((offer, min(requests - made, _SLICE), totals))
    return list((offer[2] + totals / requests).tolist())
