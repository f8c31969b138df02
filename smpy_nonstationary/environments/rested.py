"""Rested arms: their means fall as they are pulled, or rise, and stay put otherwise."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..host.bindings import bindings_of, warn_if_rebound
from ..utils.arguments import finite_array, game_length, integer, refusal
from ..utils.arrays import Floats
from ..utils.ram import check_fits
from .feedback import Feedback
from .history import HistoryMAB
from .noise import Noise, check_noise, check_probability
from .replay import Means

ByPull = ArrayLike | Callable[[int], float]


class MeansByPull(Means):
    """Each arm's mean by its number of pulls. Functions are tabulated for the run's horizon."""

    #: "rotting" or "rising".
    kind: str
    _bindings: Sequence[Any] = ()

    def __init__(self, rows: Any, noise: Noise) -> None:
        if not np.iterable(rows) or not len(rows := list(rows)):
            raise refusal("means", rows, "an array (nbArms, pulls), or a function for each arm")
        self.noise = check_noise(noise)
        self.rows: list[Any] = [
            row if callable(row) else finite_array(f"means[{arm}]", row, 1, "(pulls,)")
            for arm, row in enumerate(rows)
        ]
        self._bindings = bindings_of(self.rows)
        self.length = min(math.inf if callable(row) else len(row) for row in self.rows)
        self.table = np.empty((len(self.rows), 0))
        self.upto(1 if self.length == math.inf else int(self.length))

    def _values(self, arm: int, start: int, stop: int) -> Floats:
        """An arm's means for a range of pulls, checked together with the one before `start`."""
        row, first = self.rows[arm], max(start - 1, 0)
        given = [row(n) for n in range(first, stop)] if callable(row) else row[first:stop]
        values = finite_array(f"means[{arm}]", given, 1, "(pulls,)")
        move, sign = ("rise", 1) if self.kind == "rotting" else ("fall", -1)
        moves = np.flatnonzero(sign * np.diff(values) > 1e-12 * np.abs(values[1:]))
        if len(moves):
            n, before, after = first + moves[0] + 1, *values[moves[0] : moves[0] + 2]
            raise ValueError(
                f"a {self.kind} arm's means must never {move}, but arm {arm} {move}s from "
                f"{before:.6g} to {after:.6g} at its pull {n + 1} (means[{arm}, {n}])"
            )
        for n in (0, len(values) - 1):
            check_probability(self.noise, values[n], f"means[{arm}, {first + n}]")
        return values[start - first :]

    def upto(self, pulls: int) -> Floats:
        if pulls > self.length:
            raise refusal("horizon", pulls, f"at most the {self.length} pulls of the means")
        if pulls > (known := self.table.shape[1]):
            warn_if_rebound(self._bindings)
            size = 48 * len(self.rows) * game_length(pulls)
            check_fits(size, f"the table of {self.kind} means", "Use a shorter horizon")
            more = [self._values(arm, known, pulls) for arm in range(len(self.rows))]
            self.table = np.hstack([self.table, more])
        return self.table

    def at(self, arm: int, t: int, pulls: int, idle: int) -> float:
        if pulls < self.table.shape[1]:
            return self.table.item(arm, pulls)
        if pulls >= self.length:
            raise ValueError(f"arm {arm} has means for {self.length} pulls, and all are used")
        return float(self._values(arm, pulls, pulls + 1)[0])


class RestedMAB(HistoryMAB):
    _means_class: type[MeansByPull]

    def __init__(
        self,
        means: ArrayLike | Sequence[ByPull],
        noise: Noise,
        horizon: int | None = None,
        *,
        name: str | None = None,
        arm_names: Sequence[str] | None = None,
        feedback: Feedback | None = None,
    ) -> None:
        by_pull = self._means_class(means, noise)
        if horizon is not None:
            by_pull.upto(integer("horizon", horizon))
        super().__init__(by_pull, noise, name, arm_names, feedback)
