"""The classes that step a policy's kernels from Python, behind the host's interface."""

import functools
import operator
import warnings
from collections.abc import Callable, Iterable, Mapping
from typing import Any, ClassVar, SupportsIndex

import numpy as np

from ...host.classes import BasePolicy
from ...kernels.compiler import bind, entry_point, is_ours
from ...kernels.streams import fresh_key, key_of_seed
from ...utils import package
from ...utils.arguments import integer, number, refusal
from ...utils.arrays import Booleans, Floats, Integers, Records
from ...utils.text import for_printing
from . import stepping
from .state import State, records

#: Of pickles. Those of release 0.1.0 carry none, and count as version 0.
FORMAT_VERSION = 1
Kernel = Callable[..., Any]

_STEPPING_METHODS = ("startGame", "choice", "getReward", "computeIndex", "computeAllIndex")


class ClippedRewardWarning(UserWarning):
    """A policy for bounded rewards met one outside [lower, lower + amplitude], and clipped it.

    Each policy warns once. Set its `lower` and `amplitude` to the range of the rewards.

    Examples
    --------
    >>> import warnings
    >>> from smpy_nonstationary import DTS
    >>> with warnings.catch_warnings(record=True, action="always") as caught:
    ...     DTS(2, seed=0).getReward(0, 7.0)
    >>> caught[0].category.__name__
    'ClippedRewardWarning'
    """


def _read_only(view: Records) -> Records:
    view.flags.writeable = False
    return view


def _label_of_a_subclass(self: "KernelPolicy") -> str:
    methods = (vars(cls)["__str__"] for cls in type(self).__mro__ if "__str__" in vars(cls))
    inherited = next(m for m in methods if m is not _label_of_a_subclass and is_ours(m))
    return f"{type(self).__name__}: {inherited(self)}"


class KernelPolicy(BasePolicy):
    """The base class of policies whose logic is kernels, which the engine runs compiled.

    A subclass defines `new_state`, and two static methods marked `@kernel`, over its state `s`:

        update(s, arm, reward)    learns from (reward − lower) / amplitude
        choose(s, allowed)        returns an arm for which is_allowed(allowed, arm)

    The same kernels serve `choice` and `getReward`, so the policy also works in the host's
    evaluators and in live use.

    Parameters
    ----------
    nbArms : int
        K, the number of arms.
    lower : float, default 0
        Subtracted from every reward.
    amplitude : float, default 1
        Every reward is then divided by this.
    seed : int, optional
        Fixes the policy's random draws. Without it, each game takes a seed from `np.random`.

    Attributes
    ----------
    memory_order : str
        How the state grows with the K arms, a window τ and the t steps played, such as "K t".
        `check_policy` holds the class to it.
    bounded_rewards : bool
        Whether rewards must lie within [lower, lower + amplitude].

    Examples
    --------
    >>> import smpy_nonstationary as sn
    >>> class WinStay(sn.KernelPolicy):
    ...     def new_state(self):
    ...         return self.allocate(head={"arm": 0}, arms={})
    ...
    ...     @staticmethod
    ...     @sn.kernel
    ...     def update(s, arm, reward):
    ...         s.head.arm = arm if reward > 0.5 else (arm + 1) % len(s.arms)
    ...
    ...     @staticmethod
    ...     @sn.kernel
    ...     def choose(s, allowed):
    ...         arm = s.head.arm
    ...         while not sn.is_allowed(allowed, arm):
    ...             arm = (arm + 1) % len(s.arms)
    ...         return arm
    >>> policy = WinStay(3, seed=0)
    >>> policy.getReward(0, 0.0)
    >>> policy.choice()
    1
    """

    #: How the state grows with the K arms, a window τ, and the t steps played.
    memory_order: ClassVar[str] = "K"
    #: Whether rewards must lie within [lower, lower + amplitude].
    bounded_rewards: ClassVar[bool] = False

    update: ClassVar[Kernel | None] = None
    choose: ClassVar[Kernel | None] = None
    arm_index: ClassVar[Kernel | None] = None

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
        if "__str__" in vars(cls) and is_ours(cls.__str__):
            cls.__str__ = for_printing(cls.__str__)  # type: ignore[method-assign]
        if not cls.__module__.startswith(package.NAME + ".") and is_ours(cls.__str__):
            cls.__str__ = _label_of_a_subclass  # type: ignore[assignment, method-assign]

    def new_state(self) -> State:
        """Make the state for the start of a game. Every subclass defines this.

        Returns
        -------
        State
            What `allocate` returns.
        """
        raise NotImplementedError(f"{type(self).__name__} must define new_state")

    def grown(self, state: State, capacity: int) -> State:
        """Make room for a longer game. Only a policy whose memory grows overrides this.

        Parameters
        ----------
        state : State
            The present state.
        capacity : int
            The number of rewards, in all, that the state must be able to take.

        Returns
        -------
        State
            `state` if it is large enough, and otherwise `state._replace(table=larger)`.
        """
        return state

    def allocate(
        self,
        head: Mapping[str, object],
        arms: Mapping[str, object],
        table: Records | None = None,
        tape: Records | None = None,
    ) -> State:
        """Make a state with the given fields, beside those that every policy has.

        A field has the type of its starting value, so write `0.0` for a float.

        Parameters
        ----------
        head : dict
            The starting value of each field of `s.head`. It also has `t`, the rewards so far.
        arms : dict
            The same for each `s.arms[k]`, which also has `pulls`, `rewards` and `index`.
        table : numpy.ndarray, optional
            `s.table`, of two dimensions: usually a row for each arm.
        tape : numpy.ndarray, optional
            `s.tape`, of one dimension: memory that the arms share.

        Returns
        -------
        State
            A named tuple of the four arrays.

        Examples
        --------
        >>> state = KernelPolicy(2, seed=0).allocate(head={"rate": 0.1}, arms={"value": 1.0})
        >>> state.arms["value"]
        array([1., 1.])
        """
        scale = {"lower": float(self.lower), "amplitude": float(self.amplitude)}
        return State(
            records(1, t=0, rng=np.uint64(0), **scale, **head, clipped=False),
            records(self.nbArms, pulls=0, rewards=0.0, index=0.0, **arms),
            np.zeros((0, 0)) if table is None else np.ascontiguousarray(table),
            np.zeros(0) if tape is None else np.ascontiguousarray(tape),
        )

    @functools.cached_property
    def state(self) -> State:
        """The arrays `head`, `arms`, `table` and `tape` that the kernels work on."""
        state = self.new_state()
        state.head["rng"] = self._key
        return state

    @property
    def t(self) -> int:
        """The number of rewards in this game so far. Read-only."""
        return int(self.state.head["t"][0])

    @property
    def pulls(self) -> Integers:
        """Each arm's number of rewards over the whole game. Read-only."""
        return _read_only(self.state.arms["pulls"])

    @property
    def rewards(self) -> Floats:
        """Each arm's sum of rescaled rewards over the whole game. Read-only."""
        return _read_only(self.state.arms["rewards"])

    def startGame(self) -> None:
        """Forget everything. Without a `seed`, take a new one from `np.random`."""
        key, self._next_key = self._next_key, None
        self._restart(self._draw_key() if key is None else key)

    def seed_next_game(self, key: int) -> None:
        """Fix the random stream of the next `startGame` alone, whatever `seed` is.

        Parameters
        ----------
        key : int
            The stream's key, from 0 to 2**64 − 1. The engine gives one to each repetition.
        """
        self._next_key = key

    def reserve(self, steps: int) -> None:
        """Make room for more rewards now. Otherwise `getReward` does it when it must.

        Parameters
        ----------
        steps : int
            The number of rewards to come.
        """
        if integer("steps", steps, 0) > self._room:
            if (grown := self.grown(self.state, self.t + steps)) is not self.state:
                self._unbind()
                self.state = grown
            self._room = steps

    def choice(self) -> int:
        """Choose the arm to play. This learns nothing, so several choices may await rewards.

        Returns
        -------
        int
            An arm, from 0 to K − 1.

        Examples
        --------
        >>> from smpy_nonstationary import UCB1
        >>> policy = UCB1(3, seed=0)
        >>> for arm, reward in enumerate([0.2, 0.9, 0.5]):
        ...     policy.getReward(arm, reward)
        >>> policy.choice()
        1
        """
        arm: int = self._choose()
        return arm if 0 <= arm < self.nbArms else self._refuse_choice(arm)

    def choiceFromSubSet(self, availableArms: Iterable[int] | str = "all") -> int:
        """Choose among some of the arms.

        Parameters
        ----------
        availableArms : iterable of int, or "all"
            The numbers of the arms that may be played. There must be at least one.

        Returns
        -------
        int
            One of those arms.

        Examples
        --------
        >>> from smpy_nonstationary import UCB1
        >>> policy = UCB1(3, seed=0)
        >>> for arm, reward in enumerate([0.2, 0.9, 0.5]):
        ...     policy.getReward(arm, reward)
        >>> policy.choiceFromSubSet([0, 2])
        2
        """
        if isinstance(availableArms, str) and availableArms == "all":
            return self.choice()
        allowed = np.zeros(self.nbArms, dtype=bool)
        allowed[[self._checked_arm(arm) for arm in availableArms]] = True  # type: ignore[arg-type]
        if not allowed.any():
            raise refusal("availableArms", availableArms, "at least one arm")
        arm = self._choose_among(allowed)
        return arm if 0 <= arm < self.nbArms and allowed[arm] else self._refuse_choice(arm)

    def getReward(self, arm: int, reward: float) -> None:
        """Learn from one reward. It may come late, and from an arm that was not chosen.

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

        Examples
        --------
        >>> from smpy_nonstationary import UCB1
        >>> policy = UCB1(3, seed=0)
        >>> policy.getReward(2, 0.5)
        >>> policy.t, policy.rewards
        (1, array([0. , 0. , 0.5]))
        """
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
        """Issue this policy's `ClippedRewardWarning`."""
        warnings.warn(
            f"{self} got a reward outside [{self.lower:g}, {self.lower + self.amplitude:g}] and "
            "clipped it. Set lower and amplitude to the range of the rewards",
            ClippedRewardWarning,
            stacklevel=3,
        )

    def overrides(self, *methods: str) -> bool:
        """Tell whether a subclass or the instance replaces a method of this package.

        The engine steps such a policy in Python, as its kernels no longer tell the whole story.

        Parameters
        ----------
        *methods : str
            The methods' names. By default, all those that take part in a step.

        Returns
        -------
        bool
            Whether any of them is replaced.
        """
        bound = (getattr(self, name, None) for name in methods or _STEPPING_METHODS)
        return any(method is not None and not is_ours(method) for method in bound)

    def _checked_arm(self, arm: SupportsIndex) -> int:
        try:
            if 0 <= operator.index(arm) < self.nbArms:
                return operator.index(arm)
        except TypeError:
            pass
        raise refusal("arm", arm, f"an integer from 0 to {self.nbArms - 1}")

    def _refuse_choice(self, arm: int) -> int:
        cause = f"its kernel chose {arm}, or its indexes are NaN"
        raise ValueError(f"{self} found no valid arm: {cause}")

    def _draw_key(self) -> int:
        return fresh_key() if self.seed is None else key_of_seed(self.seed)

    def _restart(self, key: int) -> None:
        self._key, self._room = key, 0
        self.__dict__.pop("state", None)
        self._unbind()

    def _bound(self, template: Kernel, *examples: object, **kernels: Kernel | None) -> Kernel:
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

    def _migrate(self, state: State | None, version: int) -> State | None:
        """Bring a policy that was pickled in an older format `version` up to date.

        The stored attributes are already in place: set those that the format lacked. `state` is
        the stored state, or None if the policy had not made one. Return it in today's layout.
        Whoever changes a layout raises `FORMAT_VERSION`, if a release has written the present one.
        """
        return state

    def __getstate__(self) -> dict[str, Any]:
        kept = {name: value for name, value in vars(self).items() if name not in self._BOUND}
        arrays = {"state": tuple(self.state)} if "state" in kept else {}
        return {**kept, **arrays, "format_version": FORMAT_VERSION}

    def __setstate__(self, attributes: dict[str, Any]) -> None:
        attributes = dict(attributes)
        version, arrays = attributes.pop("format_version", 0), attributes.pop("state", None)
        if version > FORMAT_VERSION:
            raise ValueError(
                f"this {type(self).__name__} was pickled in format {version}, and this release "
                f"reads formats up to {FORMAT_VERSION}. Upgrade {package.NAME} to load it"
            )
        self.__dict__.update(attributes)
        # joblib hands large arrays to its workers as read-only maps.
        state = arrays and State(*(np.require(a, requirements=["C", "W", "E"]) for a in arrays))
        if version < FORMAT_VERSION:
            state = self._migrate(state, version)
        if state:
            self.state = state

    def __repr__(self) -> str:
        return str(self)
