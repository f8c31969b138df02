"""Reads the host's stationary and piecewise problems as segments of constant means."""

from typing import NamedTuple

import numpy as np

from ..utils.arrays import Floats
from .modules import host_module
from .protocols import AnyMAB


class Segments(NamedTuple):
    #: (segments, arms)
    means: Floats
    starts: list[int]
    #: Whether the arms are the host's own `Bernoulli`, so that our noise can replace them.
    are_bernoulli: bool

    def fact(self, name: str) -> object:
        """The value of `from_environment(name)`."""
        jumps = np.abs(np.diff(self.means, axis=0)).max(axis=1)
        if name == "variation_budget":
            return float(jumps.sum())
        points = np.compress(jumps > 0, self.starts[1:]).tolist()
        return points if name == "change_points" else len(points)


def segments_of(environment: AnyMAB, horizon: int) -> Segments | None:
    """The segments that start within the horizon. None for other problems, and for subclasses."""
    host, bernoulli = host_module("Environment.MAB"), host_module("Arms").Bernoulli
    if type(environment) is host.MAB:
        rows, starts = [environment.arms], [0]
    elif type(environment) is host.PieceWiseStationaryMAB:
        rows, starts = environment.listOfArms, list(environment.changePoints)
    else:
        return None
    if starts != sorted({0, *map(int, starts)}):  # the host would not play what it declares
        return None
    starts = [int(start) for start in starts if start < horizon]
    are_bernoulli = "draw" not in vars(environment) and all(
        type(arm) is bernoulli and "draw" not in vars(arm) and arm.mean == arm.probability
        for arms in rows
        for arm in arms
    )
    means = [[arm.mean for arm in arms] for arms in rows[: len(starts)]]
    return Segments(np.array(means, dtype=float), starts, are_bernoulli)
