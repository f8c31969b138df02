"""The router's compiled steps: SelfTuningUCB, with a floor under every arm's probability."""

import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from ..kernels.compiler import bind, entry_point, kernel
from ..kernels.generator import uniform
from ..policies.core.state import State
from ..policies.core.stepping import Allowed, is_allowed, observe
from ..policies.parts import self_tuning_rule as rule
from ..utils.arrays import Booleans, Floats, Records

#: The part of the traffic that the available arms share equally, if `min_share` is None.
DEFAULT_FLOOR = 0.01
#: The allowed arms, those of them that may get more than the floor, and that floor.
Offer = tuple[Booleans, Booleans, float]
#: An arm, the total of its rewards, their number, and whether each is 0 or 1.
Counts = tuple[int, float, int, bool]


@kernel
def draw(s: State, allowed: Allowed, contenders: Allowed, min_share: float) -> int:
    """Each allowed arm gets the floor, and the contenders with the largest index share the rest.

    It leaves each arm's probability in its field `index`.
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


def _choose(
    head: Records, arms: Records, table: Records, tape: Records, offer: Offer
) -> tuple[int, float]:
    s = State(head[0], arms, table, tape)
    arm = draw(s, *offer)
    probability = arms[arm].index
    rule.note_choice(s, arm)
    return arm, probability


def _add_up_surplus(
    head: Records,
    arms: Records,
    table: Records,
    tape: Records,
    offer: Offer,
    requests: int,
    totals: Floats,
) -> None:
    s = State(head[0], arms, table, tape)
    for _ in range(requests):
        choice = draw(s, *offer)
        for arm in range(len(arms)):
            totals[arm] += arms[arm].index - offer[2]
        rule.note_choice(s, choice)


def _observe(
    head: Records, arms: Records, table: Records, tape: Records, arm: int, reward: float
) -> None:
    observe(State(head[0], arms, table, tape), rule.update, arm, reward)


def _observe_counts(
    head: Records, arms: Records, table: Records, tape: Records, counts: Counts
) -> None:
    rule.update_from_counts(State(head[0], arms, table, tape), *counts)


def _refresh(head: Records, arms: Records, table: Records, tape: Records) -> None:
    rule.pace_checks(State(head[0], arms, table, tape))


# The router's lock keeps other threads out anyway, and these are too short to hand the GIL over.
_choose.holds_gil = _observe.holds_gil = True  # type: ignore[attr-defined]


class Routing:
    """A state, and the steps on it. Nothing here checks an argument, or takes a lock."""

    def __init__(self, state: State) -> None:
        self.state, self.every_arm = state, np.ones(len(state.arms), dtype=bool)
        self.choose = self._bound(_choose, (self.every_arm, self.every_arm, 0.0))
        self.observe = self._bound(_observe, 0, 0.0)

    @classmethod
    def new(cls, nbArms: int, key: int) -> "Routing":
        state = rule.new_state(nbArms)
        state.head["rng"] = key
        return cls(state)

    @functools.cached_property
    def observe_counts(self) -> Callable[[Counts], None]:
        """Bound at its first use, since binding takes far longer than the step."""
        return self._bound(_observe_counts, (0, 0.0, 0, False))

    def shares(self, offer: Offer, requests: int) -> list[float]:
        """The mean probabilities of the next choices, which it makes."""
        totals = np.zeros(len(self.every_arm))
        arguments = offer, requests, totals
        self._bound(_add_up_surplus, *arguments)(*arguments)
        return list((offer[2] + totals / requests).tolist())

    def copy(self) -> "Routing":
        return Routing(State(*(part.copy() for part in self.state)))

    def with_arms(self, kept: list[int], added: int) -> "Routing":
        """A copy with some of these arms, and then new ones."""
        old, state = self.state, rule.new_state(len(kept) + added)
        state.head[:], state.tape[:] = old.head, old.tape
        state.arms[: len(kept)], state.table[: len(kept)] = old.arms[kept], old.table[kept]
        state.arms["chosen_at"][len(kept) :] = old.head["choices"]
        routing = Routing(state)
        routing._bound(_refresh)()
        return routing

    def _bound(self, template: Callable[..., Any], *examples: object) -> Callable[..., Any]:
        return bind(entry_point(template, *self.state), self.state, *examples)
