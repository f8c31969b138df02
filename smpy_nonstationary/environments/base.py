"""What restless and rested environments share: the host's interface, less its static bounds."""

import abc
import copy
import functools
import math
from collections.abc import Sequence
from typing import ClassVar, NoReturn, Self, cast

import joblib
import numpy as np
from matplotlib.figure import Figure

from ..host.classes import MAB, Arm
from ..host.patches.plots import plot_means
from ..kernels.compiler import is_ours
from ..utils.arguments import integer, refusal
from ..utils.arrays import Booleans, Floats, Integers
from ..utils.text import literal
from .noise import Noise, NoiseStreams, reward_of


def check_noise(noise: object) -> Noise:
    if not isinstance(noise, Noise):
        raise refusal("noise", noise, "a noise such as BernoulliNoise() or GaussianNoise(1.0)")
    return noise


def check_probability(noise: Noise, mean: float, place: str) -> None:
    if noise.is_coin and not 0 <= mean <= 1:
        raise refusal(place, mean, "within [0, 1] under BernoulliNoise")


class ChangingArm(Arm, abc.ABC):
    #: In a repetition, the key and length of its own noise. Several players draw from the arms.
    _stream: tuple[int, int] | None = None

    def __init__(self, noise: Noise) -> None:
        super().__init__()
        self.noise = check_noise(noise)

    @abc.abstractmethod
    def pull_mean(self, t: int | None) -> float:
        """The mean of a pull. For a rotting arm, this call is the pull.

        Parameters
        ----------
        t : int or None
            The step, counted from 0. A restless arm needs it, and a rotting arm does not.

        Returns
        -------
        float
            The mean.
        """

    def draw(self, t: int | None = None) -> float:
        """Pull the arm.

        Parameters
        ----------
        t : int, optional
            The step, counted from 0. A restless arm needs it, and a rotting arm does not.

        Returns
        -------
        float
            The reward: the pull's mean, with noise.
        """
        mean = self.pull_mean(t)
        if self._stream is None or t is None:
            return float(self.noise.sample(mean))
        return reward_of(mean, self._shocks.item(t), self.noise.is_coin)

    @functools.cached_property
    def _shocks(self) -> Floats:
        key, horizon = cast(tuple[int, int], self._stream)
        return NoiseStreams(self.noise, [key]).next(horizon)[:, 0]

    def draw_nparray(self, shape: tuple[int, ...] = (1,)) -> NoReturn:
        """Refuse SMPyBandits' request for an array of rewards. Use `draw` instead.

        Parameters
        ----------
        shape : tuple of int, default (1,)
            The shape that was asked for.

        Raises
        ------
        ValueError
            Always, since a changing arm has no one distribution.
        """
        raise ValueError(
            "a changing arm has no one distribution to draw an array from; use draw(t)"
        )

    @staticmethod
    def oneLR(mumax: float, mu: float) -> float:
        """Stand in for a term of SMPyBandits' bounds, which are for stationary arms.

        `oneLR`, `oneHOI` and `kl` are the same function.

        Parameters
        ----------
        mumax, mu : float
            The best mean, and this arm's.

        Returns
        -------
        float
            NaN.
        """
        return math.nan

    oneHOI = kl = oneLR

    def _common_noise(self, arms: Sequence[Self]) -> Noise:
        for arm in arms:
            if type(arm) is not type(self) or arm.noise != self.noise:
                kind = f"{type(self).__name__} with {self.noise}, like the others"
                raise refusal("each arm of a list", arm, kind)
            if not (is_ours(arm.draw) and is_ours(arm.pull_mean)):
                raise ValueError(
                    f"{type(arm).__name__} draws its own rewards, which a list of arms would "
                    "ignore. Override draw(armId, t) in a subclass of the environment instead"
                )
        return self.noise

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.noise})"


class ChangingMAB(MAB, abc.ABC):
    """The host's `MAB.__init__` prints and assumes fixed means, so it is not called."""

    rested: ClassVar[bool]
    isChangingAtEachRepetition = isDynamic = isMarkovian = False
    _sparsity = None
    _shocks: Floats | None = None

    def __init__(
        self, arms: Sequence[ChangingArm], name: str | None, arm_names: Sequence[str] | None
    ) -> None:
        self.arms = list(arms)
        self.nbArms = len(arms)
        self.noise = arms[0].noise
        self.means = np.array([arm.mean for arm in arms])
        kind = "Rotting" if self.rested else "Restless"
        self.name = f"{kind} arms, {self.noise}" if name is None else str(name)
        if arm_names is not None and len(arm_names) != self.nbArms:
            raise refusal("arm_names", arm_names, f"{self.nbArms} names")
        default_names = (f"arm {arm}" for arm in range(self.nbArms))
        self.arm_names = [str(name) for name in (default_names if arm_names is None else arm_names)]

    @abc.abstractmethod
    def prepare(self, horizon: int) -> None:
        """Check that a game of some length can be played, and compute what it needs.

        Parameters
        ----------
        horizon : int
            The number of steps in the game.

        Raises
        ------
        ValueError
            If the means are too few for it, or are not valid that far.
        """

    @abc.abstractmethod
    def block(self, start: int, stop: int) -> tuple[Floats, Floats]:
        """The means that are needed to play a range of steps.

        Parameters
        ----------
        start, stop : int
            The steps are start, …, stop − 1, counted from 0.

        Returns
        -------
        table : ndarray
            A row of means for each arm. For restless arms its columns are those steps. For rotting
            arms they are the pulls from the first, `stop` of them or more.
        oracle : ndarray of shape (stop - start,)
            The mean that the oracle collects at each of those steps.
        """

    def stretch(self, start: int, stop: int) -> tuple[Floats, Floats]:
        """The same as `block`, under its name in release 0.1.0.

        Parameters
        ----------
        start, stop : int
            The steps are start, …, stop − 1, counted from 0.

        Returns
        -------
        tuple of two ndarrays
            What `block` returns.
        """
        return self.block(start, stop)

    @abc.abstractmethod
    def means_at(self, columns: Integers) -> Floats:
        """The arms' means at chosen steps, or after chosen numbers of pulls for rotting arms.

        Parameters
        ----------
        columns : ndarray of int
            Increasing steps or numbers of pulls, from 0.

        Returns
        -------
        ndarray of shape (nbArms, len(columns))
            The means.
        """

    @abc.abstractmethod
    def oracle_means(self, horizon: int) -> Floats:
        """The mean that the oracle collects at each step.

        Regret is the running sum of these, minus that of `collected_means`.

        Parameters
        ----------
        horizon : int
            The number of steps in the game.

        Returns
        -------
        ndarray of shape (horizon,)
            The means.
        """

    @abc.abstractmethod
    def collected_means(self, choices: Integers) -> Floats:
        """The mean that a game collects at each step.

        Parameters
        ----------
        choices : array_like of int, of shape (steps,) or (games, steps)
            The arm played at each step, from the game's first.

        Returns
        -------
        ndarray
            The means, in the shape of `choices`.
        """

    @abc.abstractmethod
    def is_best(self, choices: Integers) -> Booleans:
        """Whether each choice of a game had the largest mean on offer at its step.

        Parameters
        ----------
        choices : ndarray of int, of shape (steps,)
            The arm played at each step, from the game's first.

        Returns
        -------
        ndarray of bool, of shape (steps,)
            True for a best arm, tied or not.
        """

    @abc.abstractmethod
    def _identity(self, horizon: int) -> list[object]:
        """Arrays and numbers that change whenever the means do."""

    def digest(self, horizon: int) -> str:
        """A hash of the noise and the means, which goes into a run's fingerprint.

        Parameters
        ----------
        horizon : int
            The number of steps in the game.

        Returns
        -------
        str
            The hash, in hexadecimal.
        """
        return str(joblib.hash([repr(self.noise), self._identity(horizon)]))

    def oracle_pulls(self, horizon: int) -> Floats | None:
        """How often the oracle plays each arm, where those counts alone decide the regret.

        Parameters
        ----------
        horizon : int
            The number of steps in the game.

        Returns
        -------
        ndarray of shape (nbArms,) or None
            The counts for rotting arms, and None for restless arms.
        """
        return None

    def for_repetition(self, noise_key: int, horizon: int) -> Self:
        """A copy for one game, with noise of its own and no arm pulled yet.

        Parameters
        ----------
        noise_key : int
            The 64-bit key of the random stream that the copy's `draw` uses.
        horizon : int
            The number of steps in the game.

        Returns
        -------
        RestlessMAB or RottingMAB
            The copy.
        """
        fresh = copy.deepcopy(self)
        fresh._shocks = NoiseStreams(self.noise, [noise_key]).next(horizon)[:, 0]
        for number, arm in enumerate(fresh.arms, start=1):
            arm._stream = (noise_key + number) % 2**64, horizon
        return fresh

    def draw(self, armId: int, t: int = 0) -> float:
        """Pull an arm.

        A subclass that overrides this is played through SMPyBandits' loop, at its speed.

        Parameters
        ----------
        armId : int
            The arm, counted from 0.
        t : int, default 0
            The step, counted from 0.

        Returns
        -------
        float
            The reward: the pull's mean, with noise.
        """
        if not 0 <= armId < self.nbArms:
            raise refusal("arm", armId, f"from 0 to {self.nbArms - 1}")
        if self._shocks is None:
            return self.arms[armId].draw(t)
        return reward_of(self.arms[armId].pull_mean(t), self._shocks.item(t), self.noise.is_coin)

    def _horizon(self, horizon: int | None) -> int:
        steps = integer("horizon", self.horizon if horizon is None else horizon)
        self.prepare(steps)
        return steps

    def get_allMeans(self, horizon: int | None = None) -> Floats:
        """The whole table of means: by step, or by pull for rotting arms.

        Parameters
        ----------
        horizon : int, optional
            The number of steps. By default it is the environment's `horizon`.

        Returns
        -------
        ndarray of shape (nbArms, horizon)
            The means.
        """
        return self.means_at(np.arange(self._horizon(horizon)))

    def get_maxArm(self, horizon: int | None = None) -> Floats:
        """SMPyBandits' name for `oracle_means`.

        Parameters
        ----------
        horizon : int, optional
            The number of steps. By default it is the environment's `horizon`.

        Returns
        -------
        ndarray of shape (horizon,)
            The mean that the oracle collects at each step.
        """
        return self.oracle_means(self._horizon(horizon))

    def lowerbound(self) -> float:
        """Stand in for SMPyBandits' lower bound and complexity, which are for stationary arms.

        `lowerbound` and `hoifactor` are the same method.

        Returns
        -------
        float
            NaN.
        """
        return math.nan

    hoifactor = lowerbound

    def lowerbound_sparse(self, sparsity: int | None = None) -> float:
        """Stand in for SMPyBandits' sparse lower bound, which is for stationary arms.

        Parameters
        ----------
        sparsity : int, optional
            The number of arms with a positive mean.

        Returns
        -------
        float
            NaN.
        """
        return math.nan

    def lowerbound_multiplayers(self, nbPlayers: int = 1) -> tuple[float, float, float]:
        """Stand in for SMPyBandits' bounds for several players, which are for stationary arms.

        Parameters
        ----------
        nbPlayers : int, default 1
            The number of players.

        Returns
        -------
        tuple of three floats
            All NaN.
        """
        return math.nan, math.nan, math.nan

    def str_sparsity(self) -> str:
        """The note on sparsity in the titles of SMPyBandits' figures.

        Returns
        -------
        str
            An empty string, since these arms have no sparsity.
        """
        return ""

    def reprarms(
        self, nbPlayers: int | None = None, openTag: str = "", endTag: str = "", latex: bool = True
    ) -> str:
        """Describe the arms in the titles of SMPyBandits' figures.

        Parameters
        ----------
        nbPlayers : int, optional
            With this, SMPyBandits asks for the best arms to be marked. No arm stays best here, so
            none is.
        openTag, endTag : str, optional
            The marks that it would put around them.
        latex : bool, default True
            Escape the name, so that matplotlib draws it as it is.

        Returns
        -------
        str
            The environment's name.
        """
        return literal(self.name) if latex else self.name

    def plotHistoryOfMeans(
        self, horizon: int | None = None, savefig: str | None = None, showplot: bool = True
    ) -> Figure:
        """Plot the arms' means in SMPyBandits' style, through pyplot.

        Parameters
        ----------
        horizon : int, optional
            The number of steps. By default it is the environment's `horizon`.
        savefig : str, optional
            A path with no extension, at which to save the figure in SMPyBandits' formats.
        showplot : bool, default True
            Show the figure.

        Returns
        -------
        matplotlib.figure.Figure
            The figure.
        """
        return plot_means(
            self.get_allMeans(horizon),
            [literal(name) for name in self.arm_names],
            xlabel="Pulls of the arm" if self.rested else "Time steps $t$",
            title=f"Means of the {self.nbArms} arms: {self.reprarms()}",
            savefig=savefig,
            showplot=showplot,
        )

    def __repr__(self) -> str:
        return f"{type(self).__name__}(nbArms={self.nbArms}, noise={self.noise})"
