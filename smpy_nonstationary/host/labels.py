"""Labels that show how a run's policies differ, and that are true in every environment."""

import collections
import re
from collections.abc import Sequence

from ..utils.text import shared_part
from .configuration import Entry
from .parameters import ByEnvironment, Place, name_of


def labels_of(entries: Sequence[Entry], own: Sequence[Sequence[str]]) -> list[str]:
    """`own[i]` holds what entry i's policy calls itself in each environment."""
    labels = [
        shared_part(names) + entry.suffix if entry.label is None else entry.label
        for entry, names in zip(entries, own, strict=True)
    ]
    for group in _groups([entry.number for entry in entries]):
        _show_grids(labels, {i: entries[i] for i in group})
    for group in _groups(labels):
        _show_differences(labels, {i: entries[i] for i in group})
    return labels


def parameter_name(place: Place, others: Sequence[Place]) -> str:
    """The last key of `place`, or all its keys if the last alone is ambiguous."""
    is_plain = isinstance(place[-1], str) and sum(other[-1] == place[-1] for other in others) == 1
    return str(place[-1]) if is_plain else ".".join(str(key) for key in place if key != "params")


def with_settings(label: str, settings: Sequence[str]) -> str:
    """Add to the list in the label's brackets.

    >>> with_settings("DTS(γ=0.9)", ["lower=1"]), with_settings("UCB", ["lower=1"])
    ('DTS(γ=0.9, lower=1)', 'UCB(lower=1)')
    """
    if not settings:
        return label
    start = label[:-1] + ", " if label.endswith(")") else label + "("
    return f"{start}{', '.join(settings)})"


def _groups(keys: Sequence[object]) -> list[list[int]]:
    positions = collections.defaultdict(list)
    for position, key in enumerate(keys):
        positions[key].append(position)
    return list(positions.values())


def _show_grids(labels: list[str], combinations: dict[int, Entry]) -> None:
    """Name each grid's value, unless the policy's own label does."""
    places = list(next(iter(combinations.values())).chosen)
    settings: dict[int, list[str]] = {i: [] for i in combinations}
    for place in places:
        values = {i: entry.chosen[place] for i, entry in combinations.items()}
        if any(isinstance(value, ByEnvironment) for value in values.values()):
            continue
        texts = distinct_names(list(values.values()))
        stated = all(
            re.search(rf"= ?{re.escape(text)}(?![\w.])", labels[i])
            for i, text in zip(values, texts, strict=True)
        )
        # A label may hold the same number by chance, but then it does not change with it.
        tells_apart = len({labels[i] for i in values}) == len(
            {(labels[i], text) for i, text in zip(values, texts, strict=True)}
        )
        if not (stated and tells_apart):
            for i, text in zip(values, texts, strict=True):
                settings[i].append(f"{parameter_name(place, places)}={text}")
    for i in combinations:
        labels[i] = with_settings(labels[i], settings[i])


def distinct_names(values: Sequence[object]) -> list[str]:
    """Different values that would read alike, such as two lambdas, are numbered."""
    different = list({id(value): value for value in values}.values())
    for spell in (name_of, lambda value: repr(value) if isinstance(value, float) else ""):
        if len({spell(value) for value in different} - {""}) == len(different):
            return [spell(value) for value in values]
    numbers = {id(value): number for number, value in enumerate(different, start=1)}
    return [f"candidate {numbers[id(value)]}" for value in values]


def _show_differences(labels: list[str], alike: dict[int, Entry]) -> None:
    """Entries with the same label get the parameters in which they differ."""
    if len(alike) < 2 or not all(isinstance(entry.recipe, dict) for entry in alike.values()):
        return
    shown = {
        i: {
            name: name_of(value)
            for name, value in entry.recipe["params"].items()
            if not isinstance(value, ByEnvironment)
        }
        for i, entry in alike.items()
    }
    for i, own in shown.items():
        differ = [name for name in own if any(o.get(name) != own[name] for o in shown.values())]
        labels[i] = with_settings(labels[i], [f"{name}={own[name]}" for name in differ])
