"""`Table`: how every arm did at every step."""

from dataclasses import dataclass, field

import numpy as np

from ..utils.arguments import refusal
from ..utils.arrays import Booleans, Floats, Integers
from ..utils.text import for_printing
from .options import counted, listed, quoted


@dataclass(frozen=True, eq=False, repr=False)
class Table:
    """How each arm did at each step. `read_table` returns one, and `compare` takes it.

    Print it to see its size, its arms and all that was inferred about its file.

    Parameters
    ----------
    values : array of shape (nbArms, horizon)
        `values[k, t]` is what the arm `names[k]` gave at step t, from 0 and from the earliest.
        None may be masked.
    names : list of str
        The name of each arm.
    source : str, default "the table"
        What messages and figures call the table, such as the name of its file.
    notes : list of str, optional
        All that was inferred about the file, a sentence each.
    rows : array of shape (nbArms, horizon), optional
        The file's row for each value, from 1. It is 0 for a value that the file lacks.
    available : array of bool of shape (nbArms, horizon), optional
        False where an arm does not exist, so that it cannot be played and its value is not used.
        `read_table` puts the arm's average there. By default every arm always exists.

    Examples
    --------
    >>> Table(np.array([[0.5, 0.25, 0.75], [1.0, 0.0, 1.0]]), ["card", "bank"])
    the table: 3 rows of 2 arms, with values from 0 to 1.
    Arms: 'card', 'bank'.
    """

    values: Floats
    names: list[str]
    source: str = "the table"
    notes: list[str] = field(default_factory=list)
    rows: Integers | None = None
    available: Booleans | None = None

    def __post_init__(self) -> None:
        if np.ma.is_masked(values := np.ma.asarray(self.values)):
            place = ", ".join(map(str, np.argwhere(values.mask)[0]))
            advice = "Give the array to read_table, whose `missing` drops or fills gaps"
            raise ValueError(f"values[{place}] is masked, and a Table has no gaps. {advice}")
        if self.available is not None:
            given = np.asarray(self.available)
            if given.dtype != bool or given.shape != values.shape or given.ndim != 2:
                raise refusal("available", given, f"booleans of the shape {values.shape}")
            if not (given.any(axis=0).all() and given.any(axis=1).all()):
                raise refusal("available", given, "True at least once for each arm and each step")

    def place(self, arm: int, step: int) -> str:
        """Say where a value came from.

        Parameters
        ----------
        arm, step : int
            The value's indexes in `values`, from 0.

        Returns
        -------
        str
            Its row in the file, or else its step from 1, and the name of its arm.

        Examples
        --------
        >>> Table(np.zeros((2, 3)), ["card", "bank"]).place(1, 2)
        "step 3, arm 'bank'"
        """
        row = 0 if self.rows is None else self.rows[arm, step]
        return f"{f'row {row}' if row else f'step {step + 1}'}, arm {quoted(self.names[arm])}"

    @for_printing
    def __repr__(self) -> str:
        arms, steps = np.shape(self.values)
        exists = np.asarray(True if self.available is None else self.available)
        values = np.asarray(self.values)[exists]
        size = f"{self.source}: {counted(steps, 'row')} of {counted(arms, 'arm')}"
        lines = [f"{size}, with values from {values.min():.6g} to {values.max():.6g}."]
        lines += [f"Arms: {listed(list(map(quoted, self.names)), 30)}.", *self.notes]
        for name, own in zip(self.names, np.broadcast_to(exists, (arms, steps)), strict=False):
            if len(lived := np.flatnonzero(own) + 1) < steps:
                span = f"{counted(len(lived), 'step')}, from {lived[0]:,} to {lived[-1]:,}"
                lines.append(f"{quoted(name)} exists only in {span}.")
        return "\n".join(lines)
