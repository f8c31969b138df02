"""A job is one policy on one environment. A chunk is some of its repetitions, played."""

import enum
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, cast

from ..host.classes import MAB
from ..host.protocols import Policy, Team
from ..host.reseeding import SentToWorkers
from ..kernels.streams import Streams
from ..policies.core.base import KernelPolicy
from ..results.results import Failure
from ..utils.arrays import Floats, Integers


class Route(enum.Enum):
    COMPILED = "the compiled loop"
    PYTHON = "stepped in Python"
    HOST = "the host's single-player loop"
    TEAM = "the host's multi-player loop"


@dataclass(frozen=True, eq=False)
class Job(SentToWorkers):
    environment: MAB
    policy: Policy | Team
    label: str
    route: Route
    horizon: int
    streams: Streams
    times: Integers
    #: Further arguments of the host's `delayed_play`.
    options: dict[str, Any] = field(default_factory=dict)
    #: Whether chunks keep every choice and reward, as the host's Evaluator needs.
    traced: bool = False

    @property
    def kernel_policy(self) -> KernelPolicy:
        """The policy of a compiled job."""
        return cast(KernelPolicy, self.policy)


@dataclass
class Chunk:
    #: (repetitions, times)
    regret: Floats
    #: (arms,), summed over the repetitions
    pulls: Integers
    clipped: bool = False
    #: If the job is traced: each repetition's choices, rewards and number of restarts.
    traces: Sequence[tuple[Integers, Floats, int]] = ()
    seconds: float = 0.0


class PolicyError(RuntimeError):
    """A policy failed in the middle of a game."""

    def __init__(self, failure: Failure) -> None:
        super().__init__(failure)
        self.failure = failure

    @classmethod
    def at(
        cls, job: Job, repetition: int, step: int | None, cause: str | Exception
    ) -> "PolicyError":
        message = cause if isinstance(cause, str) else f"{type(cause).__name__}: {cause}"
        return cls(Failure(job.streams.environment, job.label, repetition, step, message))
