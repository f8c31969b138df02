"""A random generator small enough to live in a kernel's state: SplitMix64 and its samplers.

`source` is any record with a uint64 field `rng`. NumPy's Generator costs more to pass to a
compiled function than hundreds of steps of a policy.
"""

import math
from typing import Any

import numpy as np

from ..utils.arrays import Floats
from .compiler import kernel

SOURCE = np.dtype((np.record, [("rng", np.uint64)]))
_INCREMENT = np.uint64(0x9E3779B97F4A7C15)
_MULTIPLIERS = np.uint64(0xBF58476D1CE4E5B9), np.uint64(0x94D049BB133111EB)
_UNIT = 2.0**-53


@kernel
def scramble(bits: Any) -> Any:
    """A bijection on uint64 whose outputs look independent. It also takes arrays."""
    bits = (bits ^ (bits >> np.uint64(30))) * _MULTIPLIERS[0]
    bits = (bits ^ (bits >> np.uint64(27))) * _MULTIPLIERS[1]
    return bits ^ (bits >> np.uint64(31))


@kernel
def _next_bits(source: Any) -> Any:
    source.rng += _INCREMENT
    return scramble(source.rng)


@kernel
def uniform(source: Any) -> float:
    """Draw a number uniformly from [0, 1), inside a kernel.

    It comes from the policy's own stream, which the seed decides. No seed reaches `np.random` in a
    kernel.

    Parameters
    ----------
    source : record
        Holds the stream's state, which the draw advances. In a policy's kernel it is `s.head`.

    Returns
    -------
    float
        The draw.

    Examples
    --------
    >>> import numpy as np
    >>> import smpy_nonstationary as sn
    >>> @sn.kernel
    ... def explores(s, epsilon):
    ...     return sn.uniform(s.head) < epsilon

    Outside compiled code, NumPy must be told that the generator overflows on purpose.

    >>> state = sn.DTS(2, seed=0).state
    >>> s = state._replace(head=state.head[0])  # as a kernel sees it
    >>> with np.errstate(over="ignore"):
    ...     round(sum(explores(s, 0.2) for _ in range(1000)) / 1000, 1)
    0.2
    """
    return float(np.int64(_next_bits(source) >> np.uint64(11))) * _UNIT


@kernel
def exponential(source: Any) -> float:
    return -math.log(1.0 - uniform(source))


def _ziggurat(layers: int, tail_start: float) -> tuple[Floats, Floats]:
    """Right edges and heights of rectangles of equal area that cover exp(-x²/2)."""
    height = math.exp(-(tail_start**2) / 2)
    area = tail_start * height + math.sqrt(math.pi / 2) * math.erfc(tail_start / math.sqrt(2))
    edges = [area / height, tail_start]
    while len(edges) < layers:
        height += area / edges[-1]
        edges.append(math.sqrt(-2 * math.log(height)))
    right = np.array([*edges, 0.0])
    return right, np.exp(-(right**2) / 2)


_TAIL_START = 3.6541528853610088  # makes 256 layers close at the top
_EDGES, _HEIGHTS = _ziggurat(256, _TAIL_START)


@kernel
def normal(source: Any) -> float:
    """Draw a standard normal number, inside a kernel.

    It comes from the same stream as `uniform`, by Marsaglia and Tsang's ziggurat.

    Parameters
    ----------
    source : record
        Holds the stream's state, which the draw advances. In a policy's kernel it is `s.head`.

    Returns
    -------
    float
        The draw.

    Examples
    --------
    >>> import numpy as np
    >>> import smpy_nonstationary as sn
    >>> @sn.kernel
    ... def perturbed(s, mean):
    ...     return mean + 0.1 * sn.normal(s.head)

    Outside compiled code, NumPy must be told that the generator overflows on purpose.

    >>> state = sn.DTS(2, seed=0).state
    >>> s = state._replace(head=state.head[0])  # as a kernel sees it
    >>> with np.errstate(over="ignore"):
    ...     round(sum(perturbed(s, 0.5) for _ in range(1000)) / 1000, 1)
    0.5
    """
    while True:
        bits = _next_bits(source)
        layer = bits & np.uint64(255)
        above = layer + np.uint64(1)
        x = (float(np.int64(bits >> np.uint64(11))) * (2.0 * _UNIT) - 1.0) * _EDGES[layer]
        if abs(x) < _EDGES[above]:
            return float(x)
        if layer == 0:
            while True:
                beyond = exponential(source) / _TAIL_START
                if 2.0 * exponential(source) > beyond * beyond:
                    return math.copysign(_TAIL_START + beyond, x)
        height = _HEIGHTS[layer] + uniform(source) * (_HEIGHTS[above] - _HEIGHTS[layer])
        if height < math.exp(-0.5 * x * x):
            return float(x)


@kernel
def gamma(source: Any, shape: float) -> float:
    """Gamma(shape, 1) for shape >= 1, by Marsaglia and Tsang's squeeze."""
    d = shape - 1.0 / 3.0
    c = 1.0 / math.sqrt(9.0 * d)
    while True:
        x = normal(source)
        root = 1.0 + c * x
        if root > 0.0:
            v, u, square = root * root * root, uniform(source), x * x
            # The first test implies the second, and spares its logarithms nearly always.
            if u < 1.0 - 0.0331 * square * square:
                return d * v
            if u == 0.0 or math.log(u) < 0.5 * square + d * (1.0 - v + math.log(v)):
                return d * v


@kernel
def beta(source: Any, a: float, b: float) -> float:
    """Beta(a, b) for a, b >= 1."""
    first = gamma(source, a)
    return first / (first + gamma(source, b))
