"""Keeps a run's finished chunks on disk, so that it can go on after a crash."""

import io
import json
import shutil
import time
import warnings
import zipfile
from pathlib import Path

import numpy as np

from ..files import write_atomically
from .tally import Tally

FORMAT_VERSION = 1
_SECONDS_BETWEEN_SAVES = 1.0


def changed_configuration(place: Path) -> ValueError:
    return ValueError(
        f"cannot resume from {place}: the configuration, its options or the package have changed "
        "since. Restore them, or leave out --resume to start again"
    )


class Checkpoint:
    """A folder with a manifest, and a file for the tally of each job."""

    def __init__(self, folder: Path, resume: bool) -> None:
        self._folder, self._resume = folder, resume
        self._unsaved: dict[int, Tally] = {}
        self._next_save = 0.0

    def open(self, fingerprint: str, tallies: list[Tally]) -> None:
        """Load what an earlier run of the same plan finished, or start an empty folder."""
        manifest = self._folder / "manifest.json"
        identity = json.dumps({"format_version": FORMAT_VERSION, "fingerprint": fingerprint})
        if self._resume and manifest.exists():
            if manifest.read_bytes() != identity.encode():
                raise changed_configuration(self._folder)
            for number, tally in enumerate(tallies):
                if self._path(number).exists():
                    self._load(number, tally)
        else:
            shutil.rmtree(self._folder, ignore_errors=True)
            self._folder.mkdir(parents=True)
            write_atomically(manifest, identity)

    def note(self, number: int, tally: Tally) -> None:
        self._unsaved[number] = tally
        if time.monotonic() >= self._next_save:
            self.save()

    def save(self) -> None:
        started = time.monotonic()
        while self._unsaved:
            number, tally = self._unsaved.popitem()
            buffer = io.BytesIO()
            np.savez(
                buffer,
                runs=tally.runs[: tally.done],
                mean=tally.regret.mean,
                squares=tally.regret.squares,
                pulls=tally.pulls,
                clipped=tally.clipped,
            )
            write_atomically(self._path(number), buffer.getvalue())
        # On a slow disk, save less often rather than slow the run down.
        pause = max(_SECONDS_BETWEEN_SAVES, 10 * (time.monotonic() - started))
        self._next_save = time.monotonic() + pause

    def _path(self, number: int) -> Path:
        return self._folder / f"job-{number}.npz"

    def _load(self, number: int, tally: Tally) -> None:
        try:
            with self._path(number).open("rb") as file, np.load(file, allow_pickle=False) as saved:
                parts = [saved[name] for name in ("runs", "mean", "squares", "pulls", "clipped")]
        except (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile):
            warnings.warn(f"{self._path(number)} is damaged; its work is done again", stacklevel=2)
            return
        runs, tally.regret.mean, tally.regret.squares, tally.pulls, clipped = parts
        tally.runs[: len(runs)], tally.regret.count, tally.clipped = runs, len(runs), bool(clipped)
