"""Telling JPEG noise inside a lossless file from smooth resizing."""

from typing import Literal

import numpy as np

from masklint.formats.raster import Array
from masklint.measure.channels import components, grey
from masklint.measure.distances import (
    TOLERANCE,
    class_spacing,
    nearest_class,
    off_blends,
)
from masklint.measure.neighbours import boundaries, dilate
from masklint.measure.runs import RunLengths, find_runs

_WINDOW = 768
Cause = Literal["jpeg", "interpolation", "unknown"]


def find_cause(rows: Array, runs: RunLengths, classes: Array, colour: bool, unit: float) -> Cause:
    window = _noisy_window(rows, runs, classes)
    runs = find_runs(window)
    centres = components(classes, colour) / unit
    nearest, gap = nearest_class(components(runs.values, colour) / unit, centres)

    def spread(per_run: Array) -> Array:
        return np.repeat(per_run, runs.lengths).reshape(window.shape)

    midway = min(3 * TOLERANCE, 0.38 * class_spacing(centres))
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
    if colour:  # resizing mixes two colours at a time; JPEG's faint noise strays in every direction
        faint = components(runs.values[(gap > 1) & (gap <= TOLERANCE)][:4000], True)
        if len(faint) > 50 and np.mean(off_blends(faint, centres, 0.3) > 1.5) > 0.6:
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


def _noisy_window(rows: Array, runs: RunLengths, classes: Array) -> Array:
    """A part of the strip around its noise, cut and padded along JPEG's grid."""
    starts = runs.starts[~np.isin(runs.values, classes)]
    cuts = []
    for positions in divmod(starts if len(starts) else runs.starts, runs.width):
        first = max(0, positions.min() - 16, int(np.median(positions)) - _WINDOW // 2) // 16 * 16
        cuts.append(slice(first, min(first + _WINDOW, positions.max() // 16 * 16 + 32)))
    window = rows[tuple(cuts)]
    return np.pad(window, [(0, -length % 16) for length in window.shape], mode="edge")
