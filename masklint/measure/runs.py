"""Run-length form. Masks are flat, so nearly every measure is cheaper on runs than on pixels."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from masklint.formats.raster import Array, Value

#: Larger masks are worked on in strips, which bounds memory even when every pixel is a run.
STRIP_PIXELS = 1 << 22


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


def find_runs(rows: Array) -> RunLengths:
    """The runs of a 2-D array."""
    flat, width = rows.reshape(-1), rows.shape[1]
    changes = np.empty(flat.size + 1, bool)
    np.not_equal(flat[1:], flat[:-1], out=changes[1:-1])
    changes[::width] = True
    bounds = changes.nonzero()[0]
    starts = bounds[:-1]
    return RunLengths(starts, bounds[1:] - starts, flat[starts], width)


def strips(plane: Array) -> Iterator[Array]:
    """An N-D array as 2-D blocks of whole rows."""
    rows = plane.reshape(-1, plane.shape[-1])
    step = max(16, STRIP_PIXELS // rows.shape[1] // 16 * 16)  # whole JPEG blocks
    for start in range(0, len(rows), step):
        yield rows[start : start + step]


def interior_lengths(runs: RunLengths) -> Array:
    """How many pixels of each run have a uniform 3x3 neighbourhood.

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
    """Each plane's value in the stretches over which none changes, and their lengths."""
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
        for own, flat in zip(values, flats, strict=True):
            own.append(flat[bounds[:-1]])
    return [np.concatenate(own) for own in values], np.concatenate(lengths)


def distinct_values(plane: Array) -> Array:
    """In ascending order."""
    return np.unique(np.concatenate([np.unique(find_runs(rows).values) for rows in strips(plane)]))


def renumber(plane: Array, mapping: Mapping[Value, int]) -> Array:
    """Return a plane that holds only the keys of `mapping` with their values instead."""
    keys = np.array(sorted(mapping))
    low, high = min(mapping.values()), max(mapping.values())
    dtype = np.min_scalar_type(high) if low >= 0 else np.int32
    ids = np.array([mapping[key] for key in sorted(mapping)], dtype)
    parts = [
        np.repeat(ids[keys.searchsorted(runs.values)], runs.lengths)
        for runs in map(find_runs, strips(plane))
    ]
    return np.concatenate(parts).reshape(plane.shape)
