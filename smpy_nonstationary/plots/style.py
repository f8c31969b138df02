"""Our figures' look, whatever rcParams the host or the user has set."""

import contextlib
import io
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import matplotlib.style
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.mathtext import MathTextParser

from ..utils.files import write_atomically
from ..utils.text import literal, mathtext

# Okabe and Ito's colours, which colour-blind readers can tell apart, without their pale yellow.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#7F7F7F")
_DASHES = ("-", "--", "-.", ":")
_MARKERS = "osD^vPX*<>h"
_SETTINGS = {
    "font.size": 9,
    "axes.titlesize": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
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


@contextlib.contextmanager
def new_figure(
    rows: int = 1, columns: int = 1, size: tuple[float, float] = (6.0, 3.8), **options: Any
) -> Iterator[tuple[Figure, list[Axes]]]:
    """A figure outside pyplot, so that it needs no screen and is freed like any object."""
    with our_style():
        figure = _Figure(figsize=size, layout="constrained")
        yield figure, list(figure.subplots(rows, columns, squeeze=False, **options).flat)


def colour(number: int) -> str:
    return COLOURS[number % len(COLOURS)]


def line_style(number: int) -> dict[str, Any]:
    """Markers too, so that the lines survive printing in grey."""
    return {
        "color": colour(number),
        "linestyle": _DASHES[number // len(COLOURS) % len(_DASHES)],
        "marker": _MARKERS[number % len(_MARKERS)],
    }


def policy_label(label: str) -> str:
    """The host's labels are TeX. One that is not valid as such is drawn as it is."""
    if "$" in label:
        try:
            MathTextParser("path").parse(mathtext(label).replace("\n", " "))
        except ValueError:
            return literal(label)
    return mathtext(label)


def legend(
    axes: Axes, entries: list[tuple[Any, str]], inside: Any = "upper left", columns: int = 1
) -> None:
    """Beside the axes if `inside` is None or the entries are many."""
    if not entries:
        return
    handles, labels = zip(*entries, strict=True)
    # Matplotlib drops a label that starts with an underscore; a zero-width space keeps it.
    names = ["\u200b" + label if label.startswith("_") else label for label in labels]
    if inside and len(entries) <= 8:
        axes.legend(handles, names, loc=inside, ncols=columns)
    else:
        columns = 1 + (len(entries) - 1) // 20
        axes.legend(handles, names, loc="upper left", bbox_to_anchor=(1, 1), ncols=columns)


def save_figure(figure: Figure, stem: Path) -> list[Path]:
    """Write `stem.png` and `stem.pdf`."""
    return [
        write_atomically(f"{stem}.{suffix}", _rendered(figure, suffix, metadata=metadata))
        for suffix, metadata in (("png", {}), ("pdf", {"CreationDate": None}))
    ]
