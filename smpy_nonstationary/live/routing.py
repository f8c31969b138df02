"""The router's compiled steps: SelfTuningBatchUCB, with a floor under every arm's probability."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from ..kernels.compiler import bind, entry_point, kernel
from ..kernels.generator import uniform
from ..policies.core.state import State
from ..policies.core.stepping import observe
from ..policies.parts.self_tuning_rule import (
    arm_index,
    new_state,
    note_choice,
    pace_checks,
    update,
    update_from_counts,
)


@kernel
def _draw(s: State, allowed: Any, min_share: float, probabilities: Any) -> int:
    """Each allowed arm gets the floor, and those with the largest index share what is left."""
    best, ties, count = -math.inf, 0, 0
    for arm in range(len(s.arms)):
        if allowed[arm]:
            index = s.arms[arm].index = arm_index(s, arm)
            ties = 1 if index > best else ties + (index == best)
            best, count = max(best, index), count + 1
    surplus = max(1.0 - count * min_share, 0.0) / ties
    left, choice = uniform(s.head), -1
    for arm in range(len(s.arms)):
        probabilities[arm] = allowed[arm] * (min_share + surplus * (s.arms[arm].index == best))
        if left >= 0.0 and probabilities[arm] > 0.0:
            left, choice = left - probabilities[arm], arm
    note_choice(s, choice)
    return choice


def _choose(
    head: Any, arms: Any, table: Any, tape: Any, probabilities: Any, allowed: Any, min_share: float
) -> tuple[int, float]:
    arm = _draw(State(head[0], arms, table, tape), allowed, min_share, probabilities)
    return arm, probabilities[arm]


def _add_up_surplus(
    head: Any,
    arms: Any,
    table: Any,
    tape: Any,
    probabilities: Any,
    allowed: Any,
    min_share: float,
    requests: int,
    totals: Any,
) -> None:
    for _ in range(requests):
        _draw(State(head[0], arms, table, tape), allowed, min_share, probabilities)
        for arm in range(len(arms)):
            totals[arm] += probabilities[arm] - min_share


def _observe(head: Any, arms: Any, table: Any, tape: Any, arm: int, reward: float) -> None:
    observe(State(head[0], arms, table, tape), update, arm, reward)


def _observe_counts(
    head: Any, arms: Any, table: Any, tape: Any, arm: int, successes: int, trials: int
) -> None:
    update_from_counts(State(head[0], arms, table, tape), arm, float(successes), trials, True)


def _refresh(head: Any, arms: Any, table: Any, tape: Any) -> None:
    pace_checks(State(head[0], arms, table, tape))


# The router's lock keeps other threads out anyway, and these are too short to hand the GIL over.
_choose.holds_gil = _observe.holds_gil = True  # type: ignore[attr-defined]


class Routing:
    """A state, and the steps on it. Nothing here checks an argument, or takes a lock."""

    def __init__(self, state: State) -> None:
        self.state, self.every_arm = state, np.ones(len(state.arms), dtype=bool)
        self._probabilities = np.zeros(len(state.arms))
        arrays = (*state, self._probabilities)
        self.choose = bind(entry_point(_choose, *state), arrays, self.every_arm, 0.0)
        self.observe = self._bound(_observe, 0, 0.0)

    @classmethod
    def new(cls, nbArms: int, key: int) -> "Routing":
        state = new_state(nbArms)
        state.head["rng"] = key
        return cls(state)

    def observe_counts(self, arm: int, successes: int, trials: int) -> None:
        self._bound(_observe_counts, 0, 0, 0)(arm, successes, trials)

    def shares(self, allowed: Any, min_share: float, requests: int) -> list[float]:
        """The mean probabilities of the next choices, which it makes."""
        totals = np.zeros(len(allowed))
        arguments = self._probabilities, allowed, min_share, requests, totals
        self._bound(_add_up_surplus, *arguments)(*arguments)
        return list((min_share + totals / requests).tolist())

    def copy(self) -> "Routing":
        return Routing(State(*(part.copy() for part in self.state)))

    def with_arms(self, kept: list[int], added: int) -> "Routing":
        """A copy with some of these arms, and then new ones."""
        old, state = self.state, new_state(len(kept) + added)
        state.head[:], state.tape[:] = old.head, old.tape
        state.arms[: len(kept)], state.table[: len(kept)] = old.arms[kept], old.table[kept]
        state.arms["chosen_at"][len(kept) :] = old.head["choices"]
        routing = Routing(state)
        routing._bound(_refresh)()
        return routing

    def _bound(self, template: Callable[..., Any], *examples: object) -> Callable[..., Any]:
        return bind(entry_point(template, *self.state), self.state, *examples)
