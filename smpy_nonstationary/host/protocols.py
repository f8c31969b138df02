"""All that the host layer knows of our environments and policies."""

from typing import Any, Protocol, runtime_checkable

from numpy.typing import NDArray

from ..utils.arrays import Booleans, Floats


@runtime_checkable
class ChangingEnvironment(Protocol):
    """Pseudo-regret is the running sum of `oracle_means` minus that of `collected_means`."""

    nbArms: int
    rested: bool

    def prepare(self, horizon: int) -> None:
        """Raise ValueError unless a game of that length can be played."""

    def oracle_means(self, horizon: int) -> Floats: ...

    def collected_means(self, choices: NDArray[Any]) -> Floats: ...

    def is_best(self, choices: NDArray[Any]) -> Booleans:
        """Whether each choice had the largest mean on offer at its step."""

    def for_repetition(self, noise_key: int, horizon: int) -> Any:
        """A fresh copy whose `draw` uses the noise stream of that key."""


@runtime_checkable
class ChangingArm(Protocol):
    def environment_of(self, arms: list[Any]) -> ChangingEnvironment:
        """The environment that a plain list of arms like this one stands for."""


@runtime_checkable
class KeyedPolicy(Protocol):
    def seed_next_game(self, key: int) -> None:
        """Make the next `startGame` use this key instead of drawing one from `np.random`."""
