"""Section VI-A of Wei & Srivastava."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from ...plots.figures import plot_means, plot_regret
from ...plots.style import new_figure, set_title
from ...results.statistics import share_interval
from ...theory import memory_length
from ...utils.arrays import Floats
from .claims import all_below
from .report import Section
from .runner import Runner
from .switches import Rates, rates_of

#: Each configuration, and what the report calls its environments. The first two are drawn.
BERNOULLI_RUNS = {
    "bernoulli_brownian_interior": ["Figure 1's Brownian path"],
    "bernoulli_sinusoidal": ["The sinusoid"],
    "bernoulli_brownian_random": ["Random paths, spread starts", "Random paths, equal starts"],
    "bernoulli_brownian": ["One path, equal starts"],
}
# Places in the configurations' lists of policies.
_MOSS, _UCB, _EXP3 = [0, 1], [0, 1, 2], [3, 4]
_DTS = {", DTS at 0.75": 5, ", DTS at D-UCB's γ": 6}
#: The claims on final regret, what each adds to its case, and the policies it puts below and above.
_RANKINGS = [
    ("R-MOSS, SW-MOSS and D-UCB beat the Exp3 policies", "", _UCB, _EXP3),
    ("R-MOSS and SW-MOSS beat the Exp3 policies", "", _MOSS, _EXP3),
    *(("R-MOSS and SW-MOSS do best", at, _MOSS, [2, *_EXP3, dts]) for at, dts in _DTS.items()),
]
_LEADS = "DTS has the least regret per step while the best arm stays"
_LOSES = "DTS's regret per step rises most after a switch"


def _judge(section: Section, case: str, final: Floats, labels: list[str], rates: Rates) -> None:
    for statement, at, lower, higher in _RANKINGS:
        section.claims[case + at].append(all_below(statement, final, labels, lower, higher))
    for at, dts in _DTS.items():
        section.claims[case + at] += [
            all_below(_LEADS, rates.elsewhere, labels, [dts], _UCB + _EXP3, ".4f"),
            all_below(_LOSES, rates.after - rates.elsewhere, labels, _UCB + _EXP3, [dts], ".4f"),
        ]


def _shares(final: Floats, rates: Rates) -> dict[str, str]:
    """The share of the games that agree with each ranking, and the share that have a switch."""
    events = {
        statement + at: final[lower].max(axis=0) < final[higher].min(axis=0)
        for statement, at, lower, higher in _RANKINGS
    }
    events["the best arm changes"] = ~np.isnan(rates.after[0])
    return {event: f"{share_interval(happened):.0%}" for event, happened in events.items()}


def bernoulli(runner: Runner, section: Section) -> Figure:
    """Wei & Srivastava's Figure 1: Bernoulli arms with Brownian and with sinusoidal means.

    The paper gives no horizon, η, ξ, discount for DTS or formula for its means. T = 5000,
    η = ξ = 0.6, the two discounts and the mean paths are our choices. Nor does it say where its
    Brownian means start, which decides the ranking. So its claims are also judged on a new path
    for each repetition, under two rules: spread starts are uniform in [0, 1], and equal starts are
    0.5. "After a switch" is the τ steps from each change of the best arm; a path with no change
    counts only for the steps elsewhere. Brownian arms are close when they switch, so there regret
    per step falls, and to "rise most" is to fall least.
    """
    runs, shares = [], {}
    for name, cases in BERNOULLI_RUNS.items():
        loaded = runner.load(name, 500)
        plan = runner.plan(loaded, record=["choices"])
        runs.append(results := runner.play(plan, name))
        tables = runner.keep(results, name)
        for number, (game, *_) in enumerate(plan.jobs):
            tuning = loaded.configuration["policies"][0]["params"]
            tau = memory_length(game.environment.nbArms, **tuning)
            case, final, table = cases[number], results.final_regret[number], tables[number]
            rates = rates_of(results, number, game.instance, tau)
            for steps, values in zip(("after a switch", "elsewhere"), rates, strict=True):
                means = pd.DataFrame(values, index=results.labels).mean(axis=1)  # NaN is skipped
                table[f"per step {steps}"] = table["policy"].map(means)
            section.tables[f"{case}, final regret"] = table
            _judge(section, case, final, results.labels, rates)
            shares[case] = _shares(final, rates)
    section.tables["The share of the games"] = pd.DataFrame(shares).reset_index(names="in which")

    with new_figure(2, 2, (10.0, 6.6), height_ratios=(2, 3)) as (figure, panels):
        for column, kind in enumerate(("Brownian", "sinusoidal")):
            plot_means(runs[column], ax=panels[column])
            panels[column].set_ylim(0, 1)
            set_title(panels[column], f"({'ab'[column]}) Environment {column + 1}: {kind} means")
            plot_regret(runs[column], ax=panels[2 + column])
            set_title(panels[2 + column], f"({'cd'[column]}) Regret in Environment {column + 1}")
    return figure
