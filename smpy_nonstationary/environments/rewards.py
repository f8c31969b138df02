"""How a step's shock becomes the reward of whichever arm is played, in all the evaluators."""

from dataclasses import dataclass
from typing import Self, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from ..kernels.callbacks import Callback, call
from ..kernels.compiler import entry_point, kernel
from ..utils.arrays import Floats, Integers

Reals = TypeVar("Reals", float, Floats)


@kernel
def reward_of(mean: Reals, shock: Reals, is_coin: bool) -> Reals:
    """A step's shock is the same for all the arms, so all policies meet the same noise."""
    return 1.0 * (shock < mean) if is_coin else mean + shock  # type: ignore[return-value]


def _draw_each(
    draw: int,
    means: Floats,
    shocks: Floats,
    arms: Integers,
    steps: Integers,
    rewards: Floats,
) -> None:
    for i in range(len(rewards)):
        rewards[i] = call(draw, (means[i], shocks[i], arms[i], steps[i]))


@dataclass(frozen=True, eq=False)
class RewardRule:
    is_coin: bool
    #: What multiplies the shock, if that varies: (arms, 1) or (arms, steps).
    scales: Floats | None = None
    #: A user's own rule, in place of the other two.
    draw: Callback | None = None

    def reward(self, mean: float, shock: float, arm: int, step: int) -> float:
        if self.draw is not None:
            return self.draw.function(mean, shock, arm, step)
        if self.scales is not None:
            shock *= self.scales.item(arm, step if self.scales.shape[1] > 1 else 0)
        return reward_of(mean, shock, self.is_coin)

    def rewards(
        self, means: ArrayLike, shocks: Floats, arms: ArrayLike, steps: ArrayLike
    ) -> Floats:
        """`reward` for each of the `shocks`. The other arrays are broadcast to their shape."""
        if self.draw is not None:
            kinds = float, float, np.int64, np.int64
            given = zip((means, shocks, arms, steps), kinds, strict=True)
            flat = (
                np.array(np.broadcast_to(part, shocks.shape), kind).ravel() for part, kind in given
            )
            rewards = np.empty(shocks.shape)
            entry_point(_draw_each)(self.draw.address, *flat, rewards.reshape(-1))
            return rewards
        if self.scales is not None:
            columns = np.asarray(steps) if self.scales.shape[1] > 1 else 0
            shocks = shocks * self.scales[np.asarray(arms), columns]
        return reward_of(np.asarray(means), shocks, self.is_coin)

    def scales_of(self, start: int, stop: int) -> Floats:
        """(arms, stop − start)."""
        assert self.scales is not None
        if self.scales.shape[1] > 1:
            return self.scales[:, start:stop]
        return np.broadcast_to(self.scales, (len(self.scales), stop - start))

    def __deepcopy__(self, memo: dict[int, object]) -> Self:
        return self  # it never changes, and a pointer cannot be copied
