"""Estimates the variation of the means behind noisy rewards, without counting the noise."""

import math

import numpy as np

from ...utils.arrays import Floats

# In standard errors. A move counts if it exceeds the first, which allows for trying dozens of block
# lengths. Lengths are ranked by the second, so that a fluke does not beat a precise estimate.
_TO_COUNT, _TO_PREFER = 3.5, 5.0


def estimate_drift(values: Floats, stretch: int = 1) -> float:
    """Σ_t max_k |μ_k(t+1) − μ_k(t)|, or 0 if noise can explain every move.

    The noise of `values[arm, row]` must be independent between rows. A row lasts `stretch` steps.

    Cut the rows into blocks. Between each block and the next, the odd rows choose the arm that
    moves most, and its direction, and the even rows measure that move; then the halves swap.
    The noise of one half is independent of the other's choice, so it adds 0 to the expected sum.
    Long blocks miss moves and short ones drown them: the length with the
    largest lower confidence limit is used.

    >>> noise = np.random.default_rng(0).normal(0, 0.1, (2, 4000))
    >>> step = np.array([[0.0], [1.0]]) * (np.arange(4000) >= 1500)
    >>> estimate_drift(noise), round(estimate_drift(noise + step), 1)
    (0.0, 1.0)
    """
    arms, pairs = len(values), values.shape[1] // 2
    # A change that is over before each arm can be tried is noise to any policy.
    most_blocks = max(min(pairs // 2, 2 * pairs * stretch // arms), 2)
    if pairs < 4:
        return 0.0
    origin = values[:, :1]  # so that running sums lose no digits to a large offset
    odd, even = (values[:, first : 2 * pairs : 2] - origin for first in (0, 1))
    parts = odd, even, (odd - even) ** 2 / 2
    sums = [np.pad(part.cumsum(axis=1), [(0, 0), (1, 0)]) for part in parts]
    overall_variance = sums[2][:, -1:] / pairs
    rounding = 1e-9 * float(np.ptp(values))
    best, best_limit = 0.0, -math.inf
    sizes = np.geomspace(2, most_blocks, 1 + round(2 * math.log2(most_blocks)))
    for blocks in np.unique(sizes.round().astype(int)):
        edges = np.arange(blocks + 1) * pairs // blocks
        lengths = np.diff(edges)
        first, second, variance = (np.diff(total[:, edges], axis=1) / lengths for total in sums)
        # Large moves are chosen where the noise is large, so its average would flatter them.
        variance = np.maximum(variance, overall_variance) / lengths
        moved, error = np.mean(
            [_measure(first, second, variance), _measure(second, first, variance)], axis=0
        )
        limit = moved - _TO_PREFER * error
        if moved - _TO_COUNT * error > rounding and limit > best_limit:
            best, best_limit = float(moved), limit
    return best


def _measure(chooser: Floats, measured: Floats, variance: Floats) -> tuple[float, float]:
    """The sum of the chosen moves in `measured`, and its standard error."""
    moves = np.diff(chooser, axis=1)
    arms, places = np.abs(moves).argmax(axis=0), np.arange(moves.shape[1])
    signs = np.sign(moves[arms, places])
    weights = np.zeros_like(measured)
    weights[arms, places + 1] += signs
    weights[arms, places] -= signs
    return (weights * measured).sum(), np.sqrt((weights**2 * variance).sum())
