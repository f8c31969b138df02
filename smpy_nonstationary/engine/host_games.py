"""Plays a repetition in the host's own loop, and scores its choices."""

import copy
import traceback
from typing import Any, Self

import numpy as np

from ..environments.base import ChangingMAB
from ..host.classes import MAB
from ..host.repetition import Game
from ..host.teams import oracle_and_collected
from ..kernels.accumulators import Regret
from ..utils.arrays import Floats
from .job import Chunk, Job, PolicyError, Route


def declares_means(environment: MAB) -> bool:
    """Whether it has its own table of means over time, as the host's piecewise problems do."""
    return type(environment).get_allMeans is not MAB.get_allMeans


class _Watched:
    """One of the host's environments, noting the means in force whenever its arms are replaced.

    The host draws new arms for each repetition, or shuffles them, on a copy that it then drops.
    """

    def __init__(self, environment: MAB) -> None:
        self._environment = copy.deepcopy(environment)
        self._changes: list[tuple[int, Any]] = []

    def __getattr__(self, name: str) -> Any:
        return getattr(self._environment, name)

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self

    def draw(self, armId: int, t: int) -> Any:
        if not self._changes or self._changes[-1][1] is not self._environment.arms:
            self._changes.append((t, self._environment.arms))
        return self._environment.draw(armId, t)

    def means_in_force(self, horizon: int) -> Floats:
        if declares_means(self._environment):
            return np.asarray(self._environment.get_allMeans(horizon=horizon))
        changes = self._changes or [(0, self._environment.arms)]
        levels = np.array([[arm.mean for arm in arms] for _, arms in changes], dtype=float)
        return np.repeat(levels.T, np.diff([t for t, _ in changes], append=horizon), axis=1)


def play_through_host(job: Job, repetition: int) -> Chunk:
    ours, horizon = isinstance(job.environment, ChangingMAB), job.horizon
    environment = job.environment if ours else _Watched(job.environment)
    evaluator = "EvaluatorMultiPlayers" if job.route is Route.TEAM else "Evaluator"
    game = Game(evaluator, environment, job.policy, horizon, job.streams, job.options, True)
    try:
        choices = game.play(repetition).choices
    except Exception as error:
        raise PolicyError.at(job, repetition, _step_of(error), error) from error
    if choices.min() < 0:  # the host would count these from the last arm
        step = int(np.nonzero(choices < 0)[-1].min())
        raise PolicyError.at(job, repetition, step, "it chose a negative arm")
    if ours and job.route is Route.HOST:
        oracle, collected = environment.oracle_means(horizon), environment.collected_means(choices)
    else:
        means = environment.get_allMeans(horizon) if ours else environment.means_in_force(horizon)
        model = job.options.get("collisionModel")
        oracle, collected = oracle_and_collected(means, np.atleast_2d(choices), model)
    pulls = np.bincount(choices.ravel(), minlength=environment.nbArms)
    return Chunk(Regret(1, job.times).add(oracle, collected[:, None]).T, pulls)


def _step_of(error: Exception) -> int | None:
    frames = (frame for frame, _ in traceback.walk_tb(error.__traceback__))
    return next((f.f_locals.get("t") for f in frames if f.f_code.co_name == "delayed_play"), None)
