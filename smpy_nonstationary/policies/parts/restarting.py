"""What the policies that restart have in common: their forced exploration, and an index."""

import math

from ...kernels.compiler import kernel
from ..core.state import State
from ..core.stepping import Allowed, is_allowed
from .detectors import sample_mean
from .screening import NOT_KLUCB


@kernel
def klucb_terms(s: State, arm: int) -> tuple[float, float, float]:
    """The arguments of `klucb_index`, or `NOT_KLUCB` if the policy is set to use UCB's index."""
    if not s.head.uses_klucb:
        return NOT_KLUCB
    return sample_mean(s.arms[arm]), s.head.budget, float(s.arms[arm].count)


def exploration_share(nbArms: int, horizon: int, changes: float) -> float:
    """√(Υ K ln T / T), the share of the steps that Besson et al. spend on forced exploration."""
    return math.sqrt(changes * nbArms * math.log(horizon) / horizon)


@kernel
def _exploration_period(first: float, episode: int, nbArms: int) -> int:
    """The period is at least K, as otherwise the last arms would never be explored."""
    return max(nbArms, int(min(first / math.sqrt(episode), 2.0**62)))


def exploration_fields(nbArms: int, horizon: int, alpha0: float) -> dict[str, float]:
    """Fields of the head, for GLR-klUCB's schedule, which explores more after each restart."""
    rate = alpha0 * exploration_share(nbArms, horizon, 1)
    first = nbArms / rate if rate else math.inf
    return {"first_period": first, "period": _exploration_period(first, 1, nbArms)}


@kernel
def start_episode(s: State) -> None:
    s.head.restarts += 1
    s.head.period = _exploration_period(s.head.first_period, s.head.restarts + 1, len(s.arms))


@kernel
def due_arm(s: State, allowed: Allowed) -> int:
    """The arm that the schedule forces at this step, or -1 if there is none."""
    forced = (s.head.t + s.head.unanswered) % s.head.period
    return forced if forced < len(s.arms) and is_allowed(allowed, forced) else -1


def capped(share: float, nbArms: int) -> float:
    """Limit the share of forced steps, so that the indexes choose at least one in K + 1."""
    return min(share, nbArms / (nbArms + 1))
