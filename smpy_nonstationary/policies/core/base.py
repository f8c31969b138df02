"""The classes that step a policy's kernels from Python, behind the host's interface."""

import functools
import math
import operator
import warnings
from collections.abc import Callable, Iterable, Mapping, Set
from threading import get_ident
from typing import Any, ClassVar, SupportsIndex

import numpy as np

from ...kernels.compiler import bind, entry_point, is_ours
from ...kernels.streams import fresh_key, key_of_seed
from ...utils import package
from ...utils.arguments import integer, refusal
from ...utils.arrays import Booleans, Floats, Integers, Records
from ...utils.text import for_printing
from . import stepping
from .assignment import STEPPING_METHODS, AssignablePolicy
from .guards import STEPS_ARE_ATOMIC, LockOfEachInstance, constructor, guard_members, guarded
from .parameters import is_our_class
from .state import UNANSWERED, State, counting_unanswered, records
from .stepping import OUT_OF_TURN

#: Of pickles. Those of release 0.1.0 carry none, and count as version 0.
FORMAT_VERSION = 1
Kernel = Callable[..., Any]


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


def finite_reward(reward: float) -> float:
    try:
        if reward - reward == 0:  # unlike `float`, this refuses text and masked values
            return float(reward)
    except (TypeError, ValueError, OverflowError):
        if isinstance(reward, np.bool_):
            return float(reward)
    raise refusal("reward", reward, "a finite number")


def _out_of_turn(*arguments: object) -> int:
    return OUT_OF_TURN


def _snapshot(part: Records) -> Records:
    copy = np.zeros(part.shape, part.dtype)  # part.copy() may leave stray bytes in the padding
    copy[...] = part
    return copy


def _label_of_a_subclass(self: "KernelPolicy") -> str:
    methods = (vars(cls)["__str__"] for cls in type(self).__mro__ if "__str__" in vars(cls))
    inherited = next(m for m in methods if m is not _label_of_a_subclass and is_ours(m))
    return f"{type(self).__name__}: {inherited(self)}"


class KernelPolicy(AssignablePolicy):
    """The base class of policies whose logic is kernels, which the engine runs compiled.

    A subclass defines `new_state`, and two static methods marked `@kernel`, over its state `s`:

        update(s, arm, reward)    learns from (reward − lower) / amplitude
        choose(s, allowed)        returns an arm for which is_allowed(allowed, arm)

    A third, `note_choice(s, arm)`, is optional: it is called with each choice as it is made.
    The same kernels serve `choice` and `getReward`, so the policy also works in the host's
    evaluators and in live use.

    Several threads may call one policy. Assigning a parameter retunes the policy, which then
    forgets its rewards; a value that cannot take effect is refused.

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
    note_choice: ClassVar[Kernel | None] = None

    #: Gives each call its turn. `guard_members` sees to that in our subclasses.
    _lock = LockOfEachInstance()
    _constructing = False
    _capacity = 0  # the rewards, in all, that the state has room for
    _latest_chooser: int | None = None  # a thread
    #: The steps that need no lock, once a call under the lock has bound them.
    _try_choose = _try_observe = staticmethod(_out_of_turn)

    @constructor
    def __init__(
        self, nbArms: int, *, lower: float = 0.0, amplitude: float = 1.0, seed: int | None = None
    ) -> None:
        # Not the host's __init__, which would make t, pulls and rewards a second time.
        self.nbArms: int = nbArms  # __setattr__ checks these four
        self.lower: float = lower
        self.amplitude: float = amplitude
        self.seed: int | None = seed
        self._next_key: int | None = None
        self._warned = False
        self._restart(self._draw_key())

    def __init_subclass__(cls) -> None:
        if "__str__" in vars(cls) and is_ours(cls.__str__):
            cls.__str__ = for_printing(cls.__str__)  # type: ignore[method-assign]
        if is_our_class(cls):
            guard_members(cls)
        elif is_ours(cls.__str__):  # a user's class must not be ranked under its parent's name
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
            The same for each `s.arms[k]`, which also has `pulls`, `rewards` and `index`. Both
            have `unanswered`, the choices whose rewards a simulation with late feedback still owes.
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
            records(1, t=0, rng=np.uint64(0), **scale, **head, clipped=False, **UNANSWERED),
            records(self.nbArms, pulls=0, rewards=0.0, index=0.0, **arms, **UNANSWERED),
            np.zeros((0, 0)) if table is None else np.ascontiguousarray(table),
            np.zeros(0) if tape is None else np.ascontiguousarray(tape),
        )

    @property
    def state(self) -> State:
        """The arrays `head`, `arms`, `table` and `tape` that the kernels work on."""
        if type(state := self.__dict__.get("state")) is State:
            return state
        with self._lock:
            if "state" not in self.__dict__:
                if cause := self.__dict__.pop("_forgot_because", None):
                    warnings.warn(
                        f"{cause}. Call startGame() after it if you mean to", stacklevel=2
                    )
                state = self.new_state()
                state.head["rng"] = self._key
                self.state = state
            state = self.__dict__["state"]
            if type(state) is tuple:  # from a pickle, by a subclass's own __setstate__
                state = self.__dict__["state"] = State(*state)
            return state

    @state.setter
    def state(self, state: State) -> None:
        if not isinstance(state, State) or len(state.arms) != self.nbArms:
            raise refusal("state", state, f"what allocate returns for {self.nbArms} arms")
        self._unbind()
        self.__dict__["state"] = state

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

    @property
    @guarded
    def restarts(self) -> int:
        """How many times the policy has restarted in this game, as when it detects a change.

        A kernel reports one with `s.head.restarts += 1`, given a field `restarts` that starts at 0.
        A subclass in Python writes `self.restarts += 1`, and resets that count itself.
        """
        assigned = self.__dict__.get("restarts", 0)
        since = self._kernel_restarts() - self.__dict__.get("_restarts_counted", 0)
        return assigned + since if since else assigned

    @restarts.setter
    def restarts(self, count: int) -> None:
        self.__dict__.update(restarts=count, _restarts_counted=self._kernel_restarts())

    @guarded
    def startGame(self) -> None:
        """Forget everything. Without a `seed`, take a new one from `np.random`."""
        key, self.__dict__["_next_key"] = self._next_key, None
        self._restart(self._draw_key() if key is None else key)

    @guarded
    def seed_next_game(self, key: int) -> None:
        """Fix the random stream of the next `startGame` alone, whatever `seed` is.

        Parameters
        ----------
        key : int
            The stream's key, from 0 to 2**64 − 1. The engine gives one to each repetition.
        """
        self.__dict__["_next_key"] = key

    @guarded
    def reserve(self, steps: int) -> None:
        """Make room for more rewards now. Otherwise `getReward` does it when it must.

        Parameters
        ----------
        steps : int
            The number of rewards to come.
        """
        capacity = self.t + integer("steps", steps, 0)
        if capacity > self._capacity:
            if (grown := self.grown(self.state, capacity)) is not self.state:
                self.state = grown
            self.__dict__["_capacity"] = min(capacity, 2**62)

    def choice(self) -> int:
        """Choose the arm to play. Several choices may await their rewards.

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
        thread, nbArms = get_ident(), self.nbArms
        arm = self._try_choose(thread) if thread == self._latest_chooser else OUT_OF_TURN
        if 0 <= arm < nbArms:
            return arm
        return self._choose_in_turn() if arm == OUT_OF_TURN else self._refuse_choice(arm)

    @guarded
    def choiceFromSubSet(self, availableArms: Iterable[int] | str = "all") -> int:
        """Choose among some of the arms.

        Parameters
        ----------
        availableArms : iterable of int, sequence of bool, or "all"
            The numbers of the arms that may be played, or one boolean for each of the K arms. At
            least one must be available.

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
        allowed = self._checked_subset(availableArms)
        self._change_chooser()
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
        if type(reward) is not float:
            reward = finite_reward(reward)
        if not (outcome := self._try_observe(get_ident(), arm, reward)):
            return
        if outcome in (OUT_OF_TURN, stepping.FULL):
            outcome = self._observe_in_turn(arm, reward)
        if outcome == stepping.NOT_FINITE:
            rescaled = " after rescaling by lower and amplitude" if math.isfinite(reward) else ""
            raise refusal("reward", reward, f"a finite number{rescaled}")
        if outcome == stepping.CLIPPED and not self._warned:
            self.__dict__["_warned"] = True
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
        bound = (getattr(self, name, None) for name in methods or STEPPING_METHODS)
        return any(method is not None and not is_ours(method) for method in bound)

    @guarded
    def _choose_in_turn(self) -> int:
        self._change_chooser()
        arm = self._choose(get_ident())
        if STEPS_ARE_ATOMIC:
            self.__dict__["_try_choose"] = self._choose
        return arm if 0 <= arm < self.nbArms else self._refuse_choice(arm)

    @guarded
    def _observe_in_turn(self, arm: int, reward: float) -> int:
        arm = self._checked_arm(arm)  # again, as another thread may have assigned nbArms
        if self.t >= self._capacity:
            self.reserve(max(self.t, 64))
            # A subclass's own `reserve` may have made room without noting it.
            self.__dict__["_capacity"] = max(self._capacity, self.t + 1)
        observe = functools.partial(self._observe, self._lock.holder, self._capacity)
        if STEPS_ARE_ATOMIC:
            self.__dict__["_try_observe"] = observe
        return observe(get_ident(), arm, reward)

    def _count_unanswered(self, arm: int, change: int) -> None:
        """For an evaluator that steps the policy in Python, under late feedback."""
        in_all, by_arm = self._unanswered
        in_all[0] += change
        by_arm[arm] += change

    @functools.cached_property
    def _unanswered(self) -> list[memoryview]:
        return [part["unanswered"].data for part in self.state[:2]]  # faster than the arrays

    def _checked_arm(self, arm: SupportsIndex) -> int:
        try:
            if 0 <= operator.index(arm) < self.nbArms:
                return operator.index(arm)
        except TypeError:
            pass
        raise refusal("arm", arm, f"an integer from 0 to {self.nbArms - 1}")

    def _checked_subset(self, subset: Iterable[Any]) -> Booleans:
        items = list(subset) if np.iterable(subset) else []
        allowed = np.zeros(self.nbArms, dtype=bool)
        if not any(isinstance(item, bool | np.bool_) for item in items):
            allowed[[self._checked_arm(arm) for arm in items]] = True
        elif (
            len(items) == self.nbArms
            and np.array(items).dtype == bool
            and not isinstance(subset, Set)
        ):
            allowed[:] = items
        else:
            raise refusal(
                "availableArms", subset, f"arms' numbers, or {self.nbArms} booleans in order"
            )
        if not allowed.any():
            raise refusal("availableArms", subset, "a collection of at least one arm")
        return allowed

    def _kernel_restarts(self) -> int:
        has_field = "state" in self.__dict__ and "restarts" in self.state.head.dtype.names
        return int(self.state.head["restarts"][0]) if has_field else 0

    def _change_chooser(self) -> None:
        """Before this thread chooses, keep the head as the previous thread's choice left it."""
        if self._latest_chooser not in (None, get_ident()):
            self.__dict__.setdefault("_heads", {})[self._latest_chooser] = self.state.head.copy()
        self.__dict__["_latest_chooser"] = get_ident()

    def _head_of_own_choice(self) -> Records:
        """The head, with what `choose` wrote in it at this thread's latest choice, if any."""
        heads = {} if self._latest_chooser == get_ident() else self.__dict__.get("_heads", {})
        return heads.get(get_ident(), self.state.head)

    def _refuse_choice(self, arm: int) -> int:
        cause = f"its kernel chose {arm}, or its indexes are NaN"
        raise ValueError(f"{self} found no valid arm: {cause}")

    def _draw_key(self) -> int:
        return fresh_key() if self.seed is None else key_of_seed(self.seed)

    def _restart(self, key: int) -> None:
        for name in ("state", "_forgot_because", "_restarts_counted", *self._OF_THIS_GAME):
            self.__dict__.pop(name, None)
        self.__dict__["_key"] = key
        self._unbind()

    def _forget(self) -> None:
        """Start afresh, but go on along the same random stream."""
        self._restart(int(self.state.head["rng"][0]) if "state" in self.__dict__ else self._key)

    def _bound(self, template: Kernel, *examples: object, **kernels: Kernel | None) -> Kernel:
        return bind(entry_point(template, *self.state, **kernels), self.state, *examples)

    @property
    def _choosing_kernels(self) -> dict[str, Kernel | None]:
        return {name: getattr(self, name) for name in ("choose", "arm_index", "note_choice")}

    @functools.cached_property
    def _choose(self) -> Callable[[int], int]:
        holder, kernels = self._lock.holder, self._choosing_kernels
        return functools.partial(self._bound(stepping.step_choose, holder, 0, **kernels), holder)

    @functools.cached_property
    def _choose_among(self) -> Callable[[Booleans], int]:
        example = np.zeros(1, dtype=bool)
        return self._bound(stepping.step_choose_among, example, **self._choosing_kernels)

    @functools.cached_property
    def _observe(self) -> Callable[[Integers, int, int, int, float], int]:
        return self._bound(
            stepping.step_observe, self._lock.holder, 0, 0, 0, 0.0, update=self.update
        )

    #: Compiled calls that hold this state's arrays, and their room. A new state needs its own.
    _BOUND: ClassVar[tuple[str, ...]] = (
        "_choose",
        "_choose_among",
        "_observe",
        "_try_choose",
        "_try_observe",
        "_capacity",
        "_unanswered",
    )

    #: Neither outlasts a game nor goes into a copy.
    _OF_THIS_GAME = ("_read_by_new_state", "_latest_chooser", "_heads")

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

    @guarded
    def __getstate__(self) -> dict[str, Any]:
        left_out = ("_lock", "_constructing", *self._BOUND, *self._OF_THIS_GAME)
        kept = {name: value for name, value in self.__dict__.copy().items() if name not in left_out}
        # Copies, as another thread may play on before the arrays are written.
        arrays = {"state": tuple(map(_snapshot, self.state))} if "state" in kept else {}
        return {**kept, **arrays, "format_version": FORMAT_VERSION}

    def __setstate__(self, attributes: dict[str, Any]) -> None:
        attributes = dict(attributes)
        attributes.pop("_room", None)  # version 0 stored what is now worked out again
        version, arrays = attributes.pop("format_version", 0), attributes.pop("state", None)
        if version > FORMAT_VERSION:
            raise ValueError(
                f"this {type(self).__name__} was pickled in format {version}, and this release "
                f"reads formats up to {FORMAT_VERSION}. Upgrade {package.NAME} to load it"
            )
        self.__dict__.update(attributes, _constructing=True)  # `_migrate` assigns as it likes
        # joblib hands large arrays to its workers as read-only maps.
        state = arrays and State(*(np.require(a, requirements=["C", "W", "E"]) for a in arrays))
        if version < FORMAT_VERSION:
            state = self._migrate(state, version)
        del self._constructing
        if state:
            head, arms = map(counting_unanswered, state[:2])
            self.__dict__["state"] = state._replace(head=head, arms=arms)

    def __repr__(self) -> str:
        return str(self)
