"""The classes that step a policy's kernels from Python, behind the host's interface."""

import functools
import operator
import warnings
from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from ...host.classes import BasePolicy
from ...kernels.compiler import bind, entry_point, is_ours
from ...kernels.streams import fresh_key, key_of_seed
from ...utils import package
from ...utils.arguments import integer, number, refusal
from ...utils.arrays import Booleans, Floats, Integers
from . import stepping
from .state import State, records

_STEPPING_METHODS = ("startGame", "choice", "getReward", "computeIndex", "computeAllIndex")


class ClippedRewardWarning(UserWarning):
    """A policy for bounded rewards met one outside [lower, lower + amplitude]."""


def _read_only(view: NDArray[Any]) -> NDArray[Any]:
    view.flags.writeable = False
    return view


def _label_of_a_subclass(self: Any) -> str:
    methods = (vars(cls).get("__str__") for cls in type(self).__mro__)
    inherited: Any = next(m for m in methods if m is not _label_of_a_subclass and is_ours(m))
    return f"{type(self).__name__}: {inherited(self)}"


class KernelPolicy(BasePolicy):
    """A policy whose logic is two kernels over a `State`, which the engine runs compiled.

    A subclass defines `new_state`, and the static kernels `update(s, arm, reward)` and
    `choose(s, allowed)`. `update` gets the reward as `(reward − lower) / amplitude`.
    With `seed=None`, each `startGame` takes a fresh seed from `np.random`.
    """

    #: How the state grows with the K arms, a window τ, and the t steps played.
    memory_order: ClassVar[str] = "K"
    #: Whether rewards must lie within [lower, lower + amplitude].
    bounded_rewards: ClassVar[bool] = False

    update: ClassVar[Any] = None
    choose: ClassVar[Any] = None
    arm_index: ClassVar[Any] = None

    def __init__(
        self, nbArms: int, *, lower: float = 0.0, amplitude: float = 1.0, seed: int | None = None
    ) -> None:
        # Not the host's __init__, which would make t, pulls and rewards a second time.
        self.nbArms = integer("nbArms", nbArms)
        self.lower = number("lower", lower)
        self.amplitude = number("amplitude", amplitude, above=0)
        self.seed = None if seed is None else integer("seed", seed, 0)
        self._next_key: int | None = None
        self._warned = False
        self._room = 0  # rewards that the state can still take
        self._restart(self._draw_key())

    def __init_subclass__(cls) -> None:
        """A user's subclass must not appear in a ranking under its parent's name."""
        if not cls.__module__.startswith(package.NAME + ".") and is_ours(cls.__str__):
            cls.__str__ = _label_of_a_subclass  # type: ignore[method-assign]

    def new_state(self) -> State:
        """The state at the start of a game, made with `allocate`."""
        raise NotImplementedError(f"{type(self).__name__} must define new_state")

    def grown(self, state: State, capacity: int) -> State:
        """`state` with room for `capacity` rewards in all. Only growing memories override it."""
        return state

    def allocate(
        self,
        head: dict[str, Any],
        arms: dict[str, Any],
        table: NDArray[Any] | None = None,
        tape: NDArray[Any] | None = None,
    ) -> State:
        """A state with these fields at these values, beside those that every policy has."""
        scale = {"lower": float(self.lower), "amplitude": float(self.amplitude)}
        return State(
            records(1, t=0, rng=np.uint64(0), **scale, **head, clipped=False),
            records(self.nbArms, pulls=0, rewards=0.0, index=0.0, **arms),
            np.zeros((0, 0)) if table is None else np.ascontiguousarray(table),
            np.zeros(0) if tape is None else np.ascontiguousarray(tape),
        )

    @functools.cached_property
    def state(self) -> State:
        state = self.new_state()
        state.head["rng"] = self._key
        return state

    @property
    def t(self) -> int:
        return int(self.state.head["t"][0])

    @property
    def pulls(self) -> Integers:
        """Over the whole game. Read-only: writing here could not change what the policy knows."""
        return _read_only(self.state.arms["pulls"])

    @property
    def rewards(self) -> Floats:
        """Each arm's sum of rescaled rewards over the whole game. Read-only."""
        return _read_only(self.state.arms["rewards"])

    def startGame(self) -> None:
        key, self._next_key = self._next_key, None
        self._restart(self._draw_key() if key is None else key)

    def seed_next_game(self, key: int) -> None:
        self._next_key = key

    def reserve(self, steps: int) -> None:
        """Make room for `steps` more rewards now. `getReward` does it as needed otherwise."""
        if integer("steps", steps, 0) > self._room:
            grown = self.grown(self.state, self.t + steps)
            if grown is not self.state:
                self._unbind()
                self.state = grown
            self._room = steps

    def choice(self) -> int:
        arm: int = self._choose()
        return arm if 0 <= arm < self.nbArms else self._refuse_choice(arm)

    def choiceFromSubSet(self, availableArms: Any = "all") -> int:
        if isinstance(availableArms, str) and availableArms == "all":
            return self.choice()
        allowed = np.zeros(self.nbArms, dtype=bool)
        allowed[[self._checked_arm(arm) for arm in availableArms]] = True
        if not allowed.any():
            raise refusal("availableArms", availableArms, "at least one arm")
        arm = self._choose_among(allowed)
        return arm if 0 <= arm < self.nbArms and allowed[arm] else self._refuse_choice(arm)

    def getReward(self, arm: int, reward: float) -> None:
        if type(arm) is not int or not 0 <= arm < self.nbArms:
            arm = self._checked_arm(arm)
        try:
            finite = reward - reward == 0
        except TypeError:
            finite = isinstance(reward, np.bool_)
        if not finite:
            raise refusal("reward", reward, "a finite number")
        if not self._room:
            self.reserve(max(self.t, 64))
        outcome = self._observe(arm, float(reward))
        if outcome < 0:
            raise refusal("reward", reward, "finite after rescaling by lower and amplitude")
        self._room -= 1
        if outcome and not self._warned:
            self._warned = True
            self.warn_of_clipping()

    def warn_of_clipping(self) -> None:
        warnings.warn(
            f"{self} got a reward outside [{self.lower:g}, {self.lower + self.amplitude:g}] and "
            "clipped it. Set lower and amplitude to the range of the rewards",
            ClippedRewardWarning,
            stacklevel=3,
        )

    def overrides(self, *methods: str) -> bool:
        """Whether a subclass or the instance replaces one of these methods, or any that steps.

        The engine then steps the policy in Python, as its kernels no longer tell the whole story.
        """
        bound = (getattr(self, name, None) for name in methods or _STEPPING_METHODS)
        return any(method is not None and not is_ours(method) for method in bound)

    def _checked_arm(self, arm: Any) -> int:
        try:
            if 0 <= operator.index(arm) < self.nbArms:
                return operator.index(arm)
        except TypeError:
            pass
        raise refusal("arm", arm, f"an integer from 0 to {self.nbArms - 1}")

    def _refuse_choice(self, arm: int) -> int:
        raise ValueError(
            f"{self} found no valid arm: its kernel chose {arm}, or its indexes are NaN"
        )

    def _draw_key(self) -> int:
        return fresh_key() if self.seed is None else key_of_seed(self.seed)

    def _restart(self, key: int) -> None:
        self._key, self._room = key, 0
        self.__dict__.pop("state", None)
        self._unbind()

    def _bound(self, template: Any, *examples: Any, **kernels: Any) -> Callable[..., Any]:
        return bind(entry_point(template, *self.state, **kernels), self.state, *examples)

    @functools.cached_property
    def _choose(self) -> Callable[[], int]:
        return self._bound(stepping.step_choose, choose=self.choose, arm_index=self.arm_index)

    @functools.cached_property
    def _choose_among(self) -> Callable[[Booleans], int]:
        kernels = {"choose": self.choose, "arm_index": self.arm_index}
        return self._bound(stepping.step_choose_among, np.zeros(1, dtype=bool), **kernels)

    @functools.cached_property
    def _observe(self) -> Callable[[int, float], int]:
        return self._bound(stepping.step_observe, 0, 0.0, update=self.update)

    #: Compiled calls that hold this state's arrays: a copy, or a new state, needs its own.
    _BOUND: ClassVar[tuple[str, ...]] = ("_choose", "_choose_among", "_observe")

    def _unbind(self) -> None:
        for name in self._BOUND:
            self.__dict__.pop(name, None)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name not in self._BOUND}

    def __setstate__(self, attributes: dict[str, Any]) -> None:
        self.__dict__.update(attributes)
        if "state" in attributes:  # joblib hands large arrays to its workers as read-only maps
            self.state = State(
                *(np.require(part, requirements=["C", "W", "E"]) for part in self.state)
            )

    def __repr__(self) -> str:
        return str(self)
