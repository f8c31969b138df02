"""Corrects the labels and the defaults of the host's figures, for the games that we played."""

import functools
from typing import Any

import matplotlib.pyplot as plt
from matplotlib.figure import Figure

from SMPyBandits.Environment import Evaluator, EvaluatorMultiPlayers

from ..modules import host_module
from ..protocols import is_changing
from .rebinding import Original, rebound
from .scoring import wrap_where_scored


def correct() -> None:
    wrap_where_scored(Evaluator, "plotRegrets", _without_stationary_formulas)
    for name in ("plotLastRegrets", "printLastRegrets"):
        wrap_where_scored(Evaluator, name, _default_to_pseudo_regret)
    for name in ("printFinalRanking", "printLastRegrets"):
        wrap_where_scored(Evaluator, name, _naming_a_greedy_oracle)
    for name in ("plotRegretCentralized", "plotRewards"):
        wrap_where_scored(EvaluatorMultiPlayers, name, _without_stationary_formulas)


def _default_to_pseudo_regret(original: Original, **given: Any) -> Figure | None:
    """These two default to the regret of the noisy rewards, unlike the curves beside them."""
    return original(**{"moreAccurate": True} | given)


def _greedy_oracle(given: dict[str, Any]) -> str | None:
    return getattr(given["self"].envs[given["envId"]], "_regret_against", None)


def _naming_a_greedy_oracle(original: Original, **given: Any) -> object:
    if oracle := _greedy_oracle(given):
        print(f"\nRegret is against the {oracle}, and can be negative.")  # noqa: T201
    return original(**given)


def _without_stationary_formulas(original: Original, **given: Any) -> Figure:
    evaluator = given["self"]
    if not is_changing(evaluator.envs[given["envId"]]):
        return original(**given)
    if given.get("drawUpperBound"):
        raise ValueError("drawUpperBound must be False here: that bound is for stationary arms")
    module = host_module("Environment.Evaluator")  # a team's plots have their own `show_and_save`
    with (
        rebound(module, show_and_save=functools.partial(_relabel, module.show_and_save, given)),
        rebound(evaluator, plot_lowerbound=False, plot_lowerbounds=False, nb_break_points=1),
    ):
        return original(**given)


def _relabel(
    show_and_save: Original, given: dict[str, Any], *args: object, **kwargs: object
) -> None:
    accurate = given.get("moreAccurate")
    accurate = given["self"].moreAccurate if accurate is None else accurate
    collected = r"\mu_{A(s)}(s)" if accurate else "r_s"
    regret = rf"R_t = \sum_{{s \leq t}} \left(\mu^*(s) - \mathbb{{E}}[{collected}]\right)"
    if given.get("meanReward"):
        label = r"Mean reward so far, $\frac{1}{t} \sum_{s \leq t} \mathbb{E}[r_s]$"
    elif given.get("normalizedRegret"):
        label = rf"Regret over $\log t$, with ${regret}$"
    else:
        label = f"Regret against the {_greedy_oracle(given) or 'oracle'}, ${regret}$"
    if given.get("plotSTD"):
        label += r", $\pm 1$ standard deviation"
    elif given.get("plotMaxMin"):
        label += r", $\pm 1$ amplitude"
    plt.ylabel(label)
    show_and_save(*args, **kwargs)
