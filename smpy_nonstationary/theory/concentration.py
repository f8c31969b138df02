"""Tail bounds for a sliding window's confidence interval: Lemmas 3 and 4 of Wei & Srivastava."""

import math

from ..utils.arguments import integer, number


def psi(x: float) -> float:
    """The exponent in Bennett's inequality. The robust policies' proofs need ψ(2ζ/a) ≥ 2a/ζ."""
    return (1 + 1 / x) * math.log1p(x) - 1


def _checked_event(
    nbArms: int, window: int, deviation: float, samples: int
) -> tuple[int, int, float, int]:
    sizes = integer("nbArms", nbArms), integer("window", window)
    return *sizes, number("deviation", deviation, above=0), integer("samples", samples)


def _power_at_most(count: int, base: float) -> float:
    """The largest power of `base` that is at most `count`: h(count) / a in the paper."""
    nearest = round(math.log(count, base))  # a floor could be wrong by a rounding error
    return base**nearest if base**nearest <= count else base ** (nearest - 1)


def sliding_window_moss_tail_bound(
    nbArms: int, window: int, deviation: float, samples: int = 1, eta: float = 0.6
) -> float:
    """A bound on the probability that SW-MOSS misjudges an arm by x or more.

    At some step, let an arm have n samples in the window, with the mean μ̂ and the bonus
    c = √(η max(ln(τ / (K n)), 0) / n). Let M be the average of those samples' true means. Each of
    the events {μ̂ + c ≤ M − x, n ≥ l} and {μ̂ − c ≥ M + x, n ≥ l} has a probability of at most

    (2η)^(3/2) K exp(−x² l / η) / (τ x² ln 2η).

    It assumes independent ½-sub-Gaussian rewards, and holds however the arms are chosen.

    Parameters
    ----------
    nbArms : int
        The number of arms, K.
    window : int
        The length τ of the window.
    deviation : float
        x > 0, how far M lies outside the confidence interval.
    samples : int, default 1
        l, the fewest samples that the arm has in the window.
    eta : float, default 0.6
        The policy's η. The proof needs more than ½, and less is refused.

    Returns
    -------
    float
        The bound for one side. A value of 1 or more is vacuous.

    References
    ----------
    Wei & Srivastava, "Nonstationary Stochastic Bandits: UCB Policies and Minimax Regret", Lemma 3.

    Examples
    --------
    >>> import smpy_nonstationary as sn
    >>> round(sn.theory.sliding_window_moss_tail_bound(3, 203, deviation=0.3, samples=20), 4)
    0.0589
    """
    K, tau, x, fewest = _checked_event(nbArms, window, deviation, samples)
    eta = number("eta", eta, above=0.5)
    factor = math.sqrt(2 * eta) ** 3 / math.log(2 * eta)
    return factor * K / tau / x / x * math.exp(-x * x * fewest / eta)


def sliding_window_robust_moss_tail_bound(
    nbArms: int, window: int, deviation: float, samples: int = 1, a: float = 1.1, zeta: float = 2.2
) -> float:
    """A bound on the probability that SW-RMOSS misjudges an arm by x or more.

    At some step, let an arm have n samples in the window, with the saturated mean μ̄ and the bonus
    c = (1 + ζ) √(max(ln(τ / (K n)), 1) / n). Let M be the average of those samples' true means.
    Each of the events {μ̄ + c ≤ M − x, n ≥ l} and {μ̄ − c ≥ M + x, n ≥ l} has a probability of at
    most

    2aK (z + 1) exp(−z) / (β² τ x² ln a), with z = βx √(h(l) / a) and β = ψ(2ζ/a) / (2a).

    Here h(l) is the smallest power of `a` above l, and ψ(y) = (1 + 1/y) ln(1 + y) − 1. It assumes
    independent rewards with a second moment of at most 1, and holds however the arms are chosen.

    The paper proves the bound for the first event, and our second event is its mirror image. The
    paper's own second event subtracts only 2c / (1 + ζ) from the index μ̄ + c, and the bound is
    false for that event.

    Parameters
    ----------
    nbArms : int
        The number of arms, K.
    window : int
        The length τ of the window.
    deviation : float
        x > 0, how far M lies outside the confidence interval.
    samples : int, default 1
        l, the fewest samples that the arm has in the window.
    a : float, default 1.1
        The policy's `a`, above 1.
    zeta : float, default 2.2
        The policy's ζ. The proof needs ψ(2ζ/a) ≥ 2a/ζ, and other values are refused.

    Returns
    -------
    float
        The bound for one side. A value of 1 or more is vacuous.

    References
    ----------
    Wei & Srivastava, "Nonstationary Stochastic Bandits: UCB Policies and Minimax Regret", Lemma 4.

    Examples
    --------
    >>> import smpy_nonstationary as sn
    >>> round(sn.theory.sliding_window_robust_moss_tail_bound(3, 203, deviation=1, samples=50), 4)
    0.2668
    """
    K, tau, x, fewest = _checked_event(nbArms, window, deviation, samples)
    a, zeta = number("a", a, above=1), number("zeta", zeta, above=0)
    exponent = psi(2 * zeta / a)
    if exponent < 2 * a / zeta:
        raise ValueError(
            f"the bound needs ψ(2ζ/a) ≥ 2a/ζ, but a={a:g} with zeta={zeta:g} gives "
            f"{exponent:.4g} < {2 * a / zeta:.4g}. Raise zeta, or lower a"
        )
    beta = exponent / (2 * a)
    z = beta * x * math.sqrt(_power_at_most(fewest, a))
    return 2 * a / (beta**2 * math.log(a)) * K / tau / x / x * (z + 1) * math.exp(-z)
