"""Calls into the host's evaluators: their loop, their environments and their prints."""

import contextlib
import contextvars
import io
import warnings
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from tqdm import tqdm as Bar

from .modules import host_module
from .protocols import AnyMAB, GameResult, OurEnvironment

_quiet = contextvars.ContextVar("quiet", default=False)


@contextlib.contextmanager
def quiet(wanted: bool = True) -> Iterator[None]:
    """Hide the host's prints and progress bars. Warnings still show."""
    if not wanted:
        yield
        return
    token = _quiet.set(True)
    try:
        with contextlib.redirect_stdout(io.StringIO()):
            yield
    finally:
        _quiet.reset(token)


def is_quiet() -> bool:
    return _quiet.get()


def tqdm(*args: object, **options: object) -> Bar:
    """A widget in a notebook that has ipywidgets, and text elsewhere. The host's would crash."""
    with warnings.catch_warnings(action="ignore"):
        from tqdm.auto import tqdm as bar
    return bar(*args, **options)


def tqdm_unless_quiet(steps: Iterable[int], **options: object) -> Iterable[int]:
    return steps if _quiet.get() else tqdm(steps, **options)


def as_environment(entry: Any) -> AnyMAB:
    """Replaces `MAB` in the evaluators. It also accepts environments, and lists of our arms."""
    mab = host_module("Environment.MAB").MAB
    if isinstance(entry, OurEnvironment):
        return entry
    if isinstance(entry, dict):
        entry = mab(entry)
    arms = list(entry.arms if isinstance(entry, mab) else entry)
    for arm in arms:
        if hasattr(arm, "environment_of"):
            return arm.environment_of(arms)
    return entry if isinstance(entry, mab) else mab(arms)


def build_environment(entry: object) -> AnyMAB:
    """The environment that the host's Evaluator makes of one entry of `"environment"`."""
    if isinstance(entry, OurEnvironment):
        return entry
    evaluator = object.__new__(host_module("Environment.Evaluator").Evaluator)
    evaluator.cfg, evaluator.envs = {"environment": [entry]}, []
    with quiet():
        evaluator.__initEnvironments__()
    return evaluator.envs[0]


def host_loop(evaluator: str) -> Callable[..., Any]:
    """The host's own `delayed_play`, even while a function of ours replaces it."""
    delayed_play = host_module(f"Environment.{evaluator}").delayed_play
    return getattr(delayed_play, "stands_for", delayed_play)


def delayed_play(evaluator: str, *args: object, **kwargs: object) -> GameResult:
    """Unpickling this function imports the plugin, so a fresh worker finds the host repaired."""
    return host_loop(evaluator)(*args, **kwargs)
