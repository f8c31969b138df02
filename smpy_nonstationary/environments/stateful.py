"""Arms with a state: their means are any function of the step, their pulls and their idle time."""

from collections.abc import Callable, Sequence

import numpy as np

from ..host.bindings import bindings_of, warn_if_rebound
from ..host.reach import digest_of
from ..kernels.callbacks import Callback, mean_given
from ..kernels.checked import gist_of
from ..kernels.compiler import is_kernel
from ..utils.arguments import game_length, integer, refusal
from ..utils.arrays import Floats, Integers
from ..utils.ram import check_fits
from .feedback import Feedback
from .history import HistoryMAB, Oracle
from .noise import Noise, check_noise
from .replay import GREEDY, InvalidMeanError, Means, Replay, Sources, is_playable

MeanKernel = Callable[[int, int, int, int], float]


class _KernelMeans(Means):
    """The means of a user's kernel. `upto` computes them again if its variables have changed."""

    def __init__(self, nbArms: int, kernel: MeanKernel, is_coin: bool) -> None:
        self.nbArms, self.kernel, self._is_coin = nbArms, kernel, is_coin
        self._bindings = bindings_of([kernel])
        self.upto(1)

    def upto(self, pulls: int) -> Floats:
        warn_if_rebound(self._bindings)
        try:
            callback = Callback(mean_given, self.kernel)
        except Exception as error:
            raise ValueError(
                f"{self.kernel.__name__} does not compile as mean(arm, t, pulls, idle): "
                f"{gist_of(error)}"
            ) from error
        if self.callback is None or not callback.computes_as(self.callback):
            self.callback, self.table, self.oracle = callback, np.empty((self.nbArms, 0)), None
        if pulls > self.table.shape[1]:
            size = 32 * self.nbArms * (game_length(pulls) + self.nbArms)
            check_fits(size, "the table of stateful means", "Use a shorter horizon")
            fixed_arms = np.arange(self.nbArms)[:, None].repeat(pulls, axis=1)
            replay = Replay(Sources([self], pulls, self._is_coin), self.nbArms)
            self.table = replay.collected(fixed_arms)
        return self.table

    def at(self, arm: int, t: int, pulls: int, idle: int) -> float:
        assert self.callback is not None
        mean = self.callback.function(arm, t, pulls, idle)
        if not is_playable(mean, self._is_coin):
            raise InvalidMeanError(mean, (arm, t, pulls, idle))
        return mean

    def __reduce__(self) -> tuple[object, ...]:
        return type(self), (self.nbArms, self.kernel, self._is_coin)  # a pointer cannot be sent


class StatefulMAB(HistoryMAB):
    """An environment whose means depend on past play, as with recharging arms or switching costs.

    It is a `MAB` of SMPyBandits, and goes in a configuration's "environment" list as it is. The
    oracle is greedy: it plays its own game, always pulling the first arm with the best next mean.
    That is not optimal in general, so regret against it can be negative.

    Before a run, the means are checked in the oracle's game and in that of each fixed arm. A policy
    whose game meets an invalid mean elsewhere fails, with a message that names the state.

    Parameters
    ----------
    nbArms : int
        The number of arms.
    mean : kernel
        `mean(arm, t, pulls, idle)` is the arm's mean at step t, from 0. `pulls` counts its earlier
        pulls. `idle` counts the steps since its last, so it is 0 on a repeat, and t before the
        first. Numbers and arrays that it takes from an enclosing function may differ between
        environments with no new compilation.
    noise : Noise
        How rewards scatter around the means, such as `BernoulliNoise()` or `GaussianNoise(1.0)`.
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
        The arms' means at the first step.

    Examples
    --------
    >>> import smpy_nonstationary as sn
    >>> @sn.kernel
    ... def recharging(arm, t, pulls, idle):
    ...     return min(idle, 4) / 4 if arm == 0 else 0.25
    >>> env = sn.StatefulMAB(2, recharging, sn.NoNoise())
    >>> env.oracle_means(5), env.collected_means([1, 1, 1, 1, 0])
    (array([0.25, 0.25, 0.25, 0.25, 0.25]), array([0.25, 0.25, 0.25, 0.25, 1.  ]))
    """

    _kind = "stateful"
    _regret_against = "greedy oracle"
    _means: _KernelMeans

    def __init__(
        self,
        nbArms: int,
        mean: MeanKernel,
        noise: Noise,
        *,
        name: str | None = None,
        arm_names: Sequence[str] | None = None,
        feedback: Feedback | None = None,
    ) -> None:
        if not is_kernel(mean):
            raise refusal("mean", mean, "a function (arm, t, pulls, idle) marked @kernel")
        means = _KernelMeans(integer("nbArms", nbArms), mean, check_noise(noise).is_coin)
        super().__init__(means, noise, name, arm_names, feedback)

    def _play_oracle(self, horizon: int) -> Oracle:
        replay = Replay(self._sources([self], horizon), 1)
        means = replay.collected(np.full((1, horizon), GREEDY))
        return Oracle(means[0], replay.histories[0, 0])

    def _identity(self, horizon: int) -> list[Floats | Integers]:
        kernel: object = self._means.kernel  # no table holds all the states, so hash the code
        code = digest_of([kernel], [kernel])  # type: ignore[list-item]
        return [*super()._identity(horizon), np.frombuffer(code.encode(), np.uint8)]
