"""Nonstationary, heavy-tailed and rotting bandits for SMPyBandits, with a compiled engine.

Import this package before SMPyBandits: that is what makes the host importable. The names below
load on first use, since the host takes seconds to import. `public` lists them.
"""

import importlib
import warnings
from typing import TYPE_CHECKING, Any

from .host.importing import install as _install
from .utils.package import VERSION as _VERSION

__version__ = _VERSION

if TYPE_CHECKING:
    from .public import *  # noqa: F403
else:

    def __getattr__(name: str) -> Any:
        if name == "__all__" or not name.startswith("_"):
            with warnings.catch_warnings():  # libraries add filters as they load
                public = importlib.import_module(".public", __name__)
            if name == "__all__" or name in public.__all__:
                globals()[name] = getattr(public, name)
                return globals()[name]
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return sorted({*globals(), *__getattr__("__all__")})


_install()
