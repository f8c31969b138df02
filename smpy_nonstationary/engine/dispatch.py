"""Hands chunks to joblib: threads for compiled work, processes for Python, or a user's backend."""

import contextlib
import warnings
from collections.abc import Callable, Generator, Iterator, Sequence

import joblib

from ..results.results import Failure
from .chunks import Cancellation, chunk_size, play_chunk
from .job import Chunk, Job, Route

#: A job's number, and what came of some of its repetitions.
Outcome = tuple[int, Chunk | Failure]


def _numbered(number: int, job: Job, repetitions: range, cancellation: Cancellation) -> Outcome:
    return number, play_chunk(job, repetitions, cancellation)


def play_jobs(
    work: Sequence[tuple[Job, range]],
    n_jobs: int | None,
    is_wanted: Callable[[int], bool] = lambda number: True,
) -> Generator[Outcome, None, None]:
    """Each chunk with its job's place in `work`. A job's chunks come in order."""
    cancellation = Cancellation()

    def tasks(numbers: list[int]) -> Iterator[object]:
        # With many jobs each may be one chunk; with few, they are split among the workers.
        workers = joblib.effective_n_jobs(n_jobs)
        shares = -(-2 * workers // len(numbers)) if workers > 1 else 1
        for number in numbers:
            job, repetitions = work[number]
            size = chunk_size(job, len(repetitions), shares)
            for first in range(0, len(repetitions), size):
                if is_wanted(number):
                    part = repetitions[first : first + size]
                    yield joblib.delayed(_numbered)(number, job, part, cancellation)

    for compiled, kind in ((True, "threads"), (False, "processes")):
        numbers = [
            number
            for number, (job, repetitions) in enumerate(work)
            if repetitions and (job.route is Route.COMPILED) == compiled
        ]
        if not numbers:
            continue
        parallel = joblib.Parallel(
            n_jobs, prefer=kind, return_as="generator", batch_size=1, max_nbytes=None
        )
        with _cancelling(parallel(tasks(numbers)), cancellation) as chunks:
            for chunk in chunks:  # noqa: UP028  (`yield from` would close it before we cancel)
                yield chunk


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
