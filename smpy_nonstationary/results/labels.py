"""Finding a policy, or an arm, by what the user calls it."""

from collections.abc import Sequence

from ..utils.text import plain


def places_of(label: object, labels: Sequence[str]) -> list[int]:
    """The indexes of the labels that equal `label` as they are stored, or else as they print."""
    stored = [place for place, one in enumerate(labels) if one == label]
    return stored or [place for place, one in enumerate(labels) if plain(one) == label]


def unknown_label(what: str, label: object, labels: Sequence[str]) -> ValueError:
    known = ", ".join(repr(plain(one)) for one in dict.fromkeys(labels))
    return ValueError(f"{what} must be one of {known}, not {label!r}")


def place_of(label: object, labels: Sequence[str], what: str = "label") -> int:
    places = places_of(label, labels)
    if not places:
        raise unknown_label(what, label, labels)
    if len(places) > 1:
        alike = " and ".join(repr(labels[place]) for place in places)
        raise ValueError(f"{label!r} may mean {alike}: give the {what} as it is stored")
    return places[0]
