"""Finds the means of games from their choices, where the means depend on past play.

A mean is a function of the arm, the step, the arm's earlier pulls and the steps since its last.
Compiled code reads it from a table by arm and pull, or calls a user's kernel.
"""

import abc
import functools
import math
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from ..host.regret import is_tied_with
from ..kernels.callbacks import Callback
from ..kernels.compiler import Kernel, entry_point, kernel
from ..utils.arrays import Floats, Integers, Records, signed

GREEDY = 2**32 - 1  # in place of a choice: the first arm with the best next mean
mean_of: Any = None  # bound to `_by_pull` or to a user's kernel when `_replay` is compiled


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
            errors = "as an index out of bounds does, or 2**-n where 2.0**-n is meant"
            return f"{given} must be finite, but it gave NaN or raised an error, {errors}"
        return f"{given} must be finite, not {self.mean}"


@kernel
def is_playable(mean: float, is_coin: bool) -> bool:
    return 0.0 <= mean <= 1.0 if is_coin else abs(mean) < math.inf


@kernel
def _by_pull(table: Floats, arm: int, t: int, pulls: int, idle: int) -> float:
    return table[np.uint64(arm), np.uint64(pulls)]


@kernel
def _next_mean(mean_of: Kernel, source: Any, arm: int, t: int, history: Integers) -> float:
    pulls, idle_since = history[0, np.uint64(arm)], history[1, np.uint64(arm)]
    try:
        return mean_of(source, arm, t, pulls, t - idle_since)
    except Exception:
        return math.nan


@kernel
def _leader(mean_of: Kernel, source: Any, t: int, history: Integers, is_coin: bool) -> int:
    """The first arm with the best next mean, or else one whose mean cannot be played."""
    leader, best = 0, -math.inf
    for arm in range(history.shape[1]):
        mean = _next_mean(mean_of, source, arm, t, history)
        if not is_playable(mean, is_coin):
            return arm
        if mean > best:
            leader, best = arm, mean
    return leader


def _replay(
    sources: Floats | Records,
    is_coin: bool,
    games: tuple[int, int],
    start: int,
    histories: Integers,
    choices: Integers,
    collected: Floats,
    best_choices: Integers,
) -> tuple[int, int, int, float]:
    """Fills in `collected`, or if that is empty, adds to each step's count of `best_choices`.

    Returns the game, step, arm and value of a mean that cannot be played, or a game of -1.
    """
    source = sources[0]
    for game in range(*games):
        history = histories[game]
        for step in range(len(choices)):
            t, arm = start + step, signed(choices[step, game])
            if arm == GREEDY:
                arm = _leader(mean_of, source, t, history, is_coin)
            mean = _next_mean(mean_of, source, arm, t, history)
            if not is_playable(mean, is_coin):
                return game, t, arm, mean
            if len(collected):
                collected[game, step] = mean
            else:
                is_best = True
                for other in range(history.shape[1]):
                    rival = _next_mean(mean_of, source, other, t, history)
                    if math.isnan(rival):
                        return game, t, other, rival
                    # Negated, so that the margin of a tie is worked out once.
                    is_best &= is_tied_with(-mean, -rival)  # type: ignore[arg-type,assignment]
                best_choices[step] += is_best
            history[0, arm] += 1
            history[1, arm] = t + 1
    return -1, 0, 0, 0.0


class Sources:
    """Where compiled code finds the means of one instance, or of one for each game."""

    def __init__(self, means: Sequence[Means], horizon: int, is_coin: bool) -> None:
        """The tables must already cover the horizon."""
        self.nbArms, self.is_coin = len(means[0].table), is_coin
        self.callbacks = [own.callback for own in means if own.callback]
        #: It is empty if the tables hold the means.
        self.addresses = np.array([callback.address for callback in self.callbacks], np.int64)
        if self.callbacks:
            self.tables = np.empty((len(means), 0, 0))
        elif len(means) == 1:
            self.tables = means[0].table[None]
        else:
            self.tables = np.array([own.table[:, :horizon] for own in means])


class Replay:
    """Follows some games from their choices, which may come a block of steps at a time."""

    def __init__(self, sources: Sources, games: int) -> None:
        # A replay may need every arm's mean at every step, so the kernel is inlined for speed.
        kernels = [(callback.kernel, callback.enclosed) for callback in sources.callbacks]
        self._players = [
            functools.partial(entry_point(_replay, mean_of=mean), source, sources.is_coin)
            for mean, source in kernels or [(_by_pull, table[None]) for table in sources.tables]
        ]
        #: For each game: each arm's pulls, and the step after its last.
        self.histories = np.zeros((games, 2, sources.nbArms), np.int64)
        self._steps = 0

    def collected(self, choices: ArrayLike) -> Floats:
        """The means that the next choices collect. Both arrays are (games, steps)."""
        collected = np.empty(np.shape(choices))
        self._follow(np.transpose(choices), collected, np.empty(0, np.int64))
        return collected

    def count_best(self, choices: Integers) -> Integers:
        """How many games chose a best mean at each of the next steps, given (steps, games)."""
        self._follow(choices, np.empty((0, 0)), counts := np.zeros(len(choices), np.int64))
        return counts

    def _follow(self, choices: Integers, collected: Floats, counts: Integers) -> None:
        arms = np.ascontiguousarray(choices, np.uint32)
        each = len(self.histories) // len(self._players)
        for number, play in enumerate(self._players):
            games = number * each, (number + 1) * each
            game, t, arm, mean = play(games, self._steps, self.histories, arms, collected, counts)
            if game >= 0:
                pulls, idle_since = self.histories[game, :, arm]
                raise InvalidMeanError(mean, (arm, t, pulls, t - idle_since), game)
        self._steps += len(arms)
