"""Rotting arms: rested, with means that fall as they are pulled."""

import math
from collections.abc import Callable, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from ..host.regret import is_tied_with
from ..theory import greedy_oracle
from ..utils.arguments import finite_array, game_length, integer, refusal
from ..utils.arrays import Booleans, Floats, Integers
from ..utils.ram import check_fits
from .arm import ChangingArm
from .base import ChangingMAB
from .feedback import Feedback
from .noise import Noise, check_noise, check_probability

Decay = ArrayLike | Callable[[int], float]


class _Decays:
    """The arms' means by pull count. Functions are tabulated once the horizon is known."""

    def __init__(self, rows: Any, noise: Noise) -> None:
        if not np.iterable(rows) or not len(rows := list(rows)):
            raise refusal("means", rows, "an array (nbArms, pulls), or a function for each arm")
        self.noise = check_noise(noise)
        self.rows: list[Any] = [
            row if callable(row) else finite_array(f"means[{arm}]", row, 1, "(pulls,)")
            for arm, row in enumerate(rows)
        ]
        self.length = min(math.inf if callable(row) else len(row) for row in self.rows)
        self.table = np.empty((len(self.rows), 0))
        self._oracle = np.empty(0)
        self.upto(1 if self.length == math.inf else int(self.length))

    def _values(self, arm: int, start: int, stop: int) -> Floats:
        """Checked, and so is the fall from the pull before `start`."""
        row, first = self.rows[arm], max(start - 1, 0)
        given = [row(n) for n in range(first, stop)] if callable(row) else row[first:stop]
        values = finite_array(f"means[{arm}]", given, 1, "(pulls,)")
        rises = np.flatnonzero(np.diff(values) > 1e-12 * np.abs(values[1:]))
        if len(rises):
            n, before, after = first + rises[0] + 1, *values[rises[0] : rises[0] + 2]
            raise ValueError(
                f"a rotting arm's means must never rise, but arm {arm} rises from {before:.6g} to "
                f"{after:.6g} at its pull {n + 1} (means[{arm}, {n}])"
            )
        for n in (0, len(values) - 1):
            check_probability(self.noise, values[n], f"means[{arm}, {first + n}]")
        return values[start - first :]

    def upto(self, pulls: int) -> Floats:
        """A table with that many columns or more."""
        if pulls > self.length:
            raise refusal("horizon", pulls, f"at most the {self.length} pulls of the means")
        if pulls > (known := self.table.shape[1]):
            way_out = "Use a shorter horizon"
            check_fits(
                48 * len(self.rows) * game_length(pulls), "the table of rotting means", way_out
            )
            more = [self._values(arm, known, pulls) for arm in range(len(self.rows))]
            self.table = np.hstack([self.table, more])
        return self.table

    def oracle(self, horizon: int) -> Floats:
        if horizon > len(self._oracle):
            self._oracle = greedy_oracle(self.upto(horizon), horizon)[0]
        return self._oracle[:horizon]

    def at(self, arm: int, pulls: int) -> float:
        if pulls < self.table.shape[1]:
            return float(self.table[arm, pulls])
        if pulls >= self.length:
            raise ValueError(f"arm {arm} has means for {self.length} pulls, and all are used")
        return float(self._values(arm, pulls, pulls + 1)[0])

    def __deepcopy__(self, memo: dict[int, object]) -> Self:
        return self  # the means never change, and the host copies them for every repetition


class RottingArm(ChangingArm):
    """An arm whose mean falls as it is pulled. Each `draw` is a pull.

    A plain list of these in a configuration stands for a `RottingMAB`. They must share one noise.

    Parameters
    ----------
    means : array_like of shape (pulls,), or callable
        The mean after n pulls is `means[n]`, or `means(n)`. It must never rise with n.
    noise : Noise
        How rewards scatter around the means: `BernoulliNoise`, `GaussianNoise`, `ParetoNoise`,
        `StudentNoise` or `NoNoise`.

    Attributes
    ----------
    mean : float
        The mean of the first pull.
    pulls : int
        The number of pulls so far.

    Examples
    --------
    >>> import smpy_nonstationary as sn
    >>> arm = sn.RottingArm(lambda n: 1 / 2**n, sn.NoNoise())
    >>> arm.draw(), arm.draw(), arm.pulls
    (1.0, 0.5, 2)
    """

    def __init__(self, means: Decay, noise: Noise) -> None:
        self._follow(_Decays([means], noise), 0)

    def _follow(self, decays: _Decays, row: int) -> Self:
        super().__init__(decays.noise)
        self._decays, self._row = decays, row
        self.mean = decays.at(row, 0)
        self.pulls = 0
        return self

    def pull_mean(self, t: int | None) -> float:
        mean = self._decays.at(self._row, self.pulls)
        self.pulls += 1
        return mean

    def environment_of(self, arms: list[Self]) -> "RottingMAB":
        """The environment that a plain list of arms like this one stands for.

        Parameters
        ----------
        arms : list of RottingArm
            Arms of this one's class, with its noise.

        Returns
        -------
        RottingMAB
            It has their means, and no arm pulled yet.
        """
        noise = self._common_noise(arms)
        return RottingMAB([arm._decays.rows[arm._row] for arm in arms], noise)


class RottingMAB(ChangingMAB):
    """An environment in which an arm's mean falls as it is pulled, and rests otherwise.

    It is a `MAB` of SMPyBandits, and goes in a configuration's "environment" list as it is. The
    oracle plays the best next mean.

    Parameters
    ----------
    means : array_like of shape (nbArms, pulls), or a sequence of rows and callables
        After n pulls, arm k has the mean `means[k][n]`, or `means[k](n)`. It must never rise with
        n. A row needs a mean for each step of the game.
    noise : Noise
        How rewards scatter around the means: `BernoulliNoise`, `GaussianNoise`, `ParetoNoise`,
        `StudentNoise` or `NoNoise`.
    horizon : int, optional
        Check the functions up to this many pulls at once. Otherwise they are checked when a run
        starts.
    name : str, optional
        The title of its figures. By default it names the kind of arms and the noise.
    arm_names : sequence of str, optional
        A name for each arm. By default they are "arm 0", "arm 1" and so on.
    feedback : Delayed or Batched, optional
        When the rewards reach the policy. By default each does before the next choice.

    Attributes
    ----------
    nbArms : int
        The number of arms.
    means : ndarray of shape (nbArms,)
        The arms' first means.
    maxArm : float
        The highest of those.

    Examples
    --------
    >>> import smpy_nonstationary as sn
    >>> env = sn.RottingMAB([[1, 1, 0, 0], lambda n: 0.5], sn.NoNoise())
    >>> env.oracle_means(4), env.collected_means([1, 0, 0, 0])
    (array([1. , 1. , 0.5, 0.5]), array([0.5, 1. , 1. , 0. ]))
    """

    rested = True

    def __init__(
        self,
        means: ArrayLike | Sequence[Decay],
        noise: Noise,
        horizon: int | None = None,
        *,
        name: str | None = None,
        arm_names: Sequence[str] | None = None,
        feedback: Feedback | None = None,
    ) -> None:
        self._decays = decays = _Decays(means, noise)
        if horizon is not None:
            decays.upto(integer("horizon", horizon))
        arms = [object.__new__(RottingArm)._follow(decays, row) for row in range(len(decays.rows))]
        super().__init__(arms, name, arm_names, feedback)
        self.maxArm = float(self.means.max())

    @property
    def horizon(self) -> int:
        """The pulls of each arm whose means are known so far."""
        return int(self._decays.table.shape[1])

    @property
    def minArm(self) -> float:
        """The lowest of the means that are known so far."""
        return float(self._decays.table[:, -1].min())

    def prepare(self, horizon: int) -> None:
        self._decays.oracle(horizon)

    def for_repetition(self, noise_key: int, horizon: int) -> Self:
        fresh = super().for_repetition(noise_key, horizon)
        for arm in fresh.arms:
            arm.pulls = 0
        return fresh

    def block(self, start: int, stop: int) -> tuple[Floats, Floats]:
        return self._decays.upto(stop), self._decays.oracle(stop)[start:]

    def means_at(self, columns: Integers) -> Floats:
        return self._decays.upto(int(columns[-1]) + 1)[:, columns]

    def oracle_means(self, horizon: int) -> Floats:
        return self._decays.oracle(horizon).copy()

    def oracle_pulls(self, horizon: int) -> Floats:
        return greedy_oracle(self._decays.upto(horizon), horizon)[1].astype(float)

    def _on_offer(self, arm: int, choices: Integers) -> Floats:
        """The mean that the arm's next pull would have, at each step."""
        chosen = choices == arm
        return self._decays.upto(choices.shape[-1])[arm, np.cumsum(chosen, axis=-1) - chosen]

    def collected_means(self, choices: ArrayLike) -> Floats:
        arms = np.asarray(choices)
        collected = np.full(arms.shape, np.nan)
        for arm in range(self.nbArms):
            np.copyto(collected, self._on_offer(arm, arms), where=arms == arm)
        return collected

    def is_best(self, choices: Integers) -> Booleans:
        best = np.max([self._on_offer(arm, choices) for arm in range(self.nbArms)], axis=0)
        return is_tied_with(best, self.collected_means(choices))

    def _identity(self, horizon: int) -> list[Floats | Integers]:
        return [self.get_allMeans(horizon)]
