"""Bounds on the regret when no mean changes: Section III of Wei & Srivastava."""

import math

from numpy.typing import ArrayLike

from ..utils.arguments import finite_array, integer, number


def stationary_lower_bound(nbArms: int, horizon: int) -> float:
    """A lower bound on any policy's worst-case regret, when no mean changes.

    It is √(KT) / 20: each policy has at least this expected regret on some Bernoulli arms.

    Parameters
    ----------
    nbArms : int
        The number of arms, K ≥ 2. With one there is no regret.
    horizon : int
        The number of steps, T ≥ K. In a shorter game the formula may exceed T.

    Returns
    -------
    float
        The bound on the regret after T steps.

    References
    ----------
    Wei & Srivastava, "Nonstationary Stochastic Bandits: UCB Policies and Minimax Regret", Section
    III-A, after Auer, Cesa-Bianchi, Freund & Schapire.

    Examples
    --------
    >>> import smpy_nonstationary as sn
    >>> sn.theory.stationary_lower_bound(4, 10_000)
    10.0
    """
    K = integer("nbArms", nbArms, 2)
    return math.sqrt(K * integer("horizon", horizon, K)) / 20


def ucb1_problem_bound(means: ArrayLike, horizon: int) -> float:
    """An upper bound on UCB1's expected regret, on the given constant means.

    It is Σ_k (8 ln T / Δ_k + (1 + π²/3) Δ_k), over the arms whose gap Δ_k to the best is positive.
    It assumes rewards within [0, 1].

    Parameters
    ----------
    means : array_like of shape (nbArms,)
        The mean of each arm, within [0, 1].
    horizon : int
        The number of steps, T.

    Returns
    -------
    float
        The bound on the regret after T steps.

    References
    ----------
    Wei & Srivastava, "Nonstationary Stochastic Bandits: UCB Policies and Minimax Regret", Section
    III-C, after Auer, Cesa-Bianchi & Fischer.

    Examples
    --------
    >>> import smpy_nonstationary as sn
    >>> round(sn.theory.ucb1_problem_bound([0.9, 0.4], 10_000))
    150
    """
    values, T = finite_array("means", means, 1, "(nbArms,)"), integer("horizon", horizon)
    for arm, mean in enumerate(values):
        number(f"means[{arm}]", mean, at_least=0, at_most=1)
    gaps = values.max() - values[values < values.max()]
    return float((8 * math.log(T) / gaps + (1 + math.pi**2 / 3) * gaps).sum())


def ucb1_bound(nbArms: int, horizon: int) -> float:
    """An upper bound on UCB1's expected regret, on any constant means.

    It is 10 √((K − 1) T ln T), and assumes rewards within [0, 1].

    Parameters
    ----------
    nbArms : int
        The number of arms, K.
    horizon : int
        The number of steps, T ≥ 2. At T = 1 the formula is 0, which is no bound.

    Returns
    -------
    float
        The bound on the regret after T steps.

    References
    ----------
    Wei & Srivastava, "Nonstationary Stochastic Bandits: UCB Policies and Minimax Regret", Section
    III-C, after Audibert & Bubeck.

    Examples
    --------
    >>> import smpy_nonstationary as sn
    >>> round(sn.theory.ucb1_bound(2, 10_000))
    3035
    """
    K, T = integer("nbArms", nbArms), integer("horizon", horizon, 2)
    return 10 * math.sqrt((K - 1) * T * math.log(T))


def moss_bound(nbArms: int, horizon: int) -> float:
    """An upper bound on MOSS's expected regret, on any constant means.

    It is 49 √(KT), and assumes rewards within [0, 1]. MOSS is `ResettingMOSS` with a budget of 0.

    Parameters
    ----------
    nbArms : int
        The number of arms, K.
    horizon : int
        The number of steps, T, for which the policy is tuned.

    Returns
    -------
    float
        The bound on the regret after T steps.

    References
    ----------
    Wei & Srivastava, "Nonstationary Stochastic Bandits: UCB Policies and Minimax Regret", Lemma 2,
    after Audibert & Bubeck.

    Examples
    --------
    >>> import smpy_nonstationary as sn
    >>> sn.theory.moss_bound(4, 10_000)
    9800.0
    """
    return 49 * math.sqrt(integer("nbArms", nbArms) * integer("horizon", horizon))
