"""How far values lie from classes, on the scale of 0 to 255."""

from itertools import combinations

import numpy as np

from masklint.formats.raster import Array, Value

#: On the 0 to 255 scale: compression moves a flat region's value by less than this.
TOLERANCE = 16


def full_scale(high: Value, fractional: bool) -> int:
    """The top of the range that a file's values belong to. Resizing may overshoot it."""
    return 1 if fractional and high <= 1.5 else 65535 if high > 512 else 255


def nearest_class(points: Array, centres: Array) -> tuple[Array, Array]:
    """For (n, d) points, the index of the nearest centre and the largest gap in any channel."""
    best, distance = np.zeros(len(points), np.intp), np.full(len(points), np.inf, np.float32)
    for index, centre in enumerate(centres):
        offset = points - centre
        squared = np.einsum("ij,ij->i", offset, offset)
        best[squared < distance] = index
        np.minimum(distance, squared, out=distance)
    return best, np.abs(points - centres[best]).max(axis=1, initial=0)


def class_spacing(centres: Array) -> float:
    """The gap between the two closest of (n, d) centres."""
    gaps = np.abs(centres[:, None] - centres).max(axis=2)
    return float(gaps[gaps > 0].min(initial=np.inf))


def off_blends(points: Array, centres: Array, overshoot: float = 0) -> Array:
    """How far each of (n, d) points lies from every mixture of two centres."""
    distance = np.abs(points - centres[0]).max(axis=1)
    for one, other in combinations(centres[:24], 2):
        line = other - one
        along = ((points - one) @ line / (line @ line or 1)).clip(-overshoot, 1 + overshoot)
        np.minimum(distance, np.abs(points - one - along[:, None] * line).max(axis=1), out=distance)
    return distance
