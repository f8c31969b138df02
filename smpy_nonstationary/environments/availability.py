"""Which arms exist at each step."""

import itertools
from collections.abc import Iterator
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from ..utils.arguments import refusal
from ..utils.arrays import Booleans, Floats, Integers


class Availability:
    """A table of booleans (arms, horizon), run-length encoded along the steps."""

    def __init__(self, table: Booleans) -> None:
        self.horizon = table.shape[1]
        changes = np.zeros(self.horizon - 1, dtype=bool)
        for row in table:  # one at a time, as the table may fill much of the memory
            changes |= row[1:] != row[:-1]
        self.starts = np.append(0, np.flatnonzero(changes) + 1)
        #: (runs, arms)
        self.runs = np.ascontiguousarray(table[:, self.starts].T)

    def at(self, steps: Integers) -> Booleans:
        """(steps, arms)."""
        return self.runs[self.starts.searchsorted(steps, side="right") - 1]

    def __iter__(self) -> Iterator[list[int]]:
        """The available arms of each step."""
        lengths = np.diff(self.starts, append=self.horizon).tolist()
        for run, length in zip(self.runs, lengths, strict=True):
            yield from itertools.repeat(np.flatnonzero(run).tolist(), length)

    def __deepcopy__(self, memo: dict[int, object]) -> Self:
        return self  # it never changes, and the host copies it for every repetition


def availability_of(available: ArrayLike | None, shape: tuple[int, ...]) -> Availability | None:
    """None if every arm is always available."""
    if available is None:
        return None
    wanted = f"booleans of the means' shape (nbArms, horizon), {shape}"
    try:
        table = np.asarray(available)
    except ValueError:
        raise refusal("available", available, wanted) from None
    if table.shape != shape:
        raise ValueError(f"available must be {wanted}, not of shape {table.shape}")
    is_binary = table.dtype.kind in "iuf" and np.isin(table, (0, 1)).all()
    if np.ma.is_masked(available) or not (table.dtype == bool or is_binary):
        raise refusal("available", available, wanted)
    availability = Availability(table.astype(bool, copy=False))
    if len(empty := availability.starts[~availability.runs.any(axis=1)]):
        raise ValueError(
            f"available has no arm at step {empty[0]}, and a policy must choose one at every step"
        )
    return None if availability.runs.all() else availability


def with_gaps_held(means: object, available: ArrayLike | None) -> object:
    """Fill in the NaN means of absent arms, so that a mean is constant while its arm is absent.

    Any other input is returned unchanged, and is checked later.
    """
    if available is None or not isinstance(means, np.ndarray | list | tuple):
        return means
    try:
        table: Floats = np.ma.filled(np.ma.asarray(means, dtype=float), np.nan)
    except (TypeError, ValueError):
        return means
    if table.ndim != 2 or not np.isnan(table).any():
        return means
    if (availability := availability_of(available, table.shape)) is None:
        return means
    steps, held = np.arange(table.shape[1]), table.copy()
    for row, exists in zip(held, availability.at(steps).T, strict=True):
        is_known = exists | ~np.isnan(row)
        if is_known.any():
            row[:] = row[np.maximum.accumulate(np.where(is_known, steps, is_known.argmax()))]
        else:  # it never exists, so any valid mean will do
            row[:] = np.nanmin(table)
    return held
