"""The feedback under which `compare` plays, and its test of the winner in batches."""

from dataclasses import dataclass

from ...environments.feedback import Batched, Delayed, Feedback
from ...tables.options import option
from ...utils.arguments import integer, refusal
from ...utils.arrays import Floats
from .problem import Problem

_BATCHES = (100, 1000)
_LEAST_BATCHES = 10  # in a game, for it to say anything about a policy


@dataclass(frozen=True)
class Lateness:
    """How late the rewards come, in the user's own decisions."""

    batch: int = 1
    delay: int = 0

    def __bool__(self) -> bool:
        return self.batch > 1 or self.delay > 0

    def __str__(self) -> str:
        return str(Batched(self.batch) if self.batch > 1 else Delayed(self.delay))

    def feedback(self, problem: Problem) -> Feedback | None:
        """In the steps of the game, each of which may stand for several trials."""
        batch, delay = (round(n * problem.steps_per_trial) for n in (self.batch, self.delay))
        if max(batch, delay) >= problem.horizon:
            name, most = (
                "batch" if batch > delay else "delay",
                problem.horizon / problem.steps_per_trial,
            )
            allowed = (
                f"below the {most:,.0f} decisions of the game, or no reward would come in time"
            )
            raise refusal(option(name), getattr(self, name), allowed)
        return Batched(batch) if batch > 1 else Delayed(delay) if delay else None


def lateness_of(batch: int | None, delay: int | None) -> Lateness:
    if batch is not None and delay is not None:
        raise ValueError(f"give {option('batch')} or {option('delay')}, not both")
    return Lateness(
        1 if batch is None else integer(option("batch"), batch),
        0 if delay is None else integer(option("delay"), delay, 0),
    )


def batches_to_try(problem: Problem) -> list[Lateness]:
    """Batches of 100 and 1,000 steps if the game has room for them, and else of a tenth of it."""
    most = problem.horizon // _LEAST_BATCHES
    sizes = [size for size in _BATCHES if size <= most] or [most] * (most > 1)
    return [Lateness(round(size / problem.steps_per_trial)) for size in sizes]


@dataclass(frozen=True)
class InBatches:
    """Mean regrets under each of some batches."""

    batches: list[Lateness]
    #: (batches, 2): of the recommended policy, and of the one that is made for late rewards.
    regrets: Floats
