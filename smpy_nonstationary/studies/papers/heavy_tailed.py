"""Section VI-B of Wei & Srivastava."""

from ...plots.figures import plot_histogram
from ...plots.style import new_figure, set_title
from ...plots.sweeps import plot_sweep
from ...results.results import Results
from ...results.statistics import std_ratio_interval
from ...results.sweeps import slope_of
from .claims import all_below
from .report import Claim, Section, verdict_below, verdict_of_all
from .runner import Runner

_HORIZONS = (1000, 2000, 5000, 10_000, 20_000, 50_000)
_HISTOGRAM_HORIZON = 5000
# Places in the configuration's list: each robust policy, and the MOSS with the same memory.
_PAIRS = {"scaled": [(0, 2), (1, 3)], "unscaled": [(0, 4), (1, 5)]}


def _claims(results: Results) -> list[Claim]:
    final, labels, claims = results.final_regret[0], results.labels, []
    for scaling, pairs in _PAIRS.items():
        at = f"T = {results.horizon:,}, MOSS {scaling}"
        means = [all_below("", final, labels, [robust], [plain]) for robust, plain in pairs]
        claims.append(
            Claim(
                f"{at}: the robust policies have the lower mean regret",
                "; ".join(claim.measurement for claim in means),
                verdict_of_all(*(claim.verdict for claim in means)),
            )
        )
        ratios = {(a, b): std_ratio_interval(final[a], final[b]) for a, b in pairs}
        claims.append(
            Claim(
                f"{at}: the robust policies have the smaller spread (standard deviation)",
                "; ".join(f"{labels[a]} / {labels[b]} = {r:.2f}" for (a, b), r in ratios.items()),
                verdict_of_all(*(verdict_below(ratio, 1) for ratio in ratios.values())),
            )
        )
    return claims


def heavy_tailed(runner: Runner) -> Section:
    """Wei & Srivastava's Figure 2: robust policies against MOSS under Pareto noise."""
    section = Section(
        "Wei & Srivastava, Figure 2: heavy-tailed rewards",
        "The horizons are our choice. The paper does not say how MOSS was scaled, so both ways are "
        "here: halving the rewards, which suits noise of unit variance, and leaving them alone.",
    )
    horizons = _HORIZONS[:3] if runner.quick else _HORIZONS
    table, runs = runner.sweep("heavy_tailed", 500, "T", horizons)
    shown = runs[horizons.index(_HISTOGRAM_HORIZON)]
    section.tables[f"Final regret at T = {shown.horizon:,}"] = runner.keep(shown, "heavy_tailed")
    by_horizon = table.pivot_table("mean_regret", "policy", "T", sort=False).add_prefix("T=")
    section.tables["Mean regret by horizon"] = by_horizon.rename_axis(columns=None).reset_index()

    slopes = {name: slope_of(table[table["policy"] == name], "T") for name in table["policy"][:2]}
    section.claims.append(
        Claim(
            "The robust policies' regret is sublinear in T",
            "; ".join(f"exponent of {name} = {slope:.3f}" for name, slope in slopes.items()),
            verdict_of_all(*(verdict_below(slope, 1) for slope in slopes.values())),
        )
    )
    for results in dict.fromkeys([shown, runs[-1]]):
        section.claims += _claims(results)

    with new_figure(1, 2, (11.0, 4.2), width_ratios=(3, 2)) as (figure, (left, right)):
        plot_sweep(table, "T", loglog=True, ax=left)
        left.set_xlabel("Horizon $T$")
        set_title(left, "(a) Regret against the horizon")
        plot_histogram(shown, ax=right)
        set_title(right, f"(b) Final regret at T = {shown.horizon:,}")
    section.figures.append(runner.save(figure, "figure2"))
    return section
