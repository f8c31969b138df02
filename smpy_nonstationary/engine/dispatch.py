"""Hands chunks to joblib: threads for compiled work, processes for Python, or a user's backend."""

import contextlib
import warnings
from collections.abc import Callable, Generator, Iterator, Sequence

import joblib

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
    """Each chunk with its job's place in `work`. A job's chunks come in order."""
    cancellation = Cancellation()

    def tasks(groups: list[tuple[Jobs, range]]) -> Iterator[object]:
        # With many jobs each may be one chunk; with few, they are split among the workers.
        workers = joblib.effective_n_jobs(n_jobs)
        shares = -(-2 * workers // len(groups)) if workers > 1 else 1
        for jobs, repetitions in groups:
            size = chunk_size(jobs, len(repetitions), shares)
            for first in range(0, len(repetitions), size):
                if wanted := {number: job for number, job in jobs.items() if is_wanted(number)}:
                    part = repetitions[first : first + size]
                    yield joblib.delayed(play_chunk)(wanted, part, cancellation)

    for compiled, kind in ((True, "threads"), (False, "processes")):
        if not (groups := _grouped(work, compiled)):
            continue
        parallel = joblib.Parallel(
            n_jobs, prefer=kind, return_as="generator", batch_size=1, max_nbytes=None
        )
        with _cancelling(parallel(tasks(groups)), cancellation) as finished:
            for outcomes in finished:
                yield from outcomes


@contextlib.contextmanager
def _cancelling(chunks: Generator, cancellation: Cancellation) -> Iterator[Generator]:
    try:
        yield chunks
    except BaseException:
        cancellation.set()
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # joblib remarks on the chunks that we drop
            chunks.close()
        raise
