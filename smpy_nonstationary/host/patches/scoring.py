"""Scores repetitions from their choices, for the getters that the host gets wrong."""

from typing import Any

import numpy as np

from ...kernels.accumulators import Moments, Regret
from ...utils.arrays import Booleans, Floats, Integers


class Scores:
    """One policy, or one team of players, on one of our environments."""

    def __init__(self, oracle: Floats) -> None:
        horizon = len(oracle)
        self._oracle = oracle
        self.collected = np.zeros(horizon)  # summed over the repetitions
        self.totals: list[float] = []
        self.best_pulls: Integers | int = 0
        self.regret, self.reward = Moments(horizon), Moments(horizon)
        self.lowest_reward = np.full(horizon, np.inf)
        self.highest_reward = np.full(horizon, -np.inf)

    def add(self, collected: Floats, is_best: Booleans, rewards: Floats) -> None:
        self.collected += collected
        self.totals.append(float(collected.sum()))
        self.best_pulls += is_best.astype(np.int64)
        every_step = np.arange(1, len(collected) + 1)
        self.regret.add(Regret(1, every_step).add(self._oracle, collected[:, None]).T)
        cumulated = np.cumsum(rewards)
        self.reward.add(cumulated)
        np.minimum(self.lowest_reward, cumulated, out=self.lowest_reward)
        np.maximum(self.highest_reward, cumulated, out=self.highest_reward)

    def mean_collected(self) -> Floats:
        return self.collected / len(self.totals)


class RewardSpread:
    """Takes the place of the host's `allRewards`, and keeps only what `plotSTD` needs."""

    def __init__(self) -> None:
        self.moments: dict[tuple[int, int], Moments] = {}

    def __setitem__(self, where: tuple[Any, ...], rewards: Floats) -> None:
        policyId, envId, _, repeatId = where
        if repeatId == 0:
            self.moments[envId, policyId] = Moments(len(rewards))
        self.moments[envId, policyId].add(np.cumsum(rewards))
