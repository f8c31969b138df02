"""Windows, discounts and rates of exploration, for a variation budget or for breakpoints."""

import math

from ..utils.arguments import integer, number


def ceiling(value: float) -> int:
    """Round up, allowing for rounding errors: in floats, 1 / (1 - 0.9) is a little above 10."""
    return math.ceil(value - 1e-9)


def _within_limits(steps: float, nbArms: int, horizon: int) -> float:
    """Keep a memory long enough for one sample of each arm, and no longer than the game."""
    return min(max(steps, nbArms), max(nbArms, horizon))


def checked_problem(nbArms: int, horizon: int, variation_budget: float) -> tuple[int, int, float]:
    budget = number("variation_budget", variation_budget, at_least=0)
    return integer("nbArms", nbArms), integer("horizon", horizon), budget


def _time_scale(arms_term: float, K: int, T: int, V: float) -> float:
    steps = arms_term ** (1 / 3) * T ** (2 / 3) / V ** (2 / 3) if V > 0 else math.inf
    return _within_limits(steps, K, T)


def linear_time_scale(dimension: int, horizon: int, variation_budget: float) -> float:
    """(dT/B)^(2/3), kept within [d, max(d, T)]: the τ, and the 1/(1 − γ), of linear policies."""
    return _time_scale(dimension**2, dimension, horizon, variation_budget)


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
    K, T, V = checked_problem(nbArms, horizon, variation_budget)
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
    K, T, V = checked_problem(nbArms, horizon, variation_budget)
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
    K, T, V = checked_problem(nbArms, horizon, variation_budget)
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
    K, T, V = checked_problem(nbArms, horizon, variation_budget)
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
