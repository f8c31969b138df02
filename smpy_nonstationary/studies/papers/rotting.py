"""The experiments of Seznec et al., "Rotting bandits are no harder than stochastic ones"."""

import math

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from ...plots.figures import plot_pulls, plot_regret
from ...plots.style import new_figure, set_title
from ...plots.sweeps import plot_sweep, use_log_scale
from ...results.results import Results
from ...results.statistics import mean_interval
from .claims import all_below, below
from .report import Section
from .runner import Runner

# Places in the configurations' lists of policies.
_FEWA, _EFFICIENT_FEWA, _WSWA = 0, 1, [3, 4]
_TUNED_FEWA, _UCB1 = 1, 3
_TWICE = "On stationary arms, FEWA at α = 0.06 has under twice UCB1's regret"
_LOGARITHMIC = "On stationary arms, regret grows like ln t, and not like √t"
_BEATS_EFFICIENT = "On rotting arms, FEWA beats EFF-FEWA"


def _with_published(runner: Runner, results: Results, name: str, values: list[str]) -> pd.DataFrame:
    (table,) = runner.keep(results, name)
    published = dict(zip(results.labels, values, strict=True))
    return table.assign(**{"read from the authors' plot": table["policy"].map(published)})


def rotting_stationary(runner: Runner, section: Section) -> Figure:
    """Seznec et al.'s Appendix F: FEWA against UCB1 on arms that do not rot.

    There are two arms, with Gaussian noise of unit variance. UCB1's bonus is √(2 ln t / n). For the
    gap 0.14, the authors' plot ends near 245, 97 and 178 for FEWA at α = 0.01, 0.06 and 0.25, and
    near 61 for its "UCB". Regret counts as logarithmic if the last doubling of t adds less than √2
    times what the one before added.
    """
    loaded = runner.load("rotting_stationary", 500)
    results = runner.play(runner.plan(loaded, record=["curves"]), "rotting_stationary")
    quarter_half_whole = results.times.searchsorted(results.horizon // np.array([4, 2, 1]))
    doublings = np.asarray(results.curves)[..., quarter_half_whole]
    with new_figure(1, 2, (10.0, 3.8)) as (figure, panels):
        for number, table in enumerate(runner.keep(results, "rotting_stationary")):
            case, final = results.environments[number].name, results.final_regret[number]
            section.tables[f"{case}, final regret"] = table
            excess = mean_interval(final[_TUNED_FEWA] - 2 * final[_UCB1])
            section.claims[case].append(below(_TWICE, "FEWA − 2 UCB1", excess, 0, ".1f"))
            for policy in (_TUNED_FEWA, _UCB1):
                earlier, later = np.diff(doublings[number, policy]).T
                growth = mean_interval(later - math.sqrt(2) * earlier)
                what = f"{results.labels[policy]}, last doubling − √2 × the one before"
                section.claims[case].append(below(_LOGARITHMIC, what, growth, 0, ".1f"))
            plot_regret(results, number, ax=panels[number])
    return figure


def rotting_two_arms(runner: Runner, section: Section) -> Figure:
    """Seznec et al.'s two arms, one of which drops by L, for thirty values of L.

    L = 0.02 × 1.25^i. Our wSWA restarts on doubling horizons, as defined; the values in the
    authors' plot are close to those of a version that is given the horizon. The claims here and
    for ten arms are orderings, which we read from the authors' plots.
    """
    steps = (3, 11, 19, 27) if runner.quick else tuple(range(30))
    table, runs = runner.sweep("rotting_two_arms", 100, "L", [0.02 * 1.25**i for i in steps])
    shown = runs[steps.index(11)]
    caption = f"Final regret at i = 11 ({shown.environments[0].name})"
    published = ["109", "150", "", "79", "183"]
    section.tables[caption] = _with_published(runner, shown, "rotting_two_arms", published)

    regrets = np.array([run.final_regret[0] for run in runs])  # (L, policies, repetitions)
    worst = regrets[regrets.mean(axis=2).argmax(axis=0), np.arange(len(shown.labels))]
    statement = "FEWA's worst regret over all L is below that of wSWA at either α"
    section.claims[shown.environments[0].name] = [
        all_below(_BEATS_EFFICIENT, shown.final_regret[0], shown.labels, [_FEWA], [_EFFICIENT_FEWA])
    ]
    section.claims["Two arms"] = [all_below(statement, worst, shown.labels, [_FEWA], _WSWA)]

    with new_figure(1, 3, (14.0, 4.0)) as (figure, (sweep, regret, pulls)):
        plot_sweep(table, "L", ax=sweep, legend=False)
        sweep.set_xlabel("Drop $L$")
        use_log_scale(sweep, "x")
        use_log_scale(sweep, "y")
        set_title(sweep, "(a) Final regret against the drop")
        plot_regret(shown, ax=regret, legend=False)
        set_title(regret, f"(b) {shown.environments[0].name}")
        plot_pulls(shown, ax=pulls)
        set_title(pulls, f"(c) Over- and under-pulls, {shown.repetitions} runs")
    return figure


def rotting_ten_arms(runner: Runner, section: Section) -> Figure:
    """Seznec et al.'s ten arms, with drops from 0.002 to 20.

    One arm stays at 0. Nine pay +μ for 1000 pulls and then −μ, with μ from 0.001 to 10.
    """
    loaded = runner.load("rotting_ten_arms", 100, **({"T": 5000} if runner.quick else {}))
    results = runner.play(runner.plan(loaded), "rotting_ten_arms")
    published = [""] * 5 if runner.quick else ["325", "447", "", "", ""]
    section.tables["Final regret"] = _with_published(runner, results, "rotting_ten_arms", published)
    final, labels = results.final_regret[0], results.labels
    section.claims["Ten arms"] = [
        all_below(_BEATS_EFFICIENT, final, labels, [_FEWA], [_EFFICIENT_FEWA]),
        all_below("On ten arms, FEWA beats wSWA at either α", final, labels, [_FEWA], _WSWA),
    ]
    with new_figure(1, 2, (12.0, 4.2)) as (figure, (regret, pulls)):
        plot_regret(results, ax=regret, legend=False)
        regret.set_ylim(bottom=0.05 * results.mean_regret[0, :, -1].min())
        use_log_scale(regret, "y")
        set_title(regret, "(a) Regret with ten rotting arms")
        plot_pulls(results, ax=pulls)
        set_title(pulls, f"(b) Over- and under-pulls, {results.repetitions} runs")
    return figure
