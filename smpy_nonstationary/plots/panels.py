"""Each function draws one view of `Results` on the axes that it is given."""

import textwrap

import numpy as np
from matplotlib.axes import Axes

from ..results.results import Results
from ..utils.text import literal
from .style import colour, legend, line_style, policy_label

_MOST_ARMS_DRAWN = 20


def set_title(axes: Axes, title: str) -> None:
    axes.set_title(literal("\n".join(textwrap.wrap(title, 72, max_lines=3))), loc="left")


def ranked_policies(results: Results, environment: int) -> list[int]:
    """Those that did not fail, from the highest regret to the lowest."""
    final = results.mean_regret[environment, :, -1]
    return [
        int(policy) for policy in np.argsort(-final, kind="stable") if not np.isnan(final[policy])
    ]


def _marker_spacing(line: int, lines: int, points: int) -> tuple[int, int]:
    """About eight markers a line, staggered so that those of different lines do not meet."""
    every = max(1, points // 8)
    return every * (line + 1) // (lines + 1), every


def draw_means(axes: Axes, results: Results, environment: int = 0) -> None:
    described = results.environments[environment]
    shown = described.means[:_MOST_ARMS_DRAWN]
    entries = []
    for arm, means in enumerate(shown):
        spacing = _marker_spacing(arm, len(shown), len(means))
        (line,) = axes.plot(results.times, means, markevery=spacing, **line_style(arm))
        entries.append((line, literal(textwrap.shorten(described.arm_names[arm], 40))))
    axes.set_xlabel("Pulls of the arm" if described.rested else "Step $t$")
    part = "" if len(shown) == len(described.means) else f", first {len(shown)} arms"
    axes.set_ylabel("Mean reward" + part)
    axes.margins(x=0)
    if len(entries) <= 4 and sum(len(label) for _, label in entries) < 40:
        low, high = axes.get_ylim()
        axes.set_ylim(low, high + 0.1 * (high - low))  # room for one row of names
        legend(axes, entries, columns=len(entries))
    else:
        legend(axes, entries, inside=None)


def draw_regret(
    axes: Axes, results: Results, environment: int = 0, legend_at: str = "upper left"
) -> None:
    entries = []
    for policy in ranked_policies(results, environment):
        mean = results.mean_regret[environment, policy]
        spread = results.std_regret[environment, policy]
        spacing = _marker_spacing(policy, len(results.labels), len(mean))
        (line,) = axes.plot(results.times, mean, markevery=spacing, **line_style(policy))
        axes.fill_between(
            results.times, mean - spread, mean + spread, color=colour(policy), alpha=0.15, lw=0
        )
        entries.append((line, policy_label(results.labels[policy])))
    runs = f"mean ± s.d. of {results.repetitions:,} runs" if results.repetitions > 1 else "one run"
    axes.set(xlabel="Step $t$", ylabel=f"Regret ({runs})")
    axes.margins(x=0)
    axes.set_ylim(bottom=0)
    legend(axes, entries, legend_at)


def draw_histogram(axes: Axes, results: Results, environment: int = 0) -> None:
    """One row for each policy, on common bins, with a tick at the mean."""
    policies = ranked_policies(results, environment)[::-1]
    regrets = results.final_regret[environment, policies]
    if policies:
        margin = 1e-6 * max(1.0, np.abs(regrets).max())
        edges = np.linspace(regrets.min() - margin, regrets.max() + margin, 81)
        for row, (policy, values) in enumerate(zip(policies, regrets, strict=True)):
            counts = np.histogram(values, edges)[0]
            heights = 0.85 * counts / counts.max()
            # A lone run in the tail is the point of this figure, so it must stay visible.
            heights = np.where(counts > 0, np.maximum(heights, 0.04), 0.0)
            axes.stairs(row + heights, edges, baseline=row, fill=True, color=colour(policy))
            axes.plot([values.mean()] * 2, [row - 0.1, row], color="black", lw=1)
    names = [policy_label(results.labels[policy]) for policy in policies]
    axes.set_yticks(range(len(policies)), names, va="bottom")
    axes.set_xlabel(f"Final regret of each of {results.repetitions:,} runs (tick: mean)")


def draw_pulls(axes: Axes, results: Results, environment: int = 0) -> None:
    described = results.environments[environment]
    if described.oracle_pulls is None:
        raise ValueError("only rotting arms have pulls of an oracle to compare with")
    policies = ranked_policies(results, environment)[::-1]
    excess = described.pulls - described.oracle_pulls
    arms = np.sort(np.argsort(-np.abs(excess[policies]).sum(axis=0))[:_MOST_ARMS_DRAWN])
    width, entries = 0.8 / max(len(policies), 1), []
    for place, policy in enumerate(policies):
        positions = np.arange(len(arms)) - 0.4 + (place + 0.5) * width
        bars = axes.bar(positions, excess[policy, arms], width, color=colour(policy))
        entries.append((bars, policy_label(results.labels[policy])))
    axes.axhline(0, color="black", lw=0.8)
    names = [f"{described.arm_names[arm]}\n({described.oracle_pulls[arm]:,.0f})" for arm in arms]
    axes.set_xticks(range(len(arms)), [literal(name) for name in names], fontsize=7)
    if len(arms) > 6:
        for tick in axes.get_xticklabels():
            tick.set(rotation=45, ha="right", rotation_mode="anchor")
    axes.set(xlabel="Arm (the oracle's pulls)", ylabel="Mean pulls above or below the oracle's")
    axes.grid(axis="x", visible=False)
    legend(axes, entries, inside="best")
