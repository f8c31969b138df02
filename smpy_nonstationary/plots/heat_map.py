"""A table of ratios, coloured on either side of 1."""

import math
from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure

from .style import canvas, figure_of
from .text import verbatim, with_formulas

_LIMIT = 4.0
_TICKS = {0.25: "≤ ¼", 0.5: "½", 1.0: "1", 2.0: "2", 4.0: "≥ 4"}


def show_ratio(ratio: float) -> str:
    return f"{ratio:.2f}" if ratio < 9.995 else f"{ratio:.0f}"


def heat_map(
    groups: Mapping[str, pd.DataFrame],
    title: str,
    notes: Mapping[tuple[str, str], str],
    ax: Axes | None = None,
) -> Figure:
    """Tables with the same rows, side by side. A NaN reads as its note, or else as "n/a"."""
    tables = {name: table for name, table in groups.items() if not table.empty}
    widths = [len(table.columns) for table in tables.values()]
    joined = pd.concat(list(tables.values()), axis=1)
    margin = 1.4 + 0.075 * max(map(len, joined.index))
    size = (max(5.5, margin + 0.45 * sum(widths)), 1.8 + 0.28 * len(joined))
    with canvas(ax, title, size=size) as axes:
        _draw(axes, joined, notes)
        ends = np.cumsum(widths) - 0.5
        for edge in ends[:-1]:
            axes.axvline(edge, color="white", linewidth=6)
        names = axes.secondary_xaxis("top")
        names.set_xticks(ends - np.array(widths) / 2, [verbatim(name) for name in tables])
        names.tick_params(length=0)
        names.spines[:].set_visible(False)
    return figure_of(axes)


def _draw(axes: Axes, table: pd.DataFrame, notes: Mapping[tuple[str, str], str]) -> None:
    ratios = table.to_numpy(dtype=float)
    # Blue against red, which colour-blind readers can tell apart; the numbers serve in grey.
    colours = colormaps["RdBu_r"].with_extremes(bad="#D9D9D9")
    clipped = np.clip(ratios, 1 / _LIMIT, _LIMIT)
    image = axes.imshow(clipped, cmap=colours, norm=LogNorm(1 / _LIMIT, _LIMIT), aspect="auto")
    for (row, column), ratio in np.ndenumerate(ratios):
        note = notes.get((table.index[row], table.columns[column]), "n/a")
        is_dark = abs(math.log(clipped[row, column])) > 0.62 * math.log(_LIMIT)
        text = note if math.isnan(ratio) else show_ratio(ratio)
        ink = "white" if is_dark else "black"
        axes.text(column, row, text, ha="center", va="center", fontsize="small", color=ink)
    names = [with_formulas(name) for name in table.columns]
    axes.set_xticks(range(len(names)), names, rotation=40, ha="right", rotation_mode="anchor")
    axes.set_yticks(range(len(table)), [verbatim(row) for row in table.index])
    axes.tick_params(length=0)
    axes.grid(False)
    axes.spines[:].set_visible(False)
    bar = axes.figure.colorbar(image, ax=axes, pad=0.015, aspect=30)
    bar.set_ticks(list(_TICKS), labels=[verbatim(label) for label in _TICKS.values()])
    bar.minorticks_off()
