"""The means of the worst environments that a search found."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ..environments.mean_path import MeanPath
from ..utils.text import plain, show_number
from .palette import Palette
from .style import canvas, figure_of, panel_grid, set_title


def _title(row: pd.Series) -> str:
    outcome = "failed" if np.isnan(row["regret"]) else show_number(row["regret"])
    return f"{plain(row['policy'])}: {outcome}, {row['family']}"


def _draw(axes: Axes, path: MeanPath) -> None:
    """A colour for each arm. Later arms are thinner, so that arms with equal means all show."""
    starts = np.array(path.change_points)
    levels, edges = path.columns(starts), np.append(starts, path.horizon)
    palette = Palette(axes, None, [str(arm) for arm in range(path.nbArms)])
    for arm, width in enumerate(np.linspace(2.2, 0.7, path.nbArms)):
        axes.stairs(levels[arm], edges, baseline=None, color=palette.color(arm), linewidth=width)
        leads = (levels[arm] == levels.max(axis=0)) & (np.ptp(levels, axis=0) > 0)
        heights = np.where(leads, levels[arm], 0)
        axes.stairs(heights, edges, fill=True, color=palette.color(arm), alpha=0.13, linewidth=0)
    axes.set(xlim=(0, path.horizon), ylim=(-0.04, 1.04))


def plot_worst_cases(
    table: pd.DataFrame, paths: Sequence[MeanPath], title: str, ax: Axes | None
) -> Figure:
    """A panel for each row of the table, whose piecewise path is in `paths`."""
    labels = {"xlabel": "Step $t$", "ylabel": "Each arm's mean (tinted: the best)"}
    if len(paths) == 1:
        with canvas(ax, _title(table.iloc[0])) as axes:
            _draw(axes, paths[0])
            axes.set(**labels)
        return figure_of(axes)
    title += ", with their regrets: lower bounds on the true ones"
    with panel_grid(len(paths), (4.0, 2.0), title) as (figure, panels):
        for axes, path, (_, row) in zip(panels, paths, table.iterrows(), strict=True):
            _draw(axes, path)
            set_title(axes, _title(row))
        figure.supxlabel(labels["xlabel"], fontsize=9)
        figure.supylabel(labels["ylabel"], fontsize=9)
    return figure
