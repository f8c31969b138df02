"""When a step's reward reaches the policy: after a delay, or at the end of its batch."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ..utils.arguments import MOST_STEPS, integer, number, refusal
from ..utils.arrays import Integers, Keys
from .noise import BernoulliNoise, NoiseStreams

_LARGEST_EXPONENTIAL = 53 * math.log(2)  # the largest draw that 53 random bits can give
_STEPS_AT_ONCE = 2**12


@dataclass(frozen=True)
class Delayed:
    """Feedback in which step t's reward is given after the choice of step t + `steps`.

    Give it as the `feedback` of a restless, linear, rotting, rising or stateful environment. Regret
    is counted when a choice is made. Rewards that have not arrived by the horizon are never given.

    Parameters
    ----------
    steps : int
        The delay, counted in choices. With 0, feedback is instant.
    geometric : bool, default False
        Draw each step's delay from the geometric law on 0, 1, 2, … whose mean is `steps`, which
        then need not be whole. Rewards overtake each other; those due at the same step are given
        oldest first. Every policy meets the same delays in a repetition.

    Examples
    --------
    >>> import smpy_nonstationary as sn
    >>> feedback = sn.Delayed(100, geometric=True)
    >>> sn.RestlessMAB(sn.sinusoidal_means(3, 5000), sn.BernoulliNoise(), feedback=feedback).name
    'Restless arms, BernoulliNoise(), delayed by 100 steps on average'
    """

    steps: float
    geometric: bool = False

    def __post_init__(self) -> None:
        if not isinstance(self.geometric, bool | np.bool_):
            raise refusal("geometric", self.geometric, "True or False")
        steps = number("steps", self.steps, at_least=0, at_most=MOST_STEPS)
        if not self.geometric or steps.is_integer():
            steps = integer("steps", self.steps, 0)
        vars(self).update(steps=steps, geometric=bool(self.geometric))

    @property
    def _scale(self) -> float:
        """If E is exponential, ⌊scale × E⌋ is geometric with the mean `steps`."""
        return 1 / math.log1p(1 / self.steps)

    @property
    def _longest_wait(self) -> int:
        if self.geometric and self.steps:
            return math.ceil(_LARGEST_EXPONENTIAL * self._scale)
        return int(self.steps)

    def _due(self, uniforms: NoiseStreams, start: int, stop: int) -> Integers:
        if not self.geometric:
            return np.arange(start, stop)[:, None] + int(self.steps)
        delays = np.log(1.0 - uniforms.next(stop - start))
        delays *= -self._scale
        return delays.astype(np.int64) + np.arange(start, stop)[:, None]

    def __str__(self) -> str:
        steps = f"{self.steps:,} step{'s' * (self.steps != 1)}"
        return f"delayed by {steps}{' on average' * self.geometric}"


@dataclass(frozen=True)
class Batched:
    """Feedback in which the rewards are given, in order, after every `size`-th choice.

    Give it as the `feedback` of a restless, linear, rotting, rising or stateful environment. Regret
    is counted when a choice is made. The rewards of an incomplete last batch are never given.

    Parameters
    ----------
    size : int
        The number of choices in a batch. With 1, feedback is instant.

    Examples
    --------
    >>> import smpy_nonstationary as sn
    >>> feedback = sn.Batched(1000)
    >>> sn.RestlessMAB(sn.sinusoidal_means(3, 5000), sn.BernoulliNoise(), feedback=feedback).name
    'Restless arms, BernoulliNoise(), in batches of 1,000'
    """

    size: int

    def __post_init__(self) -> None:
        number("size", integer("size", self.size), at_most=MOST_STEPS)
        vars(self)["size"] = int(self.size)

    @property
    def _longest_wait(self) -> int:
        return self.size - 1

    def _due(self, uniforms: NoiseStreams, start: int, stop: int) -> Integers:
        return (np.arange(start, stop)[:, None] // self.size + 1) * self.size - 1

    def __str__(self) -> str:
        return f"in batches of {self.size:,}"


#: A rule for the step at which each reward arrives. No policy can influence it. `_longest_wait` is
#: the most further choices that a reward can wait for. `_due` gives the arrival of each reward in a
#: range of steps, in one column for all the games, or in one for each.
Feedback = Delayed | Batched


def checked_feedback(feedback: object) -> Feedback | None:
    if feedback is not None and type(feedback) not in (Delayed, Batched):
        raise refusal("feedback", feedback, "Delayed(steps), Batched(size) or None")
    return feedback  # type: ignore[return-value]


def feedback_of(batch: int | None, delay: int | None) -> Feedback | None:
    """What a study's `batch=` or `delay=` asks for. None if no reward would wait."""
    if batch is not None and delay is not None:
        raise ValueError("give batch (--batch) or delay (--delay), not both")
    feedback = (
        Delayed(0 if delay is None else integer("delay (--delay)", delay, 0))
        if batch is None
        else Batched(integer("batch (--batch)", batch))
    )
    return feedback if feedback._longest_wait else None


class DueSteps:
    """The step at which each reward arrives, for successive blocks of steps of some games."""

    def __init__(self, feedback: Feedback, keys: Keys | list[int], horizon: int) -> None:
        self._feedback, self._horizon, self._start = feedback, horizon, 0
        self._uniforms = NoiseStreams(BernoulliNoise(), keys)  # whose shocks are uniform
        self.longest_wait = min(feedback._longest_wait, horizon)

    def next(self, steps: int) -> Integers:
        """(steps, 1 or games). An arrival after the end of the game is given as the horizon."""
        start, self._start = self._start, self._start + steps
        return np.minimum(self._feedback._due(self._uniforms, start, self._start), self._horizon)

    def __iter__(self) -> Iterator[int]:
        """The first game's arrival steps, one by one."""
        while self._start < self._horizon:
            yield from self.next(min(_STEPS_AT_ONCE, self._horizon - self._start))[:, 0].tolist()
