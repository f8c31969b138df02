"""Hands out chunks: threads for compiled work, processes for Python, or a user's backend.

Work that cannot be sent to a worker is played in this process, with a warning. The usual causes are
a lock or an open file, a function under `functools.cache`, a user's module that is imported inside
a function, and a worker with another version of this package.
"""

import contextlib
import functools
import itertools
from collections.abc import Callable, Generator, Iterator, Sequence

import joblib

from ..utils.workers import interruptibly, spread
from .chunks import Cancellation, Jobs, Outcome, chunk_size, play_chunk
from .job import Job, Route


def _grouped(work: Sequence[tuple[Job, range]], compiled: bool) -> list[tuple[Jobs, range]]:
    """Compiled jobs on one random problem are played together, and any other by itself."""
    groups: dict[object, tuple[Jobs, range]] = {}
    for number, (job, repetitions) in enumerate(work):
        if repetitions and (job.route is Route.COMPILED) == compiled:
            key = (job.streams, repetitions) if compiled and job.is_random else number
            groups.setdefault(key, ({}, repetitions))[0][number] = job
    return list(groups.values())


def play_jobs(
    work: Sequence[tuple[Job, range]],
    n_jobs: int | None,
    is_wanted: Callable[[int], bool] = lambda number: True,
) -> Generator[Outcome, None, None]:
    """Yield each chunk with its job's index in `work`. A job's chunks come in order."""
    cancellation = Cancellation()

    def calls(
        groups: list[tuple[Jobs, range]], compiled: bool
    ) -> Iterator[Callable[[], list[Outcome]]]:
        workers = joblib.effective_n_jobs(n_jobs)
        play = functools.partial(interruptibly, play_chunk) if compiled else play_chunk
        for begun, (jobs, repetitions) in enumerate(groups):
            # A job may be one chunk while many remain. The last are split, so that no worker idles.
            shares = 1 if len(groups) - begun >= 2 * workers else workers
            size = chunk_size(jobs, len(repetitions), shares)
            for first in range(0, len(repetitions), size):
                if wanted := {number: job for number, job in jobs.items() if is_wanted(number)}:
                    part = repetitions[first : first + size]
                    yield functools.partial(play, wanted, part, cancellation)

    try:
        for compiled, kind in ((True, "threads"), (False, "processes")):
            if groups := _grouped(work, compiled):
                chunks = spread(calls(groups, compiled), n_jobs, prefer=kind, batch_size=1)
                with contextlib.closing(chunks):
                    yield from itertools.chain.from_iterable(chunks)
    finally:
        cancellation.set()
