"""The base class that calls a policy's kernels from Python, with SMPyBandits' interface."""

import copy
import inspect
import math
import operator
import warnings
from collections.abc import Iterable, Mapping, Set
from typing import Any, ClassVar, Self, SupportsIndex

import numpy as np

from ...kernels.checked import KernelError
from ...kernels.compiler import is_kernel, is_ours
from ...utils.arguments import finite_reward, integer, refusal
from ...utils.arrays import Booleans, Floats, Integers, Records
from . import stepping
from .state import UNANSWERED, State, records
from .stateful import StatefulPolicy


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


class KernelPolicy(StatefulPolicy):
    """The base class of policies whose logic is kernels, which the engine runs compiled.

    A subclass declares its parameters as annotated attributes; see `parameter`. It defines
    `new_state`, and two functions marked `@kernel`, over its state `s`:

        update(s, arm, reward)    learns from (reward − lower) / amplitude
        choose(s, allowed)        returns an arm for which is_allowed(allowed, arm)

    A third, `note_choice(s, arm)`, is optional: it is called with each choice as it is made.
    The same kernels serve `choice` and `getReward`, so the policy also works in the host's
    evaluators and in live use.

    Assigning a parameter retunes the policy, which then forgets its rewards. A value that cannot
    take effect is refused. `new_state` sees any other assignment at the next `startGame`.

    Several threads may share a policy. A lock serialises its calls, assignments, copies and
    pickling. `pulls`, `rewards` and `index` are views, which other threads go on changing.

    A pickle stores your own fields and attributes as they are, with a `format_version`. An older
    format is converted as it loads, and a newer one raises a `ValueError` that says to upgrade.

    Attributes
    ----------
    memory_order : str
        How the state grows with the K arms, a window τ and the t steps played, such as "K t".
        `check_policy` tests this claim.
    bounded_rewards : bool
        Whether rewards must lie within [lower, lower + amplitude].
    separate_arms : bool
        Whether resetting `s.arms[arm]` forgets that arm, and harms no other. A local restart by
        `Restarting` needs it. It is not inherited, so each class must declare it.

    Examples
    --------
    >>> import smpy_nonstationary as sn
    >>> class WinStay(sn.KernelPolicy):
    ...     enough: float = 0.5
    ...
    ...     def new_state(self):
    ...         return self.allocate(head={"arm": 0})
    ...
    ...     @sn.kernel
    ...     def update(s, arm, reward):
    ...         s.head.arm = arm if reward > s.head.enough else (arm + 1) % len(s.arms)
    ...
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
    #: Whether resetting `s.arms[arm]` forgets that arm, and harms no other.
    separate_arms: ClassVar[bool] = False
    #: The candidates of each parameter on the tuned leaderboard.
    tuning_grid: ClassVar[Mapping[str, tuple[float, ...]]] = {}

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        for name in dir(cls):
            member = inspect.getattr_static(cls, name, None)
            if inspect.isfunction(member) and is_kernel(member):
                setattr(cls, name, staticmethod(member))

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
        head: Mapping[str, object] | None = None,
        arms: Mapping[str, object] | None = None,
        table: Records | None = None,
        tape: Records | None = None,
    ) -> State:
        """Make a state with the given fields, beside those that every policy has.

        A field has the type of its starting value, so write `0.0` for a float.

        Parameters
        ----------
        head : dict, optional
            The starting value of each field of `s.head`. It also has `t`, the rewards so far, and
            each parameter that is declared as a `float`, an `int` or a `bool`.
        arms : dict, optional
            The same for each `s.arms[k]`, which also has `pulls`, `rewards` and `index`. Both
            have `unanswered`, the number of choices that await a late reward in a simulation.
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
        own, of_arms = dict(head or {}), {"pulls": 0, "rewards": 0.0, "index": 0.0}
        taken = {"t", "rng", "clipped", *UNANSWERED} & {*own, *self._parameters}
        for name in taken | ({*of_arms, *UNANSWERED} & {*(arms or {})}):
            raise ValueError(f"every policy has a field {name}: give yours another name")
        for name in own.keys() & self._parameters.keys():
            if self._parameters[name].is_field and own[name] != getattr(self, name):
                raise ValueError(f"the field {name} of the head would hide the parameter {name}")
        return State(
            self._new_head(dict(t=0, **own, clipped=False, **UNANSWERED)),
            records(self.nbArms, **of_arms, **(arms or {}), **UNANSWERED),
            np.zeros((0, 0)) if table is None else np.ascontiguousarray(table),
            np.zeros(0) if tape is None else np.ascontiguousarray(tape),
        )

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
    def restarts(self) -> int:
        """How many times the policy has restarted in this game, as when it detects a change.

        A kernel reports one with `s.head.restarts += 1`, given a field `restarts` that starts at 0.
        A subclass in Python writes `self.restarts += 1`, and resets that count itself. For any
        other policy it is 0.
        """
        with self._lock:
            assigned = self.__dict__.get("restarts", 0)
            since = self._kernel_restarts() - self.__dict__.get("_restarts_counted", 0)
            return assigned + since if since else assigned

    @restarts.setter
    def restarts(self, count: int) -> None:
        self.__dict__.update(restarts=count, _restarts_counted=self._kernel_restarts())

    def startGame(self) -> None:
        """Forget everything. Without a `seed`, take a new one from `np.random`."""
        with self._lock:
            key, self.__dict__["_next_key"] = self._next_key, None
            self._restart(self._draw_key() if key is None else key)

    def seed_next_game(self, key: int) -> None:
        """Fix the random stream of the next game only, whatever `seed` is.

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
        with self._lock:
            capacity = self.t + integer("steps", steps, 0)
            if capacity > self._steps().capacity:
                if (grown := self.grown(self.state, capacity)) is not self.state:
                    self.state = grown
                self._steps().capacity = min(capacity, 2**62)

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
        with self._lock:
            arm = self._choose(None)
            return arm if 0 <= arm < self.nbArms else self._refuse_choice(arm)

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
        with self._lock:
            allowed = self._checked_subset(availableArms)
            arm = self._choose(allowed)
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
        if type(reward) is not float:
            reward = finite_reward(reward)
        with self._lock:
            if type(arm) is not int or not 0 <= arm < self.nbArms:
                arm = self._checked_arm(arm)
            steps = self._steps()
            outcome = steps.observe(steps.capacity, arm, reward)
            if outcome == stepping.FULL:
                self.reserve(max(self.t, 64))
                outcome = self._steps().observe(self.t + 1, arm, reward)
        if outcome == stepping.NOT_FINITE:
            rescaled = " after rescaling by lower and amplitude" if math.isfinite(reward) else ""
            raise refusal("reward", reward, f"a finite number{rescaled}")
        if outcome == stepping.CLIPPED and not self._warned:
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

    def _choose(self, allowed: Booleans | None) -> int:
        steps = self._steps()
        return steps.choose() if allowed is None else steps.choose_among(allowed)

    def _started(self, steps: int) -> Self:
        """A copy at the start of a game, with room for that many steps."""
        policy = copy.copy(self)
        policy._restart(0)
        policy.state = policy.grown(policy.state, steps)
        return policy

    def _check_has_kernels(self) -> None:
        kernels = self._kernels()
        if not (kernels["update"] and (kernels["choose"] or kernels["arm_index"])):
            needed = "update, and choose or arm_index"
            raise KernelError(f"{type(self).__name__} needs the kernels {needed}")

    def _check_kernels(self, with_subsets: bool = False) -> None:
        """Compile a user's kernels, so that a mistake is found before any game is played."""
        if self.overrides():
            return
        self._check_has_kernels()
        if not all(map(is_ours, filter(None, self._kernels().values()))):
            steps = self._started(1)._steps()
            for step in ("observe", "choose_among" if with_subsets else "choose"):
                getattr(steps, step)

    def _count_unanswered(self, arm: int, change: int) -> None:
        """An evaluator calls this when it steps the policy in Python with late rewards."""
        in_all, by_arm = self._steps().unanswered
        in_all[0] += change
        by_arm[arm] += change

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

    def _refuse_choice(self, arm: int) -> int:
        cause = f"its kernel chose {arm}, or its indexes are NaN"
        raise ValueError(f"{self} found no valid arm: {cause}")
