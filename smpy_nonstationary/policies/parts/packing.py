"""Several states on one tape of 64-bit words, so that a policy can hold other policies.

The tape starts with eight words for each state: where its four arrays begin, and their sizes.
The arrays' types are not on the tape. They are the fields of the dtype that `layout_of` returns.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numba.core import cgutils
from numba.extending import intrinsic, overload
from numba.np.arrayobj import populate_array

from ...kernels.compiler import KERNEL_OPTIONS, kernel
from ...utils.arrays import Integers, Records
from ...utils.ram import check_fits
from ..core.state import State

_HEADER = 8


def layout_of(state: State) -> np.dtype[Any]:
    return np.dtype([(name, part.dtype) for name, part in state._asdict().items()], align=True)


def packed(states: Sequence[State]) -> Integers:
    headers, end = [], _HEADER * len(states)
    for state in states:
        if (state.table.ndim, state.tape.ndim) != (2, 1):
            raise ValueError("Restarting needs a table of two dimensions and a tape of one")
        for part in state:
            headers.append(end)
            end += math.ceil(part.nbytes / 8)
        headers += [len(state.arms), *state.table.shape, len(state.tape)]
    check_fits(8 * end, "a policy and its fresh copy", "Shorten its window or the horizon")
    tape = np.zeros(end, np.int64)
    tape[: len(headers)] = headers
    for number, state in enumerate(states):
        views = arrays_in(tape, number, np.zeros(0, layout_of(state)))
        for view, part in zip(views, state, strict=True):
            view[...] = part
    return tape


def _array_at(tape: Integers, start: int, shape: tuple[int, ...], like: Records) -> tuple[Records]:
    """A view of the tape. It is in a tuple, as a kernel may not return a bare view."""
    return (np.ndarray(shape, like.dtype, tape, 8 * start),)


@intrinsic
def _view(typing_context: Any, words: Any, shape: Any, like: Any) -> Any:
    """A typed view. Numba's `view`, `reshape` and `carray` need reference counts, which are off."""
    kind = like.copy(ndim=len(shape), layout="C")

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        view = context.make_array(kind)(context, builder)
        data = context.make_array(words)(context, builder, values[0]).data
        lengths = cgutils.unpack_tuple(builder, values[1])
        size = lengths[0].type(context.get_abi_sizeof(context.get_data_type(kind.dtype)))
        strides = [builder.mul(size, length) for length in lengths[1:]] + [size]
        data = builder.bitcast(data, view.data.type)
        populate_array(view, data, lengths, strides, size, meminfo=None)
        return view._getvalue()

    return kind(words, shape, like), lower


@overload(_array_at, jit_options=KERNEL_OPTIONS, strict=False)
def _compiled_array_at(tape: Any, start: Any, shape: Any, like: Any) -> Any:
    return lambda tape, start, shape, like: (_view(tape[start:], shape, like),)  # type: ignore[call-arg]


@kernel
def arrays_in(tape: Integers, number: int, layout: Records) -> tuple[Records, ...]:
    """Views of that state's head, arms, table and tape. Only the dtype of `layout` is read."""
    header = tape[_HEADER * number :]
    (head,) = _array_at(tape, header[0], (1,), layout["head"])
    (arms,) = _array_at(tape, header[1], (header[4],), layout["arms"])
    (table,) = _array_at(tape, header[2], (header[5], header[6]), layout["table"])
    (own_tape,) = _array_at(tape, header[3], (header[7],), layout["tape"])
    return head, arms, table, own_tape


@kernel
def overwrite_with_next(tape: Integers, number: int) -> None:
    """Copy the next state, which has the same shapes, over this one."""
    start, stop = tape[_HEADER * number], tape[_HEADER * (number + 1)]
    for place in range(start, stop):
        tape[place] = tape[place + stop - start]
