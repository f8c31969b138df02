"""The interfaces through which the host layer uses environments, policies and results."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple, Protocol, Self, runtime_checkable

from ..kernels.streams import Streams
from ..utils.arrays import Booleans, Floats, Integers


class FeatureKind(NamedTuple):
    dimension: int
    #: Whether each arm has the same features at every step.
    are_fixed: bool


@runtime_checkable
class OurEnvironment(Protocol):
    """An item of `"environment"` that we score: one problem, or a random one."""

    @property
    def _has_own_draw(self) -> bool:
        """Whether a subclass overrides a method that draws rewards or scores a game."""

    @property
    def _is_late(self) -> bool:
        """Whether rewards reach the policy after further choices."""

    @property
    def _has_absences(self) -> bool:
        """Whether some arm is not available at some step."""

    def _for_run(self, streams: Streams, horizon: int, repetitions: int) -> Self:
        """The environment to play with. Raises ValueError unless all the games can be played."""


@runtime_checkable
class RandomEnvironment(Protocol):
    """A problem with an instance for each repetition, as `_for_run` returns it."""

    def instance(self, repetition: int) -> "ChangingEnvironment": ...

    def _instances(self) -> Iterator["ChangingEnvironment"]:
        """The instances of the run, in order."""


@runtime_checkable
class ChangingEnvironment(Protocol):
    """Pseudo-regret is the running sum of `oracle_means` minus that of `collected_means`."""

    nbArms: int
    rested: bool
    #: Iterating over it gives each step's available arms. None if all the arms always are.
    _availability: Any

    def oracle_means(self, horizon: int) -> Floats: ...

    def collected_means(self, choices: Integers) -> Floats: ...

    def is_best(self, choices: Integers) -> Booleans:
        """Whether each choice had the largest mean on offer at its step."""

    def for_repetition(self, noise_key: int, horizon: int) -> Self:
        """A fresh copy whose `draw` uses the noise stream of that key."""

    def _due_steps(self, key: int, horizon: int) -> Iterable[int] | None:
        """The step at which each reward arrives. None if feedback is instant."""


class Policy(Protocol):
    """What the host's loop calls."""

    def startGame(self) -> None: ...

    def choice(self) -> int: ...

    def getReward(self, arm: int, reward: float) -> None: ...


class GameResult(Protocol):
    """What we read of the host's `Result`. With several players, each array has a row for each."""

    choices: Integers
    rewards: Floats
    running_time: float


Configuration = Mapping[str, Any]
#: A policy, or {"archtype": its class, "params": {...}}.
PolicyEntry = Policy | dict[str, Any]
Team = list[Policy]
#: A `MAB`, the host's or ours. Modules that load with the host cannot import its classes.
AnyMAB = Any


def is_changing(environment: AnyMAB) -> bool:
    """Whether it is one of ours, or one of the host's whose means change in mid-game."""
    return isinstance(environment, OurEnvironment) or environment.isDynamic
