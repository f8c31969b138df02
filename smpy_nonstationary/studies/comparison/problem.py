"""The bandit problem that `compare` plays, whichever kind of data it was made from."""

import functools
from dataclasses import dataclass

import numpy as np

from ...environments.feedback import Feedback
from ...environments.mean_path import MeanPath
from ...environments.noise import Noise, NoNoise
from ...environments.paths import piecewise_means
from ...environments.restless import RestlessMAB
from ...tables.counts import Counts
from ...tables.options import option, quoted
from ...tables.table import Table
from ...utils.arrays import Booleans, Floats, Integers
from .estimate import MeansEstimate
from .scale import Scale
from .two_way import merits


@dataclass(frozen=True, eq=False)
class Problem:
    """The means or rewards to play, and what was measured on them to tune the policies."""

    data: Table | Counts
    #: (arms, columns), higher being better. A column is a table's row, or a span of a log.
    rewards: Floats
    #: Of the same shape, or None if every arm always exists.
    available: Booleans | None
    #: The steps that each column lasts.
    lengths: Integers
    #: None if the rewards are recorded ones.
    noise: Noise | None
    lower_is_better: bool
    scale: Scale
    #: The budget that the policies are tuned with, in the data's units.
    variation: float
    #: Whether the data show drift, whatever budget was given.
    drifts: bool
    #: None for a table.
    estimate: MeansEstimate | None = None
    #: Below 1 if the game is scaled down from the file's traffic.
    steps_per_trial: float = 1.0
    #: When the rewards arrive, in the steps of the game. None if they arrive at once.
    feedback: Feedback | None = None

    @functools.cached_property
    def horizon(self) -> int:
        return int(self.lengths.sum())

    @functools.cached_property
    def merits(self) -> Floats:
        return merits(self.rewards, self.available, self.lengths)

    @property
    def preference(self) -> list[int]:
        """The arms, from the best to the worst."""
        return np.argsort(-self.merits, kind="stable").tolist()

    def environment(self) -> RestlessMAB:
        means: Floats | MeanPath = self.rewards
        if self.horizon > len(self.lengths):
            starts = self.lengths.cumsum() - self.lengths
            means = piecewise_means(self.rewards.T, starts.tolist(), self.horizon)
        return RestlessMAB(
            means,
            self.noise or NoNoise(),
            name=self.data.source
            + (", reversed so that higher is better" if self.lower_is_better else ""),
            arm_names=self.data.names,
            available=None if self.available is None else self.available.repeat(self.lengths, 1),
            feedback=self.feedback,
        )


def work_of(steps: int, arms: int) -> int:
    """The cost of a game. Besides its work on each arm, a step costs as much as six arms do."""
    return steps * (arms + 6)


def as_rewards(values: Floats, noise: Noise | None, lower_is_better: bool) -> Floats:
    if not lower_is_better:
        return values
    return 1 - values if noise and noise.is_coin else -values


def raw_variation(values: Floats, available: Booleans | None) -> float:
    """The sum of the largest moves between two columns, among the arms that exist in both."""
    in_both = True if available is None else available[:, 1:] & available[:, :-1]
    return float(abs(np.diff(values)).max(axis=0, where=in_both, initial=0).sum())


def refuse_lone_arms(data: Table | Counts, available: Booleans | None) -> None:
    if len(data.names) < 2:
        raise ValueError(
            f"{data.source} has one arm, {quoted(data.names[0])}, so there is nothing to choose. "
            f"{' '.join(data.notes)} To name the arms, use "
            f"{option('columns' if isinstance(data, Table) else 'arm')}"
        )
    if available is not None and available.sum(axis=0).max() < 2:
        raise ValueError(
            f"in {data.source} no two arms exist at the same time, so there is nothing to choose, "
            "and a better arm cannot be told from a better time. If the times do not matter to a "
            f"log or to counts, give {option('time', False)}"
        )
