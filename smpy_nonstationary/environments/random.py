"""A random problem: each repetition plays an instance of its own."""

import copy
import functools
import hashlib
import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NoReturn, Self

import numpy as np
from matplotlib.figure import Figure

from ..host.protocols import FeatureKind
from ..host.reseeding import Generator, Kept, reseeded, seed_again, shared_generators
from ..kernels.compiler import is_ours
from ..kernels.streams import Role, Streams
from ..utils.arguments import integer, refusal
from ..utils.arrays import Floats
from ..utils.ram import TooLargeError
from .base import ChangingMAB
from .host_interface import NonstationaryMAB

_KEPT_BYTES = 2**28  # instances that do not fit in this are drawn again when they are played
_CHECKED = 3  # the number of instances whose rewards are checked


@dataclass
class _Survey:
    """What a pass over the instances of a run found."""

    means: Floats
    lowest: float = np.inf
    highest: float = -np.inf
    has_own_draw: bool = False
    is_late: bool = False
    has_absences: bool = False
    digest: str = ""
    kept: list[ChangingMAB] = field(default_factory=Kept)


class RandomMAB(NonstationaryMAB):
    """A random problem, of which each repetition plays its own instance.

    Every policy meets the same instance in a repetition, is scored against it, and can be tuned
    for it with `from_environment`. The results pool the instances. All of them are drawn and
    checked before a run starts.

    Parameters
    ----------
    draw : callable
        `draw(rng)` returns a `RestlessMAB`, `LinearMAB`, `RottingMAB`, `RisingMAB` or
        `StatefulMAB`. `rng` is a NumPy `Generator`, keyed by the run's seed, the environment's
        place in the list and the repetition. The instances must all be of one kind, with the same
        numbers of arms and of features.
    name : str, optional
        The title of its figures.

    Examples
    --------
    >>> import smpy_nonstationary as sn
    >>> def draw(rng):
    ...     means = sn.piecewise_means(rng.random((2, 3)), [0, 500], 1000)
    ...     return sn.RestlessMAB(means, sn.BernoulliNoise())
    >>> problem, policy = sn.RandomMAB(draw), {"archtype": sn.DTS, "params": {}}
    >>> results = sn.simulate(
    ...     {"horizon": 1000, "repetitions": 30, "environment": [problem], "policies": [policy]}
    ... )
    >>> hardest = int(results.final_regret[0, 0].argmax())
    >>> problem.instance(hardest, seed=results.seed).path.shape
    (3, 1000)
    """

    isChangingAtEachRepetition = True

    def __init__(
        self, draw: Callable[[np.random.Generator], ChangingMAB], name: str | None = None
    ) -> None:
        if not callable(draw):
            raise refusal("draw", draw, "a function from a NumPy Generator to an environment")
        self._draw = draw
        self.name = "Random problem" if name is None else str(name)
        # Outside a run, it describes the first instance that seed 0 gives.
        self._streams, self._repetitions = Streams(0, 0), 1
        self._horizon: int | None = None

    def instance(
        self, repetition: int, seed: int | None = None, environment: int | None = None
    ) -> ChangingMAB:
        """Get back the instance that a repetition plays.

        Parameters
        ----------
        repetition : int
            Counted from 0.
        seed : int, optional
            The run's seed, as in `Results.seed`. By default it is 0, or for an item of an
            evaluator's `envs`, that evaluator's.
        environment : int, optional
            This problem's place in the configuration's `"environment"`, with the same defaults.

        Returns
        -------
        RestlessMAB, LinearMAB, RottingMAB, RisingMAB or StatefulMAB
            What `draw` returns for that repetition.
        """
        repetition = integer("repetition", repetition, 0)
        streams = Streams(
            self._streams.seed if seed is None else integer("seed", seed, 0),
            self._streams.environment
            if environment is None
            else integer("environment", environment, 0),
        )
        kept = self._survey.kept if "_survey" in vars(self) and streams == self._streams else []
        if repetition < len(kept):
            return kept[repetition]
        with reseeded(self._generators):
            return self._drawn(streams, repetition)

    def _drawn(self, streams: Streams, repetition: int) -> ChangingMAB:
        """Call it inside `reseeded`, which restores the generators."""
        key = streams.key(Role.INSTANCE, repetition)
        place = f"environment[{streams.environment}], repetition {repetition}"
        seed_again(self._generators, key)
        try:
            instance = self._draw(np.random.default_rng([key, 0, 1]))
        except TooLargeError:
            raise
        except Exception as error:
            raise ValueError(f"{place}: draw raised {type(error).__name__}: {error}") from error
        if not isinstance(instance, ChangingMAB):
            allowed = "a RestlessMAB or another of our environments"
            raise refusal(f"{place}: what draw returns", instance, allowed)
        try:
            instance._check(self._horizon or 1)
        except ValueError as error:
            raise type(error)(f"{place}: {error}") from None
        return instance

    @functools.cached_property
    def _generators(self) -> list[Generator]:
        return shared_generators(self._draw)

    def _instances(self) -> Iterator[ChangingMAB]:
        return map(self.instance, range(self._repetitions))

    def _for_run(self, streams: Streams, horizon: int, repetitions: int) -> Self:
        if not is_ours(self.draw):
            raise ValueError(
                f"{type(self).__name__} overrides draw(armId, t), which no game would call. "
                "Override it in the instances' class"
            )
        run = copy.copy(self)
        run._streams, run._horizon, run._repetitions = streams, horizon, repetitions
        run._survey = run._surveyed()
        run._regret_against = run.instance(0)._regret_against
        return run

    @functools.cached_property
    def _survey(self) -> _Survey:
        return self._surveyed()

    def _surveyed(self) -> _Survey:
        with reseeded(self._generators):  # once, as saving their states costs as much as a draw
            return self._drawn_and_checked()

    def _drawn_and_checked(self) -> _Survey:
        horizon, place = self._horizon or 1, f"environment[{self._streams.environment}]"
        first, digest, size = self._drawn(self._streams, 0), hashlib.sha256(), 0
        survey = _Survey(np.zeros(first.nbArms))
        first_digest, distinct = first.digest(horizon), set[str]()
        for repetition in range(self._repetitions):
            instance = self._drawn(self._streams, repetition)
            if _arms_of(instance) != _arms_of(first):
                raise ValueError(
                    f"{place}: the instances must have the same arms, but repetition 0 has "
                    f"{_arms_of(first)} and repetition {repetition} has {_arms_of(instance)}"
                )
            own = instance.digest(horizon)
            if repetition == 0 and own != first_digest:
                raise ValueError(
                    f"{place}: draw gave two different instances for repetition 0, so the policies "
                    "would not meet the same one. Take all of its randomness from its rng"
                )
            if distinct == {first_digest} != {own} and first.digest(horizon) != first_digest:
                raise ValueError(
                    f"{place}: draw changed an instance that it had returned before. Make a new "
                    "environment, with a new noise, in each call"
                )
            if repetition < _CHECKED:
                instance._check_rewards(horizon, f"{place}, repetition {repetition}")
            digest.update(own.encode())
            distinct.add(own)
            survey.means += instance.means / self._repetitions
            survey.lowest = min(survey.lowest, instance.minArm)
            survey.highest = max(survey.highest, instance.maxArm)
            survey.has_own_draw |= instance._has_own_draw
            survey.is_late |= instance._is_late
            survey.has_absences |= instance._has_absences
            if (size := size + instance._nbytes) < _KEPT_BYTES:
                survey.kept.append(instance)
        if len(distinct) == 1 < self._repetitions:
            warnings.warn(
                f"{place}: draw gave the same instance for all {self._repetitions} repetitions. "
                "If it calls a function that takes a seed, pass seed=rng.integers(2**32)",
                stacklevel=2,
            )
        survey.digest = digest.hexdigest()
        return survey

    @property
    def _has_own_draw(self) -> bool:
        return self._survey.has_own_draw

    @property
    def _is_late(self) -> bool:
        return self._survey.is_late

    @property
    def _has_absences(self) -> bool:
        return self._survey.has_absences

    @property
    def _feature_kind(self) -> FeatureKind | None:
        return self.instance(0)._feature_kind

    @property
    def nbArms(self) -> int:
        """The number of arms of every instance."""
        return len(self._survey.means)

    @property
    def rested(self) -> bool:
        """Whether the instances' means depend on past play."""
        return self.instance(0).rested

    @property
    def arm_names(self) -> list[str]:
        """The arm names of the first instance."""
        return self.instance(0).arm_names

    @property
    def arms(self) -> list[object]:
        """The arms of the first instance."""
        return list(self.instance(0).arms)

    @property
    def means(self) -> Floats:
        """The average of the instances' `means`."""
        return self._survey.means

    @property
    def minArm(self) -> float:
        """The lowest mean of any instance."""
        return self._survey.lowest

    @property
    def maxArm(self) -> float:
        """The highest mean of any instance."""
        return self._survey.highest

    def _average(self, value_of: Callable[[ChangingMAB], Floats]) -> Floats:
        return sum(map(value_of, self._instances())) / self._repetitions  # type: ignore[return-value]

    def get_allMeans(self, horizon: int | None = None) -> Floats:
        """The table of means, averaged over the instances of a run.

        Parameters
        ----------
        horizon : int, optional
            The number of steps.

        Returns
        -------
        ndarray of shape (nbArms, horizon)
            The means. No policy is scored by them.
        """
        return self._average(lambda instance: instance.get_allMeans(horizon or self._horizon))

    def get_maxArm(self, horizon: int | None = None) -> Floats:
        """What each instance's own oracle collects, averaged over the instances of a run.

        Parameters
        ----------
        horizon : int, optional
            The number of steps.

        Returns
        -------
        ndarray of shape (horizon,)
            The mean at each step.
        """
        return self._average(lambda instance: instance.get_maxArm(horizon or self._horizon))

    def draw(self, armId: int, t: int = 0) -> NoReturn:
        """Refuse to pull an arm: only an instance has rewards.

        Parameters
        ----------
        armId, t : int
            The arm and the step.

        Raises
        ------
        ValueError
            Always. Use `instance(repetition).draw`.
        """
        raise ValueError("a RandomMAB has no rewards of its own; use instance(repetition).draw")

    def plotHistoryOfMeans(
        self, horizon: int | None = None, savefig: str | None = None, showplot: bool = True
    ) -> Figure:
        """Plot the means of the first instance in SMPyBandits' style, through pyplot.

        Parameters
        ----------
        horizon : int, optional
            The number of steps.
        savefig : str, optional
            A path with no extension, at which to save the figure in SMPyBandits' formats.
        showplot : bool, default True
            Show the figure.

        Returns
        -------
        matplotlib.figure.Figure
            The figure.
        """
        first = copy.copy(self.instance(0))
        first.name = f"{self.name}, its first instance"
        return first.plotHistoryOfMeans(horizon, savefig, showplot)

    def __getstate__(self) -> dict[str, object]:
        return {name: value for name, value in vars(self).items() if name != "_generators"}

    def __repr__(self) -> str:
        return f"{type(self).__name__}({getattr(self._draw, '__name__', 'draw')}, {self.name!r})"


def _arms_of(instance: ChangingMAB) -> str:
    arms = f"{instance.nbArms} {instance._kind} arms"
    if kind := instance._feature_kind:
        return f"{arms} with {kind.dimension} {'fixed' if kind.are_fixed else 'changing'} features"
    return arms


class ListedMAB(RandomMAB):
    """Plays each of the given instances for `games` repetitions, so that one job covers all."""

    def __init__(self, instances: Sequence[ChangingMAB], games: int) -> None:
        super().__init__(lambda rng: instances[0])
        self._listed, self._games = list(instances), games

    def _drawn(self, streams: Streams, repetition: int) -> ChangingMAB:
        return self._listed[repetition // self._games]
