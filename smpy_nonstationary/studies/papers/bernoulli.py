"""Section VI-A of Wei & Srivastava."""

import numpy as np

from ...plots.panels import draw_means, draw_regret
from ...plots.style import new_figure, set_title
from ...results.results import Results
from ...theory import memory_length
from ...utils.arrays import Booleans, Floats
from .claims import all_below
from .report import Claim, Section
from .runner import Runner

_ENVIRONMENTS = {"bernoulli_brownian": "Brownian", "bernoulli_sinusoidal": "sinusoidal"}
# Places in the two configurations' lists of policies.
_MOSS, _UCB, _EXP3 = [0, 1], [0, 1, 2], [3, 4]
_DTS = {"its authors' discount": 5, "a matched discount": 6}


def steps_after_switches(means: Floats, tau: int) -> Booleans:
    """Whether each step is one of the τ that start where the best arm changes."""
    after = np.zeros(means.shape[1], dtype=bool)
    for switch in np.flatnonzero(np.diff(means.argmax(axis=0))) + 1:
        after[switch : switch + tau] = True
    return after


def _play(runner: Runner, name: str) -> tuple[Results, Floats, Floats]:
    """The results, and each run's regret per step after the switches and elsewhere."""
    loaded = runner.load(name, 500)
    means = loaded.configuration["environment"][0].get_allMeans()
    tau = memory_length(len(means), **loaded.configuration["policies"][0]["params"])
    after = steps_after_switches(means, tau)
    results = runner.play(loaded, name, curves_at=np.flatnonzero(np.diff(after)) + 1)
    gained = np.diff(np.asarray(results.curves)[0], axis=2, prepend=0.0)
    is_after = after[results.times - 1]
    rates = (
        gained[..., is_after].sum(2) / after.sum(),
        gained[..., ~is_after].sum(2) / (~after).sum(),
    )
    return results, *rates


def _claims(kind: str, results: Results, after: Floats, elsewhere: Floats) -> list[Claim]:
    final, labels, others = results.final_regret[0], results.labels, _UCB + _EXP3
    where = f"{kind.capitalize()} means"
    claims = [all_below(f"{where}: UCB policies beat Exp3 ones", final, labels, _UCB, _EXP3)]
    for discount, dts in _DTS.items():
        given = f"{where}, DTS at {discount}"
        leads = f"{given}: DTS leads while the best arm stays (regret per step)"
        loses = f"{given}: DTS loses most after a switch (rise in regret per step)"
        claims += [
            all_below(
                f"{given}: R-MOSS and SW-MOSS do best", final, labels, _MOSS, [2, *_EXP3, dts]
            ),
            all_below(leads, elsewhere, labels, [dts], others, ".4f"),
            all_below(loses, after - elsewhere, labels, others, [dts], ".4f"),
        ]
    return claims


def bernoulli(runner: Runner) -> Section:
    """Wei & Srivastava's Figure 1: Bernoulli arms with Brownian and with sinusoidal means."""
    section = Section(
        "Wei & Srivastava, Figure 1: Bernoulli rewards",
        "The paper gives no horizon, η, ξ, discount for DTS or formula for its means. "
        "T = 5000, η = ξ = 0.6, the two discounts and both mean paths are our choices. "
        '"After a switch" is the τ steps from each change of the best arm.',
    )
    with new_figure(2, 2, (10.0, 6.6), height_ratios=(2, 3)) as (figure, panels):
        for column, (name, kind) in enumerate(_ENVIRONMENTS.items()):
            results, after, elsewhere = _play(runner, name)
            table = runner.keep(results, name)
            for title, rates in (("after a switch", after), ("elsewhere", elsewhere)):
                by_label = dict(zip(results.labels, rates.mean(axis=1), strict=True))
                table[f"per step {title}"] = table["policy"].map(by_label)
            section.tables[f"Final regret, {kind} means"] = table
            section.claims += _claims(kind, results, after, elsewhere)
            draw_means(panels[column], results)
            set_title(panels[column], f"({'ab'[column]}) Environment {column + 1}: {kind} means")
            draw_regret(panels[2 + column], results)
            set_title(panels[2 + column], f"({'cd'[column]}) Regret in Environment {column + 1}")
    section.figures.append(runner.save(figure, "figure1"))
    return section
