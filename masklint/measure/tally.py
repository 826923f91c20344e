"""Counting a mask's values, and telling its classes from its noise.

Classes have flat interiors. Artefacts live on edges.
"""

from bisect import bisect_right
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from masklint.formats.raster import Array, Value
from masklint.measure.distances import TOLERANCE
from masklint.measure.noise import Noise, describe_noise
from masklint.measure.runs import RunLengths, find_runs, interior_lengths, strips
from masklint.measure.thin_runs import ThinRuns

MAX_VALUES = 256
_MAX_STRIP_VALUES = 8192
_ENCODINGS = {0, 1, 255, 65535}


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
        own = self.values
        return sum(self.counts[own.index(value)] for value in values if value in own)

    def count_above(self, value: float) -> int:
        return self.pixels - sum(self.counts[: bisect_right(self.values, value)])

    @property
    def commonest(self) -> Value:
        return self.values[self.counts.index(max(self.counts))]


class _Counts(NamedTuple):
    values: Array
    counts: Array
    interior: Array


def tally_values(plane: Array, colour: bool, lossy: bool) -> tuple[Tally, RunLengths]:
    """The tally of an N-D plane, and the runs of its busiest strip."""
    parts, busiest = [], None
    for rows in strips(plane):
        runs = find_runs(rows)
        if rows.size == plane.size and (tally := _two_tones(runs, plane.size, lossy)):
            return tally, runs
        parts.append(_count(runs))
        if busiest is None or len(runs.starts) > len(busiest[1].starts):
            busiest = rows, runs
        if len(parts) > 16:
            parts = [_merge(parts)]
    assert busiest is not None
    rows, runs = busiest
    values, counts, interior = _merge(parts)
    distinct, (low, high) = len(values), _plain(values[[0, -1]])

    solid = (interior >= 10) & (interior > 0.3 * counts)
    linked: Array = values[:0]
    noise = None
    if distinct <= 2 and not lossy and _ENCODINGS.issuperset((low, high)):
        solid[:] = True
    classes = values[solid]
    if not solid.all():
        thin = None if lossy else ThinRuns(rows, runs, classes)
        blend = thin.blend_share(values, counts, solid) if thin else 1
        if blend or not thin:
            table = values, counts, interior
            noise, classes = describe_noise(rows, runs, table, solid, colour, lossy, blend)
        else:
            linked = thin.linked_values()
            if rows.size < plane.size:
                linked = _linked_in_any_strip(plane, classes)
            if distinct == 2:  # a thin foreground is the foreground still
                classes = np.union1d(np.union1d(classes, linked), values[[counts.argmax()]])
    if distinct > MAX_VALUES:
        kept = np.sort(np.argsort(-counts, kind="stable")[:MAX_VALUES])
        values, counts = values[kept], counts[kept]
        classes = classes if len(classes) <= MAX_VALUES else np.intersect1d(classes, values)
    tally = Tally(
        _plain(values),
        _plain(counts),
        distinct,
        plane.size,
        low,
        high,
        _plain(classes),
        _plain(linked[:MAX_VALUES]),
        noise,
    )
    return tally, runs


def _linked_in_any_strip(plane: Array, classes: Array) -> Array:
    found = [ThinRuns(rows, find_runs(rows), classes).linked_values() for rows in strips(plane)]
    return np.unique(np.concatenate(found))


def _two_tones(runs: RunLengths, pixels: int, lossy: bool) -> Tally | None:
    """The tally of the two commonest masks, which need no study: clean 0/x, and a JPEG of 0/255."""
    if runs.values.dtype != np.uint8:
        return None
    table = np.bincount(runs.values, runs.lengths, 256)
    present = table.nonzero()[0]
    values, counts = tuple(present.tolist()), tuple(table[present].astype(np.int64).tolist())
    low, high = values[0], values[-1]
    if not lossy:
        clean = len(values) <= 2 and _ENCODINGS.issuperset(values)
        return Tally(values, counts, len(values), pixels, low, high, values) if clean else None
    if (low, high) != (0, 255) or table[4 * TOLERANCE : 256 - 4 * TOLERANCE].any():
        return None
    shades = table[1:255]
    if np.any(shades > 3 * np.bincount(runs.values, minlength=256)[1:255] + 32):
        return None  # a shade with long runs may be a class
    noise = Noise("jpeg", blend=1, edge_width=0, unexplained=0, grain=0)
    return Tally(values, counts, len(values), pixels, low, high, (0, 255), (), noise)


def _count(runs: RunLengths) -> _Counts:
    if runs.values.dtype == np.uint8:
        index, table = runs.values, np.arange(256, dtype=np.uint8)
    else:
        table, index = np.unique(runs.values, return_inverse=True)
    counts = np.bincount(index, runs.lengths)
    present = counts.nonzero()[0]
    interior = np.bincount(index, interior_lengths(runs))
    return _Counts(table[present], counts[present].astype(np.int64), interior[present])


def _merge(parts: list[_Counts]) -> _Counts:
    if len(parts) == 1:
        return parts[0]
    values, counts, interior = (
        np.concatenate(column) for column in zip(*map(_cap, parts), strict=True)
    )
    values, index = np.unique(values, return_inverse=True)
    return _Counts(
        values, np.bincount(index, counts).astype(np.int64), np.bincount(index, interior)
    )


def _cap(part: _Counts) -> _Counts:
    """Without its rarest values, if it has as many as a photo. Ids are never that many."""
    if len(part.values) <= _MAX_STRIP_VALUES:
        return part
    kept = part.interior > 0
    kept[np.argpartition(-part.counts, _MAX_STRIP_VALUES)[:_MAX_STRIP_VALUES]] = True
    kept[[0, -1]] = True
    return _Counts(*(column[kept] for column in part))


def _plain(values: Array) -> tuple[int, ...]:
    """Python numbers. Whole-number floats are ids."""
    if values.dtype.kind != "f":
        return tuple(values.tolist())
    return tuple(int(v) if v.is_integer() and abs(v) < 2**53 else v for v in values.tolist())
