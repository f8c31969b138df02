"""A policy's state: four plain arrays that kernels read and write by field name."""

import functools
import math
from typing import Any, NamedTuple

import numpy as np

from ...utils.arrays import Records
from ...utils.ram import check_fits


class State(NamedTuple):
    """In Python `head` is an array of one record; in a kernel it is that record."""

    head: Any  # parameters, counters and the random generator
    arms: Any  # one record for each arm
    table: Any  # two dimensions: usually a row of memory for each arm
    tape: Any  # memory that the arms share, such as a window

    @property
    def nbytes(self) -> int:
        return sum(part.nbytes for part in self)


def records(shape: int | tuple[int, ...], **fields: object) -> Records:
    """An array of records. Each field has the type and the starting value given for it.

    A value with more axes than `shape` makes a field that is an array, of the shape of those axes.
    """
    axes = len(shape) if isinstance(shape, tuple) else 1
    values = {name: np.asarray(value) for name, value in fields.items()}
    layout = _layout(tuple((name, v.dtype, v.shape[axes:]) for name, v in values.items()))
    size = (math.prod(shape) if isinstance(shape, tuple) else int(shape)) * layout.itemsize
    check_fits(size, f"a policy's memory of shape {shape}", "Shorten its window or the horizon")
    array = np.zeros(shape, layout)
    for name, value in values.items():
        array[name] = value
    return array


@functools.cache
def _layout(fields: tuple[tuple[str, np.dtype[Any], tuple[int, ...]], ...]) -> np.dtype[Any]:
    """This is cached, since a random problem needs a new state for each instance."""
    for name, *_ in fields:
        if hasattr(np.void, name):
            raise ValueError(f"a field cannot be named {name!r}, which NumPy uses for itself")
    return np.dtype((np.record, np.dtype(list(fields), align=True)))


#: In the head and in each arm: the number of choices that await a late reward in a simulation.
UNANSWERED = {"unanswered": 0}


def fields_of(array: Records) -> dict[str, object]:
    return {name: array[name] for name in array.dtype.names or ()}


def named_fields(state: State) -> dict[str, Records]:
    """A view of each field, by a name such as "arms.pulls", or "tape" for a part with no fields."""
    fields = {}
    for part, array in zip(State._fields, state, strict=True):
        if array.dtype.names is None:
            fields[part] = array
        for name in sorted(array.dtype.names or ()):
            fields[f"{part}.{name}"] = array[name]
    return fields


def renamed(array: Records, **new_names: str) -> Records:
    """A part of a state, with `old="new"` for each field to rename."""
    fields = {new_names.get(name, name): values for name, values in fields_of(array).items()}
    return records(array.shape, **fields) if fields else array
