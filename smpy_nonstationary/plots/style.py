"""Where a plot is drawn: in a figure of ours, with our look, or on the user's axes, with theirs."""

import contextlib
import functools
import io
import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import matplotlib.style
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler
from matplotlib.text import Text

from ..host.patches.rebinding import rebound
from ..utils.arguments import refusal
from ..utils.files import write_atomically
from ..utils.text import wrapped
from .text import with_formulas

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
    "legend.handlelength": 3.2,  # long enough to show the dashes beside a marker
    "lines.linewidth": 1.5,
    "lines.markersize": 4,
    "savefig.dpi": 200,
    "pdf.fonttype": 42,  # publishers refuse Type 3 fonts
}
_LEGEND_ROWS = 25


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

    It is enlarged to fit the legends beside its panels, so that the panels keep their size.
    """
    with our_style():
        figure = _Figure(figsize=size, layout="constrained")
        panels = list(figure.subplots(rows, columns, squeeze=False, **options).flat)
        yield figure, panels
        legends = filter(None, (axes.get_legend() for axes in panels))
        if inches := [legend.get_window_extent().size / figure.dpi for legend in legends]:
            widths, heights = zip(*inches, strict=True)
            needed = rows * (max(heights) + 1)  # an inch for the title and the labels
            figure.set_size_inches(size[0] + sum(widths) / rows, max(size[1], needed))


@contextlib.contextmanager
def panel_grid(
    count: int, size: tuple[float, float], title: str
) -> Iterator[tuple[Figure, list[Axes]]]:
    """A figure of that many panels, each of that size, at most three abreast."""
    columns = min(3, math.ceil(math.sqrt(count)))
    rows = math.ceil(count / columns)
    with new_figure(rows, columns, (1 + size[0] * columns, 1 + size[1] * rows)) as (figure, panels):
        for axes in panels[count:]:
            axes.remove()
        figure.suptitle(title, wrap=True)
        yield figure, panels[:count]


@contextlib.contextmanager
def canvas(
    ax: Axes | None, title: str = "", legend: bool = True, size: tuple[float, float] = (6.0, 3.8)
) -> Iterator[Axes]:
    """The user's axes, or those of a new figure. A title that the user has set stays.

    If anything with a label is drawn, a legend lists every labelled artist on the axes.
    """
    if ax is not None and not isinstance(ax, Axes):
        raise refusal("ax", ax, "one matplotlib Axes")
    with contextlib.ExitStack() as stack:
        axes = stack.enter_context(new_figure(size=size))[1][0] if ax is None else ax
        listed = axes.get_legend_handles_labels()
        yield axes
        if legend and axes.get_legend_handles_labels() != listed:
            _add_legend(axes)
        if title and not (axes.get_title("left") or axes.get_title() or axes.get_title("right")):
            set_title(axes, title)
        if not is_ours(axes):
            labels = axes.xaxis.label, axes.yaxis.label
            for label, pixels in zip(labels, axes.bbox.size, strict=True):
                label.set_text("\n".join(_wrapped(label.get_text(), label, pixels)))


def _add_legend(axes: Axes) -> None:
    """Put it beside our own axes. On a user's it goes inside, unless it is taller than the axes."""
    beside: dict[str, Any] = {"loc": "upper left", "bbox_to_anchor": (1, 1)}
    if is_ours(axes):
        _, labels = axes.get_legend_handles_labels()
        axes.legend(ncols=math.ceil(len(labels) / _LEGEND_ROWS), **beside)
        return
    inside = axes.legend()
    width, height = np.divide(inside.get_window_extent().size, axes.bbox.size)
    points = inside.prop.get_size_in_points()
    if height < 1:
        axes.legend(fontsize=points * min(1, 0.95 / width))
        return
    axes.legend(fontsize=points * min(0.95 / height, 0.6 / width), **beside)
    if not figure_of(axes).get_constrained_layout():  # something must make room for it
        figure_of(axes).set_layout_engine("tight")


def _wrapped(text: str, like: Text, pixels: float) -> list[str]:
    """Wrap to about `pixels`, in the font of `like`. Matplotlib only wraps to a figure's width."""
    letter = 0.5 * float(like.get_fontsize()) * like.figure.dpi / 72
    return wrapped(text, max(12, int(pixels / letter)))


def set_title(axes: Axes, title: str) -> None:
    drawn = axes.set_title("")
    drawn.set_text("\n".join(map(with_formulas, _wrapped(title, drawn, axes.bbox.width))))


def _lean_fonts() -> contextlib.AbstractContextManager[object]:
    """Drop the fonts' layout tables, which a PDF does not use but which take most of its time."""
    from fontTools import subset  # matplotlib's own dependency, which it too loads only for a PDF

    dropped = [*subset.Options().drop_tables, "GDEF", "GPOS", "GSUB", "MATH"]
    return rebound(subset, Options=functools.partial(subset.Options, drop_tables=dropped))


def save_figure(figure: Figure, stem: Path) -> list[Path]:
    """Write `stem.png` and `stem.pdf`."""
    png, layout = _rendered(figure, "png"), figure.get_layout_engine()
    with our_style(), _lean_fonts():
        figure.set_layout_engine(None)  # the PDF keeps the layout of the PNG
        pdf = _rendered(figure, "pdf", metadata={"CreationDate": None})
    figure.set_layout_engine(layout)
    return [write_atomically(f"{stem}.png", png), write_atomically(f"{stem}.pdf", pdf)]
