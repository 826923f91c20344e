"""Describing the noise of a mask that has been compressed or smoothed."""

import numpy as np
from msgspec import Struct

from masklint.formats.raster import Array, Value
from masklint.measure.channels import components
from masklint.measure.class_recovery import (
    MAX_CLASSES,
    find_peaks,
    find_plateaus,
    ledges,
    thin_colour,
    thin_grey,
)
from masklint.measure.distances import TOLERANCE, class_spacing, full_scale, nearest_class
from masklint.measure.noise_cause import Cause, find_cause
from masklint.measure.runs import RunLengths

_MAX_RUNS = 24_000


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


def describe_noise(
    rows: Array,
    runs: RunLengths,
    table: tuple[Array, Array, Array],
    solid: Array,
    colour: bool,
    lossy: bool,
    blend: float,
) -> tuple[Noise, Array]:
    """The noise of a strip, and the mask's classes. `table` is (values, counts, interior)."""
    values, counts, interior = table
    unit = 1.0 if colour else _unit(values)
    peaks = find_peaks(values, counts, interior, colour, unit)
    if not lossy and not colour and values[-1] < 2 * TOLERANCE * unit:
        peaks = values[solid] if solid.any() else peaks  # small ids lie closer than the tolerance
    centres = components(peaks, colour) / unit

    sample = _sample(runs)
    levels = components(sample.values, colour) / unit
    if sample.values.dtype == np.uint8:
        every = nearest_class(np.arange(256, dtype=np.float32)[:, None], centres)
        nearest, gap = every[0][sample.values], every[1][sample.values]
    else:
        nearest, gap = nearest_class(levels, centres)
    far = gap > TOLERANCE
    far_pixels = float(sample.lengths[far].sum())
    edges = 2 * np.count_nonzero(nearest[1:] != nearest[:-1])  # as many again run along the rows
    unexplained = far_pixels / float(sample.lengths.sum())
    grain = 0.0
    if far_pixels:
        slope = np.sign(np.diff(levels.sum(axis=1)))
        grain = float(np.count_nonzero((slope[1:] != slope[:-1]) & far[1:-1]) / far.sum())

    cause: Cause = "jpeg" if lossy else "unknown"
    if not lossy and unexplained < 0.5:
        cause = find_cause(rows, runs, peaks, colour, unit)
    classes = peaks
    if cause != "jpeg":
        classes = np.union1d(peaks, values[solid])
    if far_pixels and unexplained < (0.65 if cause == "jpeg" else 0.5):
        apart = gap > (2 if cause == "jpeg" else 3) * TOLERANCE  # a resize's overshoot is level too
        classes = np.union1d(classes, find_plateaus(rows, sample, apart, colour, unit))
    separate = False
    if 1 < len(classes) <= 8 and cause == "jpeg" and unexplained > 0.02:
        centres = components(classes, colour) / unit
        near = nearest_class(levels, centres)[1] <= 1.5 * TOLERANCE
        share = float(np.average(near, weights=sample.lengths))
        separate = class_spacing(centres) >= 4 * TOLERANCE and share > 0.55
    suspects: tuple[Value, ...] = ()
    if far_pixels and unexplained < 0.25 and (colour or unit == 1):
        odd = sample.where(gap > 3 * TOLERANCE)
        if colour:
            suspects = thin_colour(rows, odd, components(classes, True))
        else:
            suspects = thin_grey(odd if cause == "jpeg" else ledges(rows, odd))
    noise = Noise(
        cause,
        round(blend, 3),
        round(far_pixels / max(int(edges), 16), 2),
        round(unexplained, 4),
        round(grain, 3),
        suspects,
        separate,
    )
    return noise, classes


def _unit(values: Array) -> float:
    """One step of the 0 to 255 scale. A scan's many values fill a range of their own."""
    scale = full_scale(values[-1], values.dtype.kind == "f")
    span = min(float(values[-1]) - float(values[0]), 1e15)
    own_range = (
        values.dtype != np.uint8 and len(values) > MAX_CLASSES and not 0.7 < span / scale < 1.6
    )
    return (span if own_range else scale) / 255


def _sample(runs: RunLengths) -> RunLengths:
    """At most `_MAX_RUNS` runs, in stretches from all over the strip."""
    if len(runs.starts) <= _MAX_RUNS:
        return runs
    firsts = np.linspace(0, len(runs.starts) - 1000, _MAX_RUNS // 1000).astype(np.intp)
    chosen = (firsts[:, None] + np.arange(1000)).ravel()
    return runs.where(chosen)
