"""The two figures that `compare` adds to those of `run`."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ...plots.legends import legend
from ...plots.palette import Colors, Palette
from ...plots.panels import ranked_policies
from ...plots.style import canvas, figure_of
from ...plots.text import shortened, with_formulas
from ...results.results import Results
from .problem import TableProblem

_MOST_ARMS = 12
_MOST_POINTS = 120


def plot_table(problem: TableProblem, ax: Axes | None, colors: Colors) -> Figure:
    values, names = np.asarray(problem.table.values), problem.table.names
    rows = values.shape[1]
    # Recorded rewards are too noisy to read one by one.
    points = min(rows, _MOST_POINTS if problem.noise else max(20, min(rows // 50, 60)))
    edges = np.arange(points + 1) * rows // points
    best_first = np.argsort(-problem.rewards.sum(axis=1), kind="stable")[:_MOST_ARMS]
    averaged = f", averaged over about {rows / points:,.0f} rows" if rows > points else ""
    part = f": the best {_MOST_ARMS} arms" if len(names) > _MOST_ARMS else ""
    with canvas(ax, f"{problem.table.source}{part}{averaged}") as axes:
        palette, entries = Palette(axes, colors, [names[arm] for arm in best_first]), []
        for place, arm in enumerate(best_first):
            averages = np.add.reduceat(values[arm], edges[:-1]) / np.diff(edges)
            middles = (edges[:-1] + edges[1:] + 1) / 2
            (line,) = axes.plot(middles, averages, **palette.curve(place, points))
            entries.append((line, shortened(names[arm])))
        sense = "lower" if problem.lower_is_better else "higher"
        axes.set(xlabel="Row, from the earliest", ylabel=f"Value ({sense} is better)")
        legend(axes, entries)
    return figure_of(axes)


def plot_gain(results: Results, fixed: int, ax: Axes | None, colors: Colors) -> Figure:
    best_arm = results.mean_regret[0, fixed]
    with canvas(ax, "Gain over the best fixed arm, which is known only in hindsight") as axes:
        palette, entries = Palette(axes, colors, results.labels), []
        for policy in ranked_policies(results, 0)[::-1]:
            style = palette.curve(policy, len(results.times))
            (line,) = axes.plot(results.times, best_arm - results.mean_regret[0, policy], **style)
            entries.append((line, with_formulas(results.labels[policy])))
        axes.set(xlabel="Step $t$", ylabel=f"Total gain (mean of {results.repetitions:,} runs)")
        axes.margins(x=0)
        legend(axes, entries)
    return figure_of(axes)
