"""A router as JSON: plain numbers and names, from which nothing is run."""

import json
import math
import zlib
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from ..policies.core.state import State
from ..policies.parts.self_tuning_rule import new_state
from ..utils import package
from ..utils.arguments import refusal
from ..utils.arrays import Records

_FORMAT = f"{package.NAME}.Router"
_VERSION = 1
_KEYS = {"format", "version", "arms", "owed", "min_share", "state", "checksum"}
#: The router works these out again, or never reads them.
_NOT_STORED = {"index", "lower", "amplitude", "clipped", "unanswered", "rewards"}


class Stored(NamedTuple):
    """As read, the first three are still to be checked as a user's arguments are."""

    arms: Any
    #: Pairs of a name, which may be retired, and the rewards that are still to come for it.
    owed: Any
    min_share: Any
    state: State


def _fields(state: State) -> Iterator[tuple[str, Records]]:
    """A view of each, under its name in the file."""
    for part, array in zip(State._fields, state, strict=True):
        if array.dtype.names is None:
            yield part, array
        for name in sorted(set(array.dtype.names or ()) - _NOT_STORED):
            yield f"{part}.{name}", array[name]


def _checksum(state: State) -> int:
    """Of the values, so that it survives a store that reorders keys or writes 1.0 as 1."""
    values = (field + 0 for _, field in _fields(state))  # which also makes -0.0 into 0.0
    return zlib.crc32(b"".join(v.astype(v.dtype.newbyteorder("<")).tobytes() for v in values))


def _plain(field: Records) -> list[Any]:
    """JSON has no infinity, and many of its readers would round a key of 64 bits."""
    if field.dtype == np.uint64:
        return [str(value) for value in field.tolist()]
    return [None if value == -math.inf else value for value in (field + 0).ravel().tolist()]


def dumps(stored: Stored) -> str:
    state = {name: _plain(field) for name, field in _fields(stored.state)}
    content = stored._asdict() | {"state": state, "checksum": _checksum(stored.state)}
    return json.dumps({"format": _FORMAT, "version": _VERSION, **content}, allow_nan=False)


def loads(text: str | bytes) -> Stored:
    if not isinstance(text, str | bytes | bytearray):
        raise refusal("text", text, "what to_json returned, as str or bytes")
    try:
        content = json.loads(text.removeprefix("\ufeff") if isinstance(text, str) else text)
    except (ValueError, RecursionError) as error:
        raise ValueError(f"this is not a router's JSON, or it is cut short: {error}") from None
    if not isinstance(content, dict) or content.get("format") != _FORMAT:
        raise ValueError(f'this JSON is not a router\'s: its "format" is not "{_FORMAT}"')
    if (version := content.get("version")) != _VERSION:
        raise ValueError(
            f"this router was stored in format {version!r}, and this release reads format "
            f"{_VERSION}. Upgrade {package.NAME} to load a later one"
        )
    if odd := sorted(_KEYS ^ set(content)):
        raise ValueError(f"this router's JSON lacks, or should not have, {', '.join(odd)}")
    if not isinstance(arms := content["arms"], list) or not arms:
        raise refusal('"arms"', arms, "a list of names")
    owed = content["owed"]
    if not isinstance(owed, list) or any(type(p) is not list or len(p) != 2 for p in owed):
        raise refusal('"owed"', owed, "a list of pairs of a name and a count")
    state = _state_from(content["state"], len(arms))
    if _checksum(state) != content["checksum"]:
        raise ValueError("this router's state is damaged: it does not match its checksum")
    return Stored(arms, owed, content["min_share"], state)


def _state_from(stored: object, nbArms: int) -> State:
    state = new_state(nbArms)
    fields = dict(_fields(state))
    if not isinstance(stored, dict) or set(stored) != set(fields):
        raise ValueError("this router's state is damaged: it does not have a router's fields")
    for name, field in fields.items():
        try:
            values = [-math.inf if value is None else value for value in stored[name]]
            field[...] = np.array(values, dtype=field.dtype).reshape(field.shape)
        except (TypeError, ValueError, OverflowError):
            raise ValueError(
                f"this router's state is damaged, or is not that of {nbArms} arms: "
                f"{name} is not a list of {field.size} numbers"
            ) from None
    return state
