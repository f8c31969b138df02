"""What every study shares: an output folder, its checkpoints, and how the engine is run."""

import contextlib
import errno
import hashlib
import shutil
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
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


@dataclass(frozen=True)
class Workspace:
    #: Where a study writes. The files reach `destination` together, once it has ended well.
    folder: Path
    resume: bool = False
    progress: bool = False
    destination: Path | None = None
    command: str = ""

    @property
    def checkpoints(self) -> Path:
        return (self.destination or self.folder) / CHECKPOINTS

    def play(self, plan: Plan, name: str) -> Results:
        """Play a plan, keeping its finished chunks under a name that is unique in this folder."""
        # A name may be a user's text, which is no safe path.
        folder = hashlib.sha256(name.encode()).hexdigest()[:16]
        checkpoint = Checkpoint(self.checkpoints / f"{self.command}-{folder}", self.resume)
        return run_plan(plan, self.progress and name, checkpoint)

    def commit_to(self, plans: list[Plan]) -> None:
        """Refuse at once to resume other work than these plans, not when their turn comes."""
        fingerprint = " ".join(plan.fingerprint for plan in plans)
        Checkpoint(self.checkpoints / f"{self.command}-all", self.resume).open(fingerprint, [])

    def write_table(self, name: str, table: pd.DataFrame) -> Path:
        safe = table.map(spreadsheet_safe).rename(columns=lambda c: str(spreadsheet_safe(c)))
        return write_atomically(self.folder / name, safe.to_csv(index=False))


def figure_files(*stems: str) -> list[str]:
    return [f"{stem}.{suffix}" for stem in stems for suffix in ("png", "pdf")]


def _holds_only_checkpoints(folder: Path) -> bool:
    def is_checkpoint(path: Path) -> bool:
        return path.is_dir() and (
            (path / "manifest.json").exists()
            or all(file.suffix in (".npz", ".part") for file in path.iterdir())
        )

    return folder.is_dir() and all(map(is_checkpoint, folder.iterdir()))


@contextlib.contextmanager
def workspace(
    out: Location, output: Output, resume: bool = False, progress: bool = False
) -> Iterator[Workspace]:
    """For a study that saves checkpoints. They are removed once everything has been written."""
    with locked_folder(out, output) as folder:
        space = Workspace(folder.drafts, resume, progress, folder.path, output.command)
        if space.checkpoints.exists():
            if not _holds_only_checkpoints(space.checkpoints):
                message = f"will not overwrite {space.checkpoints}, which holds files of yours"
                raise FileExistsError(errno.EEXIST, f"{message}. Move it, or choose another folder")
            if not resume:
                message = f"{out} holds an unfinished run; without --resume, it starts again"
                warnings.warn(message, stacklevel=3)
                shutil.rmtree(space.checkpoints)
            elif any(not p.name.startswith(output.command) for p in space.checkpoints.iterdir()):
                raise ValueError(
                    f"cannot resume: {out} holds the unfinished run of another command. Give that "
                    "command with --resume, or choose another folder"
                )
        try:
            yield space
        except BaseException:
            folder.discard_drafts()  # the checkpoints hold the work
            raise
        folder.publish()
        shutil.rmtree(space.checkpoints, ignore_errors=True)


@contextlib.contextmanager
def workspace_without_checkpoints(out: Location, output: Output) -> Iterator[Workspace]:
    """For a study that cannot resume. It leaves an unfinished run's checkpoints alone."""
    with locked_folder(out, output) as folder:
        yield Workspace(folder.drafts, destination=folder.path)
        folder.publish()
