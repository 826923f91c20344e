"""Whether the values that fill no region are thin classes, or noise."""

import numpy as np

from masklint.formats.raster import Array
from masklint.measure.distances import TOLERANCE
from masklint.measure.runs import RunLengths, ValueCounts

#: Bounds the cost: more runs than this are sampled.
_MAX_THIN_RUNS = 50_000
#: Up to this many classes, numpy tests membership faster without its look-up table.
_FEW_CLASSES = 8
#: A 2x2 clump or a short line. Fewer pixels of one value touch by chance.
_MIN_LINKED_PIXELS = 4

#: Blending makes several in-between values. One or two are an outline or a rare class.
_MIN_BLEND_VALUES = 3
#: The share of thin runs that lie between their neighbours' values, along a blurred edge.
_MIN_RAMP_SHARE = 0.6
#: Speckle, as from JPEG, has more values. Its runs touch each other, and form no columns.
_MIN_SPECKLE_VALUES = 4
_MIN_SPECKLE_BLENDED_SHARE = 0.5
_MIN_SPECKLE_SCATTERED_SHARE = 0.4
#: Damage touches every edge. If fewer edges than this are blended, the values were put there.
_MIN_BLEND_SHARE = 0.13

#: Fine-grained classes are few, and the median one has a fair share of the commonest's pixels.
_MAX_FINE_GRAINED_CLASSES = 32
_MIN_FINE_GRAINED_SHARE = 0.125
#: The share of a small region's pixels that are interior, as in the slices of a vertebra.
_MIN_SMALL_REGION_INTERIOR = 0.08
#: A retina has about a dozen layers. This leaves room for a background and an ignore value.
_MAX_LAYER_VALUES = 17
#: A layer has pixels enough to cross this share of the mask, or else this many.
_MIN_LAYER_SPAN = 0.5
_LONG_LAYER_PIXELS = 256

#: With more classes than this, nearly every grey is a faint shade of one.
_MAX_RINGING_CLASSES = 8
#: Ringing makes several shades. Two will do if one is 254, which nobody picks as a label.
_MIN_SHADES = 4
#: The share of thin runs that are such shades.
_MIN_RINGING_SHARE = 0.8


class ThinRuns:
    """The runs whose value fills no region, each with the pixels around it."""

    def __init__(self, rows: Array, runs: RunLengths, classes: Array) -> None:
        few = len(classes) <= _FEW_CLASSES
        is_class = np.isin(runs.values, classes, kind="sort" if few else None)
        chosen = (~is_class).nonzero()[0]
        stride = len(chosen) // _MAX_THIN_RUNS + 1
        chosen = chosen[::stride]
        self.values, self.lengths = runs.values[chosen], runs.lengths[chosen]
        self._flat, self._width = rows.reshape(-1), runs.width
        self._starts, self._classes = runs.starts[chosen], classes
        steps = runs.values[1:] != runs.values[:-1]
        self._hard_edges = np.count_nonzero(steps & is_class[1:] & is_class[:-1]) / stride

    def _at(self, offset: Array | int) -> Array:
        """Return the pixel at `offset` from the start of each run."""
        positions: Array = self._starts + offset
        return self._flat.take(positions, mode="clip")

    def linked_values(self) -> Array:
        """Return the values that form lines or clumps, in ascending order."""
        linked = self.lengths > 1
        for row in (-self._width, self._width):
            for column in (-1, 0, 1):
                linked |= self._at(row + column) == self.values
        values, index = np.unique(self.values[linked], return_inverse=True)
        return values[np.bincount(index, self.lengths[linked]) >= _MIN_LINKED_PIXELS]

    def blend_share(self, table: ValueCounts, solid: Array) -> float:
        """Return the share of edges that pass through in-between values, or 0 for thin classes."""
        if not len(self.values) or _are_small_regions(table, solid):
            return 0
        if self._is_ringing(table.values, solid):
            return float(len(self.values) / (len(self.values) + self._hard_edges))
        thin_values = len(solid) - int(np.count_nonzero(solid))
        # A blend also needs a class to blend with.
        if thin_values < _MIN_BLEND_VALUES or len(solid) <= _MIN_BLEND_VALUES:
            return 0
        if _is_fine_grained(table, solid) or _is_layered(table, solid, self._width):
            return 0
        return self._blurred_share(thin_values)

    def _blurred_share(self, thin_values: int) -> float:
        """Return the share of edges that are ramps or speckle, or 0 if too few are."""
        values, middle = self.values, self.lengths // 2
        left, right = self._at(-1), self._at(self.lengths)
        above, below = self._at(middle - self._width), self._at(middle + self._width)
        on_ramp = _between(left, values, right) | _between(above, values, below)
        blended = on_ramp | ~(np.isin(left, self._classes) & np.isin(right, self._classes))
        scattered = (above != values) & (below != values)
        if on_ramp.mean() < _MIN_RAMP_SHARE and not _is_speckle(thin_values, blended, scattered):
            return 0
        blended_edges = np.count_nonzero(blended)
        share = float(blended_edges / (blended_edges + self._hard_edges or 1))
        return share if share > _MIN_BLEND_SHARE else 0

    def _is_ringing(self, values: Array, solid: Array) -> bool:
        """Mild compression leaves faint shades of classes that are themselves far apart."""
        if values.dtype != np.uint8 or np.count_nonzero(solid) > _MAX_RINGING_CLASSES:
            return False
        classes = np.array([*values[solid].tolist(), 255])
        gaps = np.abs(np.arange(256)[:, None] - classes).min(axis=1)
        shades = values[(gaps[values] > 0) & (gaps[values] <= TOLERANCE)]
        enough = len(shades) >= _MIN_SHADES or 254 in shades
        of_two_classes = enough and np.ptp(shades) > 2 * TOLERANCE
        return bool(
            of_two_classes and np.mean(gaps[self.values] <= TOLERANCE) >= _MIN_RINGING_SHARE
        )


def _is_speckle(thin_values: int, blended: Array, scattered: Array) -> bool:
    return bool(
        thin_values >= _MIN_SPECKLE_VALUES
        and blended.mean() >= _MIN_SPECKLE_BLENDED_SHARE
        and scattered.mean() >= _MIN_SPECKLE_SCATTERED_SHARE
    )


def _are_small_regions(table: ValueCounts, solid: Array) -> bool:
    """Whether there are a few values, and most thin ones have some interior, as blends have not."""
    if len(table.values) > _MAX_FINE_GRAINED_CLASSES:
        return False
    return bool(np.median((table.interior / table.counts)[~solid]) > _MIN_SMALL_REGION_INTERIOR)


def _is_fine_grained(table: ValueCounts, solid: Array) -> bool:
    """Whether there are a few values, about equally common, of which none fills a region."""
    if len(table.values) > _MAX_FINE_GRAINED_CLASSES or solid.any():
        return False
    return bool(np.median(table.counts) >= _MIN_FINE_GRAINED_SHARE * table.counts.max())


def _is_layered(table: ValueCounts, solid: Array, width: int) -> bool:
    """Whether the values are consecutive ids, and the thin ones long, as a retina's layers are."""
    values = table.values
    if len(values) > _MAX_LAYER_VALUES or values.dtype.kind == "f":
        return False
    ids = values[values != 255]
    if ids[-1] - ids[0] != len(ids) - 1:
        return False
    return bool(np.median(table.counts[~solid]) >= min(_MIN_LAYER_SPAN * width, _LONG_LAYER_PIXELS))


def _between(one: Array, value: Array, other: Array) -> Array:
    return ((one < value) & (value < other)) | ((other < value) & (value < one))
