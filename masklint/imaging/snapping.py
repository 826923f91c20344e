"""Taking the noise out of a class or colour mask.

The nearest value is often the wrong class: an edge from 0 to 255 passes through 85 and 170.
So each noisy pixel chooses only among the classes that have a solid region close by.
"""

import numpy as np

from masklint.imaging.channels import components
from masklint.imaging.neighbours import boundaries, dilate
from masklint.imaging.noise import TOLERANCE, Noise, nearest_class
from masklint.imaging.raster import Array
from masklint.imaging.runs import find_runs

_TILE, _MARGIN = 2048, 16


def snap(plane: Array, classes: Array, colour: bool, noise: Noise | None) -> Array:
    """An N-D plane holding only `classes`. Without `noise`, only stray pixels change."""
    snapped = np.empty(plane.shape, classes.dtype)
    for frame in np.ndindex(plane.shape[:-2]):
        for top in range(0, plane.shape[-2], _TILE):
            for left in range(0, plane.shape[-1], _TILE):
                row, column = max(0, top - _MARGIN), max(0, left - _MARGIN)
                padded = plane[frame][row : top + _TILE + _MARGIN, column : left + _TILE + _MARGIN]
                tile = _snap_tile(padded, classes, colour, noise)[top - row :, left - column :]
                snapped[frame][top : top + _TILE, left : left + _TILE] = tile[:_TILE, :_TILE]
    return snapped


def _snap_tile(tile: Array, classes: Array, colour: bool, noise: Noise | None) -> Array:
    centres = components(classes, colour)
    runs = find_runs(tile)
    nearest, gap = nearest_class(components(runs.values, colour), centres)
    lossy = noise is not None and noise.cause == "jpeg"
    labels = np.repeat(nearest.astype(np.uint16), runs.lengths).reshape(tile.shape)
    sure = np.repeat(gap <= (TOLERANCE if lossy else 0), runs.lengths).reshape(tile.shape)
    reach = 1
    if noise is not None:
        sure &= ~boundaries(labels) & ~dilate(~sure, 1)
        reach = min(_MARGIN - 2, 3 + round(noise.edge_width) + lossy)

    doubtful = np.nonzero(~sure)
    points = components(tile[doubtful], colour)
    seen = np.flatnonzero(np.bincount(labels[sure], minlength=1))
    choice = labels[doubtful]
    best = np.full(len(points), np.inf, np.float32)
    low, high = np.full_like(points, np.inf), np.full_like(points, -np.inf)
    for index in seen:
        near = dilate(sure & (labels == index), reach)[doubtful]
        distance = np.where(near, np.square(points - centres[index]).sum(axis=1), np.inf)
        choice[distance < best] = index
        np.minimum(best, distance, out=best)
        low[near] = np.minimum(low[near], centres[index])
        high[near] = np.maximum(high[near], centres[index])
    if noise is not None:
        # No blend of the nearby classes gives this value, so it is a thin structure of its own.
        overshoot = (
            0.25 * np.maximum(high - low, 0).max(axis=1, keepdims=True) + lossy * 2 * TOLERANCE
        )
        foreign = ((points < low - overshoot) | (points > high + overshoot)).any(axis=1)
        choice[foreign] = labels[doubtful][foreign]
    labels[doubtful] = choice
    return classes[labels]
