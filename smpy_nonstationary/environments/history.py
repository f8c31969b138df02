"""The base classes of rotting, rising and stateful arms, whose means depend on past play."""

import abc
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from ..utils.arrays import Booleans, Floats, Integers
from .arm import ChangingArm
from .base import ChangingMAB
from .noise import Noise
from .replay import Means, Replay, Sources


class Oracle(NamedTuple):
    """The oracle's game: the mean that it collects at each step, and its pulls of each arm."""

    means: Floats
    pulls: Integers


class HistoryArm(ChangingArm):
    """An arm that counts its pulls, and the steps since its last."""

    pulls = _idle_since = 0

    def _follow(self, means: Means, row: int, noise: Noise) -> Self:
        ChangingArm.__init__(self, noise)
        self._means, self._row = means, row
        self.mean = float(means.table[row, 0])
        return self

    def pull_mean(self, t: int | None) -> float:
        step = self._idle_since if t is None else t
        mean = self._means.at(self._row, step, self.pulls, step - self._idle_since)
        self.pulls, self._idle_since = self.pulls + 1, step + 1
        return mean

    def environment_of(self, arms: list[Self]) -> ChangingMAB:
        raise ValueError("give a RisingMAB or a StatefulMAB itself, and not a list of its arms")


class HistoryMAB(ChangingMAB):
    """A problem whose means depend on past play. Each kind has its `Means` and its oracle."""

    rested = True
    _arm_class: type[HistoryArm] = HistoryArm

    def __init__(self, means: Means, noise: Noise, *names_and_feedback: Any) -> None:
        self._means, self.noise = means, noise
        super().__init__(self._unplayed_arms(), *names_and_feedback)

    @property
    def horizon(self) -> int:
        """The number of pulls for which each arm's means have been computed so far."""
        return int(self._means.table.shape[1])

    @property
    def minArm(self) -> float:
        """The lowest of the means that are known so far."""
        return float(self._means.table.min())

    @property
    def maxArm(self) -> float:
        """The highest of the means that are known so far."""
        return float(self._means.table.max())

    @abc.abstractmethod
    def _play_oracle(self, horizon: int) -> Oracle: ...

    def _oracle(self, horizon: int) -> Oracle:
        self._means.upto(horizon)
        oracle: Oracle | None = self._means.oracle
        if oracle is None or len(oracle.means) != horizon:
            oracle = self._means.oracle = self._play_oracle(horizon)
        return oracle

    def _sources(self, instances: Sequence[Self], horizon: int) -> Sources:
        for instance in instances:
            instance._means.upto(horizon)
        return Sources([instance._means for instance in instances], horizon, self.noise.is_coin)

    def _referee(
        self, sources: Sources, games: int, horizon: int
    ) -> Callable[[Integers], Integers]:
        """A function that takes successive blocks of choices, and counts the best ones by step."""
        return Replay(sources, games).count_best

    def _unplayed_arms(self) -> list[HistoryArm]:
        means, rows = self._means, range(len(self._means.table))
        return [object.__new__(self._arm_class)._follow(means, row, self.noise) for row in rows]

    def prepare(self, horizon: int) -> None:
        self._oracle(horizon)

    def for_repetition(self, noise_key: int, horizon: int) -> Self:
        self.prepare(horizon)
        fresh = super().for_repetition(noise_key, horizon)
        for arm in fresh.arms:
            arm.pulls = arm._idle_since = 0
        return fresh

    def block(self, start: int, stop: int) -> tuple[Floats, Floats]:
        return self._means.upto(stop), self._oracle(stop).means[start:]

    def means_at(self, columns: Integers) -> Floats:
        return self._means.upto(int(columns[-1]) + 1)[:, columns]

    def oracle_means(self, horizon: int) -> Floats:
        return self._oracle(horizon).means.copy()

    def oracle_pulls(self, horizon: int) -> Floats:
        return self._oracle(horizon).pulls.astype(float)

    def _checked_games(self, choices: ArrayLike) -> Integers:
        """The choices as (games, steps). Compiled code would not notice an invalid arm."""
        arms = np.atleast_2d(choices)
        if not np.isin(arms, range(self.nbArms)).all():
            raise ValueError(f"choices must be integers from 0 to {self.nbArms - 1}")
        return np.vstack([*arms]).astype(np.int64)

    def collected_means(self, choices: ArrayLike) -> Floats:
        games = self._checked_games(choices)
        replay = Replay(self._sources([self], games.shape[1]), len(games))
        return replay.collected(games).reshape(np.shape(choices))

    def is_best(self, choices: Integers) -> Booleans:
        games = self._checked_games(choices)
        sources = self._sources([self], horizon := games.shape[1])
        counts = [self._referee(sources, 1, horizon)(game[:, None]) for game in games]
        return np.reshape(counts, np.shape(choices)) > 0

    def _identity(self, horizon: int) -> list[Floats | Integers]:
        return [self.get_allMeans(horizon)]
