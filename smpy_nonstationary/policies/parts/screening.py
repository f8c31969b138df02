"""Finds the largest kl-UCB index while computing few of the indexes exactly, and usually none.

An index moves little in a step, so its last value is a guess from which `klucb_bracket` bounds it
tightly. An arm that is clearly below an earlier one is passed over, and only arms whose bounds
overlap at the top are solved. The choice, and the draw that breaks a tie, are those of
`largest_index`. Only the engine takes this shortcut: a `choice` from Python solves for every index.
"""

import math
import types
from collections.abc import Callable
from typing import Any

from ...kernels.compiler import Kernel, is_ours, kernel
from ..core.state import State
from ..core.stepping import Allowed, is_allowed, largest_index, random_arm, stored_index
from .bernoulli_kl import klucb_bracket, klucb_is_below

_ROUNDS = 3
_MARGIN = 1e-7  # far above the rounding errors of the bounds and of `klucb_index`
#: The terms of an index that is not kl-UCB's, for a policy that offers several.
NOT_KLUCB = (math.nan, math.nan, math.nan)


@kernel
def _has_index(record: Any, index: float) -> bool:
    return bool(record.index == index)


@kernel
def largest_klucb_index(s: State, arm_index: Kernel, terms: Kernel, allowed: Allowed) -> int:
    """The arm that `largest_index` picks. It leaves only guesses in the arms' `index`."""
    floor = -math.inf  # the largest index is above this
    for _ in range(0 if math.isnan(terms(s, 0)[0]) else _ROUNDS):
        leader, highest, runner_up, last_floor = -1, -math.inf, -math.inf, floor
        leaders_terms, is_tied = NOT_KLUCB, False
        for arm in range(len(s.arms)):
            record = s.arms[arm]
            if record.index < last_floor or not is_allowed(allowed, arm):
                continue
            mean, budget, count = terms(s, arm)
            if (mean, budget, float(count)) == leaders_terms:  # as is common with 0/1 rewards
                record.index, is_tied = highest, True
                continue
            level = budget / count if count > 0 else math.inf
            if klucb_is_below(mean, level, floor):
                record.index = min(record.index, floor - _MARGIN)
                continue
            low, high = klucb_bracket(mean, level, record.index)
            record.index = high
            floor = max(floor, low - _MARGIN)
            runner_up = max(runner_up, min(high, highest))
            if high > highest:
                leader, highest, is_tied = arm, high, False
                leaders_terms = mean, budget, float(count)
        if runner_up < floor:
            return random_arm(s, allowed, _has_index, highest) if is_tied else leader
    for arm in range(len(s.arms)):
        if s.arms[arm].index >= floor:
            s.arms[arm].index = arm_index(s, arm)
    return largest_index(s, stored_index, allowed)


class _ScreenedIndex(staticmethod):
    """An `arm_index` that comes with its shortcut, unless a user has replaced another kernel.

    The user's kernel might read the arms' `index`, or produce terms for which the bounds fail.
    """

    def __init__(self, arm_index: Kernel, terms: Kernel) -> None:
        super().__init__(arm_index)

        def shortcut(s: State, arm_index: Kernel, allowed: Allowed) -> int:
            return largest_klucb_index(s, arm_index, terms, allowed)

        twin: Any = types.FunctionType(arm_index.__code__, arm_index.__globals__)
        # Compiled code, and the files that cache it, are told apart by these names.
        twin.__qualname__ = f"{arm_index.__qualname__}_screened"
        shortcut.__qualname__ = f"{arm_index.__qualname__}_shortcut"
        twin.shortcut = shortcut
        self._with_shortcut = kernel(twin)

    def __get__(self, policy: Any, owner: type | None = None, /) -> Any:
        if policy is None or not all(map(is_ours, filter(None, (policy.choose, policy.update)))):
            return self.__func__
        return self._with_shortcut


def screened(terms: Kernel) -> Callable[[Kernel], Any]:
    """Decorates an `arm_index` that is `klucb_index(*terms(s, arm))`."""
    return lambda arm_index: _ScreenedIndex(arm_index, terms)
