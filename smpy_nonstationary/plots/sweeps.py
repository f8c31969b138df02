"""Regret against the value of a swept variable."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

from ..results.sweeps import slope_of, variables_of
from ..utils.arguments import refusal
from ..utils.text import literal
from .style import colour, legend, line_style, new_figure, policy_label


def check_logarithmic(variable: str, values: pd.Series) -> None:
    if not pd.api.types.is_numeric_dtype(values) or values.min() <= 0 or values.nunique() < 2:
        allowed = "two or more positive numbers, for a log-log plot"
        raise refusal(variable, values.unique().tolist(), allowed)


def use_log_scale(axes: Axes, which: str) -> None:
    """With ticks inside the decades, in plain digits, as a sweep may span less than a decade."""
    axes.set(**{f"{which}scale": "log"})
    axis = getattr(axes, f"{which}axis")
    low, high = axis.get_view_interval()
    ticks = (1, 2, 3, 5, 7) if high / low < 10 else (1, 2, 5) if high / low < 2000 else (1,)
    axis.set_major_locator(LogLocator(subs=ticks))
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,g}"))
    axis.set_minor_formatter(NullFormatter())


def draw_sweep(axes: Axes, table: pd.DataFrame, variable: str, loglog: bool = False) -> None:
    """A line for each policy, and for each value of whatever else varies."""
    if loglog:
        check_logarithmic(variable, table[variable])
    others = [name for name in (*variables_of(table), "environment") if name != variable]
    others = [name for name in others if table[name].nunique() > 1]
    lines = []
    for number, (key, rows) in enumerate(table.groupby(["policy", *others], sort=False)):
        is_numeric = pd.api.types.is_numeric_dtype(rows[variable])
        rows = rows.sort_values(variable) if is_numeric else rows
        x = rows[variable] if is_numeric else [literal(str(value)) for value in rows[variable]]
        (line,) = axes.plot(x, rows["mean_regret"], **line_style(number))
        axes.fill_between(x, rows["ci_low"], rows["ci_high"], color=colour(number), alpha=0.2, lw=0)
        notes = [literal(f"{name}={value}") for name, value in zip(others, key[1:], strict=True)]
        if loglog and np.isfinite(slope := slope_of(rows, variable).value):
            notes.append(f"slope {slope:.2f}")
        label = ", ".join([policy_label(key[0]), *notes])
        lines.append((-rows["mean_regret"].iloc[-1], number, line, label))
    axes.set_xlabel(literal(variable))
    axes.set_ylabel(f"Final regret (mean of {table['runs'].min():,} runs, 95% band)")
    if loglog:
        use_log_scale(axes, "x")
        use_log_scale(axes, "y")
    else:
        axes.set_ylim(bottom=0)
    legend(axes, [(line, label) for *_, line, label in sorted(lines)], inside="best")


def plot_sweep(table: pd.DataFrame, variable: str | None = None, loglog: bool = False) -> Figure:
    """Plot final regret against one variable of a sweep.

    There is a line for each policy, and for each value of whatever else varies. Its band is the 95%
    interval of the mean.

    Parameters
    ----------
    table : pandas.DataFrame
        What `sweep` returned, or some of its rows.
    variable : str, optional
        The variable on the horizontal axis. By default it is the sweep's first.
    loglog : bool, default False
        Make both axes logarithmic, and give each line's fitted slope in the legend. The variable
        must take two or more positive values.

    Returns
    -------
    matplotlib.figure.Figure
        A figure outside pyplot. Jupyter shows it, and its `savefig` writes it to a file.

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
    crowded = len(table) > 8 * table[variable or variables[0]].nunique()
    with new_figure(size=(9.0 if crowded else 6.0, 4.2)) as (figure, (axes,)):
        draw_sweep(axes, table, variable or variables[0], loglog)
    return figure
