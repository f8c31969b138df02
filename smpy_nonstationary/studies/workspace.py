"""What every study shares: an output folder, its checkpoints, and how the engine is run."""

import contextlib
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
from ..utils.files import Location, writable_folder, write_atomically
from ..utils.text import spreadsheet_safe

CHECKPOINTS = ".checkpoint"


@dataclass(frozen=True)
class Workspace:
    folder: Path
    resume: bool = False
    progress: bool = False

    def play(self, plan: Plan, name: str) -> Results:
        """Play a plan, keeping its finished chunks under a name that is unique in this folder."""
        checkpoint = Checkpoint(self.folder / CHECKPOINTS / name, self.resume)
        return run_plan(plan, self.progress and name, checkpoint)

    def commit_to(self, plans: list[Plan]) -> None:
        """Refuse at once to resume other work than these plans, not when their turn comes."""
        fingerprint = " ".join(plan.fingerprint for plan in plans)
        Checkpoint(self.folder / CHECKPOINTS / "all", self.resume).open(fingerprint, [])

    def write_table(self, name: str, table: pd.DataFrame) -> Path:
        safe = table.map(spreadsheet_safe).rename(columns=lambda c: str(spreadsheet_safe(c)))
        return write_atomically(self.folder / name, safe.to_csv(index=False))


@contextlib.contextmanager
def workspace(out: Location, resume: bool = False, progress: bool = False) -> Iterator[Workspace]:
    """The checkpoints are removed only once everything has been written."""
    folder = writable_folder(out)
    if not resume and (folder / CHECKPOINTS).exists():
        message = f"{folder} holds an unfinished run; without --resume, it starts again"
        warnings.warn(message, stacklevel=3)
        shutil.rmtree(folder / CHECKPOINTS)
    yield Workspace(folder, resume, progress)
    shutil.rmtree(folder / CHECKPOINTS, ignore_errors=True)
