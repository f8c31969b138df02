"""Keeps a run's finished chunks on disk, so that it can go on after a crash."""

import io
import json
import shutil
import time
import warnings
import zipfile
from pathlib import Path

import numpy as np

from ..utils.files import write_atomically
from .recorders import Recorder

FORMAT_VERSION = 1
_SECONDS_BETWEEN_SAVES = 1.0


def changed_configuration(place: Path) -> ValueError:
    return ValueError(
        f"cannot resume from {place}: the configuration, its options or the package have changed "
        "since. Restore them, or leave out --resume to start again"
    )


class Checkpoint:
    """A folder with a manifest, and a file for the recorder of each job."""

    def __init__(self, folder: Path, resume: bool) -> None:
        self._folder, self._resume = folder, resume
        self._unsaved: dict[int, Recorder] = {}
        self._next_save = 0.0

    def open(self, fingerprint: str, recorders: list[Recorder]) -> None:
        """Load what an earlier run of the same plan finished, or start an empty folder."""
        manifest = self._folder / "manifest.json"
        identity = json.dumps({"format_version": FORMAT_VERSION, "fingerprint": fingerprint})
        if self._resume and manifest.exists():
            if manifest.read_bytes() != identity.encode():
                raise changed_configuration(self._folder)
            for number, recorder in enumerate(recorders):
                if self._path(number).exists():
                    self._load(number, recorder)
        else:
            shutil.rmtree(self._folder, ignore_errors=True)
            self._folder.mkdir(parents=True)
            write_atomically(manifest, identity)

    def note(self, number: int, recorder: Recorder) -> None:
        self._unsaved[number] = recorder
        if time.monotonic() >= self._next_save:
            self.save()

    def save(self) -> None:
        started = time.monotonic()
        while self._unsaved:
            number, recorder = self._unsaved.popitem()
            buffer = io.BytesIO()
            np.savez(
                buffer,
                runs=recorder.runs[: recorder.done],
                mean=recorder.regret.mean,
                squares=recorder.regret.squares,
                pulls=recorder.pulls,
                clipped=recorder.clipped,
            )
            write_atomically(self._path(number), buffer.getvalue())
        # On a slow disk, save less often rather than slow the run down.
        pause = max(_SECONDS_BETWEEN_SAVES, 10 * (time.monotonic() - started))
        self._next_save = time.monotonic() + pause

    def _path(self, number: int) -> Path:
        return self._folder / f"job-{number}.npz"

    def _load(self, number: int, recorder: Recorder) -> None:
        try:
            with self._path(number).open("rb") as file, np.load(file, allow_pickle=False) as saved:
                parts = [saved[name] for name in ("runs", "mean", "squares", "pulls", "clipped")]
        except (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile):
            warnings.warn(f"{self._path(number)} is damaged; its work is done again", stacklevel=2)
            return
        runs, recorder.regret.mean, recorder.regret.squares, recorder.pulls, clipped = parts
        recorder.runs[: len(runs)], recorder.regret.count, recorder.clipped = (
            runs,
            len(runs),
            bool(clipped),
        )
