"""What every study shares: an output folder, its checkpoints, and how the engine is run."""

import contextlib
import hashlib
import shutil
import uuid
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from ..engine.checkpoint import Checkpoint
from ..engine.plan import Plan
from ..engine.simulation import run_plan
from ..results.results import Results
from ..utils.files import Location, write_atomically
from ..utils.text import spreadsheet_safe
from .output_folder import Output, locked_folder

CHECKPOINTS = ".checkpoint"
_DIGITS = 16


def _short_digest(*facts: object) -> str:
    return hashlib.sha256(repr(facts).encode()).hexdigest()[:_DIGITS]


@dataclass
class Workspace:
    #: Where a study writes. The files reach `destination` together, once it has succeeded.
    folder: Path
    #: Whether to refuse to start afresh where other work is unfinished.
    resume: bool = False
    progress: bool = False
    destination: Path | None = None
    command: str = ""
    #: Identifies the run. It is random, and so matches no other, until `commit_to` sets it.
    run: str = field(default_factory=lambda: _short_digest(uuid.uuid4()))

    @property
    def checkpoints(self) -> Path:
        return (self.destination or self.folder) / CHECKPOINTS / f"{self.command}-{self.run}"

    def commit_to(self, works: Sequence[Plan | Results], *settings: object) -> None:
        """Identify this run, so that its unfinished work is resumed and that of other runs is kept.

        A fingerprint covers the configuration, the variables and the user's modules that it reads,
        the means, the data and code of the user's classes, the seed, and the versions of this
        package and its libraries. It does not cover the number of workers.
        """
        self.run = _short_digest(self.command, [work.fingerprint for work in works], settings)
        own = self.checkpoints
        unfinished = sorted(own.parent.glob("*-" + "?" * _DIGITS))
        if own in unfinished and not self.resume:
            message = f"resuming the unfinished run in {own}. To start afresh, delete that folder"
            warnings.warn(message, stacklevel=3)
        if others := ", ".join(str(path) for path in unfinished if path != own):
            if self.resume and own not in unfinished:
                raise ValueError(
                    f"cannot resume from {others}: the command, its configuration, its options or "
                    "the package have changed since. Restore them, or leave out --resume to start "
                    "a new run beside it"
                )
            message = f"another run's unfinished work stays in {others}. Its own command resumes it"
            warnings.warn(message, stacklevel=3)

    def play(self, plan: Plan, name: str) -> Results:
        """Play a plan, keeping its finished chunks under a name that is unique in this run."""
        # A name may be a user's text, which is not safe to use as a path.
        checkpoint = Checkpoint(self.checkpoints / _short_digest(name))
        return run_plan(plan, self.progress and name, checkpoint)

    def write_table(self, name: str, table: pd.DataFrame) -> Path:
        safe = table.map(spreadsheet_safe).rename(columns=lambda c: str(spreadsheet_safe(c)))
        return write_atomically(self.folder / name, safe.to_csv(index=False))


def figure_files(*stems: str) -> list[str]:
    return [f"{stem}.{suffix}" for stem in stems for suffix in ("png", "pdf")]


@contextlib.contextmanager
def workspace(
    out: Location, output: Output, resume: bool = False, progress: bool = False
) -> Iterator[Workspace]:
    """The run's own checkpoints are removed once all its files are in place."""
    with locked_folder(out, output) as folder:
        space = Workspace(folder.drafts, resume, progress, folder.path, output.command)
        yield space
        folder.publish(space.run)
        shutil.rmtree(space.checkpoints, ignore_errors=True)
        with contextlib.suppress(OSError):  # unless it holds more
            space.checkpoints.parent.rmdir()
