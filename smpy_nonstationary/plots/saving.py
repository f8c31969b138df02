"""The figures that a run leaves in its folder."""

import math
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from ..results.results import Results
from ..utils.text import plain
from .choices import draw_choices, has_choices
from .figures import plot_best_arm_frequency, plot_histogram, plot_means, plot_pulls, plot_regret
from .panels import MOST_ARMS_DRAWN
from .style import new_figure, save_figure, set_title
from .text import shortened
from .tuning import plot_tuning, tuned_parameters

#: The names of their files, before the environment's number if there are several.
FIGURES = ("means", "regret", "histogram", "pulls", "best_arm", "choices")
#: A best-arm frequency is smoothed until each point rests on about this many plays.
_PLAYS = 500


def suffixes(environments: int) -> list[str]:
    """What ends the names of each environment's files."""
    return [f"_{number}" for number in range(environments)] if environments > 1 else [""]


def _plot_all_choices(results: Results, environment: int, policies: list[int]) -> Figure:
    columns = 1 if len(policies) == 1 else 2 if len(policies) <= 6 else 3
    rows, problem = math.ceil(len(policies) / columns), results.environments[environment]
    height = max(1.5, 0.22 * min(len(problem.arm_names), MOST_ARMS_DRAWN))
    size = (1.5 + 4.0 * columns, 1.6 + height * rows)
    with new_figure(rows, columns, size) as (figure, panels):
        for axes, policy in zip(panels, policies, strict=False):
            draw_choices(axes, results, environment, policy)
            figure.supxlabel(axes.get_xlabel(), fontsize="medium")
            figure.supylabel(axes.get_ylabel().replace("\n", " "), fontsize="medium")
            axes.set(xlabel="", ylabel="")
            set_title(axes, plain(results.labels[policy]))
        for axes in panels[len(policies) :]:
            axes.remove()
        figure.suptitle(shortened(problem.name, 60 * columns))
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
        smooth = min(math.ceil(_PLAYS / results.repetitions), math.ceil(len(results.times) / 40))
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
    columns = min(len(tuned), 3)
    for environment, suffix in enumerate(suffixes(len(results.environments)) if tuned else ()):
        rows = math.ceil(len(tuned) / columns)
        with new_figure(rows, columns, (4.6 * columns, 0.4 + 3.4 * rows)) as (figure, panels):
            for axes, (parameter, entry) in zip(panels, tuned, strict=False):
                plot_tuning(trials, parameter, entry, environment, ax=axes)
            for axes in panels[len(tuned) :]:
                axes.remove()
            figure.suptitle(shortened(results.environments[environment].name, 50 * columns))
        save_figure(figure, folder / f"tuning{suffix}")
