"""Wei & Srivastava's own criterion: regret on the worst environment within the budget."""

import itertools
import math
from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ... import theory
from ...plots.style import new_figure, set_title
from ...plots.sweeps import plot_sweep, use_log_scale
from ...results.statistics import Estimate, log_log_slope
from ...utils.text import plain
from ..worst_case.families import Problem
from ..worst_case.worst_case import Study
from .claims import below
from .report import Section
from .runner import Runner

_BUDGET, _EFFORT, _LEAST_EFFORT = 3, 0.2, 0.001
#: For each variable: its axis, and its problems. A quick run has the first two, much shortened.
_SWEEPS = {
    "T": ("Horizon $T$", [Problem(3, T, _BUDGET) for T in (1000, 4000, 16_000, 64_000)]),
    "K": ("Arms $K$", [Problem(K, 8000, _BUDGET) for K in (2, 4, 8, 16, 32)]),
}
#: An exponent below this counts as level. Over these horizons, the exponent of ln T is 0.11.
_LEVEL = 0.05
_BOUNDS = {
    "R-MOSS": theory.resetting_moss_bound,
    "SW-MOSS": theory.sliding_window_moss_bound,
    "D-UCB": theory.discounted_ucb_bound,
}
_STAYS_LEVEL = {
    "T": "The UCB policies' worst case grows at most like T^(2/3), times ln T for D-UCB",
    "K": "The UCB policies' worst case grows at most like K^(1/3) over the sizes tried",
}
_BEAT_EXP3 = "All three UCB policies have a lower worst case than both Exp3 policies"
_WITHIN_BOUND = "No worst case found passes its proven bound"


def worst_case(runner: Runner, section: Section, found: Mapping[Problem, pd.DataFrame]) -> Figure:
    """Wei & Srivastava's criterion: the worst case found for eleven policies, against T and K.

    For each policy, `worst_case` searches the Bernoulli environments with V = 3, with the same
    effort at every size, and measures the winner on fresh games. Each figure is a lower bound on
    the true worst case, and the intervals do not cover what the search missed. The ratio to
    (KV)^(1/3) T^(2/3) counts as level if its exponent is below 0.05. The exponent of K is that of
    the ratio divided by 1 − 1/K, as even uniform play is right one time in K. The theorems bound
    the ratio from above, so one that still climbs does not contradict them. A bound above T holds
    for any policy. The robust policies are unscaled.
    """
    tables = {}
    for variable, problems in _sweeps(runner.quick).items():
        tables[variable] = pd.concat([found[problem] for problem in problems], ignore_index=True)
        runner.space.write_table(f"worst_case_by_{variable}.csv", tables[variable])
    with new_figure(1, 2, (10.0, 4.6)) as (figure, panels):
        for axes, (variable, table) in zip(panels, tables.items(), strict=True):
            _draw(axes, table, variable)
            caption = f"The worst case found ÷ (KV)^(1/3) T^(2/3), by {variable}"
            section.tables[caption] = _ratios(table, variable)
            _judge_growth(section, table, variable)
    for (K, T), rows in pd.concat(tables.values()).groupby(["K", "T"]):
        _judge_size(section, rows, Problem(K, T, _BUDGET))
    return figure


def _sweeps(quick: bool) -> dict[str, list[Problem]]:
    if not quick:
        return {variable: own for variable, (_, own) in _SWEEPS.items()}
    return {
        variable: [problem._replace(horizon=problem.horizon // 16) for problem in own[:2]]
        for variable, (_, own) in _SWEEPS.items()
    }


def problems_to_search(quick: bool) -> list[Problem]:
    """The longest first, so that no worker is left with a long one at the end."""
    return sorted(itertools.chain(*_sweeps(quick).values()), key=math.prod, reverse=True)


def search(runner: Runner, problem: Problem) -> pd.DataFrame:
    size = dict(zip("KTV", problem, strict=True))
    loaded = runner.load("worst_case", 100, **size).configuration
    effort = _LEAST_EFFORT if runner.quick else _EFFORT
    study = Study(loaded["policies"], problem, 0, effort, loaded["repetitions"], 1, runner.engine)
    found = study.run(runner.space, f"worst_case {size}").table
    names = [plain(label).partition("(")[0] for label in found["policy"]]
    return found.assign(policy=names, label=found["policy"], **size)


def _draw(axes: Axes, table: pd.DataFrame, variable: str) -> None:
    scale = table["ratio"] / table["regret"]
    ratios = table[["regret", "ci_low", "ci_high"]].mul(scale, axis=0)
    swept = pd.concat([table[[variable, "policy"]], ratios], axis=1)
    swept = swept.rename(columns={"regret": "mean_regret"}).assign(environment=0, runs=1, std=0)
    plot_sweep(swept, variable, ax=axes)
    axes.set_ylim(0.9 * ratios["regret"].min(), 1.1 * ratios["regret"].max())
    use_log_scale(axes, "x")
    use_log_scale(axes, "y")
    axes.set_xticks(table[variable].unique())
    axes.set(xlabel=_SWEEPS[variable][0], ylabel="Worst regret found ÷ $(KV)^{1/3} T^{2/3}$")
    other = "K" if variable == "T" else "T"
    set_title(axes, f"Against {variable}, with {other} = {table[other][0]:,} and V = {_BUDGET}")


def _exponent(table: pd.DataFrame, policy: str, variable: str, in_logs: bool = False) -> Estimate:
    """The exponent of the regret's ratio to the minimax rate, or to ln T times that rate."""
    rows = table[table["policy"] == policy]
    ratios = rows["ratio"] / (1 - 1 / rows["K"]) / (np.log(rows["T"]) if in_logs else 1)
    errors = ratios * (rows["ci_high"] / rows["regret"] - 1) / 1.96
    return log_log_slope(rows[variable], ratios, errors)


def _ratios(table: pd.DataFrame, variable: str) -> pd.DataFrame:
    policies = table["policy"].unique()
    ratios = table.pivot(index="policy", columns=variable, values="ratio").loc[policies]
    shown = ratios.map("{:.2f}".format).rename(columns="{:,}".format)
    exponents = [f"{_exponent(table, policy, variable):.3f}" for policy in policies]
    return shown.assign(exponent=exponents).rename_axis(columns=None).reset_index()


def _judge_growth(section: Section, table: pd.DataFrame, variable: str) -> None:
    for policy in _BOUNDS:
        exponent = _exponent(table, policy, variable, policy == "D-UCB" and variable == "T")
        what = f"the exponent of {variable} beyond that"
        section.claims[policy].append(below(_STAYS_LEVEL[variable], what, exponent, _LEVEL, ".3f"))


def _judge_size(section: Section, rows: pd.DataFrame, problem: Problem) -> None:
    found = rows.set_index("policy")[["regret", "ci_low", "ci_high"]]
    claims = section.claims[f"K = {problem.nbArms}, T = {problem.horizon:,}"]
    # The policies meet different environments, so their intervals are compared end to end.
    exp3 = found.loc[["Rexp3", "Exp3.S"], ["regret", "ci_high", "ci_low"]].min().to_numpy()
    ratio = Estimate(*found.loc[list(_BOUNDS)].max() / exp3)
    claims.append(below(_BEAT_EXP3, "the highest UCB ÷ the lower Exp3", ratio, 1, ".2f"))
    for policy, bound_of in _BOUNDS.items():
        bound = bound_of(*problem)
        share = Estimate(*found.loc[policy] / bound)
        claims.append(
            below(_WITHIN_BOUND, f"{policy} ÷ its bound of {bound:,.0f}", share, 1, ".4f")
        )
