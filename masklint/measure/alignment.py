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
_MIN_POINTS, _MAX_POINTS = 24, 400
_REACH = 32  # the largest shift that is tried, of SIDE
_MIN_SHIFT = 4
_BLOCK = 8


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
    """None if the pair cannot be judged."""
    shape = mask.plane.shape
    if len(shape) != 2 or shape != image.header.shape or min(shape) < 32:
        return None
    outline = _outline(mask)
    if outline is None:
        return None
    edges = _edge_strength(image.small)
    windows = np.lib.stride_tricks.sliding_window_view(edges, (2 * _REACH + 1,) * 2, (1, 2))
    by_chance = windows[..., ::8, ::8][outline].mean(axis=0)
    own = float(by_chance[_REACH // 8, _REACH // 8]) + 0.02
    sharpness = (own - float(np.median(by_chance))) / (float(by_chance.std()) + 0.01)

    shift, shift_gain = (0, 0), 0.0
    if sharpness < 4:  # an outline that fits this well is where it belongs
        fits = windows[outline].mean(axis=0)
        down, right = (int(at) - _REACH for at in np.unravel_index(fits.argmax(), fits.shape))
        if max(abs(down), abs(right)) >= _MIN_SHIFT:
            shift = round(down * shape[0] / SIDE), round(right * shape[1] / SIDE)
            shift_gain = float(fits.max()) / own
    inner = edges[:, _REACH:-_REACH, _REACH:-_REACH]
    transform, gain = _best_pose(inner, outline, square=shape[0] == shape[1])
    return Fit(round(sharpness, 2), transform, round(gain, 3), shift, round(shift_gain, 3))


def _best_pose(
    edges: Array, outline: tuple[Array, Array, Array], square: bool
) -> tuple[str, float]:
    # Judged against their surroundings, or any pose that lands on busy texture would win.
    cells = SIDE // _BLOCK
    blocks = (
        edges.reshape(2, cells, _BLOCK, SIDE)
        .sum(axis=2)
        .reshape(2, cells, cells, _BLOCK)
        .sum(axis=3)
    )
    around = np.arange(-1, cells + 1).clip(0, cells - 1)
    blocks = blocks[:, around][:, :, around]
    blocks = blocks[:, :-2] + blocks[:, 1:-1] + blocks[:, 2:]
    surroundings = (blocks[..., :-2] + blocks[..., 1:-1] + blocks[..., 2:]) / (9 * _BLOCK**2) + 1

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
    gain = fits[best] / (fit(False, False, False) + 0.005)
    # It has to lie on edges, and win by more than a short outline can by chance.
    convincing = fits[best] >= 0.9 and gain >= 1.06 + 0.5 / len(outline[0]) ** 0.5
    return best, gain if convincing else 0


def _outline(mask: Mask) -> tuple[Array, Array, Array] | None:
    """Points between two labels: the axis that they cross, their rows and their columns."""
    small = resize_nearest(mask.plane, (SIDE, SIDE))
    if mask.tally.noise:
        if mask.layout == "colour" or not 0 < len(mask.tally.classes) <= 8:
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
    """(2, rows, columns): how sharply the image changes along each axis, padded by the reach."""
    planes = np.moveaxis(small, -1, 0).astype(np.int16, order="C")
    edges = np.empty((2, SIDE + 2 * _REACH, SIDE + 2 * _REACH), np.float32)
    for axis in (0, 1):
        lines = planes if axis == 0 else planes.swapaxes(1, 2)
        # Two pixels on each side, and three along the edge: outlines are drawn loosely.
        pairs = lines[:, 1:] + lines[:, :-1]
        step = pairs[:, 2:] - pairs[:, :-2]
        step = np.abs(step[..., :-2] + step[..., 1:-1] + step[..., 2:]).max(axis=0)
        strength = np.sqrt(step, dtype=np.float32)
        own = edges[axis] if axis == 0 else edges[axis].T
        own[:] = strength.mean()
        own[_REACH + 1 : _REACH + SIDE - 2, _REACH + 1 : _REACH + SIDE - 1] = strength
    return edges
