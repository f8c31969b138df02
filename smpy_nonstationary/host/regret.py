"""Finds the means behind a game that was played in the host's loop, from its choices."""

from typing import Any, NamedTuple, Self

import numpy as np

from ..kernels.compiler import kernel
from ..utils.arrays import Booleans, Floats, Integers
from .modules import host_module
from .protocols import AnyMAB, ChangingEnvironment
from .teams import CollisionModel, oracle_and_collected


class Score(NamedTuple):
    """The score of each step of one game."""

    oracle: Floats
    collected: Floats
    #: Whether the choice had the largest mean on offer. A team has a row for each player.
    is_best: Booleans


@kernel
def is_tied_with(best: Floats, collected: Floats) -> Booleans:
    """Means that differ by rounding alone, as where two sinusoids cross, are tied."""
    return collected >= best - 1e-12 * np.abs(best)


def declares_means(environment: AnyMAB) -> bool:
    """Whether it has its own table of means over time, as the host's piecewise problems do."""
    return type(environment).get_allMeans is not host_module("Environment").MAB.get_allMeans


class WatchedEnvironment:
    """Wraps one of the host's environments for a game, and records its means when its arms change.

    The host draws new arms for each repetition, or shuffles them, on a copy that it then drops.
    """

    def __init__(self, environment: AnyMAB) -> None:
        self._environment = environment
        self._arms: object = None
        self._changes: list[tuple[int, list[float]]] = []
        #: An arm whose `mean` changed when it was drawn, if there was one.
        self.moved_arm: int | None = None

    def __getattr__(self, name: str) -> Any:
        return getattr(self._environment, name)

    def __deepcopy__(self, memo: dict[int, object]) -> Self:
        return self

    def draw(self, armId: int, t: int) -> float:
        arms = self._environment.arms
        if arms is not self._arms:
            self._arms = arms
            self._changes.append((t, [arm.mean for arm in arms]))
        reward: float = self._environment.draw(armId, t)
        if arms[armId].mean != self._changes[-1][1][armId]:
            self.moved_arm = armId
        return reward

    def get_allMeans(self, horizon: int) -> Floats:
        if declares_means(self._environment):
            return np.asarray(self._environment.get_allMeans(horizon=horizon))
        changes = self._changes or [(0, [arm.mean for arm in self._environment.arms])]
        levels = np.array([means for _, means in changes], dtype=float)
        return np.repeat(levels.T, np.diff([t for t, _ in changes], append=horizon), axis=1)


def score_of(
    environment: AnyMAB | WatchedEnvironment,
    choices: Integers,
    collision_model: CollisionModel | None = None,
) -> Score:
    """With a `collision_model`, `choices` has a row for each player."""
    horizon = choices.shape[-1]
    if collision_model is None and isinstance(environment, ChangingEnvironment):
        oracle, collected = environment.oracle_means(horizon), environment.collected_means(choices)
        if environment.rested:  # the best on offer depends on the pulls so far
            return Score(oracle, collected, environment.is_best(choices))
        return Score(oracle, collected, is_tied_with(oracle, collected))
    means = environment.get_allMeans(horizon)
    is_best = is_tied_with(means.max(axis=0), means[choices, np.arange(horizon)])
    return Score(*oracle_and_collected(means, np.atleast_2d(choices), collision_model), is_best)
