"""A job is one policy on one environment. A chunk holds the results of some of its games."""

import enum
from dataclasses import dataclass, field
from typing import Any, Self, TypeGuard

from ..host.classes import MAB
from ..host.games import Game
from ..host.protocols import Policy, Team
from ..host.reward_check import draws_its_own_rewards
from ..policies.core.base import KernelPolicy
from ..results.results import Failure
from ..utils.arrays import Floats, Integers

#: What `"record"` may name.
RECORDS = ("curves", "choices", "rewards")


class Route(enum.Enum):
    COMPILED = "the compiled loop"
    PYTHON = "stepped in Python"
    HOST = "the host's loop"


def is_compiled(policy: object) -> TypeGuard[KernelPolicy]:
    return isinstance(policy, KernelPolicy) and not policy.overrides()


def route_of(policy: Policy | Team, environment: MAB) -> Route:
    if isinstance(policy, list) or draws_its_own_rewards(environment):
        return Route.HOST
    if not is_compiled(policy):
        return Route.PYTHON
    is_replaced = environment._has_absences and policy.overrides("choiceFromSubSet")
    return Route.PYTHON if is_replaced else Route.COMPILED


@dataclass(frozen=True, eq=False, kw_only=True)
class Job(Game):
    """A game, how it is played, and what is kept of it."""

    route: Route
    #: The regret is recorded after these numbers of steps.
    times: Integers
    record: tuple[str, ...] = ()

    @classmethod
    def of(cls, game: Game, **more: Any) -> Self:
        given = {name: getattr(game, name) for name in Game.__dataclass_fields__}
        return cls(**given | more)


@dataclass
class Chunk:
    #: (repetitions, times)
    regret: Floats
    #: A row for each repetition: `restarts`, and `choices` and `rewards` if they are recorded.
    each: dict[str, Floats | Integers] = field(default_factory=dict)
    #: Summed over the repetitions: `pulls` of each arm, `best` choices between recorded steps,
    #: `detections`, `seconds`, and `clipped`, which is 0 unless a reward was clipped.
    sums: dict[str, Floats | Integers | float] = field(default_factory=dict)


class PolicyError(RuntimeError):
    """A policy failed in the middle of a game."""

    def __init__(self, failure: Failure) -> None:
        super().__init__(failure)
        self.failure = failure

    @classmethod
    def at(cls, job: Job, repetition: int, step: int | None, cause: str | Exception) -> Self:
        message = cause if isinstance(cause, str) else f"{type(cause).__name__}: {cause}"
        return cls(Failure(job.streams.environment, job.label, repetition, step, message))
