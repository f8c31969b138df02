"""Tells the changes that all arms share from those that are an arm's own.

Each arm is searched by itself, which is the most sensitive test. A change that is found is its own
if it also shows in the arm's contrast with the others at the same times. The contrasts are then
searched for changes that shared swings had hidden. What is left is searched for shared changes.
"""

import dataclasses
import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...utils.arrays import Floats, Integers
from .changes import CUTS_TRIED, Series, confirmed, find_cuts
from .dispersion import Dispersion, measure_dispersion
from .two_way import fit_levels, span_of

#: The chances of a false change in the arms themselves, in their contrasts, and in all together.
ARMS_RISK, _CONTRASTS_RISK, _SHARED_RISK = 0.04, 0.005, 0.005
#: The chance of mistaking a shared change for an arm's own.
_OWN_RISK = 0.05
_MANY_ARMS, _SMALL_SHARE = 30, 0.04
_TINY = 1e-12


@dataclass(frozen=True, eq=False)
class Rewards:
    """For each arm and period, of rewards that are scaled to [0, 1]."""

    trials: Floats
    means: Floats
    squares: Floats
    #: The first period of each day.
    days: Integers
    #: What is subtracted from the means before they are tested.
    baseline: Floats | float = 0.0

    @property
    def variances(self) -> Floats:
        """Of one reward of each arm, as a column."""
        weights = self.trials / self.trials.sum(axis=1, keepdims=True).clip(_TINY)
        means, squares = (weights * [self.means, self.squares]).sum(axis=2, keepdims=True)
        return np.maximum(squares - means**2, _TINY)

    def dispersion(self) -> Dispersion:
        scores = (self.means - self.baseline) / np.sqrt(self.variances)
        return measure_dispersion(self.trials, scores, self.days)

    def series(self, risk: float) -> list[Series]:
        """Each arm's series for a search at that risk, allowing for the extra variance."""
        trials = self.trials / self.dispersion().design_effects(risk / CUTS_TRIED)
        return list(map(Series, trials, self.means, self.squares, self.means - self.baseline))

    def contrasts(self, own: Floats, blocks: Integers) -> "Rewards":
        """Each arm, minus the others' deviation from their `own` levels in the same block."""
        columns, variances = span_of(blocks[1:], own.shape[1]), self.variances
        parts = [self.trials, self.trials * (self.means - own), self.trials * variances]
        mine = np.add.reduceat(parts, blocks, axis=2)
        trials, sums, noise = mine.sum(axis=1, keepdims=True) - mine
        # The others' average has an error too, so that the arm's trials are worth less.
        worth = variances * trials**2 / (variances * trials**2 + mine[0] * noise).clip(_TINY)
        baseline = (sums / trials.clip(1))[:, columns]
        return dataclasses.replace(self, trials=self.trials * worth[:, columns], baseline=baseline)

    def pooled(self, own: Floats) -> "Rewards":
        """All the arms as one, after shifting each from its `own` levels to their average."""
        shift, traffic = np.average(own, weights=self.trials) - own, self.trials.sum(axis=0)
        moments = [self.means + shift, self.squares + 2 * shift * self.means + shift**2]
        means, squares = (self.trials / traffic * moments).sum(axis=1, keepdims=True)
        return Rewards(traffic[None], means, squares, self.days)


class Changes(NamedTuple):
    #: The periods at which each arm's own level changes, and those at which the shared one does.
    own: list[list[int]]
    shared: list[int]
    #: The extra variance that the arms do not share.
    dispersion: Dispersion


def find_changes(rewards: Rewards, signs: list[Rewards], blocks: Integers) -> Changes:
    """`signs` are the series to search in each arm alone, such as its rewards and its zeros."""
    trials, means, arms = rewards.trials, rewards.means, len(rewards.trials)
    risk = ARMS_RISK / arms / len(signs)
    found = [[find_cuts(series, risk) for series in sign.series(risk)] for sign in signs]
    cuts = [sorted(set().union(*own)) for own in zip(*found, strict=True)]
    # As cuts are dropped, any two of them may come to bound a segment that is tested.
    risk = _OWN_RISK / max(math.comb(sum(map(len, cuts)) + 1, 2), 1)
    levels = fit_levels(trials, means, [[]] * arms, blocks[1:])[0]
    # One arm's change shows in every contrast, until the levels allow for it in the second round.
    for _ in range(2):
        contrasts = rewards.contrasts(levels, blocks).series(_OWN_RISK)
        cuts = [confirmed(series, own, risk) for series, own in zip(contrasts, cuts, strict=True)]
        levels = _levels(rewards, cuts, blocks)[0]
    cuts, dispersion = _with_hidden_cuts(rewards, cuts, blocks)
    return Changes(cuts, _levels(rewards, cuts, blocks)[1], dispersion)


def _levels(rewards: Rewards, cuts: list[list[int]], blocks: Integers) -> tuple[Floats, list[int]]:
    """The arms' own levels, and the changes that all arms still share once those are taken out."""
    trials, means = rewards.trials, rewards.means
    levels = fit_levels(trials, means, cuts, [])[0]
    levels += fit_levels(trials, means - levels, [[]] * len(cuts), blocks[1:])[0]
    for _ in range(2):
        shared = find_cuts(rewards.pooled(levels).series(_SHARED_RISK)[0], _SHARED_RISK)
        if not shared:
            break
        levels = fit_levels(trials, means, cuts, shared)[0]
    return levels, shared


def _with_hidden_cuts(
    rewards: Rewards, cuts: list[list[int]], blocks: Integers
) -> tuple[list[list[int]], Dispersion]:
    """Adds the changes that only the contrasts show, from the clearest to the faintest."""
    cuts, suspects, risk = list(cuts), set(range(len(cuts))), _CONTRASTS_RISK / len(cuts)
    while True:
        levels = fit_levels(rewards.trials, rewards.means, cuts, blocks[1:])[0]
        contrasts = rewards.contrasts(levels, blocks)
        left = dataclasses.replace(contrasts, baseline=contrasts.baseline + levels)
        series = left.series(risk)
        hidden = {k: found for k in sorted(suspects) if (found := find_cuts(series[k], risk))}
        if not hidden:
            return cuts, left.dispersion()
        # Two arms have the same contrast, so how far each moves by itself counts too.
        alone = dataclasses.replace(rewards, baseline=levels).series(risk)
        clarity = {k: series[k].clarity(own) + alone[k].clarity(own) for k, own in hidden.items()}
        series, suspects = contrasts.series(risk), set(hidden)
        for arm in _clearest(clarity, np.add.reduceat(rewards.trials, blocks, axis=1)):
            both = sorted({*cuts[arm], *hidden[arm]})
            cuts[arm] = confirmed(series[arm], both, _OWN_RISK / len(both))
            suspects.remove(arm)


def _clearest(clarity: dict[int, float], trials: Floats) -> Iterator[int]:
    """The clearest arm. Among many arms, where a round for each takes minutes, also the next few.

    An arm's change shows in another's contrast in proportion to its share of that arm's rivals'
    `trials`. If that share is small, such an echo is far less clear than the change itself.
    """
    arms = sorted(clarity, key=clarity.__getitem__, reverse=True)
    traffic, taken = trials.sum(axis=0), np.zeros(trials.shape[1])
    for arm in arms[: 1 + len(trials) // _MANY_ARMS]:
        share = np.average(taken / (traffic - trials[arm]).clip(1), weights=trials[arm])
        if share > _SMALL_SHARE or clarity[arm] < clarity[arms[0]] / 2:
            return
        taken += trials[arm]
        yield arm
