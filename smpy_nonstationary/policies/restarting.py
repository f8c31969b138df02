"""Any kernel policy, restarted when any detector finds a change."""

import functools
import hashlib
import inspect
import types
from collections.abc import Mapping
from typing import Any, Literal

import numpy as np

from ..host.parameters import Deferred
from ..kernels.checked import KernelError
from ..kernels.compiler import Kernel, is_kernel, is_ours, kernel
from ..utils.arguments import refusal
from .core.base import KernelPolicy
from .core.parameters import parameter
from .core.state import State
from .core.stepping import Allowed, clip_to_unit, decide, observe
from .detectors import Detector, GLRDetector
from .klucb import KLUCB
from .parts.detectors import add_sample
from .parts.packing import arrays_in, layout_of, overwrite_with_next, packed
from .parts.restarting import due_arm, exploration_fields, start_episode

#: The four states on the tape. `s.table` has no rows, and its dtype gives their layouts.
_POLICY, _FRESH_POLICY, _DETECTOR, _FRESH_DETECTOR = range(4)

# `_composed` binds the kernels of the policy and of the detector to these names.
its_choose: Any = None
its_arm_index: Any = None
its_note_choice: Any = None
its_update: Any = None
its_detects: Any = None


@functools.cache
def _composed(template: Kernel, **parts: Kernel) -> Kernel:
    """A copy of `template`, with the given kernels standing for its globals of the same names.

    Machine code is cached under the names of its kernels, so the copy is named after its parts.
    If any part is a user's, the copy counts as a user's kernel, and is never cached on disk.
    """
    space = {**template.__globals__, **parts}
    if not all(map(is_ours, parts.values())):
        space["__name__"] = "restarting with a user's kernel"
    names = {role: (part.__module__, part.__qualname__) for role, part in parts.items()}
    copy = types.FunctionType(template.__code__, space)
    copy.__qualname__ += "_" + hashlib.sha256(repr(names).encode()).hexdigest()[:16]
    return kernel(copy)


@kernel
def _inform(policy: State, s: State) -> None:
    """Pass on the random stream and the unanswered choices, which the outer state keeps."""
    policy.head.rng = s.head.rng
    if policy.head.unanswered or s.head.unanswered:
        policy.head.unanswered = s.head.unanswered
        for arm in range(len(s.arms)):
            policy.arms[arm].unanswered = s.arms[arm].unanswered


@kernel
def _note_forced_choice(policy: State, note_choice: Kernel | None, arm: int) -> None:
    if note_choice is not None:
        note_choice(policy, arm)


@kernel
def _forget(s: State, played: int) -> None:
    arms = arrays_in(s.tape, _DETECTOR, s.table["detector"])[1]
    fresh_arms = arrays_in(s.tape, _FRESH_DETECTOR, s.table["detector"])[1]
    if s.head.is_local:
        arms[played] = fresh_arms[played]
        fresh = arrays_in(s.tape, _FRESH_POLICY, s.table["policy"])[1][played]
        arrays_in(s.tape, _POLICY, s.table["policy"])[1][played] = fresh
    else:
        for arm in range(len(arms)):
            arms[arm] = fresh_arms[arm]
        overwrite_with_next(s.tape, _POLICY)


def _holding(state: State, *parts: State) -> State:
    """`state` with the four parts on its tape. `grown` may have changed their arrays' types."""
    policy, fresh_policy, detector, fresh = parts
    layouts = [("policy", layout_of(policy)), ("detector", layout_of(detector))]
    # A restart reads only the arms of the fresh detector, so it needs no table or tape.
    fresh = fresh._replace(table=detector.table[:0], tape=detector.tape[:0])
    tape = packed([policy, fresh_policy, detector, fresh])
    return state._replace(table=np.zeros((0, 0), np.dtype(layouts, align=True)), tape=tape)


def _checked_policy(name: str, policy: Any) -> type[KernelPolicy]:
    if not (isinstance(policy, type) and issubclass(policy, KernelPolicy)):
        raise refusal(name, policy, "the class of a policy written as kernels, such as KLUCB")
    if hasattr(policy, "set_features"):
        raise refusal(name, policy, "one that takes no features, as a detector watches fixed arms")
    if "change_points" in inspect.signature(policy).parameters:
        raise refusal(name, policy, "one that takes no change_points, as its clock restarts too")
    return policy


def _checked_params(name: str, params: Any) -> dict[str, object]:
    if not isinstance(params, Mapping):
        raise refusal(name, params, "a dict of the policy's parameters")
    return dict(params)


def _checked_detector(name: str, detector: Any) -> Detector:
    if isinstance(detector, Deferred):
        raise ValueError(f'{detector} has an open value, so it works only in an entry\'s "params"')
    if not isinstance(detector, Detector):
        raise refusal(name, detector, "an instance of a Detector, such as GLRDetector()")
    if not is_kernel(type(detector).detects):
        needed = "detects(s, arm, reward), marked with @sn.kernel"
        raise KernelError(f"the detector {type(detector).__name__} needs the function {needed}")
    return detector


class Restarting(KernelPolicy):
    """Any policy that is written as kernels, restarted when a detector finds a change.

    It explores on the schedule of `GLRKLUCB`: at step t, from 0, in episode k, it plays arm
    `t mod ⌊K / (α₀ √(k K ln T / T))⌋` if there is one. Otherwise the policy chooses. The policy and
    the detector both see every reward, including those of forced plays and those that arrive after
    a restart. Each restart starts an episode, and `restarts` counts them. `t`, `pulls` and
    `rewards` cover the whole game.

    Parameters
    ----------
    horizon : int
        T, the number of steps to tune for.
    policy : class, default KLUCB
        A `KernelPolicy`, which may be your own. It must not override a step in Python, take
        features or `change_points`, or have its own `lower`, `amplitude` or `seed`.
    params : dict, optional
        The policy's parameters. If it takes a `horizon` and none is given here, it gets T, and
        it keeps that tuning after a restart. To change them later, assign a new dict.
    detector : Detector, default GLRDetector()
        A `GLRDetector`, `CUSUMDetector` or `WindowDetector`, or your own.
    alpha0 : float, default 0.1
        α₀, the scale of the forced exploration. 0 turns it off.
    restart : {"global", "local"}, default "global"
        A global restart gives the policy its starting state again, so its clock returns to 0. A
        local one resets only the arm that changed, and the clock runs on. A local restart needs a
        class that declares `separate_arms = True`.

    Examples
    --------
    >>> from smpy_nonstationary import BetaThompson
    >>> policy = Restarting(1, horizon=1000, policy=BetaThompson, seed=0)
    >>> for step in range(100):
    ...     policy.getReward(0, step < 50)
    >>> policy, policy.restarts
    (Restarting(Thompson, detector=GLRDetector(), α₀=0.1), 1)
    """

    memory_order = "K t + τ"

    horizon: int = parameter(at_least=1)
    policy: type[KernelPolicy] = parameter(KLUCB, check=_checked_policy)
    params: Mapping[str, Any] | None = parameter(None, check=_checked_params)
    detector: Detector = parameter(GLRDetector(), check=_checked_detector)
    alpha0: float = parameter(0.1, at_least=0)
    restart: Literal["global", "local"] = "global"

    def _check(self) -> None:
        name, params = self.policy.__name__, dict(self.params or {})
        if self.restart == "local" and not vars(self.policy).get("separate_arms"):
            raise ValueError(
                f'restart must be "global" for {name}, whose arms may share their memory. A class '
                "that forgets an arm when s.arms[arm] is reset can declare separate_arms = True"
            )
        if "horizon" in inspect.signature(self.policy).parameters:
            params.setdefault("horizon", self.horizon)
        inner = self.policy(self.nbArms, **params)
        if inner.overrides() or inner.overrides("choiceFromSubSet"):
            raise KernelError(f"the policy {name} steps in Python, and Restarting needs kernels")
        if (inner.lower, inner.amplitude, inner.seed) != (0, 1, None):
            raise ValueError(
                f"{name} must have lower=0, amplitude=1 and seed=None, as it gets rescaled rewards "
                "and shares a random stream. Give lower, amplitude and seed to Restarting"
            )
        inner._check_has_kernels()
        self._inner = inner

    def _wrapped(self) -> list[object]:
        """The parts that may hold a user's code, which a run's fingerprint must cover."""
        return [self.policy, self.params, self.detector]

    def _label(self) -> str:
        local = ", local" if self.restart == "local" else ""
        return f"Restarting({self._inner}, detector={self.detector}, α₀={self.alpha0:g}{local})"

    def _kernels(self) -> dict[str, Kernel | None]:
        found = {**self._inner._kernels(), "detects": type(self.detector).detects}
        parts = {f"its_{name}": part for name, part in found.items() if part}
        return {name: own and _composed(own, **parts) for name, own in super()._kernels().items()}

    def new_state(self) -> State:
        """The state before the first step, with the policy's and the detector's on its tape."""
        policy = self._inner._started(0).state
        detector = self.detector.new_state(self.nbArms, self.horizon)
        head = {
            **exploration_fields(self.nbArms, self.horizon, self.alpha0),
            "is_local": self.restart == "local",
            "clips": self.detector.bounded_rewards,
            "restarts": 0,
        }
        return _holding(self.allocate(head), policy, policy, detector, detector)

    def grown(self, state: State, capacity: int) -> State:
        """`state` with room in the policy and in the detector for `capacity` rewards."""
        policy, fresh_policy, detector, fresh_detector = (
            State(*arrays_in(state.tape, number, state.table[name]))
            for number, name in enumerate(["policy", "policy", "detector", "detector"])
        )
        policies = [self._inner.grown(each, capacity) for each in (policy, fresh_policy)]
        if any(own.shape != fresh.shape for own, fresh in zip(*policies, strict=True)):
            raise ValueError(f"{self.policy.__name__}.grown must size its memory by capacity alone")
        detector = self.detector.grown(detector, capacity)
        return _holding(state, *policies, detector, fresh_detector)

    @kernel
    def choose(s: State, allowed: Allowed) -> int:
        """The arm that is due for forced exploration, or else the policy's choice."""
        heads, arms, table, tape = arrays_in(s.tape, _POLICY, s.table["policy"])
        policy = State(heads[0], arms, table, tape)
        _inform(policy, s)
        arm = due_arm(s, allowed) if s.head.alpha0 else -1
        if arm < 0:
            arm = decide(policy, its_choose, its_arm_index, its_note_choice, allowed)
        else:
            _note_forced_choice(policy, its_note_choice, arm)
        s.head.rng = policy.head.rng
        return arm

    @kernel
    def update(s: State, arm: int, reward: float) -> None:
        """Give the reward to the policy and to the detector, and restart if that finds a change."""
        heads, arms, table, tape = arrays_in(s.tape, _POLICY, s.table["policy"])
        policy = State(heads[0], arms, table, tape)
        _inform(policy, s)
        observe(policy, its_update, arm, reward)
        s.head.rng = policy.head.rng
        s.head.clipped |= policy.head.clipped
        detector = arrays_in(s.tape, _DETECTOR, s.table["detector"])
        watch = State(detector[0][0], *detector[1:])
        watch.head.t = s.head.t
        sample = clip_to_unit(s.head, reward) if s.head.clips else reward
        add_sample(watch.arms[arm], sample)
        if its_detects(watch, arm, sample):
            start_episode(s)
            _forget(s, arm)
