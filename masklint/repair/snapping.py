"""Taking the noise out of a class or colour mask.

The nearest value is often the wrong class: an edge from 0 to 255 passes through 85 and 170.
So each noisy pixel chooses only among the classes that have a solid region close by.
"""

import numpy as np

from masklint.formats.raster import Array
from masklint.measure.channels import components
from masklint.measure.distances import TOLERANCE, class_spacing, nearest_class
from masklint.measure.neighbours import boundaries, dilate
from masklint.measure.noise import Noise
from masklint.measure.runs import find_runs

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
    labels = np.repeat(nearest.astype(np.uint16), runs.lengths).reshape(tile.shape)
    slack = 0 if noise is None else min(1.5 * TOLERANCE, class_spacing(centres) / 4)
    sure = np.repeat(gap <= slack, runs.lengths).reshape(tile.shape)
    reaches = [1]
    if noise is not None:
        sure &= ~boundaries(labels) & ~dilate(~sure, 1)
        # A short reach keeps other classes out. A longer one is for where that explains nothing.
        first = min(_MARGIN // 2 - 1, 2 + round(noise.edge_width))
        reaches = [first, first + 2, 2 * first + 2]

    seeds = {index: sure & (labels == index) for index in np.unique(nearest).tolist()}
    if noise is not None and noise.cause != "jpeg":
        exact = np.repeat(gap <= slack / 2, runs.lengths).reshape(tile.shape)
        for index, own in seeds.items():
            own |= _level_spots(exact & (labels == index)) & ~dilate(own, reaches[0])
    doubtful = np.nonzero(~sure)
    for reach in reaches:
        points = components(tile[doubtful], colour)
        nearby = {index: dilate(own, reach)[doubtful] for index, own in seeds.items() if own.any()}
        choice, explained = _choose(points, centres, nearby, slack if noise else np.inf)
        labels[doubtful[0][explained], doubtful[1][explained]] = choice[explained]
        doubtful = doubtful[0][~explained], doubtful[1][~explained]
        if explained.all():
            break
    # No blend of nearby classes gives what is left, so it is a thin structure of its own.
    return classes[labels]


def _level_spots(exact: Array) -> Array:
    """A blurred edge slopes. Where it holds one value over 2x2 pixels, a thin class lies in it."""
    spots = np.zeros_like(exact)
    spots[1:, 1:] = exact[1:, 1:] & exact[:-1, 1:] & exact[1:, :-1] & exact[:-1, :-1]
    return spots


def _choose(
    points: Array, centres: Array, nearby: dict[int, Array], slack: float
) -> tuple[Array, Array]:
    """Each point's closest nearby class, and whether a blend of the nearby classes explains it."""
    choice = np.zeros(len(points), np.uint16)
    best = np.full(len(points), np.inf, np.float32)
    low, high = np.full_like(points, np.inf), np.full_like(points, -np.inf)
    for index, near in nearby.items():
        distance = np.where(near, np.square(points - centres[index]).sum(axis=1), np.inf)
        choice[distance < best] = index
        np.minimum(best, distance, out=best)
        low[near] = np.minimum(low[near], centres[index])
        high[near] = np.maximum(high[near], centres[index])
    outside = np.maximum(low - points, points - high).max(axis=1, initial=0)
    overshoot = 0.2 * (high - low).max(axis=1, initial=0) + slack
    return choice, np.isfinite(best) & (outside <= overshoot)
