"""Finding copies of an image that were re-encoded or resized, without comparing all pairs."""

from collections.abc import Iterator, Mapping

import numpy as np
from PIL import Image

from masklint.formats.raster import Array
from masklint.measure.picture import SIDE, Picture

#: The side of a signature, and of the coarser grid on which candidates are looked up.
_CELLS = 32
_COARSE_CELLS = 4
#: How many candidates are compared in full, and how far off in grey levels they may be.
_CANDIDATES = 4
_MAX_COARSE_DISTANCE = 8
#: With less detail than one grey level, rounding is all that tells two images apart.
_MIN_DETAIL = 1
#: How much a copy's cells differ, as shares of the detail: typically, and at worst.
_MAX_TYPICAL_CHANGE = 0.08
_MAX_WORST_CHANGE = 0.3
#: Grey levels by which rounding alone may change a cell.
_ROUNDING = 1.5


def signature(image: Picture) -> bytes | None:
    """Return a 32x32 grey thumbnail, or None if the image is too plain to be told from others."""
    if image.header.frames > 1:
        return None
    small = image.small
    grey = Image.fromarray(small[..., 0] if small.shape[2] == 1 else small).convert("L")
    cells = np.asarray(grey.reduce(SIDE // _CELLS))
    return cells.tobytes() if _detail(cells.astype(np.float32)) >= _MIN_DETAIL else None


def _detail(cells: Array) -> float:
    """Return how much neighbouring cells differ, in grey levels."""
    return float(np.sqrt(np.mean(np.diff(cells, axis=0) ** 2) + np.mean(np.diff(cells) ** 2)))


def find_lookalikes(
    images: Mapping[str, bytes], others: Mapping[str, bytes]
) -> Iterator[tuple[str, str]]:
    """Yield (image, other) for each of `images` that is a copy of one of `others`."""
    if not images or not others:
        return
    from scipy.spatial import KDTree

    thumbnails, known = _thumbnails(images), _thumbnails(others)
    _, nearest = KDTree(_coarse(known)).query(
        _coarse(thumbnails), _CANDIDATES, distance_upper_bound=_MAX_COARSE_DISTANCE
    )
    names = list(others)
    for name, cells, candidates in zip(images, thumbnails, nearest, strict=True):
        for index in candidates[candidates < len(known)]:
            if _is_copy(cells.astype(np.float32), known[index].astype(np.float32)):
                yield name, names[index]
                break


def _thumbnails(signatures: Mapping[str, bytes]) -> Array:
    """Return (n, 32, 32) uint8."""
    return np.frombuffer(b"".join(signatures.values()), np.uint8).reshape(-1, _CELLS, _CELLS)


def _coarse(thumbnails: Array) -> Array:
    """Return (n, 16) floats: the mean of each cell of the coarse grid."""
    side = _CELLS // _COARSE_CELLS
    cells = thumbnails.reshape(-1, _COARSE_CELLS, side, _COARSE_CELLS, side)
    return cells.mean(axis=(2, 4)).reshape(len(thumbnails), -1)


def _is_copy(one: Array, other: Array) -> bool:
    # Re-encoding changes every cell a little. The next frame of a video changes a few a lot.
    difference = one - other
    difference -= difference.mean()
    detail = _detail(one)
    return bool(
        difference.std() < _MAX_TYPICAL_CHANGE * detail
        and np.abs(difference).max() < _ROUNDING + _MAX_WORST_CHANGE * detail
    )
