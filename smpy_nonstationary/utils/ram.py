"""Refuses work that cannot fit in memory before it starts, not when the system kills it."""

import contextlib
from pathlib import Path

import psutil

_ALWAYS_FITS = 2**27
_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


class TooLargeError(MemoryError, ValueError):
    """The work would need more memory than there is."""


def available_bytes() -> int:
    limits = [psutil.virtual_memory().available]
    for path in _CONTAINER_LIMITS:
        with contextlib.suppress(OSError, ValueError):
            limits.append(int(Path(path).read_text()))
    return int(min(limits))


def check_fits(size: float, what: str, way_out: str) -> None:
    if size > _ALWAYS_FITS and size > (available := available_bytes()):
        raise TooLargeError(
            f"{what} would need about {size / 1e9:,.1f} GB of memory, "
            f"and {available / 1e9:,.1f} GB is available. {way_out}"
        )
