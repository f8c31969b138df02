"""Keeps the host from importing seaborn and `scipy.stats`, which are slow, until it uses them."""

import builtins
import contextlib
import pkgutil
from collections.abc import Iterator, Sequence
from types import SimpleNamespace
from typing import Any

from ...utils.package import HOST
from .rebinding import rebound


class _Deferred:
    """A proxy that imports the module or object of that dotted name at its first use."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):  # as when `inspect` looks it over
            raise AttributeError(name)
        return getattr(pkgutil.resolve_name(self._name), name)


seaborn: Any = _Deferred("seaborn")


@contextlib.contextmanager
def deferring_slow_imports() -> Iterator[None]:
    """Only the host's own import statements are affected."""
    original = builtins.__import__

    def deferring(
        name: str,
        globals: Any = None,
        locals: Any = None,
        fromlist: Sequence[str] = (),
        level: int = 0,
    ) -> object:
        is_the_hosts = globals and globals.get("__name__", "").startswith(HOST + ".")
        if not is_the_hosts or name not in ("seaborn", "scipy.stats"):
            return original(name, globals, locals, fromlist, level)
        if name == "seaborn":
            return seaborn
        if fromlist:
            return SimpleNamespace(**{one: _Deferred(f"{name}:{one}") for one in fromlist})
        return original("scipy")  # which imports `stats` at its first use

    # The host calls `seaborn.set` as it loads. `settings` runs that again before its first plot.
    with rebound(builtins, __import__=deferring), rebound(seaborn, set=lambda **_: None):
        yield
