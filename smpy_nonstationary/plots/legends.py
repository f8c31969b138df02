"""Legends that cover no curve, band or bar.

A legend takes a free corner, or room that is made above the curves. If it is too large for that, it
goes outside the axes. One inside is checked again if the axes' size changes before they are drawn.
"""

import math
import re
from collections.abc import Iterator, Sequence
from typing import Any

import matplotlib
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.collections import PolyCollection
from matplotlib.container import Container
from matplotlib.figure import Figure
from matplotlib.legend import Legend
from matplotlib.lines import Line2D
from matplotlib.path import Path
from matplotlib.transforms import Bbox, ScaledTranslation

#: The id of the lines that mark change points. They pass behind a legend.
CHANGE_POINTS = "change points"

_UPPER = ("upper left", "upper right", "upper center")
_PLACES = (*_UPPER, "lower right", "lower left", "lower center")
_MOST_INSIDE = 10
_LEAST_SHARE_FOR_CURVES = 0.55
_LOOK = re.compile(r"legend|font|text|mathtext|patch|axes\.(face|edge)color")
_SMALLER = 0.8
_SMALLEST_FONT = 5.0


def legend(axes: Axes, entries: Sequence[tuple[Artist | Container, str]]) -> None:
    """List these, and whatever else has a label. `canvas` or `new_figure` then places them."""
    others = list(zip(*axes.get_legend_handles_labels(), strict=True))
    for handle, label in entries:
        # Matplotlib drops a label that starts with an underscore; a zero-width space keeps it.
        handle.set_label("\u200b" + label if label.startswith("_") else label)
    if entries:
        handles = [handle for handle, _ in [*entries, *others]]
        axes.legend(handles, [str(handle.get_label()) for handle in handles], loc="upper left")


def place_legends(figure: Figure, panels: Sequence[Axes], may_grow: bool) -> None:
    """If `may_grow`, the figure is enlarged for a legend that goes outside."""
    placers = [_Placer(figure, axes, found) for axes in panels if (found := axes.get_legend())]
    if placers and (engine := figure.get_layout_engine()):
        engine.execute(figure)
    for placer in placers:
        if placer.inside() or (not may_grow and placer.inside(_SMALLER)):
            placer.keep_inside()
            continue
        if may_grow:
            placer.beside_in_a_larger_figure()
        else:
            placer.outside()


def _outlines(axes: Axes) -> Iterator[tuple[Path, bool]]:
    """What is drawn, in pixels, and whether it is filled."""
    for line in axes.lines:
        yield line.get_transform().transform_path(line.get_path()), False
    for patch in axes.patches:
        yield patch.get_transform().transform_path(patch.get_path()), True
    for collection in axes.collections:
        if isinstance(collection, PolyCollection):
            for path in collection.get_paths():
                yield collection.get_transform().transform_path(path), True
        elif collection.get_gid() != CHANGE_POINTS:
            points = collection.get_offset_transform().transform(collection.get_offsets())
            yield from ((Path([point, point]), False) for point in points)


class _Placer:
    def __init__(self, figure: Figure, axes: Axes, draft: Legend) -> None:
        self._figure, self._axes = figure, axes
        self._handles: list[Any] = list(draft.legend_handles)
        self._labels = [text.get_text() for text in draft.get_texts()]
        self._font = float(draft.get_texts()[0].get_fontsize())
        self._scale = 1.0
        draft.remove()

    @property
    def _pad(self) -> float:
        return 0.6 * self._scale * self._font * self._figure.dpi / 72

    def _make(self, place: Any, columns: int = 1, **options: Any) -> Bbox:
        if any(isinstance(h, Line2D) and h.is_dashed() for h in self._handles):
            options["handlelength"] = 3.2  # long enough to show the dashes beside a marker
        made = self._axes.legend(self._handles, self._labels, loc=place, ncols=columns, **options)
        return made.get_window_extent()

    def _make_inside(self, place: str, columns: int) -> Bbox:
        options: dict[str, Any] = {"columnspacing": 1.2, "fontsize": self._scale * self._font}
        if any(collection.get_gid() == CHANGE_POINTS for collection in self._axes.collections):
            options["framealpha"] = 1
            if not matplotlib.rcParams["legend.frameon"]:
                options |= {"frameon": True, "edgecolor": "none"}
        # The padding allows for markers, and for a layout that later shrinks the axes a little.
        return self._make(place, columns, **options).padded(self._pad)

    def _is_free(self, box: Bbox) -> bool:
        return not any(path.intersects_bbox(box, filled) for path, filled in _outlines(self._axes))

    def inside(self, scale: float = 1.0, may_squeeze: bool = True) -> bool:
        """Returns whether there is a place, for type of that relative size."""
        self._scale = scale
        axes, count = self._axes, len(self._labels)
        if count > _MOST_INSIDE:
            return False
        axes.get_xlim(), axes.get_ylim()  # brings the limits up to date
        crowded = []
        for columns in sorted({math.ceil(count / rows) for rows in range(1, count + 1)}):
            box = self._make_inside("upper left", columns)
            if box.x1 - self._pad > axes.bbox.x1 or box.y0 < axes.bbox.y0:
                continue
            for place in _PLACES:
                moved = self._moved(box, place)
                if self._is_free(moved):
                    self._make_inside(place, columns)
                    return True
                if may_squeeze and place in _UPPER:
                    crowded.append((self._share_that_clears(moved), place, columns))
        share, place, columns = max(crowded, key=lambda one: one[0], default=(0.0, "", 1))
        if share < _LEAST_SHARE_FOR_CURVES or not axes.get_autoscaley_on():
            return False
        self._squeeze_curves(share)
        return self._is_free(self._make_inside(place, columns).padded(-self._pad / 2))

    def keep_inside(self) -> None:
        self._axes.add_artist(_Keeper(self, self._axes))

    def refit(self) -> bool:
        """Move or shrink the legend if it now covers something. Returns whether it did."""
        current = self._axes.get_legend()
        if current is None or self._is_free(current.get_window_extent()):
            return False
        scale = self._scale
        while not self.inside(scale, may_squeeze=False):
            scale *= 0.9
            if scale * self._font < _SMALLEST_FONT:
                self._axes.legend_ = current
                return False
        current.set_visible(False)
        return True

    def _moved(self, upper_left: Bbox, place: str) -> Bbox:
        frame = self._axes.bbox
        across = (frame.x1 - upper_left.x1) - (upper_left.x0 - frame.x0)
        down = (upper_left.y0 - frame.y0) - (frame.y1 - upper_left.y1)
        vertical, horizontal = place.split()
        shift = {"left": 0.0, "center": 0.5, "right": 1.0}[horizontal]
        return upper_left.translated(shift * across, -down if vertical == "lower" else 0.0)

    def _share_that_clears(self, box: Bbox) -> float:
        """The share of the axes' height into which the curves must shrink to pass below."""
        frame = self._axes.bbox
        low, high = box.y0, frame.y1
        for _ in range(7):  # bisect for the height of what is drawn under the box's width
            middle = (low + high) / 2
            is_free = self._is_free(Bbox.from_extents(box.x0, middle, box.x1, frame.y1))
            low, high = (low, middle) if is_free else (middle, high)
        return (box.y0 - frame.y0) / (high - frame.y0)

    def _squeeze_curves(self, share: float) -> None:
        """By the data's limits and not the view's, so that axes which share a scale still can."""
        axes = self._axes
        top = (axes.transAxes + axes.transData.inverted()).transform([(0.5, 1 / share)])
        axes.update_datalim(top, updatex=False)
        axes.autoscale_view(scalex=False)

    def _beside(self, columns: int, **options: Any) -> Bbox:
        return self._make("upper left", columns, bbox_to_anchor=(1, 1), **options)

    def beside_in_a_larger_figure(self) -> None:
        box = self._beside(math.ceil(len(self._labels) / 25))
        taller = max(0.0, box.height + 2 * self._pad - self._axes.bbox.height)
        growth = np.array([box.width, taller]) / self._figure.dpi
        self._figure.set_size_inches(*(self._figure.get_size_inches() + growth))

    def outside(self) -> None:
        """Beside the axes or below them, in smaller type if it would leave them too little room."""
        frame = self._axes.bbox.frozen()
        font = self._font
        while True:
            options = {"fontsize": font, "labelspacing": 0.3, "columnspacing": 1.0}
            box = self._beside(1, **options)
            if box.width < 0.45 * frame.width and box.height < frame.height:
                self._give_up(box.x1 - frame.x1, 0.0)
                return
            box = self._below(max(1, int(1.1 * frame.width // box.width)), options)
            fits = box.height < 0.45 * frame.height and box.width < 1.15 * frame.width
            if fits or font <= _SMALLEST_FONT:
                self._give_up(0.0, min(box.height + self._pad, 0.7 * frame.height))
                return
            font = max(_SMALLEST_FONT, _SMALLER * font)

    def _below(self, columns: int, options: dict[str, Any]) -> Bbox:
        axes, figure = self._axes, self._figure
        labels = axes.xaxis.get_tightbbox() or axes.bbox
        drop = ScaledTranslation(0, (labels.y0 - axes.bbox.y0) / figure.dpi, figure.dpi_scale_trans)
        anchor = {"bbox_to_anchor": (1, 0), "bbox_transform": axes.transAxes + drop}
        return self._make("upper right", columns, borderaxespad=0.2, **anchor, **options)

    def _give_up(self, width: float, height: float) -> None:
        """Shrink the axes by so many pixels, so that they and the legend fill their old place."""
        axes = self._axes
        frame, position = axes.bbox, axes.get_position()
        shrunk = position.shrunk(1 - width / frame.width, 1 - height / frame.height)
        in_layout = axes.get_in_layout()
        axes.set_position(shrunk.anchored("NW", position))
        axes.set_in_layout(in_layout)  # a layout engine may still do better


class _Keeper(Artist):
    """Drawn just before a legend. The next panel, or `tight_layout`, may have shrunk its axes."""

    zorder = Legend.zorder - 0.01

    def __init__(self, placer: _Placer, axes: Axes) -> None:
        super().__init__()
        self.set_in_layout(False)
        self._placer, self._panel = placer, axes
        # The figure may be saved outside the style in which it was made.
        self._style = {key: value for key, value in matplotlib.rcParams.items() if _LOOK.match(key)}
        self._legend, self._inches = axes.get_legend(), self._size()

    def _size(self) -> list[float]:
        return [round(pixels / self._panel.figure.dpi, 2) for pixels in self._panel.bbox.size]

    def draw(self, renderer: RendererBase) -> None:
        is_still_ours = self._panel.get_legend() is self._legend
        if is_still_ours and self._size() != self._inches:
            with matplotlib.rc_context(self._style):
                is_new = self._placer.refit()
            self._legend = self._panel.get_legend()
            if is_new and self._legend:  # the axes listed what to draw before it existed
                self._legend.draw(renderer)
        self._inches = self._size()
