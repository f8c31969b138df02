"""All that the host layer knows of our environments and policies, and we of the host's."""

from collections.abc import Mapping
from typing import Any, Protocol, Self, runtime_checkable

from ..utils.arrays import Booleans, Floats, Integers


@runtime_checkable
class ChangingEnvironment(Protocol):
    """Pseudo-regret is the running sum of `oracle_means` minus that of `collected_means`."""

    nbArms: int
    rested: bool

    def prepare(self, horizon: int) -> None:
        """Raise ValueError unless a game of that length can be played."""

    def oracle_means(self, horizon: int) -> Floats: ...

    def collected_means(self, choices: Integers) -> Floats: ...

    def is_best(self, choices: Integers) -> Booleans:
        """Whether each choice had the largest mean on offer at its step."""

    def for_repetition(self, noise_key: int, horizon: int) -> Self:
        """A fresh copy whose `draw` uses the noise stream of that key."""


@runtime_checkable
class ChangingArm(Protocol):
    def environment_of(self, arms: list[Any]) -> ChangingEnvironment:
        """The environment that a plain list of arms like this one stands for."""


@runtime_checkable
class KeyedPolicy(Protocol):
    def seed_next_game(self, key: int) -> None:
        """Make the next `startGame` use this key instead of drawing one from `np.random`."""


class Policy(Protocol):
    """What the host's loop calls."""

    def startGame(self) -> None: ...

    def choice(self) -> int: ...

    def getReward(self, arm: int, reward: float) -> None: ...


class GameResult(Protocol):
    """What we read of the host's `Result`. With several players, each array has a row for each."""

    choices: Integers
    rewards: Floats


Configuration = Mapping[str, Any]
#: A policy, or {"archtype": its class, "params": {...}}.
PolicyEntry = Policy | dict[str, Any]
Team = list[Policy]
