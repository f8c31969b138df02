"""Scores repetitions from their choices, for the getters that the host gets wrong."""

from typing import Any

import numpy as np

from ...kernels.accumulators import Moments, Regret
from ...utils.arrays import Floats, Integers
from ..games import Played


class Scores:
    """One policy, or one team of players, on one of our environments."""

    def __init__(self, horizon: int) -> None:
        self.collected = np.zeros(horizon)  # summed over the repetitions
        #: For each repetition: the means collected, those of its oracle, and the difference.
        self.totals: list[float] = []
        self.oracle_totals: list[float] = []
        self.final_regrets: list[float] = []
        self.best_pulls: Integers | int = 0
        self.regret, self.reward = Moments(horizon), Moments(horizon)
        self.lowest_reward = np.full(horizon, np.inf)
        self.highest_reward = np.full(horizon, -np.inf)

    def add(self, played: Played) -> None:
        oracle, collected, is_best = played.score
        regret = Regret(1, np.arange(1, len(oracle) + 1)).add(oracle[None], collected[:, None])
        self.regret.add(regret.T)
        self.collected += collected
        self.totals.append(float(collected.sum()))
        self.oracle_totals.append(float(oracle.sum()))
        self.final_regrets.append(regret.item(-1))
        self.best_pulls += is_best.astype(np.int64)
        cumulated = np.cumsum(np.atleast_2d(played.result.rewards).sum(axis=0))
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
