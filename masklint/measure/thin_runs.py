"""Whether the values that fill no region are thin classes, or noise."""

import numpy as np

from masklint.formats.raster import Array
from masklint.measure.distances import TOLERANCE
from masklint.measure.runs import RunLengths

_MAX_THIN_RUNS = 50_000


class ThinRuns:
    """The runs whose value fills no region, each with the pixels around it."""

    def __init__(self, rows: Array, runs: RunLengths, classes: Array) -> None:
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
        anchors = np.array([*values[solid].tolist(), 255])
        gaps = np.abs(np.arange(256)[:, None] - anchors).min(axis=1)
        shades = values[(gaps[values] > 0) & (gaps[values] <= TOLERANCE)]
        on_both_sides = (
            len(shades) >= (2 if 254 in shades else 4) and np.ptp(shades) > 2 * TOLERANCE
        )
        return bool(on_both_sides and np.mean(gaps[self.values] <= TOLERANCE) >= 0.8)


def _between(one: Array, value: Array, other: Array) -> Array:
    return ((one < value) & (value < other)) | ((other < value) & (value < one))
