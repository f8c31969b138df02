"""Writing files so that a crash or a full disk never leaves half of one."""

import os
import tempfile
import uuid
from pathlib import Path

Location = str | os.PathLike[str]


def write_atomically(path: Location, content: bytes | str) -> Path:
    target = Path(path)
    draft = target.with_name(f".{uuid.uuid4().hex[:12]}.part")
    try:
        with draft.open("wb") as file:
            file.write(content.encode() if isinstance(content, str) else content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        raise OSError(error.errno, f"cannot write {target}: {error.strerror}") from None
    finally:
        if draft.exists():
            draft.unlink()
    return target


def writable_folder(path: Location) -> Path:
    """Create the folder and check that it is writable, before any work is done."""
    folder = Path(path)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryFile(dir=folder, buffering=0) as probe:
            probe.write(b"probe")
    except OSError as error:
        reason = "it is a file" if folder.is_file() else error.strerror
        raise OSError(error.errno, f"cannot write to the folder {folder}: {reason}") from None
    return folder
