"""The two figures that `compare` adds to those of `run`."""

import re
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ...plots.legends import legend
from ...plots.palette import Colors, Palette
from ...plots.panels import ranked_policies
from ...plots.style import canvas, figure_of
from ...plots.text import shortened, verbatim, with_formulas
from ...results.results import Results
from ...utils.arrays import Floats
from .changes import block_edges
from .counts_problem import CountsProblem
from .estimate import MeansEstimate
from .table_problem import TableProblem

_MOST_ARMS = 12
_MOST_POINTS = 120
# Of a log, whose arms each have points, a line and a band.
_MOST_ESTIMATES, _MOST_AVERAGES, _TICKS = 6, 50, 5


def plot_table(problem: TableProblem, ax: Axes | None, colors: Colors) -> Figure:
    values, names = np.asarray(problem.data.values), problem.data.names
    rows = values.shape[1]
    exists = np.ones(values.shape, bool) if problem.available is None else problem.available
    # Recorded rewards are too noisy to read one by one.
    points = min(rows, _MOST_POINTS if problem.noise else max(20, min(rows // 50, 60)))
    edges = np.arange(points + 1) * rows // points
    best_first = problem.preference[:_MOST_ARMS]
    averaged = f", averaged over about {rows / points:,.0f} rows" if rows > points else ""
    part = f": the best {_MOST_ARMS} arms" if len(names) > _MOST_ARMS else ""
    with canvas(ax, f"{problem.data.source}{part}{averaged}") as axes:
        palette, entries = Palette(axes, colors, [names[arm] for arm in best_first]), []
        for place, arm in enumerate(best_first):
            present = np.add.reduceat(exists[arm], edges[:-1], dtype=float)
            totals = np.add.reduceat(np.where(exists[arm], values[arm], 0), edges[:-1])
            averages = totals / np.where(present, present, np.nan)
            middles = (edges[:-1] + edges[1:] + 1) / 2
            (line,) = axes.plot(middles, averages, **palette.curve(place, points))
            entries.append((line, shortened(names[arm])))
        sense = "lower" if problem.lower_is_better else "higher"
        axes.set(xlabel="Row, from the earliest", ylabel=f"Value ({sense} is better)")
        legend(axes, entries)
    return figure_of(axes)


def plot_estimate(problem: CountsProblem, ax: Axes | None, colors: Colors) -> Figure:
    estimate, counts = problem.estimate, problem.estimate.counts
    totals = np.r_[0, counts.trials.sum(axis=0).cumsum()]
    best, *others = problem.preference
    # An arm that changes is worth seeing, however poor it is.
    chosen = [best, *sorted(others, key=lambda k: len(estimate.arms[k].segments) == 1)]
    shown = sorted(chosen[:_MOST_ESTIMATES])
    part = f", {len(shown)} of {len(chosen):,} arms" if len(shown) < len(chosen) else ""
    title = f"{counts.source}{part}: data, estimate and 95% interval"
    with canvas(ax, title, size=(7.0, 3.8)) as axes:
        palette, entries = Palette(axes, colors, [counts.names[k] for k in shown]), []
        for place, k in enumerate(shown):
            style, color = palette.points(place), palette.color(place)
            dots: dict[str, Any] = style | {
                "linestyle": "none",
                "markersize": 3,
                "markeredgewidth": 0,
            }
            axes.plot(*_averages(estimate, k, totals), **dots, alpha=0.6)
            periods = np.flatnonzero(estimate.exists[k])
            segments = estimate.arms[k].segments
            firsts = np.array([segment.first for segment in segments]).clip(periods[0])
            x = totals[np.r_[firsts, periods[-1] + 1]].repeat(2)[1:-1]
            _, low, high = np.array([segment.mean for segment in segments]).repeat(2, axis=0).T
            axes.fill_between(
                x, low, high, color=color, alpha=0.05 if estimate.are_thin[k] else 0.15, linewidth=0
            )
            (line,) = axes.plot(x, estimate.means[k, firsts].repeat(2), **style, markevery=[])
            remark = " (too little data)" if estimate.are_thin[k] else ""
            entries.append((line, shortened(counts.names[k]) + remark))
        ticks = np.unique(np.searchsorted(totals[:-1], np.arange(_TICKS) * totals[-1] / _TICKS))
        ticks = ticks[ticks < len(counts.starts)]
        # A date goes above its time of day, which needs no zone and no fraction of a second.
        times = (
            re.sub(r"[T ](\d\d?:[\d:]+)(?:[.,]\d+)?(?:Z|[-+][\d:]+)?", r"\n\1", counts.starts[p])
            for p in ticks
        )
        axes.set_xticks(totals[ticks], list(map(verbatim, times)))
        sense = "lower" if problem.lower_is_better else "higher"
        axes.set(
            xlabel=f"Time, spaced by traffic ({totals[-1]:,.0f} trials)",
            ylabel=f"Mean reward ({sense} is better)",
            xlim=(0, totals[-1]),
        )
        legend(axes, entries)
    return figure_of(axes)


def _averages(estimate: MeansEstimate, k: int, totals: Floats) -> tuple[Floats, Floats]:
    """An arm's trials in blocks that are large enough to read: their middles and their averages."""
    series, counts = estimate.arms[k].series, estimate.counts
    trials, sums = counts.trials[k, series.periods], counts.sums[k, series.periods]
    life = np.diff(totals)[estimate.exists[k]].sum() / totals[-1]
    size = max(trials.sum() / (_MOST_AVERAGES * life), min(estimate.enough / 2, trials.sum() / 4))
    cuts = np.searchsorted(series.periods, [s.first for s in estimate.arms[k].segments])
    ends = zip(cuts, [*cuts[1:], len(series)], strict=True)
    starts = np.concatenate([block_edges(series, first, end, size)[:-1] for first, end in ends])
    middles = (totals[series.periods] + totals[series.periods + 1]) / 2
    weights, places, rewards = np.add.reduceat([trials, trials * middles, sums], starts, axis=1)
    return places / weights, rewards / weights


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
