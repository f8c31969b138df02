"""UCB, with each arm restarted by its own CUSUM test."""

import math
from dataclasses import KW_ONLY
from typing import ClassVar, Literal, cast

from ..kernels.compiler import kernel
from ..kernels.generator import uniform
from ..utils.arrays import Record
from .core.indexed import KernelIndexPolicy
from .core.parameters import index_rule, parameter
from .core.state import State
from .core.stepping import Allowed, clip_to_unit, random_arm
from .parts import detectors as tests
from .parts.bernoulli_kl import klucb_index
from .parts.detectors import SAMPLE_FIELDS, add_sample, forget
from .parts.indexes import log_of_count, ucb_index
from .parts.restarting import capped, exploration_share, klucb_terms
from .parts.screening import screened


@kernel
def _lacks_samples(record: Record, wanted: float) -> bool:
    """Choices that await their rewards count as samples."""
    return record.count + record.unanswered < wanted


class CUSUMUCB(KernelIndexPolicy):
    """CUSUM-UCB: UCB that forgets an arm when its rewards move away from its first ones.

    While any arm has fewer than M samples, it plays one of those at random. Otherwise it plays a
    uniform arm with probability α, or else the arm with the largest index. With n samples of an
    arm, and N of all the arms, the index is

        mean + √(ln N / (2n)).

    An arm's first M samples fix its reference mean r. Each later reward x then updates

        g⁺ ← max(0, g⁺ + x − r − ε),    g⁻ ← max(0, g⁻ + r − x − ε),

    and if either exceeds h, that arm alone is forgotten. Rescaled rewards outside [0, 1] are
    clipped.

    Its memory is O(K).

    Parameters
    ----------
    horizon : int, optional
        T, the number of steps to tune for.
    breakpoints : float, optional
        Υ, the number of abrupt changes, kept within [1, T]. With `horizon`, it gives `h = ln(T/Υ)`
        and `α = √(Υ ln(T/Υ) / T)`. There is no published rule for a variation budget.
    warmup : int, default 50
        M, the samples that fix an arm's reference mean.
    epsilon : float, default 0.05
        ε, how far a reward may be from the reference without raising the sums.
    index : {"ucb", "klucb"}, default "ucb"
        "klucb" is Besson et al.'s variant. Its index is the largest q with
        `kl(mean, q) ≤ ln N / n`, it forces no warm-up, and its `α = √(Υ K ln T / T)` is capped at
        K/(K + 1).
        This is only an argument of the constructor: the attribute `index` holds the arms' indexes.
    threshold : float, optional
        h itself. With `alpha`, it replaces `breakpoints`.
    alpha : float, optional
        α itself, within [0, 1).

    References
    ----------
    Liu, Lee & Shroff, "A change-detection based framework for piecewise-stationary multi-armed
    bandit problem", 2018.

    Examples
    --------
    >>> policy = CUSUMUCB(1, warmup=2, threshold=1.5, alpha=0.1, seed=0)
    >>> for reward in [0, 0, 1]:
    ...     policy.getReward(0, reward)
    >>> round(policy.computeIndex(0), 4)
    0.7612
    >>> policy.getReward(0, 1)  # g⁺ reaches 1.9
    >>> policy.computeIndex(0)
    inf
    """

    short_name = "CUSUM-UCB"
    tuned_by = ("horizon", "breakpoints")
    tuning_grid: ClassVar = {"warmup": (2, 5, 15, 50), "alpha": (0, 0.002, 0.015, 0.08)}
    bounded_rewards = True

    horizon: int | None = parameter(None, at_least=1)
    breakpoints: float | None = parameter(None, at_least=0)
    warmup: int = parameter(50, at_least=1)
    epsilon: float = parameter(0.05, at_least=0)
    index: Literal["ucb", "klucb"] = index_rule("ucb")  # type: ignore[assignment]
    _: KW_ONLY
    threshold: float = parameter(None, above=0, tuned=lambda self: self._tuned_threshold())
    alpha: float = parameter(None, at_least=0, below=1, tuned=lambda self: self._tuned_alpha())

    def _check(self) -> None:
        is_tuned = not (self._is_given("threshold") and self._is_given("alpha"))
        if is_tuned != (self.breakpoints is not None) or (is_tuned and self.horizon is None):
            raise ValueError(
                f"{type(self).__name__} needs either horizon with breakpoints and at most one of "
                "threshold and alpha, or both of those and no breakpoints"
            )

    def _bounded_problem(self) -> tuple[int, int, float]:
        T = cast(int, self.horizon)
        return self.nbArms, T, min(max(self.breakpoints or 0, 1), T)

    def _tuned_threshold(self) -> float:
        _, T, changes = self._bounded_problem()
        return math.log(T / changes)

    def _tuned_alpha(self) -> float:
        K, T, changes = self._bounded_problem()
        if self._index == "klucb":
            return capped(exploration_share(K, T, changes), K)
        return math.sqrt(changes * math.log(T / changes) / T)  # at most 1/√e

    def _label(self) -> str:
        name = "CUSUM-klUCB" if self._index == "klucb" else "CUSUM-UCB"
        test = f"M={self.warmup}, ε={self.epsilon:g}, h={self.threshold:.3g}"
        return f"{name}({test}, α={self.alpha:.3g})"

    def new_state(self) -> State:
        """The state before the first step, with this policy's tuning in its head."""
        head = {"uses_klucb": self._index == "klucb", "restarts": 0, "samples": 0, "budget": 0.0}
        return self.allocate(head, SAMPLE_FIELDS | tests.CUSUM_FIELDS)

    @kernel
    def update(s: State, arm: int, reward: float) -> None:
        """Add the clipped sample, and forget the arm if its test finds a change."""
        played, clipped = s.arms[arm], clip_to_unit(s.head, reward)
        add_sample(played, clipped)
        s.head.samples += 1
        if tests.cusum_exceeds(played, clipped, s.head.warmup, s.head.epsilon, s.head.threshold):
            s.head.restarts += 1
            s.head.samples -= played.count
            forget(played)
        s.head.budget = log_of_count(max(s.head.samples, 1))

    @kernel
    def choose(s: State, allowed: Allowed) -> int:
        """An arm that is warming up, or a uniform one, or -1 to let the indexes decide."""
        arm = -1 if s.head.uses_klucb else random_arm(s, allowed, _lacks_samples, s.head.warmup)
        if arm < 0 and uniform(s.head) < s.head.alpha:
            return random_arm(s, allowed, _lacks_samples, math.inf)
        return arm

    @screened(klucb_terms)
    @kernel
    def arm_index(s: State, arm: int) -> float:
        """The upper bound on the arm's mean since its restart."""
        if s.head.uses_klucb:
            return klucb_index(*klucb_terms(s, arm))
        return ucb_index(s.arms[arm].total, s.arms[arm].count, 0.5 * s.head.budget)
