"""Refuses work that cannot fit in memory, before it starts."""

import contextlib
import re
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

_ALWAYS_FITS = 2**27
_PROCESS = Path("/proc/self")
#: By the type of file system: a cgroup's limit, its usage, and the prefix of its statistics.
_CGROUP_FILES = {
    "cgroup2": ("memory.max", "memory.current", ""),
    "cgroup": ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_"),
}


class TooLargeError(MemoryError, ValueError):
    """The work would need more memory than there is."""


def _lines(path: Path) -> list[str]:
    try:
        return path.read_text(errors="surrogateescape").splitlines()
    except OSError:
        return []


def _unescaped(path: str) -> str:
    """Linux writes a space in a mount's path as an octal escape."""
    return re.sub(r"\\([0-7]{3})", lambda code: chr(int(code[1], 8)), path)


def _cgroups() -> Iterator[tuple[Path, str]]:
    """The folder and the type of this process's memory cgroup, and of each visible ancestor."""
    own = {}
    for line in _lines(_PROCESS / "cgroup"):
        _, controllers, path = line.split(":", 2)
        if not controllers or "memory" in controllers.split(","):
            own["cgroup" if controllers else "cgroup2"] = PurePosixPath(path)
    for line in _lines(_PROCESS / "mountinfo"):
        mount, _, file_system = line.partition(" - ")
        kind, *_, options = file_system.split(" ")
        if kind in own and (kind == "cgroup2" or "memory" in options.split(",")):
            # A container mounts only its own part of the tree, which begins at `root`.
            root, folder = map(_unescaped, mount.split(" ")[3:5])
            steps = own[kind].relative_to(root).parts if own[kind].is_relative_to(root) else ()
            for depth in range(len(steps) + 1):
                yield Path(folder, *steps[:depth]), kind


def _room_in_cgroups() -> Iterator[int]:
    for folder, kind in _cgroups():
        limit, usage, prefix = _CGROUP_FILES[kind]
        statistics = dict(line.split() for line in _lines(folder / "memory.stat"))
        # The usage counts cached files, which the system drops before it kills anything.
        cached = sum(
            int(statistics.get(f"{prefix}{age}_file", 0)) for age in ("active", "inactive")
        )
        used = max(0, sum(map(int, _lines(folder / usage))) - cached)
        # Version 1 also tells the lowest limit of all the ancestors, even of those not mounted.
        for text in (*_lines(folder / limit), statistics.get("hierarchical_memory_limit", "max")):
            with contextlib.suppress(ValueError):  # "max"
                yield int(text) - used


def _room_in_address_space() -> Iterator[int]:
    """What `ulimit -v` leaves, on the systems that enforce it."""
    import psutil

    if hasattr(psutil, "RLIMIT_AS"):
        process = psutil.Process()
        limit, _ = process.rlimit(psutil.RLIMIT_AS)
        if limit != psutil.RLIM_INFINITY:
            yield limit - process.memory_info().vms


def available_bytes() -> int:
    """The free memory, within the limits of this process's cgroups and address space."""
    import psutil  # imported late, since small allocations skip this check

    rooms = [psutil.virtual_memory().available, *_room_in_cgroups(), *_room_in_address_space()]
    return max(0, int(min(rooms)))


def check_fits(size: float, what: str, way_out: str) -> None:
    if size > _ALWAYS_FITS and size > (available := available_bytes()):
        raise TooLargeError(
            f"{what} would need about {size / 1e9:,.1f} GB of memory, "
            f"and {available / 1e9:,.1f} GB is available. {way_out}"
        )
