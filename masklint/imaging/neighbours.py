"""Neighbourhood operations on the last two axes.

scikit-image has these, at ten times the cost on flat masks and 0.3 s to import.
"""

import numpy as np

from masklint.imaging.raster import Array


def dilate(marked: Array, radius: int) -> Array:
    """Bool array: every pixel within a square `radius` of a marked one."""
    grown = marked.copy()
    reach = 0
    while reach < radius:
        step = min(reach + 1, radius - reach)
        for view in (grown, grown.swapaxes(-1, -2)):
            before = view.copy(order="K")
            view[..., step:] |= before[..., :-step]
            view[..., :-step] |= before[..., step:]
        reach += step
    return grown


def boundaries(labels: Array) -> Array:
    """Bool array: the pixels on both sides of every change of value."""
    edge = np.zeros(labels.shape, bool)
    for values, marks in ((labels, edge), (labels.swapaxes(-1, -2), edge.swapaxes(-1, -2))):
        change = values[..., 1:] != values[..., :-1]
        marks[..., 1:] |= change
        marks[..., :-1] |= change
    return edge


def resize_nearest(plane: Array, shape: tuple[int, ...]) -> Array:
    """Every axis resampled to `shape` without making a new value."""
    for axis, (old, new) in enumerate(zip(plane.shape, shape, strict=True)):
        plane = plane.take((np.arange(new) * 2 + 1) * old // (2 * new), axis)
    return plane
