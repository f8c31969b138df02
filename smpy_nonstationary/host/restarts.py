"""Wraps a policy that is stepped in Python, and records when it restarts."""

import numbers
from collections.abc import Callable, Iterable
from typing import Self

import numpy as np

from ..utils.arrays import Floats
from .protocols import Policy
from .reseeding import seeding_new_generators
from .rules import LateRewards, choosing_among, showing


class WatchedPolicy:
    """Wraps a policy for one game, in the host's loop or in ours.

    A policy reports a restart by adding 1 to its attribute `restarts`. If that never changes, each
    call of its `detect_change` that finds a change counts instead, as it does in the host. A
    wrapper with no `restarts` of its own uses that of its `policy`.
    """

    def __init__(
        self,
        policy: Policy,
        key: int,
        available: Iterable[list[int]] | None = None,
        due_steps: Iterable[int] | None = None,
        features: Iterable[Floats] | None = None,
    ) -> None:
        """The last three are the game's rules, if it has absent arms, late rewards or features."""
        self._policy, self._key = policy, key
        self.choice = policy.choice if available is None else choosing_among(policy, available)
        if features is not None:
            self.choice = showing(policy, features, self.choice)
        self._learner = policy if due_steps is None else LateRewards(policy, due_steps)
        self._steps = 0
        self._count: object = None
        self._counted: list[int] = []
        self._detected: list[int] = []

    @property
    def restart_steps(self) -> list[int]:
        """For each restart, the number of steps played so far, including the current one."""
        return self._counted or self._detected

    def startGame(self) -> None:
        with seeding_new_generators(self._policy, self._key):
            self._policy.startGame()
        self._count = self._reported()
        if hasattr(self._policy, "detect_change"):
            self._policy.detect_change = self._noting(self._policy.detect_change)

    def getReward(self, arm: int, reward: float) -> None:
        self._learner.getReward(arm, reward)
        self._steps += 1
        count = self._reported()
        if count is not self._count and isinstance(count, numbers.Integral):
            before = self._count if isinstance(self._count, numbers.Integral) else 0
            self._counted += [self._steps] * (int(count) - int(before))
            self._count = count

    def _reported(self) -> object:
        if (count := getattr(self._policy, "restarts", None)) is None:
            return getattr(getattr(self._policy, "policy", None), "restarts", None)
        return count

    def _noting(self, detect_change: Callable[..., object]) -> Callable[..., object]:
        def noted(*args: object, **kwargs: object) -> object:
            answer = detect_change(*args, **kwargs)
            found = answer[0] if isinstance(answer, tuple) else answer  # or (found, position)
            if isinstance(found, bool | np.bool_) and found:
                self._detected.append(self._steps + 1)
            return answer

        return noted

    @property
    def estimatedOrder(self) -> Callable[[], object]:
        """The host prints it after the first game, if there is one."""
        return self._policy.estimatedOrder  # type: ignore[attr-defined]

    def __str__(self) -> str:
        return str(self._policy)

    def __getstate__(self) -> dict[str, object]:
        return {"_policy": self._policy}  # the host pickles it only to measure its memory

    def __deepcopy__(self, memo: dict[int, object]) -> Self:
        return self  # it is a copy already, and must outlive the host's loop
