"""The algorithms, one family to a file. These modules never move, as pickles name them."""

import importlib
import sys
from types import ModuleType


class _MovedToCore(ModuleType):
    """Imports the real module only when asked for a name, as some of them import the host."""

    def __getattr__(self, name: str) -> object:
        if name.startswith("__"):  # `inspect` asks every module for its `__file__`
            raise AttributeError(name)
        moved = self.__name__.replace(__name__, f"{__name__}.core")
        return getattr(importlib.import_module(moved), name)


# Pickles of release 0.1.0 name these modules without `core`.
for _name in ("base", "indexed", "state", "stepping"):
    sys.modules[f"{__name__}.{_name}"] = _MovedToCore(f"{__name__}.{_name}")
