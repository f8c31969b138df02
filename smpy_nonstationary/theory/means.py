"""The variation of a table of means, and the oracle's game on rotting arms."""

import numpy as np
from numpy.typing import ArrayLike

from ..utils.arguments import finite_array, integer, refusal
from ..utils.arrays import Floats, Integers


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
