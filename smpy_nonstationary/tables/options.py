"""What a user can say about a table's file, and how a message points to it."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from ..utils.arguments import integer, refusal

MISSING = ("drop", "previous", "zero")
ORDERS = ("time", "file")


def option(name: str, value: object = ...) -> str:
    """An option as Python and the command line spell it.

    >>> option("skip_rows", [7]), option("decimal", ",")
    ('skip_rows=[7] (--skip-rows 7)', "decimal=',' (--decimal ,)")
    """
    flag = name.replace("_", "-")
    if value is ...:
        return f"{name}=... (--{flag} ...)"
    if isinstance(value, bool):
        return f"{name}={value} (--{'' if value else 'no-'}{flag})"
    words = [shlex.quote(str(word)) for word in (value if isinstance(value, list) else [value])]
    return f"{name}={value!r} ({' '.join([f'--{flag}', *words])})"


def quoted(text: str) -> str:
    """A cell or a name within a message: short, and with no character that a terminal obeys."""
    short = text if len(text) <= 60 else text[:57] + "..."
    return "'" + "".join(c if c.isprintable() else repr(c)[1:-1] for c in short) + "'"


def listed(items: Sequence[object], most: int = 12) -> str:
    shown = ", ".join(map(str, items[:most]))
    return shown if len(items) <= most else f"{shown} and {len(items) - most:,} more"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


@dataclass(frozen=True)
class Options:
    """The keywords of `read_table`, which describes them."""

    columns: Sequence[str | int] | None = None
    time: str | int | Literal[False] | None = None
    arm: str | int | None = None
    value: str | int | None = None
    missing: str | None = None
    order: str | None = None
    header: int | None = None
    skip_rows: Sequence[int] | None = None
    separator: str | None = None
    decimal: str | None = None
    date_format: str | None = None
    encoding: str | None = None
    sheet: str | None = None
    transpose: bool | None = None

    def __post_init__(self) -> None:
        choices = {
            "missing": MISSING,
            "order": ORDERS,
            "decimal": (".", ","),
            "transpose": (True, False),
        }
        for name, allowed in choices.items():
            if getattr(self, name) not in (None, *allowed):
                raise refusal(option(name), getattr(self, name), " or ".join(map(repr, allowed)))
        for name in ("columns", "skip_rows"):
            given = getattr(self, name)
            if given is not None and (isinstance(given, str) or not hasattr(given, "__len__")):
                raise refusal(option(name), given, "a list")
        if self.columns is not None and not len(self.columns):
            raise refusal(option("columns"), self.columns, "at least one name")
        if self.header is not None:
            integer(option("header"), self.header, 0)
        for row in () if self.skip_rows is None else self.skip_rows:
            integer(f"each of {option('skip_rows')}", row)
        if self.separator is not None and len(self.separator) != 1:
            raise refusal(option("separator"), self.separator, "one character")

    def refuse(self, reason: str, *names: str) -> None:
        """An option that would be ignored is an error."""
        for name in names:
            if getattr(self, name) is not None:
                raise ValueError(f"{option(name, getattr(self, name))} has no effect: {reason}")
