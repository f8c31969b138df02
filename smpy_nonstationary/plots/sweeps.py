"""Regret against the value of a swept variable."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

from ..results.sweeps import slope_of, variables_of
from ..utils.arguments import refusal
from .bands import Band, checked_band, described, draw_band
from .palette import Colors, Palette
from .panels import against, start_at_zero
from .style import canvas, figure_of
from .text import verbatim, with_formulas


class Line(NamedTuple):
    """Rows of a summary that differ in one variable, and what the other variables are."""

    policy: str
    settings: list[str]
    x: pd.Series
    rows: pd.DataFrame


def check_logarithmic(variable: str, values: pd.Series) -> None:
    if not pd.api.types.is_numeric_dtype(values) or values.min() <= 0 or values.nunique() < 2:
        allowed = "two or more positive numbers, for a log-log plot"
        raise refusal(variable, values.unique().tolist(), allowed)


def use_log_scale(axes: Axes, which: str) -> None:
    """Ticks also fall inside the decades, in plain digits, as a sweep may span less than one."""
    axes.set(**{f"{which}scale": "log"})
    axis = getattr(axes, f"{which}axis")
    low, high = axis.get_view_interval()
    ticks = (1, 2, 3, 5, 7) if high / low < 10 else (1, 2, 5) if high / low < 2000 else (1,)
    axis.set_major_locator(LogLocator(subs=ticks))
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,g}"))
    axis.set_minor_formatter(NullFormatter())


def draw_final_regrets(
    axes: Axes, lines: list[Line], labels: list[str], colors: Colors, band: Band
) -> None:
    if isinstance(kind := checked_band(band), tuple):
        allowed = '"ci", "std" or None, as a table has no runs to take quantiles of'
        raise refusal("band", band, allowed)
    names = [", ".join([line.policy, *line.settings]) for line in lines]
    palette = Palette(axes, colors, names, [line.policy for line in lines])
    # The legend lists the lines in the order in which they end.
    for place in np.argsort([-line.rows["mean_regret"].iloc[-1] for line in lines], kind="stable"):
        x, rows = lines[place].x, lines[place].rows
        mean = rows["mean_regret"]
        axes.plot(x, mean, label=labels[place], **palette.points(place))
        if kind:
            spread = (mean - rows["std"], mean + rows["std"])
            low, high = spread if kind == "std" else (rows["ci_low"], rows["ci_high"])
            low = low.clip(lower=min(0, mean.min()))
            draw_band(axes, x, low, high, palette.color(place), len(lines))
    runs = min(line.rows["runs"].min() for line in lines)
    oracles = [oracle for line in lines for oracle in line.rows.get("regret_against", [None])]
    axes.set_ylabel(f"Final regret{against(*oracles)}({with_formulas(described(kind, runs))})")


def plot_sweep(
    table: pd.DataFrame,
    variable: str | None = None,
    loglog: bool = False,
    *,
    ax: Axes | None = None,
    colors: Colors = None,
    band: Band = "ci",
    legend: bool = True,
) -> Figure:
    """Plot final regret against one variable of a sweep.

    There is a line for each policy, and for each value of whatever else varies.

    Parameters
    ----------
    table : pandas.DataFrame
        What `sweep` returned, or some of its rows.
    variable : str, optional
        The variable on the horizontal axis. By default it is the sweep's first.
    loglog : bool, default False
        Make both axes logarithmic, and give each line's fitted slope in the legend. The variable
        must take two or more positive values. If a regret is 0 or negative, its axis is linear near
        0 and logarithmic on both sides.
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
    >>> def configuration(window):
    ...     env = sn.RestlessMAB(sn.sinusoidal_means(3, 1000), sn.BernoulliNoise())
    ...     policy = {"archtype": sn.SlidingWindowMOSS, "params": {"window": window}}
    ...     return {"horizon": 1000, "repetitions": 20, "environment": [env], "policies": [policy]}
    >>> table = sn.sweep(configuration, window=[10, 30, 100])
    >>> sn.plot_sweep(table, loglog=True).axes[0].get_xlabel()
    'window'
    """
    variables = variables_of(table)
    if not variables or (variable is not None and variable not in variables):
        raise refusal("variable", variable, f"one that the table varies: {', '.join(variables)}")
    variable = variable or variables[0]
    if loglog:
        check_logarithmic(variable, table[variable])
    is_numeric = pd.api.types.is_numeric_dtype(table[variable])
    others = [name for name in (*variables, "environment") if name != variable]
    others = [name for name in others if table[name].nunique() > 1]
    lines, labels = [], []
    for (policy, *values), rows in table.groupby(["policy", *others], sort=False):
        rows = rows.sort_values(variable) if is_numeric else rows
        x = rows[variable] if is_numeric else rows[variable].map(str).map(verbatim)
        settings = [f"{name}={value}" for name, value in zip(others, values, strict=True)]
        lines.append(Line(policy, settings, x, rows))
        labels.append(", ".join([with_formulas(policy), *map(verbatim, settings)]))
        if loglog and np.isfinite(slope := slope_of(rows, variable).value):
            labels[-1] += f", slope {slope:.2f}"
    with canvas(ax, legend=legend, size=(6.0, 4.2)) as axes:
        draw_final_regrets(axes, lines, labels, colors, band)
        axes.set_xlabel(verbatim(variable))
        if loglog:
            use_log_scale(axes, "x")
        if not loglog:
            start_at_zero(axes)
        elif table["mean_regret"].min() > 0:
            use_log_scale(axes, "y")
        else:
            axes.set_yscale("symlog")
    return figure_of(axes)
