"""Run-length form. Masks are flat, so nearly every measure is cheaper on runs than on pixels."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from masklint.formats.raster import Array, Value

#: Larger masks are worked on in strips, which bounds memory even when every pixel is a run.
STRIP_PIXELS = 1 << 22
#: The side of JPEG's blocks. Colour is stored at half size, so its blocks cover more.
JPEG_BLOCK = 8
JPEG_COLOUR_BLOCK = 16
#: The interior of a patch of about 5x6 pixels. Noise makes smaller flat spots by chance.
_MIN_INTERIOR_PIXELS = 10


class RunLengths(NamedTuple):
    """Stretches of one value within a row. Positions count through the flattened array."""

    starts: Array
    lengths: Array
    values: Array
    width: int

    def where(self, chosen: Array) -> "RunLengths":
        return RunLengths(
            self.starts[chosen], self.lengths[chosen], self.values[chosen], self.width
        )


class ValueCounts(NamedTuple):
    """Each value in ascending order, its pixels, and those with a uniform 3x3 neighbourhood."""

    values: Array
    counts: Array
    interior: Array

    def fills_region(self, flat_share: float) -> Array:
        """Return a bool per value: more than `flat_share` of its pixels are interior."""
        return (self.interior >= _MIN_INTERIOR_PIXELS) & (self.interior > flat_share * self.counts)


def find_runs(rows: Array) -> RunLengths:
    """Return the runs of a 2-D array."""
    flat, width = rows.reshape(-1), rows.shape[1]
    changes = np.empty(flat.size + 1, bool)
    np.not_equal(flat[1:], flat[:-1], out=changes[1:-1])
    changes[::width] = True
    bounds = changes.nonzero()[0]
    starts = bounds[:-1]
    return RunLengths(starts, bounds[1:] - starts, flat[starts], width)


def strips(plane: Array) -> Iterator[Array]:
    """Yield an N-D array as 2-D strips of whole rows, cut along JPEG's grid."""
    rows = plane.reshape(-1, plane.shape[-1])
    step = max(1, STRIP_PIXELS // rows.shape[1] // JPEG_COLOUR_BLOCK) * JPEG_COLOUR_BLOCK
    for start in range(0, len(rows), step):
        yield rows[start : start + step]


def interior_lengths(runs: RunLengths) -> Array:
    """Return how many pixels of each run have a uniform 3x3 neighbourhood.

    Only the runs above and below its middle are consulted, so this errs low at concave corners.
    """
    starts, lengths, values, width = runs
    wide = (lengths > 2).nonzero()[0]
    first, length, value = starts[wide], lengths[wide], values[wide]
    last, middle = first + length, first + length // 2
    same = np.ones(len(wide), bool)
    for shift in (-width, width):
        # Past the top or bottom row this finds a run that does not overlap, which counts as 0.
        other = np.maximum(0, starts.searchsorted(middle + shift, "right") - 1)
        same &= values[other] == value
        first = np.maximum(first, starts[other] - shift)
        last = np.minimum(last, starts[other] + lengths[other] - shift)
    interior = np.zeros(len(starts), np.intp)
    interior[wide] = np.maximum(last - first - 2, 0) * same
    return interior


def joint_runs(*planes: Array) -> tuple[list[Array], Array]:
    """Return each plane's value in the stretches over which none changes, and their lengths."""
    values: list[list[Array]] = [[] for _ in planes]
    lengths = []
    for parts in zip(*map(strips, planes), strict=True):
        flats = [part.reshape(-1) for part in parts]
        changes = np.zeros(flats[0].size + 1, bool)
        changes[[0, -1]] = True
        for flat in flats:
            changes[1:-1] |= flat[1:] != flat[:-1]
        bounds = changes.nonzero()[0]
        lengths.append(np.diff(bounds))
        for plane_values, flat in zip(values, flats, strict=True):
            plane_values.append(flat[bounds[:-1]])
    return [np.concatenate(pieces) for pieces in values], np.concatenate(lengths)


def distinct_values(plane: Array) -> Array:
    """Return the values of an N-D plane, once each and in ascending order."""
    return np.unique(np.concatenate([np.unique(find_runs(rows).values) for rows in strips(plane)]))


def renumber(plane: Array, mapping: Mapping[Value, int]) -> Array:
    """Return `plane` with each value replaced through `mapping`, which has to list them all."""
    keys = np.array(sorted(mapping))
    low, high = min(mapping.values()), max(mapping.values())
    dtype = np.min_scalar_type(high) if low >= 0 else np.int32
    ids = np.array([mapping[key] for key in sorted(mapping)], dtype)
    parts = [
        np.repeat(ids[keys.searchsorted(runs.values)], runs.lengths)
        for runs in map(find_runs, strips(plane))
    ]
    return np.concatenate(parts).reshape(plane.shape)
