"""Whether masks would fit their images after a centre crop of one of the two."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from masklint.engine.in_memory import ArrayPicture
from masklint.formats.npy import from_known_axes
from masklint.formats.raster import Array
from masklint.loaders.flat_pairs import FlatPair
from masklint.measure.alignment import score_in_place
from masklint.measure.mask import Mask

#: The shares of each side that are tried. Half a step moves an outline by about a pixel.
_SHARES = [fortieths / 40 for fortieths in range(24, 38)]


class Zoom(NamedTuple):
    #: Which of the two lacks the crop: "image" or "mask".
    uncropped: str
    share: float


def best_zoom(pairs: Sequence[FlatPair]) -> tuple[Zoom, Array]:
    """Return the one crop that suits the pairs best, and the score of each after it."""
    zooms = [Zoom(which, share) for which in ("mask", "image") for share in _SHARES]
    scores = np.nan_to_num([_scores(pair) for pair in pairs])
    best = int(scores.mean(axis=0).argmax())
    return zooms[best], scores[:, best]


def _scores(pair: FlatPair) -> Array:
    image, mask = pair
    masks = [Mask(from_known_axes(_middle(mask.plane, s)[..., None], "tensor")) for s in _SHARES]
    images = [ArrayPicture(from_known_axes(_middle(image.small, s), "tensor")) for s in _SHARES]
    return np.append(score_in_place([image], masks), score_in_place(images, [mask]))


def _middle(array: Array, share: float) -> Array:
    rows, columns = array.shape[:2]
    top, left = (round(side * (1 - share) / 2) for side in (rows, columns))
    return array[top : rows - top, left : columns - left]
