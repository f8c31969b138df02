"""What the policies that restart have in common: their options and their forced exploration."""

import functools
import math
from collections.abc import Callable
from typing import Any, TypeVar, cast

from ...kernels.compiler import kernel
from ...kernels.generator import uniform
from ...utils.arguments import refusal
from ..core.state import State
from ..core.stepping import is_allowed

Constructor = TypeVar("Constructor", bound=Callable[..., None])


def one_of(name: str, value: object, *options: str) -> str:
    if not isinstance(value, str) or value not in options:
        raise refusal(name, value, " or ".join(map(repr, options)))
    return str(value)


def refusing_a_budget(init: Constructor) -> Constructor:
    """For a constructor that takes `breakpoints` alone. Its signature does not offer a budget."""

    @functools.wraps(init)
    def construct(self: object, /, *args: object, **kwargs: object) -> None:
        if "variation_budget" in kwargs:
            raise ValueError(
                f"{type(self).__name__} has no published tuning for a variation_budget: give "
                "breakpoints, the number of abrupt changes that it should expect"
            )
        init(self, *args, **kwargs)

    return cast(Constructor, construct)


def exploration_share(nbArms: int, horizon: int, changes: float) -> float:
    """√(Υ K ln T / T), the share of the steps that Besson et al. spend on forced exploration."""
    return math.sqrt(changes * nbArms * math.log(horizon) / horizon)


def capped(share: float, nbArms: int) -> float:
    """Leave the indexes at least one step for each round of the arms."""
    return min(share, nbArms / (nbArms + 1))


@kernel
def _lacks_samples(s: State, allowed: Any, arm: int, wanted: float) -> bool:
    """Those that are on their way count too."""
    return is_allowed(allowed, arm) & (s.arms[arm].count + s.arms[arm].unanswered < wanted)


@kernel
def random_arm(s: State, allowed: Any, fewer_than: float) -> int:
    """Uniform among the allowed arms with fewer samples than that. -1, with no draw, if none."""
    candidates = 0
    for arm in range(len(s.arms)):
        candidates += _lacks_samples(s, allowed, arm, fewer_than)
    if candidates:
        skip = int(uniform(s.head) * candidates)
        for arm in range(len(s.arms)):
            skip -= _lacks_samples(s, allowed, arm, fewer_than)
            if skip < 0:
                return arm
    return -1
