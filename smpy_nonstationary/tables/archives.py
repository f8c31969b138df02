"""Unpacks a compressed file: gzip, bzip2, xz, or a zip archive of one table."""

import bz2
import gzip
import io
import lzma
import re
import zipfile
import zlib
from collections.abc import Callable
from typing import Any

from .options import listed, quoted

ZIP = b"PK\x03\x04"
SUFFIXES = (".gz", ".bz2", ".xz", ".zip")
#: By what a file starts with: the name of its format, and how to open it.
_STREAMS: dict[bytes, tuple[str, Callable[..., Any]]] = {
    rb"\x1f\x8b": ("gzip", gzip.open),
    rb"BZh\d(1AY&SY|\x17rE8P)": ("bzip2", bz2.open),
    rb"\xfd7zXZ\x00": ("xz", lzma.open),
}
# The last is what an encrypted member raises, or one packed in a way that Python lacks.
_DAMAGE = (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, RuntimeError)


def unpacked(content: bytes, most: int, check_size: Callable[[int], None]) -> bytes:
    """Any other file, and a workbook, is returned as it is.

    `check_size` is given the unpacked size, counted to just past `most`, before any is kept.
    """
    found = (stream for start, stream in _STREAMS.items() if re.match(start, content))
    kind, opener = next(found, ("zip", None))
    try:
        if opener is None:
            return _only_member(content, check_size) if content.startswith(ZIP) else content
        with opener(io.BytesIO(content)) as file:
            # The size that a gzip file declares wraps at 4 GB. Seeking stops at the end.
            check_size(size := file.seek(most + 1))
            file.seek(0)
            return bytes(file.read(size))
    except _DAMAGE as error:
        raise ValueError(f"the {kind} file is damaged or encrypted: {error}") from None


def _only_member(content: bytes, check_size: Callable[[int], None]) -> bytes:
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        if "[Content_Types].xml" in archive.namelist():
            return content
        # macOS adds a hidden file beside each one that it packs.
        members = [
            member
            for member in archive.infolist()
            if not member.is_dir() and not member.filename.rpartition("/")[2].startswith(".")
        ]
        if len(members) != 1:
            names = listed([quoted(member.filename) for member in members], 5)
            raise ValueError(
                f"the zip archive holds {len(members)} files ({names}). "
                "Unpack the table, or save it as xlsx or CSV"
            )
        check_size(members[0].file_size)
        return archive.read(members[0])
