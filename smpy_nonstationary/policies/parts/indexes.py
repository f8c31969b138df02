"""Indexes that several memories share."""

import math
from typing import Any

import numpy as np

from ...kernels.compiler import kernel
from ...kernels.generator import beta, uniform
from ..core.stepping import clip_to_unit

_LOGS = np.array([-math.inf, *map(math.log, range(1, 2**14))])


@kernel
def log_of_count(count: int) -> float:
    """Most counts are small, and a look-up is several times faster than `log`."""
    return _LOGS[count] if 0 <= count < len(_LOGS) else math.log(count)


@kernel
def ucb_bonus(count: float, level: float) -> float:
    return math.sqrt(level / count)


@kernel
def ucb_index(total: float, count: int, level: float) -> float:
    return total / count + ucb_bonus(count, level) if count > 0 else math.inf


@kernel
def thompson_index(head: Any, successes: float, failures: float) -> float:
    return beta(head, 1.0 + successes, 1.0 + failures)


@kernel
def as_coin(head: Any, reward: float) -> float:
    """A Bernoulli draw whose mean is the reward, so that a Beta posterior applies."""
    clipped = clip_to_unit(head, reward)
    if 0.0 < clipped < 1.0:
        return 1.0 if uniform(head) < clipped else 0.0
    return clipped
