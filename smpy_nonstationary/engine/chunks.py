"""Plays some repetitions of some jobs, a block of steps at a time, so that memory stays bounded."""

import itertools
import math
import threading
from collections.abc import Iterator
from typing import Any

import numpy as np

from ..environments.base import ChangingMAB
from ..host.modules import is_the_hosts
from ..host.repetition import quiet
from ..policies.core.base import KernelPolicy
from ..policies.core.state import State
from ..results.results import Failure
from .blocks import Blocks, kind_of
from .host_games import play_through_host
from .job import Chunk, Job, PolicyError, Route, is_compiled
from .late_rewards import calendar_bytes
from .scoring import Scorer
from .steppers import CompiledStepper, PythonStepper, layout_of, starting_state

_CHUNK_BYTES = 2**26
_CACHE_BYTES = 2**20  # if the states fit in this, they stay in the cache from block to block
_RANDOM_LANES = 20

#: A job's number, and the result of some of its repetitions.
Outcome = tuple[int, Chunk | Failure]
#: Jobs on one environment, by their numbers. Only compiled ones are played together.
Jobs = dict[int, Job]


class Cancellation(threading.Event):
    """Stops a thread between blocks. A process gets a copy, and is stopped by joblib instead."""

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return Cancellation, ()


def chunk_size(jobs: Jobs, repetitions: int, shares: int) -> int:
    """Repetitions in a chunk. No result depends on it; only speed and memory do."""
    job = next(iter(jobs.values()))
    if job.route is Route.COMPILED:
        work = job.horizon * max(1, job.environment.nbArms // 4)
        kept = 12 * job.horizon if {"choices", "rewards"} & set(job.record) else 0
        if feedback := job.instance(0)._late_feedback:
            kept += calendar_bytes(min(feedback._longest_wait, job.horizon))
        footprint = sum(starting_state(j.policy, j.horizon).nbytes + kept for j in jobs.values())
        # At least 50 lanes, so that they share the cost of computing each block of means.
        # With late rewards there are only 50, as allocating more calendars costs page faults.
        most = min(2**21 // work, _CACHE_BYTES // footprint, 400)
        size = 50 if feedback else max(most, 50)
        if job.is_random:
            size = _RANDOM_LANES
            footprint += 16 * job.horizon * job.environment.nbArms * job.environment.rested
            footprint += job.instance(0)._nbytes if job.environment._feature_kind else 0
        size = min(size, _CHUNK_BYTES // footprint)
    else:
        size = 2**14 // job.horizon
    rounds = math.ceil(repetitions / (shares * max(size, 1)))  # equal, so that no worker idles
    return math.ceil(repetitions / (shares * rounds))


def play_chunk(jobs: Jobs, repetitions: range, cancellation: Cancellation) -> list[Outcome]:
    """The outcomes of each job come in the order of their repetitions."""
    number, job = next(iter(jobs.items()))
    if job.route is Route.COMPILED:
        return list(_play_compiled(jobs, repetitions, cancellation))
    outcomes: list[Outcome] = []
    for repetition in repetitions:
        outcomes.append((number, _play_one(job, repetition, cancellation)))
        if isinstance(outcomes[-1][1], Failure):
            break
    return outcomes


def _blocks_of(job: Job, instances: list[ChangingMAB], repetitions: range) -> Blocks:
    return Blocks(instances, job.streams, repetitions, job.horizon)


@np.errstate(divide="ignore", invalid="ignore")  # the host's indexes divide by counts of 0
def _play_one(job: Job, repetition: int, cancellation: Cancellation) -> Chunk | Failure:
    try:
        if job.route is Route.HOST:
            return play_through_host(job, repetition)
        blocks = _blocks_of(job, [job.instance(repetition)], range(repetition, repetition + 1))
        with job.seeded_for(repetition), quiet(is_the_hosts(job.policy)):
            scorer = Scorer(job, blocks, PythonStepper(job, repetition, blocks))
            return _play_blocks(blocks, {0: scorer}, cancellation)[0]
    except PolicyError as error:
        return error.failure


def _play_compiled(jobs: Jobs, repetitions: range, cancellation: Cancellation) -> Iterator[Outcome]:
    """The jobs share the means and the noise, as computing those may cost more than playing."""
    first = next(iter(jobs.values()))
    instances = [first.instance(r) for r in (repetitions if first.is_random else repetitions[:1])]
    starts = {number: _starts(job, instances, repetitions) for number, job in jobs.items()}
    yield from ((number, s) for number, s in starts.items() if isinstance(s, Failure))
    ready = {number: own for number, own in starts.items() if not isinstance(own, Failure)}

    def kind(lane: int) -> list[tuple[object, ...]]:
        layouts = (layout_of(*own[lane]) for own in ready.values() if len(own) > 1)
        return [kind_of(instances[lane]), *layouts]

    for _, alike in itertools.groupby(range(len(instances)), kind):
        lanes = list(alike)
        part = slice(lanes[0], lanes[-1] + 1 if first.is_random else None)
        blocks, scorers = _blocks_of(first, instances[part], repetitions[part]), {}
        for number, own in ready.items():
            policies, states = zip(*(own[part] if len(own) > 1 else own), strict=True)
            stepper = CompiledStepper(jobs[number], repetitions[part], blocks, policies[0], states)
            scorers[number] = Scorer(jobs[number], blocks, stepper)
        yield from _play_blocks(blocks, scorers, cancellation).items()


def _starts(
    job: Job, instances: list[ChangingMAB], repetitions: range
) -> list[tuple[KernelPolicy, State]] | Failure:
    """The policy and its starting state: one for all the instances, or one for each."""
    starts: list[tuple[Any, State]] = []
    for repetition, instance in zip(
        repetitions, instances[: None if job.recipe else 1], strict=False
    ):
        try:
            policy = job.policy_for(instance, repetition)
            if type(policy) is not type(job.policy) and not is_compiled(policy):
                raise ValueError(f"{policy} cannot be compiled, unlike the first instance's policy")
            starts.append((policy, starting_state(policy, job.horizon)))
        except Exception as error:
            return PolicyError.at(job, repetition, 0, error).failure
    return starts


def _play_blocks(
    blocks: Blocks, scorers: dict[int, Scorer], cancellation: Cancellation
) -> dict[int, Chunk | Failure]:
    failures: dict[int, Chunk | Failure] = {}
    start = 0
    while start < blocks.horizon and len(failures) < len(scorers):
        block = blocks.next(start)
        for number in [number for number in scorers if number not in failures]:
            if cancellation.is_set():
                raise InterruptedError("the run was cancelled")
            try:
                scorers[number].play(block)
            except PolicyError as error:
                failures[number] = error.failure
        start += len(block.shocks)
        del block  # the next one then reuses its memory
    return {number: failures.get(number) or scorer.chunk() for number, scorer in scorers.items()}
