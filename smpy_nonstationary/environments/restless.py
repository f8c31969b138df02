"""Restless arms: their means change with time, whether they are played or not."""

from collections.abc import Callable, Iterable, Sequence
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from ..host.regret import is_tied_with
from ..kernels.compiler import is_ours
from ..utils.arguments import finite_array, refusal
from ..utils.arrays import Booleans, Floats, Integers
from .arm import ChangingArm
from .availability import availability_of, with_gaps_held
from .base import ChangingMAB
from .feedback import Feedback
from .mean_path import MeanPath, check_repeatable
from .noise import Noise, check_noise, check_probability
from .paths import TablePath, tabulated

#: Blocks of means, each with its first step.
Blocks = Iterable[tuple[int, Floats]]


def path_of(means: object, horizon: int | None) -> MeanPath:
    if isinstance(means, list | tuple) and any(map(callable, means)):
        return tabulated(means, horizon)
    path = means if isinstance(means, MeanPath) else TablePath(means)  # type: ignore[arg-type]
    if horizon not in (None, path.horizon):
        raise refusal("horizon", horizon, f"None, or the {path.horizon} steps of the means")
    if not is_ours(path.compute):
        check_repeatable(path)
    return path


def _checked(path: MeanPath, noise: Noise) -> MeanPath:
    for extreme in (path.profile.lowest, path.profile.highest):
        place = f"means[{extreme.arm}, {extreme.step}]"
        check_probability(check_noise(noise), extreme.value, place)
    return path


def _switches(blocks: Blocks, nbArms: int) -> list[int]:
    """The steps at which the best arm switches. A tie with the current leader is no switch."""
    switches, leaders = [], np.ones(nbArms, dtype=bool)
    for start, block in blocks:
        is_best = block == block.max(axis=0)
        for step in np.flatnonzero(np.diff(is_best, prepend=False).any(axis=0)).tolist():
            leaders = leaders & is_best[:, step]
            if not leaders.any():
                switches.append(start + step)
                leaders = is_best[:, step]
    return switches


class RestlessArm(ChangingArm):
    """An arm whose mean changes with time, whether it is played or not.

    A plain list of these in a configuration stands for a `RestlessMAB`. They must share one noise.

    Parameters
    ----------
    means : array_like of shape (horizon,)
        `means[t]` is the mean at step t, counted from 0.
    noise : Noise
        How rewards scatter around the means: `BernoulliNoise`, `GaussianNoise`, `ParetoNoise`,
        `StudentNoise`, `NoNoise` or `KernelNoise`.

    Attributes
    ----------
    mean : float
        The average of the means over time.

    Examples
    --------
    >>> import smpy_nonstationary as sn
    >>> arm = sn.RestlessArm([0.25, 0.75], sn.NoNoise())
    >>> arm.draw(1), arm.mean
    (0.75, 0.5)
    """

    def __init__(self, means: ArrayLike, noise: Noise) -> None:
        path = TablePath(finite_array("means", means, 1, "(horizon,)")[None])
        self._follow(_checked(path, noise), 0, noise)

    def _follow(self, path: MeanPath, row: int, noise: Noise) -> Self:
        super().__init__(noise)
        self._path, self._row = path, row
        self.mean = float(path.profile.averages[row])
        return self

    def pull_mean(self, t: int | None) -> float:
        if t is None:
            raise refusal("t", t, "the step, since a restless arm's mean depends on it")
        return self._path.at(self._row, t)

    def environment_of(self, arms: list[Self]) -> "RestlessMAB":
        """The environment that a plain list of arms like this one stands for.

        Parameters
        ----------
        arms : list of RestlessArm
            Arms of this one's class, with its noise.

        Returns
        -------
        RestlessMAB
            Its horizon is that of the shortest arm.
        """
        noise = self._common_noise(arms)
        horizon = min(arm._path.horizon for arm in arms)
        return RestlessMAB([arm._path.block(0, horizon)[arm._row] for arm in arms], noise)


class RestlessMAB(ChangingMAB):
    """An environment whose means change with time, whichever arms are played.

    It is a `MAB` of SMPyBandits, and goes in a configuration's "environment" list as it is. The
    oracle plays the best available arm of each step.

    Parameters
    ----------
    means : array_like of shape (nbArms, horizon), MeanPath, or list of callable
        `means[k, t]`, or `means[k](t)`, is the mean of arm k at step t, both counted from 0. In a
        list of functions, a number stands for a constant arm.
    noise : Noise
        How rewards scatter around the means: `BernoulliNoise`, `GaussianNoise`, `ParetoNoise`,
        `StudentNoise`, `NoNoise` or `KernelNoise`.
    horizon : int, optional
        The number of steps. Functions need it, and are called once for each step, now.
    name : str, optional
        The title of its figures. By default it names the kind of arms and the noise.
    arm_names : sequence of str, optional
        A name for each arm. By default they are "arm 0", "arm 1" and so on.
    available : array_like of bool, of shape (nbArms, horizon), optional
        Whether each arm exists at each step; at least one must. Policies choose among those that
        do, through `choiceFromSubSet`, and so does the oracle. A table of means may have NaN for an
        absent arm.
    feedback : Delayed or Batched, optional
        When the rewards reach the policy. By default each does before the next choice.

    Attributes
    ----------
    nbArms, horizon : int
        The numbers of arms and of steps. A game may be shorter than the horizon, but not longer.
    path : MeanPath
        The means at every step.
    means : ndarray of shape (nbArms,)
        Each arm's average over time, since SMPyBandits expects a vector here.
    minArm, maxArm : float
        The lowest and the highest mean of any arm at any step.

    Examples
    --------
    >>> import smpy_nonstationary as sn
    >>> env = sn.RestlessMAB([[0.5, 0.75, 0.75], [0.5, 0.5, 1.0]], sn.BernoulliNoise())
    >>> env.variation, env.oracle_means(3), env.collected_means([0, 0, 0])
    (0.75, array([0.5 , 0.75, 1.  ]), array([0.5 , 0.75, 0.75]))
    """

    rested = False

    def __init__(
        self,
        means: ArrayLike | MeanPath | Sequence[Callable[[int], float] | ArrayLike],
        noise: Noise,
        horizon: int | None = None,
        *,
        name: str | None = None,
        arm_names: Sequence[str] | None = None,
        available: ArrayLike | None = None,
        feedback: Feedback | None = None,
    ) -> None:
        self.path = _checked(path_of(with_gaps_held(means, available), horizon), noise)
        self._availability = availability_of(available, self.path.shape)
        self.horizon = self.path.horizon
        rows = range(self.path.nbArms)
        arms = [object.__new__(RestlessArm)._follow(self.path, row, noise) for row in rows]
        super().__init__(arms, name, arm_names, feedback)
        self.minArm, self.maxArm = self.path.profile.lowest.value, self.path.profile.highest.value
        if self.path.change_points:
            self.changePoints = list(self.path.change_points)
        self._known_jumps: dict[int, list[int] | None] = {}

    @property
    def variation(self) -> float:
        """The total variation, `Σ_t max_k |μ_k(t+1) − μ_k(t)|`, over all the steps."""
        return self.path.variation

    @property
    def available(self) -> Booleans:
        """Whether each arm exists at each step: a read-only table (nbArms, horizon)."""
        table = self._availability.at(np.arange(self.horizon)).T if self._availability else True
        return np.broadcast_to(table, (self.nbArms, self.horizon))

    @available.setter
    def available(self, available: ArrayLike | None) -> None:
        self._availability = availability_of(available, self.path.shape)

    def _on_offer(self, means: Floats, start: int, absent: float = -np.inf) -> Floats:
        """A block of means from that step on, with `absent` wherever an arm is not available."""
        if self._availability is None:
            return means
        return np.where(self._availability.at(start + np.arange(means.shape[1])).T, means, absent)

    def _blocks_on_offer(self, horizon: int) -> Blocks:
        blocks = self.path.blocks(horizon)
        return ((start, self._on_offer(block, start)) for start, block in blocks)

    def prepare(self, horizon: int) -> None:
        if horizon > self.horizon:
            raise refusal("horizon", horizon, f"at most the {self.horizon} steps of the means")

    def block(self, start: int, stop: int) -> tuple[Floats, Floats]:
        means = self.path.block(start, stop)
        return means, self._on_offer(means, start).max(axis=0)

    def _compact_block(self, start: int, stop: int) -> tuple[Floats, Floats, Integers]:
        if self._availability or not is_ours(self.block):
            return super()._compact_block(start, stop)
        means, durations = self.path._compact_block(start, stop)
        return means, means.max(axis=0), durations

    def means_at(self, columns: Integers) -> Floats:
        return self.path.columns(columns)

    def oracle_means(self, horizon: int) -> Floats:
        return np.concatenate([block.max(axis=0) for _, block in self._blocks_on_offer(horizon)])

    def collected_means(self, choices: ArrayLike) -> Floats:
        arms = np.asarray(choices)
        parts = [
            block[arms[..., start : start + block.shape[1]], np.arange(block.shape[1])]
            for start, block in self.path.blocks(arms.shape[-1])
        ]
        return np.concatenate(parts, axis=-1)

    def is_best(self, choices: Integers) -> Booleans:
        return is_tied_with(self.oracle_means(len(choices)), self.collected_means(choices))

    def _identity(self, horizon: int) -> Iterable[Floats | Integers]:
        return self.path._identity(horizon)

    def _follows_its_means(self) -> bool:
        is_one_path = all(arm._path is self.path for arm in self.arms)
        return is_one_path and self.horizon <= self.path.horizon

    def _jumps(self, horizon: int) -> list[int] | None:
        if horizon not in self._known_jumps:
            self._known_jumps[horizon] = self.path._jumps_until(horizon)
        return self._known_jumps[horizon]

    def _fact(self, name: str, horizon: int) -> object:
        if name == "variation_budget":
            return self.path._variation_until(horizon)
        if (points := self._jumps(horizon)) is None:
            points = _switches(self._blocks_on_offer(horizon), self.nbArms)
        return list(points) if name == "change_points" else len(points)

    def get_minArm(self, horizon: int | None = None) -> Floats:
        """The lowest mean of an available arm at each step.

        Parameters
        ----------
        horizon : int, optional
            The number of steps. By default it is the environment's `horizon`.

        Returns
        -------
        ndarray of shape (horizon,)
            The means.
        """
        return self._on_offer(self.get_allMeans(horizon), 0, np.inf).min(axis=0)

    def get_maxArms(self, M: int = 1, horizon: int | None = None) -> Floats:
        """The sum of the M best means at each step, which M players can collect at most.

        Parameters
        ----------
        M : int, default 1
            The number of arms to add up.
        horizon : int, optional
            The number of steps. By default it is the environment's `horizon`.

        Returns
        -------
        ndarray of shape (horizon,)
            The sums.
        """
        best = np.sort(self._on_offer(self.get_allMeans(horizon), 0), axis=0)[-M:]
        return best.sum(axis=0, where=np.isfinite(best))
