"""What a user can say about a table's file, and how a message points to it."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

import pandas as pd

from ..utils.arguments import integer, refusal
from ..utils.arrays import Booleans

#: The options that each name one column.
_ROLES = ("arm", "value", "reward", "successes", "trials")
_CHOICES = {
    "missing": ("drop", "previous", "zero"),
    "order": ("time", "file"),
    "decimal": (".", ","),
    "transpose": (True, False),
}


def option(name: str, value: object = ...) -> str:
    """An option as Python and the command line spell it.

    >>> option("skip_rows", [7]), option("decimal", ",")
    ('skip_rows=[7] (--skip-rows 7)', "decimal=',' (--decimal ,)")
    """
    flag = f"--{'no-' if value is False else ''}{name.replace('_', '-')}"
    values = [] if isinstance(value, bool) else value if isinstance(value, list) else [value]
    typed = " ".join([flag, *("..." if v is ... else shlex.quote(str(v)) for v in values)])
    return f"{name}={'...' if value is ... else repr(value)} ({typed})"


def quoted(text: str) -> str:
    """A cell or a name within a message: short, and with control characters escaped."""
    short = text if len(text) <= 60 else text[:57] + "..."
    return "'" + "".join(c if c.isprintable() else repr(c)[1:-1] for c in short) + "'"


def listed(items: Sequence[object], most: int = 12) -> str:
    shown = ", ".join(map(str, items[:most]))
    return shown if len(items) <= most else f"{shown} and {len(items) - most:,} more"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


@dataclass
class Options:
    """The keywords of `read_table`, which describes them, and what the reading has found."""

    columns: Sequence[str | int] | None = None
    time: str | int | Sequence[str | int] | Literal[False] | None = None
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
    reward: str | int | None = None
    successes: str | int | None = None
    trials: str | int | None = None
    success_value: str | float | Sequence[str | float] | None = None
    #: What messages call the data.
    source: str = "the array"
    notes: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        for name, allowed in _CHOICES.items():
            if getattr(self, name) not in (None, *allowed):
                raise refusal(option(name), getattr(self, name), " or ".join(map(repr, allowed)))
        for name in ("columns", "skip_rows"):
            if (given := getattr(self, name)) is not None:
                if not pd.api.types.is_list_like(given):
                    raise refusal(option(name), given, "a list")
                setattr(self, name, list(given))
        if self.columns is not None and not 0 < len(set(self.columns)) == len(self.columns):
            raise refusal(option("columns"), self.columns, "one name or more, each once")
        integer(option("header"), self.header or 0, 0)
        for row in self.skip_rows or []:
            integer(f"each of {option('skip_rows')}", row)
        if self.separator is not None and len(self.separator) != 1:
            raise refusal(option("separator"), self.separator, "one character")
        if self.reward is None:
            self.refuse(f"it is for a log, which needs {option('reward')}", "success_value")
        else:
            self.refuse("a row with a reward is one trial of a log", "successes", "trials")
        if self.order == "file":
            self.refuse("the file's order is kept", "date_format")
        if self.are_records:
            needed = ["arm"] if self.reward is not None else ["arm", "successes", "trials"]
            if lacking := [option(name) for name in needed if getattr(self, name) is None]:
                raise ValueError(f"a log or counts also need {' and '.join(lacking)}")
            lasting = ["missing"] if self.missing == "previous" else []
            self.refuse("it is for a table of every arm's values", "value", "transpose", *lasting)

    @property
    def roles(self) -> list[tuple[str, str | int]]:
        """Each option that names a column, with that column. The time may have several."""
        times = self.time if isinstance(self.time, list | tuple) else [self.time]
        given = [(name, getattr(self, name)) for name in _ROLES] + [("time", key) for key in times]
        return [(name, key) for name, key in given if key is not None and key is not False]

    def unskipped(self, rows: pd.Index) -> Booleans:
        skipped = self.skip_rows or []
        if max(skipped, default=0) > rows.max():
            raise ValueError(f"{option('skip_rows', skipped)} goes past the last row, {rows.max()}")
        return ~rows.isin(skipped)

    @property
    def are_records(self) -> bool:
        """Whether the rows are a log or counts, and so hold only the arms that were played."""
        return (self.reward, self.successes, self.trials) != (None, None, None)

    def note(self, inference: str) -> None:
        self.notes.append(inference)

    def refuse(self, reason: str, *names: str) -> None:
        """An option that would be ignored is an error."""
        for name in names:
            if getattr(self, name) is not None:
                raise ValueError(f"{option(name, getattr(self, name))} has no effect: {reason}")
