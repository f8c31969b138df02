"""Section VI-B of Wei & Srivastava."""

from matplotlib.figure import Figure

from ...plots.figures import plot_histogram
from ...plots.style import new_figure, set_title
from ...plots.sweeps import plot_sweep
from ...results.statistics import std_ratio_interval
from ...results.sweeps import slope_of
from .claims import all_below, below
from .report import Section
from .runner import Runner

_HORIZONS = (1000, 2000, 5000, 10_000, 20_000, 50_000)
_HISTOGRAM_HORIZON = 5000
# Places in the configuration's list: each robust policy, and the MOSS with the same memory.
_PAIRS = [(0, 2), (1, 3), (0, 4), (1, 5)]
_SUBLINEAR = "Under heavy tails, the robust policies' regret is sublinear in T"
_LOWER = "The robust policies have a lower mean regret than MOSS"
_STEADIER = "The robust policies' regret has a smaller standard deviation than MOSS's"


def heavy_tailed(runner: Runner, section: Section) -> Figure:
    """Wei & Srivastava's Figure 2: robust policies against MOSS under Pareto noise.

    The horizons are our choice. The paper does not say how MOSS was scaled, so both ways are here:
    halving the rewards, which suits noise of unit variance, and leaving them alone.
    """
    horizons = _HORIZONS[:3] if runner.quick else _HORIZONS
    table, runs = runner.sweep("heavy_tailed", 500, "T", horizons)
    shown = runs[horizons.index(_HISTOGRAM_HORIZON)]
    section.tables[f"Final regret at T = {shown.horizon:,}"] = runner.keep(shown, "heavy_tailed")[0]
    by_horizon = table.pivot_table("mean_regret", "policy", "T", sort=False).add_prefix("T=")
    section.tables["Mean regret by horizon"] = by_horizon.rename_axis(columns=None).reset_index()

    for name in table["policy"][:2]:
        slope = slope_of(table[table["policy"] == name], "T")
        section.claims[name].append(below(_SUBLINEAR, "exponent of T", slope, 1, ".3f"))
    for results in dict.fromkeys([shown, runs[-1]]):
        final, labels = results.final_regret[0], results.labels
        for a, b in _PAIRS:
            ratio = std_ratio_interval(final[a], final[b])
            section.claims[f"T = {results.horizon:,}"] += [
                all_below(_LOWER, final, labels, [a], [b]),
                below(_STEADIER, f"{labels[a]} ÷ {labels[b]}", ratio, 1, ".2f"),
            ]

    with new_figure(1, 2, (11.0, 4.2), width_ratios=(3, 2)) as (figure, (left, right)):
        plot_sweep(table, "T", loglog=True, ax=left)
        left.set_xlabel("Horizon $T$")
        set_title(left, "(a) Regret against the horizon")
        plot_histogram(shown, ax=right)
        set_title(right, f"(b) Final regret at T = {shown.horizon:,}")
    return figure
