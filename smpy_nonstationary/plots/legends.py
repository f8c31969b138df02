"""Labels for `canvas` to list."""

from collections.abc import Sequence

from matplotlib.artist import Artist
from matplotlib.axes import Axes


def legend(axes: Axes, entries: Sequence[tuple[Artist, str]]) -> None:
    for handle, label in entries:
        handle.set_label(label)
