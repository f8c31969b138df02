"""`simulate`: from a configuration to `Results`."""

import contextlib
import warnings
from collections.abc import Iterable, Iterator
from typing import cast

import numpy as np

from ..host.protocols import Configuration
from ..policies.core.base import KernelPolicy
from ..results.results import Failure, Results
from .checkpoint import Checkpoint
from .chunks import Outcome
from .dispatch import play_jobs
from .gathering import gather
from .job import Job
from .plan import Plan, make_plan
from .progress import progress_bar
from .recorders import Recorder, allocate


class PolicyFailedWarning(UserWarning):
    """A policy raised an error. Its results are NaN, and those of the others are kept."""


def simulate(
    configuration: Configuration, *, engine: str = "fast", progress: bool = False
) -> Results:
    """Play every policy of a host-style configuration on every one of its environments.

    The results depend on the seed, and never on the number of workers or on the other policies
    in the list. If standard output lacks a letter such as τ, printed results spell it out.

    Parameters
    ----------
    configuration : dict
        With `"horizon"`, `"environment"` (a list, each a `RestlessMAB`, `RottingMAB`, `RisingMAB`,
        `StatefulMAB`, `LinearMAB`, `RandomMAB` or one of the host's) and `"policies"` (a list of
        `{"archtype": class, "params": {...}}`, each with a `"label"` if you like). A policy is told
        only its "params", so give it the horizon there. The optional keys are `"repetitions"` (1),
        `"seed"` (0), `"n_jobs"`, and `"record"`, a list of any of "curves", "choices" and "rewards"
        (none by default). The host's `"append_labels"` and `"change_labels"` apply, with a position
        written as `0` or `"0"`. For several players, give `"players"` or `"successive_players"` in
        place of `"policies"`, and optionally a `"collisionModel"`.
    engine : {"fast", "stock"}
        The compiled loop, or the host's own.
    progress : bool
        Whether to show a bar once the run has lasted a second.

    Returns
    -------
    Results
        Its `final_regret` has the shape (environments, policies, repetitions).

    Examples
    --------
    >>> import smpy_nonstationary as sn
    >>> env = sn.RestlessMAB(sn.sinusoidal_means(3, 5000), sn.BernoulliNoise())
    >>> policy = {"archtype": sn.SlidingWindowMOSS, "params": {"window": 203}}
    >>> results = simulate(
    ...     {"horizon": 5000, "repetitions": 100, "environment": [env], "policies": [policy]}
    ... )
    >>> results.final_regret.shape, round(float(results.final_regret.mean()), -1)
    ((1, 1, 100), 190.0)
    """
    return run_plan(make_plan(configuration, engine), progress)


def run_plan(
    plan: Plan, progress: bool | str = False, checkpoint: Checkpoint | None = None
) -> Results:
    """Play a plan's games. `progress` may be the title of the bar."""
    return _run(plan, progress, checkpoint, [])[0]


def run_in_stages(
    configuration: Configuration, repetitions: Iterable[int], progress: bool = False
) -> Iterator[Results]:
    """What `simulate` gives for each of these growing numbers. No game is played twice."""
    recorders: list[Recorder] = []
    for count in repetitions:
        plan = make_plan({**configuration, "repetitions": count})
        results, recorders = _run(plan, progress, None, recorders)
        yield results


def _run(
    plan: Plan, progress: bool | str, checkpoint: Checkpoint | None, earlier: list[Recorder]
) -> tuple[Results, list[Recorder]]:
    jobs = [job for row in plan.jobs for job in row]
    shape = len(plan.jobs), len(plan.jobs[0])
    games = allocate((*shape, plan.repetitions), jobs[0])
    recorders = [
        Recorder(job, {name: array[place] for name, array in games.items()})
        for job, place in zip(jobs, np.ndindex(shape), strict=True)
    ]
    for recorder, begun in zip(recorders, earlier, strict=False):
        if not begun.failure:
            recorder.restore(begun.saved())
    if checkpoint:
        checkpoint.open(plan.fingerprint, recorders)
    work = [(j, range(r.done, plan.repetitions)) for j, r in zip(jobs, recorders, strict=True)]
    chunks = play_jobs(work, plan.n_jobs, lambda number: recorders[number].failure is None)
    bar = progress_bar(progress, len(jobs) * plan.repetitions, sum(r.done for r in recorders))
    with bar, contextlib.closing(chunks):
        while outcome := _next_or_save(chunks, checkpoint):
            number, chunk = outcome
            recorder = recorders[number]
            if recorder.failure:
                continue
            if isinstance(chunk, Failure):
                recorder.failure = chunk
                bar.update(plan.repetitions - recorder.done)
                continue
            recorder.add(chunk)
            bar.update(len(chunk.regret))
            if checkpoint:
                checkpoint.note(number, recorder)
    _warn(jobs, recorders)
    return gather(plan, recorders, games), recorders


def _next_or_save(chunks: Iterator[Outcome], checkpoint: Checkpoint | None) -> Outcome | None:
    """Saves at the end and on Ctrl-C, but only between chunks, when no recorder is half updated."""
    outcome = None
    try:
        outcome = next(chunks, None)
    finally:
        if checkpoint and outcome is None:
            checkpoint.save()
    return outcome


def _warn(jobs: list[Job], recorders: list[Recorder]) -> None:
    played = list(zip(jobs, recorders, strict=True))
    for job, recorder in played:
        if not recorder.failure:
            job.warn_if_repeated(recorder.regret)
    for job in {job.label: job for job, own in played if own.sums["clipped"]}.values():
        cast(KernelPolicy, job.policy).warn_of_clipping()
    for failure in {r.failure.policy: r.failure for r in recorders[::-1] if r.failure}.values():
        warnings.warn(str(failure), PolicyFailedWarning, stacklevel=5)
