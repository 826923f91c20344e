"""Counting a mask's values, and telling its classes from its noise.

Classes have flat interiors. Artefacts live on edges.
"""

from bisect import bisect_right
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from masklint.imaging.noise import TOLERANCE, Noise, describe_noise
from masklint.imaging.raster import Array, Value
from masklint.imaging.runs import Runs, find_runs, interior_lengths, strips

MAX_VALUES = 256
_MAX_STRIP_VALUES = 8192
_MAX_THIN_RUNS = 50_000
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


def tally_values(plane: Array, colour: bool, lossy: bool) -> tuple[Tally, Runs]:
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
        thin = None if lossy else _ThinRuns(rows, runs, classes)
        blend = thin.blend_share(values, counts, solid) if thin else 1
        if blend or not thin:
            table = values, counts, interior
            noise, classes = describe_noise(rows, runs, table, solid, colour, lossy, blend)
        else:
            linked = thin.linked_values()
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


def _two_tones(runs: Runs, pixels: int, lossy: bool) -> Tally | None:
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


def _count(runs: Runs) -> _Counts:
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


class _ThinRuns:
    """The runs whose value fills no region, each with the pixels around it."""

    def __init__(self, rows: Array, runs: Runs, classes: Array) -> None:
        is_class = np.isin(runs.values, classes, kind=None if len(classes) > 8 else "sort")
        chosen = (~is_class).nonzero()[0]
        stride = len(chosen) // _MAX_THIN_RUNS + 1
        chosen = chosen[::stride]
        self.values, self.lengths = runs.values[chosen], runs.lengths[chosen]
        self._flat, self._width = rows.reshape(-1), runs.width
        self._starts, self._classes = runs.starts[chosen], classes
        steps = runs.values[1:] != runs.values[:-1]
        self._hard_edges = np.count_nonzero(steps & is_class[1:] & is_class[:-1]) / stride

    def _at(self, offset: Array | int) -> Array:
        positions: Array = self._starts + offset
        return self._flat.take(positions, mode="clip")

    def linked_values(self) -> Array:
        linked = self.lengths > 1
        for row in (-self._width, self._width):
            for column in (-1, 0, 1):
                linked |= self._at(row + column) == self.values
        values, index = np.unique(self.values[linked], return_inverse=True)
        return values[np.bincount(index, self.lengths[linked]) >= 4]

    def blend_share(self, values: Array, counts: Array, solid: Array) -> float:
        """The share of edges that pass through in-between values, or 0 for thin classes."""
        if len(self.values) and self._is_ringing(values, solid):
            return float(len(self.values) / (len(self.values) + self._hard_edges))
        thin_values = len(values) - np.count_nonzero(solid)
        if thin_values < 3 or len(values) < 4 or not len(self.values):
            return 0
        if len(values) <= 32 and not solid.any() and np.median(counts) >= counts.max() / 8:
            return 0  # a few values, evenly spread and all fine-grained, are all classes
        ids = values[values != 255] if len(values) <= 17 else values[:0]
        consecutive = len(ids) and ids[-1] - ids[0] == len(ids) - 1 and values.dtype.kind != "f"
        if consecutive and np.median(counts[~solid]) >= min(self._width, 512) / 2:
            return 0  # thin layers, as in a retina, are long where blends are scattered
        own, middle = self.values, self.lengths // 2
        left, right = self._at(-1), self._at(self.lengths)
        above, below = self._at(middle - self._width), self._at(middle + self._width)
        between = _between(left, own, right) | _between(above, own, below)
        touching = ~(np.isin(left, self._classes) & np.isin(right, self._classes))
        scattered = (above != own) & (below != own)
        ramps = between.mean() >= 0.6
        speckled = (
            thin_values >= 4 and (between | touching).mean() >= 0.5 and scattered.mean() >= 0.4
        )
        blended = np.count_nonzero(between | touching)
        share = blended / (blended + self._hard_edges or 1)
        return float(share) if (ramps or speckled) and share > 0.13 else 0

    def _is_ringing(self, values: Array, solid: Array) -> bool:
        """Mild compression leaves faint shades of classes that are themselves far apart."""
        if values.dtype != np.uint8 or np.count_nonzero(solid) > 8:
            return False
        anchors = np.append(values[solid], 255).astype(np.int16)
        gaps = np.abs(np.arange(256)[:, None] - anchors).min(axis=1)
        shades = values[(gaps[values] > 0) & (gaps[values] <= TOLERANCE)]
        on_both_sides = (
            len(shades) >= (2 if 254 in shades else 4) and np.ptp(shades) > 2 * TOLERANCE
        )
        return bool(on_both_sides and np.mean(gaps[self.values] <= TOLERANCE) >= 0.8)


def _between(one: Array, value: Array, other: Array) -> Array:
    return ((one < value) & (value < other)) | ((other < value) & (value < one))
