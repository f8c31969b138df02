"""How a reward scatters around its mean. Rewards are never clipped."""

import abc
import math
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from ..kernels.compiler import bind, entry_point, kernel
from ..kernels.generator import exponential, gamma, normal, uniform
from ..kernels.streams import fresh_key, key_of_seed
from ..utils.arguments import number, refusal
from ..utils.arrays import Floats, Keys

_SOURCE = np.dtype((np.record, [("rng", np.uint64)]))

shock: Any = None  # a noise's kernel takes this name in `_fill`


def _fill(sources: Any, parameters: Any, shocks: Any) -> None:
    for step in range(len(shocks)):
        for lane in range(len(sources)):
            shocks[step, lane] = shock(sources[lane], parameters)


@kernel
def reward_of(mean: Any, shock: Any, is_coin: bool) -> Any:
    """One shock serves whichever arm is played, so all policies meet the same noise."""
    return 1.0 * (shock < mean) if is_coin else mean + shock


class NoiseStreams:
    """The shocks of several repetitions, one step after another."""

    def __init__(self, noise: "Noise", keys: Keys | list[int]) -> None:
        self._sources = np.array(keys, dtype=np.uint64).view(_SOURCE)
        fill = entry_point(_fill, shock=noise.shock)
        self._fill = bind(fill, (self._sources, noise.parameters), np.empty((1, 1)))

    def next(self, steps: int) -> Floats:
        """Shape (steps, repetitions). The shocks do not depend on how the steps are grouped."""
        shocks = np.empty((steps, len(self._sources)))
        self._fill(shocks)
        return shocks


class Noise(abc.ABC):
    #: A coin's shock is uniform and is compared with the mean; any other is added to it.
    is_coin: ClassVar[bool] = False

    @staticmethod
    @abc.abstractmethod
    def shock(source: Any, parameters: Any) -> float:
        """The kernel that draws one step's randomness, which serves whichever arm is played.

        Parameters
        ----------
        source : record
            Holds the state of the random stream, for `uniform` and `normal`.
        parameters : tuple of two floats
            The noise's `parameters`.

        Returns
        -------
        float
            What is added to the mean. For Bernoulli noise it is a uniform draw instead, and the
            reward is 1 if it is below the mean.
        """

    @property
    @abc.abstractmethod
    def variance(self) -> float:
        """The variance of a reward around its mean."""

    @property
    def parameters(self) -> tuple[float, float]:
        """The two numbers that `shock` is given. One that is not needed is 0."""
        return 0.0, 0.0

    def sample(self, means: ArrayLike, seed: int | None = None) -> Floats:
        """Draw one reward for each of the means.

        Parameters
        ----------
        means : float or array_like
            The rewards' means.
        seed : int, optional
            Makes the draws repeatable. With no seed, they follow `np.random`.

        Returns
        -------
        ndarray
            The rewards, in the shape of `means`. They are never clipped.
        """
        key = fresh_key() if seed is None else key_of_seed(seed)
        shocks = NoiseStreams(self, [key]).next(np.size(means)).reshape(np.shape(means))
        return reward_of(np.asarray(means), shocks, self.is_coin)


@dataclass(frozen=True)
class NoNoise(Noise):
    """No noise: the reward is the mean itself, as when recorded rewards are replayed.

    Examples
    --------
    >>> import smpy_nonstationary as sn
    >>> sn.NoNoise().sample([0.2, 0.7])
    array([0.2, 0.7])
    """

    @property
    def variance(self) -> float:
        return 0.0

    @staticmethod
    @kernel
    def shock(source: Any, parameters: Any) -> float:
        return 0.0


@dataclass(frozen=True)
class BernoulliNoise(Noise):
    """The reward is 1 with the mean as its probability, and 0 otherwise.

    An environment with this noise refuses means outside [0, 1].

    Examples
    --------
    >>> import numpy as np
    >>> import smpy_nonstationary as sn
    >>> rewards = sn.BernoulliNoise().sample([0.3] * 10_000, seed=0)
    >>> np.unique(rewards), round(float(rewards.mean()), 1)
    (array([0., 1.]), 0.3)
    """

    is_coin = True

    @property
    def variance(self) -> float:
        """The largest that the variance can be: ¼, at a mean of ½."""
        return 0.25

    @staticmethod
    @kernel
    def shock(source: Any, parameters: Any) -> float:
        return uniform(source)


@dataclass(frozen=True)
class GaussianNoise(Noise):
    """Normal noise, added to the mean.

    Parameters
    ----------
    sigma : float
        The standard deviation, 0 or more.

    Examples
    --------
    >>> import smpy_nonstationary as sn
    >>> rewards = sn.GaussianNoise(0.5).sample([2.0] * 10_000, seed=0)
    >>> round(float(rewards.mean()), 1), round(float(rewards.std()), 1)
    (2.0, 0.5)
    """

    sigma: float

    def __post_init__(self) -> None:
        number("sigma", self.sigma, at_least=0)

    @property
    def variance(self) -> float:
        return self.sigma**2

    @property
    def parameters(self) -> tuple[float, float]:
        return float(self.sigma), 0.0

    @staticmethod
    @kernel
    def shock(source: Any, parameters: Any) -> float:
        return parameters[0] * normal(source)


@dataclass(frozen=True)
class ParetoNoise(Noise):
    """Heavy-tailed noise from a two-sided generalised Pareto law, added to the mean.

    Its density is `(1 + ξ|x|/σ)^(−1/ξ − 1) / (2σ)`. Its variance is 2σ² / ((1 − ξ)(1 − 2ξ)) for ξ <
    ½, and infinite otherwise.

    Parameters
    ----------
    shape : float
        ξ, below 1 so that the mean exists. The larger it is, the heavier the tails.
    scale : float
        σ, above 0.

    Examples
    --------
    >>> import smpy_nonstationary as sn
    >>> round(sn.ParetoNoise(0.4, 0.23).variance, 4), sn.ParetoNoise(0.5, 1.0).variance
    (0.8817, inf)
    """

    shape: float
    scale: float

    def __post_init__(self) -> None:
        if number("shape", self.shape) >= 1:
            raise refusal("shape", self.shape, "below 1, or the noise has no finite mean")
        number("scale", self.scale, above=0)

    @property
    def variance(self) -> float:
        if self.shape >= 0.5:
            return math.inf
        return 2 * self.scale**2 / ((1 - self.shape) * (1 - 2 * self.shape))

    @property
    def parameters(self) -> tuple[float, float]:
        return float(self.shape), float(self.scale)

    @staticmethod
    @kernel
    def shock(source: Any, parameters: Any) -> float:
        shape, scale = parameters
        size = exponential(source)
        if abs(shape) > 1e-3:  # exp is twice as fast as expm1, and here precise enough
            size = (math.exp(shape * size) - 1.0) / shape
        elif shape != 0.0:
            size = math.expm1(shape * size) / shape
        return math.copysign(scale * size, uniform(source) - 0.5)


@dataclass(frozen=True)
class StudentNoise(Noise):
    """Heavy-tailed noise from Student's t law, added to the mean.

    Its variance is scale² · df / (df − 2) for df > 2, and infinite otherwise.

    Parameters
    ----------
    df : float
        The degrees of freedom, above 1 so that the mean exists. The fewer they are, the heavier the
        tails.
    scale : float, default 1.0
        The factor, above 0, that multiplies each draw.

    Examples
    --------
    >>> import smpy_nonstationary as sn
    >>> sn.StudentNoise(3, 0.5).variance
    0.75
    """

    df: float
    scale: float = 1.0

    def __post_init__(self) -> None:
        if number("df", self.df) <= 1:
            raise refusal("df", self.df, "above 1, or the noise has no finite mean")
        number("scale", self.scale, above=0)

    @property
    def variance(self) -> float:
        return self.scale**2 * self.df / (self.df - 2) if self.df > 2 else math.inf

    @property
    def parameters(self) -> tuple[float, float]:
        return float(self.df), float(self.scale)

    @staticmethod
    @kernel
    def shock(source: Any, parameters: Any) -> float:
        half = parameters[0] / 2.0
        # Gamma(a) is Gamma(a + 1) · U^(1/a), which also covers a < 1.
        spread = gamma(source, half + 1.0) * math.exp(-exponential(source) / half)
        return parameters[1] * normal(source) * math.sqrt(half / spread)
