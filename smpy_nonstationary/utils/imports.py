"""How large libraries are imported."""

import contextlib
import gc
import warnings
from collections.abc import Iterator


@contextlib.contextmanager
def importing_libraries() -> Iterator[None]:
    """Undo the warning filters that they add, and pause the collector, as they make no garbage."""
    was_collecting = gc.isenabled()
    gc.disable()
    try:
        with warnings.catch_warnings():
            yield
    finally:
        if was_collecting:
            gc.enable()
