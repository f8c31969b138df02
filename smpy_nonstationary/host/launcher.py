"""Runs the host's own `main.py` on a configuration that is already loaded."""

import contextlib
import os
import runpy
import sys
from collections.abc import Hashable, Iterator
from pathlib import Path
from types import ModuleType
from typing import Any
from unittest import mock

import matplotlib
import numpy as np

from .modules import HOST, host_module
from .patches.rebinding import Overlay, rebound

# main.py imports the argument that contains "configuration", so the name must be no file's.
_NAME = "configuration_from_smpy_nonstationary"


def _countable(value: Any) -> Any:
    """main.py hashes each value of the configuration, or its length if it is a list."""
    if isinstance(value, np.ndarray):
        return value.tolist()
    return value if isinstance(value, Hashable | list | dict) else [value]


@contextlib.contextmanager
def _keeping_pyplot(pyplot: Any) -> Iterator[None]:
    """main.py switches the backend, may set rcParams, and leaves its figures open."""
    backend, figures = matplotlib.get_backend(), set(pyplot.get_fignums())
    try:
        with matplotlib.rc_context():
            yield
    finally:
        for number in set(pyplot.get_fignums()) - figures:
            pyplot.close(number)
        matplotlib.use(backend)


def run_main(source: Path, configuration: dict[str, Any], folder: Path) -> list[Path]:
    """Write the host's figures and its HDF5 file under `folder`. Returns the figures."""
    module: Any = ModuleType(_NAME)
    module.__file__ = str(source.resolve())
    module.configuration = {"repetitions": 1, "n_jobs": 1, "verbosity": 0}
    module.configuration |= {key: _countable(value) for key, value in configuration.items()}
    settings = host_module("Environment.plotsettings")
    pyplot, use = settings.plt, matplotlib.use
    saved: list[Path] = []
    failures: list[str] = []

    def savefig(path: str, **options: Any) -> None:
        try:
            pyplot.savefig(path, **options)
        except Exception as error:  # the host would only print it, among hundreds of lines
            failures.append(f"{path}: {error}")
            raise
        saved.append(folder / path)

    names = (_NAME, f"{HOST}.{_NAME}")
    sys.modules.update(dict.fromkeys(names, module))
    try:
        with (
            _keeping_pyplot(pyplot),
            np.errstate(divide="ignore", invalid="ignore"),
            # main.py replaces "main" anywhere in a figure's path, so we use a relative one.
            contextlib.chdir(folder),
            mock.patch.dict(os.environ, PLOT_DIR="."),
            rebound(sys, argv=["main.py", _NAME], path=[os.path.abspath(p) for p in sys.path]),
            rebound(
                matplotlib, use=lambda backend, warn=None, force=True: use(backend, force=force)
            ),
            rebound(settings, plt=Overlay(pyplot, savefig=savefig)),
        ):
            runpy.run_module(f"{HOST}.main", run_name="__main__")
    finally:
        for name in names:
            del sys.modules[name]
    if failures:
        raise OSError(f"{len(failures)} of the host's figures were not saved. First: {failures[0]}")
    return saved
