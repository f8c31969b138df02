"""How regret scales on the instance behind the minimax lower bound."""

import pandas as pd
from matplotlib.figure import Figure

from ...plots.style import new_figure, set_title
from ...plots.sweeps import plot_sweep
from ...results.sweeps import slope_of
from .report import Section
from .runner import Runner

#: For each variable: its axis, the theory's exponent, and its values.
_SWEEPS = {
    "T": ("Horizon $T$", "2/3", (2000, 8000, 32_000, 128_000)),
    "V": ("Variation budget $V$", "1/3", (1, 3, 10, 30)),
    "K": ("Arms $K$", "1/3", (2, 4, 8, 16, 32, 64, 128)),
}


def lower_bound(runner: Runner, section: Section) -> Figure:
    """Wei & Srivastava's lower-bound instance: the exponents of T, V and K in the regret.

    One variable changes at a time. A point is the mean over random instances, and the intervals
    cover sampling error only. On this instance, regret is about (KV)^(1/3) T^(2/3) times the share
    of steps on a wrong arm. That share hardly depends on T or V. It grows with K, since even
    uniform play is wrong only (K − 1)/K of the time, so over few arms the exponent of K exceeds its
    limit. D-UCB's bound has a further factor ln T.
    """
    horizon, paths = 4000 if runner.quick else 32_000, runner.repetitions(200)
    exponents: dict[str, dict[str, str]] = {}
    with new_figure(1, 3, (10.0, 4.0)) as (figure, panels):
        for axes, (variable, (axis, theory, values)) in zip(panels, _SWEEPS.items(), strict=True):
            swept = values[:2] if runner.quick else values
            table, _ = runner.sweep("lower_bound_random", paths, variable, swept, T=horizon)
            exponents[f"exponent of {variable}"] = _exponents(table, variable)
            if variable == "K" and not runner.quick:
                exponents["of K from 16"] = _exponents(table[table["K"] >= 16], "K")
            plot_sweep(table, variable, loglog=True, ax=axes)
            axes.set_xticks(swept)
            axes.set(xlabel=axis, ylabel=f"Final regret (mean of {paths} instances, 95% band)")
            set_title(axes, f"Against {variable} (theory: {theory})")
    caption = f"Fitted exponents, from T = {horizon:,}, V = 3 and K = 3"
    section.tables[caption] = pd.DataFrame(exponents).reset_index(names="policy")
    return figure


def _exponents(table: pd.DataFrame, variable: str) -> dict[str, str]:
    policies = table.groupby("policy", sort=False)
    fitted = {
        str(name).partition("(")[0]: f"{slope_of(rows, variable):.3f}" for name, rows in policies
    }
    return {"theory": _SWEEPS[variable][1], **fitted}
