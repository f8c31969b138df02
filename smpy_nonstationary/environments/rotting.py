"""Rotting arms: rested, with means that fall as they are pulled."""

import functools
from typing import Self

from ..theory import greedy_oracle
from .history import HistoryArm, Oracle
from .noise import Noise
from .rested import ByPull, MeansByPull, RestedMAB


class _Decays(MeansByPull):
    kind = "rotting"


#: Pickled arms and environments may hold their means under this other name.
_STORED_MEANS = functools.cached_property(lambda self: self._decays)


class RottingArm(HistoryArm):
    """An arm whose mean falls as it is pulled. Each `draw` is a pull.

    A plain list of these in a configuration stands for a `RottingMAB`. They must share one noise.

    Parameters
    ----------
    means : array_like of shape (pulls,), or callable
        The mean after n pulls is `means[n]`, or `means(n)`. It must never rise with n.
    noise : Noise
        How rewards scatter around the means: `BernoulliNoise`, `GaussianNoise`, `ParetoNoise`,
        `StudentNoise`, `NoNoise` or `KernelNoise`.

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

    _means: _Decays = _STORED_MEANS  # type: ignore[assignment]

    def __init__(self, means: ByPull, noise: Noise) -> None:
        self._follow(_Decays([means], noise), 0, noise)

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
        return RottingMAB([arm._means.rows[arm._row] for arm in arms], noise)


class RottingMAB(RestedMAB):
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
        `StudentNoise`, `NoNoise` or `KernelNoise`.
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

    _kind = "rotting"
    _arm_class, _means_class = RottingArm, _Decays
    _means: _Decays = _STORED_MEANS  # type: ignore[assignment]

    def _play_oracle(self, horizon: int) -> Oracle:
        return Oracle(*greedy_oracle(self._means.table, horizon))
