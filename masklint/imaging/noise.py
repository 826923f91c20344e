"""What made a mask noisy, and which classes lie under the noise."""

from itertools import combinations
from typing import Literal

import numpy as np
from msgspec import Struct

from masklint.imaging.channels import components, grey, pack
from masklint.imaging.neighbours import boundaries, dilate
from masklint.imaging.raster import Array, Value
from masklint.imaging.runs import Runs, find_runs

#: On the 0 to 255 scale: compression moves a flat region's value by less than this.
TOLERANCE = 16
_MAX_CLASSES = 64
_MAX_RUNS = 24_000
_WINDOW = 768

Cause = Literal["jpeg", "interpolation", "unknown"]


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


def full_scale(high: Value, fractional: bool) -> int:
    """The top of the range that a file's values belong to. Resizing may overshoot it."""
    return 1 if fractional and high <= 1.5 else 65535 if high > 512 else 255


def nearest_class(points: Array, centres: Array) -> tuple[Array, Array]:
    """For (n, d) points, the index of the nearest centre and the largest gap in any channel."""
    best, distance = np.zeros(len(points), np.intp), np.full(len(points), np.inf, np.float32)
    for index, centre in enumerate(centres):
        offset = points - centre
        squared = np.einsum("ij,ij->i", offset, offset)
        best[squared < distance] = index
        np.minimum(distance, squared, out=distance)
    return best, np.abs(points - centres[best]).max(axis=1, initial=0)


def describe_noise(
    rows: Array,
    runs: Runs,
    table: tuple[Array, Array, Array],
    solid: Array,
    colour: bool,
    lossy: bool,
    blend: float,
) -> tuple[Noise, Array]:
    """The noise of a strip, and the mask's classes. `table` is (values, counts, interior)."""
    values, counts, interior = table
    unit = 1.0 if colour else _unit(values)
    peaks = _peaks(values, counts, interior, colour, unit)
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
        cause = _find_cause(rows, runs, peaks, colour, unit)
    classes = peaks
    if cause != "jpeg":
        classes = np.union1d(peaks, values[solid])
    if far_pixels and unexplained < 0.25:
        apart = gap > (2 if cause == "jpeg" else 3) * TOLERANCE  # a resize's overshoot is level too
        classes = np.union1d(classes, _plateaus(rows, sample, apart, colour, unit))
    suspects: tuple[Value, ...] = ()
    if far_pixels and unexplained < 0.25 and (colour or (cause == "jpeg" and unit == 1)):
        apart = gap > 3 * TOLERANCE
        odd = Runs(sample.starts[apart], sample.lengths[apart], sample.values[apart], sample.width)
        suspects = _odd_colour(rows, odd, components(classes, True)) if colour else _odd_grey(odd)
    noise = Noise(
        cause,
        round(blend, 3),
        round(far_pixels / max(int(edges), 16), 2),
        round(unexplained, 4),
        round(grain, 3),
        suspects,
    )
    return noise, classes


def _unit(values: Array) -> float:
    """One step of the 0 to 255 scale. A scan's many values fill a range of their own."""
    scale = full_scale(values[-1], values.dtype.kind == "f")
    span = min(float(values[-1]) - float(values[0]), 1e15)
    own_range = (
        values.dtype != np.uint8 and len(values) > _MAX_CLASSES and not 0.7 < span / scale < 1.6
    )
    return (span if own_range else scale) / 255


def _sample(runs: Runs) -> Runs:
    """At most `_MAX_RUNS` runs, in stretches from all over the strip."""
    if len(runs.starts) <= _MAX_RUNS:
        return runs
    firsts = np.linspace(0, len(runs.starts) - 1000, _MAX_RUNS // 1000).astype(np.intp)
    chosen = (firsts[:, None] + np.arange(1000)).ravel()
    return Runs(runs.starts[chosen], runs.lengths[chosen], runs.values[chosen], runs.width)


def _peaks(values: Array, counts: Array, interior: Array, colour: bool, unit: float) -> Array:
    """The flat values, without those that are only a shade of a commoner one."""
    flat = ((interior >= 10) & (interior > 0.1 * counts)).nonzero()[0]
    order = flat[np.argsort(-counts[flat], kind="stable")][: 4 * _MAX_CLASSES]
    kept: list[int] = []
    levels = components(values[order], colour) / unit
    for position, index in enumerate(order):
        gaps = np.abs(levels[kept] - levels[position]).max(axis=1)
        # Compression gives a wide flat region one value, so two such regions are two classes.
        wide = interior[index] >= max(256, 0.6 * counts[index]) and not colour
        if len(kept) < _MAX_CLASSES and (wide or gaps.min(initial=np.inf) > 1.5 * TOLERANCE):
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


def _plateaus(rows: Array, runs: Runs, far: Array, colour: bool, unit: float) -> Array:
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


def _odd_grey(far: Runs) -> tuple[Value, ...]:
    """JPEG keeps edges sharp, and blur spreads values evenly. A class gathers them in one band."""
    pixels = np.bincount(far.values.clip(0, 255).astype(np.intp), far.lengths, 256)
    bands = np.convolve(pixels, np.ones(2 * TOLERANCE + 1), "same")
    centre = int(np.flatnonzero(bands == bands.max()).mean())
    gathered = bands.max() >= max(7, 0.7 * pixels.sum()) and 4 * TOLERANCE < centre < 12 * TOLERANCE
    return (centre,) if gathered else ()


def _odd_colour(rows: Array, far: Runs, centres: Array) -> tuple[Value, ...]:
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
    return (
        int(pack(strokes[np.argsort(strokes.max(axis=1))[3 * len(strokes) // 4]].astype(np.uint8))),
    )


def off_blends(points: Array, centres: Array) -> Array:
    """How far each of (n, d) points lies from every mixture of two centres."""
    distance = np.abs(points - centres[0]).max(axis=1)
    for one, other in combinations(centres[:24], 2):
        line = other - one
        along = ((points - one) @ line / (line @ line or 1)).clip(0, 1)
        np.minimum(distance, np.abs(points - one - along[:, None] * line).max(axis=1), out=distance)
    return distance


def _find_cause(rows: Array, runs: Runs, classes: Array, colour: bool, unit: float) -> Cause:
    window = _noisy_window(rows, runs, classes)
    runs = find_runs(window)
    centres = components(classes, colour) / unit
    nearest, gap = nearest_class(components(runs.values, colour) / unit, centres)

    def spread(per_run: Array) -> Array:
        return np.repeat(per_run, runs.lengths).reshape(window.shape)

    spacing = np.abs(centres[:, None] - centres).max(axis=2)
    midway = min(3 * TOLERANCE, 0.38 * spacing[spacing > 0].min(initial=255))
    labels, noise, middling = map(spread, (nearest.astype(np.uint8), gap > 0, gap > midway))
    edge = boundaries(labels)
    total = np.count_nonzero(noise)
    if not total or not edge.any():
        return "unknown"

    # JPEG scatters faint noise through the blocks that hold an edge, and nowhere else.
    side = 16 if colour else 8
    blocks = np.asarray(edge.reshape(-1, side, edge.shape[1] // side, side).any(axis=(1, 3)))
    in_block = blocks.repeat(side, 0).repeat(side, 1)
    off_edge = in_block & ~dilate(edge, 1)
    fill = np.count_nonzero(noise & off_edge) / (np.count_nonzero(off_edge) or 1)
    on_grid = np.count_nonzero(noise & in_block) >= 0.98 * total and blocks.mean() < 0.7
    # Cropping moves the grid, but no resize leaves a halo around an edge that is still sharp.
    sharp = np.count_nonzero(middling) < 0.03 * np.count_nonzero(edge)
    halo = sharp and np.count_nonzero(noise & dilate(edge, side)) >= 0.98 * total
    if (
        (fill > 0.22 and on_grid) or (fill > (0.08 if gap.max() > 4 else 0.01) and halo)
    ) and np.ptp(centres, axis=0).max() > 2 * TOLERANCE:
        return "jpeg"
    if fill > 0.22 and _is_quantised(components(window, colour) / unit):
        return "jpeg"
    return (
        "interpolation" if np.count_nonzero(noise & dilate(edge, 8)) >= 0.9 * total else "unknown"
    )


def _is_quantised(window: Array) -> bool:
    """Whether (rows, columns, channels) lack frequencies in blocks on JPEG's grid, and only there.

    This holds where the noise itself is no clue, as in a crowded colour mask.
    """
    luma = grey(window)
    cosines = np.cos(np.outer(np.arange(8), np.arange(8) + 0.5) * np.pi / 8).astype(np.float32) / 2
    shares = []
    for part in (luma, luma[4:-4, 4:-4]):
        blocks = part.reshape(len(part) // 8, 8, -1, 8).swapaxes(1, 2).reshape(-1, 8, 8)
        blocks = blocks[
            np.abs(blocks[:, 0, 0] - blocks[:, 7, 7]) + np.abs(blocks[:, 0, 7] - blocks[:, 7, 0])
            > TOLERANCE
        ][:256]
        if len(blocks) < 12:
            return False
        shares.append(np.mean(np.abs(cosines @ blocks @ cosines.T) < 1))
    return bool(shares[0] > shares[1] + 0.15)


def _noisy_window(rows: Array, runs: Runs, classes: Array) -> Array:
    """A part of the strip around its noise, cut and padded along JPEG's grid."""
    starts = runs.starts[~np.isin(runs.values, classes)]
    cuts = []
    for positions in divmod(starts if len(starts) else runs.starts, runs.width):
        first = max(0, positions.min() - 16, int(np.median(positions)) - _WINDOW // 2) // 16 * 16
        cuts.append(slice(first, min(first + _WINDOW, positions.max() // 16 * 16 + 32)))
    window = rows[tuple(cuts)]
    return np.pad(window, [(0, -length % 16) for length in window.shape], mode="edge")
