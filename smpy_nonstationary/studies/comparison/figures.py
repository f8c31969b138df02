"""The two figures that `compare` adds to those of `run`."""

import re

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ...plots.palette import Colors, Palette
from ...plots.style import canvas, figure_of
from ...plots.text import shortened, verbatim, with_formulas
from ...results.results import Results
from ...tables.counts import Counts
from ...utils.arrays import Floats
from .candidates import BEST_FIXED_LABEL
from .problem import Problem

_MOST_ARMS, _MOST_POINTS, _TICKS = 8, 60, 5
_LEAST_TRIALS = 20  # in a point, since single rewards are too noisy to read


def plot_data(problem: Problem, ax: Axes | None, colors: Colors) -> Figure:
    """A table's averages as lines, or those of a log as dots under the lines of its estimate."""
    data, estimate, shown = problem.data, problem.estimate, problem.preference
    if estimate:  # an arm that changes is worth seeing, however poor it is
        shown = [shown[0], *sorted(shown[1:], key=lambda k: not estimate.changes.own[k])]
    shown = sorted(shown[:_MOST_ARMS])  # in the file's order, which gives `plot_means` its colours
    if isinstance(data, Counts):
        trials, sums, across = data.trials, data.sums, "Time, spaced by traffic"
        edges = np.r_[0, trials.sum(axis=0).cumsum()]
    else:
        trials = np.broadcast_to(
            True if data.available is None else data.available, problem.rewards.shape
        )
        sums, across = np.where(trials, data.values, 0), "Row, from the earliest"
        edges = np.arange(trials.shape[1] + 1) + 0.5
    part = f", {len(shown)} of {len(trials):,} arms" if len(shown) < len(trials) else ""
    with canvas(ax, f"{data.source}{part}: averages{' and estimate' if estimate else ''}") as axes:
        palette = Palette(axes, colors, [data.names[k] for k in shown])
        for place, k in enumerate(shown):
            x, y = _averages(edges, trials[k], sums[k], _LEAST_TRIALS if estimate else 1)
            style = palette.curve(place, len(x))
            if estimate:
                style["markevery"] = []  # a marker on the line would pass for data
                axes.plot(x, y, ".", color=palette.color(place), markersize=4, alpha=0.5)
                x = edges.repeat(2)[1:-1]
                y = np.where(estimate.exists[k], estimate.means[k], np.nan).repeat(2)
            axes.plot(x, y, **style, label=shortened(data.names[k]))
        if isinstance(data, Counts):
            ticks = np.searchsorted(edges, np.arange(_TICKS) * edges[-1] / _TICKS, "right") - 1
            # A date goes above its time of day, which needs no seconds and no zone.
            times = [re.sub(r"[T ](\d\d?:\d\d).*", r"\n\1", data.starts[p]) for p in ticks]
            axes.set_xticks(edges[ticks], list(map(verbatim, times)))
        sense = "lower" if problem.lower_is_better else "higher"
        axes.set(xlabel=across, ylabel=f"Value ({sense} is better)", xlim=edges[[0, -1]])
    return figure_of(axes)


def _averages(edges: Floats, trials: Floats, sums: Floats, least: int) -> Floats:
    """The middles and the averages of blocks with about equal shares of an arm's trials."""
    played = trials > 0
    trials, middles = trials[played], (edges[:-1] + edges[1:])[played] / 2
    blocks = ((trials.cumsum() - trials) // max(trials.sum() / _MOST_POINTS, least)).astype(int)
    starts = np.unique(blocks, return_index=True)[1]
    totals = np.add.reduceat([trials, trials * middles, sums[played]], starts, axis=1)
    return totals[1:] / totals[0]


def plot_gain(results: Results, ax: Axes | None, colors: Colors) -> Figure:
    gains = results.mean_regret[0, results.labels.index(BEST_FIXED_LABEL)] - results.mean_regret[0]
    with canvas(ax, "Gain over the best fixed arm, which is known only in hindsight") as axes:
        palette = Palette(axes, colors, results.labels)
        for policy in np.argsort(-gains[:, -1], kind="stable"):
            style, label = palette.curve(policy, len(results.times)), results.labels[policy]
            axes.plot(results.times, gains[policy], **style, label=with_formulas(label))
        axes.set(xlabel="Step $t$", ylabel=f"Total gain (mean of {results.repetitions:,} games)")
        axes.margins(x=0)
    return figure_of(axes)
