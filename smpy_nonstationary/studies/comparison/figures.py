"""The two figures that `compare` adds to those of `run`."""

import textwrap

import numpy as np
from matplotlib.figure import Figure

from ...plots.panels import ranked_policies, set_title
from ...plots.style import legend, line_style, new_figure, policy_label
from ...results.results import Results
from ...utils.text import literal
from .problem import TableProblem

_MOST_ARMS = 12
_MOST_POINTS = 120


def plot_table(problem: TableProblem) -> Figure:
    values, names = np.asarray(problem.table.values), problem.table.names
    rows = values.shape[1]
    # Recorded rewards are too noisy to read one by one.
    points = min(rows, _MOST_POINTS if problem.noise else max(20, min(rows // 50, 60)))
    edges = np.arange(points + 1) * rows // points
    best_first = np.argsort(-problem.rewards.sum(axis=1), kind="stable")[:_MOST_ARMS]
    with new_figure(size=(7.5, 3.8)) as (figure, (axes,)):
        entries = []
        for place, arm in enumerate(best_first):
            averages = np.add.reduceat(values[arm], edges[:-1]) / np.diff(edges)
            middles = (edges[:-1] + edges[1:] + 1) / 2
            (line,) = axes.plot(middles, averages, markevery=0.1, **line_style(place))
            name = names[arm] if len(names[arm]) <= 40 else names[arm][:39] + "…"
            entries.append((line, literal(name)))
        averaged = f", averaged over about {rows / points:,.0f} rows" if rows > points else ""
        sense = "lower" if problem.lower_is_better else "higher"
        axes.set(xlabel="Row, from the earliest", ylabel=f"Value ({sense} is better)")
        part = f": the best {_MOST_ARMS} arms" if len(names) > _MOST_ARMS else ""
        set_title(axes, f"{problem.table.source}{part}{averaged}")
        legend(axes, entries, inside=None)
    return figure


def plot_gain(results: Results, fixed: int) -> Figure:
    best_arm = results.mean_regret[0, fixed]
    with new_figure(size=(7.5, 3.8)) as (figure, (axes,)):
        entries = []
        for policy in ranked_policies(results, 0)[::-1]:
            style = {**line_style(policy), "markevery": (0.01 * policy, 0.12)}
            (line,) = axes.plot(results.times, best_arm - results.mean_regret[0, policy], **style)
            entries.append((line, textwrap.fill(policy_label(results.labels[policy]), 40)))
        axes.set(xlabel="Step $t$", ylabel=f"Total gain (mean of {results.repetitions:,} runs)")
        axes.margins(x=0)
        set_title(axes, "Gain over the best fixed arm, which is known only in hindsight")
        legend(axes, entries, inside=None)
    return figure
