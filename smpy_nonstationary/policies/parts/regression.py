"""Ridge regression with a discount, in the head of a state (Russac, Vernade & Cappé, 2019).

With the weight w = γ^age, V = λI + Σ w xxᵀ, W = λI + Σ w² xxᵀ and b = Σ w r x. The estimate is
V⁻¹b, and its covariance is proportional to V⁻¹WV⁻¹. V is factored afresh after each sample, since
the errors of an updated inverse would add up. Only the lower triangles of the matrices are used.
"""

import math

import numpy as np

from ...kernels.compiler import kernel
from ...utils.arrays import Floats, Record
from .memories import faded


def regression_fields(dimension: int, regularization: float) -> dict[str, object]:
    """The fields of the head before any sample."""
    vector, matrix = np.zeros((1, dimension)), np.zeros((1, dimension, dimension))
    return {
        "gram": matrix,  # V − λI
        "squared_gram": matrix,  # W − λI
        "moment": vector,  # b
        "squared_weights": 0.0,  # Σ w²
        "is_discounted": False,  # until then, W = V
        "factors": np.eye(dimension)[None] / regularization,  # of V, as `factor` writes them
        "theta": vector,  # V⁻¹b
        "scratch": vector,
    }


@kernel
def _check_length(head: Record, x: Floats) -> None:
    if len(x) != len(head.theta):
        raise ValueError("the regression needs one feature for each of the policy's dimensions")


@kernel
def add_sample(head: Record, x: Floats, reward: float, weight: float) -> None:
    """To V and b alone. A weight of -1 removes the sample."""
    for i in range(len(x)):
        head.moment[i] += weight * reward * x[i]
        for j in range(i + 1):
            head.gram[i, j] += weight * x[i] * x[j]


@kernel
def factor(gram: Floats, ridge: float, factors: Floats) -> None:
    """Cholesky's LDLᵀ = gram + ridge I, with L below the diagonal, D⁻¹ on it, and DLᵀ above it."""
    for i in range(len(gram)):
        pivot = gram[i, i]
        for j in range(i):
            total = gram[i, j]
            for k in range(j):
                total -= factors[k, i] * factors[j, k]
            factors[j, i], factors[i, j] = total, total * factors[j, j]
            pivot -= total * factors[i, j]
        factors[i, i] = 1.0 / (ridge + max(pivot, 0.0))  # only rounding makes a pivot negative


@kernel
def _eliminate(factors: Floats, x: Floats, result: Floats) -> float:
    """Write L⁻¹x into `result`, and return xᵀV⁻¹x."""
    square = 0.0
    for i in range(len(result)):
        total = x[i]
        for k in range(i):
            total -= factors[i, k] * result[k]
        result[i] = total
        square += total * total * factors[i, i]
    return square


@kernel
def solve(head: Record, x: Floats, result: Floats) -> None:
    """Write V⁻¹x into `result`, which may be `x` itself."""
    factors, last = head.factors, len(result) - 1
    _eliminate(factors, x, result)
    for done in range(len(result)):
        i = last - done
        total = result[i] * factors[i, i]
        for k in range(done):
            total -= factors[last - k, i] * result[last - k]
        result[i] = total


@kernel
def refit(head: Record) -> None:
    factor(head.gram, head.regularization, head.factors)
    solve(head, head.moment, head.theta)


@kernel
def dot(x: Floats, y: Floats) -> float:
    total = 0.0
    for i in range(len(y)):
        total += x[i] * y[i]
    return total


@kernel
def regress(head: Record, x: Floats, reward: float, gamma: float) -> None:
    """Discount a `KernelLinearPolicy`'s ridge regression, and add a sample to it.

        V ← γV + xxᵀ + (1 − γ)λI,    W ← γ²W + xxᵀ + (1 − γ²)λI,    b ← γb + reward x.

    The estimate V⁻¹b is then `s.head.theta`. A call takes O(d³) time.

    Parameters
    ----------
    head : record
        `s.head`, which holds the regression.
    x : numpy.ndarray of shape (d,)
        The sample's features, usually `s.arms[arm].features`.
    reward : float
        The sample's reward.
    gamma : float
        γ, within [0, 1]. With 1, nothing is forgotten.

    Examples
    --------
    >>> import smpy_nonstationary as sn
    >>> @sn.kernel
    ... def update(s, arm, reward):
    ...     sn.parts.regress(s.head, s.arms[arm].features, reward, 0.99)
    """
    if not 0.0 <= gamma <= 1.0:
        raise ValueError("parts.regress needs a gamma within [0, 1]")
    _check_length(head, x)
    head.is_discounted |= gamma < 1.0
    head.squared_weights = head.squared_weights * gamma**2 + 1.0
    for i in range(len(x)):
        head.moment[i] = faded(head.moment[i], gamma) + reward * x[i]
        for j in range(i + 1):
            head.gram[i, j] = faded(head.gram[i, j], gamma) + x[i] * x[j]
            head.squared_gram[i, j] = faded(head.squared_gram[i, j], gamma**2) + x[i] * x[j]
    refit(head)


@kernel
def predicted_mean(head: Record, x: Floats) -> float:
    """The regression's estimate of the mean reward for some features: xᵀV⁻¹b.

    Parameters
    ----------
    head : record
        `s.head`, in a kernel of a `KernelLinearPolicy`.
    x : numpy.ndarray of shape (d,)
        The features.

    Returns
    -------
    float
        The estimate, on the scale of the rescaled rewards.

    Examples
    --------
    >>> import smpy_nonstationary as sn
    >>> @sn.kernel
    ... def arm_index(s, arm):
    ...     return sn.parts.predicted_mean(s.head, s.arms[arm].features)
    """
    _check_length(head, x)
    return dot(x, head.theta)


@kernel
def prediction_width(head: Record, x: Floats) -> float:
    """The uncertainty of `predicted_mean`, for noise of standard deviation 1: √(xᵀV⁻¹WV⁻¹x).

    Parameters
    ----------
    head : record
        `s.head`, in a kernel of a `KernelLinearPolicy`.
    x : numpy.ndarray of shape (d,)
        The features.

    Returns
    -------
    float
        The width. With no discount it is √(xᵀV⁻¹x).

    Examples
    --------
    >>> import smpy_nonstationary as sn
    >>> @sn.kernel
    ... def arm_index(s, arm):
    ...     x = s.arms[arm].features
    ...     return sn.parts.predicted_mean(s.head, x) + 2 * sn.parts.prediction_width(s.head, x)
    """
    _check_length(head, x)
    z = head.scratch
    if not head.is_discounted:
        return math.sqrt(_eliminate(head.factors, x, z))
    solve(head, x, z)
    variance = 0.0
    for i in range(len(z)):
        row = 0.0
        for j in range(i):
            row += head.squared_gram[i, j] * z[j]
        variance += z[i] * (2.0 * row + head.squared_gram[i, i] * z[i])
    return math.sqrt(max(variance, 0.0) + head.regularization * dot(z, z))
