"""A colour, a dash and a marker for each policy or arm, so that no two look alike."""

from collections.abc import Mapping, Sequence
from typing import Any

from matplotlib.axes import Axes
from matplotlib.colors import is_color_like, to_rgba
from matplotlib.typing import ColorType

from ..results.labels import places_of, unknown_label
from ..utils.arguments import refusal
from .style import is_ours

Colors = Sequence[ColorType] | Mapping[str, ColorType] | None

_DASHES = ("-", "--", ":", "-.")
_MARKERS = "osD^vPX<>hp"
_HATCHES = (None, "////", "....", "xxxx")


def _chosen(colors: Colors, *namings: Sequence[str]) -> dict[int, ColorType]:
    """The user's colours, by index. A dict's keys may come from any of the `namings`."""
    if colors is None:
        return {}
    allowed = "a list of colours, or a dict of them by label"
    if isinstance(colors, str) or not hasattr(colors, "__len__") or len(colors) == 0:
        raise refusal("colors", colors, allowed)
    for color in colors.values() if isinstance(colors, Mapping) else colors:
        if not is_color_like(color):
            raise refusal("each of colors", color, "a matplotlib colour")
    if not isinstance(colors, Mapping):
        return {place: colors[place % len(colors)] for place in range(len(namings[0]))}
    chosen: dict[int, ColorType] = {}
    for label, color in colors.items():
        places = [place for names in namings for place in places_of(label, names)]
        if not places:
            raise unknown_label("a key of colors", label, [n for names in namings for n in names])
        chosen |= dict.fromkeys(places, color)
    return chosen


class Palette:
    """Takes one style for each name from the axes' own cycle, as successive `plot` calls would.

    A name's style depends only on its index, so it is the same in every panel.
    """

    def __init__(
        self, axes: Axes, colors: Colors, names: Sequence[str], *other_names: Sequence[str]
    ) -> None:
        chosen = _chosen(colors, names, *other_names)
        self._lines: list[dict[str, Any]] = []
        self._repeats: list[int] = []
        seen = []
        for place in range(len(names)):
            (probe,) = axes.plot([], [])
            probe.remove()
            line: dict[str, Any] = {
                "color": chosen.get(place, probe.get_color()),
                "linestyle": probe.get_linestyle(),
                "linewidth": probe.get_linewidth(),
                "marker": probe.get_marker(),
            }
            seen.append((to_rgba(line["color"]), line["linestyle"], line["marker"]))
            repeats = seen.count(seen[-1]) - 1
            if repeats:
                line["linestyle"] = _DASHES[repeats % len(_DASHES)]
            # Markers let our own figures survive printing in grey.
            if line["marker"] == "None" and (is_ours(axes) or repeats >= len(_DASHES)):
                line["marker"] = _MARKERS[place % len(_MARKERS)]
            self._lines.append(line)
            self._repeats.append([color for color, *_ in seen].count(seen[-1][0]) - 1)

    def color(self, place: int) -> ColorType:
        return self._lines[place]["color"]

    def curve(self, place: int, points: int) -> dict[str, Any]:
        """The style of a curve. If it has markers, there are about eight, staggered by curve."""
        every = max(1, points // 8)
        first = every * (place + 1) // (len(self._lines) + 1)
        return self._lines[place] | {"markevery": (first, every)}

    def points(self, place: int) -> dict[str, Any]:
        """The style of a line through a few measured points, each with a marker."""
        line = self._lines[place]
        unmarked = line["marker"] == "None"
        return line | {"marker": _MARKERS[place % len(_MARKERS)]} if unmarked else line

    def bar(self, place: int) -> dict[str, Any]:
        hatch = _HATCHES[self._repeats[place] % len(_HATCHES)]
        pattern = {"hatch": hatch, "edgecolor": "white", "linewidth": 0} if hatch else {}
        return {"color": self.color(place), **pattern}
