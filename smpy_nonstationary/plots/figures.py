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
    """The arms' means over time, or over their own pulls for rotting arms."""
    return _figure(draw_means, results, environment)


def plot_regret(results: Results, environment: int = 0) -> Figure:
    """Mean regret over time, in a band of one standard deviation over the repetitions."""
    return _figure(draw_regret, results, environment)


def plot_histogram(results: Results, environment: int = 0) -> Figure:
    """The distribution of final regret over the repetitions."""
    return _figure(draw_histogram, results, environment)


def plot_pulls(results: Results, environment: int = 0) -> Figure:
    """For rotting arms: each arm's mean over-pulls and under-pulls against the oracle."""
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
