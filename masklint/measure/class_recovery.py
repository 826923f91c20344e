"""Finding the classes that lie under noise: flat ones, small ones and thin ones."""

import numpy as np

from masklint.formats.raster import Array, Value
from masklint.measure.channels import components, pack
from masklint.measure.distances import TOLERANCE, nearest_class, off_blends
from masklint.measure.runs import RunLengths

MAX_CLASSES = 64


def find_peaks(values: Array, counts: Array, interior: Array, colour: bool, unit: float) -> Array:
    """The flat values, without those that are only a shade of a commoner one."""
    flat = ((interior >= 10) & (interior > 0.1 * counts)).nonzero()[0]
    order = flat[np.argsort(-counts[flat], kind="stable")][: 4 * MAX_CLASSES]
    kept: list[int] = []
    levels = components(values[order], colour) / unit
    for position, index in enumerate(order):
        gaps = np.abs(levels[kept] - levels[position]).max(axis=1)
        # Compression gives a wide flat region one value, so two such regions are two classes.
        wide = interior[index] >= max(256, 0.6 * counts[index]) and not colour
        if len(kept) < MAX_CLASSES and (wide or gaps.min(initial=np.inf) > 1.5 * TOLERANCE):
            kept.append(position)
    peaks = values[order[kept]].tolist()
    if not colour:
        # Thin strokes have no flat part, so the ends of the range stand in for them.
        top = round(255 * unit)
        if top in (1, 255, 65535) and values[-1] >= 0.8 * top and max(peaks, default=0) < 0.7 * top:
            peaks.append(top)
        if values[0] <= 0.2 * top and min(peaks, default=top) > 0.3 * top:
            peaks.append(0)
    peaks = peaks or [values[counts.argmax()]]
    return np.sort(np.array(peaks, np.result_type(values.dtype, np.min_scalar_type(max(peaks)))))


def find_plateaus(rows: Array, runs: RunLengths, far: Array, colour: bool, unit: float) -> Array:
    """Classes too small to be flat under the noise: patches that are level, though not even."""
    chosen = far.nonzero()[0]
    lengths = runs.lengths[chosen]
    around = np.add.outer(np.arange(-1, 2) * runs.width, np.arange(-1, 2)).ravel()
    middles = runs.starts[chosen] + lengths // 2
    patches = (
        components(rows.reshape(-1).take(middles[:, None] + around, mode="clip"), colour) / unit
    )
    level = np.ptp(patches, axis=1).max(axis=1, initial=0) <= 2 * TOLERANCE
    # A blurred edge is level here and there too, but it always slopes one way.
    slope = np.abs(patches[:, [0, 1, 2, 3]] - patches[:, [8, 7, 6, 5]]).mean(axis=(1, 2))
    level &= slope <= 0.6 * TOLERANCE
    points, lengths = patches[level, 4], lengths[level]
    found: list[Array] = []
    while lengths.sum() >= 12 and len(found) < 8:
        _, index = np.unique(points // (2 * TOLERANCE), axis=0, return_inverse=True)
        centre = np.median(points[index.ravel() == np.bincount(index.ravel(), lengths).argmax()], 0)
        near = np.abs(points - centre).max(axis=1) <= 2 * TOLERANCE
        if lengths[near].sum() < 12:
            break
        found.append(np.median(points[near], axis=0))
        points, lengths = points[~near], lengths[~near]
    centres = np.array(found).reshape(len(found), 3 if colour else 1) * unit
    return pack(centres.astype(np.uint8)) if colour else centres[:, 0].astype(rows.dtype)


def thin_grey(far: RunLengths) -> tuple[Value, ...]:
    """JPEG keeps edges sharp, and blur spreads values evenly. A class gathers them in one band."""
    pixels = np.bincount(far.values.clip(0, 255).astype(np.intp), far.lengths, 256)
    bands = np.convolve(pixels, np.ones(2 * TOLERANCE + 1), "same")
    centre = int(np.flatnonzero(bands == bands.max()).mean())
    gathered = bands.max() >= max(7, 0.7 * pixels.sum()) and 4 * TOLERANCE < centre < 12 * TOLERANCE
    return (centre,) if gathered else ()


def ledges(rows: Array, far: RunLengths) -> RunLengths:
    """The runs at which a steep edge is level over 2x2 pixels. Blur alone always slopes."""
    offsets = np.array([-2, 3, 0, 1, far.width, far.width + 1])[:, None]
    pixels = rows.reshape(-1).take(far.starts + offsets, mode="clip").astype(np.float32)
    steep = np.abs(pixels[0] - pixels[1]) > 255 - 2 * TOLERANCE
    return far.where(steep & (np.ptp(pixels[2:], axis=0) <= 1.5 * TOLERANCE))


def thin_colour(rows: Array, far: RunLengths, centres: Array) -> tuple[Value, ...]:
    """The colour of strokes that no blend explains, and that do not lie between two classes."""
    points = components(far.values, True)
    odd = off_blends(points, centres) > 3 * TOLERANCE
    middles, flat = (far.starts + far.lengths // 2)[odd], rows.reshape(-1)
    stroke = np.zeros(len(middles), bool)
    for step in (5, 5 * far.width):
        sides = (flat.take(middles + offset, mode="clip") for offset in (-step, step))
        (one, one_gap), (other, other_gap) = (
            nearest_class(components(s, True), centres) for s in sides
        )
        stroke |= (one == other) & (np.maximum(one_gap, other_gap) <= 2 * TOLERANCE)
    strokes = points[odd][stroke]
    if far.lengths[odd][stroke].sum() < 24:
        return ()
    strong = strokes[np.argsort(strokes.max(axis=1))][3 * len(strokes) // 4 :]
    return (int(pack(strong.astype(np.uint8))[0]),)
