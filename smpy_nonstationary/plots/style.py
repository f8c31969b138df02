"""Where a plot is drawn: in a figure of ours, with our look, or on the user's axes, with theirs."""

import contextlib
import io
import re
import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import matplotlib.style
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.rcsetup import cycler
from matplotlib.text import Text

from ..utils.arguments import refusal
from ..utils.files import write_atomically
from .legends import place_legends
from .text import verbatim

# Okabe and Ito's colours, which colour-blind readers can tell apart, without their pale yellow.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#7F7F7F")
_SETTINGS: dict[Any, Any] = {
    "font.size": 9,
    "axes.titlesize": 10,
    "axes.titlelocation": "left",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.prop_cycle": cycler(color=COLOURS),
    "grid.color": "#E6E6E6",
    "legend.fontsize": 8,
    "legend.frameon": False,
    "lines.linewidth": 1.5,
    "lines.markersize": 4,
    "savefig.dpi": 200,
    "pdf.fonttype": 42,  # publishers refuse Type 3 fonts
}


def our_style() -> contextlib.AbstractContextManager[None]:
    return matplotlib.style.context(["default", _SETTINGS])


def _rendered(figure: Figure, suffix: str, **options: Any) -> bytes:
    buffer = io.BytesIO()
    with our_style():
        figure.savefig(buffer, format=suffix, **options)
    return buffer.getvalue()


class _Figure(Figure):
    def _repr_png_(self) -> bytes:
        """Jupyter shows it whether or not pyplot is in use."""
        return _rendered(self, "png", dpi=110)


def figure_of(axes: Axes) -> Figure:
    """The whole figure, even if the axes are in a subfigure."""
    return axes.figure.figure


def is_ours(axes: Axes) -> bool:
    return isinstance(figure_of(axes), _Figure)


@contextlib.contextmanager
def new_figure(
    rows: int = 1, columns: int = 1, size: tuple[float, float] = (6.0, 3.8), **options: Any
) -> Iterator[tuple[Figure, list[Axes]]]:
    """A figure outside pyplot, so that it needs no screen and is freed like any object.

    Its legends are placed at the end, when the scales and the titles are known.
    """
    with our_style():
        figure = _Figure(figsize=size, layout="constrained")
        panels = list(figure.subplots(rows, columns, squeeze=False, **options).flat)
        yield figure, panels
        place_legends(figure, panels, may_grow=len(panels) == 1)


@contextlib.contextmanager
def canvas(
    ax: Axes | None, title: str = "", legend: bool = True, size: tuple[float, float] = (6.0, 3.8)
) -> Iterator[Axes]:
    """The user's axes, or those of a new figure. A title that the user has set stays."""
    if ax is not None and not isinstance(ax, Axes):
        raise refusal("ax", ax, "one matplotlib Axes")
    with contextlib.ExitStack() as stack:
        axes = stack.enter_context(new_figure(size=size))[1][0] if ax is None else ax
        earlier = axes.get_legend()
        yield axes
        if title and not (axes.get_title("left") or axes.get_title() or axes.get_title("right")):
            set_title(axes, title)
        if not legend:
            axes.legend_ = earlier
        if ax is not None:
            _fit_label(ax, ax.xaxis.label, ax.bbox.width)
            _fit_label(ax, ax.yaxis.label, ax.bbox.height)
            if ax.get_legend() is not earlier:
                place_legends(figure_of(ax), [ax], may_grow=False)
                _fit_label(ax, ax.yaxis.label, ax.bbox.height)


def _letters_in(axes: Axes, pixels: float, font_size: float | str) -> int:
    points = FontProperties(size=font_size).get_size_in_points()
    return max(12, int(pixels * 72 / figure_of(axes).dpi / (0.5 * points)))


def set_title(axes: Axes, title: str) -> None:
    """In a user's small panel, a long title is set smaller before it is wrapped."""
    size, width = matplotlib.rcParams["axes.titlesize"], 72
    if not is_ours(axes):
        size = size if len(title) <= _letters_in(axes, axes.bbox.width, size) else "medium"
        width = _letters_in(axes, axes.bbox.width, size)
    lines = textwrap.wrap(title, width, max_lines=3)
    axes.set_title("\n".join(map(verbatim, lines)), fontsize=size)


def _fit_label(axes: Axes, label: Text, pixels: float) -> None:
    """In a small panel a label leaves out the number of runs, and then takes a second line."""
    text, room = label.get_text(), _letters_in(axes, pixels, label.get_fontsize())
    if max(map(len, text.split("\n"))) > room:
        text = re.sub(r"(?<!each) of [\d,]+ runs|(?<=\()[\d,]+ runs, | \([\d,]+ runs\)", "", text)
        label.set_text(text.replace(" (", "\n(", 1) if len(text) > room else text)


def save_figure(figure: Figure, stem: Path) -> list[Path]:
    """Write `stem.png` and `stem.pdf`."""
    return [
        write_atomically(f"{stem}.{suffix}", _rendered(figure, suffix, metadata=metadata))
        for suffix, metadata in (("png", {}), ("pdf", {"CreationDate": None}))
    ]
