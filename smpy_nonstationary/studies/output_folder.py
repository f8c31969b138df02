"""Replaces our files in a user's folder, all together, and never a file of theirs."""

import contextlib
import errno
import hashlib
import json
import os
import shutil
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import filelock

from ..utils import package
from ..utils.files import Location, writable_folder, write_atomically


@dataclass(frozen=True)
class Output:
    """What a command is going to write."""

    #: Its files replace the earlier ones of this command, and of any that shares a name with it.
    command: str
    #: The names that it may write, so that a user's file is refused before any work is spent.
    files: Collection[str]
    #: Which of those earlier files stay, although they are not written again.
    keeps: Callable[[str], bool] = lambda name: False
    #: A file in the folder that these are made from. They go when its command's files go.
    made_from: str | None = None


class _Written(NamedTuple):
    command: str
    digest: str | None


_Record = dict[str, _Written]


def _digest(path: Path) -> str | None:
    if path.is_symlink() or not path.is_file():
        return None
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _read(path: Path) -> _Record | None:
    try:
        return {name: _Written(*facts) for name, facts in json.loads(path.read_bytes()).items()}
    except (FileNotFoundError, ValueError, TypeError, AttributeError):
        return None


class OutputFolder:
    """A folder, and inside it a hidden one: a lock, a record of our files, and the new drafts."""

    def __init__(self, path: Path, output: Output) -> None:
        self.path, self._output = path, output
        self.hidden = path / f".{package.NAME}"
        self.drafts = self.hidden / "drafts"
        self._record, self._next_record = self.hidden / "files.json", self.hidden / "next.json"

    def _ours(self) -> _Record:
        """The files that we wrote, and that nobody has changed since."""
        record = _read(self._record) or {}
        return {name: w for name, w in record.items() if _digest(self.path / name) == w.digest}

    def _refuse_users_files(self, names: Collection[str], ours: _Record, advice: str) -> None:
        taken = (name for name in sorted(names) if os.path.lexists(self.path / name))
        if theirs := ", ".join(str(self.path / name) for name in taken if name not in ours):
            raise FileExistsError(
                errno.EEXIST,
                f"will not overwrite {theirs}, which {package.NAME} has no record of writing, or "
                f"which has changed since. {advice}",
            )

    def check(self) -> None:
        advice = "Move it, or choose another folder"
        self._refuse_users_files(self._output.files, self._ours(), advice)

    def begin(self) -> None:
        self._finish_publishing()
        self.check()
        self.discard_drafts()
        self.drafts.mkdir()

    def discard_drafts(self) -> None:
        shutil.rmtree(self.drafts, ignore_errors=True)

    def _drafted(self) -> list[str]:
        paths = sorted(self.drafts.rglob("*"))
        return [path.relative_to(self.drafts).as_posix() for path in paths if path.is_file()]

    def publish(self) -> None:
        """Put the drafts in the place of the earlier run's files."""
        output, ours, new = self._output, self._ours(), self._drafted()
        self._refuse_users_files(new, ours, f"The new files are in {self.drafts}")
        command = ours[output.made_from].command if output.made_from in ours else output.command
        replaced = {command} | {ours[name].command for name in new if name in ours}
        record = {n: w for n, w in ours.items() if w.command not in replaced or output.keeps(n)}
        record |= {name: _Written(command, _digest(self.drafts / name)) for name in new}
        write_atomically(self._record, json.dumps(ours))
        try:
            write_atomically(self._next_record, json.dumps(record))
            self._finish_publishing()
        except KeyboardInterrupt:
            self._finish_publishing()
            raise

    def _finish_publishing(self) -> None:
        """Once the next record exists this needs no room, and can be repeated after a kill.

        All the old files go before a new one comes, so that the two runs are never mixed.
        """
        record = _read(self._next_record)
        if record is None:
            return
        new = self._drafted()
        for name in self._ours():
            if name in new or name not in record:
                (self.path / name).unlink()
                if "/" in name:
                    with contextlib.suppress(OSError):  # unless it holds more
                        (self.path / name).parent.rmdir()
        self._refuse_users_files(new, {}, "Move it, and give the command again")
        for name in new:
            (self.path / name).parent.mkdir(parents=True, exist_ok=True)
            (self.drafts / name).replace(self.path / name)
        self._next_record.replace(self._record)
        self.discard_drafts()


@contextlib.contextmanager
def locked_folder(out: Location, output: Output) -> Iterator[OutputFolder]:
    """The folder, for this run alone. The system releases the lock when a process dies."""
    folder = OutputFolder(writable_folder(out), output)
    if not folder.hidden.exists():  # so that a refusal leaves nothing behind
        folder.check()
    lock = filelock.FileLock(writable_folder(folder.hidden) / "lock", thread_local=False)
    try:
        lock.acquire(blocking=False)
    except filelock.Timeout:
        message = f"{folder.path} is in use by another run. Wait for it, or choose another folder"
        raise BlockingIOError(errno.EAGAIN, message) from None
    try:
        folder.begin()
        yield folder
    finally:
        lock.release()
