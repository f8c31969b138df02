"""Variation, tuning formulas and regret bounds, as pure functions.

K is the number of arms, T the horizon and V the variation budget. Logarithms are natural.
"""

import math

import numpy as np
from numpy.typing import ArrayLike

from .arguments import finite_array, integer, number

__all__ = [
    "discount_factor",
    "exp3s_rate",
    "memory_length",
    "minimax_rate",
    "resetting_moss_bound",
    "rexp3_batch",
    "rexp3_rate",
    "variation",
]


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
    """Σ_t max_k |μ_k(t+1) − μ_k(t)| for `means[k, t]`.

    >>> variation([[0.5, 0.75, 0.75], [0.5, 0.5, 0.0]])
    0.75
    """
    table = finite_array("means", means, 2, "(nbArms, horizon)")
    return float(np.abs(np.diff(table, axis=1)).max(axis=0).sum())


def memory_length(nbArms: int, horizon: int, variation_budget: float) -> int:
    """τ = ⌈K^(1/3) (T/V)^(2/3)⌉, kept within [K, max(K, T)].

    >>> memory_length(3, 5000, 3)
    203
    """
    K, T, V = _problem(nbArms, horizon, variation_budget)
    return ceiling(_time_scale(K, K, T, V))


def discount_factor(nbArms: int, horizon: int, variation_budget: float) -> float:
    """γ = 1 − K^(−1/3) (T/V)^(−2/3), with 1/(1 − γ) kept within [K, max(K, T)]."""
    K, T, V = _problem(nbArms, horizon, variation_budget)
    return 1 - 1 / _time_scale(K, K, T, V)


def rexp3_batch(nbArms: int, horizon: int, variation_budget: float) -> int:
    """Δ = ⌈(K ln K)^(1/3) (T/V)^(2/3)⌉, kept within [K, max(K, T)]."""
    K, T, V = _problem(nbArms, horizon, variation_budget)
    return ceiling(_time_scale(K * math.log(K), K, T, V))


def rexp3_rate(nbArms: int, batch: int) -> float:
    """γ = min(1, √(K ln K / ((e − 1) Δ)))."""
    K, steps = integer("nbArms", nbArms), integer("batch", batch)
    return min(1.0, math.sqrt(K * math.log(K) / ((math.e - 1) * steps)))


def exp3s_rate(nbArms: int, horizon: int, variation_budget: float) -> float:
    """γ = min(1, (4 V K ln(KT) / ((e − 1)² T))^(1/3)).

    That is 0 at V = 0, where the policy would never learn. So γ is at least the rate for a
    problem with no breakpoint, √(K e / ((e − 1) T)).
    """
    K, T, V = _problem(nbArms, horizon, variation_budget)
    rate = (4 * V * K * math.log(K * T) / ((math.e - 1) ** 2 * T)) ** (1 / 3)
    return min(1.0, max(rate, math.sqrt(K * math.e / ((math.e - 1) * T))))


def minimax_rate(nbArms: int, horizon: int, variation_budget: float) -> float:
    """(KV)^(1/3) T^(2/3): the order of the best worst-case regret, for V within [1/K, T/K].

    >>> round(minimax_rate(3, 5000, 3))
    608
    """
    K, T, V = _problem(nbArms, horizon, variation_budget)
    return float((K * V) ** (1 / 3) * T ** (2 / 3))


def resetting_moss_bound(nbArms: int, horizon: int, variation_budget: float) -> float:
    """3τV + 49 ⌈T/τ⌉ √(Kτ): the bound on R-MOSS's regret that proves its Theorem 1.

    It assumes ½-sub-Gaussian rewards. The constant 49 makes it exceed T for most problems.
    """
    K, T, V = _problem(nbArms, horizon, variation_budget)
    tau = memory_length(K, T, V)
    return 3 * tau * V + 49 * math.ceil(T / tau) * math.sqrt(K * tau)
