"""Makes the host's figures say true things about our environments."""

import functools
import inspect
from collections.abc import Sequence
from typing import Any

import matplotlib.pyplot as plt
import numpy as np

from ...utils.arrays import Floats
from ..modules import host_module
from ..protocols import OurEnvironment
from .rebinding import Original, rebound, wrap
from .settings import in_hosts_look


def correct() -> None:
    single = host_module("Environment.Evaluator").Evaluator
    multi = host_module("Environment.EvaluatorMultiPlayers").EvaluatorMultiPlayers
    wrap(single, "plotRegrets", _plot_regrets)
    for name in ("plotLastRegrets", "printLastRegrets"):
        wrap(single, name, _default_to_pseudo_regret)
    for name in ("plotRegretCentralized", "plotRewards"):
        wrap(multi, name, _without_stationary_formulas)


def _arguments(original: Original, *args: Any, **kwargs: Any) -> tuple[dict[str, Any], bool]:
    """The arguments given to an evaluator's method, and whether they name one of ours."""
    given = inspect.signature(original).bind(*args, **kwargs).arguments
    return given, isinstance(given["self"].envs[given.get("envId", 0)], OurEnvironment)


def _default_to_pseudo_regret(original: Original, *args: Any, **kwargs: Any) -> Any:
    """These two default to the regret of the noisy rewards, unlike the curves beside them."""
    given, ours = _arguments(original, *args, **kwargs)
    if ours:
        given.setdefault("moreAccurate", True)
    return original(**given)


def _without_stationary_formulas(original: Original, *args: Any, **kwargs: Any) -> Any:
    given, ours = _arguments(original, *args, **kwargs)
    if not ours:
        return original(**given)
    with rebound(given["self"], plot_lowerbound=False, plot_lowerbounds=False, nb_break_points=1):
        return original(**given)


def _plot_regrets(original: Original, *args: Any, **kwargs: Any) -> Any:
    given, ours = _arguments(original, *args, **kwargs)
    if not ours:
        return original(**given)
    if given.get("drawUpperBound"):
        raise ValueError("drawUpperBound must be False here: that bound is for stationary arms")
    module = host_module("Environment.Evaluator")
    with rebound(module, show_and_save=functools.partial(_relabel, module.show_and_save, given)):
        return _without_stationary_formulas(original, **given)


def _relabel(show_and_save: Original, given: dict[str, Any], *args: Any, **kwargs: Any) -> None:
    accurate = given.get("moreAccurate")
    accurate = given["self"].moreAccurate if accurate is None else accurate
    collected = r"\mu_{A(s)}(s)" if accurate else "r_s"
    regret = rf"R_t = \sum_{{s \leq t}} \left(\mu^*(s) - \mathbb{{E}}[{collected}]\right)"
    if given.get("meanReward"):
        label = r"Mean reward so far, $\frac{1}{t} \sum_{s \leq t} \mathbb{E}[r_s]$"
    elif given.get("normalizedRegret"):
        label = rf"Regret over $\log t$, with ${regret}$"
    else:
        label = f"Regret against the oracle, ${regret}$"
    if given.get("plotSTD"):
        label += r", $\pm 1$ standard deviation"
    elif given.get("plotMaxMin"):
        label += r", $\pm 1$ amplitude"
    plt.ylabel(label)
    show_and_save(*args, **kwargs)


@in_hosts_look
def plot_means(
    means: Floats,
    names: Sequence[str],
    *,
    xlabel: str,
    title: str,
    savefig: str | None,
    showplot: bool,
) -> Any:
    """The arms' means in the host's style, for `plotHistoryOfMeans`."""
    settings = host_module("Environment.plotsettings")
    figure = plt.figure()
    for curve, name, colour in zip(means, names, settings.palette(len(means)), strict=True):
        plt.plot(np.arange(1, len(curve) + 1), curve, color=colour, label=name, lw=3)
    if len(means) <= 20:
        settings.legend()
    plt.xlabel(xlabel)
    plt.ylabel("Mean reward")
    plt.title(title)
    settings.show_and_save(showplot, savefig, fig=figure)
    return figure
