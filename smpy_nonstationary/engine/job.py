"""A job is one policy on one environment. A chunk is some of its repetitions, played."""

import enum
from dataclasses import dataclass, field
from typing import Any

from ..host.reseeding import SentToWorkers
from ..kernels.streams import Streams
from ..results.results import Failure
from ..utils.arrays import Floats, Integers


class Route(enum.Enum):
    COMPILED = "the compiled loop"
    PYTHON = "stepped in Python"
    HOST = "the host's single-player loop"
    TEAM = "the host's multi-player loop"


@dataclass(frozen=True, eq=False)
class Job(SentToWorkers):
    environment: Any
    policy: Any  # or the players of a team
    label: str
    route: Route
    horizon: int
    streams: Streams
    times: Integers
    #: Further arguments of the host's `delayed_play`.
    options: dict[str, Any] = field(default_factory=dict)
    #: Whether chunks keep every choice and reward, as the host's Evaluator needs.
    traced: bool = False


@dataclass
class Chunk:
    #: (repetitions, times)
    regret: Floats
    #: (arms,), summed over the repetitions
    pulls: Integers
    clipped: bool = False
    #: (repetitions, horizon), if the job is traced
    choices: Any = None
    rewards: Any = None
    #: (repetitions,): the changes that the policy detected, if the job is traced
    restarts: Any = None
    seconds: float = 0.0


class PolicyError(RuntimeError):
    """A policy failed in the middle of a game."""

    def __init__(self, failure: Failure) -> None:
        super().__init__(failure)
        self.failure = failure

    @classmethod
    def at(cls, job: Job, repetition: int, step: int | None, cause: Any) -> "PolicyError":
        message = cause if isinstance(cause, str) else f"{type(cause).__name__}: {cause}"
        return cls(Failure(job.streams.environment, job.label, repetition, step, message))
