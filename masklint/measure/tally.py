"""Counting a mask's values, and telling its classes from its noise.

Classes have flat interiors. Artefacts live on edges.
"""

from bisect import bisect_right
from collections.abc import Iterable

import numpy as np
from msgspec import Struct

from masklint.formats.raster import Array, Value
from masklint.measure.distances import ENCODINGS, TOLERANCE
from masklint.measure.noise import Noise, describe_noise
from masklint.measure.runs import RunLengths, ValueCounts, find_runs, interior_lengths, strips
from masklint.measure.thin_runs import ThinRuns

#: A tally lists at most this many values, which is all that an 8-bit mask has.
MAX_VALUES = 256
#: These two bound the memory that the counts of a huge photo take.
_MAX_STRIP_VALUES = 8192
_MAX_UNMERGED_STRIPS = 16
_BINARY_VALUES = {0, *ENCODINGS}
#: The share of a value's pixels that are interior, if it fills regions. Blends have fewer.
_MIN_SOLID_SHARE = 0.3
#: At any usual quality, JPEG's ringing stays this near to black and white.
_MAX_RINGING = 4 * TOLERANCE
#: Ringing changes every few pixels. The slack allows for a block that came out even.
_MAX_RINGING_RUN = 3
_RINGING_SLACK_PIXELS = 32


class Tally(Struct, array_like=True, frozen=True, gc=False):
    """The values of one mask, judged without the rest of its set."""

    #: The commonest values in ascending order, and their pixel counts.
    values: tuple[Value, ...]
    counts: tuple[int, ...]
    distinct: int
    pixels: int
    low: Value
    high: Value
    #: Values that fill regions.
    classes: tuple[Value, ...]
    #: Other values that form lines or clumps, and so may be thin or rare classes.
    linked: tuple[Value, ...] = ()
    #: Present if the file has been through lossy compression or smoothing.
    noise: Noise | None = None

    def count(self, values: Iterable[Value]) -> int:
        """Return how many pixels hold one of `values`."""
        listed = self.values
        return sum(self.counts[listed.index(value)] for value in values if value in listed)

    def count_above(self, value: float) -> int:
        """Return how many pixels hold more than `value`. Unlisted values count as more."""
        return self.pixels - sum(self.counts[: bisect_right(self.values, value)])

    @property
    def commonest(self) -> Value:
        return self.values[self.counts.index(max(self.counts))]


def tally_values(plane: Array, colour: bool, lossy: bool) -> tuple[Tally, RunLengths]:
    """Return the tally of an N-D plane, and the runs of its busiest strip."""
    parts, busiest = [], None
    for rows in strips(plane):
        runs = find_runs(rows)
        if rows.size == plane.size and (tally := _plain_binary_tally(runs, plane.size, lossy)):
            return tally, runs
        parts.append(_count(runs))
        if busiest is None or len(runs.starts) > len(busiest[1].starts):
            busiest = rows, runs
        if len(parts) > _MAX_UNMERGED_STRIPS:
            parts = [_merge(parts)]
    assert busiest is not None
    rows, runs = busiest
    table = _merge(parts)
    classes, linked, noise = _classify(plane, rows, runs, table, colour, lossy)
    return _capped_tally(table, plane.size, classes, linked, noise), runs


def _classify(
    plane: Array, rows: Array, runs: RunLengths, table: ValueCounts, colour: bool, lossy: bool
) -> tuple[Array, Array, Noise | None]:
    """Return a tally's classes, linked values and noise. `rows` and `runs` are of one strip."""
    values, nothing = table.values, table.values[:0]
    solid = table.fills_region(_MIN_SOLID_SHARE)
    if solid.all() or (not lossy and _is_usual_binary(values)):
        return values, nothing, None
    classes = values[solid]
    thin = None if lossy else ThinRuns(rows, runs, classes)
    blend = thin.blend_share(table, solid) if thin else 1
    if blend or not thin:
        noise, classes = describe_noise(rows, runs, table, solid, colour, lossy, blend)
        return classes, nothing, noise
    whole = rows.size == plane.size
    linked = thin.linked_values() if whole else _linked_in_any_strip(plane, classes)
    if len(values) == 2:  # a thin foreground is the foreground still
        classes = np.union1d(np.union1d(classes, linked), values[[table.counts.argmax()]])
    return classes, linked, None


def _is_usual_binary(values: Array) -> bool:
    return len(values) <= 2 and _BINARY_VALUES.issuperset(values.tolist())


def _capped_tally(
    table: ValueCounts, pixels: int, classes: Array, linked: Array, noise: Noise | None
) -> Tally:
    """Return a tally that lists only the `MAX_VALUES` commonest values."""
    values, counts, _ = table
    distinct, (low, high) = len(values), _plain(values[[0, -1]])
    if distinct > MAX_VALUES:
        kept = np.sort(np.argsort(-counts, kind="stable")[:MAX_VALUES])
        values, counts = values[kept], counts[kept]
        classes = classes if len(classes) <= MAX_VALUES else np.intersect1d(classes, values)
    return Tally(
        _plain(values),
        _plain(counts),
        distinct,
        pixels,
        low,
        high,
        _plain(classes),
        _plain(linked[:MAX_VALUES]),
        noise,
    )


def _linked_in_any_strip(plane: Array, classes: Array) -> Array:
    linked = [ThinRuns(rows, find_runs(rows), classes).linked_values() for rows in strips(plane)]
    return np.unique(np.concatenate(linked))


def _plain_binary_tally(runs: RunLengths, pixels: int, lossy: bool) -> Tally | None:
    """Return the tally of a clean 0/1 or 0/255 mask, or of a JPEG of 0/255, or else None.

    These are the commonest masks, and need no study.
    """
    if runs.values.dtype != np.uint8:
        return None
    histogram = np.bincount(runs.values, runs.lengths, 256)
    present = histogram.nonzero()[0]
    values, counts = tuple(present.tolist()), tuple(histogram[present].astype(np.int64).tolist())
    low, high = values[0], values[-1]
    if not lossy:
        clean = _is_usual_binary(present)
        return Tally(values, counts, len(values), pixels, low, high, values) if clean else None
    if (low, high) != (0, 255) or not _greys_are_ringing(histogram, runs):
        return None
    noise = Noise("jpeg", blend=1, edge_width=0, unexplained=0, grain=0)
    return Tally(values, counts, len(values), pixels, low, high, (0, 255), (), noise)


def _greys_are_ringing(histogram: Array, runs: RunLengths) -> bool:
    """Whether all greys are near black or white, in short runs. Long runs may be a class."""
    if histogram[_MAX_RINGING : 256 - _MAX_RINGING].any():
        return False
    run_counts = np.bincount(runs.values, minlength=256)[1:255]
    return not np.any(histogram[1:255] > _MAX_RINGING_RUN * run_counts + _RINGING_SLACK_PIXELS)


def _count(runs: RunLengths) -> ValueCounts:
    if runs.values.dtype == np.uint8:
        index, table = runs.values, np.arange(256, dtype=np.uint8)
    else:
        table, index = np.unique(runs.values, return_inverse=True)
    counts = np.bincount(index, runs.lengths)
    present = counts.nonzero()[0]
    interior = np.bincount(index, interior_lengths(runs))
    return ValueCounts(table[present], counts[present].astype(np.int64), interior[present])


def _merge(parts: list[ValueCounts]) -> ValueCounts:
    if len(parts) == 1:
        return parts[0]
    values, counts, interior = (
        np.concatenate(column) for column in zip(*map(_cap, parts), strict=True)
    )
    values, index = np.unique(values, return_inverse=True)
    return ValueCounts(
        values, np.bincount(index, counts).astype(np.int64), np.bincount(index, interior)
    )


def _cap(part: ValueCounts) -> ValueCounts:
    """Return `part` without its rarest values, if it has as many as only a photo does."""
    if len(part.values) <= _MAX_STRIP_VALUES:
        return part
    kept = part.interior > 0
    kept[np.argpartition(-part.counts, _MAX_STRIP_VALUES)[:_MAX_STRIP_VALUES]] = True
    kept[[0, -1]] = True
    return ValueCounts(*(column[kept] for column in part))


def _plain(values: Array) -> tuple[int, ...]:
    """Return Python numbers. Whole floats are ids, and become ints."""
    if values.dtype.kind != "f":
        return tuple(values.tolist())
    return tuple(int(v) if v.is_integer() and abs(v) < 2**53 else v for v in values.tolist())
