"""Variation, tuning formulas and regret bounds, as pure functions.

K is the number of arms, T the horizon and V the variation budget. Logarithms are natural.
"""

import math

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import zeta

from .utils.arguments import finite_array, integer, number, refusal
from .utils.arrays import Floats, Integers

__all__ = [
    "breakpoint_discount",
    "breakpoint_exp3s_rate",
    "breakpoint_window",
    "discount_factor",
    "efficient_fewa_bound",
    "efficient_fewa_problem_bound",
    "exp3s_rate",
    "fewa_bound",
    "fewa_delta0",
    "fewa_high_probability_bound",
    "fewa_high_probability_problem_bound",
    "fewa_problem_bound",
    "greedy_oracle",
    "memory_length",
    "minimax_rate",
    "resetting_moss_bound",
    "rexp3_batch",
    "rexp3_rate",
    "variation",
]

_DOUBLING = math.sqrt(2) / (math.sqrt(2) - 1)  # what EFF-FEWA's doubling windows cost


def ceiling(value: float) -> int:
    """Forgives rounding errors: 1 / (1 - 0.9) is a little above 10."""
    return math.ceil(value - 1e-9)


def _within_limits(steps: float, nbArms: int, horizon: int) -> float:
    """A memory holds a sample of each arm at least, and the whole game at most."""
    return min(max(steps, nbArms), max(nbArms, horizon))


def _problem(nbArms: int, horizon: int, variation_budget: float) -> tuple[int, int, float]:
    budget = number("variation_budget", variation_budget, at_least=0)
    return integer("nbArms", nbArms), integer("horizon", horizon), budget


def _time_scale(arms_term: float, K: int, T: int, V: float) -> float:
    steps = arms_term ** (1 / 3) * T ** (2 / 3) / V ** (2 / 3) if V > 0 else math.inf
    return _within_limits(steps, K, T)


def variation(means: ArrayLike) -> float:
    """The total variation of a table of means.

    It is `Σ_t max_k |μ_k(t+1) − μ_k(t)|`, the quantity that a variation budget bounds.

    Parameters
    ----------
    means : array_like of shape (nbArms, horizon)
        `means[k, t]` is the mean of arm k at step t.

    Returns
    -------
    float
        The variation, which is 0 if no mean ever changes.

    Examples
    --------
    >>> import smpy_nonstationary as sn
    >>> sn.theory.variation([[0.5, 0.75, 0.75], [0.5, 0.5, 0.0]])
    0.75
    """
    table = finite_array("means", means, 2, "(nbArms, horizon)")
    return float(np.abs(np.diff(table, axis=1)).max(axis=0).sum())


def memory_length(nbArms: int, horizon: int, variation_budget: float) -> int:
    """The period of R-MOSS and the window of SW-MOSS, for a variation budget.

    τ = ⌈K^(1/3) (T/V)^(2/3)⌉, kept within [K, max(K, T)].

    Parameters
    ----------
    nbArms : int
        The number of arms, K.
    horizon : int
        The number of steps, T.
    variation_budget : float
        The budget V ≥ 0 on the `variation` of the means.

    Returns
    -------
    int
        τ, in steps. With a budget of 0 it is the whole game.

    References
    ----------
    Wei & Srivastava, "Nonstationary Stochastic Bandits: UCB Policies and Minimax Regret".

    Examples
    --------
    >>> import smpy_nonstationary as sn
    >>> sn.theory.memory_length(3, 5000, 3)
    203
    """
    K, T, V = _problem(nbArms, horizon, variation_budget)
    return ceiling(_time_scale(K, K, T, V))


def discount_factor(nbArms: int, horizon: int, variation_budget: float) -> float:
    """The discount factor of D-UCB, for a variation budget.

    γ = 1 − K^(−1/3) (T/V)^(−2/3), with 1/(1 − γ) kept within [K, max(K, T)].

    Parameters
    ----------
    nbArms : int
        The number of arms, K.
    horizon : int
        The number of steps, T.
    variation_budget : float
        The budget V ≥ 0 on the `variation` of the means.

    Returns
    -------
    float
        γ, the weight that a sample keeps from one step to the next.

    References
    ----------
    Wei & Srivastava, "Nonstationary Stochastic Bandits: UCB Policies and Minimax Regret".

    Examples
    --------
    >>> import smpy_nonstationary as sn
    >>> round(sn.theory.discount_factor(3, 5000, 3), 4)
    0.9951
    """
    K, T, V = _problem(nbArms, horizon, variation_budget)
    return 1 - 1 / _time_scale(K, K, T, V)


def rexp3_batch(nbArms: int, horizon: int, variation_budget: float) -> int:
    """The number of steps between Rexp3's restarts, for a variation budget.

    Δ = ⌈(K ln K)^(1/3) (T/V)^(2/3)⌉, kept within [K, max(K, T)].

    Parameters
    ----------
    nbArms : int
        The number of arms, K.
    horizon : int
        The number of steps, T.
    variation_budget : float
        The budget V ≥ 0 on the `variation` of the means.

    Returns
    -------
    int
        Δ, in steps.

    Examples
    --------
    >>> import smpy_nonstationary as sn
    >>> sn.theory.rexp3_batch(3, 5000, 3)
    210
    """
    K, T, V = _problem(nbArms, horizon, variation_budget)
    return ceiling(_time_scale(K * math.log(K), K, T, V))


def rexp3_rate(nbArms: int, batch: int) -> float:
    """Rexp3's rate of exploration, for a length of batch.

    γ = min(1, √(K ln K / ((e − 1) Δ))).

    Parameters
    ----------
    nbArms : int
        The number of arms, K.
    batch : int
        The number of steps Δ between restarts, as from `rexp3_batch`.

    Returns
    -------
    float
        γ, the share of the choices that are uniform.

    Examples
    --------
    >>> import smpy_nonstationary as sn
    >>> round(sn.theory.rexp3_rate(3, 210), 4)
    0.0956
    """
    K, steps = integer("nbArms", nbArms), integer("batch", batch)
    return min(1.0, math.sqrt(K * math.log(K) / ((math.e - 1) * steps)))


def exp3s_rate(nbArms: int, horizon: int, variation_budget: float) -> float:
    """Exp3.S's rate of exploration, for a variation budget.

    γ = min(1, (4 V K ln(KT) / ((e − 1)² T))^(1/3)).

    That is 0 at V = 0, where the policy would never learn. So γ is at least the rate for a problem
    with no breakpoint, √(K e / ((e − 1) T)).

    Parameters
    ----------
    nbArms : int
        The number of arms, K.
    horizon : int
        The number of steps, T.
    variation_budget : float
        The budget V ≥ 0 on the `variation` of the means.

    Returns
    -------
    float
        γ, the share of the choices that are uniform.

    Examples
    --------
    >>> import smpy_nonstationary as sn
    >>> round(sn.theory.exp3s_rate(3, 5000, 3), 4)
    0.2862
    """
    K, T, V = _problem(nbArms, horizon, variation_budget)
    rate = (4 * V * K * math.log(K * T) / ((math.e - 1) ** 2 * T)) ** (1 / 3)
    return min(1.0, max(rate, breakpoint_exp3s_rate(K, T, 0)))


def _abrupt(nbArms: int, horizon: int, breakpoints: float) -> tuple[int, int, float]:
    changes = number("breakpoints", breakpoints, at_least=0)
    return integer("nbArms", nbArms), integer("horizon", horizon), changes


def breakpoint_exp3s_rate(nbArms: int, horizon: int, breakpoints: float) -> float:
    """Exp3.S's rate of exploration, for a number of breakpoints.

    γ = min(1, √(K (Υ ln(KT) + e) / ((e − 1) T))).

    Parameters
    ----------
    nbArms : int
        The number of arms, K.
    horizon : int
        The number of steps, T.
    breakpoints : float
        The number Υ ≥ 0 of abrupt changes.

    Returns
    -------
    float
        γ, the share of the choices that are uniform.

    Examples
    --------
    >>> import smpy_nonstationary as sn
    >>> round(sn.theory.breakpoint_exp3s_rate(3, 5000, 4), 4)
    0.1199
    """
    K, T, changes = _abrupt(nbArms, horizon, breakpoints)
    return min(1.0, math.sqrt(K * (changes * math.log(K * T) + math.e) / ((math.e - 1) * T)))


def breakpoint_window(nbArms: int, horizon: int, breakpoints: float) -> int:
    """The length of a sliding window, for a number of breakpoints.

    τ = ⌈2 √(T ln T / Υ)⌉, kept within [K, max(K, T)].

    Parameters
    ----------
    nbArms : int
        The number of arms, K.
    horizon : int
        The number of steps, T.
    breakpoints : float
        The number Υ ≥ 0 of abrupt changes.

    Returns
    -------
    int
        τ, in steps. With no breakpoint it is the whole game.

    Examples
    --------
    >>> import smpy_nonstationary as sn
    >>> sn.theory.breakpoint_window(3, 5000, 4)
    207
    """
    K, T, changes = _abrupt(nbArms, horizon, breakpoints)
    steps = 2 * math.sqrt(T * math.log(T) / changes) if changes else math.inf
    return ceiling(_within_limits(steps, K, T))


def breakpoint_discount(nbArms: int, horizon: int, breakpoints: float) -> float:
    """The discount factor, for a number of breakpoints.

    γ = 1 − √(Υ/T) / 4, with 1/(1 − γ) kept within [K, max(K, T)].

    Parameters
    ----------
    nbArms : int
        The number of arms, K.
    horizon : int
        The number of steps, T.
    breakpoints : float
        The number Υ ≥ 0 of abrupt changes.

    Returns
    -------
    float
        γ, the weight that a sample keeps from one step to the next.

    Examples
    --------
    >>> import smpy_nonstationary as sn
    >>> round(sn.theory.breakpoint_discount(3, 5000, 4), 4)
    0.9929
    """
    K, T, changes = _abrupt(nbArms, horizon, breakpoints)
    return 1 - 1 / _within_limits(4 * math.sqrt(T / changes) if changes else math.inf, K, T)


def minimax_rate(nbArms: int, horizon: int, variation_budget: float) -> float:
    """The order of the best worst-case regret under a variation budget.

    It is (KV)^(1/3) T^(2/3), and holds for V within [1/K, T/K].

    Parameters
    ----------
    nbArms : int
        The number of arms, K.
    horizon : int
        The number of steps, T.
    variation_budget : float
        The budget V ≥ 0 on the `variation` of the means.

    Returns
    -------
    float
        The rate, with no constant factor.

    Examples
    --------
    >>> import smpy_nonstationary as sn
    >>> round(sn.theory.minimax_rate(3, 5000, 3))
    608
    """
    K, T, V = _problem(nbArms, horizon, variation_budget)
    return float((K * V) ** (1 / 3) * T ** (2 / 3))


def resetting_moss_bound(nbArms: int, horizon: int, variation_budget: float) -> float:
    """An upper bound on R-MOSS's expected regret.

    It is 3τV + 49 ⌈T/τ⌉ √(Kτ), with τ from `memory_length`, and assumes ½-sub-Gaussian rewards. The
    constant 49 makes it exceed T for most problems.

    Parameters
    ----------
    nbArms : int
        The number of arms, K.
    horizon : int
        The number of steps, T.
    variation_budget : float
        The budget V ≥ 0 on the `variation` of the means.

    Returns
    -------
    float
        The bound on the regret after T steps.

    References
    ----------
    Wei & Srivastava, "Nonstationary Stochastic Bandits: UCB Policies and Minimax Regret", the proof
    of Theorem 1.

    Examples
    --------
    >>> import smpy_nonstationary as sn
    >>> round(sn.theory.resetting_moss_bound(3, 5000, 3))
    32057
    """
    K, T, V = _problem(nbArms, horizon, variation_budget)
    tau = memory_length(K, T, V)
    return 3 * tau * V + 49 * math.ceil(T / tau) * math.sqrt(K * tau)


def greedy_oracle(means: ArrayLike, horizon: int) -> tuple[Floats, Integers]:
    """The best possible game on rotting arms: always pull the best next mean.

    In a tie the oracle takes the first arm.

    Parameters
    ----------
    means : array_like of shape (nbArms, pulls)
        `means[k, n]` is the mean of arm k's pull n + 1. It must not rise with n, and needs
        `horizon` columns or more.
    horizon : int
        The number of steps, T.

    Returns
    -------
    collected : ndarray of shape (horizon,)
        The mean that the oracle collects at each step.
    pulls : ndarray of shape (nbArms,)
        How often it pulls each arm.

    Examples
    --------
    >>> import smpy_nonstationary as sn
    >>> sn.theory.greedy_oracle([[1, 1, 0, 0], [0.5, 0.5, 0.5, 0.5]], 3)
    (array([1. , 1. , 0.5]), array([2, 1]))
    """
    table, T = finite_array("means", means, 2, "(nbArms, pulls)"), integer("horizon", horizon)
    if table.shape[1] < T:
        raise refusal("horizon", T, f"at most the {table.shape[1]} pulls of the means")
    entries = table[:, :T].ravel()
    best = np.argsort(-entries, kind="stable")[:T]
    return entries[best], np.bincount(best // T, minlength=len(table))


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
