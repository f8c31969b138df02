"""Rising arms: rested, with means that rise as they are pulled."""

from collections.abc import Callable

import numpy as np

from ..host.regret import is_tied_with
from ..utils.arrays import Integers
from .history import Oracle
from .replay import Sources
from .rested import MeansByPull, RestedMAB


class _Growths(MeansByPull):
    kind = "rising"


class RisingMAB(RestedMAB):
    """An environment in which an arm's mean rises as it is pulled, and rests otherwise.

    It is a `MAB` of SMPyBandits, and goes in a configuration's "environment" list as it is. The
    oracle keeps to the arm whose means add up to the most over the run's horizon, which is optimal.
    It may trail a policy early on, so regret can be negative in mid-game, but not at the end.

    Parameters
    ----------
    means : array_like of shape (nbArms, pulls), or a sequence of rows and callables
        After n pulls, arm k has the mean `means[k][n]`, or `means[k](n)`. It must never fall with
        n. A row needs a mean for each step of the game.
    noise : Noise
        How rewards scatter around the means, such as `BernoulliNoise()` or `GaussianNoise(1.0)`.
    horizon : int, optional
        Check the functions up to this many pulls at once. Otherwise they are checked when a run
        starts. It has no bearing on the oracle.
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

    Examples
    --------
    >>> import smpy_nonstationary as sn
    >>> env = sn.RisingMAB([[0, 0, 1, 1, 1], lambda n: 0.5], sn.NoNoise())
    >>> env.oracle_means(3), env.oracle_means(5)
    (array([0.5, 0.5, 0.5]), array([0., 0., 1., 1., 1.]))
    """

    _kind = "rising"
    _means_class = _Growths

    def _play_oracle(self, horizon: int) -> Oracle:
        table = self._means.table[:, :horizon]
        arm = table.sum(axis=1).argmax()
        return Oracle(table[arm], horizon * (np.arange(self.nbArms) == arm))

    def _referee(
        self, sources: Sources, games: int, horizon: int
    ) -> Callable[[Integers], Integers]:
        totals = sources.tables[:, :, :horizon].sum(axis=2)
        are_best = is_tied_with(totals.max(axis=1, keepdims=True), totals)
        rows = self.nbArms * np.arange(len(totals))
        return lambda choices: are_best.take(rows + choices).sum(axis=1)
