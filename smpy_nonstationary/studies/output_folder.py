"""Replaces all our files in a user's folder at once, and never overwrites the user's own files.

The files of another run of this command, or of one that shares a file name, are moved into
`earlier/`. Those of a run that shares no name stay, as when `host` writes beside `run`.
"""

import contextlib
import errno
import hashlib
import json
import os
import shutil
import time
import warnings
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
    #: Whether a file of a replaced run stays, although it is not written again.
    keeps: Callable[[str], bool] = lambda name: False
    #: The file in the folder that the output is made from. The two are later replaced together.
    made_from: str | None = None


class _Written(NamedTuple):
    command: str
    digest: str | None
    run: str = ""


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
        self._repeated = self.hidden / "repeated"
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
        self._discard_leftovers()
        self.drafts.mkdir()

    def _discard_leftovers(self) -> None:
        for folder in (self.drafts, self._repeated):
            shutil.rmtree(folder, ignore_errors=True)

    def _drafted(self) -> list[str]:
        paths = sorted(self.drafts.rglob("*"))
        return [path.relative_to(self.drafts).as_posix() for path in paths if path.is_file()]

    def publish(self, run: str) -> None:
        """Put the drafts in the place of the earlier run's files."""
        output, ours, command = self._output, self._ours(), self._output.command
        new = {name: _digest(self.drafts / name) for name in self._drafted()}
        # The tables are part of a run's identity, in case it read an input that we cannot see.
        tables = [digest for name, digest in new.items() if name.endswith(".csv")]
        run = hashlib.sha256(repr([run, tables]).encode()).hexdigest()
        if output.made_from in ours:
            command, _, run = ours[output.made_from]
        replaced = {command} | {ours[name].command for name in new if name in ours}
        record = {n: w for n, w in ours.items() if w.command not in replaced or output.keeps(n)}
        record |= {name: _Written(command, digest, run) for name, digest in new.items()}
        try:
            write_atomically(self._next_record, json.dumps(record))
            self._finish_publishing()
        except KeyboardInterrupt:
            self._finish_publishing()
            raise

    def _finish_publishing(self) -> None:
        """Once the next record exists, this can be repeated after a kill or a refusal.

        All the old files are moved out before any new one is moved in, so runs are never mixed.
        """
        record = _read(self._next_record)
        if record is None:
            return
        ours, new = self._ours(), self._drafted()
        advice = f"give the command again. The new files wait in {self.drafts}"
        self._refuse_users_files(new, ours, f"Move it, and {advice}")
        staying = {(name, w.digest) for name, w in record.items() if name not in new}
        old = [name for name, w in ours.items() if (name, w.digest) not in staying]
        is_repeat = {ours[name].run for name in old} <= {record[name].run for name in new}
        aside = self._repeated if is_repeat else self._place_for_the_earlier_run()
        moves = [(self.path / name, aside / name) for name in old]
        moves += [(self.drafts / name, self.path / name) for name in new]
        _move_all_or_none(moves, f"Close any program that has it open, and {advice}")
        self._next_record.replace(self._record)
        self._discard_leftovers()
        if not is_repeat:
            warnings.warn(
                f"the files of the run that this one replaces are kept in {aside}", stacklevel=2
            )

    def _place_for_the_earlier_run(self) -> Path:
        """The folder is named after the record's time and digest, so that each run gets its own."""
        written = time.strftime("%Y-%m-%d-%H%M%S", time.localtime(self._record.stat().st_mtime))
        return self.path / "earlier" / f"{written}-{_digest(self._record):.6}"


def _move_all_or_none(moves: list[tuple[Path, Path]], advice: str) -> None:
    for done, (source, target) in enumerate(moves):
        try:
            os.renames(source, target)
        except OSError as error:
            with contextlib.suppress(OSError):  # the folder that was made for it
                os.removedirs(target.parent)
            for origin, place in reversed(moves[:done]):
                os.renames(place, origin)
            message = f"cannot move {source} to {target}: {error.strerror}. Nothing was replaced"
            raise OSError(error.errno, f"{message}. {advice}") from None


def _lock(hidden: Path) -> filelock.AcquireReturnProxy:
    """Prefer the system's lock, which is released if the process dies, unlike a marker file."""
    try:
        return filelock.FileLock(hidden / "lock", thread_local=False).acquire(blocking=False)
    except filelock.Timeout:
        raise
    except (OSError, NotImplementedError):  # this file system has no locks
        return filelock.SoftFileLock(hidden / "marker", thread_local=False).acquire(blocking=False)


@contextlib.contextmanager
def locked_folder(out: Location, output: Output) -> Iterator[OutputFolder]:
    """Lock the output folder, so that no other run writes there."""
    folder = OutputFolder(writable_folder(out), output)
    if not folder.hidden.exists():  # so that a refusal leaves nothing behind
        folder.check()
    try:
        lock = _lock(writable_folder(folder.hidden))
    except filelock.Timeout as error:
        raise BlockingIOError(
            errno.EAGAIN,
            f"{folder.path} is in use by another run. Wait for it, or choose another folder. If "
            f"that run has died, delete {error.lock_file}",
        ) from None
    with lock:
        folder.begin()
        yield folder
