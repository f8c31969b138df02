"""The standard suite: named problems, each from a seeded generator."""

import functools
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from ...environments.mean_path import MeanPath
from ...environments.noise import BernoulliNoise, GaussianNoise, Noise, ParetoNoise
from ...environments.paths import (
    brownian_means,
    lower_bound_means,
    piecewise_means,
    sinusoidal_means,
)
from ...environments.random import RandomMAB
from ...environments.restless import RestlessMAB
from ...utils.arrays import Floats
from . import families

#: From a horizon and a seed to the means.
Generator = Callable[[int, int], MeanPath | Floats]


@dataclass(frozen=True)
class SuiteProblem:
    name: str
    horizon: int
    means: Generator
    noise: Noise = field(default_factory=BernoulliNoise)
    #: Whether each game has an environment of its own.
    is_random: bool = False
    is_stationary: bool = False
    #: Whether its shape is drawn too, so that no policy can be tuned to know it.
    is_family: bool = False

    @property
    def is_bounded(self) -> bool:
        return self.noise.is_coin

    def instance(self, seed: int) -> RestlessMAB:
        return RestlessMAB(self.means(self.horizon, seed), self.noise, name=self.name)

    def environment(self) -> RestlessMAB | RandomMAB:
        if not self.is_random:
            return self.instance(0)
        return RandomMAB(lambda rng: self.instance(int(rng.integers(2**63))), self.name)


def _source(seed: int) -> np.random.RandomState:
    """RandomState's streams are frozen, so a problem stays the same across NumPy versions."""
    return np.random.RandomState(np.random.MT19937(seed))


def _sinusoid(nbArms: int, **shape: float) -> Generator:
    return lambda horizon, seed: sinusoidal_means(nbArms, horizon, **shape)


def _equal_segments(*levels: tuple[float, ...]) -> Generator:
    def means(horizon: int, seed: int) -> MeanPath:
        starts = [horizon * segment // len(levels) for segment in range(len(levels))]
        return piecewise_means(levels, starts, horizon)

    return means


def _brownian(horizon: int, seed: int) -> MeanPath:
    return brownian_means(3, horizon, seed=seed)


def _lower_bound(horizon: int, seed: int) -> MeanPath:
    return lower_bound_means(3, horizon, variation_budget=3, seed=seed)


def _starts(source: np.random.RandomState, horizon: int, breakpoints: int) -> list[int]:
    """Uniform breakpoints, given that every segment lasts a twentieth of the horizon or more."""
    shortest = horizon // 20
    slack = np.sort(source.randint(horizon - (breakpoints + 1) * shortest + 1, size=breakpoints))
    return [0, *(slack + shortest * np.arange(1, breakpoints + 1)).tolist()]


def _published_random(horizon: int, seed: int) -> MeanPath:
    """The random problems of Besson, Kaufmann, Maillard & Seznec (JMLR 2022)."""
    source, nbArms, breakpoints = _source(seed), 5, 6
    levels = [source.uniform(size=nbArms)]
    for _ in range(breakpoints):
        moves = source.choice([-1, 0, 0, 1], nbArms) * source.uniform(0.05, 0.3, nbArms)
        leaves = np.abs(levels[-1] + moves - 0.5) > 0.5
        levels.append(levels[-1] + np.where(leaves, -moves, moves))
    return piecewise_means(levels, _starts(source, horizon, breakpoints), horizon)


def _redrawn(nbArms: int, breakpoints: int, horizon: int, seed: int) -> MeanPath:
    """At each breakpoint, every mean is drawn afresh."""
    source = _source(seed)
    levels = source.uniform(0.1, 0.9, (breakpoints + 1, nbArms))
    return piecewise_means(levels, _starts(source, horizon, breakpoints), horizon)


def _family(
    name: str, draw: Callable[[families.Source, int, int], Floats], nbArms: int, horizon: int
) -> SuiteProblem:
    def means(steps: int, seed: int) -> Floats:
        return draw(_source(seed), nbArms, steps)

    return SuiteProblem(name, horizon, means, is_random=True, is_family=True)


# Problem 1 of Besson, Kaufmann, Maillard & Seznec.
_ABRUPT = ((0.9, 0.5, 0.3), (0.9, 0.2, 0.3), (0.1, 0.2, 0.3), (0.1, 0.7, 0.3), (0.1, 0.7, 0.5))

SUITE = (
    _family("reverting", families.reverting, 5, 20_000),
    _family("waves", families.waves, 4, 20_000),
    _family("own jumps", families.own_jumps, 6, 20_000),
    _family("outages", families.outages, 4, 20_000),
    _family("clicks", families.clicks, 5, 60_000),
    _family("walks", families.walks, 5, 20_000),
    _family("trends", families.trends, 5, 20_000),
    _family("shared cycle", families.shared_cycle, 4, 20_000),
    SuiteProblem("slow drift", 20_000, _sinusoid(3, cycles=1)),
    SuiteProblem("sinusoid", 5000, _sinusoid(3)),
    SuiteProblem("fast drift", 5000, _sinusoid(3, cycles=12)),
    SuiteProblem("Brownian", 5000, _brownian, is_random=True),
    SuiteProblem("abrupt", 5000, _equal_segments(*_ABRUPT)),
    SuiteProblem("random", 20_000, _published_random, is_random=True),
    SuiteProblem("unseen rise", 10_000, _equal_segments((0.5, 0.3, 0.2), (0.5, 0.3, 0.8))),
    SuiteProblem("lower bound", 5000, _lower_bound, is_random=True),
    SuiteProblem("rare rewards", 20_000, _sinusoid(3, offset=0.05, amplitude=0.04)),
    SuiteProblem("Gaussian", 10_000, functools.partial(_redrawn, 4, 4), GaussianNoise(0.5), True),
    SuiteProblem("heavy tails", 5000, _sinusoid(3, offset=0.0), ParetoNoise(0.4, 0.23)),
    SuiteProblem("many arms", 10_000, functools.partial(_redrawn, 20, 3), is_random=True),
    SuiteProblem("short horizon", 500, _sinusoid(3, cycles=1)),
    SuiteProblem("long horizon", 100_000, functools.partial(_redrawn, 3, 9), is_random=True),
    SuiteProblem(
        "stationary, close", 10_000, _equal_segments((0.5, 0.45, 0.4)), is_stationary=True
    ),
    SuiteProblem("stationary, apart", 10_000, _equal_segments((0.8, 0.5, 0.2)), is_stationary=True),
)
