"""kl-UCB, restarted when a generalised likelihood ratio test finds a change."""

from dataclasses import KW_ONLY
from typing import ClassVar, Literal

from ..kernels.compiler import kernel
from .core.indexed import KernelIndexPolicy
from .core.parameters import parameter
from .core.state import State, fields_of, renamed
from .core.stepping import Allowed, clip_to_unit, is_allowed
from .parts import detectors as tests
from .parts.bernoulli_kl import klucb_index
from .parts.detectors import SAMPLE_FIELDS, add_sample, forget, forget_all, sample_mean
from .parts.indexes import log_of_count
from .parts.restarting import due_arm, exploration_fields, start_episode
from .parts.screening import screened
from .parts.splits import SPLIT_FIELDS, SPLIT_HEAD, add_split, split_tape


@kernel
def _klucb_terms(s: State, arm: int) -> tuple[float, float, float]:
    record = s.arms[arm]
    budget = log_of_count(s.head.t - record.restarted_at) if s.head.is_local else s.head.budget
    return sample_mean(record), budget, float(record.count)


class GLRKLUCB(KernelIndexPolicy):
    """GLR-klUCB: kl-UCB that forgets all the arms when one of them is seen to change.

    An arm with no sample has an infinite index, and is played first. Otherwise, at step t, from 0,
    in episode k, it plays arm `t mod ⌊K / (α₀ √(k K ln T / T))⌋` if there is one. At other steps,
    the index of an arm with n samples is the largest q with

        kl(mean, q) ≤ ln(steps since the restart) / n.

    Every 10 steps it tests the played arm's samples at every 5th split s, and restarts if

        s kl(mean before s, mean) + (n − s) kl(mean after s, mean) > ln(n^1.5 / δ).

    Each restart starts an episode. Rescaled rewards outside [0, 1] are clipped.

    Its memory is O(K + t).

    Parameters
    ----------
    horizon : int
        T, the number of steps to tune for.
    alpha0 : float, default 0.1
        α₀, the scale of the forced exploration. 0 turns it off.
    restart : {"global", "local"}, default "global"
        With "local", only the arm that changed is forgotten. Each arm's index then uses the steps
        since its own restart, and every restart of any arm starts an episode.
    delta : float, optional
        δ, within (0, 1). By default it is 1/√T.
    exact : bool, default False
        Whether to test every split at every step.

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

    short_name = "GLR-klUCB"
    tuned_by = ("horizon",)
    tuning_grid: ClassVar = {"alpha0": (0, 0.03, 0.1, 0.3), "delta": (1e-5, 0.001, 0.1, 0.9)}
    bounded_rewards = True
    memory_order = "K + t"

    horizon: int = parameter(at_least=1)
    _: KW_ONLY
    alpha0: float = parameter(0.1, at_least=0)
    restart: Literal["global", "local"] = "global"
    delta: float | None = parameter(None, above=0, below=1)
    exact: bool = False

    def _label(self) -> str:
        shown = [f"α₀={self.alpha0:g}"]
        shown += [] if self.delta is None else [f"δ={self.delta:g}"]
        shown += ["local"] * (self.restart == "local") + ["exact"] * self.exact
        return f"GLR-klUCB({', '.join(shown)})"

    def detect_change(self) -> bool:
        """Tell whether the policy has just restarted. `restarts` counts all the restarts.

        Returns
        -------
        bool
            Whether the latest reward caused a restart.
        """
        head = self.state.head
        return bool(head["restarts"][0] and head["steps"][0] == 0)

    def new_state(self) -> State:
        """The state before the first step, with this policy's tuning in its head."""
        head = {
            **exploration_fields(self.nbArms, self.horizon, self.alpha0),
            "confidence": tests.glr_confidence(self.delta, self.horizon),
            "is_local": self.restart == "local",
            "restarts": 0,
            "steps": 0,
            "budget": 0.0,
            **SPLIT_HEAD,
        }
        arms = {**SAMPLE_FIELDS, **SPLIT_FIELDS, "restarted_at": 0}
        return self.allocate(head, arms, tape=split_tape())

    def grown(self, state: State, capacity: int) -> State:
        """`state` with room for the splits of `capacity` rewards."""
        return tests.with_room_for_glr(state, capacity)

    def _migrate(self, state: State, version: int) -> State:
        """Format 0 had a table of each arm's sum at every split, and no tape."""
        head = renamed(state.head, half_log_horizon="confidence", is_exact="exact")
        state = state._replace(head=head)
        if "is_local" in fields_of(head):
            return state
        new = self.grown(self.new_state(), int(state.head["t"][0]))
        for stored, part in zip(state[:2], new[:2], strict=True):
            for name in stored.dtype.names:
                part[name] = stored[name]
        s = new._replace(head=new.head[0])
        for record, sums in zip(new.arms, state.table, strict=False):  # no rows before a reward
            for column, total in enumerate(sums[: record.count // tests.GLR_SPACING], 1):
                add_split(s, record, column * tests.GLR_SPACING, total)
        return new

    @kernel
    def update(s: State, arm: int, reward: float) -> None:
        """Add the clipped sample, and restart if a test is due and finds a change."""
        head, played = s.head, s.arms[arm]
        add_sample(played, clip_to_unit(head, reward))
        head.steps += 1
        head.budget = log_of_count(head.steps)
        if tests.glr_finds_change(s, played, 0.0):
            start_episode(s)
            head.steps = 0
            if head.is_local:
                forget(played)
                played.restarted_at = head.t
            else:
                forget_all(s)

    @kernel
    def choose(s: State, allowed: Allowed) -> int:
        """The arm that is due for forced exploration, or -1 to let the indexes decide."""
        forced = due_arm(s, allowed)
        if forced < 0:
            return -1
        for arm in range(len(s.arms)):
            if s.arms[arm].count + s.arms[arm].unanswered == 0 and is_allowed(allowed, arm):
                return -1  # its infinite index comes first
        return forced

    @screened(_klucb_terms)
    @kernel
    def arm_index(s: State, arm: int) -> float:
        """The kl-UCB bound on the arm's mean since the restart."""
        return klucb_index(*_klucb_terms(s, arm))
