"""A router as JSON. It holds only numbers and names, so loading it runs no code."""

import dataclasses
import json
import math
import zlib
from collections.abc import Collection
from typing import Any, TypeVar

import numpy as np

from ..policies.core.state import State, named_fields
from ..policies.parts.self_tuning_rule import upgraded
from ..utils import package
from ..utils.arguments import refusal
from ..utils.arrays import Records

_FORMAT = f"{package.NAME}.Router"
_VERSION = 2
#: The router recomputes these fields, or never reads them.
_NOT_STORED = {"arms.index", "arms.rewards", "head.lower", "head.amplitude"}
#: Format 1 took its checksum over these fields as integers.
_INTEGERS_OF_FORMAT_1 = {
    *("choices", "errors", "last_run", "longest_wait", "run", "t"),
    *("awaited", "chosen_at", "overdue", "pulls", "seen_at", "t_when_chosen"),
}
#: The attributes of a `Window` or an `Overdue`, with their values in format 1, which lacked them.
PENDING_SETTINGS = {"window": None, "default_reward": 0.0, "max_pending": 10**6}
_KEYS = {"arms", "min_share", *PENDING_SETTINGS, "owed", "pending", "state", "checksum"}

#: Lists of numbers by name. Keys of 64 bits are strings, since many readers would round them.
Columns = dict[str, list[Any]]
Row = TypeVar("Row")


def columns_of(table: str, kind: type, rows: Collection[object]) -> Columns:
    """Instances of a dataclass, as a column for each field."""
    names = [field.name for field in dataclasses.fields(kind)]
    return {f"{table}.{name}": [getattr(row, name) for row in rows] for name in names}


def rows_of(table: str, kind: type[Row], columns: Columns) -> list[Row]:
    fields: Any = dataclasses.fields(kind)  # type: ignore[arg-type]
    values = (map(field.type, columns[f"{table}.{field.name}"]) for field in fields)
    return [kind(*row) for row in zip(*values, strict=True)]


def _array(name: str, values: Any, version: int) -> Records:
    """A column as an array, which is the same if a database has written 1.0 as 1, or -0.0 as 0."""
    try:
        if isinstance(values, list):
            if values and isinstance(values[0], str):
                return np.array(values, dtype="<u8")
            if version == 1 and name.partition(".")[2] in _INTEGERS_OF_FORMAT_1:
                return np.array(values, dtype="<i8")
            return np.array([-math.inf if v is None else v + 0.0 for v in values], dtype="<f8")
    except (TypeError, ValueError, OverflowError):
        pass
    raise ValueError(f"this router's state is damaged: {name} is not a list of numbers")


def _checksum(state: Columns, pending: Columns, version: int) -> int:
    """It covers the values and not the text, since a database may reorder or reformat them."""
    names = [name for part in State._fields for name in sorted(state) if name.startswith(part)]
    columns = [(name, state[name]) for name in names] + sorted(pending.items())
    checksum = 0
    for name, values in columns:
        label = name.encode() if version > 1 else b""
        checksum = zlib.crc32(label + _array(name, values, version).tobytes(), checksum)
    return checksum


def _plain(columns: Columns) -> Columns:
    """Write minus infinity as null, since JSON has no infinity."""
    return {name: [None if v == -math.inf else v for v in each] for name, each in columns.items()}


def state_columns(state: State) -> Columns:
    return {
        name: (field.astype(str) if field.dtype == np.uint64 else field + 0).ravel().tolist()
        for name, field in named_fields(state).items()
        if name not in _NOT_STORED
    }


def dumps(settings: dict[str, Any], owed: list[Any], pending: Columns, state: Columns) -> str:
    """`owed` has pairs of an arm's name and the number of rewards that are still to come for it."""
    content = {**settings, "owed": owed, "pending": _plain(pending), "state": _plain(state)}
    content["checksum"] = _checksum(state, pending, _VERSION)
    return json.dumps({"format": _FORMAT, "version": _VERSION, **content}, allow_nan=False)


def loads(text: str | bytes) -> tuple[dict[str, Any], list[Any], Columns, State]:
    """The four parts that `dumps` took. The caller checks the values of the first two."""
    if not isinstance(text, str | bytes | bytearray):
        raise refusal("text", text, "what to_json returned, as str or bytes")
    try:
        content = json.loads(text.removeprefix("\ufeff") if isinstance(text, str) else text)
    except (ValueError, RecursionError) as error:
        raise ValueError(f"this is not a router's JSON, or it is cut short: {error}") from None
    if not isinstance(content, dict) or content.pop("format", None) != _FORMAT:
        raise ValueError(f'this JSON is not a router\'s: its "format" is not "{_FORMAT}"')
    if (version := content.pop("version", None)) not in (1, _VERSION):
        raise ValueError(
            f"this router was stored in format {version!r}, and this release reads formats up to "
            f"{_VERSION}. Upgrade {package.NAME} to load a later one"
        )
    if version == 1:
        content |= PENDING_SETTINGS | {"pending": {}}
    if odd := sorted(_KEYS ^ set(content)):
        raise ValueError(f"this router's JSON lacks, or should not have, {', '.join(odd)}")
    owed, state, pending = (content.pop(key) for key in ("owed", "state", "pending"))
    if not isinstance(arms := content["arms"], list) or not arms:
        raise refusal('"arms"', arms, "a list of names")
    if not isinstance(owed, list) or any(type(p) is not list or len(p) != 2 for p in owed):
        raise refusal('"owed"', owed, "a list of pairs of a name and a count")
    are_columns = isinstance(state, dict) and isinstance(pending, dict)
    if not are_columns or _checksum(state, pending, version) != content.pop("checksum"):
        raise ValueError("this router's state is damaged: it does not match its checksum")
    fields = {name: _array(name, values, version) for name, values in state.items()}
    if len(fields.get("arms.pulls", ())) != len(arms):
        raise ValueError(f"this router's state is not that of {len(arms)} arms")
    pending = {name: [-math.inf if v is None else v for v in pending[name]] for name in pending}
    return content, owed, pending, upgraded(fields, len(arms))
