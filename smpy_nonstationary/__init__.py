"""Nonstationary, heavy-tailed and rotting bandits for SMPyBandits, with a compiled engine.

Import this package before SMPyBandits: that is what makes the host importable. `public` lists the
names. Each loads on its own at first use, since the host takes seconds to import.
"""

import ast
import importlib
from typing import TYPE_CHECKING

from .host.importing import install as _install
from .utils import package as _package
from .utils.imports import importing_libraries as _importing_libraries

__version__ = _package.VERSION

if TYPE_CHECKING:
    from .public import *  # noqa: F403
else:
    #: The module of each name, or None for a name that is itself a module.
    _MODULES = {
        alias.name: statement.module
        for statement in ast.parse((_package.FOLDER / "public.py").read_bytes()).body
        if isinstance(statement, ast.ImportFrom)
        for alias in statement.names
    }
    __all__ = sorted(_MODULES)

    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        with _importing_libraries():
            module = importlib.import_module(f".{_MODULES[name] or name}", __name__)
        globals()[name] = getattr(module, name) if _MODULES[name] else module
        return globals()[name]

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})


_install()
