"""What the policies that restart have in common: their forced exploration."""

import math

from ...kernels.compiler import kernel
from ...kernels.generator import uniform
from ..core.state import State
from ..core.stepping import Allowed, is_allowed


def exploration_share(nbArms: int, horizon: int, changes: float) -> float:
    """√(Υ K ln T / T), the share of the steps that Besson et al. spend on forced exploration."""
    return math.sqrt(changes * nbArms * math.log(horizon) / horizon)


def capped(share: float, nbArms: int) -> float:
    """Leave the indexes at least one step for each round of the arms."""
    return min(share, nbArms / (nbArms + 1))


@kernel
def _lacks_samples(s: State, allowed: Allowed, arm: int, wanted: float) -> bool:
    """Those that are on their way count too."""
    return is_allowed(allowed, arm) & (s.arms[arm].count + s.arms[arm].unanswered < wanted)


@kernel
def random_arm(s: State, allowed: Allowed, fewer_than: float) -> int:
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
