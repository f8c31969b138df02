"""The host's import changes matplotlib's and NumPy's settings for the whole process.

We undo that, and put the host's settings in force where one of its runs or plots begins.
"""

import contextlib
import functools
import inspect
import locale
import runpy
import sys
import warnings
from collections.abc import Iterator
from types import ModuleType
from typing import Any

import matplotlib
import numpy as np

from ..modules import host_module

#: The user's rcParams when the host was imported.
_USERS: dict[Any, Any] = {}
_RUNS = ("startOneEnv", "delayed_play")


@contextlib.contextmanager
def undoing_the_hosts_settings() -> Iterator[None]:
    """Its modules change the path, the locale, the rcParams and NumPy's errors as they load."""
    path, language = list(sys.path), locale.setlocale(locale.LC_ALL)
    if not _USERS:  # merely reading "backend" would choose one
        _USERS.update({k: matplotlib.rcParams[k] for k in matplotlib.rcParams if k != "backend"})
    try:
        with matplotlib.rc_context(_USERS), np.errstate():
            yield
    finally:
        sys.path[:] = path
        locale.setlocale(locale.LC_ALL, language)


@functools.cache
def _look() -> dict[Any, tuple[Any, Any]]:
    """For each of the rcParams that the host sets: the user's value, and the host's."""
    with undoing_the_hosts_settings(), warnings.catch_warnings(action="ignore"):
        runpy.run_path(host_module("Environment.plotsettings").__file__)
        hosts = matplotlib.rcParams
        return {key: (users, hosts[key]) for key, users in _USERS.items() if hosts[key] != users}


@contextlib.contextmanager
def _hosts_look() -> Iterator[None]:
    """The host's rcParams. One that the user has changed since the host's import wins."""
    changed = {key: pair for key, pair in _look().items() if matplotlib.rcParams[key] == pair[0]}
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
