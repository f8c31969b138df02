"""Finds the means of games from their choices, where the means depend on past play.

A mean is a function of the arm, the step, the arm's earlier pulls and the steps since its last.
Compiled code reads it from a table by arm and pull, or calls a user's kernel.
"""

import abc
import math
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from ..host.regret import is_tied_with
from ..kernels.callbacks import Callback, call
from ..kernels.compiler import entry_point, kernel
from ..utils.arrays import Booleans, Floats, Integers

GREEDY = -1  # in place of a choice: the first arm with the best next mean


class Means(abc.ABC):
    """One problem's means, which all of its arms and copies share."""

    #: table[k, n] is the mean of arm k at step n, if it is played at every step.
    table: Floats
    #: None if the table holds the mean of every state.
    callback: Callback | None = None
    #: The oracle's game, for the horizon last asked for.
    oracle: Any = None

    @abc.abstractmethod
    def upto(self, pulls: int) -> Floats:
        """The table, checked, with that many columns or more."""

    @abc.abstractmethod
    def at(self, arm: int, t: int, pulls: int, idle: int) -> float: ...

    def __deepcopy__(self, memo: dict[int, object]) -> Self:
        return self  # no game changes them, and the host copies them for every repetition


class InvalidMeanError(ValueError):
    """A user's kernel gave a mean that cannot be played, in some state of one of several games."""

    def __init__(self, mean: float, state: Sequence[int], game: int = 0) -> None:
        super().__init__(mean, state, game)
        self.mean, self.state, self.game = mean, state, game

    def __str__(self) -> str:
        given = "mean(arm={}, t={}, pulls={}, idle={})".format(*self.state)
        if math.isfinite(self.mean):
            return f"{given} must be within [0, 1] under BernoulliNoise, not {self.mean}"
        if math.isnan(self.mean):
            return f"{given} must be finite, but it gave NaN or raised an error"
        return f"{given} must be finite, not {self.mean}"


@kernel
def is_playable(mean: float, is_coin: bool) -> bool:
    return 0.0 <= mean <= 1.0 if is_coin else abs(mean) < math.inf


def _replay(
    tables: Floats,
    callbacks: Integers | None,
    is_coin: bool,
    start: int,
    history: tuple[Integers, Integers],
    choices: Integers,
    collected: Floats,
    is_best: Booleans | None,
) -> tuple[int, int, int, float]:
    """Returns the game, step, arm and value of a mean that cannot be played, or a game of -1."""
    pulls, idle_since = history
    for step in range(len(choices)):
        for game in range(len(pulls)):
            t, instance = start + step, game if len(tables) > 1 else 0
            chosen, leader, best, own = choices[step, game], 0, -np.inf, 0.0
            first, stop = (chosen, chosen + 1) if is_best is None else (0, pulls.shape[1])
            for arm in range(first, stop):
                if callbacks is None:
                    mean = tables[instance, arm, pulls[game, arm]]
                else:
                    state = arm, t, pulls[game, arm], t - idle_since[game, arm]
                    mean = call(callbacks[instance], state)
                    if not is_playable(mean, is_coin):
                        return game, t, arm, mean
                if mean > best:
                    leader, best = arm, mean
                if arm == chosen:
                    own = mean
            if chosen == GREEDY:
                chosen, own = leader, best
            collected[step, game] = own
            if is_best is not None:
                is_best[step, game] = is_tied_with(best, own)  # type: ignore[arg-type]
            pulls[game, chosen] += 1
            idle_since[game, chosen] = t + 1
    return -1, 0, 0, 0.0


class Sources:
    """Where compiled code finds the means of one instance, or of one for each game."""

    def __init__(self, means: Sequence[Means], horizon: int, is_coin: bool) -> None:
        """The tables must already cover the horizon."""
        self.nbArms, self.is_coin = len(means[0].table), is_coin
        self._callbacks = [own.callback for own in means if own.callback]  # keeps them alive
        #: The callbacks' addresses. It is empty if the tables hold the means.
        self.addresses = np.array([callback.address for callback in self._callbacks], np.int64)
        if self._callbacks:
            self.tables = np.empty((len(means), 0, 0))
        elif len(means) == 1:
            self.tables = means[0].table[None]
        else:
            self.tables = np.array([own.table[:, :horizon] for own in means])


class Replay:
    """Follows some games from their choices, which may come a block of steps at a time."""

    def __init__(self, sources: Sources, games: int) -> None:
        self._sources, self._steps = sources, 0
        self.pulls, self._idle_since = np.zeros((2, games, sources.nbArms), np.int64)

    def collected(self, choices: ArrayLike, is_best: Booleans | None = None) -> Floats:
        """For more choices, (steps, games). With `is_best` to fill in, they may be `GREEDY`."""
        arms, history = np.array(choices, np.int64, order="C"), (self.pulls, self._idle_since)
        sources, collected = self._sources, np.empty(arms.shape)
        callbacks = sources.addresses if len(sources.addresses) else None
        game, t, arm, mean = entry_point(_replay)(
            sources.tables,
            callbacks,
            sources.is_coin,
            self._steps,
            history,
            arms,
            collected,
            is_best,
        )
        if game >= 0:
            state = arm, t, self.pulls[game, arm], t - self._idle_since[game, arm]
            raise InvalidMeanError(mean, state, game)
        self._steps += len(arms)
        return collected

    def is_best(self, choices: Integers) -> Booleans:
        """Whether each of some more choices had the best next mean."""
        self.collected(choices, is_best := np.empty(choices.shape, bool))
        return is_best
