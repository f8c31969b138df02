"""Bounds on the worst-case regret under a variation budget: Section IV of Wei & Srivastava."""

import math

from ..utils.arguments import number
from .tuning import checked_problem, discount_factor, memory_length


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
    K, T, V = checked_problem(nbArms, horizon, variation_budget)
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
    K, T, V = checked_problem(nbArms, horizon, variation_budget)
    tau = memory_length(K, T, V)
    return 3 * tau * V + 49 * math.ceil(T / tau) * math.sqrt(K * tau)


def sliding_window_moss_bound(
    nbArms: int, horizon: int, variation_budget: float, eta: float = 0.6, mean_range: float = 1.0
) -> float:
    """An upper bound on SW-MOSS's expected regret.

    With τ from `memory_length`, N = ⌈T/τ⌉ epochs and ε = 4 √(eηK/τ), it is the sum of

    - 5τV + Tε, from inequality (9): the drift, and the arms within ε of the best;
    - N ((2.6η / ln 2η + 3√η) √(Kτ) + Kb), from (10) and (12) to (16): the pulls of the other
      arms while the best one is fairly estimated;
    - 16 (2η)^(3/2) KT / (τε ln 2η), from (11): their pulls while the best one is
      underestimated.

    It assumes independent ½-sub-Gaussian rewards, such as any within [0, 1], whose means have a
    variation of at most V. It exceeds T for most problems.

    Parameters
    ----------
    nbArms : int
        The number of arms, K.
    horizon : int
        The number of steps, T.
    variation_budget : float
        The budget V ≥ 0 on the `variation` of the means, for which the policy is tuned.
    eta : float, default 0.6
        The policy's η. The proof needs more than ½, and less is refused.
    mean_range : float, default 1.0
        b > 0: all the means lie within one interval of this length.

    Returns
    -------
    float
        The bound on the regret after T steps.

    References
    ----------
    Wei & Srivastava, "Nonstationary Stochastic Bandits: UCB Policies and Minimax Regret", the proof
    of Theorem 2.

    Examples
    --------
    >>> import smpy_nonstationary as sn
    >>> round(sn.theory.sliding_window_moss_bound(3, 5000, 3))
    26664
    """
    K, T, V = checked_problem(nbArms, horizon, variation_budget)
    eta, b = number("eta", eta, above=0.5), number("mean_range", mean_range, above=0)
    tau = memory_length(K, T, V)
    epochs, epsilon = math.ceil(T / tau), 4 * math.sqrt(math.e * eta * K / tau)
    log = math.log(2 * eta)
    fairly_estimated = (2.6 * eta / log + 3 * math.sqrt(eta)) * math.sqrt(K * tau) + K * b
    underestimated = 16 * (2 * eta) ** 1.5 * K * T / (log * tau * epsilon)
    return float(5 * tau * V + T * epsilon + epochs * fairly_estimated + underestimated)


def discounted_ucb_bound(
    nbArms: int, horizon: int, variation_budget: float, xi: float = 0.6, mean_range: float = 1.0
) -> float:
    """An upper bound on D-UCB's expected regret.

    With τ from `memory_length`, γ from `discount_factor`, N = ⌈T/τ⌉ epochs and
    ε = 4 √(ξ γ^(1−τ) K ln τ / τ), it is the sum of

    - (2n + 3) τV + Nτε, from inequality (21): the drift, and the arms within ε of the best.
      Samples bias the estimate for n = ⌈log_γ((1 − γ) ξ ln τ / b²) / τ⌉ epochs, or 0 if that is
      negative;
    - NK (16 ξ γ^(1−τ) ln τ / ε + b + 2b ⌈ln τ / ln(1 + λ)⌉), with λ = 4 √(1 − 1/(2ξ)), from (26)
      for each epoch and arm: the pulls of the other arms.

    The paper's own total drops the factor K from the terms in b, and rounds them down. We keep
    both as (26) has them.

    It assumes independent ½-sub-Gaussian rewards, such as any within [0, 1], whose means have a
    variation of at most V. It exceeds T for most problems.

    Parameters
    ----------
    nbArms : int
        The number of arms, K. The proof needs τ ≥ 2, so one arm with a memory of one step is
        refused.
    horizon : int
        The number of steps, T.
    variation_budget : float
        The budget V ≥ 0 on the `variation` of the means, for which the policy is tuned.
    xi : float, default 0.6
        The policy's ξ. The proof needs more than ½, and less is refused.
    mean_range : float, default 1.0
        b > 0: all the means lie within one interval of this length.

    Returns
    -------
    float
        The bound on the regret after T steps.

    References
    ----------
    Wei & Srivastava, "Nonstationary Stochastic Bandits: UCB Policies and Minimax Regret", the proof
    of Theorem 3.

    Examples
    --------
    >>> import smpy_nonstationary as sn
    >>> round(sn.theory.discounted_ucb_bound(3, 5000, 3))
    23413
    """
    K, T, V = checked_problem(nbArms, horizon, variation_budget)
    xi, b = number("xi", xi, above=0.5), number("mean_range", mean_range, above=0)
    tau, gamma = memory_length(K, T, V), discount_factor(K, T, V)
    if tau < 2:
        raise ValueError("the bound needs a memory of at least 2 steps, and this problem's is 1")
    epochs, log = math.ceil(T / tau), math.log(tau)
    biased_steps = math.log((1 - gamma) * xi * log / b**2, gamma)
    biased_epochs = max(math.ceil(biased_steps / tau), 0)
    level = xi * gamma ** (1 - tau) * log
    epsilon = 4 * math.sqrt(level * K / tau)
    slices = math.ceil(log / math.log1p(4 * math.sqrt(1 - 1 / (2 * xi))))
    of_a_bad_arm = 16 * level / epsilon + b + 2 * b * slices
    return (2 * biased_epochs + 3) * tau * V + epochs * (tau * epsilon + K * of_a_bad_arm)
