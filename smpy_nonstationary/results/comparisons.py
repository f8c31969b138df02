"""Paired comparisons of policies. A repetition has the same noise under each of them."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import special

from ..utils.arrays import Booleans, Floats
from .statistics import mean_interval

LEVEL = 0.05
# The same pulls in another order add up to a regret that differs in its last digits.
_ROUNDING = 1e-10


def holm(p_values: Floats) -> Floats:
    """Holm's adjusted p-values. A NaN stays NaN, and does not count as a test.

    >>> holm(np.array([0.04, np.nan, 0.01, 0.03])).tolist()
    [0.06, nan, 0.03, 0.06]
    """
    order = np.argsort(p_values)[: np.count_nonzero(~np.isnan(p_values))]
    adjusted = np.full(len(p_values), np.nan)
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1.0)


def _differences(regrets: Floats, reference: int) -> Floats:
    differences = regrets - regrets[reference]
    return np.where(np.abs(differences) <= _ROUNDING * np.abs(regrets), 0.0, differences)


def _p_values(differences: Floats) -> Floats:
    """For each row, the p-value of the two-sided t test that its mean is zero."""
    repetitions = differences.shape[1]
    if repetitions < 2:
        return np.full(len(differences), np.nan)
    means = np.abs(differences.mean(axis=1))
    with np.errstate(divide="ignore", invalid="ignore"):
        t = means / differences.std(axis=1, ddof=1) * np.sqrt(repetitions)
    return np.where(means == 0, 1.0, 2 * special.stdtr(repetitions - 1, -t))


def versus(final_regret: Floats, labels: Sequence[str], reference: int) -> pd.DataFrame:
    others = [policy for policy in range(len(labels)) if policy != reference]
    rows = []
    for environment, regrets in enumerate(final_regret):
        differences = _differences(regrets, reference)[others]
        for policy, own, p in zip(others, differences, holm(_p_values(differences)), strict=True):
            rows.append((environment, labels[policy], *mean_interval(own), p))
    columns = ["environment", "policy", "difference", "ci_low", "ci_high", "p_value"]
    return pd.DataFrame(rows, columns=columns)


def among_the_best(regrets: Floats) -> Booleans:
    """Mark the policy with the lowest mean regret, and those not significantly above it.

    `regrets` is (policies, repetitions). One repetition allows no test, so then only the lowest
    and its equals are marked.
    """
    means = regrets.mean(axis=1)
    if np.isnan(means).all():
        return np.zeros(len(means), dtype=bool)
    best = int(np.nanargmin(means))
    differences = _differences(regrets, best)
    p_values = _p_values(differences)
    p_values[best] = np.nan
    return (holm(p_values) >= LEVEL) | (differences == 0).all(axis=1)
