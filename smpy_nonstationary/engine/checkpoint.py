"""Keeps a run's finished chunks on disk, so that it can resume after a crash."""

import io
import time
import warnings
import zipfile
from pathlib import Path

import numpy as np

from ..utils.files import write_atomically
from .recorders import Recorder

_SECONDS_BETWEEN_SAVES = 1.0


class Checkpoint:
    """A folder with a file for each job, named by its plan. Other plans' files are left alone."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._fingerprint = folder, ""
        self._unsaved: dict[int, Recorder] = {}
        self._next_save = 0.0

    def open(self, fingerprint: str, recorders: list[Recorder]) -> None:
        """Load what an earlier run of the same plan finished."""
        self._fingerprint = fingerprint
        for number, recorder in enumerate(recorders):
            if self._path(number).exists():
                self._load(number, recorder)

    def note(self, number: int, recorder: Recorder) -> None:
        self._unsaved[number] = recorder
        if time.monotonic() >= self._next_save:
            self.save()

    def save(self) -> None:
        started = time.monotonic()
        while self._unsaved:
            number, recorder = self._unsaved.popitem()
            buffer = io.BytesIO()
            np.savez(buffer, owner=self._owner(number), **recorder.saved())  # type: ignore[arg-type]
            self._folder.mkdir(parents=True, exist_ok=True)
            write_atomically(self._path(number), buffer.getvalue())
        # On a slow disk, save less often rather than slow the run down.
        pause = max(_SECONDS_BETWEEN_SAVES, 10 * (time.monotonic() - started))
        self._next_save = time.monotonic() + pause

    def _path(self, number: int) -> Path:
        return self._folder / f"{self._fingerprint[:16]}-{number}.npz"

    def _owner(self, number: int) -> str:
        """Each file names its run and its job, so that none can be taken for another's."""
        return f"{self._fingerprint} {number}"

    def _load(self, number: int, recorder: Recorder) -> None:
        path = self._path(number)
        try:
            with path.open("rb") as file, np.load(file, allow_pickle=False) as archive:
                saved = dict(archive)
            problem = "" if saved["owner"] == self._owner(number) else "belongs to another run"
        except (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile):
            problem = "is damaged"
        if problem:
            warnings.warn(f"{path} {problem}; its work is done again", stacklevel=2)
        else:
            recorder.restore(saved)
