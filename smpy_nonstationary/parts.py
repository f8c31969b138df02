"""Kernels for your own kernels to call. Python can call them too."""

import math

from .kernels import generator
from .kernels.compiler import kernel
from .policies.parts.bernoulli_kl import klucb_index
from .policies.parts.regression import predicted_mean, prediction_width, regress
from .utils.arrays import Record

__all__ = ["bernoulli_kl", "beta", "klucb", "predicted_mean", "prediction_width", "regress"]


@kernel
def _log_of_gamma(source: Record, shape: float) -> float:
    """Gamma(a) is Gamma(a + 1) U^(1/a). That underflows for a small a, so return its log."""
    return math.log(generator.gamma(source, shape + 1.0)) - generator.exponential(source) / shape


@kernel
def beta(source: Record, a: float, b: float) -> float:
    """Draw a number from Beta(a, b), inside a kernel.

    Parameters
    ----------
    source : record
        Holds the stream's state, which the draw advances. In a policy's kernel it is `s.head`.
    a, b : float
        Both finite and above 0.

    Returns
    -------
    float
        The draw.

    Examples
    --------
    >>> import smpy_nonstationary as sn
    >>> @sn.kernel
    ... def arm_index(s, arm):
    ...     successes = s.arms[arm].rewards
    ...     return sn.parts.beta(s.head, 0.5 + successes, 0.5 + s.arms[arm].pulls - successes)
    """
    if not (0.0 < a < math.inf and 0.0 < b < math.inf):
        raise ValueError("parts.beta needs a and b that are finite and above 0")
    if a >= 1.0 and b >= 1.0:
        return generator.beta(source, a, b)
    log_odds = _log_of_gamma(source, a) - _log_of_gamma(source, b)
    odds = math.exp(-abs(log_odds))
    return (1.0 if log_odds > 0.0 else odds) / (1.0 + odds)


@kernel
def _relative_entropy(p: float, q: float) -> float:
    if p == 0.0:
        return 0.0
    return p * math.log(p / q) if q > 0.0 else math.inf


@kernel
def bernoulli_kl(p: float, q: float) -> float:
    """The Kullback–Leibler divergence p ln(p/q) + (1 − p) ln((1 − p)/(1 − q)).

    Parameters
    ----------
    p, q : float
        The means of two Bernoulli distributions, within [0, 1].

    Returns
    -------
    float
        The divergence. It is infinite if q is 0 or 1, and p is not the same.

    Examples
    --------
    >>> round(bernoulli_kl(0.5, 0.25), 4), bernoulli_kl(0.5, 1.0)
    (0.1438, inf)
    """
    if not (0.0 <= p <= 1.0 and 0.0 <= q <= 1.0):
        raise ValueError("parts.bernoulli_kl needs p and q within [0, 1]")
    return max(_relative_entropy(p, q) + _relative_entropy(1.0 - p, 1.0 - q), 0.0)


@kernel
def klucb(mean: float, level: float) -> float:
    """The kl-UCB bound: the largest q with `bernoulli_kl(mean, q) <= level`.

    Parameters
    ----------
    mean : float
        Within [0, 1].
    level : float
        At least 0. For kl-UCB it is ln t / n, where the arm has n samples.

    Returns
    -------
    float
        The bound, from `mean` to 1.

    Examples
    --------
    >>> round(klucb(0.5, bernoulli_kl(0.5, 0.75)), 9)
    0.75
    """
    if not (0.0 <= mean <= 1.0 and level >= 0.0):
        raise ValueError("parts.klucb needs a mean within [0, 1] and a level of at least 0")
    return klucb_index(mean, level, 1.0)
