"""Adds up a job's chunks, in the order of their repetitions."""

import numpy as np

from ..kernels.accumulators import Moments
from ..results.results import Failure
from .job import Chunk, Job


class Recorder:
    def __init__(self, job: Job, repetitions: int, keep_curves: bool = False) -> None:
        self.regret = Moments(len(job.times))
        #: A row for each repetition: its final regret, or its whole curve if that is kept.
        self.runs = np.full((repetitions, len(job.times) if keep_curves else 1), np.nan)
        self.pulls = np.zeros(job.environment.nbArms, dtype=np.int64)
        self.clipped = False
        self.failure: Failure | None = None

    @property
    def done(self) -> int:
        return self.regret.count

    def add(self, chunk: Chunk) -> None:
        kept = chunk.regret[:, -self.runs.shape[1] :]
        self.runs[self.done : self.done + len(kept)] = kept
        self.regret.add(chunk.regret)
        self.pulls += chunk.pulls
        self.clipped |= chunk.clipped
