"""Neighbourhood operations on planes and volumes.

scikit-image has these, at ten times the cost on flat masks and 0.3 s to import.
"""

import numpy as np

from masklint.formats.raster import Array


def dilate(marked: Array, radius: int) -> Array:
    """Return, for each pixel, the bitwise or of all pixels within a square `radius`."""
    grown = marked.copy()
    reach = 0
    while reach < radius:
        step = min(reach + 1, radius - reach)
        for axis in range(grown.ndim):
            view = grown.swapaxes(axis, -1)
            before = view.copy(order="K")
            view[..., step:] |= before[..., :-step]
            view[..., :-step] |= before[..., step:]
        reach += step
    return grown


def boundaries(labels: Array, axes: int | None = None) -> Array:
    """Return a bool array: true on both sides of each change of value along the last `axes`."""
    edge = np.zeros(labels.shape, bool)
    for axis in range(-(axes or labels.ndim), 0):
        values, marks = labels.swapaxes(axis, -1), edge.swapaxes(axis, -1)
        change = values[..., 1:] != values[..., :-1]
        marks[..., 1:] |= change
        marks[..., :-1] |= change
    return edge


def resize_nearest(plane: Array, shape: tuple[int, ...]) -> Array:
    """Return `plane` resampled to `shape` without making a new value."""
    for axis, (old, new) in enumerate(zip(plane.shape, shape, strict=True)):
        plane = plane.take((np.arange(new) * 2 + 1) * old // (2 * new), axis)
    return plane
