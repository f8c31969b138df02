"""`simulate`: from a configuration to `Results`."""

import contextlib
import warnings
from collections.abc import Iterator

import numpy as np

from ..environments.base import ChangingMAB
from ..host.protocols import Configuration
from ..results.results import EnvironmentResults, Failure, Results
from ..utils.arrays import Floats
from ..utils.text import plain
from .checkpoint import Checkpoint
from .dispatch import Outcome, play_jobs
from .host_games import declares_means
from .job import Job
from .plan import Plan, make_plan
from .progress import progress_bar
from .provenance import versions
from .recorders import Recorder


class PolicyFailedWarning(UserWarning):
    """A policy raised an error. Its results are NaN, and those of the others are kept."""


def simulate(
    configuration: Configuration, *, engine: str = "fast", progress: bool = False
) -> Results:
    """Play every policy of a host-style configuration on every one of its environments.

    The results depend on the seed, and never on the number of workers or on the other policies
    in the list.

    Parameters
    ----------
    configuration : dict
        With `"horizon"`, `"environment"` (a list of problems) and `"policies"` (a list of
        `{"archtype": class, "params": {...}}`), and optionally `"repetitions"` (1), `"seed"` (0)
        and `"n_jobs"`.
    engine : {"fast", "stock"}
        The compiled loop, or the host's own.
    progress : bool
        Whether to show a bar once the run has lasted a second.

    Returns
    -------
    Results
        The regret of each policy on each environment.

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
    """The engine's one entry point. `progress` may be the title of the bar."""
    jobs = [job for row in plan.jobs for job in row]
    recorders = [Recorder(job, plan.repetitions, plan.keeps_curves) for job in jobs]
    if checkpoint:
        checkpoint.open(plan.fingerprint, recorders)
    work = [(j, range(t.done, plan.repetitions)) for j, t in zip(jobs, recorders, strict=True)]
    chunks = play_jobs(work, plan.n_jobs, lambda number: recorders[number].failure is None)
    bar = progress_bar(progress, len(jobs) * plan.repetitions, sum(t.done for t in recorders))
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
    return _gather(plan, recorders)


def _next_or_save(chunks: Iterator[Outcome], checkpoint: Checkpoint | None) -> Outcome | None:
    """Saves at the end and on Ctrl-C, but never a recorder that Ctrl-C caught half updated."""
    outcome = None
    try:
        outcome = next(chunks, None)
    finally:
        if checkpoint and outcome is None:
            checkpoint.save()
    return outcome


def _warn(jobs: list[Job], recorders: list[Recorder]) -> None:
    clipped = {
        job.label: job for job, recorder in zip(jobs, recorders, strict=True) if recorder.clipped
    }
    for job in clipped.values():
        job.kernel_policy.warn_of_clipping()
    for failure in {t.failure.policy: t.failure for t in recorders[::-1] if t.failure}.values():
        warnings.warn(str(failure), PolicyFailedWarning, stacklevel=4)


def _gather(plan: Plan, recorders: list[Recorder]) -> Results:
    shape = len(plan.jobs), len(plan.jobs[0])

    def stacked(values: list[Floats], among: list[Recorder]) -> Floats:
        array = np.array(values, dtype=float)
        array[[recorder.failure is not None for recorder in among]] = np.nan
        return array

    environments = []
    for number, row in enumerate(plan.jobs):
        own = recorders[number * shape[1] : (number + 1) * shape[1]]
        pulls = stacked([recorder.pulls / plan.repetitions for recorder in own], own)
        environments.append(_environment_results(row[0], pulls))
    runs = stacked([t.runs for t in recorders], recorders).reshape(*shape, plan.repetitions, -1)
    return Results(
        labels=[job.label for job in plan.jobs[0]],
        environments=environments,
        times=plan.times,
        mean_regret=stacked([t.regret.mean for t in recorders], recorders).reshape(*shape, -1),
        std_regret=stacked([t.regret.std() for t in recorders], recorders).reshape(*shape, -1),
        final_regret=runs[..., -1].copy(),
        seed=plan.seed,
        parameters=plan.parameters,
        versions=dict(versions()),
        fingerprint=plan.fingerprint,
        errors=[recorder.failure for recorder in recorders if recorder.failure],
        curves=runs if plan.keeps_curves else None,
    )


def _environment_results(job: Job, pulls: Floats) -> EnvironmentResults:
    env, columns = job.environment, job.times - 1
    if isinstance(env, ChangingMAB):
        oracle_pulls = env.oracle_pulls(job.horizon)
        means = env.means_at(columns)
        return EnvironmentResults(env.name, env.arm_names, env.rested, means, pulls, oracle_pulls)
    means = np.repeat(np.asarray(env.means, dtype=float)[:, None], len(columns), axis=1)
    if declares_means(env):
        means = np.asarray(env.get_allMeans(horizon=job.horizon), dtype=float)[:, columns]
    if env.isChangingAtEachRepetition or any(
        map(job.options.get, ("random_shuffle", "random_invert"))
    ):
        means[:] = np.nan
    name = " ".join(plain(env.reprarms(latex=False)).split())
    return EnvironmentResults(name, [f"arm {k}" for k in range(env.nbArms)], False, means, pulls)
