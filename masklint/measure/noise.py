"""Describing the noise of a mask that has been compressed or smoothed."""

from typing import NamedTuple

import numpy as np
from msgspec import Struct

from masklint.formats.raster import Array, Value
from masklint.measure.channels import components
from masklint.measure.class_recovery import (
    MAX_CLASSES,
    find_flat_classes,
    find_small_classes,
    find_thin_colour,
    find_thin_grey,
    level_within_edges,
)
from masklint.measure.distances import (
    CLASS_DRIFT,
    MAX_MAGNITUDE,
    SMALL_ID_LIMIT,
    TOLERANCE,
    class_spacing,
    full_scale,
    nearest_class,
)
from masklint.measure.noise_cause import Cause, find_cause
from masklint.measure.runs import RunLengths, ValueCounts

#: Bounds the cost. Runs are sampled in stretches, so that each keeps its neighbours.
_MAX_RUNS = 24_000
_STRETCH_RUNS = 1000
#: A mask with hardly an edge counts as having this many edge pixels.
_MIN_EDGE_PIXELS = 16
#: The span of a mask's values, as a share of their full scale. Resizing overshoots both ends.
_MIN_FULL_SPAN = 0.7
_MAX_FULL_SPAN = 1.6

#: With more pixels than this far from every class, it is a photo, and is studied no further.
_MAX_UNEXPLAINED = 0.5
#: Heavy JPEG noise takes a crowded mask past that.
_MAX_UNEXPLAINED_JPEG = 0.65
#: A thin class covers few pixels, and stands out only if the rest is explained.
_MAX_UNEXPLAINED_FOR_THIN = 0.25
#: A further class lies at least this far from the others. A resize's overshoot is level too.
_NEW_CLASS_GAP = 3 * TOLERANCE
_NEW_CLASS_GAP_JPEG = 2 * TOLERANCE

#: JPEG noise is heavy if it takes this share of the pixels far from every class.
_HEAVY_NOISE = 0.02
#: A photo's flat values are many, lie close together, and leave most pixels out.
_MAX_SEPARATE_CLASSES = 8
_MIN_SEPARATE_SPACING = 4 * TOLERANCE
_MIN_GATHERED_SHARE = 0.55


class Noise(Struct, array_like=True, frozen=True, gc=False):
    cause: Cause
    #: The share of edges that pass through in-between values.
    blend: float
    #: Pixels far from every class, per edge pixel. Soft masks have wide edges.
    edge_width: float
    #: The share of all pixels that are far from every class.
    unexplained: float
    #: The share of those that are a peak or dip in their row. Photos have grain; mattes are smooth.
    grain: float
    #: Values that may be a class too thin to have kept its value under the noise.
    suspects: tuple[Value, ...] = ()
    #: Under heavy JPEG noise, most pixels still gather round a few classes that lie far apart.
    separate: bool = False


class _Sample(NamedTuple):
    """Some of a strip's runs, and how they lie to the flat classes on the scale of 0 to 255."""

    runs: RunLengths
    #: (runs, channels).
    levels: Array
    #: For each run, the index of the nearest class, and the distance to it.
    nearest: Array
    gap: Array


def describe_noise(
    rows: Array,
    runs: RunLengths,
    table: ValueCounts,
    solid: Array,
    colour: bool,
    lossy: bool,
    blend: float,
) -> tuple[Noise, Array]:
    """Return the noise of a strip, and the mask's classes in ascending order.

    `table` counts the whole mask, and `solid` says which of its values fill regions.
    """
    unit = 1.0 if colour else _unit(table.values)
    classes = _flat_classes(table, solid, colour, lossy, unit)
    sample = _sample(runs, classes, colour, unit)
    far = sample.gap > TOLERANCE
    far_pixels = float(sample.runs.lengths[far].sum())
    unexplained = far_pixels / float(sample.runs.lengths.sum())

    cause: Cause = "jpeg" if lossy else "unknown"
    if not lossy and unexplained < _MAX_UNEXPLAINED:
        cause = find_cause(rows, runs, classes, colour, unit)
    jpeg = cause == "jpeg"
    if not jpeg:
        classes = np.union1d(classes, table.values[solid])
    if 0 < unexplained < (_MAX_UNEXPLAINED_JPEG if jpeg else _MAX_UNEXPLAINED):
        classes = np.union1d(classes, _small_classes(rows, sample, colour, unit, jpeg))
    may_hide_thin_class = 0 < unexplained < _MAX_UNEXPLAINED_FOR_THIN and unit == 1
    noise = Noise(
        cause,
        blend=round(blend, 3),
        edge_width=round(far_pixels / _edge_pixels(sample), 2),
        unexplained=round(unexplained, 4),
        grain=round(_grain(sample, far), 3),
        suspects=_thin_classes(rows, sample, classes, colour, jpeg) if may_hide_thin_class else (),
        separate=jpeg and _stay_separate(sample, classes, unexplained, colour, unit),
    )
    return noise, classes


def _flat_classes(
    table: ValueCounts, solid: Array, colour: bool, lossy: bool, unit: float
) -> Array:
    """Return the classes that fill regions. Small ids are exact, however close they lie."""
    small_ids = not lossy and not colour and table.values[-1] < SMALL_ID_LIMIT * unit
    if small_ids and solid.any():
        return table.values[solid]
    return find_flat_classes(table, colour, unit)


def _small_classes(rows: Array, sample: _Sample, colour: bool, unit: float, jpeg: bool) -> Array:
    outliers = sample.runs.where(sample.gap > (_NEW_CLASS_GAP_JPEG if jpeg else _NEW_CLASS_GAP))
    return find_small_classes(rows, outliers, colour, unit)


def _edge_pixels(sample: _Sample) -> int:
    """Return about how many pixels lie on an edge between two classes."""
    crossed = int(np.count_nonzero(sample.nearest[1:] != sample.nearest[:-1]))
    return max(2 * crossed, _MIN_EDGE_PIXELS)  # as many again run along the rows


def _grain(sample: _Sample, far: Array) -> float:
    """Return the share of the `far` runs that are a peak or a dip in their row."""
    if not far.any():
        return 0.0
    slope = np.sign(np.diff(sample.levels.sum(axis=1)))
    return float(np.count_nonzero((slope[1:] != slope[:-1]) & far[1:-1]) / far.sum())


def _thin_classes(
    rows: Array, sample: _Sample, classes: Array, colour: bool, jpeg: bool
) -> tuple[Value, ...]:
    """Return the values that may be a class too thin to have kept its value under the noise."""
    outliers = sample.runs.where(sample.gap > _NEW_CLASS_GAP)
    if colour:
        return find_thin_colour(rows, outliers, components(classes, True))
    return find_thin_grey(outliers if jpeg else level_within_edges(rows, outliers))


def _stay_separate(
    sample: _Sample, classes: Array, unexplained: float, colour: bool, unit: float
) -> bool:
    """Whether the noise is heavy, yet most pixels gather round a few classes that lie far apart."""
    if unexplained <= _HEAVY_NOISE or not 1 < len(classes) <= _MAX_SEPARATE_CLASSES:
        return False
    centres = components(classes, colour) / unit
    near = nearest_class(sample.levels, centres)[1] <= CLASS_DRIFT
    gathered = float(np.average(near, weights=sample.runs.lengths))
    return class_spacing(centres) >= _MIN_SEPARATE_SPACING and gathered > _MIN_GATHERED_SHARE


def _unit(values: Array) -> float:
    """Return one step of the 0 to 255 scale. A scan's many values set a scale of their own."""
    scale = full_scale(values[-1], values.dtype.kind == "f")
    span = min(float(values[-1]) - float(values[0]), MAX_MAGNITUDE)
    spans_scale = _MIN_FULL_SPAN < span / scale < _MAX_FULL_SPAN
    is_scan = values.dtype != np.uint8 and len(values) > MAX_CLASSES and not spans_scale
    return (span if is_scan else scale) / 255


def _sample(runs: RunLengths, classes: Array, colour: bool, unit: float) -> _Sample:
    """Return at most `_MAX_RUNS` runs from all over the strip, measured against the classes."""
    if len(runs.starts) > _MAX_RUNS:
        firsts = np.linspace(0, len(runs.starts) - _STRETCH_RUNS, _MAX_RUNS // _STRETCH_RUNS)
        runs = runs.where((firsts.astype(np.intp)[:, None] + np.arange(_STRETCH_RUNS)).ravel())
    centres = components(classes, colour) / unit
    levels = components(runs.values, colour) / unit
    if runs.values.dtype != np.uint8:
        return _Sample(runs, levels, *nearest_class(levels, centres))
    nearest, gap = nearest_class(np.arange(256, dtype=np.float32)[:, None], centres)
    return _Sample(runs, levels, nearest[runs.values], gap[runs.values])
