"""Telling JPEG noise inside a lossless file from smooth resizing."""

from typing import Literal, NamedTuple

import numpy as np

from masklint.formats.raster import Array
from masklint.measure.channels import components, grey
from masklint.measure.distances import TOLERANCE, class_spacing, nearest_class, off_blends
from masklint.measure.neighbours import boundaries, dilate
from masklint.measure.runs import JPEG_BLOCK, JPEG_COLOUR_BLOCK, RunLengths, find_runs

Cause = Literal["jpeg", "interpolation", "unknown"]

#: The side of the part that is studied pixel by pixel. It bounds the cost.
_WINDOW = 768

#: Ringing is told from blends only between classes that lie further apart than it reaches.
_MIN_CONTRAST = 2 * TOLERANCE
#: "Nearly all" of the noise, which leaves room for a speck whose own edge was lost.
_NEARLY_ALL = 0.98
#: The share of edge blocks, away from the edge itself, that JPEG fills. A resize fills less.
_MIN_BLOCK_FILL = 0.22
#: If more blocks than this hold an edge, any noise lies in them by chance.
_MAX_EDGE_BLOCK_SHARE = 0.7
#: The same fill around a sharp edge. Noise of a few levels, from the best quality, is sparse.
_MIN_HALO_FILL = 0.08
_MIN_FAINT_HALO_FILL = 0.01
_FAINT_NOISE = 4
#: A pixel is midway if it is this far from every class, or this share of the way to the next.
_MIDWAY_GAP = 3 * TOLERANCE
_MIDWAY_SHARE = 0.38
#: Midway pixels per edge pixel. A resize leaves them all along an edge.
_MAX_SHARP_MIDWAY = 0.03

#: Runs of faint colour noise: enough to take a share of, and a bound on the cost.
_MIN_FAINT_RUNS = 50
_MAX_FAINT_RUNS = 4000
#: A Lanczos resize overshoots a colour by less than this share of the step to the next.
_RESIZE_OVERSHOOT = 0.3
#: Rounding each channel moves a blend less than this off its line.
_BLEND_ROUNDING = 1.5
#: Where three colours meet, a resize leaves the lines too, but in a minority of runs.
_MIN_OFF_BLEND_SHARE = 0.6

#: Blocks that hold an edge: enough to take a share of, and a bound on the cost.
_MIN_EDGE_BLOCKS = 12
_MAX_EDGE_BLOCKS = 256
#: How much larger the share of absent frequencies has to be on JPEG's grid than off it.
_MIN_QUANTISATION_LEAD = 0.15

#: A resize leaves most of its noise within this many pixels of an edge.
_BLUR_REACH = 8
_MIN_BLUR_SHARE = 0.9


class _NoiseMap(NamedTuple):
    """Where a window's noise lies. The arrays are bool, and have the window's shape."""

    noisy: Array
    midway: Array
    edge: Array
    largest_gap: float

    def fill_of(self, area: Array) -> float:
        """Return the share of `area` that is noisy."""
        return float(np.count_nonzero(self.noisy & area) / (np.count_nonzero(area) or 1))

    def share_within(self, area: Array) -> float:
        """Return the share of the noise that lies in `area`."""
        return float(np.count_nonzero(self.noisy & area) / np.count_nonzero(self.noisy))


def find_cause(rows: Array, runs: RunLengths, classes: Array, colour: bool, unit: float) -> Cause:
    """Return what most likely made the values of a lossless strip that are not `classes`."""
    window = _noisy_window(rows, runs, classes)
    runs = find_runs(window)
    centres = components(classes, colour) / unit
    nearest, gap = nearest_class(components(runs.values, colour) / unit, centres)
    noise = _map_noise(runs, nearest, gap, class_spacing(centres))
    if not noise.noisy.any() or not noise.edge.any():
        return "unknown"

    block = JPEG_COLOUR_BLOCK if colour else JPEG_BLOCK
    edge_blocks = _blocks_with(noise.edge, block)
    fill = noise.fill_of(edge_blocks & ~dilate(noise.edge, 1))
    if np.ptp(centres, axis=0).max() > _MIN_CONTRAST and _is_ringing(
        noise, edge_blocks, fill, block
    ):
        return "jpeg"
    if colour and _strays_from_blends(runs.values[(gap > 1) & (gap <= TOLERANCE)], centres):
        return "jpeg"
    if fill > _MIN_BLOCK_FILL and _is_quantised(components(window, colour) / unit):
        return "jpeg"
    hugs_edges = noise.share_within(dilate(noise.edge, _BLUR_REACH)) >= _MIN_BLUR_SHARE
    return "interpolation" if hugs_edges else "unknown"


def _map_noise(runs: RunLengths, nearest: Array, gap: Array, spacing: float) -> _NoiseMap:
    def per_pixel(per_run: Array) -> Array:
        return np.repeat(per_run, runs.lengths).reshape(-1, runs.width)

    midway = gap > min(_MIDWAY_GAP, _MIDWAY_SHARE * spacing)
    edge = boundaries(per_pixel(nearest.astype(np.uint8)))
    return _NoiseMap(per_pixel(gap > 0), per_pixel(midway), edge, gap.max())


def _blocks_with(marked: Array, side: int) -> Array:
    """Return a bool array like `marked`, true throughout each block that holds a mark."""
    blocks = np.asarray(marked.reshape(-1, side, marked.shape[1] // side, side).any(axis=(1, 3)))
    return blocks.repeat(side, 0).repeat(side, 1)


def _is_ringing(noise: _NoiseMap, edge_blocks: Array, fill: float, block: int) -> bool:
    on_grid = fill > _MIN_BLOCK_FILL and _keeps_to(edge_blocks, noise)
    return on_grid or _is_halo(noise, fill, block)


def _keeps_to(edge_blocks: Array, noise: _NoiseMap) -> bool:
    """JPEG scatters faint noise through the blocks that hold an edge, and nowhere else."""
    telling = np.count_nonzero(edge_blocks) / edge_blocks.size < _MAX_EDGE_BLOCK_SHARE
    return bool(telling) and noise.share_within(edge_blocks) >= _NEARLY_ALL


def _is_halo(noise: _NoiseMap, fill: float, block: int) -> bool:
    """Cropping moves JPEG's grid, but no resize leaves a halo around an edge that is sharp."""
    enough = _MIN_HALO_FILL if noise.largest_gap > _FAINT_NOISE else _MIN_FAINT_HALO_FILL
    sharp = np.count_nonzero(noise.midway) < _MAX_SHARP_MIDWAY * np.count_nonzero(noise.edge)
    if not sharp or fill <= enough:
        return False
    return noise.share_within(dilate(noise.edge, block)) >= _NEARLY_ALL


def _strays_from_blends(faint: Array, centres: Array) -> bool:
    """Resizing mixes two colours at a time. JPEG's faint noise strays in every direction."""
    if len(faint) <= _MIN_FAINT_RUNS:
        return False
    offsets = off_blends(components(faint[:_MAX_FAINT_RUNS], True), centres, _RESIZE_OVERSHOOT)
    return bool(np.mean(offsets > _BLEND_ROUNDING) > _MIN_OFF_BLEND_SHARE)


def _is_quantised(window: Array) -> bool:
    """Whether (rows, columns, channels) lack frequencies in blocks on JPEG's grid, and only there.

    This holds where the noise itself is no clue, as in a crowded colour mask.
    """
    luma, half = grey(window), JPEG_BLOCK // 2
    on_grid, off_grid = (
        _blocks_across_edges(luma),
        _blocks_across_edges(luma[half:-half, half:-half]),
    )
    if min(len(on_grid), len(off_grid)) < _MIN_EDGE_BLOCKS:
        return False
    return _absent_frequencies(on_grid) > _absent_frequencies(off_grid) + _MIN_QUANTISATION_LEAD


def _blocks_across_edges(luma: Array) -> Array:
    """Return (n, 8, 8) blocks whose opposite corners differ."""
    side = JPEG_BLOCK
    blocks = luma.reshape(len(luma) // side, side, -1, side).swapaxes(1, 2).reshape(-1, side, side)
    falling, rising = blocks[:, 0, 0] - blocks[:, -1, -1], blocks[:, 0, -1] - blocks[:, -1, 0]
    return blocks[np.abs(falling) + np.abs(rising) > TOLERANCE][:_MAX_EDGE_BLOCKS]


def _absent_frequencies(blocks: Array) -> float:
    """Return the share of the blocks' DCT coefficients that are 0, up to rounding."""
    steps = np.arange(JPEG_BLOCK)
    cosines = np.cos(np.outer(steps, steps + 0.5) * np.pi / JPEG_BLOCK).astype(np.float32) / 2
    return float(np.mean(np.abs(cosines @ blocks @ cosines.T) < 1))


def _noisy_window(rows: Array, runs: RunLengths, classes: Array) -> Array:
    """Return a part of the strip around its noise, cut and padded along JPEG's grid."""
    block = JPEG_COLOUR_BLOCK
    starts = runs.starts[~np.isin(runs.values, classes)]
    cuts = []
    for positions in divmod(starts if len(starts) else runs.starts, runs.width):
        first = max(0, positions.min() - block, int(np.median(positions)) - _WINDOW // 2)
        first -= first % block
        cuts.append(slice(first, min(first + _WINDOW, (positions.max() // block + 2) * block)))
    window = rows[tuple(cuts)]
    return np.pad(window, [(0, -length % block) for length in window.shape], mode="edge")
