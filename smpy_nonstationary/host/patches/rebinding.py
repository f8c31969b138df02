"""Three ways to change the host without touching the libraries that it uses."""

import contextlib
import functools
from collections.abc import Callable, Iterator
from types import ModuleType
from typing import Any

#: The host's function that a replacement is given.
Original = Callable[..., Any]


class Overlay:
    """A proxy for a library inside one host module, with a few names added or replaced."""

    def __init__(self, library: ModuleType, **names: object) -> None:
        vars(self).update(names, _library=library)

    def __getattr__(self, name: str) -> object:
        return getattr(vars(self)["_library"], name)


def wrap(owner: object, name: str, replacement: Callable[..., Any]) -> None:
    """Replace a function or method by `replacement(original, *its arguments)`."""
    original = getattr(owner, name)

    @functools.wraps(original)
    def wrapper(*args: object, **kwargs: object) -> object:
        return replacement(original, *args, **kwargs)

    setattr(owner, name, wrapper)


@contextlib.contextmanager
def rebound(owner: object, **names: object) -> Iterator[None]:
    """Set attributes of a module or an instance, and restore them afterwards."""
    before = {name: vars(owner)[name] for name in names if name in vars(owner)}
    vars(owner).update(names)
    try:
        yield
    finally:
        for name in names:
            del vars(owner)[name]
        vars(owner).update(before)
