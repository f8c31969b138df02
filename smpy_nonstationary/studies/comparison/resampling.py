"""Noise drawn from a log's own amounts, so that the games have its zeros and its heavy tails."""

from typing import Any

import numpy as np

from ...environments.noise import KernelNoise
from ...kernels.compiler import kernel
from ...kernels.generator import uniform
from ...utils.arrays import Floats, Integers

_MOST_VALUES = 2**16  # of all the pools together, which are compiled into the kernel
_LEAST_VALUES = 64


def resampled_noise(pools: list[Floats], pool_of: Integers, starts: Integers) -> KernelNoise:
    """From step `starts[j]`, arm k adds a draw from `pools[pool_of[k, j]]`, less its mean."""
    most = max(_MOST_VALUES // len(pools), _LEAST_VALUES)
    thinned = [_quantile_means(pool - pool.mean(), most) for pool in pools]
    values, sizes = np.concatenate(thinned), np.array(list(map(len, thinned)))
    firsts = sizes.cumsum() - sizes

    @kernel
    def resampled(source: Any, mean: float, arm: int, t: int) -> float:
        low, high = 0, len(starts)
        while high - low > 1:
            middle = (low + high) // 2
            low, high = (middle, high) if starts[middle] <= t else (low, middle)
        pool = pool_of[arm, low]
        return float(mean + values[firsts[pool] + int(uniform(source) * sizes[pool])])

    return KernelNoise(resampled)


def _quantile_means(values: Floats, most: int) -> Floats:
    """At most `most` equally likely values with the same mean, and nearly the same law.

    >>> _quantile_means(np.array([9.0, 0, 0, 0, 1, 2]), 2)
    array([0., 4.])
    """
    if len(values) <= most:
        return np.sort(values)
    totals = np.r_[0, np.sort(values).cumsum()]
    edges = np.linspace(0, len(values), most + 1)
    return np.diff(np.interp(edges, np.arange(len(totals)), totals)) / edges[1]
