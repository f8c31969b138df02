"""Each test for a change, from its definition. `x` is the list of one arm's samples."""

import itertools
import math

from .abrupt import kl


def halves(x, window, threshold):
    half = window // 2
    return len(x) >= window and abs(sum(x[-half:]) - sum(x[-window:-half])) > threshold


def cusum(x, warmup, epsilon, threshold):
    """The recursion's value is the largest sum over the latest samples."""
    reference, latest_first = sum(x[:warmup]) / warmup, x[warmup:][::-1]
    return any(
        total > threshold
        for sign in (1, -1)
        for total in itertools.accumulate(sign * (y - reference) - epsilon for y in latest_first)
    )


def _means_around(x, splits):
    sums = [0, *itertools.accumulate(x)]
    return [(s, sums[s] / s, min((sums[-1] - sums[s]) / (len(x) - s), 1)) for s in splits]


def glr(x, delta, spacing):
    n, mean = len(x), sum(x) / len(x)
    return any(
        s * kl(before, mean) + (n - s) * kl(after, mean) > math.log(n**1.5 / delta)
        for s, before, after in _means_around(x, range(spacing, n, spacing))
    )


def gaussian_glr(x, delta, spacing, sigma):
    n, mean = len(x), sum(x) / len(x)
    parts = ((s, sum(x[:s]) / s, sum(x[s:]) / (n - s)) for s in range(spacing, n, spacing))
    return any(
        (s * (before - mean) ** 2 + (n - s) * (after - mean) ** 2) / (2 * sigma**2)
        > math.log(n**1.5 / delta)
        for s, before, after in parts
    )


def adwin(x, delta):
    n, level = len(x), math.log(1 / delta)
    return n > 10 and any(
        abs(before - after) > math.sqrt(level / (2 * s)) + math.sqrt(level / (2 * (n - s)))
        for s, before, after in _means_around(x, range(2, n - 1, 3))
    )
