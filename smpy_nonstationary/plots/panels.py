"""Each function draws one view of `Results` on the axes that it is given."""

import warnings

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from scipy.ndimage import uniform_filter1d

from ..results.results import EnvironmentResults, Results, recorded
from ..utils.arguments import integer, refusal
from ..utils.arrays import Floats
from .bands import Band, checked_band, described, draw_band, regret_band, wilson_band
from .legends import CHANGE_POINTS, legend
from .palette import Colors, Palette
from .text import shortened, with_formulas

MOST_ARMS_DRAWN = 20
_MOST_CHANGE_LINES = 25


def ranked_policies(results: Results, environment: int) -> list[int]:
    """Those that did not fail, from the highest regret to the lowest."""
    final = results.mean_regret[environment, :, -1]
    return [
        int(policy) for policy in np.argsort(-final, kind="stable") if not np.isnan(final[policy])
    ]


def draw_time_axis(axes: Axes, environment: EnvironmentResults) -> None:
    """With a dotted line at each change point, or a tick if the lines would be a thicket."""
    axes.margins(x=0)
    changes, note = environment.change_points, ""
    if changes:
        are_few = len(changes) <= _MOST_CHANGE_LINES
        note = f" ({'dotted' if are_few else 'ticks'}: changes)"
        marks = LineCollection(
            [[(step, 0), (step, 1 if are_few else 0.025)] for step in changes],
            transform=axes.get_xaxis_transform(),
            colors=axes.xaxis.label.get_color(),
            linestyles=":" if are_few else "-",
            linewidths=0.8,
            alpha=0.55,
            gid=CHANGE_POINTS,
        )
        axes.add_collection(marks, autolim=False)
    axes.set_xlabel("Step $t$" + note)


def start_at_zero(axes: Axes) -> None:
    """Unlike `set_ylim`, this lets the axes go on scaling to whatever else is drawn or shared."""
    axes.update_datalim([(0, 0)], updatex=False)
    for line in axes.lines:
        line.sticky_edges.y.append(0)
    axes.autoscale_view(scalex=False)


def draw_means(axes: Axes, results: Results, environment: int = 0, colors: Colors = None) -> None:
    problem = results.environments[environment]
    if np.isnan(problem.means).all():
        raise ValueError(
            f"environment {environment} has no one set of means to plot: they differ between "
            "repetitions, as in a random problem. Simulate one of its instances to plot that"
        )
    shown = problem.means[:MOST_ARMS_DRAWN]
    palette, entries = Palette(axes, colors, problem.arm_names[: len(shown)]), []
    for arm, means in enumerate(shown):
        (line,) = axes.plot(results.times, means, **palette.curve(arm, len(means)))
        entries.append((line, shortened(problem.arm_names[arm])))
    draw_time_axis(axes, problem)
    if problem.rested:
        axes.set_xlabel("Pulls of the arm")
    part = "" if len(shown) == len(problem.means) else f", first {len(shown)} arms"
    axes.set_ylabel("Mean reward" + part)
    legend(axes, entries)


def draw_regret(
    axes: Axes, results: Results, environment: int = 0, colors: Colors = None, band: Band = "std"
) -> None:
    kind, policies = checked_band(band), ranked_policies(results, environment)
    bands = {p: regret_band(results, environment, p, kind) for p in policies} if kind else {}
    palette, entries = Palette(axes, colors, results.labels), []
    for policy in policies:
        mean = results.mean_regret[environment, policy]
        (line,) = axes.plot(results.times, mean, **palette.curve(policy, len(mean)))
        entries.append((line, with_formulas(results.labels[policy])))
        if bands:
            low, high = bands[policy]
            if results.final_regret[environment, policy].min() >= 0 and mean.min() >= 0:
                low = np.maximum(low, 0)
            draw_band(axes, results.times, low, high, palette.color(policy), len(policies))
    draw_time_axis(axes, results.environments[environment])
    axes.set_ylabel(with_formulas(f"Regret ({described(kind, results.repetitions)})"))
    start_at_zero(axes)
    legend(axes, entries)


def draw_best_arm_frequency(
    axes: Axes,
    results: Results,
    environment: int = 0,
    colors: Colors = None,
    band: Band = None,
    smooth: int = 1,
) -> None:
    shares = recorded(results, "best_arm_frequency")[environment]
    if checked_band(band) not in (None, "ci"):
        raise refusal("band", band, '"ci" or None, as a run either plays a best arm or does not')
    width = integer("smooth", smooth)

    def smoothed(values: Floats) -> Floats:
        if width == 1:
            return values
        inside = uniform_filter1d(np.ones(len(values)), width, mode="constant")
        return uniform_filter1d(values, width, mode="constant") / inside

    ranked = ranked_policies(results, environment)[::-1]
    if lacking := [results.labels[p] for p in ranked if np.isnan(shares[p]).all()]:
        warnings.warn(f"no best-arm frequency was recorded for {lacking}", stacklevel=3)
    policies = [policy for policy in ranked if results.labels[policy] not in lacking]
    palette, entries = Palette(axes, colors, results.labels), []
    for policy in policies:
        style = palette.curve(policy, len(results.times))
        (line,) = axes.plot(results.times, smoothed(shares[policy]), **style)
        entries.append((line, with_formulas(results.labels[policy])))
        if band:
            low, high = map(smoothed, wilson_band(shares[policy], results.repetitions))
            draw_band(axes, results.times, low, high, palette.color(policy), len(policies))
    draw_time_axis(axes, results.environments[environment])
    notes = [f"{results.repetitions:,} runs" if results.repetitions > 1 else "one run"]
    notes += ["smoothed"] * (width > 1) + ["95% band"] * bool(band)
    axes.set_ylabel(with_formulas(f"Best-arm frequency ({', '.join(notes)})"))
    axes.set_yticks(np.linspace(0, 1, 6))
    axes.update_datalim([(0, 1)], updatex=False)
    start_at_zero(axes)
    legend(axes, entries)


def draw_histogram(
    axes: Axes, results: Results, environment: int = 0, colors: Colors = None
) -> None:
    """One row for each policy, on common bins, with a tick at the mean."""
    policies = ranked_policies(results, environment)[::-1]
    regrets = results.final_regret[environment, policies]
    palette, ink = Palette(axes, colors, results.labels), axes.xaxis.label.get_color()
    if policies:
        margin = 1e-6 * max(1.0, np.abs(regrets).max())
        edges = np.linspace(regrets.min() - margin, regrets.max() + margin, 81)
        for row, (policy, values) in enumerate(zip(policies, regrets, strict=True)):
            counts = np.histogram(values, edges)[0]
            heights = 0.85 * counts / counts.max()
            # A lone run in the tail is the point of this figure, so it must stay visible.
            heights = np.where(counts > 0, np.maximum(heights, 0.04), 0.0)
            axes.stairs(row + heights, edges, baseline=row, fill=True, color=palette.color(policy))
            axes.plot([values.mean()] * 2, [row - 0.1, row], "-", marker="", color=ink, lw=1)
    names = [with_formulas(results.labels[policy]) for policy in policies]
    axes.set_yticks(range(len(policies)), names, va="bottom")
    axes.set_xlabel(f"Final regret of each of {results.repetitions:,} runs (tick: mean)")


def draw_pulls(axes: Axes, results: Results, environment: int = 0, colors: Colors = None) -> None:
    """Each arm's mean pulls, less the oracle's if the arms are rested."""
    problem = results.environments[environment]
    policies, oracle = ranked_policies(results, environment)[::-1], problem.oracle_pulls
    heights = problem.pulls if oracle is None else problem.pulls - oracle
    arms = np.sort(np.argsort(-np.abs(heights[policies]).sum(axis=0))[:MOST_ARMS_DRAWN])
    palette, entries = Palette(axes, colors, results.labels), []
    width = 0.8 / max(len(policies), 1)
    for place, policy in enumerate(policies):
        positions = np.arange(len(arms)) - 0.4 + (place + 0.5) * width
        bars = axes.bar(positions, heights[policy, arms], width, **palette.bar(policy))
        entries.append((bars, with_formulas(results.labels[policy])))
    names = [shortened(problem.arm_names[arm], 24) for arm in arms]
    if oracle is None:
        part = f" (the {len(arms)} most pulled)" if len(arms) < len(problem.arm_names) else ""
        axes.set(xlabel="Arm" + part, ylabel=f"Pulls ({described(None, results.repetitions)})")
    else:
        names = [f"{name}\n({oracle[arm]:,.0f})" for name, arm in zip(names, arms, strict=True)]
        axes.axhline(0, color=axes.xaxis.label.get_color(), lw=0.8)
        axes.set(xlabel="Arm (the oracle's pulls)", ylabel="Mean pulls above or below the oracle's")
    axes.set_xticks(range(len(arms)), names)
    if len(arms) * max(len(name.split("\n")[0]) for name in names) > 40:
        for tick in axes.get_xticklabels():
            tick.set(rotation=45, ha="right", rotation_mode="anchor", fontsize="small")
    axes.grid(axis="x", visible=False)
    legend(axes, entries)
