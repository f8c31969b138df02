"""Indexes that several memories share."""

import math
from typing import Any

from ..kernels.compiler import kernel
from ..kernels.generator import beta, uniform
from .stepping import clip_to_unit


@kernel
def ucb_index(average: float, count: float, level: float) -> float:
    return average + math.sqrt(level / count) if count > 0 else math.inf


@kernel
def thompson_index(head: Any, successes: float, failures: float) -> float:
    return beta(head, 1.0 + successes, 1.0 + failures)


@kernel
def as_coin(head: Any, reward: float) -> float:
    """0 or 1, with the reward as its mean, so that a Beta posterior applies."""
    clipped = clip_to_unit(head, reward)
    if 0.0 < clipped < 1.0:
        return 1.0 if uniform(head) < clipped else 0.0
    return clipped
