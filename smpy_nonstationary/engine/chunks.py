"""Plays some repetitions of a job, a block of steps at a time, so that memory stays bounded."""

import math
import threading
import time
from typing import Any

import numpy as np

from ..environments.noise import NoiseStreams, reward_of
from ..host.modules import is_the_hosts
from ..host.repetition import quiet
from ..host.reseeding import seeded_for
from ..kernels.accumulators import Regret
from ..kernels.streams import Role
from ..results.results import Failure
from .host_games import play_through_host
from .job import Chunk, Job, PolicyError, Route
from .steppers import Block, CompiledStepper, PythonStepper, starting_state

_BLOCK_STEPS = 2**16  # over all the repetitions of a chunk; larger arrays cost page faults
_BLOCK_MEANS = 2**20
_BLOCK_SECONDS = 0.2
_CHUNK_BYTES = 2**26


class Cancellation(threading.Event):
    """Stops a thread between blocks. A process gets a copy, and is stopped by joblib instead."""

    def __reduce__(self) -> tuple[Any, ...]:
        return Cancellation, ()


def chunk_size(job: Job, repetitions: int, shares: int) -> int:
    """Repetitions in a chunk. No result depends on it; only speed and memory do."""
    if job.route is Route.COMPILED:
        work = job.horizon * max(1, job.environment.nbArms // 4)
        footprint = starting_state(job).nbytes + (12 * job.horizon if job.traced else 0)
        # At least 50 lanes, so that they share the cost of computing each block of means.
        size = min(max(2**21 // work, 50), 400, _CHUNK_BYTES // footprint)
    else:
        size = 2**14 // job.horizon
    rounds = math.ceil(repetitions / (shares * max(size, 1)))  # equal ones, so that none idles
    return math.ceil(repetitions / (shares * rounds))


def play_chunk(job: Job, repetitions: range, cancellation: Cancellation) -> Chunk | Failure:
    started = time.perf_counter()
    try:
        if job.route is Route.COMPILED:
            chunk = _play_blocks(job, repetitions, CompiledStepper(job, repetitions), cancellation)
        else:
            games = [_play_one(job, repetition, cancellation) for repetition in repetitions]
            pulls = np.sum([game.pulls for game in games], axis=0)
            chunk = Chunk(np.vstack([game.regret for game in games]), pulls)
    except PolicyError as error:
        return error.failure
    chunk.seconds = time.perf_counter() - started
    return chunk


def _play_one(job: Job, repetition: int, cancellation: Cancellation) -> Chunk:
    if job.route is not Route.PYTHON:
        return play_through_host(job, repetition)
    with seeded_for(job.policy, job.streams, repetition), quiet(is_the_hosts(job.policy)):
        stepper = PythonStepper(job, repetition)
        return _play_blocks(job, range(repetition, repetition + 1), stepper, cancellation)


def _play_blocks(
    job: Job,
    repetitions: range,
    stepper: CompiledStepper | PythonStepper,
    cancellation: Cancellation,
) -> Chunk:
    environment, lanes = job.environment, len(repetitions)
    noise = NoiseStreams(environment.noise, job.streams.keys(Role.NOISE, repetitions))
    length = max(1, min(_BLOCK_STEPS // max(lanes, 16), _BLOCK_MEANS // environment.nbArms))
    pulls = np.zeros((lanes, environment.nbArms), dtype=np.int64)
    regret, trace, start = Regret(lanes, job.times), [], 0
    while start < job.horizon:
        if cancellation.is_set():
            raise InterruptedError("the run was cancelled")
        stop, began = min(start + length, job.horizon), time.perf_counter()
        shocks = noise.next(stop - start)
        choices, collected = np.empty(shocks.shape, dtype=np.uint32), np.empty(shocks.shape)
        means, oracle = environment.block(start, stop)
        stepper.play(start, Block(means, shocks, pulls, choices, collected))
        regret.add(oracle, collected)
        if job.traced:
            trace.append((choices, reward_of(collected, shocks, environment.noise.is_coin)))
        del shocks, choices, collected  # the next block then reuses their memory
        if start and time.perf_counter() - began > _BLOCK_SECONDS:  # the first may compile
            length = max(1, length // 2)  # Ctrl-C is heard only between blocks
        start = stop
    chunk = Chunk(regret.curves.T, pulls.sum(axis=0), stepper.clipped)
    if job.traced and isinstance(stepper, CompiledStepper):
        all_choices, rewards = (np.vstack(parts).T.copy() for parts in zip(*trace, strict=True))
        chunk.traces = list(zip(all_choices, rewards, stepper.restarts, strict=True))
    return chunk
