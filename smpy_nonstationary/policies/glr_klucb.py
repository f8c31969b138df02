"""kl-UCB, restarted when a generalised likelihood ratio test finds a change."""

import math
from typing import Any

from ..kernels.compiler import kernel
from ..utils.arguments import integer, number
from .core.guards import unguarded
from .core.indexed import KernelIndexPolicy
from .core.state import State
from .core.stepping import clip_to_unit, is_allowed
from .core.tuning import TunedPolicy
from .parts.bernoulli_kl import entropy, klucb_index
from .parts.pull_history import widened

_STEPS_BETWEEN_TESTS = 10
_SAMPLES_BETWEEN_SPLITS = 5


@kernel
def _exploration_period(first: float, episode: int, nbArms: int) -> int:
    """At least K, or the last arms would never get their turn."""
    return max(nbArms, int(min(first / math.sqrt(episode), 2.0**62)))


@kernel
def _has_changed(s: State, arm: int) -> bool:
    n, total = s.arms[arm].count, s.arms[arm].total
    mean = total / n
    threshold = 1.5 * math.log(n) + s.head.half_log_horizon
    for column in range((n - 1) // _SAMPLES_BETWEEN_SPLITS):
        split, early = (column + 1) * _SAMPLES_BETWEEN_SPLITS, s.table[arm, column]
        # kl is at most χ², which needs no logarithm and rules out nearly every split.
        excess = early - split * mean
        if excess * excess * n > threshold * mean * (1.0 - mean) * split * (n - split):
            apart = split * entropy(early / split)
            apart += (n - split) * entropy((total - early) / (n - split))
            if n * entropy(mean) - apart > threshold:
                return True
    return False


class GLRKLUCB(TunedPolicy, KernelIndexPolicy):
    """GLR-klUCB: kl-UCB that forgets all the arms when one of them is seen to change.

    With t from 0, in episode k, it plays arm `t mod ⌊K / (α₀ √(k K ln T / T))⌋` if there is one.
    Otherwise the index of an arm with n samples is the largest q with

        kl(mean, q) ≤ ln(steps since the restart) / n.

    Every 10 steps it tests the played arm's samples at every 5th split s, and restarts if

        s kl(mean before s, mean) + (n − s) kl(mean after s, mean) > ln(n^1.5 √T).

    Rescaled rewards outside [0, 1] are clipped.

    Parameters
    ----------
    nbArms : int
        K, the number of arms.
    horizon : int
        T, the number of steps to tune for.
    alpha0 : float, default 0.1
        α₀, the scale of the forced exploration.
    lower : float, default 0
        Subtracted from every reward.
    amplitude : float, default 1
        Every reward is then divided by this.
    seed : int, optional
        Fixes the policy's random draws. Without it, each game takes a seed from `np.random`.

    References
    ----------
    Besson, Kaufmann, Maillard & Seznec, "Efficient change-point detection for tackling
    piecewise-stationary bandits", JMLR, 2022.

    Examples
    --------
    >>> policy = GLRKLUCB(1, horizon=1000, seed=0)
    >>> for step in range(100):
    ...     policy.getReward(0, step < 50)
    >>> policy.restarts
    1
    """

    bounded_rewards = True
    memory_order = "K t"

    def __init__(
        self,
        nbArms: int,
        horizon: int,
        *,
        alpha0: float = 0.1,
        lower: float = 0.0,
        amplitude: float = 1.0,
        seed: int | None = None,
    ) -> None:
        super().__init__(nbArms, lower=lower, amplitude=amplitude, seed=seed)
        self._horizon = integer("horizon", horizon)
        self.alpha0 = number("alpha0", alpha0, above=0)

    def __str__(self) -> str:
        return f"GLR-klUCB(α₀={self.alpha0:g})"

    @unguarded
    def getReward(self, arm: int, reward: float) -> None:
        """Learn from one reward, and restart if it reveals a change.

        Parameters
        ----------
        arm : int
            The arm that was played, from 0 to K − 1.
        reward : float
            Its reward, before rescaling.

        Raises
        ------
        ValueError
            If the arm is out of range or the reward is not finite. Nothing is then changed.
        """
        super().getReward(arm, reward)
        self.detect_change()

    @unguarded
    def detect_change(self) -> bool:
        """Report a restart. The host's Evaluator counts the calls that return True.

        Returns
        -------
        bool
            Whether the latest reward caused a restart.
        """
        head = self.state.head
        return bool(head["restarts"][0] and head["steps"][0] == 0)

    def new_state(self) -> State:
        """The state before the first step, with this policy's tuning in its head."""
        K, T, _ = self._problem()
        rate = self.alpha0 * math.sqrt(K * math.log(T) / T)
        first_period = K / rate if rate else math.inf
        head = {
            "first_period": first_period,
            "period": _exploration_period(first_period, 1, K),
            "half_log_horizon": 0.5 * math.log(T),
            "restarts": 0,
            "steps": 0,
            "budget": 0.0,
        }
        return self.allocate(head, {"count": 0, "total": 0.0})

    def grown(self, state: State, capacity: int) -> State:
        """`state` with the partial sums for `capacity` rewards."""
        return widened(state, capacity // _SAMPLES_BETWEEN_SPLITS)

    @staticmethod
    @kernel
    def update(s: State, arm: int, reward: float) -> None:
        """Add the clipped sample, and restart if a test is due and finds a change."""
        played = s.arms[arm]
        played.count += 1
        played.total += clip_to_unit(s.head, reward)
        if played.count % _SAMPLES_BETWEEN_SPLITS == 0:
            s.table[arm, played.count // _SAMPLES_BETWEEN_SPLITS - 1] = played.total
        s.head.steps += 1
        s.head.budget = math.log(s.head.steps)
        if (s.head.t - 1) % _STEPS_BETWEEN_TESTS == 0 and _has_changed(s, arm):
            s.head.restarts += 1
            s.head.steps = 0
            episode = s.head.restarts + 1
            s.head.period = _exploration_period(s.head.first_period, episode, len(s.arms))
            for record in s.arms:
                record.count, record.total = 0, 0.0

    @staticmethod
    @kernel
    def choose(s: State, allowed: Any) -> int:
        """The arm that is due for forced exploration, or -1 to let the indexes decide."""
        forced = s.head.t % s.head.period
        if forced >= len(s.arms) or not is_allowed(allowed, forced):
            return -1
        for arm in range(len(s.arms)):
            if s.arms[arm].count == 0 and is_allowed(allowed, arm):
                return -1  # its infinite index comes first
        return forced

    @staticmethod
    @kernel
    def arm_index(s: State, arm: int) -> float:
        """The kl-UCB bound on the arm's mean since the restart."""
        record = s.arms[arm]
        return klucb_index(record.total / max(record.count, 1), s.head.budget, record.count)
