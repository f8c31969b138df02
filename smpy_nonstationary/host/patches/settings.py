"""The host's import changes matplotlib's and NumPy's settings for the whole process.

We undo that, and put the host's settings in force only while its own code runs.
"""

import contextlib
import contextvars
import functools
import inspect
from collections.abc import Callable, Iterator
from types import ModuleType
from typing import Any

import matplotlib
import numpy as np
from matplotlib.figure import Figure

#: For each of the rcParams that the host's import changed: the user's value, and the host's.
_LOOK: dict[Any, tuple[Any, Any]] = {}
_is_ignoring_division = contextvars.ContextVar("is_ignoring_division", default=False)
# These are called at every step, our own policies' too, and have nothing to hide.
_LEFT_ALONE = (
    *("BasePolicy", "BayesianIndexPolicy", "Thompson", "Beta", "DiscountedBeta"),
    *("Result", "ResultMultiPlayers", "draw"),
)


@contextlib.contextmanager
def noting_the_look() -> Iterator[None]:
    """Remember what is done to the rcParams meanwhile as the host's look, and undo it."""
    with matplotlib.rc_context():
        # Merely reading "backend" would choose one.
        before = {key: matplotlib.rcParams[key] for key in matplotlib.rcParams if key != "backend"}
        yield
        for key, value in before.items():
            if matplotlib.rcParams[key] != value:
                _LOOK[key] = value, matplotlib.rcParams[key]


@contextlib.contextmanager
def hosts_look() -> Iterator[None]:
    """The host's rcParams. One that the user has changed since the host's import wins."""
    changed = {key: pair for key, pair in _LOOK.items() if matplotlib.rcParams[key] == pair[0]}
    matplotlib.rcParams.update({key: hosts for key, (_, hosts) in changed.items()})
    try:
        yield
    finally:
        # Not rc_context, which would also undo a notebook's switch to interactive figures.
        matplotlib.rcParams.update({key: users for key, (users, _) in changed.items()})


def _draw(figure: Figure, renderer: Any) -> None:
    with hosts_look():
        type(figure).draw(figure, renderer)


def in_hosts_look(plot: Callable[..., Any]) -> Callable[..., Any]:
    """Give the host's look to a function's figures, also if they are saved or shown later."""

    @functools.wraps(plot)
    def styled(*args: Any, **kwargs: Any) -> Any:
        with hosts_look():
            returned = plot(*args, **kwargs)
        for figure in returned if isinstance(returned, list) else [returned]:
            if isinstance(figure, Figure):  # its ticks and fonts are chosen when it is drawn
                vars(figure)["draw"] = functools.partial(_draw, figure)
        return returned

    return styled


def ignoring_division(function: Callable[..., Any]) -> Callable[..., Any]:
    """The host's indexes divide by the counts of arms that were never pulled."""
    ignoring = np.errstate(divide="ignore", invalid="ignore")(function)

    @functools.wraps(function)
    def quiet(*args: Any, **kwargs: Any) -> Any:
        if _is_ignoring_division.get():  # a step makes many nested calls, and errstate is slow
            return function(*args, **kwargs)
        token = _is_ignoring_division.set(True)
        try:
            return ignoring(*args, **kwargs)
        finally:
            _is_ignoring_division.reset(token)

    return quiet


def confine_to(module: ModuleType) -> None:
    """Let the classes and the plots that a module of the host defines run in its settings."""
    for name, value in list(vars(module).items()):
        if getattr(value, "__module__", None) != module.__name__ or name in _LEFT_ALONE:
            continue
        if inspect.isclass(value) and value.__name__ == name:  # not again under an alias
            for attribute, member in list(vars(value).items()):
                if isinstance(member, property) and member.fget:
                    setattr(value, attribute, member.getter(ignoring_division(member.fget)))
                elif inspect.isfunction(member) and attribute not in _LEFT_ALONE:
                    setattr(value, attribute, _in_hosts_settings(attribute, member))
        elif inspect.isfunction(value) and name.startswith(("plot", "delayed_play")):
            setattr(module, name, _in_hosts_settings(name, value))


def _in_hosts_settings(name: str, function: Callable[..., Any]) -> Callable[..., Any]:
    return ignoring_division(in_hosts_look(function) if name.startswith("plot") else function)
