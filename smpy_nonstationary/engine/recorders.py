"""Adds up the chunks of a plan's jobs, each in the order of its repetitions."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..kernels.accumulators import Moments
from ..results.results import Failure
from ..utils.ram import check_fits
from .job import Chunk, Job

#: Arrays by name, of floats or of integers.
Arrays = dict[str, NDArray[Any]]


def _shapes(record: tuple[str, ...], horizon: int, times: int) -> dict[str, tuple[int, ...]]:
    """What is kept of each game."""
    optional = {"curves": (times,), "choices": (horizon,), "rewards": (horizon,)}
    return {"final_regret": (), "restarts": (), **{name: optional[name] for name in record}}


def _type_of(name: str) -> np.dtype[Any]:
    return np.dtype(np.int32 if name == "choices" else np.float64)


def check_room(games: int, record: tuple[str, ...], horizon: int, times: int) -> None:
    shapes = _shapes(record, horizon, times)
    size = games * sum(math.prod(shape) * _type_of(name).itemsize for name, shape in shapes.items())
    recorded = f", with their {' and '.join(record)}," if record else ""
    way_out = "Use fewer repetitions" + (', or name less in "record"' if record else "")
    check_fits(2 * size, f"keeping and saving the results of {games:,} games{recorded}", way_out)


def allocate(shape: tuple[int, ...], job: Job) -> Arrays:
    """Room for all the games of a run. `shape` is (environments, policies, repetitions)."""
    shapes = _shapes(job.record, job.horizon, len(job.times))
    return {name: np.empty((*shape, *own), _type_of(name)) for name, own in shapes.items()}


class Recorder:
    """Adds up one job's chunks. It fills `games`, its part of the arrays that `allocate` made."""

    def __init__(self, job: Job, games: Arrays) -> None:
        self.regret, self.games = Moments(len(job.times)), games
        sizes = {"pulls": job.environment.nbArms, "best": len(job.times), "detections": 4}
        self.sums = {name: np.zeros(size) for name, size in sizes.items()}
        self.sums |= {"seconds": np.zeros(()), "clipped": np.zeros(())}
        self.failure: Failure | None = None

    @property
    def done(self) -> int:
        return self.regret.count

    def add(self, chunk: Chunk) -> None:
        rows = {"final_regret": chunk.regret[:, -1], "curves": chunk.regret, **chunk.each}
        for name, array in self.games.items():
            array[self.done : self.done + len(chunk.regret)] = rows[name]
        for name, value in chunk.sums.items():
            self.sums[name] += value
        self.regret.add(chunk.regret)

    def blank_out(self) -> None:
        """Set all of a failed job's numbers to NaN, and its choices to -1."""
        moments = self.regret.mean, self.regret.squares
        for array in (*self.games.values(), *self.sums.values(), *moments):
            array[...] = np.nan if array.dtype == float else -1

    def saved(self) -> Arrays:
        played = {name: array[: self.done] for name, array in self.games.items()}
        return {**played, **self.sums, "mean": self.regret.mean, "squares": self.regret.squares}

    def restore(self, saved: Mapping[str, NDArray[Any]]) -> None:
        self.regret.count = len(saved["final_regret"])
        for name, array in self.saved().items():
            array[...] = saved[name]
