"""What restless and rested environments share: the host's interface, less its static bounds."""

import abc
import copy
import functools
import math
from collections.abc import Sequence
from typing import Any, ClassVar, Self

import joblib
import numpy as np
from numpy.typing import NDArray

from ..host.classes import MAB, Arm
from ..host.patches.plots import plot_means
from ..kernels.compiler import is_ours
from ..utils.arguments import integer, refusal
from ..utils.arrays import Booleans, Floats, Integers
from ..utils.text import literal
from .noise import Noise, NoiseStreams, reward_of


def check_noise(noise: Any) -> Noise:
    if not isinstance(noise, Noise):
        raise refusal("noise", noise, "a noise such as BernoulliNoise() or GaussianNoise(1.0)")
    return noise


def check_probability(noise: Noise, mean: float, place: str) -> None:
    if noise.is_coin and not 0 <= mean <= 1:
        raise refusal(place, mean, "within [0, 1] under BernoulliNoise")


class ChangingArm(Arm, abc.ABC):
    #: In a repetition, the key and length of its own noise. Several players draw from the arms.
    _stream: Any = None

    def __init__(self, noise: Noise) -> None:
        super().__init__()
        self.noise = check_noise(noise)

    @abc.abstractmethod
    def pull_mean(self, t: Any) -> float:
        """The mean of a pull at step t. For a rested arm, this call is the pull."""

    def draw(self, t: int | None = None) -> float:
        mean = self.pull_mean(t)
        if self._stream is None or t is None:
            return float(self.noise.sample(mean))
        return reward_of(mean, self._shocks.item(t), self.noise.is_coin)

    @functools.cached_property
    def _shocks(self) -> Floats:
        key, horizon = self._stream
        return NoiseStreams(self.noise, [key]).next(horizon)[:, 0]

    def draw_nparray(self, shape: Any = (1,)) -> Any:
        raise ValueError(
            "a changing arm has no one distribution to draw an array from; use draw(t)"
        )

    @staticmethod
    def oneLR(mumax: float, mu: float) -> float:
        """The Lai–Robbins bound is for stationary arms."""
        return math.nan

    oneHOI = kl = oneLR

    def _common_noise(self, arms: Sequence[Any]) -> Noise:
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
        """Raise ValueError unless a game of that length can be played."""

    @abc.abstractmethod
    def block(self, start: int, stop: int) -> tuple[Floats, Floats]:
        """For those steps: the table that the arms' means are read from, and the oracle's means."""

    def stretch(self, start: int, stop: int) -> tuple[Floats, Floats]:
        """The same as `block`, under its name in release 0.1.0."""
        return self.block(start, stop)

    @abc.abstractmethod
    def means_at(self, columns: Integers) -> Floats:
        """The means at those increasing steps, or pull counts for rested arms."""

    @abc.abstractmethod
    def oracle_means(self, horizon: int) -> Floats:
        """The mean that the oracle collects at each step."""

    @abc.abstractmethod
    def collected_means(self, choices: NDArray[Any]) -> Floats:
        """The mean that a game collects at each step. `choices` may have a row for each game."""

    @abc.abstractmethod
    def is_best(self, choices: NDArray[Any]) -> Booleans:
        """Whether each choice had the largest mean on offer at its step."""

    @abc.abstractmethod
    def _identity(self, horizon: int) -> list[Any]:
        """Arrays and numbers that change whenever the means do."""

    def digest(self, horizon: int) -> str:
        return str(joblib.hash([repr(self.noise), self._identity(horizon)]))

    def oracle_pulls(self, horizon: int) -> Floats | None:
        """How often the oracle plays each arm, where those counts alone decide the regret."""
        return None

    def for_repetition(self, noise_key: int, horizon: int) -> Self:
        fresh = copy.deepcopy(self)
        fresh._shocks = NoiseStreams(self.noise, [noise_key]).next(horizon)[:, 0]
        for number, arm in enumerate(fresh.arms, start=1):
            arm._stream = (noise_key + number) % 2**64, horizon
        return fresh

    def draw(self, armId: int, t: int = 0) -> float:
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
        return self.means_at(np.arange(self._horizon(horizon)))

    def get_maxArm(self, horizon: int | None = None) -> Floats:
        return self.oracle_means(self._horizon(horizon))

    def lowerbound(self) -> float:
        """NaN: the host's bounds and complexity factor are for stationary arms."""
        return math.nan

    hoifactor = lowerbound

    def lowerbound_sparse(self, sparsity: int | None = None) -> float:
        return math.nan

    def lowerbound_multiplayers(self, nbPlayers: int = 1) -> tuple[float, float, float]:
        return math.nan, math.nan, math.nan

    def str_sparsity(self) -> str:
        return ""

    def reprarms(
        self, nbPlayers: int | None = None, openTag: str = "", endTag: str = "", latex: bool = True
    ) -> str:
        return literal(self.name) if latex else self.name

    def plotHistoryOfMeans(
        self, horizon: int | None = None, savefig: str | None = None, showplot: bool = True
    ) -> Any:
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
