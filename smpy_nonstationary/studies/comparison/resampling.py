"""Noise drawn from a log's own amounts, so that the games have its zeros and its heavy tails."""

from typing import Any

import numpy as np

from ...environments.noise import KernelNoise
from ...kernels.compiler import kernel
from ...kernels.generator import uniform
from ...utils.arrays import Floats

_VALUES = 2**16  # of all the arms together, which are compiled into the kernel


def resampled_noise(residuals: list[Floats]) -> KernelNoise:
    """Arm k adds to its mean a draw from `residuals[k]`, less their average."""
    size = _VALUES // len(residuals)
    values = np.array([_quantile_means(own - own.mean(), size) for own in residuals])

    @kernel
    def resampled(source: Any, mean: float, arm: int, t: int) -> float:
        return float(mean + values[arm, int(uniform(source) * size)])

    return KernelNoise(resampled)


def _quantile_means(values: Floats, size: int) -> Floats:
    """That many equally likely values with the same mean, and nearly the same law.

    >>> _quantile_means(np.array([9.0, 0, 0, 0, 1, 2]), 2)
    array([0., 4.])
    """
    totals = np.r_[0, np.sort(values).cumsum()]
    edges = np.linspace(0, len(values), size + 1)
    return np.diff(np.interp(edges, np.arange(len(totals)), totals)) / edges[1]
