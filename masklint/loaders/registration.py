"""Whether two draws of one sample moved its image and its mask in the same way.

This needs no likeness between the mask and the image, only between each and its own other draw.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from PIL import Image
from scipy import fft, ndimage

from masklint.formats.raster import Array
from masklint.loaders.flat_pairs import FlatPair
from masklint.measure.alignment import score_in_place
from masklint.measure.neighbours import boundaries

#: Draws are compared at this size, and shifted by up to half of it.
_SIDE = 64
_PADDED = (_SIDE + _SIDE // 2,) * 2
#: Half a step moves the rim by about a pixel.
_ANGLE_STEP = 5
#: The blurs, in pixels, between which detail is kept. Brightness and noise lie outside them.
_IMAGE_BAND, _OUTLINE_BAND = (1, 3), (1.5, 5)
#: Contrast is evened out over this distance, so that a bright frame does not outweigh a texture.
_CONTRAST_REACH = 4
#: Detail is not raised above this share of the usual power, where there is next to none.
_CONTRAST_FLOOR = 0.02
#: The overlap has to hold this share of the detail of both.
_MIN_OVERLAP = 0.4
#: Correlations: unrelated pictures reach about 0.4 in their best pose.
_SAME_PICTURE, _SAME_OUTLINE, _EXACT = 0.7, 0.8, 0.97
_OTHER_OUTLINE = 0.4
#: A round outline fits after a flip, a turn or a shift alike. One is named only with this lead.
_MIN_LEAD = 0.1
#: An outline with this score on its image's edges is not there by chance.
_IN_PLACE = 3


class Move(NamedTuple):
    mirrored: bool = False
    angle: int = 0
    #: An index into the padded array of correlations.
    shift: tuple[int, ...] = (0, 0)


_SQUARE_POSES = [Move(mirrored, angle) for mirrored in (False, True) for angle in (0, 90, 180, 270)]
_ALL_POSES = [
    Move(mirrored, angle) for mirrored in (False, True) for angle in range(0, 360, _ANGLE_STEP)
]


def compare_draws(one: FlatPair, other: FlatPair) -> str | None:
    """Return how image and mask moved apart: "flipped", "turned", "cropped" or, if unsure, "moved".

    Returns "" if they moved together, and None if that cannot be told.
    """
    outlines = _outline(one), _outline(other)
    if not all(outline.any() for outline in outlines):
        return None
    score, move = _best_move(_detail(one), _detail(other))
    if score < _SAME_PICTURE:
        return None
    following = _correlations(*outlines, [move], np.nan)[0][move.shift]
    if not following < _OTHER_OUTLINE:
        return None if np.isnan(following) else ""
    # A loader may pick another object each time. Then both fit, or no move explains the mask.
    if all(score_in_place([image], [mask]).item() >= _IN_PLACE for image, mask in (one, other)):
        return None
    scores = _correlations(*outlines, _ALL_POSES, 0).max(axis=(1, 2))
    if scores.max() < _SAME_OUTLINE:
        return None
    names = np.array([_difference(pose, move) for pose in _ALL_POSES])
    best = str(names[scores.argmax()])
    return best if scores.max() - scores[names != best].max() >= _MIN_LEAD else "moved"


def is_posed_copy(one: FlatPair, other: FlatPair) -> bool:
    """Whether the two images are one picture, flipped or turned by quarters."""
    scores = _correlations(_detail(one), _detail(other), _SQUARE_POSES, 0).max(axis=(1, 2))
    return bool(scores.argmax() > 0 and scores.max() >= _EXACT)


def _difference(one: Move, other: Move) -> str:
    if one.mirrored != other.mirrored:
        return "flipped"
    turn = (one.angle - other.angle) % 360
    return "cropped" if min(turn, 360 - turn) <= _ANGLE_STEP else "turned"


def _on_canvas(plane: Array, shape: tuple[int, ...], band: tuple[float, float]) -> Array:
    """Return the detail of a picture of `shape`, in the middle of a square of _SIDE."""
    rows, columns = (max(1, round(side * _SIDE / max(shape))) for side in shape)
    image = Image.fromarray(plane.astype(np.float32))
    small = np.asarray(image.resize((columns, rows), Image.Resampling.BILINEAR))
    fine, coarse = (ndimage.gaussian_filter(small, sigma) for sigma in band)
    spare = (_SIDE - rows, _SIDE - columns)
    return np.pad(fine - coarse, [(gap // 2, gap - gap // 2) for gap in spare])


def _detail(pair: FlatPair) -> Array:
    detail = _on_canvas(pair.image.small.mean(axis=2), pair.mask.plane.shape, _IMAGE_BAND)
    power = ndimage.gaussian_filter(detail**2, _CONTRAST_REACH)
    return detail / np.sqrt(power + _CONTRAST_FLOOR * power.mean() + np.finfo(np.float32).eps)


def _outline(pair: FlatPair) -> Array:
    return _on_canvas(boundaries(pair.mask.plane), pair.mask.plane.shape, _OUTLINE_BAND)


def _best_move(one: Array, other: Array) -> tuple[float, Move]:
    """Return the move that best lays one on the other, and their correlation after it."""
    for poses in (_SQUARE_POSES[:1], _SQUARE_POSES, _ALL_POSES):
        scores = _correlations(one, other, poses, 0)
        pose, *shift = (int(at) for at in np.unravel_index(scores.argmax(), scores.shape))
        if scores.max() >= _EXACT:
            break
    return float(scores.max()), poses[pose]._replace(shift=tuple(shift))


def _correlations(one: Array, other: Array, poses: Sequence[Move], unknown: float) -> Array:
    """Return (poses, rows, columns): the correlation over the overlap, after each shift."""

    def overlap_sums(moved: Array, fixed: Array) -> Array:
        return fft.irfft2(fft.rfft2(moved, _PADDED).conj() * fft.rfft2(fixed, _PADDED), _PADDED)

    posed = np.stack([_posed(one, pose) for pose in poses])
    window = np.ones_like(other)
    powers = overlap_sums(posed**2, window), overlap_sums(window, other**2)
    enough = powers[0] > _MIN_OVERLAP * (one**2).sum()
    enough &= powers[1] > _MIN_OVERLAP * (other**2).sum()
    scale = np.sqrt(np.where(enough, powers[0] * powers[1], 1))
    return np.where(enough, overlap_sums(posed, other) / scale, unknown)


def _posed(plane: Array, pose: Move) -> Array:
    image = Image.fromarray(np.ascontiguousarray(plane[:, ::-1] if pose.mirrored else plane))
    return np.asarray(image.rotate(pose.angle, Image.Resampling.BILINEAR))
