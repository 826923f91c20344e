"""Finding the classes that lie under noise: flat ones, small ones and thin ones.

Distances are on the scale of 0 to 255. `unit` is one step of that scale in the file's values.
"""

import numpy as np

from masklint.formats.raster import Array, Value
from masklint.measure.channels import components, pack
from masklint.measure.distances import (
    CLASS_DRIFT,
    ENCODINGS,
    TOLERANCE,
    nearest_class,
    off_blends,
)
from masklint.measure.runs import RunLengths, ValueCounts

#: More flat values than this are a photo's, and each costs a pass over the runs.
MAX_CLASSES = 64
#: A class brings a few flat shades with it, so more values are tried than are kept.
_MAX_CANDIDATES = 4 * MAX_CLASSES
#: Noise eats into a region's interior, so a small share of it is enough.
_MIN_FLAT_SHARE = 0.1
#: JPEG's own flat patches are a few 8x8 blocks. A region that is larger and flatter was drawn.
_WIDE_REGION_PIXELS = 256
_WIDE_REGION_FLAT_SHARE = 0.6
#: As shares of the range: a value this near an end hints at a class there...
_NEAR_RANGE_END = 0.2
#: ...unless a flat class is near enough to have caused it by ringing.
_RINGING_REACH = 0.3

#: How far the pixels of a small class spread under noise, which is at its worst near edges.
_PLATEAU_SPREAD = 2 * TOLERANCE
#: The mean difference across a 3x3 patch. Even a mask enlarged four times has steeper edges.
_MAX_PLATEAU_SLOPE = 0.6 * TOLERANCE
#: Level pixels in a patch of about 6x6. Fewer arise by chance.
_MIN_PLATEAU_PIXELS = 12
#: Bounds the search, which would never run dry in a photo.
_MAX_PLATEAUS = 8

#: A thin class puts most of the outlying pixels, and more than a speck, in one band of greys.
_MIN_BAND_SHARE = 0.7
_MIN_BAND_PIXELS = 7
#: Heavy ringing reaches this far from black and white.
_BAND_MARGIN = 4 * TOLERANCE

#: A colour this far from every mixture of two classes is more than JPEG's colour bleeding.
_MIN_STROKE_OFFSET = 3 * TOLERANCE
#: Pixels from the middle of a stroke to where its surroundings are sampled, past its blur.
_STROKE_CLEARANCE = 5
#: Ringing is still strong there.
_MAX_SURROUNDING_GAP = 2 * TOLERANCE
#: A short line. Fewer odd pixels turn up where three classes meet.
_MIN_STROKE_PIXELS = 24


def find_flat_classes(table: ValueCounts, colour: bool, unit: float) -> Array:
    """Return the values that fill regions, without mere shades of a commoner one. Ascending."""
    values = table.values
    classes = _distinct_flat_values(table, colour, unit)
    if not colour:
        classes += _missing_range_ends(values, classes, unit)
    classes = classes or [values[table.counts.argmax()]]
    dtype = np.result_type(values.dtype, np.min_scalar_type(max(classes)))
    return np.sort(np.array(classes, dtype))


def _distinct_flat_values(table: ValueCounts, colour: bool, unit: float) -> list[Value]:
    values, counts, interior = table
    flat = table.fills_region(_MIN_FLAT_SHARE).nonzero()[0]
    order = flat[np.argsort(-counts[flat], kind="stable")][:_MAX_CANDIDATES]
    kept: list[int] = []
    levels = components(values[order], colour) / unit
    for position, index in enumerate(order):
        gap = np.abs(levels[kept] - levels[position]).max(axis=1).min(initial=np.inf)
        if gap > CLASS_DRIFT or (not colour and _is_wide_region(counts[index], interior[index])):
            kept.append(position)
            if len(kept) == MAX_CLASSES:
                break
    return values[order[kept]].tolist()


def _is_wide_region(pixels: int, interior: int) -> bool:
    """Compression gives a wide flat region one value, so two such regions are two classes."""
    return interior >= max(_WIDE_REGION_PIXELS, _WIDE_REGION_FLAT_SHARE * pixels)


def _missing_range_ends(values: Array, classes: list[Value], unit: float) -> list[Value]:
    """Return white, black or both, to stand in for thin strokes, which have no flat part."""
    top = round(255 * unit)
    ends: list[Value] = []
    reaches_top = top in ENCODINGS and values[-1] >= (1 - _NEAR_RANGE_END) * top
    if reaches_top and max(classes, default=0) < (1 - _RINGING_REACH) * top:
        ends.append(top)
    if values[0] <= _NEAR_RANGE_END * top and min(classes, default=top) > _RINGING_REACH * top:
        ends.append(0)
    return ends


def find_small_classes(rows: Array, outliers: RunLengths, colour: bool, unit: float) -> Array:
    """Return the values of plateaus: patches too small to be flat under noise, but level."""
    levels, lengths = _level_runs(rows, outliers, colour, unit)
    plateaus: list[Array] = []
    while lengths.sum() >= _MIN_PLATEAU_PIXELS and len(plateaus) < _MAX_PLATEAUS:
        bins = np.unique(levels // _PLATEAU_SPREAD, axis=0, return_inverse=True)[1].ravel()
        centre = np.median(levels[bins == np.bincount(bins, lengths).argmax()], 0)
        near = np.abs(levels - centre).max(axis=1) <= _PLATEAU_SPREAD
        if lengths[near].sum() < _MIN_PLATEAU_PIXELS:
            break
        plateaus.append(np.median(levels[near], axis=0))
        levels, lengths = levels[~near], lengths[~near]
    centres = np.array(plateaus).reshape(len(plateaus), 3 if colour else 1) * unit
    return pack(centres.astype(np.uint8)) if colour else centres[:, 0].astype(rows.dtype)


def _level_runs(rows: Array, runs: RunLengths, colour: bool, unit: float) -> tuple[Array, Array]:
    """Return the (n, channels) levels and the lengths of runs whose middle 3x3 pixels are level."""
    around = np.add.outer(np.arange(-1, 2) * runs.width, np.arange(-1, 2)).ravel()
    middles = runs.starts + runs.lengths // 2
    pixels = rows.reshape(-1).take(middles[:, None] + around, mode="clip")
    patches = components(pixels, colour) / unit
    level = np.ptp(patches, axis=1).max(axis=1, initial=0) <= _PLATEAU_SPREAD
    # A blurred edge is level here and there too, but it always slopes one way.
    slope = np.abs(patches[:, [0, 1, 2, 3]] - patches[:, [8, 7, 6, 5]]).mean(axis=(1, 2))
    level &= slope <= _MAX_PLATEAU_SLOPE
    return patches[level, 4], runs.lengths[level]


def find_thin_grey(outliers: RunLengths) -> tuple[Value, ...]:
    """Return the grey of a thin class, if the outliers gather in one band of values.

    JPEG keeps edges sharp and blur spreads values evenly, so neither makes such a band.
    """
    pixels = np.bincount(outliers.values.clip(0, 255).astype(np.intp), outliers.lengths, 256)
    bands = np.convolve(pixels, np.ones(2 * TOLERANCE + 1), "same")
    centre = int(np.flatnonzero(bands == bands.max()).mean())
    gathered = bands.max() >= max(_MIN_BAND_PIXELS, _MIN_BAND_SHARE * pixels.sum())
    return (centre,) if gathered and _BAND_MARGIN < centre < 256 - _BAND_MARGIN else ()


def level_within_edges(rows: Array, runs: RunLengths) -> RunLengths:
    """Return the runs at which a black-to-white edge is level over 2x2 pixels, as a rim is.

    Blur alone always slopes.
    """
    offsets = np.array([-2, 3, 0, 1, runs.width, runs.width + 1])[:, None]
    pixels = rows.reshape(-1).take(runs.starts + offsets, mode="clip").astype(np.float32)
    before, after, square = pixels[0], pixels[1], pixels[2:]
    black_to_white = np.abs(before - after) > 255 - 2 * TOLERANCE
    return runs.where(black_to_white & (np.ptp(square, axis=0) <= CLASS_DRIFT))


def find_thin_colour(rows: Array, outliers: RunLengths, centres: Array) -> tuple[Value, ...]:
    """Return the colour of strokes that no blend explains, and that lie inside one class."""
    unmixed = off_blends(components(outliers.values, True), centres) > _MIN_STROKE_OFFSET
    candidates = outliers.where(unmixed)
    strokes = candidates.where(_lies_inside_one_class(rows, candidates, centres))
    if strokes.lengths.sum() < _MIN_STROKE_PIXELS:
        return ()
    colours = components(strokes.values, True)
    # Noise dims a stroke, so its upper quartile is nearer to its colour than its median is.
    upper_quartile = np.argsort(colours.max(axis=1))[3 * len(colours) // 4]
    return (int(strokes.values[upper_quartile]),)


def _lies_inside_one_class(rows: Array, runs: RunLengths, centres: Array) -> Array:
    """Return a bool per run: the same class lies left and right of it, or above and below."""
    middles, flat = runs.starts + runs.lengths // 2, rows.reshape(-1)
    inside = np.zeros(len(middles), bool)
    for step in (_STROKE_CLEARANCE, _STROKE_CLEARANCE * runs.width):
        sides = (flat.take(middles + offset, mode="clip") for offset in (-step, step))
        (one, one_gap), (other, other_gap) = (
            nearest_class(components(side, True), centres) for side in sides
        )
        inside |= (one == other) & (np.maximum(one_gap, other_gap) <= _MAX_SURROUNDING_GAP)
    return inside
