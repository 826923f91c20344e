"""How far values lie from classes, on the scale of 0 to 255."""

from itertools import combinations

import numpy as np

from masklint.formats.raster import Array, Value

#: On the 0 to 255 scale: compression moves a flat region's value by less than this.
TOLERANCE = 16
#: Two noisy values this close are one class, since both may have moved.
CLASS_DRIFT = 1.5 * TOLERANCE
#: Values below this are ids that count up, and lie too close together for any tolerance.
SMALL_ID_LIMIT = 2 * TOLERANCE
#: The ids of common label sets lie below this. A level that is made to be seen is brighter.
SMALLEST_BRIGHT_LEVEL = 64
#: Two tools round one level differently by at most this: 127 and 128.
ROUNDING_SLIP = 2
#: The usual values of a binary mask's foreground.
ENCODINGS = (1, 255, 65535)
#: Resizing overshoots a range of 0 to 1, or of 0 to 255, by less than this.
MAX_UNIT_VALUE = 1.5
_MAX_8_BIT_VALUE = 512
#: Values are clipped to this, so that their squares fit in a float32.
MAX_MAGNITUDE = 1e15
#: Bounds the cost of trying every pair of classes.
_MAX_BLENDED_CLASSES = 24


def full_scale(high: Value, fractional: bool) -> int:
    """Return the top of the range that a file's values belong to: 1, 255 or 65535."""
    if fractional and high <= MAX_UNIT_VALUE:
        return 1
    return 65535 if high > _MAX_8_BIT_VALUE else 255


def nearest_class(points: Array, centres: Array) -> tuple[Array, Array]:
    """Return, for (n, d) points, the nearest centre's index and the largest gap in any channel."""
    best, distance = np.zeros(len(points), np.intp), np.full(len(points), np.inf, np.float32)
    for index, centre in enumerate(centres):
        offset = points - centre
        squared = np.einsum("ij,ij->i", offset, offset)
        best[squared < distance] = index
        np.minimum(distance, squared, out=distance)
    return best, np.abs(points - centres[best]).max(axis=1, initial=0)


def class_spacing(centres: Array) -> float:
    """Return the gap between the two closest of (n, d) centres."""
    gaps = np.abs(centres[:, None] - centres).max(axis=2)
    return float(gaps[gaps > 0].min(initial=np.inf))


def off_blends(points: Array, centres: Array, overshoot: float = 0) -> Array:
    """Return how far each of (n, d) points lies from every mixture of two centres."""
    distance = np.abs(points - centres[0]).max(axis=1)
    for one, other in combinations(centres[:_MAX_BLENDED_CLASSES], 2):
        line = other - one
        along = ((points - one) @ line / (line @ line or 1)).clip(-overshoot, 1 + overshoot)
        np.minimum(distance, np.abs(points - one - along[:, None] * line).max(axis=1), out=distance)
    return distance
