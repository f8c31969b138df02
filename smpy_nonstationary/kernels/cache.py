"""Keeps compiled kernels on disk. If the cache fails, the kernel is compiled again."""

import contextlib
import functools
import glob
import hashlib
import pickle
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numba
from numba.core import caching, registry, serialize

from ..utils import package

# Numba names a file <module>.<function>-<line>.<python>, and `cache_name` names the function.
_OUR_FILE = re.compile(
    r"\w+\.\w+_[0-9a-f]{16}_src(?P<sources>[0-9a-f]{16})_\w+-\d+\.py\w+\.(nbi|\d+\.nbc)"
)


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]


def source_digest() -> str:
    """Changes with any kernel's source. Numba itself watches only an entry point's own file."""
    sources = (path.read_bytes() for path in sorted(package.FOLDER.rglob("*.py")))
    return _digest(b"".join(text for text in sources if b"kernel" in text))


# Computed at import, since this process will not run later edits.
_SOURCES = source_digest()


def _target() -> tuple[str, str, str]:
    """The platform, the CPU's name and its features, as numba compiles for them."""
    target: tuple[str, str, str] = registry.cpu_target.target_context.codegen().magic_tuple()
    return target


def cache_name(name: str, variant: str) -> str:
    """A function's name that differs with `variant`, the sources, the CPU and numba's version.

    The nodes of a cluster share a home folder, and would otherwise write to each other's files.
    """
    target = _target()
    cpu = re.sub(r"\W", "_", target[1])
    machine = _digest(repr((target, numba.__version__)).encode())[:8]
    return f"{name}_{_digest(variant.encode())}_src{_SOURCES}_{cpu}_{machine}"


class _CheckedFiles:
    """Numba's index and data files, with a checksum: damaged machine code would load, and crash.

    The data also holds its own key, since two processes that add different signatures to one
    index at the same time can give both the same file.
    """

    def __init__(self, files: caching.IndexDataCacheFile) -> None:
        self._files = files

    def load(self, key: Any) -> Any:
        try:
            checksum, content = self._files.load(key)
            if checksum != _digest(content):
                return None
            saved_key, data = pickle.loads(content)
        except Exception:  # a damaged pickle can raise anything
            return None
        return data if saved_key == key else None

    def save(self, key: Any, data: Any) -> None:
        content = serialize.dumps((key, data))
        try:
            self._files.save(key, (_digest(content), content))
        except Exception:  # saving reads the index first, so begin a new one
            self.flush()
            self._files.save(key, (_digest(content), content))

    def flush(self) -> None:
        self._files.flush()


class _Cache(caching.FunctionCache):
    def __init__(self, function: Any) -> None:
        super().__init__(function)
        self._cache_file: Any = _CheckedFiles(self._cache_file)

    def save_overload(self, sig: Any, data: Any) -> None:
        with contextlib.suppress(OSError):  # a full disk or quota, or a folder now read-only
            super().save_overload(sig, data)


def keep_on_disk(entry: Any) -> None:
    """Let a numba function, named by `cache_name`, load and save its machine code."""
    with contextlib.suppress(RuntimeError):  # no folder for the cache is writable
        entry._cache = _Cache(entry.py_func)
        _remove_stale_files(Path(entry.stats.cache_path).parent)


def _cache_folders(root: Path) -> Iterator[Path]:
    """For each folder of the package, its `__pycache__` and its counterpart under `root`."""
    for module in package.FOLDER.rglob("__init__.py"):
        yield module.with_name("__pycache__")
        yield root / caching.UserWideCacheLocator.get_suitable_cache_subpath(str(module))


@functools.cache
def _remove_stale_files(root: Path) -> None:
    """Remove what was compiled from other sources. A process that needs it compiles again."""
    stale = [
        folder / name
        for folder in _cache_folders(root)
        for name in glob.glob("*", root_dir=folder)  # unlike `iterdir`, it raises no OSError
        if (ours := _OUR_FILE.fullmatch(name)) and ours["sources"] != _SOURCES
    ]
    if stale and source_digest() == _SOURCES:  # if they differ, this process is the stale one
        for path in stale:
            with contextlib.suppress(OSError):
                path.unlink()
