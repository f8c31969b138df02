"""Plays a repetition in the host's own loop."""

import traceback

import numpy as np

from ..host.games import ChoiceError, MovingMeanError
from ..kernels.accumulators import Regret
from .job import Chunk, Job, PolicyError
from .scoring import add_restarts


def play_through_host(job: Job, repetition: int) -> Chunk:
    try:
        result, (oracle, collected, is_best), restart_steps = job.play(repetition)
    except ChoiceError as error:
        raise PolicyError.at(job, repetition, error.step, "it chose a negative arm") from error
    except MovingMeanError:
        raise
    except Exception as error:
        raise PolicyError.at(job, repetition, _step_of(error), error) from error
    chunk = Chunk(Regret(1, job.times).add(oracle[:, None], collected[:, None]))
    chunk.each = {name: getattr(result, name)[None] for name in job.record if name != "curves"}
    chunk.sums = {
        "pulls": np.bincount(result.choices.ravel(), minlength=job.environment.nbArms),
        "best": np.add.reduceat(np.atleast_2d(is_best).mean(axis=0), np.r_[0, job.times[:-1]]),
        "seconds": result.running_time,
    }
    add_restarts(chunk, [restart_steps], [job.instance(repetition)], job.horizon)
    return chunk


def _step_of(error: Exception) -> int | None:
    frames = (frame for frame, _ in traceback.walk_tb(error.__traceback__))
    return next((f.f_locals.get("t") for f in frames if f.f_code.co_name == "delayed_play"), None)
