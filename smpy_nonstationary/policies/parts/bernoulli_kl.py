"""The Kullback–Leibler divergence between Bernoulli distributions, and the kl-UCB index."""

import math

from ...kernels.compiler import kernel

# Gauss's quadrature on [0, 1], for the weight x.
_NODES = (6 - math.sqrt(6)) / 10, (6 + math.sqrt(6)) / 10
_WEIGHTS = (9 - math.sqrt(6)) / 36, (9 + math.sqrt(6)) / 36


@kernel
def entropy(p: float) -> float:
    if p <= 0.0 or p >= 1.0:
        return 0.0
    return -p * math.log(p) - (1.0 - p) * math.log1p(-p)


@kernel
def klucb_index(mean: float, budget: float, count: float) -> float:
    """The largest q with kl(mean, q) ≤ budget / count.

    It uses Newton's method in y = −ln(1 − q). There kl is convex and nearly linear, so the method
    goes from an upper bound to the root in three or four iterations.
    """
    if count <= 0.0:
        return math.inf
    level = budget / count
    if mean >= 1.0 or level > 50.0:
        return 1.0
    if level <= 0.0:
        return mean
    target = level + entropy(mean)  # kl = (1 − mean) y − mean ln q − entropy
    y = target / (1.0 - mean)
    # kl is at least 2(q − mean)², and at least (q − mean)² / (2q).
    above = mean + min(math.sqrt(level / 2.0), level + math.sqrt(level * (level + 2.0 * mean)))
    if above < 1.0:
        y = min(y, -math.log1p(-above))
    for _ in range(50):
        q = -math.expm1(-y)
        step = ((1.0 - mean) * y - mean * math.log(q) - target) * q / (q - mean)
        if not step > 0.0:
            return q
        y -= step
        if step < 1e-6 * (q - mean):  # the next one would be below 1e-12
            break
    return -math.expm1(-y)


@kernel
def klucb_is_below(mean: float, level: float, q: float) -> bool:
    """True only if the kl-UCB index is below q. It needs no logarithm, and misses few cases.

    kl is the integral of (x − mean) / (x (1 − x)) from the mean to q. Gauss's two-point rule for
    the weight x − mean falls short of it, as 1 / (x (1 − x)) has a positive fourth derivative.
    """
    gap = max(q - mean, 0.0)
    near, far = mean + _NODES[0] * gap, mean + _NODES[1] * gap
    near, far = near * (1.0 - near), far * (1.0 - far)
    return gap * gap * (_WEIGHTS[0] * far + _WEIGHTS[1] * near) > abs(level * near * far)


@kernel
def klucb_bracket(mean: float, level: float, guess: float) -> tuple[float, float]:
    """Bounds on the largest q with kl(mean, q) ≤ level, from one value of kl.

    Any `guess` will do, and the gap between the bounds is of the order of its squared error. As kl
    is convex in q, its tangent at the guess reaches the level above the root. A line from the same
    point, with the slope that kl has on the far side of the root, reaches it below.
    """
    if mean >= 1.0 or level > 50.0:
        return 1.0, math.inf  # an arm with no sample has an infinite level, and index
    if mean > 1.0 - 1e-5 or level < 1e-12:
        return 0.0, 1.0  # rounding errors would make tighter bounds unsafe
    q = guess
    if not mean + 1e-6 < q < 1.0 - 1e-12:  # nearer to the mean, rounding would swamp the slope
        width = math.sqrt(2.0 * level * mean * (1.0 - mean)) + level * (1.0 - mean)
        q = mean + min(max(width, 1e-6), 0.9 * (1.0 - mean))
    kl = (1.0 - mean) * math.log((1.0 - mean) / (1.0 - q)) + mean * math.log(max(mean, 1e-300) / q)
    high = min(q - (kl - level) * q * (1.0 - q) / (q - mean), 1.0)
    far = high if kl <= level else mean + (q - mean) * level / kl  # the chord from the mean
    low = q - (kl - level) * far * (1.0 - far) / (far - mean)
    return max(low, min(far, q)), high
