"""Whether a mask's outline follows its image's edges, or would in another pose.

An outline is judged by the direction of the edges under it, not by their strength, so a bright
border or a busy texture attracts nothing. Its *agreement* is 1 if the edges all run along it,
0 if they are unrelated to it and -1 if they all cross it. Its *score* is that agreement in units
of what chance gives an outline of its length on this image.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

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
#: Outline points: a speck fits anywhere. More than a few hundred cost time, and would let a
#: faint agreement score high.
_MIN_POINTS = 24
_MAX_POINTS = 400
#: A noisy mask is cut midway between its classes. With more of them, that draws false outlines.
_MAX_NOISY_CLASSES = 8

#: Shifts are in pixels of SIDE. A longer one finds other objects of the same kind.
_MAX_SHIFT = 32
#: An outline drawn by hand may be off by this much, and is still in place.
_SLIP = 3
#: So is one that is too tight or too wide by this many of the mask's own pixels. A square
#: kernel that erodes by 10 moves a slanted edge this far.
_MAX_GROWTH = 14

#: Straight outlines among straight edges agree by chance more than their length suggests. The
#: spread over shifts shows it, but overstates it: shifts along the true edge widen it too.
_SPREAD_WEIGHT = 0.7
#: The spacing of the shifts that the spread is taken from. It leaves out the outline as it is.
_CHANCE_STEP = 9
#: An outline with this score is not moved to a like object beside it. That also saves the search.
_PLAINLY_IN_PLACE = 6

#: Directions are rounded to this many in a half turn.
_DIRECTIONS = 8
#: An agreement of 1 as an integer, such that the sum over _MAX_POINTS fits in an int16.
_UNIT = 40
#: The squared gradient of a step of two grey levels. Fainter ones are mostly rounding.
_FAINT = 64
#: An outline's direction is read from a window of this side, with Gaussian weights.
_WINDOW, _SIGMA = 6, 1.5
_OFFSETS = np.indices((_WINDOW, _WINDOW)).reshape(2, -1).T - (_WINDOW - 1) / 2
_WEIGHTS = _OFFSETS * np.exp(-(_OFFSETS**2).sum(axis=1, keepdims=True) / (2 * _SIGMA**2))


class Fit(NamedTuple):
    """The scores of a mask's outline. Chance gives 0, give or take 1."""

    in_place: float
    #: The score after each flip or turn that keeps the mask's shape.
    poses: dict[str, float]
    #: The best score after a slip of the hand, or after growing or shrinking the outline.
    #: This and the rest are 0 if the outline is plainly in place.
    nearby: float = 0
    #: The best shift as (rows, columns) in the image's pixels, and the score after it.
    shift: tuple[int, int] = (0, 0)
    shifted: float = 0
    #: The best score after a shift that is more than a slip away from that one.
    shifted_elsewhere: float = 0


class _Outline(NamedTuple):
    """Pixel corners where labels meet, at SIDE by SIDE."""

    rows: Array
    columns: Array
    #: The direction towards the higher label, in radians: 0 is down and a quarter turn is right.
    normals: Array
    #: How many points there were before sampling.
    length: int


def measure_fit(image: Picture, mask: Mask) -> Fit | None:
    """Return how well the mask's outline fits the image, or None if that cannot be judged."""
    shape = mask.plane.shape
    if len(shape) != 2 or shape != image.header.shape or min(shape) < _MIN_SIDE:
        return None
    outline = _outline(mask)
    if outline is None:
        return None
    edges = _edge_agreement(image.small)
    chance = _chance(edges, outline, shape)

    def score(agreement: float | Array) -> float:
        return round(float(agreement) / chance, 2)

    in_place = score(_agreement(edges, outline))
    poses = {
        name: score(_agreement(edges, _posed(outline, *pose)))
        for name, pose in _POSES.items()
        if shape[0] == shape[1] or not pose[0]
    }
    if in_place >= max(_PLAINLY_IN_PLACE, *poses.values()):
        return Fit(in_place, poses)

    by_shift = _agreement_by_shift(edges, outline)
    slipped = by_shift[_around(_MAX_SHIFT), _around(_MAX_SHIFT)].max()
    nearby = score(max(slipped, _best_regrown_agreement(edges, outline, shape)))
    row, column = (int(at) for at in np.unravel_index(by_shift.argmax(), by_shift.shape))
    shift = (
        round((row - _MAX_SHIFT) * shape[0] / SIDE),
        round((column - _MAX_SHIFT) * shape[1] / SIDE),
    )
    shifted = score(by_shift[row, column])
    by_shift[_around(row), _around(column)] = -1
    return Fit(in_place, poses, nearby, shift, shifted, score(by_shift.max()))


def score_in_place(images: Sequence[Picture], masks: Sequence[Mask]) -> Array:
    """Return (images, masks): each flat mask's score on each image, or NaN if it has no outline."""
    scores = np.full((len(images), len(masks)), np.nan)
    outlines = [_outline(m) if min(m.plane.shape) >= _MIN_SIDE else None for m in masks]
    for row, image in zip(scores, images, strict=True):
        edges = _edge_agreement(image.small)
        for at, (mask, outline) in enumerate(zip(masks, outlines, strict=True)):
            if outline is not None:
                row[at] = _agreement(edges, outline) / _chance(edges, outline, mask.plane.shape)
    return scores


def _around(index: int) -> slice:
    return slice(max(0, index - _SLIP), index + _SLIP + 1)


def _chance(edges: Array, outline: _Outline, shape: tuple[int, ...]) -> float:
    """Return the standard deviation of the agreement where the outline does not belong."""
    # Enlarging a mask adds points, and no evidence.
    points = min(_MAX_POINTS, outline.length * min(1, (shape[0] * shape[1]) ** 0.5 / SIDE))
    spread = float(_agreement_by_shift(edges, outline, _CHANCE_STEP).std())
    return max(points**-0.5, _SPREAD_WEIGHT * spread)


def _directions(outline: _Outline) -> Array:
    return np.rint(outline.normals * (_DIRECTIONS / np.pi)).astype(np.intp) % _DIRECTIONS


def _agreement(edges: Array, outline: _Outline) -> Array:
    """Return the outline's agreement, or one for each row of its points if they are 2-D."""
    under = edges[_directions(outline), outline.rows + _MAX_SHIFT, outline.columns + _MAX_SHIFT]
    return under.sum(axis=-1) / (_UNIT * len(outline.normals))


def _agreement_by_shift(edges: Array, outline: _Outline, step: int = 1) -> Array:
    """Return the agreement after each shift, as (rows, columns) with no shift in the middle."""
    windows = sliding_window_view(edges, (2 * _MAX_SHIFT + 1,) * 2, (1, 2))[..., ::step, ::step]
    under = windows[_directions(outline), outline.rows, outline.columns]
    return under.sum(axis=0, dtype=np.int16) / (_UNIT * len(outline.normals))


def _best_regrown_agreement(edges: Array, outline: _Outline, shape: tuple[int, ...]) -> float:
    """Return the best agreement after moving every point equally far along its normal."""
    down, right = np.cos(outline.normals), np.sin(outline.normals)
    reach = min(_MAX_SHIFT, round(_MAX_GROWTH * SIDE / min(shape)))
    steps = np.arange(-reach, reach + 1)[:, None]
    rows = outline.rows + np.rint(steps * down).astype(np.intp)
    columns = outline.columns + np.rint(steps * right).astype(np.intp)
    return float(_agreement(edges, outline._replace(rows=rows, columns=columns)).max())


def _posed(outline: _Outline, transpose: bool, flip_rows: bool, flip_columns: bool) -> _Outline:
    rows, columns, normals, length = outline
    if transpose:
        rows, columns, normals = columns, rows, np.pi / 2 - normals
    # Corners lie between pixels, so there is one fewer of them.
    if flip_rows:
        rows, normals = SIDE - 2 - rows, np.pi - normals
    if flip_columns:
        columns, normals = SIDE - 2 - columns, -normals
    return _Outline(rows, columns, normals, length)


def _small_labels(mask: Mask) -> Array | None:
    """Return the labels at SIDE by SIDE, or None if noise hides them."""
    small = resize_nearest(mask.plane, (SIDE, SIDE))
    if not mask.tally.noise:
        return small
    if mask.layout == "colour" or not 0 < len(mask.tally.classes) <= _MAX_NOISY_CLASSES:
        return None
    classes = np.array(mask.tally.classes, float)
    cuts = (classes[1:] + classes[:-1]) / 2
    return sum((small > cut for cut in cuts), np.zeros(small.shape, np.uint8))


def _outline(mask: Mask) -> _Outline | None:
    """Return an even sample of the outline, or None if it is too short or too noisy."""
    labels = _small_labels(mask)
    if labels is None:
        return None
    # Only the corners whose window lies inside the mask.
    margin = _WINDOW // 2 - 1
    inner = labels[margin:-margin, margin:-margin]
    highest, lowest = np.maximum(inner[1:], inner[:-1]), np.minimum(inner[1:], inner[:-1])
    highest = np.maximum(highest[:, 1:], highest[:, :-1])
    points = np.flatnonzero(highest != np.minimum(lowest[:, 1:], lowest[:, :-1]))
    if len(points) < _MIN_POINTS:
        return None
    number = min(len(points), _MAX_POINTS)
    rows, columns = np.divmod(points[np.arange(number) * len(points) // number], len(highest))
    windows = sliding_window_view(labels, (_WINDOW, _WINDOW))[rows, columns].reshape(number, -1)
    down, right = ((windows == highest[rows, columns, None]) @ _WEIGHTS).T
    return _Outline(rows + margin, columns + margin, np.arctan2(right, down), len(points))


def _edge_agreement(small: Array) -> Array:
    """Return (directions, rows, columns) int8: each corner's agreement with each normal.

    It is in _UNITs, and is padded with 0 by the largest shift.
    """
    planes = np.moveaxis(small, -1, 0).astype(np.int16, order="C")
    blocks = planes[:, 1:] + planes[:, :-1]
    blocks = blocks[..., 1:] + blocks[..., :-1]
    down = (blocks[:, 2:, 1:-1] - blocks[:, :-2, 1:-1]).astype(np.float32)
    right = (blocks[:, 1:-1, 2:] - blocks[:, 1:-1, :-2]).astype(np.float32)
    down_squared, right_squared, product = (
        np.einsum("cij,cij->ij", *pair) for pair in ((down, down), (right, right), (down, right))
    )
    # The gradient's angle is doubled, so that it does not matter which side is brighter.
    scale = _UNIT / (down_squared + right_squared + _FAINT * len(planes))
    cosine, sine = (down_squared - right_squared) * scale, 2 * product * scale
    # A direction that the whole image has, as brushed metal does, says nothing of a place.
    cosine -= cosine.mean()
    sine -= sine.mean()
    edges = np.zeros((_DIRECTIONS, *(SIDE - 1 + 2 * _MAX_SHIFT,) * 2), np.int8)
    inner = edges[:, _MAX_SHIFT + 1 : -_MAX_SHIFT - 1, _MAX_SHIFT + 1 : -_MAX_SHIFT - 1]
    half = _DIRECTIONS // 2
    for direction in range(half):
        angle = np.float32(direction * np.pi / half)
        inner[direction] = np.cos(angle) * cosine + np.sin(angle) * sine
    np.negative(edges[:half], out=edges[half:])
    return edges
