"""kl-UCB, stationary or restarted by an oracle: the two baselines for change detection."""

import itertools
from collections.abc import Iterable, Mapping

import numpy as np

from ..kernels.compiler import kernel
from ..utils.arguments import integer, refusal
from .core.indexed import KernelIndexPolicy
from .core.parameters import parameter
from .core.state import State
from .core.stepping import clip_to_unit
from .parts.bernoulli_kl import klucb_index
from .parts.detectors import SAMPLE_FIELDS, add_sample, forget_all, sample_mean
from .parts.indexes import log_of_count
from .parts.screening import screened


@kernel
def _klucb_terms(s: State, arm: int) -> tuple[float, float, float]:
    return sample_mean(s.arms[arm]), s.head.budget, float(s.arms[arm].count)


class KLUCB(KernelIndexPolicy):
    """kl-UCB, the stationary baseline for rewards within [0, 1], which never forgets.

    At step t, from 1, the index of an arm with n samples is the largest q with

        kl(mean, q) ≤ ln t / n,

    where kl is the divergence between Bernoulli distributions. Rescaled rewards outside [0, 1] are
    clipped.

    Its memory is O(K).

    References
    ----------
    Garivier & Cappé, "The KL-UCB algorithm for bounded stochastic bandits and beyond", 2011.

    Examples
    --------
    >>> policy = KLUCB(2, seed=0)
    >>> policy.getReward(0, 0.0)
    >>> round(policy.computeIndex(0), 4)
    0.5
    """

    short_name = "klUCB"
    tuned_by = ()
    bounded_rewards = True
    separate_arms = True

    def new_state(self) -> State:
        """The state before the first step."""
        return self.allocate({"budget": 0.0}, SAMPLE_FIELDS)

    @kernel
    def update(s: State, arm: int, reward: float) -> None:
        """Add the clipped sample."""
        add_sample(s.arms[arm], clip_to_unit(s.head, reward))
        s.head.budget = log_of_count(s.head.t + 1)

    @screened(_klucb_terms)
    @kernel
    def arm_index(s: State, arm: int) -> float:
        """The kl-UCB bound on the arm's mean."""
        return klucb_index(*_klucb_terms(s, arm))


def _checked_change_points(name: str, given: Iterable[int]) -> tuple[int, ...]:
    if not np.iterable(given) or isinstance(given, str | bytes | Mapping):
        raise refusal(name, given, "a list of steps")
    points = [integer(f"{name}[{place}]", step, 0) for place, step in enumerate(given)]
    if any(later <= step for step, later in itertools.pairwise(points)):
        raise refusal(name, points, "strictly increasing")
    return tuple(step for step in points if step)


class OracleRestartKLUCB(KernelIndexPolicy):
    """kl-UCB that is told when the means change, and then forgets all the arms.

    It shows what a detector with no delay and no false alarm would give. After u steps since the
    latest change point, the index of an arm with n samples is the largest q with

        kl(mean, q) ≤ ln(u + 1) / n.

    Rescaled rewards outside [0, 1] are clipped.

    Its memory is O(K + the number of change points).

    Parameters
    ----------
    change_points : sequence of int
        The steps, counted from 0 and increasing, that are the first with new means. A leading 0
        changes nothing, and with no other step this is `KLUCB`.

    References
    ----------
    Besson, Kaufmann, Maillard & Seznec, "Efficient change-point detection for tackling
    piecewise-stationary bandits", JMLR, 2022.

    Examples
    --------
    >>> policy = OracleRestartKLUCB(2, change_points=[2], seed=0)
    >>> policy.getReward(0, 0.0)
    >>> round(policy.computeIndex(0), 4)
    0.5
    >>> policy.getReward(1, 1.0)
    >>> policy.computeIndex(0)
    inf
    """

    short_name = "Oracle-klUCB"
    tuned_by = ("change_points",)
    bounded_rewards = True

    change_points: tuple[int, ...] = parameter(check=_checked_change_points)

    def new_state(self) -> State:
        """The state before the first step, with the change points on its tape."""
        head = {"budget": 0.0, "restarts": 0, "steps": 0}
        return self.allocate(head, SAMPLE_FIELDS, tape=np.array(self.change_points, np.int64))

    @kernel
    def update(s: State, arm: int, reward: float) -> None:
        """Add the clipped sample, and restart if the next step is a change point."""
        add_sample(s.arms[arm], clip_to_unit(s.head, reward))
        s.head.steps += 1
        if s.head.restarts < len(s.tape) and s.head.t == s.tape[s.head.restarts]:
            s.head.restarts += 1
            s.head.steps = 0
            forget_all(s)
        s.head.budget = log_of_count(s.head.steps + 1)

    @screened(_klucb_terms)
    @kernel
    def arm_index(s: State, arm: int) -> float:
        """The kl-UCB bound on the arm's mean since the change point."""
        return klucb_index(*_klucb_terms(s, arm))
