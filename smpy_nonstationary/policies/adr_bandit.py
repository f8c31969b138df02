"""Thompson sampling or kl-UCB, restarted by the test of ADWIN."""

import math
from typing import ClassVar, Literal

from ..kernels.compiler import kernel
from .core.indexed import KernelIndexPolicy
from .core.parameters import index_rule, parameter
from .core.state import State
from .core.stepping import clip_to_unit
from .parts.bernoulli_kl import klucb_index
from .parts.detectors import (
    ADWIN_FIELDS,
    ADWIN_SPACING,
    add_sample,
    adwin_exceeds,
    adwin_note,
    forget,
)
from .parts.indexes import as_coin, log_of_count, thompson_index
from .parts.screening import NOT_KLUCB, screened
from .parts.splits import SPLIT_HEAD, split_tape, with_room_for_splits

_STEPS_BETWEEN_TESTS = 10


@kernel
def _klucb_terms(s: State, arm: int) -> tuple[float, float, float]:
    if not s.head.uses_klucb:
        return NOT_KLUCB
    count = s.arms[arm].count + 1.0
    return (s.arms[arm].total + 1.0) / count, log_of_count(s.head.steps + 1), count


@kernel
def _any_arm_has_changed(s: State) -> bool:
    for record in s.arms:  # noqa: SIM110  (numba has no generator expressions)
        if adwin_exceeds(s, record, s.head.confidence):
            return True
    return False


class ADRBandit(KernelIndexPolicy):
    """ADR-bandit: Thompson sampling that forgets all the arms when one of them is seen to change.

    It needs no horizon and forces no exploration. The index is `BetaThompson`'s, on the u steps
    since the restart. When u + 1 is a multiple of 10, it tests each arm that has n > 10 samples at
    the splits s = 2, 5, 8, … ≤ n − 2, and restarts if

        abs(mean before s − mean after s) > √(ln(1/δ) / (2s)) + √(ln(1/δ) / (2(n − s))).

    Rescaled rewards outside [0, 1] are clipped. The test sees a reward within (0, 1) as it is, and
    the posterior as a Bernoulli draw. The paper's monitoring of one arm is left out.

    Its memory is O(K + t).

    Parameters
    ----------
    delta : float, default 0.001
        δ, within (0, 1). A larger one detects sooner, and raises more false alarms.
    index : {"thompson", "klucb"}, default "thompson"
        With "klucb", the index of an arm whose samples sum to S is the largest q with
        `kl((S + 1)/(n + 1), q) ≤ ln(u + 1) / (n + 1)`.
        This is only an argument of the constructor: the attribute `index` holds the arms' indexes.

    References
    ----------
    Komiyama, Fouché & Honda, "Finite-time analysis of globally nonstationary multi-armed bandits",
    JMLR, 2024.

    Examples
    --------
    >>> policy = ADRBandit(2, seed=0)
    >>> for step in range(300):  # the arms swap after 200 steps
    ...     arm = policy.choice()
    ...     policy.getReward(arm, arm == (step >= 200))
    >>> policy.choice()
    1
    """

    short_name = "ADR-TS"
    tuned_by = ()
    tuning_grid: ClassVar = {"delta": (1e-5, 0.001, 0.02, 0.1, 0.3)}
    bounded_rewards = True
    memory_order = "K + t"

    delta: float = parameter(0.001, above=0, below=1)
    index: Literal["thompson", "klucb"] = index_rule("thompson")  # type: ignore[assignment]

    def _label(self) -> str:
        return f"ADR-{'klUCB' if self._index == 'klucb' else 'TS'}(δ={self.delta:g})"

    def new_state(self) -> State:
        """The state before the first step, with this policy's tuning in its head."""
        head = {
            "confidence": -math.log(self.delta),
            "uses_klucb": self._index == "klucb",
            "restarts": 0,
            "steps": 0,
            **SPLIT_HEAD,
        }
        return self.allocate(head, {**ADWIN_FIELDS, "successes": 0.0}, tape=split_tape())

    def grown(self, state: State, capacity: int) -> State:
        """`state` with room for the splits of `capacity` rewards."""
        return with_room_for_splits(state, capacity // ADWIN_SPACING)

    @kernel
    def update(s: State, arm: int, reward: float) -> None:
        """Add the clipped sample, and restart if a test is due and finds a change."""
        played = s.arms[arm]
        add_sample(played, clip_to_unit(s.head, reward))
        adwin_note(s, played)
        if not s.head.uses_klucb:
            played.successes += as_coin(s.head, reward)
        s.head.steps += 1
        if (s.head.steps + 1) % _STEPS_BETWEEN_TESTS == 0 and _any_arm_has_changed(s):
            s.head.restarts += 1
            s.head.steps = 0
            for record in s.arms:
                forget(record)
                record.successes = 0.0

    @screened(_klucb_terms)
    @kernel
    def arm_index(s: State, arm: int) -> float:
        """A draw from the arm's posterior since the restart, or its kl-UCB bound."""
        if s.head.uses_klucb:
            return klucb_index(*_klucb_terms(s, arm))
        record = s.arms[arm]
        return thompson_index(s.head, record.successes, record.count - record.successes)
