"""Turns a policy's moves into a chunk: its regret, and all else that is measured of a game."""

import bisect
from collections import Counter
from collections.abc import Sequence

import numpy as np

from ..environments.base import ChangingMAB
from ..environments.history import HistoryMAB
from ..environments.replay import InvalidMeanError
from ..host.classes import MAB
from ..host.regret import is_tied_with
from ..kernels.accumulators import Regret
from ..kernels.clock import running_seconds
from ..kernels.compiler import entry_point
from ..utils.arrays import Floats, Integers
from .blocks import Block, Blocks
from .job import Chunk, Job, PolicyError
from .steppers import CompiledStepper, PythonStepper


def change_points_of(instance: MAB, horizon: int) -> Sequence[int] | None:
    """The steps at which its means jump. None if they change in some other way."""
    if isinstance(instance, ChangingMAB):
        return instance._jumps(horizon)
    return [int(step) for step in getattr(instance, "changePoints", ()) if 0 < step < horizon]


def count_detections(restart_steps: Sequence[int], change_points: Sequence[int]) -> list[int]:
    """The changes detected, those missed, the false alarms and the sum of the delays, in one game.

    A change is detected by the first restart from then until the next change. Its delay is the
    number of steps played in between.

    >>> count_detections([40, 130, 150], [100, 200])
    [1, 1, 2, 30]
    """
    delays: dict[int, int] = {}
    for step in restart_steps:
        if change := bisect.bisect_right(change_points, step):
            delays.setdefault(change, step - change_points[change - 1])
    found = len(delays)
    return [found, len(change_points) - found, len(restart_steps) - found, sum(delays.values())]


def add_restarts(
    chunk: Chunk, restart_steps: Sequence[Sequence[int]], instances: Sequence[MAB], horizon: int
) -> None:
    """`instances` has one instance for all the repetitions, or one for each."""
    points = [change_points_of(instance, horizon) or () for instance in instances]
    points *= len(restart_steps) // len(points)
    # Most policies never restart, so their games are all alike.
    games = Counter(zip(map(tuple, restart_steps), map(tuple, points), strict=True))
    chunk.each["restarts"] = np.array(list(map(len, restart_steps)))
    chunk.sums["detections"] = np.dot([*games.values()], [count_detections(*g) for g in games])


def _count_best(best: Floats, collected: Floats, times: Integers, counts: Floats) -> None:
    """Count the choices of a best arm in each interval between recorded times."""
    column = 0
    for step in range(len(collected)):
        found = 0
        if best.shape[1] == 1:  # a separate loop, so that it vectorises
            for game in range(collected.shape[1]):
                found += int(is_tied_with(best[step, 0], collected[step, game]))
        else:
            for game in range(collected.shape[1]):
                found += int(is_tied_with(best[step, game], collected[step, game]))
        while times[column] <= step:
            column += 1
        counts[column] += found


class Scorer:
    """Plays each block with one stepper, and accumulates the regret and the other measures."""

    def __init__(self, job: Job, blocks: Blocks, stepper: CompiledStepper | PythonStepper) -> None:
        self._job, self._blocks, self._stepper = job, blocks, stepper
        self._regret = Regret(blocks.lanes, job.times)
        self._best, self._seconds = np.zeros(len(job.times)), 0.0
        self._referee = None
        if blocks.sources and isinstance(first := blocks.instances[0], HistoryMAB):
            self._referee = first._referee(blocks.sources, blocks.lanes, job.horizon)
        kinds = {"choices": np.int32, "rewards": np.float64}
        shape = blocks.lanes, job.horizon
        self._kept = {name: np.empty(shape, kinds[name]) for name in job.record if name in kinds}

    def play(self, block: Block) -> None:
        try:
            self._play(block)
        except InvalidMeanError as error:
            repetition = self._blocks.repetitions[error.game]
            raise PolicyError.at(self._job, repetition, int(error.state[1]), error) from error

    def _play(self, block: Block) -> None:
        started = running_seconds()
        moves = self._stepper.play(block)
        self._seconds += running_seconds() - started
        self._regret.add(block.oracle, moves.collected)
        stop = block.start + len(block.shocks)
        times = self._job.times - block.start
        if self._referee:
            columns = times.searchsorted(np.arange(len(block.shocks)), side="right")
            self._best += np.bincount(columns, self._referee(moves.choices), len(times))
        else:
            entry_point(_count_best)(block.oracle, moves.collected, times, self._best)
        if "choices" in self._kept:
            self._kept["choices"][:, block.start : stop] = moves.choices.T
        if "rewards" in self._kept:
            self._kept["rewards"][:, block.start : stop] = self._blocks.rewards(block, moves).T

    def chunk(self) -> Chunk:
        stepper = self._stepper
        chunk = Chunk(self._regret.curves, dict(self._kept))
        chunk.sums = {"pulls": stepper.pulls.sum(axis=0), "best": self._best}
        chunk.sums |= {"seconds": self._seconds, "clipped": stepper.clipped}
        add_restarts(chunk, stepper.restart_steps, self._blocks.instances, self._job.horizon)
        return chunk
