"""The bandit problem that `compare` plays, whichever kind of data it was made from."""

import abc
import functools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...environments.feedback import Feedback
from ...environments.mean_path import MeanPath
from ...environments.noise import Noise, NoNoise
from ...environments.restless import RestlessMAB
from ...tables.counts import Counts
from ...tables.options import counted, option, quoted
from ...tables.table import Table
from ...utils.arguments import number, refusal
from ...utils.arrays import Booleans, Floats, Integers
from .lifetimes import merits
from .scale import Scale


@dataclass(frozen=True, eq=False)
class Problem(abc.ABC):
    """The means or rewards to play, and what was measured on them to tune the policies."""

    data: Table | Counts
    #: (arms, columns), higher being better. A column lasts one step or many.
    rewards: Floats
    #: Of the same shape, or None if every arm always exists.
    available: Booleans | None
    #: None if the rewards are recorded ones.
    noise: Noise | None
    lower_is_better: bool
    scale: Scale
    #: The budget that the policies are tuned with, in the data's units.
    variation: float
    #: Whether the data show no drift, whatever budget was given.
    seems_stationary: bool
    #: Sentences for the report: each choice that was made, and each reason to distrust it.
    account: list[str]
    cautions: list[str]

    @property
    @abc.abstractmethod
    def lengths(self) -> Integers:
        """The steps that each column lasts."""

    @abc.abstractmethod
    def path(self) -> MeanPath:
        """The rewards, step by step."""

    @property
    def steps_per_trial(self) -> float:
        """Below 1 if the game is shorter than the traffic that it stands for."""
        return 1.0

    @functools.cached_property
    def horizon(self) -> int:
        return int(self.lengths.sum())

    @functools.cached_property
    def preference(self) -> list[int]:
        """The arms, from the best."""
        own = merits(self.rewards, self.available, self.lengths)
        return np.argsort(-own, kind="stable").tolist()

    def environment(
        self, feedback: Feedback | None, path: MeanPath | None = None, order: Integers | None = None
    ) -> RestlessMAB:
        """With other means in `path`, whose columns are ours in that `order`."""
        available = self.available
        if available is not None:
            available = (available if order is None else available[:, order]).repeat(
                self.lengths, 1
            )
        return RestlessMAB(
            path or self.path(),
            self.noise or NoNoise(),
            name=self.data.source + (", reversed so that higher is better" * self.lower_is_better),
            arm_names=self.data.names,
            available=available,
            feedback=feedback,
        )


def clipped(
    values: Floats, limits: Sequence[float], account: list[str], available: Booleans | None = None
) -> Floats:
    if np.shape(limits) != (2,) or not limits[0] < limits[1]:
        raise refusal(option("clip"), limits, "a lowest and a higher highest value")
    beyond = (values < limits[0]) | (values > limits[1])
    count = counted(int(beyond.sum(where=True if available is None else available)), "value")
    account.append(f"Clipped {count} to [{limits[0]:g}, {limits[1]:g}], for all below.")
    return values.clip(limits[0], limits[1])


def reversed_rewards(values: Floats, is_coin: bool, account: list[str]) -> Floats:
    account.append(f"Lower is better: a reward is {'1 ' * is_coin}minus the value.")
    return is_coin - values


def given_budget(variation_budget: float, account: list[str]) -> float:
    variation = number(option("variation_budget"), variation_budget, at_least=0)
    account.append(f"The variation budget is {variation:.4g}, as given.")
    return variation


def raw_variation(values: Floats, available: Booleans | None) -> float:
    """The sum of the largest moves between two columns, among the arms that exist in both."""
    moves = (abs(np.diff(own)) for own in values)
    if available is not None:
        moves = (
            own * (is_there[1:] & is_there[:-1])
            for own, is_there in zip(moves, available, strict=True)
        )
    return float(functools.reduce(np.maximum, moves).sum())


def how_scaled(scale: Scale) -> str:
    text = (
        f"Policies are scaled for rewards from {scale.low:.4g} to {scale.high:.4g}, "
        f"with a standard deviation of up to {scale.deviation:.3g}."
    )
    if scale.outside:
        text += (
            f" {100 * scale.outside:.2g}% of the rewards lie far outside that range, so the robust"
            " policies join in; Thompson sampling, DTS and Exp3.S learn from them clipped."
        )
    return text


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
