"""The experiments of Seznec et al., "Rotting bandits are no harder than stochastic ones"."""

import math

import numpy as np
import pandas as pd

from ...plots.figures import plot_pulls, plot_regret
from ...plots.style import new_figure, set_title
from ...plots.sweeps import plot_sweep, use_log_scale
from ...results.results import Results
from ...results.statistics import mean_interval
from .claims import all_below
from .report import Claim, Section, verdict_below
from .runner import Runner

# Places in the configurations' lists of policies.
_FEWA, _EFFICIENT_FEWA, _WSWA = 0, 1, [3, 4]
_TUNED_FEWA, _UCB1 = 1, 3
_READ = "read from the authors' plot"


def _with_published(runner: Runner, results: Results, name: str, values: list[str]) -> pd.DataFrame:
    table = runner.keep(results, name)
    published = dict(zip(results.labels, values, strict=True))
    return table.assign(**{_READ: table["policy"].map(published)})


def rotting_stationary(runner: Runner) -> Section:
    """Seznec et al.'s Appendix F: FEWA against UCB1 on arms that do not rot."""
    section = Section(
        "Seznec et al., Appendix F: FEWA on stationary arms",
        "Two arms with Gaussian noise of unit variance. UCB1's bonus is √(2 ln t / n). "
        "For the gap 0.14, the authors' plot ends near 245, 97 and 178 for FEWA at α = 0.01, 0.06 "
        'and 0.25, and near 61 for its "UCB".',
    )
    loaded = runner.load("rotting_stationary", 500)
    quarter_half_whole = loaded.configuration["horizon"] // np.array([4, 2, 1])
    results = runner.play(loaded, "rotting_stationary", curves_at=quarter_half_whole)
    section.tables["Final regret"] = runner.keep(results, "rotting_stationary")
    doublings = np.asarray(results.curves)[..., results.times.searchsorted(quarter_half_whole)]
    with new_figure(1, 2, (10.0, 3.8)) as (figure, panels):
        for number, axes in enumerate(panels):
            environment, final = results.environments[number], results.final_regret[number]
            excess = mean_interval(final[_TUNED_FEWA] - 2 * final[_UCB1])
            ratio = final[_TUNED_FEWA].mean() / final[_UCB1].mean()
            section.claims.append(
                Claim(
                    f"{environment.name}: at α = 0.06, FEWA's regret is under twice UCB1's",
                    f"ratio {ratio:.2f}; FEWA − 2 UCB1 = {excess:.1f}",
                    verdict_below(excess, 0),
                )
            )
            for policy in (_TUNED_FEWA, _UCB1):
                earlier, later = np.diff(doublings[number, policy]).T
                growth = mean_interval(later - math.sqrt(2) * earlier)
                section.claims.append(
                    Claim(
                        f"{environment.name}: the regret of {results.labels[policy]} grows like "
                        "ln t, not √t (doubling t adds under √2 times what it added before)",
                        f"adds {later.mean():.1f} after {earlier.mean():.1f}; "
                        f"last − √2 × before = {growth:.1f}",
                        verdict_below(growth, 0),
                    )
                )
            plot_regret(results, number, ax=axes)
    section.figures.append(runner.save(figure, "rotting_stationary"))
    return section


def _fewa_against_efficient(results: Results) -> Claim:
    statement = f"{results.environments[0].name}: FEWA beats EFF-FEWA"
    return all_below(statement, results.final_regret[0], results.labels, [_FEWA], [_EFFICIENT_FEWA])


def rotting_two_arms(runner: Runner) -> Section:
    """Seznec et al.'s two arms, one of which drops by L, for thirty values of L."""
    section = Section(
        "Seznec et al.: two arms, and the size of the drop",
        "L = 0.02 × 1.25^i. Our wSWA restarts on doubling horizons, as defined; the values in the "
        "authors' plot are close to those of a version that is given the horizon. "
        "The claims here and for ten arms are orderings, which we read from the authors' plots.",
    )
    steps = (3, 11, 19, 27) if runner.quick else tuple(range(30))
    table, runs = runner.sweep("rotting_two_arms", 100, "L", [0.02 * 1.25**i for i in steps])
    shown = runs[steps.index(11)]
    caption = f"Final regret at i = 11 ({shown.environments[0].name})"
    published = ["109", "150", "", "79", "183"]
    section.tables[caption] = _with_published(runner, shown, "rotting_two_arms", published)

    regrets = np.array([run.final_regret[0] for run in runs])  # (L, policies, repetitions)
    worst = regrets[regrets.mean(axis=2).argmax(axis=0), np.arange(len(shown.labels))]
    statement = "Over all L, FEWA's worst regret is below that of wSWA at either α"
    robust = all_below(statement, worst, shown.labels, [_FEWA], _WSWA)
    section.claims += [_fewa_against_efficient(shown), robust]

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
    section.figures.append(runner.save(figure, "rotting_two_arms"))
    return section


def rotting_ten_arms(runner: Runner) -> Section:
    """Seznec et al.'s ten arms, with drops from 0.002 to 20."""
    section = Section(
        "Seznec et al.: ten arms",
        "One arm stays at 0. Nine pay +μ for 1000 pulls and then −μ, with μ from 0.001 to 10.",
    )
    loaded = runner.load("rotting_ten_arms", 100, **({"T": 5000} if runner.quick else {}))
    results = runner.play(loaded, "rotting_ten_arms")
    published = [""] * 5 if runner.quick else ["325", "447", "", "", ""]
    section.tables["Final regret"] = _with_published(runner, results, "rotting_ten_arms", published)
    statement = "Ten arms: FEWA beats wSWA at either α"
    section.claims += [
        _fewa_against_efficient(results),
        all_below(statement, results.final_regret[0], results.labels, [_FEWA], _WSWA),
    ]
    with new_figure(1, 2, (12.0, 4.2)) as (figure, (regret, pulls)):
        plot_regret(results, ax=regret, legend=False)
        regret.set_ylim(bottom=0.05 * results.mean_regret[0, :, -1].min())
        use_log_scale(regret, "y")
        set_title(regret, "(a) Regret with ten rotting arms")
        plot_pulls(results, ax=pulls)
        set_title(pulls, f"(b) Over- and under-pulls, {results.repetitions} runs")
    section.figures.append(runner.save(figure, "rotting_ten_arms"))
    return section
