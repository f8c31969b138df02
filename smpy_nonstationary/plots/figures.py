"""Whole figures for one run."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ..results.results import Results
from .panels import draw_histogram, draw_means, draw_pulls, draw_regret, set_title
from .style import new_figure, save_figure


def _figure(
    draw: Callable[[Axes, Results, int], None], results: Results, environment: int
) -> Figure:
    crowded = len(results.labels) > 8
    size = (9.0, max(4.2, 0.22 * len(results.labels))) if crowded else (6.0, 3.8)
    with new_figure(size=size) as (figure, (axes,)):
        draw(axes, results, environment)
        set_title(axes, results.environments[environment].name)
    return figure


def plot_means(results: Results, environment: int = 0) -> Figure:
    """Plot the arms' means over time, or over their own pulls for rotting arms.

    Only the first 20 arms are drawn.

    Parameters
    ----------
    results : Results
        What `simulate` returned.
    environment : int, default 0
        The environment's place in the configuration's list.

    Returns
    -------
    matplotlib.figure.Figure
        A figure outside pyplot. Jupyter shows it, and its `savefig` writes it to a file.

    Examples
    --------
    >>> import smpy_nonstationary as sn
    >>> env = sn.RestlessMAB(sn.sinusoidal_means(3, 1000), sn.BernoulliNoise())
    >>> policies = [{"archtype": sn.DTS, "params": {}}]
    >>> results = sn.simulate(
    ...     {"horizon": 1000, "repetitions": 20, "environment": [env], "policies": policies}
    ... )
    >>> figure = sn.plot_means(results)
    >>> figure.axes[0].get_ylabel()
    'Mean reward'
    """
    return _figure(draw_means, results, environment)


def plot_regret(results: Results, environment: int = 0) -> Figure:
    """Plot each policy's mean regret over time.

    The band is one standard deviation of the repetitions, not a confidence interval. A policy that
    failed is left out.

    Parameters
    ----------
    results : Results
        What `simulate` returned.
    environment : int, default 0
        The environment's place in the configuration's list.

    Returns
    -------
    matplotlib.figure.Figure
        A figure outside pyplot. Jupyter shows it, and its `savefig` writes it to a file.

    Examples
    --------
    >>> import smpy_nonstationary as sn
    >>> env = sn.RestlessMAB(sn.sinusoidal_means(3, 1000), sn.BernoulliNoise())
    >>> policies = [{"archtype": sn.DTS, "params": {}}]
    >>> results = sn.simulate(
    ...     {"horizon": 1000, "repetitions": 20, "environment": [env], "policies": policies}
    ... )
    >>> figure = sn.plot_regret(results)
    >>> figure.axes[0].get_ylabel()
    'Regret (mean ± s.d. of 20 runs)'
    """
    return _figure(draw_regret, results, environment)


def plot_histogram(results: Results, environment: int = 0) -> Figure:
    """Plot the distribution of final regret over the repetitions.

    Each policy that did not fail has a row, on common bins, with a tick at its mean.

    Parameters
    ----------
    results : Results
        What `simulate` returned.
    environment : int, default 0
        The environment's place in the configuration's list.

    Returns
    -------
    matplotlib.figure.Figure
        A figure outside pyplot. Jupyter shows it, and its `savefig` writes it to a file.

    Examples
    --------
    >>> import smpy_nonstationary as sn
    >>> env = sn.RestlessMAB(sn.sinusoidal_means(3, 1000), sn.BernoulliNoise())
    >>> policies = [{"archtype": sn.DTS, "params": {}}]
    >>> results = sn.simulate(
    ...     {"horizon": 1000, "repetitions": 20, "environment": [env], "policies": policies}
    ... )
    >>> figure = sn.plot_histogram(results)
    >>> figure.axes[0].get_xlabel()
    'Final regret of each of 20 runs (tick: mean)'
    """
    return _figure(draw_histogram, results, environment)


def plot_pulls(results: Results, environment: int = 0) -> Figure:
    """Plot how much more or less than the oracle each policy pulls each rotting arm.

    The bars are means over the repetitions. Of many arms, the 20 that differ most are drawn.

    Parameters
    ----------
    results : Results
        What `simulate` returned.
    environment : int, default 0
        The environment's place in the configuration's list.

    Returns
    -------
    matplotlib.figure.Figure
        A figure outside pyplot. Jupyter shows it, and its `savefig` writes it to a file.

    Raises
    ------
    ValueError
        If the environment's arms are not rotting.

    Examples
    --------
    >>> import smpy_nonstationary as sn
    >>> env = sn.RottingMAB([lambda n: 0.99**n, lambda n: 0.5], sn.BernoulliNoise())
    >>> policies = [{"archtype": sn.DTS, "params": {}}]
    >>> results = sn.simulate(
    ...     {"horizon": 1000, "repetitions": 20, "environment": [env], "policies": policies}
    ... )
    >>> figure = sn.plot_pulls(results)
    >>> figure.axes[0].get_xlabel()
    "Arm (the oracle's pulls)"
    """
    return _figure(draw_pulls, results, environment)


def save_figures(results: Results, folder: Path) -> list[Path]:
    """Every figure that applies, for every environment."""
    paths = []
    for number, environment in enumerate(results.environments):
        applicable = {
            "means": (plot_means, not np.isnan(environment.means).all()),
            "regret": (plot_regret, True),
            "histogram": (plot_histogram, results.repetitions > 1),
            "pulls": (plot_pulls, environment.oracle_pulls is not None),
        }
        suffix = f"_{number}" if len(results.environments) > 1 else ""
        for name, (plot, applies) in applicable.items():
            if applies:
                paths += save_figure(plot(results, number), folder / f"{name}{suffix}")
    return paths
