"""This package's name, version and source, and which files belong to libraries."""

import functools
import hashlib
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
    import numpy as np  # not before `--help`

    # NumPy shows where libraries are after `pip install --target`.
    known = {Path(sysconfig.get_path("stdlib")), Path(np.__file__).parents[1], FOLDER}
    known = set(map(Path.resolve, known))
    return any(f in known or f.name.endswith("-packages") for f in Path(file).resolve().parents)


def digest_of_files(paths: Iterable[Path]) -> str:
    digest = hashlib.sha256()
    for path in sorted(paths):
        if path.is_file():  # a notebook's cell is not
            digest.update(path.read_bytes())
    return digest.hexdigest()


@functools.cache
def package_digest() -> str:
    return digest_of_files(FOLDER.rglob("*.py"))
