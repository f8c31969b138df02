"""The band around a mean: the games' spread, the mean's interval, or quantiles of the games."""

import numbers
from collections.abc import Sequence
from typing import Literal

import numpy as np
from matplotlib.axes import Axes
from matplotlib.typing import ColorType
from numpy.typing import ArrayLike
from scipy import special

from ..results.results import Results, recorded
from ..utils.arguments import refusal
from ..utils.arrays import Floats

Band = Literal["std", "ci", "quantiles"] | Sequence[float] | None
#: A band once it is checked: quantiles are always a pair.
Checked = str | tuple[float, float] | None


def checked_band(band: Band) -> Checked:
    if band is None or (isinstance(band, str) and band in ("std", "ci")):
        return band
    pair = (0.1, 0.9) if isinstance(band, str) and band == "quantiles" else band
    match list(pair) if isinstance(pair, tuple | list | np.ndarray) else None:
        case [numbers.Real() as low, numbers.Real() as high] if 0 <= float(low) < float(high) <= 1:
            return float(low), float(high)
    raise refusal("band", band, '"std", "ci", "quantiles", two rising quantiles in [0, 1], or None')


def described(band: Checked, runs: int) -> str:
    """Describe a line and its band, for the label of an axis."""
    if runs == 1:
        return "one run"
    if isinstance(band, tuple):
        return f"mean and {100 * band[0]:g}–{100 * band[1]:g}% of {runs:,} runs"
    if band == "std":
        return f"mean ± s.d. of {runs:,} runs"
    return f"mean of {runs:,} runs" + (", 95% band" if band else "")


def regret_band(
    results: Results, environment: int, policy: int, band: str | tuple[float, float]
) -> tuple[Floats, Floats]:
    if isinstance(band, tuple):
        curves = recorded(results, "curves")[environment, policy]
        if np.isnan(curves).all():
            raise ValueError(f"the curves of {results.labels[policy]!r} were not recorded")
        low, high = np.quantile(curves, band, axis=0)
        return low, high
    mean, spread = results.mean_regret[environment, policy], results.std_regret[environment, policy]
    if band == "ci":
        runs = results.repetitions
        spread = spread * special.stdtrit(runs - 1, 0.975) / np.sqrt(runs)
    return mean - spread, mean + spread


def wilson_band(shares: Floats, runs: int) -> tuple[Floats, Floats]:
    """Wilson's 95% interval, which unlike Student's has a width at 0 and at 1."""
    prior = special.ndtri(0.975) ** 2 / runs
    margin = np.sqrt(prior * shares * (1 - shares) + prior**2 / 4)
    return (shares + prior / 2 - margin) / (1 + prior), (shares + prior / 2 + margin) / (1 + prior)


def draw_band(
    axes: Axes, x: ArrayLike, low: ArrayLike, high: ArrayLike, color: ColorType, among: int
) -> None:
    """`among` is the number of bands. With more, each is fainter, so that they hide no line."""
    axes.fill_between(x, low, high, color=color, alpha=min(0.17, 1.2 / among), linewidth=0)
