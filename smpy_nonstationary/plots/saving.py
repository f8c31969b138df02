"""The figures that a run leaves in its folder."""

import math
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from ..results.results import Results
from ..utils.text import plain
from .choices import has_choices, plot_choices
from .figures import plot_best_arm_frequency, plot_histogram, plot_means, plot_pulls, plot_regret
from .panels import MOST_ARMS_DRAWN
from .style import panel_grid, save_figure, set_title
from .text import with_formulas
from .tuning import plot_tuning, tuned_parameters

#: The names of their files, before the environment's number if there are several.
FIGURES = ("means", "regret", "histogram", "pulls", "best_arm", "choices")
#: A best-arm frequency is smoothed until each point rests on about this many plays.
_PLAYS = 500


def suffixes(environments: int) -> list[str]:
    """The suffix of each environment's file names."""
    return [f"_{number}" for number in range(environments)] if environments > 1 else [""]


def _plot_all_choices(results: Results, environment: int, policies: list[int]) -> Figure:
    problem = results.environments[environment]
    height = max(1.7, 0.22 * min(len(problem.arm_names), MOST_ARMS_DRAWN))
    with panel_grid(len(policies), (4.2, height), with_formulas(problem.name)) as (figure, panels):
        for axes, policy in zip(panels, policies, strict=True):
            plot_choices(results, environment, policy, ax=axes)
            figure.supxlabel(axes.get_xlabel(), fontsize="medium")
            figure.supylabel(axes.get_ylabel().replace("\n", " "), fontsize="medium")
            axes.set(xlabel="", ylabel="")
            set_title(axes, plain(results.labels[policy]))
    return figure


def _figures(results: Results, environment: int) -> Iterator[tuple[str, Figure]]:
    if not np.isnan(results.environments[environment].means).all():
        yield "means", plot_means(results, environment)
    yield "regret", plot_regret(results, environment)
    if results.repetitions > 1:
        yield "histogram", plot_histogram(results, environment)
    yield "pulls", plot_pulls(results, environment)
    shares = results.best_arm_frequency
    if shares is not None and not np.isnan(shares[environment]).all():
        plays = results.repetitions * results.horizon / len(results.times)  # behind each point
        smooth = min(math.ceil(_PLAYS / plays), math.ceil(len(results.times) / 40))
        yield "best_arm", plot_best_arm_frequency(results, environment, smooth=smooth)
    if policies := [p for p in range(len(results.labels)) if has_choices(results, environment, p)]:
        yield "choices", _plot_all_choices(results, environment, policies)


def save_figures(results: Results, folder: Path) -> list[Path]:
    """Every figure that applies, for every environment."""
    paths = []
    for environment, suffix in enumerate(suffixes(len(results.environments))):
        for name, figure in _figures(results, environment):
            paths += save_figure(figure, folder / f"{name}{suffix}")
    return paths


def save_tuning_figures(trials: pd.DataFrame, results: Results, folder: Path) -> None:
    """For each environment, a figure with a panel for each tuned parameter of each policy."""
    entries = trials.groupby("entry", sort=False)
    tuned = [(name, entry) for entry, rows in entries for name in tuned_parameters(rows)]
    for environment, suffix in enumerate(suffixes(len(results.environments)) if tuned else ()):
        title = with_formulas(results.environments[environment].name)
        with panel_grid(len(tuned), (4.0, 3.0), title) as (figure, panels):
            for axes, (parameter, entry) in zip(panels, tuned, strict=True):
                plot_tuning(trials, parameter, entry, environment, ax=axes)
        save_figure(figure, folder / f"tuning{suffix}")
