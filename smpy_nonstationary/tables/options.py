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
    return f"{name}={'...' if value is ... else repr(value)} ({flag(name, value)})"


def flag(name: str, value: object) -> str:
    """An option as it is typed in a shell."""
    name = name.replace("_", "-")
    if isinstance(value, bool):
        return f"--{'' if value else 'no-'}{name}"
    values = value if isinstance(value, list) else [value]
    return " ".join([f"--{name}", *("..." if v is ... else shlex.quote(str(v)) for v in values)])


def quoted(text: str) -> str:
    """A cell or a name within a message: short, and with no character that a terminal obeys."""
    short = text if len(text) <= 60 else text[:57] + "..."
    return "'" + "".join(c if c.isprintable() else repr(c)[1:-1] for c in short) + "'"


def listed(items: Sequence[object], most: int = 12) -> str:
    shown = ", ".join(map(str, items[:most]))
    return shown if len(items) <= most else f"{shown} and {len(items) - most:,} more"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


class RecordsError(ValueError):
    """A file looks like a log or like counts. `read_table` adds the command that reads it so."""

    #: That command, once it is in the message.
    command: str | None = None

    def __init__(
        self, finding: str, keywords: dict[str, str | int] | None = None, other_way: str = ""
    ) -> None:
        super().__init__(finding)
        self.keywords, self.other_way = keywords or {}, other_way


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
    reward: str | int | None = None
    successes: str | int | None = None
    trials: str | int | None = None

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
        if self.are_records:
            self._check_records()

    @property
    def are_records(self) -> bool:
        """Whether the rows are a log or counts, and so hold only the arms that were played."""
        return any(given is not None for given in (self.reward, self.successes, self.trials))

    @property
    def has_no_totals(self) -> bool:
        """An empty `skip_rows` says that every row is data, even if it adds up."""
        return self.skip_rows is not None and not len(self.skip_rows)

    def _check_records(self) -> None:
        if self.reward is not None:
            self.refuse("a row with a reward is one trial of a log", "successes", "trials")
        needed = ["arm"] if self.reward is not None else ["arm", "successes", "trials"]
        kind = "a log" if self.reward is not None else "a file of counts"
        if lacking := [option(name) for name in needed if getattr(self, name) is None]:
            raise ValueError(f"{kind} also needs {' and '.join(lacking)}")
        self.refuse(f"it is for a table of every arm's values, not {kind}", "value", "transpose")
        if self.missing == "previous":
            self.refuse(f"in {kind}, no value lasts until the next", "missing")

    def advice(self, error: RecordsError, path: str | None) -> str:
        """The error's whole message, with a command for a file. It keeps the options that apply."""
        given = {name: value for name, value in vars(self).items() if value is not None}
        for name in ("value", "missing", "transpose"):
            given.pop(name, None)
        given = error.keywords | {k: v for k, v in given.items() if k not in error.keywords}
        keywords = ", ".join(f"{name}={value!r}" for name, value in given.items())
        way = f"give {keywords}."
        if path is not None:
            flags = " ".join(flag(name, value) for name, value in given.items())
            error.command = f"smpy-nonstationary compare {shlex.quote(path)} {flags}"
            way = f"run\n    {error.command}\nor from Python, {way}"
        return f"{error}. If so, {way} {error.other_way}".rstrip()

    def refuse(self, reason: str, *names: str) -> None:
        """An option that would be ignored is an error."""
        for name in names:
            if getattr(self, name) is not None:
                raise ValueError(f"{option(name, getattr(self, name))} has no effect: {reason}")
