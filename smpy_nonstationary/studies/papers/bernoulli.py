"""Section VI-A of Wei & Srivastava."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from ...plots.figures import plot_means, plot_regret
from ...plots.style import new_figure, set_title
from ...results.results import Results
from ...results.statistics import share_interval
from ...theory import memory_length
from ...utils.arrays import Floats
from ..configuration_files import Loaded
from .claims import all_below
from .report import Claim, Section
from .runner import Runner
from .switches import Rates, rates_on_one_path, rates_on_random_paths, steps_after_switches

_SPREAD, _SINUSOIDAL = "bernoulli_brownian_spread", "bernoulli_sinusoidal"
_RANDOM, _EQUAL = "bernoulli_brownian_random", "bernoulli_brownian"
BERNOULLI_RUNS = (_SPREAD, _SINUSOIDAL, _RANDOM, _EQUAL)
_REPETITIONS = 500
# Places in the configurations' lists of policies.
_MOSS, _UCB, _EXP3 = [0, 1], [0, 1, 2], [3, 4]
_DTS = {"its authors' discount": 5, "a matched discount": 6}
#: The claims on final regret, and the policies that each puts below and above.
_RANKINGS = {
    "UCB policies beat Exp3 ones": (_UCB, _EXP3),
    "R-MOSS and SW-MOSS beat the Exp3 policies": (_MOSS, _EXP3),
    **{
        f"R-MOSS and SW-MOSS do best, with DTS at {discount}": (_MOSS, [2, *_EXP3, dts])
        for discount, dts in _DTS.items()
    },
}


def _tau(loaded: Loaded) -> int:
    problem, moss = loaded.configuration["environment"][0], loaded.configuration["policies"][0]
    return memory_length(problem.nbArms, **moss["params"])


def _claims(where: str, final: Floats, labels: Sequence[str], rates: Rates) -> list[Claim]:
    claims = [
        all_below(f"{where}: {statement}", final, labels, *sides)
        for statement, sides in _RANKINGS.items()
    ]
    others, rise = _UCB + _EXP3, rates.after - rates.elsewhere
    for discount, dts in _DTS.items():
        given = f"{where}: DTS at {discount}"
        leads = f"{given} leads while the best arm stays (regret per step)"
        loses = f"{given} loses most after a switch (rise in regret per step)"
        claims += [
            all_below(leads, rates.elsewhere, labels, [dts], others, ".4f"),
            all_below(loses, rise, labels, others, [dts], ".4f"),
        ]
    return claims


def _report(
    section: Section,
    where: str,
    table: pd.DataFrame,
    final: Floats,
    labels: Sequence[str],
    rates: Rates,
) -> None:
    for title, values in (("after a switch", rates.after), ("elsewhere", rates.elsewhere)):
        means = pd.DataFrame(values, index=labels).mean(axis=1)  # of the runs that have such steps
        table = table.assign(**{f"per step {title}": table["policy"].map(means)})
    section.tables[f"{where}, final regret"] = table
    section.claims += _claims(where, final, labels, rates)


def _play(runner: Runner, name: str) -> tuple[Results, Rates]:
    loaded = runner.load(name, _REPETITIONS)
    after = steps_after_switches(
        loaded.configuration["environment"][0].get_allMeans(), _tau(loaded)
    )
    results = runner.play(loaded, name, curves_at=np.flatnonzero(np.diff(after)) + 1)
    return results, rates_on_one_path(results, after)


def _one_path(runner: Runner, section: Section, name: str, where: str) -> Results:
    results, rates = _play(runner, name)
    table = runner.keep(results, name)
    _report(section, where, table, results.final_regret[0], results.labels, rates)
    return results


def _shares(final: Floats, rates: Rates) -> dict[str, str]:
    """Of the paths, those whose game bears out each ranking, and those with a switch."""
    events = {
        statement: final[lower].max(axis=0) < final[higher].min(axis=0)
        for statement, (lower, higher) in _RANKINGS.items()
    }
    events["the best arm changes"] = ~np.isnan(rates.after[0])
    return {event: f"{share_interval(happened):.0%}" for event, happened in events.items()}


def _random_paths(runner: Runner, section: Section) -> None:
    loaded = runner.load(_RANDOM, _REPETITIONS)
    recorded = replace(loaded, configuration=loaded.configuration | {"record": ["choices"]})
    results = runner.play(recorded, _RANDOM)
    table, shares = runner.keep(results, _RANDOM), {}
    for number, problem in enumerate(loaded.configuration["environment"]):
        rates = rates_on_random_paths(results, number, problem, _tau(loaded))
        own = table[table["environment"] == problem.name].drop(columns="environment")
        _report(section, problem.name, own, results.final_regret[number], results.labels, rates)
        shares[problem.name] = _shares(results.final_regret[number], rates)
    caption = f"The share of {results.repetitions} random paths, with one game on each"
    section.tables[caption] = pd.DataFrame(shares).reset_index(names="on which")


def bernoulli(runner: Runner) -> Section:
    """Wei & Srivastava's Figure 1: Bernoulli arms with Brownian and with sinusoidal means."""
    section = Section(
        "Wei & Srivastava, Figure 1: Bernoulli rewards",
        "The paper gives no horizon, η, ξ, discount for DTS or formula for its means. "
        "T = 5000, η = ξ = 0.6, the two discounts and the mean paths are our choices. "
        "Nor does it say where its Brownian means start, which decides the ranking. So its claims "
        "are also judged on a new path for each repetition, under two rules: spread starts are "
        "uniform in [0, 1], and equal starts are 0.5. "
        '"After a switch" is the τ steps from each change of the best arm; a path with no change '
        "counts only for the steps elsewhere. Brownian arms are close when they switch, so there "
        'regret per step falls, and to "lose most" is to have it fall least.',
    )
    drawn = {
        "Brownian means, spread starts": _one_path(
            runner, section, _SPREAD, "The drawn Brownian path"
        ),
        "sinusoidal means": _one_path(runner, section, _SINUSOIDAL, "The sinusoid"),
    }
    _random_paths(runner, section)
    _one_path(runner, section, _EQUAL, "One Brownian path, equal starts")
    with new_figure(2, 2, (10.0, 6.6), height_ratios=(2, 3)) as (figure, panels):
        for column, (kind, results) in enumerate(drawn.items()):
            plot_means(results, ax=panels[column])
            panels[column].set_ylim(0, 1.03)  # one scale for both, with room for a mean of 1
            set_title(panels[column], f"({'ab'[column]}) Environment {column + 1}: {kind}")
            plot_regret(results, ax=panels[2 + column])
            set_title(panels[2 + column], f"({'cd'[column]}) Regret in Environment {column + 1}")
    section.figures.append(runner.save(figure, "figure1"))
    return section
