"""Wei & Srivastava's own criterion: regret on the worst environment within the budget."""

import itertools
import math

import joblib
import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from ... import theory
from ...engine.progress import progress_bar
from ...plots.style import new_figure, set_title
from ...plots.sweeps import plot_sweep, use_log_scale
from ...results.statistics import Estimate, log_log_slope
from ...utils.text import plain
from ..worst_case.families import Problem
from ..worst_case.worst_case import Study
from .report import FAILS, HOLDS, Claim, Section, verdict_below, verdict_of_all
from .runner import Runner

_BUDGET, _EFFORT, _LEAST_EFFORT = 3, 0.2, 0.001
#: For each variable: its axis, and its problems. A quick run has the first two, much shortened.
_SWEEPS = {
    "T": ("Horizon $T$", [Problem(3, T, _BUDGET) for T in (1000, 4000, 16_000, 64_000)]),
    "K": ("Arms $K$", [Problem(K, 8000, _BUDGET) for K in (2, 4, 8, 16, 32)]),
}
#: An exponent below this counts as level. Over these horizons, ln T has one of 0.11.
_LEVEL = 0.05
_BOUNDS = {
    "R-MOSS": theory.resetting_moss_bound,
    "SW-MOSS": theory.sliding_window_moss_bound,
    "D-UCB": theory.discounted_ucb_bound,
}


def worst_case(runner: Runner) -> Section:
    """The worst case found for eleven policies, against T and K, and the proven bounds."""
    section = Section(
        "Wei & Srivastava: the worst case",
        f"For each policy, `worst_case` searches the Bernoulli environments with V = {_BUDGET}, "
        "with the same effort at every size, and measures the winner on fresh games. Each figure "
        "is a lower bound on the true worst case, and the intervals do not cover what the search "
        "missed. The ratio to (KV)^(1/3) T^(2/3) counts as level if its exponent is below "
        f"{_LEVEL}. The exponent of K is that of the ratio divided by 1 − 1/K, as even uniform "
        "play is right one time in K. The theorems bound the ratio from above, so one that still "
        "climbs does not contradict them. The robust policies are unscaled.",
    )
    tables = _searched(runner)
    with new_figure(1, 2, (10.0, 4.6)) as (figure, panels):
        for axes, (variable, table) in zip(panels, tables.items(), strict=True):
            _draw(axes, table, variable)
    section.figures.append(runner.save(figure, "worst_case"))
    for variable, table in tables.items():
        caption = f"The worst case found ÷ (KV)^(1/3) T^(2/3), by {variable}"
        section.tables[caption] = _ratios(table, variable)
    section.tables["The proven bound ÷ the worst case found, by T"] = _looseness(tables["T"])
    section.claims = _claims(tables)
    return section


def _searched(runner: Runner) -> dict[str, pd.DataFrame]:
    """Each problem has a process, as a search's many small plans would keep threads waiting."""
    problems = {variable: own for variable, (_, own) in _SWEEPS.items()}
    if runner.quick:
        problems = {
            variable: [problem._replace(horizon=problem.horizon // 16) for problem in own[:2]]
            for variable, own in problems.items()
        }
    longest_first = sorted(itertools.chain(*problems.values()), key=math.prod, reverse=True)
    parallel = joblib.Parallel(-1 if runner.jobs is None else runner.jobs, return_as="generator")
    searches = parallel(joblib.delayed(_search)(runner, problem) for problem in longest_first)
    found = {}
    with progress_bar(runner.space.progress and "worst_case", len(longest_first)) as bar:
        bar.unit = " problems"
        for problem, table in zip(longest_first, searches, strict=True):
            found[problem] = table
            bar.update()
    tables = {}
    for variable, own in problems.items():
        tables[variable] = pd.concat([found[problem] for problem in own], ignore_index=True)
        runner.space.write_table(f"worst_case_by_{variable}.csv", tables[variable])
    return tables


def _search(runner: Runner, problem: Problem) -> pd.DataFrame:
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
    """Of the ratio to the minimax rate, or to ln T times that."""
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


def _with_bounds(table: pd.DataFrame) -> pd.DataFrame:
    rows = table[table["policy"].isin(_BOUNDS)]
    problems = rows[["policy", "K", "T", "V"]].itertuples(index=False)
    return rows.assign(bound=[_BOUNDS[policy](*problem) for policy, *problem in problems])


def _looseness(table: pd.DataFrame) -> pd.DataFrame:
    rows = _with_bounds(table)
    factors = rows.assign(factor=rows["bound"] / rows["regret"])
    shown = factors.pivot(index="policy", columns="T", values="factor").loc[list(_BOUNDS)]
    return shown.rename(columns="{:,}".format).rename_axis(columns=None).reset_index()


def _claims(tables: dict[str, pd.DataFrame]) -> list[Claim]:
    claims = []
    for variable, table in tables.items():
        for policy in _BOUNDS:
            in_logs = policy == "D-UCB" and variable == "T"
            exponent = _exponent(table, policy, variable, in_logs)
            growth = "grows at most like ln T" if in_logs else f"stays level in {variable}"
            measured = f"exponent {exponent:.3f}{', after dividing by ln T' * in_logs}"
            claims.append(
                Claim(f"{policy}'s ratio {growth}", measured, verdict_below(exponent, _LEVEL))
            )
    everything = pd.concat(tables.values(), ignore_index=True)
    return [*claims, _beat_exp3(everything), _within_bounds(_with_bounds(everything))]


def _beat_exp3(table: pd.DataFrame) -> Claim:
    """The two meet different environments, so their intervals are compared end to end."""
    ours, theirs = (
        table[table["policy"].isin(names)].groupby(["K", "T"])[["regret", "ci_low", "ci_high"]]
        for names in (_BOUNDS, ("Rexp3", "Exp3.S"))
    )
    ratios = ours.max() / theirs.min()[["regret", "ci_high", "ci_low"]].to_numpy()
    estimates = [Estimate(*row) for row in ratios.to_numpy()]
    return Claim(
        "The three UCB policies have a lower worst case than both Exp3 policies, at every size",
        f"largest ratio {max(estimates):.2f}",
        verdict_of_all(*(verdict_below(estimate, 1) for estimate in estimates)),
    )


def _within_bounds(rows: pd.DataFrame) -> Claim:
    factors, telling = rows["bound"] / rows["regret"], (rows["bound"] < rows["T"]).sum()
    return Claim(
        "No worst case found passes its proven bound",
        f"the bounds are {factors.min():.0f} to {factors.max():.0f} times as large, and "
        f"{telling} of the {len(rows)} are below T, which any policy is",
        HOLDS if (rows["ci_low"] <= rows["bound"]).all() else FAILS,
    )
