"""Builds a plan's `Results` from its finished recorders."""

import numpy as np

from ..environments.base import ChangingMAB
from ..host.regret import declares_means
from ..results.results import EnvironmentResults, Results
from ..utils.arrays import Floats
from ..utils.text import plain
from .job import Job
from .plan import Plan
from .provenance import versions
from .recorders import Arrays, Recorder
from .scoring import change_points_of


def gather(plan: Plan, recorders: list[Recorder], games: Arrays) -> Results:
    shape = len(plan.jobs), len(plan.jobs[0])
    for recorder in recorders:
        if recorder.failure:
            recorder.blank_out()

    def arranged(values: list[Floats]) -> Floats:
        return np.reshape(values, (*shape, *values[0].shape))

    def a_game(name: str) -> Floats:
        return arranged([recorder.sums[name] / plan.repetitions for recorder in recorders])

    environments, detections = [], a_game("detections")
    for number, (job, *_) in enumerate(plan.jobs):
        own = recorders[number * shape[1] : (number + 1) * shape[1]]
        pulls = np.array([recorder.sums["pulls"] / plan.repetitions for recorder in own])
        environments.append(_described(job, pulls, plan.digests[number]))
        instances = job.environment._instances() if job.is_random else [job.environment]
        points = [change_points_of(instance, job.horizon) for instance in instances]
        if None in points or not any(points):
            detections[number] = np.nan
    return Results(
        labels=[job.label for job in plan.jobs[0]],
        environments=environments,
        times=plan.times,
        mean_regret=arranged([recorder.regret.mean for recorder in recorders]),
        std_regret=arranged([recorder.regret.std() for recorder in recorders]),
        seed=plan.seed,
        parameters=plan.parameters,
        versions=dict(versions()),
        fingerprint=plan.fingerprint,
        errors=[recorder.failure for recorder in recorders if recorder.failure],
        best_arm_frequency=a_game("best") / np.diff(plan.times, prepend=0),
        seconds=a_game("seconds"),
        detection_counts=detections,
        **games,
    )


def _described(job: Job, pulls: Floats, digest: str) -> EnvironmentResults:
    env, columns, oracle_pulls = job.environment, job.times - 1, None
    means = np.full((env.nbArms, len(columns)), np.nan)
    is_shuffled = job.options.get("random_shuffle") or job.options.get("random_invert")
    if job.is_random or isinstance(env, ChangingMAB):
        name, arm_names, rested = env.name, env.arm_names, env.rested
        if rested:
            instances = env._instances() if job.is_random else [env]
            oracle_pulls = np.mean([one.oracle_pulls(job.horizon) for one in instances], axis=0)
        means = means if job.is_random else env._means_on_offer(columns)
    else:
        name = " ".join(plain(env.reprarms(latex=False)).split())
        arm_names, rested = [f"arm {arm}" for arm in range(env.nbArms)], False
        if not (env.isChangingAtEachRepetition or is_shuffled):
            table = env.get_allMeans(horizon=job.horizon) if declares_means(env) else None
            means[:] = np.c_[env.means] if table is None else np.asarray(table)[:, columns]
    points = [] if job.is_random else list(change_points_of(env, job.horizon) or ())
    against = getattr(env, "_regret_against", None)
    return EnvironmentResults(
        name, arm_names, rested, means, pulls, oracle_pulls, points, digest, against
    )
