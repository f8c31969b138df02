"""The host's import changes matplotlib's and NumPy's settings for the whole process.

We undo that, and put the host's settings in force where one of its runs or plots begins.
"""

import contextlib
import inspect
from collections.abc import Iterator
from types import ModuleType
from typing import Any

import matplotlib
import numpy as np

#: For each of the rcParams that the host's import changed: the user's value, and the host's.
_LOOK: dict[Any, tuple[Any, Any]] = {}
_RUNS = ("startOneEnv", "delayed_play")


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
def _hosts_look() -> Iterator[None]:
    """The host's rcParams. One that the user has changed since the host's import wins."""
    changed = {key: pair for key, pair in _LOOK.items() if matplotlib.rcParams[key] == pair[0]}
    matplotlib.rcParams.update({key: hosts for key, (_, hosts) in changed.items()})
    try:
        yield
    finally:
        # Not rc_context, which would also undo a notebook's switch to interactive figures.
        matplotlib.rcParams.update({key: users for key, (users, _) in changed.items()})


#: Decorates a function that plots.
in_hosts_look = _hosts_look()


def confine_to(module: ModuleType) -> None:
    """Give the host's settings to the runs and the plots that one of its modules defines."""
    own = [v for v in vars(module).values() if getattr(v, "__module__", None) == module.__name__]
    for owner in {module, *filter(inspect.isclass, own)}:
        for name, function in list(vars(owner).items()):
            if inspect.isfunction(function) and name.startswith(("plot", *_RUNS)):
                # The host's indexes divide by the counts of arms that were never pulled.
                quiet = np.errstate(divide="ignore", invalid="ignore")(function)
                setattr(owner, name, quiet if name in _RUNS else in_hosts_look(quiet))
