"""Where things are in a drawn figure, found from points along them."""

import itertools

import numpy as np
from matplotlib.collections import PolyCollection


def _points_along(vertices):
    if len(vertices) < 2:
        return vertices
    shares = np.linspace(0, 1, 3 + 2000 // len(vertices))[:, None, None]
    return (shares * vertices[1:] + (1 - shares) * vertices[:-1]).reshape(-1, 2)


def _drawn(axes):
    """The paths in pixels, and whether each is filled."""
    for artist in [*axes.lines, *axes.patches]:
        yield artist.get_transform().transform_path(artist.get_path()), artist in axes.patches
    for band in axes.collections:
        if isinstance(band, PolyCollection):
            yield from ((band.get_transform().transform_path(p), True) for p in band.get_paths())


def assert_legends_are_clear(figure):
    """Each is inside the figure, and off every line, band and bar of every panel."""
    figure.draw_without_rendering()
    legends = [axes.get_legend() for axes in figure.axes if axes.get_legend()]
    assert legends
    for legend, axes in itertools.product(legends, figure.axes):
        box, frame = legend.get_window_extent(), axes.bbox
        assert all(figure.bbox.padded(1).contains(*corner) for corner in box.corners())
        middle = box.corners().mean(axis=0)
        for path, is_filled in _drawn(axes):
            points = _points_along(path.vertices)
            points = points[((points >= frame.min) & (points <= frame.max)).all(axis=1)]
            assert box.count_contains(points) == 0, axes.get_ylabel()
            assert not (is_filled and frame.contains(*middle) and path.contains_point(middle))
