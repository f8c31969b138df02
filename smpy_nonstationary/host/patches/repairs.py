"""Repairs the host's crashes on current libraries, without changing any result."""

import functools
import inspect
import io
import pickle
import random
import sys
from types import FunctionType, ModuleType
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from SMPyBandits import Policies

from ...utils.arrays import Booleans, Floats, Integers
from ...utils.workers import spread
from .. import repetition
from ..modules import HOST, host_module
from . import labels, multiplayer, plots, saving, settings, single_player
from .deferring import seaborn
from .rebinding import Original, Overlay, rebound, wrap

EVALUATORS = ("Evaluator", "EvaluatorMultiPlayers", "EvaluatorSparseMultiPlayers")
# Not every module, as `from Policies.kullback import *` would hand the user our `print`.
_PRINT_LABELS = tuple(
    f"{HOST}.{name}"
    for name in (
        "Environment.Evaluator",
        "PoliciesMultiPlayers.",
        "Policies.Aggregator",
        "Policies.CORRAL",
        "Policies.DoublingTrickWrapper",
        "Policies.LearnExp",
    )
)


@functools.cache
def repair() -> None:
    for name in EVALUATORS:
        _repair_evaluator(host_module(f"Environment.{name}"), name)
    host_module("Environment.Evaluator").sns = Overlay(seaborn, distplot=_distplot)
    host_module("Environment.plotsettings").plt = Overlay(plt, axes=plt.gca, boxplot=_boxplot)
    host_module("Environment.pykov").numpy = Overlay(np, float=float)
    host_module("Policies.CPUCB").np = Overlay(np, NaN=np.nan)
    host_module("Policies.Aggregator").rn = Overlay(np.random, choice=_choice_as_scalar)
    wrap(host_module("Policies.IMED"), "minimize_scalar", _with_absolute_tolerance)
    for policy in (Policies.SWUCB, Policies.DiscountedUCB):
        wrap(policy, "__str__", lambda label, self: label(self).replace("\a", r"\a"))
    wrap(Policies.BaseWrapperPolicy, "__init__", _pass_parameters_to_the_child)
    single_player.correct()
    multiplayer.correct()
    plots.correct()
    for name in EVALUATORS:
        evaluator = getattr(host_module(f"Environment.{name}"), name)
        labels.repair(evaluator)
        saving.repair(evaluator)
    for name, module in list(sys.modules.items()):
        if name.startswith(HOST + "."):
            settings.confine_to(module)
        if name.startswith(_PRINT_LABELS):
            vars(module)["print"] = labels.print_anywhere


def _repair_evaluator(module: Any, name: str) -> None:
    module.np = Overlay(np, in1d=_in1d, string_=lambda text: np.bytes_(text.encode()))
    module.random = Overlay(random, seed=lambda seed: random.seed(int(seed)))
    module.pickle = Overlay(pickle, dumps=_pickled_without_code)
    module._nbOfArgs = lambda f: len(inspect.signature(f).parameters) + inspect.ismethod(f)
    module.delayed = lambda play: functools.partial(
        functools.partial, repetition.delayed_play, name
    )
    module.Parallel = lambda **options: functools.partial(spread, **options)
    module.MAB = repetition.as_environment
    module.tqdm = repetition.tqdm_unless_quiet
    if "printRunningTimes" in vars(getattr(module, name)):
        wrap(getattr(module, name), "printRunningTimes", functools.partial(_print_times, module))


class _DataPickler(pickle.Pickler):
    def persistent_id(self, value: object) -> str | None:
        return value.__name__ if isinstance(value, type | FunctionType | ModuleType) else None


def _pickled_without_code(policy: object) -> bytes:
    """The host pickles a policy only to measure it, and its class may have no importable name."""
    _DataPickler(buffer := io.BytesIO()).dump(policy)
    return buffer.getvalue()


def _in1d(values: Integers, among: ArrayLike) -> Booleans:
    if isinstance(among, list):  # one array per step, of unequal lengths when best arms tie
        among = [arm for best in {id(b): b for b in among}.values() for arm in np.ravel(best)]
    return np.isin(values, among).ravel()


def _print_times(module: ModuleType, original: Original, *args: object, **kwargs: object) -> None:
    # Without IPython, the host calls str(seconds, precision).
    with rebound(module, str=lambda seconds, precision: f"{seconds:.{precision}g} s"):
        original(*args, **kwargs)


def _boxplot(data: list[Floats], labels: list[str] | None = None, **options: Any) -> object:
    return plt.boxplot(data, tick_labels=labels, **options)


def _distplot(
    values: Floats,
    *,
    kde_kws: dict[str, object],
    hist: bool,
    bins: int = 15,
    ax: Axes | None = None,
    **style: Any,
) -> None:
    """The part that the host uses of seaborn's deprecated `distplot`."""
    ax = ax or plt.gca()
    if np.ptp(values) <= 1e-9 * max(1.0, np.abs(values).max()):  # no density to estimate
        ax.axvline(float(np.mean(values)), **style)
        return
    if hist:
        ax.hist(values, bins=bins, density=True, alpha=0.4, color=style.get("color"))
    xlabel, ylabel = ax.get_xlabel(), ax.get_ylabel()
    seaborn.kdeplot(x=values, ax=ax, **kde_kws, **style)
    ax.set(xlabel=xlabel, ylabel=ylabel)


def _with_absolute_tolerance(minimize: Original, *args: object, **kwargs: Any) -> object:
    """Pass `tol` as `xatol`. SciPy does the same, but with a warning."""
    kwargs["options"]["xatol"] = kwargs.pop("tol")
    return minimize(*args, **kwargs)


def _choice_as_scalar(among: Integers, size: int | None = None, **options: Any) -> object:
    chosen = np.random.choice(among, size, **options)
    return chosen[0] if size == 1 else chosen


def _pass_parameters_to_the_child(
    original: Original, self: Policies.BaseWrapperPolicy, *args: object, **kwargs: Any
) -> None:
    """The host also hands the child's parameters to `BasePolicy`, which refuses them."""
    own = {key: kwargs.pop(key) for key in ("nbArms", "policy") if key in kwargs}
    kwargs.update(kwargs.pop("params", {}))
    scale = {key: kwargs.pop(key) for key in ("lower", "amplitude") if key in kwargs}
    original(self, *args, **own, **scale)
    if isinstance(self, Policies.DoublingTrickWrapper):
        self._kwargs.clear()  # it passes the scale on by itself
    self._kwargs.update(kwargs)
