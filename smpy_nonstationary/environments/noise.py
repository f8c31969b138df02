"""How a reward scatters around its mean. Rewards are never clipped."""

import abc
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from ..host.bindings import bindings_of, warn_if_rebound
from ..kernels.callbacks import Callback, reward_drawn
from ..kernels.checked import gist_of
from ..kernels.compiler import bind, entry_point, is_kernel, is_ours, kernel
from ..kernels.generator import SOURCE, exponential, gamma, normal, uniform
from ..kernels.streams import fresh_key, key_of_seed
from ..utils.arguments import finite_array, number, refusal
from ..utils.arrays import Floats, Keys, Record, Records
from .rewards import RewardRule

shock: Any = None  # a noise's kernel takes this name in `_fill`


def _fill(sources: Records, parameters: tuple[float, ...], shocks: Floats) -> None:
    for step in range(len(shocks)):
        for lane in range(len(sources)):
            shocks[step, lane] = shock(sources[lane], parameters)


class NoiseStreams:
    """The shocks of several repetitions, one step after another."""

    def __init__(self, noise: "Noise", keys: Keys | list[int]) -> None:
        self._sources = np.array(keys, dtype=np.uint64).view(SOURCE)
        fill = entry_point(_fill, shock=noise.shock)
        self._fill = bind(
            fill, (self._sources, tuple(map(float, noise.parameters))), np.empty((1, 1))
        )

    def next(self, steps: int) -> Floats:
        """Shape (steps, repetitions). The shocks do not depend on how the steps are grouped."""
        shocks = np.empty((steps, len(self._sources)))
        self._fill(shocks)
        return shocks


class Noise(abc.ABC):
    """The base class of noise that is added to the mean, whichever arm is played.

    A subclass defines the static kernel `shock`, and the property `parameters` if it has any. The
    shock must average 0. For rewards that depend on the mean, the arm or the step in another way,
    use `KernelNoise`. Games never call `sample`, so an environment refuses a noise that overrides
    it.

    Attributes
    ----------
    is_coin : bool
        Set it to True for rewards of 0 and 1: the reward is then 1 if the shock is below the mean.

    Examples
    --------
    >>> import smpy_nonstationary as sn
    >>> class UniformNoise(sn.Noise):
    ...     def __init__(self, width):
    ...         self.width = width
    ...     @property
    ...     def parameters(self):
    ...         return (self.width,)
    ...     @staticmethod
    ...     @sn.kernel
    ...     def shock(source, parameters):
    ...         return parameters[0] * (sn.uniform(source) - 0.5)
    >>> rewards = UniformNoise(2.0).sample([5.0] * 1000, seed=0)
    >>> round(float(rewards.min())), round(float(rewards.max()))
    (4, 6)
    """

    is_coin: ClassVar[bool] = False

    @staticmethod
    @abc.abstractmethod
    def shock(source: Record, parameters: tuple[float, ...]) -> float:
        """The kernel that draws one step's randomness, which is the same for all the arms.

        Parameters
        ----------
        source : record
            Holds the state of the random stream, for `uniform` and `normal`.
        parameters : tuple of float
            The noise's `parameters`.

        Returns
        -------
        float
            What is added to the mean. For Bernoulli noise it is a uniform draw instead, and the
            reward is 1 if it is below the mean.
        """

    @property
    def variance(self) -> float | Floats:
        """The variance of a reward around its mean. It is NaN unless a subclass defines it."""
        return math.nan

    @property
    def parameters(self) -> tuple[float, ...]:
        """The numbers that `shock` is given."""
        return 0.0, 0.0

    def sample(self, means: ArrayLike, seed: int | None = None) -> Floats:
        """Draw one reward for each of the means.

        Parameters
        ----------
        means : float or array_like
            The rewards' means. Noise that depends on the arm or the step takes a table of them
            as (arms, steps), and any others as those of arm 0 at step 0.
        seed : int, optional
            Makes the draws repeatable. With no seed, they follow `np.random`.

        Returns
        -------
        ndarray
            The rewards, in the shape of `means`. They are never clipped.
        """
        key = fresh_key() if seed is None else key_of_seed(seed)
        if np.ma.is_masked(means):
            raise refusal("means", means, "free of masked entries")
        shocks = NoiseStreams(self, [key]).next(np.size(means)).reshape(np.shape(means))
        rule = rule_of(self)
        if shocks.ndim != 2:
            if rule.scales is not None:
                raise refusal("means", means, "a table (arms, steps), since sigma varies")
            return rule.rewards(means, shocks, 0, 0)
        arms, steps = np.arange(len(shocks))[:, None], np.arange(len(shocks.T))
        check_covers(self, arms.size, steps.size)
        return rule.rewards(means, shocks, arms, steps)

    def __repr__(self) -> str:
        return f"{type(self).__name__}()"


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
    def shock(source: Record, parameters: tuple[float, ...]) -> float:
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
    def shock(source: Record, parameters: tuple[float, ...]) -> float:
        return uniform(source)


@dataclass(frozen=True, eq=False, repr=False)
class GaussianNoise(Noise):
    """Normal noise, added to the mean.

    Parameters
    ----------
    sigma : float, or array_like of shape (nbArms,) or (nbArms, horizon)
        The standard deviation, 0 or more: one for all, one for each arm, or one for each arm at
        each step.

    Examples
    --------
    >>> import smpy_nonstationary as sn
    >>> rewards = sn.GaussianNoise(0.5).sample([2.0] * 10_000, seed=0)
    >>> round(float(rewards.mean()), 1), round(float(rewards.std()), 1)
    (2.0, 0.5)
    """

    sigma: float | ArrayLike

    def __post_init__(self) -> None:
        if not np.iterable(self.sigma):
            number("sigma", self.sigma, at_least=0)
            return
        is_table = any(map(np.iterable, self.sigma))
        sigma = finite_array("sigma", self.sigma, 1 + is_table, "(nbArms,) or (nbArms, horizon)")
        number("each sigma", sigma.min(), at_least=0)
        sigma.flags.writeable = False
        object.__setattr__(self, "sigma", sigma)

    @property
    def variance(self) -> float | Floats:
        return self.sigma**2  # type: ignore[operator, return-value]

    @property
    def parameters(self) -> tuple[float, float]:
        return 1.0 if np.ndim(self.sigma) else float(self.sigma), 0.0  # type: ignore[arg-type]

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and np.array_equal(self.sigma, other.sigma)

    def __hash__(self) -> int:
        return hash(np.asarray(self.sigma, dtype=float).tobytes())

    def __repr__(self) -> str:
        sigma = np.asarray(self.sigma)
        shown = repr(self.sigma) if not sigma.ndim else str(sigma.tolist())
        if sigma.ndim == 2 or sigma.size > 6:
            shown = f"{sigma.min():.3g} to {sigma.max():.3g}"
        return f"{type(self).__name__}(sigma={shown})"

    @staticmethod
    @kernel
    def shock(source: Record, parameters: tuple[float, ...]) -> float:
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
    def shock(source: Record, parameters: tuple[float, ...]) -> float:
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
    def shock(source: Record, parameters: tuple[float, ...]) -> float:
        half = parameters[0] / 2.0
        # Gamma(a) is Gamma(a + 1) · U^(1/a), which also covers a < 1.
        spread = gamma(source, half + 1.0) * math.exp(-exponential(source) / half)
        return parameters[1] * normal(source) * math.sqrt(half / spread)


@dataclass(frozen=True, repr=False)
class KernelNoise(Noise):
    """Rewards of any law, drawn by a kernel of yours, at the engine's speed.

    Each step has a random stream of its own, so its draws do not depend on the policy. Before a
    run, the rewards are checked to average to the means.

    Parameters
    ----------
    draw : kernel
        `draw(source, mean, arm, t)` returns the reward of that arm at step t, from 0. It takes its
        randomness from `uniform(source)` and `normal(source)`, and its expectation must be `mean`.

    Examples
    --------
    >>> import math
    >>> import smpy_nonstationary as sn
    >>> @sn.kernel
    ... def exponential(source, mean, arm, t):
    ...     return -mean * math.log(1.0 - sn.uniform(source))
    >>> rewards = sn.KernelNoise(exponential).sample([3.0] * 10_000, seed=0)
    >>> round(float(rewards.mean())), bool(rewards.min() > 0)
    (3, True)
    """

    draw: Callable[[Record, float, int, int], float]

    def __post_init__(self) -> None:
        if not is_kernel(self.draw):
            raise refusal("draw", self.draw, "a function (source, mean, arm, t) marked @kernel")
        vars(self)["_bindings"] = bindings_of([self.draw])
        rule_of(self)

    @staticmethod
    @kernel
    def shock(source: Record, parameters: tuple[float, ...]) -> float:
        return uniform(source)  # it seeds the step's stream

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.draw.__name__})"


def rule_of(noise: Noise) -> RewardRule:
    if isinstance(noise, KernelNoise):
        warn_if_rebound(vars(noise).get("_bindings", ()))
        try:
            return RewardRule(False, draw=Callback(reward_drawn, noise.draw))
        except Exception as error:
            raise ValueError(
                f"{noise!r} does not compile as draw(source, mean, arm, t): {gist_of(error)}"
            ) from error
    if isinstance(noise, GaussianNoise) and isinstance(noise.sigma, np.ndarray):
        return RewardRule(noise.is_coin, noise.sigma.reshape(len(noise.sigma), -1))
    return RewardRule(noise.is_coin)


def is_users(noise: Noise) -> bool:
    """Whether a user's code draws the rewards."""
    return isinstance(noise, KernelNoise) or type(noise).__module__ != __name__


def check_noise(noise: object) -> Noise:
    if not isinstance(noise, Noise):
        raise refusal("noise", noise, "a noise such as BernoulliNoise() or GaussianNoise(1.0)")
    has_draw = hasattr(noise, "draw") and not isinstance(noise, KernelNoise)
    has_draw |= isinstance(noise, KernelNoise) and hasattr(type(noise), "draw")
    if has_draw or not is_ours(noise.sample):
        raise ValueError(
            f"{type(noise).__name__} has its own {'draw' if has_draw else 'sample'}, which no game "
            "would call. Write the rewards as a kernel, and give that to KernelNoise"
        )
    if not is_kernel(noise.shock):
        raise refusal(
            f"{type(noise).__name__}.shock", noise.shock, "a static method marked @kernel"
        )
    return noise


def check_covers(noise: Noise, nbArms: int, steps: int) -> None:
    """A σ that varies must have a value for each arm and step."""
    shape = np.shape(noise.sigma) if isinstance(noise, GaussianNoise) else ()
    if shape and (shape[0] != nbArms or (len(shape) == 2 and shape[1] < steps)):
        raise ValueError(
            f"sigma must have a value for each of the {nbArms} arms, or a row for each that covers "
            f"the game, not the shape {shape}"
        )


def check_probability(noise: Noise, mean: float, place: str) -> None:
    if noise.is_coin and not 0 <= mean <= 1:
        raise refusal(place, mean, "within [0, 1] under BernoulliNoise")
