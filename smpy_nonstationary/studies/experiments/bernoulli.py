"""Section VI-A of Wei & Srivastava."""

from ...plots.panels import draw_means, draw_regret, set_title
from ...plots.style import new_figure
from ..report import Section
from .laboratory import Laboratory

_ENVIRONMENTS = {"bernoulli_brownian": "Brownian", "bernoulli_sinusoidal": "sinusoidal"}


def bernoulli(lab: Laboratory) -> Section:
    """Wei & Srivastava's Figure 1: Bernoulli arms with Brownian and with sinusoidal means."""
    section = Section(
        "Wei & Srivastava, Figure 1: Bernoulli rewards",
        "The paper gives no horizon, η, ξ, discount for DTS or formula for its means. "
        "T = 5000, η = ξ = 0.6, the two discounts and both mean paths are our choices.",
    )
    with new_figure(2, 2, (10.0, 6.6), height_ratios=(2, 3)) as (figure, panels):
        for column, (name, kind) in enumerate(_ENVIRONMENTS.items()):
            results = lab.space.play(lab.plan(name, 500), name)
            section.tables[f"Final regret, {kind} means"] = lab.keep(results, name)
            draw_means(panels[column], results)
            set_title(panels[column], f"({'ab'[column]}) Environment {column + 1}: {kind} means")
            draw_regret(panels[2 + column], results)
            set_title(panels[2 + column], f"({'cd'[column]}) Regret in Environment {column + 1}")
    section.figures.append(lab.save(figure, "figure1"))
    return section
