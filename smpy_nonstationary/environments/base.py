"""The base class of all our environments except `RandomMAB`."""

import abc
import copy
import hashlib
from collections.abc import Iterable, Sequence
from typing import ClassVar, Self

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.figure import Figure

from ..host.entries import users_classes
from ..host.mismatch import Sample, check_samples
from ..host.modules import host_module
from ..host.patches.settings import in_hosts_look
from ..host.protocols import FeatureKind
from ..host.reach import digest_of
from ..kernels.compiler import is_ours
from ..kernels.streams import Streams
from ..utils.arguments import integer, refusal
from ..utils.arrays import Booleans, Floats, Integers
from ..utils.text import literal
from ..utils.workers import interruptibly
from .arm import ChangingArm
from .availability import Availability
from .feedback import DueSteps, Feedback, checked_feedback
from .host_interface import NonstationaryMAB
from .noise import NoiseStreams, check_covers, check_noise, check_probability, is_users, rule_of

#: A subclass that overrides one of these is played and scored through them, in the host's loop.
_PLAYED_THROUGH = ("draw", "for_repetition", "oracle_means", "collected_means", "is_best")
#: Games never call these methods, so an override must return the same means as ours.
_DERIVED = ("get_allMeans", "get_maxArm")
_CHECKED_PULLS = 2**15


class ChangingMAB(NonstationaryMAB, abc.ABC):
    """One problem: a noise, and means that depend on the step or on past play."""

    #: Whether the means depend on past play.
    rested: ClassVar[bool]
    _kind: ClassVar[str] = "restless"
    _shocks: Floats | None = None
    _feedback: Feedback | None = None
    _availability: Availability | None = None
    _feature_kind: FeatureKind | None = None

    def __init__(
        self,
        arms: Sequence[ChangingArm],
        name: str | None,
        arm_names: Sequence[str] | None,
        feedback: Feedback | None = None,
    ) -> None:
        self._feedback = checked_feedback(feedback)
        self.arms = list(arms)
        self.nbArms = len(arms)
        self.noise = arms[0].noise
        self.means = np.array([arm.mean for arm in arms])
        self.name = self._default_name if name is None else str(name)
        if arm_names is not None and len(arm_names) != self.nbArms:
            raise refusal("arm_names", arm_names, f"{self.nbArms} names")
        default_names = (f"arm {arm}" for arm in range(self.nbArms))
        self.arm_names = [str(name) for name in (default_names if arm_names is None else arm_names)]
        self._own_arms = tuple(arms)
        check_covers(self.noise, self.nbArms, 1)

    @property
    def feedback(self) -> Feedback | None:
        """When the rewards reach a policy: a `Delayed`, a `Batched`, or None for at once."""
        return self._feedback

    @feedback.setter
    def feedback(self, feedback: Feedback | None) -> None:
        is_unnamed = self.name == self._default_name
        self._feedback = checked_feedback(feedback)
        if is_unnamed:
            self.name = self._default_name

    @property
    def _default_name(self) -> str:
        lateness = f", {self._feedback}" if self._is_late else ""
        return f"{self._kind.capitalize()} arms, {self.noise}{lateness}"

    @property
    def _late_feedback(self) -> Feedback | None:
        """None also for `Delayed(0)` and `Batched(1)`, which are played as instant feedback is."""
        return self._feedback if self._feedback and self._feedback._longest_wait else None

    @property
    def _is_late(self) -> bool:
        return self._late_feedback is not None

    @property
    def _has_absences(self) -> bool:
        return self._availability is not None

    def _due_steps(self, key: int, horizon: int) -> Iterable[int] | None:
        feedback = self._late_feedback
        return DueSteps(feedback, [key], horizon) if feedback else None

    def _means_on_offer(self, columns: Integers) -> Floats:
        """`means_at`, with NaN for an arm that is not available."""
        means = self.means_at(columns)
        if self._availability is None:
            return means
        return np.where(self._availability.at(columns).T, means, np.nan)

    @property
    def _has_own_draw(self) -> bool:
        return not all(is_ours(getattr(self, name)) for name in _PLAYED_THROUGH)

    def _for_run(self, streams: Streams, horizon: int, repetitions: int) -> Self:
        self._check(horizon)
        self._check_rewards(horizon, f"environment[{streams.environment}]")
        return self

    def _check(self, horizon: int) -> None:
        """Refuse a game that cannot be played, or that would ignore an edit of the environment."""
        self.prepare(horizon)
        check_covers(check_noise(self.noise), len(self._own_arms), horizon)
        for extreme in (self.minArm, self.maxArm):
            check_probability(self.noise, extreme, "each mean")
        arms_are_ours = all(is_ours(arm.draw) and is_ours(arm.pull_mean) for arm in self.arms)
        is_intact = tuple(self.arms) == self._own_arms and self.nbArms == len(self.arms)
        if not (is_intact and arms_are_ours and self._follows_its_means()):
            raise ValueError(
                f"the arms or the means of {self!r} were replaced after it was made, which a game "
                "would ignore. Make a new environment instead"
            )
        for name in _DERIVED:
            own, played = getattr(self, name), getattr(ChangingMAB, name)
            if not (is_ours(own) or np.array_equal(own(horizon), played(self, horizon))):
                raise ValueError(
                    f"{type(self).__name__}.{name} gives other means than it was made with, and "
                    "only those are played and scored. Give the means to the constructor"
                )

    @property
    def _nbytes(self) -> int:
        """The approximate size of the environment in memory."""
        paths = map(vars(self).get, ("path", "_means", "_theta"))
        holders = (self, self.noise, self._availability, *paths)
        values = (value for holder in holders if holder for value in vars(holder).values())
        return 2000 * self.nbArms + sum(v.nbytes for v in values if isinstance(v, np.ndarray))

    def _follows_its_means(self) -> bool:
        return True

    def _check_rewards(self, horizon: int, place: str) -> None:
        """Warn if a user's noise does not average to the means."""
        if not is_users(self.noise):
            return
        columns = np.unique(np.linspace(0, horizon - 1, 2**10).astype(np.int64))
        count = max(_CHECKED_PULLS, 256 * self.nbArms) // 2
        pulls = np.random.default_rng(0).integers([self.nbArms, len(columns)], size=(count, 2))
        arms, places = np.tile(pulls.T, 2)
        means, steps = self.means_at(columns)[arms, places], columns[places]
        shocks = interruptibly(NoiseStreams(self.noise, [0, 1]).next, count).T.ravel()
        rewards = interruptibly(rule_of(self.noise).rewards, means, shocks, arms, steps)
        check_samples([Sample(arms, steps, means, rewards)], horizon, f"{self.noise!r} in {place}")

    def _jumps(self, horizon: int) -> list[int] | None:
        """The steps at which the means jump. None if they change in some other way."""
        return None

    @abc.abstractmethod
    def prepare(self, horizon: int) -> None:
        """Check that a game of some length can be played, and compute what it needs.

        Parameters
        ----------
        horizon : int
            The number of steps in the game.

        Raises
        ------
        ValueError
            If the means are too few for it, or are not valid that far.
        """

    @abc.abstractmethod
    def block(self, start: int, stop: int) -> tuple[Floats, Floats]:
        """The means that are needed to play a range of steps.

        Parameters
        ----------
        start, stop : int
            The steps are start, …, stop − 1, counted from 0.

        Returns
        -------
        table : ndarray
            A row of means for each arm. For restless arms its columns are those steps. For other
            arms they are the pulls from the first, `stop` of them or more.
        oracle : ndarray of shape (stop - start,)
            The mean that the oracle collects at each of those steps, in a game that ends at `stop`.
        """

    def _compact_block(self, start: int, stop: int) -> tuple[Floats, Floats, Integers]:
        """`block` of restless arms as some columns, and the number of steps that each lasts."""
        return *self.block(start, stop), np.ones(stop - start, np.int64)

    @abc.abstractmethod
    def means_at(self, columns: Integers) -> Floats:
        """The arms' means at chosen steps, or after chosen numbers of pulls for rested arms.

        For a stateful arm, these are its means when it is played at every step.

        Parameters
        ----------
        columns : ndarray of int
            Increasing steps or numbers of pulls, from 0.

        Returns
        -------
        ndarray of shape (nbArms, len(columns))
            The means.
        """

    @abc.abstractmethod
    def oracle_means(self, horizon: int) -> Floats:
        """The mean that the oracle collects at each step.

        Regret is the running sum of these, minus that of `collected_means`.

        Parameters
        ----------
        horizon : int
            The number of steps in the game.

        Returns
        -------
        ndarray of shape (horizon,)
            The means.
        """

    @abc.abstractmethod
    def collected_means(self, choices: Integers) -> Floats:
        """The mean that a game collects at each step.

        Parameters
        ----------
        choices : array_like of int, of shape (steps,) or (games, steps)
            The arm played at each step, from the game's first.

        Returns
        -------
        ndarray
            The means, in the shape of `choices`.
        """

    @abc.abstractmethod
    def is_best(self, choices: Integers) -> Booleans:
        """Whether each choice of a game had the largest mean on offer at its step.

        For rising arms, it is whether the arm has the largest total over the game.

        Parameters
        ----------
        choices : ndarray of int, of shape (steps,)
            The arm played at each step, from the game's first.

        Returns
        -------
        ndarray of bool, of shape (steps,)
            True for a best arm, tied or not.
        """

    @abc.abstractmethod
    def _identity(self, horizon: int) -> Iterable[Floats | Integers]:
        """Arrays that change whenever the means do."""

    def digest(self, horizon: int) -> str:
        """A hash of the means, the noise and the rules, which goes into a run's fingerprint.

        Parameters
        ----------
        horizon : int
            The number of steps in the game.

        Returns
        -------
        str
            The hash, in hexadecimal.
        """
        classes = users_classes([type(self), type(self.noise)])
        is_plain = not is_users(self.noise) and rule_of(self.noise).scales is None
        noise = (
            f"{type(self.noise).__name__}{self.noise.parameters}"
            if is_plain
            else digest_of([self.noise], classes)
        )
        own_code = digest_of([self], classes) if self._has_own_draw else ""
        digest = hashlib.sha256(
            f"{self.rested} {self.nbArms} {horizon} {noise} {own_code}".encode()
        )
        for array in self._identity(horizon):
            digest.update(np.ascontiguousarray(array).data)
        if self._is_late:
            digest.update(repr(self._feedback).encode())
        if self._availability:
            digest.update(self._availability.starts.tobytes() + self._availability.runs.tobytes())
        return digest.hexdigest()

    def oracle_pulls(self, horizon: int) -> Floats | None:
        """How often the oracle plays each arm, where the means depend on past play.

        Parameters
        ----------
        horizon : int
            The number of steps in the game.

        Returns
        -------
        ndarray of shape (nbArms,) or None
            The counts, or None for restless arms.
        """
        return None

    def for_repetition(self, noise_key: int, horizon: int) -> Self:
        """A copy for one game, with noise of its own and no arm pulled yet.

        Parameters
        ----------
        noise_key : int
            The 64-bit key of the random stream that the copy's `draw` uses.
        horizon : int
            The number of steps in the game.

        Returns
        -------
        MAB
            The copy, of the same class.
        """
        fresh = copy.deepcopy(self)
        fresh._shocks = NoiseStreams(self.noise, [noise_key]).next(horizon)[:, 0]
        fresh._rule = rule_of(self.noise)
        for number, arm in enumerate(fresh.arms, start=1):
            arm.noise = self.noise
            arm._stream = (noise_key + number) % 2**64, horizon
        return fresh

    def draw(self, armId: int, t: int = 0) -> float:
        """Pull an arm.

        A subclass that overrides this is played through SMPyBandits' loop, at its speed. Its
        generators are seeded for each repetition, and its rewards are checked against the means.

        Parameters
        ----------
        armId : int
            The arm, counted from 0.
        t : int, default 0
            The step, counted from 0.

        Returns
        -------
        float
            The reward: the pull's mean, with noise.
        """
        if not 0 <= armId < self.nbArms:
            raise refusal("arm", armId, f"from 0 to {self.nbArms - 1}")
        if self._shocks is None:
            return self.arms[armId].draw(t)
        return self._rule.reward(self.arms[armId].pull_mean(t), self._shocks.item(t), armId, t)

    def _horizon(self, horizon: int | None) -> int:
        steps = integer("horizon", self.horizon if horizon is None else horizon)
        self.prepare(steps)
        return steps

    def get_allMeans(self, horizon: int | None = None) -> Floats:
        """The whole table of means: by step, or by pull for rested arms.

        For a stateful arm, these are its means when it is played at every step.

        Parameters
        ----------
        horizon : int, optional
            The number of steps. By default it is the environment's `horizon`.

        Returns
        -------
        ndarray of shape (nbArms, horizon)
            The means.
        """
        return self.means_at(np.arange(self._horizon(horizon)))

    def get_maxArm(self, horizon: int | None = None) -> Floats:
        """SMPyBandits' name for `oracle_means`.

        Parameters
        ----------
        horizon : int, optional
            The number of steps. By default it is the environment's `horizon`.

        Returns
        -------
        ndarray of shape (horizon,)
            The mean that the oracle collects at each step.
        """
        return self.oracle_means(self._horizon(horizon))

    @in_hosts_look
    def plotHistoryOfMeans(
        self, horizon: int | None = None, savefig: str | None = None, showplot: bool = True
    ) -> Figure:
        """Plot the arms' means in SMPyBandits' style, through pyplot.

        Parameters
        ----------
        horizon : int, optional
            The number of steps. By default it is the environment's `horizon`.
        savefig : str, optional
            A path with no extension, at which to save the figure in SMPyBandits' formats.
        showplot : bool, default True
            Show the figure.

        Returns
        -------
        matplotlib.figure.Figure
            The figure.
        """
        means = self._means_on_offer(np.arange(self._horizon(horizon)))
        style, figure = host_module("Environment.plotsettings"), plt.figure()
        for curve, name, colour in zip(
            means, self.arm_names, style.palette(len(means)), strict=True
        ):
            plt.plot(np.arange(1, len(curve) + 1), curve, color=colour, label=literal(name), lw=3)
        if self.nbArms <= 20:
            style.legend()
        plt.xlabel("Pulls of the arm" if self.rested else "Time steps $t$")
        plt.ylabel("Mean reward")
        plt.title(f"Means of the {self.nbArms} arms: {self.reprarms()}")
        style.show_and_save(showplot, savefig, fig=figure)
        return figure

    def __repr__(self) -> str:
        return f"{type(self).__name__}(nbArms={self.nbArms}, noise={self.noise})"
