"""Whether a loader's fractional labels come from a smooth resize, or are soft on purpose."""

from collections.abc import Collection
from statistics import median
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from masklint.loaders.fields import SOFT_WORDS
from masklint.measure.distances import MAX_UNIT_VALUE, TOLERANCE
from masklint.measure.tally import Tally
from masklint.rules import Mask, MaskSet

#: A value is in between if it is this far from a label, as a share of the step to the next.
#: JPEG's ringing stays nearer.
_IN_BETWEEN = 0.2
_MIN_EDGE_PIXELS = 8
#: Shrinking leaves a width of 0.5 or so, and JPEG alone next to none.
_MIN_WIDTH = 0.12
#: Enlarging by four leaves 2. Wider edges are those of a matte.
_MAX_WIDTH = 2.2
#: A resize blurs all edges alike. A matte is far deeper where there is hair or fur.
_MIN_MATTE_DEPTH, _MIN_DEPTH_PER_WIDTH = 4, 3
#: Labels that were smoothed or mixed up take at most this many values in one mask.
_MAX_SOFTENED_LEVELS = 4
#: A level that was read from a file and divided by 255 comes back to within this of its grey.
_GREY_ERROR = 1e-3


class Ramp(NamedTuple):
    """The pixels of a mask that lie between two labels."""

    pixels: int
    #: How many there are per edge pixel.
    width: float
    #: The furthest that one lies from a pixel with a plain label.
    depth: int

    @property
    def is_blurred(self) -> bool:
        return self.width >= _MIN_WIDTH

    @property
    def is_matte(self) -> bool:
        uneven = self.depth >= max(_MIN_MATTE_DEPTH, _MIN_DEPTH_PER_WIDTH * self.width)
        return self.width > _MAX_WIDTH or uneven


def measure_ramp(mask: Mask) -> Ramp | None:
    """Return the ramp of a mask of fractions or of 0 to 255, or None if it has no graded edges."""
    if mask.tally.distinct <= len(mask.tally.classes):
        return None
    if mask.layout != "colour" and _is_black_and_white(mask.tally):
        steps = mask.plane.astype(np.float32) / 255
    elif mask.plane.dtype.kind == "f":
        steps = mask.plane
    else:  # whole ids are left to `blended-ids` and `stray-values`
        return None
    labels = np.rint(steps)
    edges = sum(int(np.count_nonzero(np.diff(labels, axis=axis))) for axis in (-1, -2))
    if edges < _MIN_EDGE_PIXELS:
        return None
    offsets = np.abs(steps - labels).reshape(-1, *steps.shape[-2:])
    between = np.count_nonzero(offsets > _IN_BETWEEN, axis=(1, 2))
    depth = ndimage.distance_transform_cdt(offsets[between.argmax()] > TOLERANCE / 255).max()
    return Ramp(int(between.sum()), float(between.sum() / edges), int(depth))


def _is_black_and_white(tally: Tally) -> bool:
    at_ends = all(min(abs(value), abs(255 - value)) <= TOLERANCE for value in tally.classes)
    ids = any(0 < value <= TOLERANCE for value in tally.classes) and 0 in tally.classes
    return (
        bool(tally.noise) and at_ends and not ids and 255 / 2 < tally.high <= 255 * MAX_UNIT_VALUE
    )


def has_matte_edges(ramps: Collection[Ramp]) -> bool:
    return bool(ramps) and median(ramp.is_matte for ramp in ramps) > 0


def is_soft_on_purpose(masks: MaskSet, ramps: Collection[Ramp]) -> bool:
    """Whether they are mattes, by name or by their edges, or labels that were smoothed."""
    tallies = [sample.record.tally for sample in masks.samples]
    blurred = [ramp for ramp in ramps if ramp.is_blurred]
    if blurred and masks.layout.words & SOFT_WORDS:
        return True
    if _are_softened(tallies):
        return True
    # A flat grey between black and white is a class, however wide.
    flat = sum(t.count(v for v in t.classes if abs(v - round(v)) > _IN_BETWEEN) for t in tallies)
    is_graded = 2 * flat < sum(ramp.pixels for ramp in blurred)
    return is_graded and has_matte_edges(blurred) and masks.scheme.kind != "continuous"


def _are_softened(tallies: Collection[Tally]) -> bool:
    """Whether a few flat levels come from label smoothing or mixup, and not from a division."""
    if not all(t.distinct <= _MAX_SOFTENED_LEVELS and t.low >= 0 and t.high <= 1 for t in tallies):
        return False
    levels = {value for tally in tallies for value in tally.values}
    greys = all(abs(level * 255 - round(level * 255)) < _GREY_ERROR for level in levels)
    return not levels <= {0, 1} and (0 not in levels or not greys)
