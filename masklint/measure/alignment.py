"""Whether a mask's outline follows its image's edges, or would in another pose."""

from typing import NamedTuple

import numpy as np

from masklint.formats.raster import Array
from masklint.measure.mask import Mask
from masklint.measure.neighbours import resize_nearest
from masklint.measure.picture import SIDE, Picture

#: Each transform as (transpose, then flip rows, then flip columns).
_POSES = {
    "vertical-flip": (False, True, False),
    "horizontal-flip": (False, False, True),
    "180-degree-turn": (False, True, True),
    "transpose": (True, False, False),
    "left-turn": (True, True, False),
    "right-turn": (True, False, True),
    "anti-transpose": (True, True, True),
}
#: A smaller mask is mostly blur once it is enlarged to SIDE.
_MIN_SIDE = 32
#: Outline points: a speck fits anywhere, and more than a few hundred only cost time.
_MIN_POINTS = 24
_MAX_POINTS = 400
#: A noisy mask is cut midway between its classes. With more of them, that draws false outlines.
_MAX_NOISY_CLASSES = 8

#: Shifts are in pixels of SIDE. Outlines drawn by hand are off by less than the smallest.
_MAX_SHIFT = 32
_MIN_SHIFT = 4
#: The spacing of the shifts that show how well an outline fits by chance.
_CHANCE_STEP = 8
#: An outline that stands out by this many standard deviations is where it belongs.
_IN_PLACE_SHARPNESS = 4
#: Added to divisors, which are 0 on a blank image.
_FIT_FLOOR = 0.02
_SPREAD_FLOOR = 0.01
_POSE_FIT_FLOOR = 0.005

#: An edge is judged against the 3x3 blocks of this side around it.
_BLOCK = 8
#: Another pose has to lie on edges about as strong as their surroundings...
_MIN_POSE_FIT = 0.9
#: ...and to win by a margin, plus what chance gives: this over the root of the outline's points.
_MIN_POSE_MARGIN = 0.06
_CHANCE_MARGIN = 0.5

#: Points between two labels: the axis that each crosses, its row and its column.
_Outline = tuple[Array, Array, Array]


class Fit(NamedTuple):
    """Each gain is how many times better the outline fits after that change, or else 0."""

    #: How far the outline as it is stands out from shifted ones, in standard deviations.
    sharpness: float
    transform: str
    transform_gain: float
    #: (rows, columns), in the image's pixels.
    shift: tuple[int, int]
    shift_gain: float


def measure_fit(image: Picture, mask: Mask) -> Fit | None:
    """Return how well the mask's outline fits the image, or None if that cannot be judged."""
    shape = mask.plane.shape
    if len(shape) != 2 or shape != image.header.shape or min(shape) < _MIN_SIDE:
        return None
    outline = _outline(mask)
    if outline is None:
        return None
    edges = _edge_strength(image.small)
    windows = np.lib.stride_tricks.sliding_window_view(edges, (2 * _MAX_SHIFT + 1,) * 2, (1, 2))
    by_chance = windows[..., ::_CHANCE_STEP, ::_CHANCE_STEP][outline].mean(axis=0)
    middle = _MAX_SHIFT // _CHANCE_STEP
    in_place = float(by_chance[middle, middle]) + _FIT_FLOOR
    sharpness = (in_place - float(np.median(by_chance))) / (float(by_chance.std()) + _SPREAD_FLOOR)

    shift, shift_gain = (0, 0), 0.0
    if sharpness < _IN_PLACE_SHARPNESS:
        fits = windows[outline].mean(axis=0)
        down, right = (int(at) - _MAX_SHIFT for at in np.unravel_index(fits.argmax(), fits.shape))
        if max(abs(down), abs(right)) >= _MIN_SHIFT:
            shift = round(down * shape[0] / SIDE), round(right * shape[1] / SIDE)
            shift_gain = float(fits.max()) / in_place
    inner = edges[:, _MAX_SHIFT:-_MAX_SHIFT, _MAX_SHIFT:-_MAX_SHIFT]
    transform, gain = _best_pose(inner, outline, square=shape[0] == shape[1])
    return Fit(round(sharpness, 2), transform, round(gain, 3), shift, round(shift_gain, 3))


def _surroundings(edges: Array) -> Array:
    """Return (2, blocks, blocks): 1 plus the mean edge strength in and around each block."""
    cells = SIDE // _BLOCK
    row_sums = edges.reshape(2, cells, _BLOCK, SIDE).sum(axis=2)
    blocks = row_sums.reshape(2, cells, cells, _BLOCK).sum(axis=3)
    around = np.arange(-1, cells + 1).clip(0, cells - 1)
    blocks = blocks[:, around][:, :, around]
    blocks = blocks[:, :-2] + blocks[:, 1:-1] + blocks[:, 2:]
    return (blocks[..., :-2] + blocks[..., 1:-1] + blocks[..., 2:]) / (9 * _BLOCK**2) + 1


def _best_pose(edges: Array, outline: _Outline, square: bool) -> tuple[str, float]:
    """Return the flip or turn that fits best, and its gain, which is 0 unless it convinces."""
    # Edges are judged against their surroundings, or any pose on busy texture would win.
    surroundings = _surroundings(edges)

    def fit(transpose: bool, flip_rows: bool, flip_columns: bool) -> float:
        axis, rows, columns = (1 - outline[0], outline[2], outline[1]) if transpose else outline
        # An edge lies between two pixels, so across it there is one position fewer.
        rows = SIDE - 1 - (axis == 0) - rows if flip_rows else rows
        columns = SIDE - 1 - (axis == 1) - columns if flip_columns else columns
        strength = (
            edges[axis, rows, columns] / surroundings[axis, rows // _BLOCK, columns // _BLOCK]
        )
        return float(strength.sum()) / len(axis)

    fits = {name: fit(*pose) for name, pose in _POSES.items() if square or not pose[0]}
    best = max(fits, key=fits.__getitem__)
    gain = fits[best] / (fit(False, False, False) + _POSE_FIT_FLOOR)
    needed_gain = 1 + _MIN_POSE_MARGIN + _CHANCE_MARGIN / len(outline[0]) ** 0.5
    return best, gain if fits[best] >= _MIN_POSE_FIT and gain >= needed_gain else 0


def _outline(mask: Mask) -> _Outline | None:
    """Return a sample of the outline at SIDE by SIDE, or None if it is too short or too noisy."""
    small = resize_nearest(mask.plane, (SIDE, SIDE))
    if mask.tally.noise:
        if mask.layout == "colour" or not 0 < len(mask.tally.classes) <= _MAX_NOISY_CLASSES:
            return None
        classes = np.array(mask.tally.classes, float)
        small = sum(small > cut for cut in (classes[1:] + classes[:-1]) / 2) + np.zeros(
            small.shape, np.uint8
        )
    changes = np.zeros((2, SIDE, SIDE), bool)
    changes[0, :-1], changes[1, :, :-1] = small[1:] != small[:-1], small[:, 1:] != small[:, :-1]
    points = np.flatnonzero(changes)
    if len(points) < _MIN_POINTS:
        return None
    axis, rows, columns = np.unravel_index(points[:: len(points) // _MAX_POINTS + 1], changes.shape)
    return axis, rows, columns


def _edge_strength(small: Array) -> Array:
    """Return (2, rows, columns): how sharply each axis changes, padded by the largest shift."""
    planes = np.moveaxis(small, -1, 0).astype(np.int16, order="C")
    edges = np.empty((2, SIDE + 2 * _MAX_SHIFT, SIDE + 2 * _MAX_SHIFT), np.float32)
    for axis in (0, 1):
        lines = planes if axis == 0 else planes.swapaxes(1, 2)
        # Two pixels on each side, and three along the edge: outlines are drawn loosely.
        pairs = lines[:, 1:] + lines[:, :-1]
        step = pairs[:, 2:] - pairs[:, :-2]
        step = np.abs(step[..., :-2] + step[..., 1:-1] + step[..., 2:]).max(axis=0)
        strength = np.sqrt(step, dtype=np.float32)
        padded = edges[axis] if axis == 0 else edges[axis].T
        padded[:] = strength.mean()
        padded[_MAX_SHIFT + 1 : _MAX_SHIFT + SIDE - 2, _MAX_SHIFT + 1 : _MAX_SHIFT + SIDE - 1] = (
            strength
        )
    return edges
