"""The guarantees of FEWA and EFF-FEWA on rotting arms, from the appendix of Seznec et al."""

import math

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import zeta

from ..utils.arguments import integer, number
from .means import greedy_oracle

_DOUBLING = math.sqrt(2) / (math.sqrt(2) - 1)  # the factor that EFF-FEWA's doubling windows add


def _rotting(
    nbArms: int, horizon: int, decay: float, sigma: float
) -> tuple[int, int, float, float]:
    scales = number("decay", decay, at_least=0), number("subgaussian", sigma, at_least=0)
    return integer("nbArms", nbArms), integer("horizon", horizon), *scales


def fewa_bound(nbArms: int, horizon: int, decay: float, subgaussian: float = 1.0) -> float:
    """An upper bound on FEWA's expected regret, on any rotting problem.

    At α = 5 and δ₀ = 1, it is 13σ (√(KT) + K) √(ln KT) + KL.

    Parameters
    ----------
    nbArms : int
        The number of arms, K.
    horizon : int
        The number of steps, T.
    decay : float
        L ≥ 0: no mean falls by more than L in one pull, and the first means lie within L of each
        other.
    subgaussian : float, default 1.0
        The noise is σ-sub-Gaussian with this σ.

    Returns
    -------
    float
        The bound on the regret after T steps.

    References
    ----------
    Seznec et al., "Rotting bandits are no harder than stochastic ones", Theorem 1.

    Examples
    --------
    >>> import smpy_nonstationary as sn
    >>> round(sn.theory.fewa_bound(2, 10_000, decay=1.0))
    5869
    """
    K, T, L, sigma = _rotting(nbArms, horizon, decay, subgaussian)
    return 13 * sigma * (math.sqrt(K * T) + K) * math.sqrt(math.log(K * T)) + K * L


def efficient_fewa_bound(
    nbArms: int, horizon: int, decay: float, subgaussian: float = 1.0
) -> float:
    """An upper bound on EFF-FEWA's expected regret, on any rotting problem.

    It is `fewa_bound`, with √(KT) multiplied by √2 / (√2 − 1).

    Parameters
    ----------
    nbArms : int
        The number of arms, K.
    horizon : int
        The number of steps, T.
    decay : float
        L ≥ 0: no mean falls by more than L in one pull, and the first means lie within L of each
        other.
    subgaussian : float, default 1.0
        The noise is σ-sub-Gaussian with this σ.

    Returns
    -------
    float
        The bound on the regret after T steps.

    References
    ----------
    Seznec et al., "Rotting bandits are no harder than stochastic ones", Corollary 6.

    Examples
    --------
    >>> import smpy_nonstationary as sn
    >>> round(sn.theory.efficient_fewa_bound(2, 10_000, decay=1.0))
    19837
    """
    K, T, L, sigma = _rotting(nbArms, horizon, decay, subgaussian)
    return 13 * sigma * (_DOUBLING * math.sqrt(K * T) + K) * math.sqrt(math.log(K * T)) + K * L


def fewa_delta0(delta: float, alpha: float = 5.0) -> float:
    """FEWA's tuning for bounds that hold with probability 1 − δ.

    δ₀ = 2δ / ζ(α − 2), where ζ is Riemann's function.

    Parameters
    ----------
    delta : float
        The probability δ, within (0, 1), that the bound may fail.
    alpha : float, default 5.0
        FEWA's exponent α, above 3.

    Returns
    -------
    float
        δ₀.

    Examples
    --------
    >>> import smpy_nonstationary as sn
    >>> round(sn.theory.fewa_delta0(0.05), 4)
    0.0832
    """
    risk, exponent = number("delta", delta, above=0, below=1), number("alpha", alpha, above=3)
    return 2 * risk / float(zeta(exponent - 2))


def _confidence(K: int, T: int, sigma: float, alpha: float, delta0: float) -> float:
    """32ασ² ln₊(KT / δ₀^(1/α))."""
    return 32 * alpha * sigma**2 * max(math.log(K * T) - math.log(delta0) / alpha, 0.0)


def fewa_high_probability_bound(
    nbArms: int,
    horizon: int,
    decay: float,
    delta: float,
    subgaussian: float = 1.0,
    alpha: float = 5.0,
) -> float:
    """A bound that FEWA's regret meets with probability 1 − δ, on any rotting problem.

    With δ₀ from `fewa_delta0`, it is

    4 √(2ασ² ln₊(KT / δ₀^(1/α))) (K − 1 + √((K − 1) T)) + (K − 1) L.

    Parameters
    ----------
    nbArms : int
        The number of arms, K.
    horizon : int
        The number of steps, T.
    decay : float
        L ≥ 0: no mean falls by more than L in one pull, and the first means lie within L of each
        other.
    delta : float
        The probability δ, within (0, 1), that the bound may fail.
    subgaussian : float, default 1.0
        The noise is σ-sub-Gaussian with this σ.
    alpha : float, default 5.0
        FEWA's exponent α, above 3.

    Returns
    -------
    float
        The bound on the regret after T steps.

    References
    ----------
    Seznec et al., "Rotting bandits are no harder than stochastic ones", Corollary 3.

    Examples
    --------
    >>> import smpy_nonstationary as sn
    >>> round(sn.theory.fewa_high_probability_bound(2, 10_000, decay=1.0, delta=0.05))
    4121
    """
    K, T, L, sigma = _rotting(nbArms, horizon, decay, subgaussian)
    width = math.sqrt(_confidence(K, T, sigma, alpha, fewa_delta0(delta, alpha)))
    return width * (K - 1 + math.sqrt((K - 1) * T)) + (K - 1) * L


def _problem_terms(
    means: ArrayLike, horizon: int, sigma: float, alpha: float = 5.0, delta0: float = 1.0
) -> tuple[float, float, int, float]:
    """Σ_k C/Δ(k, h⁺ − 1), then K √C, K and L, where C is `_confidence`."""
    collected, pulls = greedy_oracle(means, horizon)
    table = np.asarray(means, dtype=float)[:, : len(collected)]
    K, T = table.shape
    confidence = _confidence(K, T, number("subgaussian", sigma, at_least=0), alpha, delta0)
    total = 0.0
    for row, taken in zip(table, pulls, strict=True):
        shortfalls = collected[-1] - row[taken : T - 1]
        overpulls = np.arange(1, len(shortfalls) + 1)  # h − 1 in the paper's equation (24)
        gaps = np.cumsum(shortfalls) / overpulls
        possible = gaps[overpulls * gaps**2 <= confidence]
        if len(possible) and confidence > 0:
            total += confidence / possible[-1] if possible[-1] > 0 else math.inf
    decay = max(np.ptp(table[:, 0]), -np.diff(table).min(initial=0.0))
    return float(total), K * math.sqrt(confidence), K, float(decay)


def fewa_problem_bound(means: ArrayLike, horizon: int, subgaussian: float = 1.0) -> float:
    """An upper bound on FEWA's expected regret, on the given means.

    At α = 5 and δ₀ = 1, it is Σ_k (C/Δ(k, h⁺ − 1) + √C + L), with C = 160σ² ln KT.

    Δ(k, h) is how far the first h pulls of arm k beyond the oracle's fall short, on average, of the
    oracle's last mean. h⁺ is the largest h with h ≤ 1 + C/Δ(k, h − 1)². L is as in `fewa_bound`,
    and is read from the means.

    Parameters
    ----------
    means : array_like of shape (nbArms, pulls)
        `means[k, n]` is the mean of arm k's pull n + 1. It must not rise with n, and needs
        `horizon` columns or more.
    horizon : int
        The number of steps, T.
    subgaussian : float, default 1.0
        The noise is σ-sub-Gaussian with this σ.

    Returns
    -------
    float
        The bound on the regret after T steps. It is infinite if an arm can be overpulled at no
        loss.

    References
    ----------
    Seznec et al., "Rotting bandits are no harder than stochastic ones", Corollary 2.

    Examples
    --------
    >>> import smpy_nonstationary as sn
    >>> means = [[1.0] * 1000, [0.5] * 1000]
    >>> round(sn.theory.fewa_problem_bound(means, 1000, subgaussian=0.1))
    32
    """
    gaps, roots, K, L = _problem_terms(means, horizon, subgaussian)
    return gaps + roots + K * L


def efficient_fewa_problem_bound(means: ArrayLike, horizon: int, subgaussian: float = 1.0) -> float:
    """An upper bound on EFF-FEWA's expected regret, on the given means.

    It is `fewa_problem_bound`, with C/Δ multiplied by 2 / (3 − 2√2).

    Parameters
    ----------
    means : array_like of shape (nbArms, pulls)
        `means[k, n]` is the mean of arm k's pull n + 1. It must not rise with n, and needs
        `horizon` columns or more.
    horizon : int
        The number of steps, T.
    subgaussian : float, default 1.0
        The noise is σ-sub-Gaussian with this σ.

    Returns
    -------
    float
        The bound on the regret after T steps. It is infinite if an arm can be overpulled at no
        loss.

    References
    ----------
    Seznec et al., "Rotting bandits are no harder than stochastic ones", Corollary 7.

    Examples
    --------
    >>> import smpy_nonstationary as sn
    >>> means = [[1.0] * 1000, [0.5] * 1000]
    >>> round(sn.theory.efficient_fewa_problem_bound(means, 1000, subgaussian=0.1))
    292
    """
    gaps, roots, K, L = _problem_terms(means, horizon, subgaussian)
    return _DOUBLING**2 * gaps + roots + K * L


def fewa_high_probability_problem_bound(
    means: ArrayLike, horizon: int, delta: float, subgaussian: float = 1.0, alpha: float = 5.0
) -> float:
    """A bound that FEWA's regret meets with probability 1 − δ, on the given means.

    With δ₀ from `fewa_delta0`, and the terms of `fewa_problem_bound`, it is

    Σ_k (C/Δ(k, h⁺ − 1) + √C) + (K − 1) L, with C = 32ασ² ln₊(KT / δ₀^(1/α)).

    Parameters
    ----------
    means : array_like of shape (nbArms, pulls)
        `means[k, n]` is the mean of arm k's pull n + 1. It must not rise with n, and needs
        `horizon` columns or more.
    horizon : int
        The number of steps, T.
    delta : float
        The probability δ, within (0, 1), that the bound may fail.
    subgaussian : float, default 1.0
        The noise is σ-sub-Gaussian with this σ.
    alpha : float, default 5.0
        FEWA's exponent α, above 3.

    Returns
    -------
    float
        The bound on the regret after T steps. It is infinite if an arm can be overpulled at no
        loss.

    References
    ----------
    Seznec et al., "Rotting bandits are no harder than stochastic ones", Corollary 4.

    Examples
    --------
    >>> import smpy_nonstationary as sn
    >>> means = [[1.0] * 1000, [0.5] * 1000]
    >>> round(sn.theory.fewa_high_probability_problem_bound(means, 1000, 0.05, 0.1))
    34
    """
    gaps, roots, K, L = _problem_terms(
        means, horizon, subgaussian, alpha, fewa_delta0(delta, alpha)
    )
    return gaps + roots + (K - 1) * L
