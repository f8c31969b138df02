"""Speeds up work that makes many objects and no garbage: importing libraries, and compiling."""

import contextlib
import gc
import warnings
from collections.abc import Iterator


@contextlib.contextmanager
def collector_paused() -> Iterator[None]:
    was_collecting = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_collecting:
            gc.enable()


@contextlib.contextmanager
def importing_libraries() -> Iterator[None]:
    """Also undoes the warning filters that they add."""
    with collector_paused(), warnings.catch_warnings():
        yield
