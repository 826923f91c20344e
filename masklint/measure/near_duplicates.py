"""Finding copies of an image that were re-encoded or resized, without comparing all pairs."""

from collections.abc import Iterator, Mapping

import numpy as np
from PIL import Image

from masklint.formats.raster import Array
from masklint.measure.picture import SIDE, Picture

_CELLS = 32
_NEIGHBOURS = 4


def signature(image: Picture) -> bytes | None:
    """A 32x32 grey thumbnail. None if the image is too plain to be told from others."""
    if image.header.frames > 1:
        return None
    small = image.small
    grey = Image.fromarray(small[..., 0] if small.shape[2] == 1 else small).convert("L")
    cells = np.asarray(grey.reduce(SIDE // _CELLS))
    return cells.tobytes() if _detail(cells.astype(np.float32)) >= 1 else None


def _detail(cells: Array) -> float:
    """How much neighbouring cells differ."""
    return float(np.sqrt(np.mean(np.diff(cells, axis=0) ** 2) + np.mean(np.diff(cells) ** 2)))


def find_lookalikes(
    images: Mapping[str, bytes], others: Mapping[str, bytes]
) -> Iterator[tuple[str, str]]:
    """(image, other) for each of `images` that is a copy of one of `others`."""
    if not images or not others:
        return
    from scipy.spatial import KDTree

    own, known = (
        np.frombuffer(b"".join(side.values()), np.uint8).reshape(-1, _CELLS, _CELLS)
        for side in (images, others)
    )
    coarse = [
        cells.reshape(-1, 4, 8, 4, 8).mean(axis=(2, 4)).reshape(-1, 16) for cells in (own, known)
    ]
    _, nearest = KDTree(coarse[1]).query(coarse[0], _NEIGHBOURS, distance_upper_bound=8)
    names = list(others)
    for name, cells, candidates in zip(images, own, nearest, strict=True):
        for index in candidates[candidates < len(known)]:
            if _is_copy(cells.astype(np.float32), known[index].astype(np.float32)):
                yield name, names[index]
                break


def _is_copy(one: Array, other: Array) -> bool:
    # Re-encoding changes every cell a little. The next frame of a video changes a few a lot.
    difference = one - other
    difference -= difference.mean()
    detail = _detail(one)
    return bool(difference.std() < 0.08 * detail and np.abs(difference).max() < 1.5 + 0.3 * detail)
