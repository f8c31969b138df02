"""This package's name, version and source, and which files belong to libraries."""

import functools
import hashlib
import os
import sysconfig
from collections.abc import Iterable
from pathlib import Path

NAME = __name__.partition(".")[0]
VERSION = "0.3.0"
FOLDER = Path(__file__).resolve().parents[1]
HOST = "SMPyBandits"


@functools.cache
def is_library_file(file: str) -> bool:
    """Whether it belongs to Python, to this package or to another that is installed."""
    return _is_library_folder(os.path.dirname(os.path.realpath(file)))


@functools.cache  # a new worker asks about thousands of files, in far fewer folders
def _is_library_folder(folder: str) -> bool:
    import numpy as np  # not before `--help`

    # NumPy shows where libraries are after `pip install --target`.
    known = {Path(sysconfig.get_path("stdlib")), Path(np.__file__).parents[1], FOLDER}
    known, own = set(map(Path.resolve, known)), Path(folder)
    return any(f in known or f.name.endswith("-packages") for f in (own, *own.parents))


def digest_of_files(paths: Iterable[Path]) -> str:
    digest = hashlib.sha256()
    for path in sorted(paths):
        if path.is_file():  # a notebook's cell is not
            digest.update(path.read_bytes())
    return digest.hexdigest()


@functools.cache
def package_digest() -> str:
    return digest_of_files(FOLDER.rglob("*.py"))
