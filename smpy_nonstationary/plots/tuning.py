"""Regret against a tuned parameter."""

import numbers

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator

from ..results.labels import places_of, unknown_label
from ..results.sweeps import COLUMNS
from ..utils.arguments import refusal
from ..utils.text import plain
from .bands import Band
from .palette import Colors
from .style import canvas, figure_of
from .sweeps import Line, draw_final_regrets, use_log_scale
from .text import shortened, verbatim, with_formulas

_NOT_PARAMETERS = {
    *("environment", "entry", "policy", "label", "mean_regret", "std", "ci_low", "ci_high"),
    *("q99", "rank", "runs", "best"),
}
#: The axis is logarithmic if the largest value is this many times the smallest.
_WIDE = 20
_MOST_TICKS = 8


def _is_number(value: object) -> bool:
    is_real = isinstance(value, numbers.Real) and not isinstance(value, bool)
    return is_real and bool(np.isfinite(np.float64(value)))  # type: ignore[arg-type]


def _shown(value: object) -> str:
    if isinstance(value, float):
        return "None" if np.isnan(value) else f"{value:.10g}"
    return str(getattr(value, "__name__", value))


def tuned_parameters(rows: pd.DataFrame) -> list[str]:
    fixed = {*_NOT_PARAMETERS, *COLUMNS}
    return [name for name in rows if name not in fixed and rows[name].notna().any()]


def _rows_of(trials: pd.DataFrame, policy: int | str | None, environment: int) -> pd.DataFrame:
    if not isinstance(trials, pd.DataFrame) or not set(trials) >= _NOT_PARAMETERS:
        raise refusal("trials", type(trials), "the `trials` of what `tune` returned")
    rows = trials[trials["environment"] == environment]
    if rows.empty:
        raise refusal("environment", environment, f"in {trials['environment'].unique().tolist()}")
    if policy is None:
        return rows
    names = rows["policy"].tolist()
    chosen = (
        rows.iloc[places_of(policy, names)]
        if isinstance(policy, str)
        else rows[rows["entry"] == policy]
    )
    if chosen.empty:
        raise unknown_label("policy, if not the place of an entry,", policy, names)
    return chosen


def _lines(rows: pd.DataFrame, x: pd.Series) -> list[Line]:
    """A line for each entry, and for each value of the other parameters that it tunes."""
    lines = []
    for _, entry in rows.groupby("entry", sort=False):
        others = [name for name in tuned_parameters(entry) if name != x.name]
        shown = [entry[name].map(lambda v, name=name: f"{name}={_shown(v)}") for name in others]
        for (policy, *settings), own in entry.groupby(["policy", *shown], sort=False):
            places = x[own.index].sort_values(kind="stable")
            lines.append(Line(policy, settings, places, own.loc[places.index]))
    return lines


def _scale_to_numbers(axes: Axes, values: list[float]) -> None:
    low, high = values[0], values[-1]
    if low > 0 and high / low >= _WIDE:
        use_log_scale(axes, "x")
    elif low > 0 and high < 1 and (1 - low) / (1 - high) >= _WIDE:  # discounts such as 0.999
        axes.set_xscale("logit")
    places = axes.xaxis.get_transform().transform(np.array(values))
    are_apart = len(values) == 1 or np.diff(places).min() > np.ptp(places) / (1.5 * _MOST_TICKS)
    if len(values) <= _MOST_TICKS and are_apart:
        axes.set_xticks(values, [f"{value:g}" for value in values])
        axes.xaxis.set_minor_locator(NullLocator())


def plot_tuning(
    trials: pd.DataFrame,
    parameter: str | None = None,
    policy: int | str | None = None,
    environment: int = 0,
    *,
    ax: Axes | None = None,
    colors: Colors = None,
    band: Band = "ci",
    legend: bool = True,
) -> Figure:
    """Plot final regret against a tuned parameter, with a ring around each winner.

    There is a line for each policy that tunes the parameter, and for each value of its other tuned
    parameters. The axis is logarithmic if the values span a factor of 20, and has categories if
    they are not all numbers. These games chose the winner, so its regret here is biased low.

    Parameters
    ----------
    trials : pandas.DataFrame
        The `trials` of what `tune` returned, or some of its rows.
    parameter : str, optional
        The parameter on the horizontal axis. By default it is the first that is tuned.
    policy : int or str, optional
        Draw only this entry: its place in `"policies"`, or its name in the column `policy`.
    environment : int, default 0
        The environment's place in the configuration's list.
    ax : matplotlib.axes.Axes, optional
        Draw there, following your rcParams. By default there is a new figure, in our style.
    colors : list or dict, optional
        Colours in the order of the lines, or for some of them by label or by policy.
    band : {"ci", "std"} or None, default "ci"
        The 95% interval of the mean, or one standard deviation of the games.
    legend : bool, default True
        Whether to add a legend.

    Returns
    -------
    matplotlib.figure.Figure
        That of `ax`, or else one outside pyplot, which Jupyter shows and whose `savefig` writes it.

    Examples
    --------
    >>> import smpy_nonstationary as sn
    >>> env = sn.RestlessMAB(sn.sinusoidal_means(3, 2000), sn.BernoulliNoise())
    >>> policy = {"archtype": sn.SlidingWindowMOSS, "params": {"window": sn.Grid(10, 100, 2000)}}
    >>> tuned = sn.tune(
    ...     {"horizon": 2000, "repetitions": 20, "environment": [env], "policies": [policy]}
    ... )
    >>> axes = sn.plot_tuning(tuned.trials).axes[0]
    >>> axes.get_xlabel(), axes.get_xscale()
    ('window', 'log')
    """
    rows = _rows_of(trials, policy, environment)
    tuned = tuned_parameters(rows)
    if not tuned:
        raise ValueError(f"no parameter of {', '.join(rows['policy'].unique())} was tuned")
    if parameter is not None and parameter not in tuned:
        raise refusal("parameter", parameter, f"one that was tuned: {', '.join(tuned)}")
    parameter = parameter or tuned[0]
    rows = rows[rows["entry"].isin(rows["entry"][rows[parameter].notna()])].reset_index(drop=True)
    are_numbers = all(map(_is_number, rows[parameter].tolist()))
    places, categories = pd.factorize(rows[parameter].map(_shown))
    x = pd.Series(rows[parameter] if are_numbers else places, dtype=float, name=parameter)
    lines, labels, is_one_policy = _lines(rows, x), [], rows["policy"].nunique() == 1
    for line in lines:
        named = [] if is_one_policy and line.settings else [with_formulas(line.policy)]
        labels.append(", ".join([*named, *map(verbatim, line.settings)]))
    with canvas(ax, plain(lines[0].policy) if is_one_policy else "", legend) as axes:
        draw_final_regrets(axes, lines, labels, colors, band)
        if (best := rows["best"].astype(bool)).any():
            size, ink = 2.8 * axes.lines[-1].get_markersize(), axes.xaxis.label.get_color()
            (rings,) = axes.plot(x[best], rows["mean_regret"][best], "o", label="chosen")
            rings.set(color=ink, markersize=size, fillstyle="none", markeredgewidth=1.2)
        if are_numbers:
            _scale_to_numbers(axes, sorted(set(x)))
        else:
            axes.set_xticks(range(len(categories)), [shortened(name, 20) for name in categories])
        axes.set_xlabel(verbatim(parameter))
    return figure_of(axes)
