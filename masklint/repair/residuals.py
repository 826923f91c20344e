"""Where the pixels that a cleaning changed lie, and how they relate to the labels around them.

Values are on the scale of 0 to 255. Whole arrays are worked on in tiles, which bounds memory.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

import numpy as np

from masklint.formats.raster import Array
from masklint.measure.channels import components
from masklint.measure.distances import nearest_class
from masklint.measure.neighbours import boundaries, dilate

#: A pixel that is further than this from its label has changed strongly, whatever the contrast.
MAX_FAINT = 24
#: Lanczos ripples a flat region by this much.
_LEVEL = 2
#: The side of a tile, by the number of axes.
_TILE_SIDES = {2: 2048, 3: 160}
#: Rounding and ringing make a step uncertain by this share of its edge's height.
_STEP_NOISE = 0.02
#: A step of less than this share of its edge is only the foot of the slope.
_MIN_FLANK = 0.1
#: Edges of a mask enlarged by up to this factor keep to the old grid, with this coherence.
_MAX_ENLARGEMENT, _MIN_COHERENCE = 6, 0.38


class Edges(NamedTuple):
    """Counts over the places in a row or column at which the label changes."""

    crossings: int
    #: Those beside a changed pixel, and beside one that is more than `faint` from any label.
    touched: int
    blurred: int
    #: All pixels that changed by more than `faint`.
    strong_pixels: int

    @property
    def width(self) -> float:
        """How many pixels an edge takes to pass from one label to the next."""
        return self.strong_pixels / max(1, self.crossings)


class Changes(NamedTuple):
    """A row for each changed pixel."""

    positions: Array
    values: Array
    #: How far the value is from its label, in the channel that differs most.
    errors: Array
    #: How far it is from any mixture of the labels within the blur's reach, as a share of their
    #: contrast. Infinite if only one label is that close. Likewise within twice the reach.
    off_blend: Array
    off_loose_blend: Array
    #: The contrast of the labels within the blur's reach. Infinite if there is only one.
    contrast: Array
    #: Across some axis, neither of its neighbours changed strongly. Or else all around it did.
    hairline: Array
    surrounded: Array
    #: Three labels or more are within twice the blur's reach.
    at_junction: Array
    #: Two labels that each fill 2x2 pixels are that close.
    beside_broad_labels: Array
    #: A short path of strongly changed pixels leads from it to where two labels meet.
    attached: Array
    #: It lies where JPEG's ringing could: within a block or so of an edge.
    near_edge: Array
    #: Its neighbours have the same value.
    flat: Array
    #: On a slope from one label to another: its step over the steps on both sides. Else NaN.
    step_ratio: Array


class Residuals(NamedTuple):
    changes: Changes
    #: The errors of all pixels, changed or not, that lie just beyond the blur's reach.
    halo: Array
    #: The pairs of unequal values of changed pixels that touch, as (pairs, 2).
    touching: Array
    #: The brightest label has its own value over 2x2 pixels somewhere. A heatmap's peak has not.
    has_plateau: bool


@dataclass
class Comparison:
    """A stored plane and the labels proposed for it."""

    stored: Array
    labels: Array
    colour: bool
    #: The distinct values of `labels`, in ascending order.
    levels: Array
    #: One step of the 0 to 255 scale, in stored values.
    unit: float
    #: A pixel that is this close to its label still shows that label.
    faint: float

    def points(self, values: Array) -> Array:
        return components(values, self.colour) / np.float32(self.unit)

    def tiles(self, margin: int) -> Iterator["_Tile"]:
        """Cover the changed pixels. Each tile sees `margin` pixels beyond its own."""
        side = _TILE_SIDES[self.labels.ndim]
        for corner in product(*(range(0, length, side) for length in self.labels.shape)):
            cell = tuple(slice(start, start + side) for start in corner)
            changed = self.stored[cell] != self.labels[cell]
            own = []
            for axis, start in enumerate(corner):
                others = tuple(other for other in range(changed.ndim) if other != axis)
                lines = start + np.flatnonzero(changed.any(axis=others))
                own += [(int(lines[0]), int(lines[-1]) + 1)] if len(lines) else []
            if own:
                yield _Tile(self, own, margin)

    def edges(self) -> Edges:
        crossings = sum(
            int(np.count_nonzero(frame[1:] != frame[:-1]))
            + int(np.count_nonzero(frame[:, 1:] != frame[:, :-1]))
            for frame in self.labels.reshape(-1, *self.labels.shape[-2:])
        )
        counts = np.sum([tile.soft_crossings() for tile in self.tiles(1)], axis=0)
        return Edges(crossings, *counts.tolist())

    def off_any_blend(self, positions: Array) -> Array:
        """Return how far each pixel is from a mixture of its label and any other of the file."""
        at, centres = tuple(positions.T), self.points(self.levels)
        points, labels = self.points(self.stored[at]), self.labels[at]
        distances = np.full(len(points), np.inf, np.float32)
        for level, centre in zip(self.levels, centres, strict=True):
            own = labels == level
            for other in centres[self.levels != level] if own.any() else ():
                distance = _off_blend(points[own], np.stack([centre, other]))
                distances[own] = np.minimum(distances[own], distance)
        return distances

    def is_on_coarser_grid(self) -> bool:
        """Whether the labels change only at regular intervals, as those of an enlarged mask do."""
        coherences = []
        for axis in (-1, -2):
            lines = self.labels.swapaxes(axis, 0).reshape(self.labels.shape[axis], -1)
            crossings = np.count_nonzero(lines[1:] != lines[:-1], axis=1)
            spectrum = np.abs(np.fft.rfft(crossings, 8 * len(lines)))
            coherences.append(
                spectrum[8 * len(lines) // _MAX_ENLARGEMENT :].max() / (spectrum[0] or 1)
            )
        return bool(np.mean(coherences) >= _MIN_COHERENCE)

    def residuals(self, blur_reach: int, ringing_reach: int) -> Residuals:
        margin = max(2 * blur_reach + 1, ringing_reach + 1)
        parts = [tile.residuals(blur_reach, ringing_reach) for tile in self.tiles(margin)]
        columns = zip(*(part.changes for part in parts), strict=True)
        return Residuals(
            Changes(*map(np.concatenate, columns)),
            np.concatenate([part.halo for part in parts]),
            np.unique(np.concatenate([part.touching for part in parts]), axis=0),
            any(part.has_plateau for part in parts),
        )


class _Tile:
    def __init__(self, whole: Comparison, own: list[tuple[int, int]], margin: int) -> None:
        self._whole = whole
        self._corner = [max(0, start - margin) for start, _ in own]
        window = tuple(
            slice(at, end + margin) for at, (_, end) in zip(self._corner, own, strict=True)
        )
        self._stored, self._labels = whole.stored[window], whole.labels[window]
        self._own = tuple(
            slice(start - at, end - at) for at, (start, end) in zip(self._corner, own, strict=True)
        )
        self._changed = self._stored != self._labels
        self._errors = np.zeros(self._labels.shape, np.uint8)
        offsets = whole.points(self._stored[self._changed]) - whole.points(
            self._labels[self._changed]
        )
        self._errors[self._changed] = np.ceil(np.abs(offsets).max(axis=1)).clip(1, 255)
        self._strong = self._errors > whole.faint

    def soft_crossings(self) -> tuple[int, int, int]:
        # A pixel that has some label's value is no sign of blur, whichever label it was given.
        whole, gaps = self._whole, np.zeros_like(self._errors)
        points, centres = whole.points(self._stored[self._changed]), whole.points(whole.levels)
        gaps[self._changed] = np.ceil(nearest_class(points, centres)[1]).clip(0, 255)
        touched = blurred = 0
        for axis in (-1, -2):
            labels, own = self._labels.swapaxes(axis, -1), gaps.swapaxes(axis, -1)
            crossing = labels[..., 1:] != labels[..., :-1]
            worst = np.maximum(own[..., 1:][crossing], own[..., :-1][crossing])
            touched += int(np.count_nonzero(worst))
            blurred += int(np.count_nonzero(worst > whole.faint))
        return touched, blurred, int(np.count_nonzero(self._strong[self._own]))

    def residuals(self, blur_reach: int, ringing_reach: int) -> Residuals:
        inner = np.nonzero(self._changed[self._own])
        at = tuple(index + part.start for index, part in zip(inner, self._own, strict=True))
        points = self._whole.points(self._stored[at])
        bits = self._shown_labels()
        shown, solid = dilate(bits, blur_reach), dilate(_squares(bits), 2 * blur_reach + 1)[at]
        between = shown & (shown - 1) != 0
        attached = between & self._strong
        for _ in range(blur_reach + 1):
            attached = dilate(attached, 1) & self._strong
        beside_edge = dilate(boundaries(self._labels), blur_reach - 1)
        halo = dilate(beside_edge, 3) & ~beside_edge
        # A slice through the top of a blurred object is flat too, but lies between two labels.
        flat = ~boundaries(self._stored, axes=2) & ~(between & boundaries(self._stored))
        off_blend, contrast = self._off_blends(points, shown[at])
        further = dilate(shown, blur_reach + 1)[at]
        but_one = further & (further - 1)
        changes = Changes(
            np.column_stack(at) + self._corner,
            self._stored[at],
            self._errors[at],
            off_blend,
            self._off_blends(points, further)[0],
            contrast,
            self._hairlines()[at],
            ~dilate(self._errors <= MAX_FAINT, 1)[at],
            but_one & (but_one - 1) != 0,
            solid & (solid - 1) != 0,
            attached[at],
            dilate(beside_edge, ringing_reach - blur_reach + 1)[at],
            flat[at],
            self._step_ratios(at, blur_reach),
        )
        level = (self._labels == self._whole.levels[-1]) & (self._errors <= _LEVEL)
        return Residuals(changes, self._errors[halo], self._touching(), bool(_squares(level).any()))

    def _shown_labels(self) -> Array:
        """Return a bit per label, set where a pixel has nearly that label's own value."""
        levels = self._whole.levels
        bits = np.zeros(self._labels.shape, np.min_scalar_type(1 << len(levels) - 1))
        for index, level in enumerate(levels):
            bits |= ((self._labels == level) & ~self._strong) * bits.dtype.type(1 << index)
        return bits

    def _off_blends(self, points: Array, nearby: Array) -> tuple[Array, Array]:
        centres = self._whole.points(self._whole.levels)
        distances, contrasts = np.full((2, len(points)), np.inf, np.float32)
        for bits in np.unique(nearby).tolist():
            ends = centres[[index for index in range(len(centres)) if bits >> index & 1]]
            if len(ends) > 1:
                chosen = nearby == bits
                contrasts[chosen] = contrast = np.ptp(ends, axis=0).max()
                distances[chosen] = _off_blend(points[chosen], ends) / contrast
        return distances, contrasts

    def _hairlines(self) -> Array:
        padded = np.pad(self._strong, [(0, 0)] * (self._strong.ndim - 2) + [(1, 1)] * 2)
        beside = padded[..., 1:-1, :-2] | padded[..., 1:-1, 2:]
        above_or_below = padded[..., :-2, 1:-1] | padded[..., 2:, 1:-1]
        return ~(beside & above_or_below)

    def _step_ratios(self, at: tuple[Array, ...], reach: int) -> Array:
        """Follow the steepest axis through each strongly changed pixel.

        A blurred edge gets steeper and then flatter. If it flattens halfway and then gets steeper
        again, it is two edges with a thin class between them.
        """
        ratios = np.full(len(at[0]), np.nan, np.float32)
        strong = self._strong[at]
        at, offsets = tuple(index[strong] for index in at), np.arange(-reach, reach + 2)
        profiles = []
        for axis, length in enumerate(self._stored.shape):
            line = [index[:, None] for index in at]
            line[axis] = (line[axis] + offsets).clip(0, length - 1)
            profiles.append(self._whole.points(self._stored[tuple(line)]))
        lines = np.stack(profiles)  # (axes, pixels, offsets, channels)
        steepness = np.abs(lines[:, :, reach + 2] - lines[:, :, reach - 1]).max(axis=-1)
        line = lines[steepness.argmax(axis=0), np.arange(len(at[0]))]
        rise = line[:, -1] - line[:, 0]
        height = np.linalg.norm(rise, axis=-1)
        steps = np.einsum("poc,pc->po", np.diff(line, axis=1), rise) / (height[:, None] + 1e-6)
        sloping = (height > 3 * self._whole.faint) & (steps.min(axis=1) > -0.1 * height)
        flanks = np.minimum(steps[:, :reach].max(axis=1), steps[:, reach + 1 :].max(axis=1))
        ratio = (steps[:, reach] + _STEP_NOISE * height) / np.maximum(flanks, 1)
        ratios[strong] = np.where(sloping, np.where(flanks > _MIN_FLANK * height, ratio, 1), np.nan)
        return ratios

    def _touching(self) -> Array:
        pairs = []
        for axis in range(self._stored.ndim):
            values, changed = self._stored.swapaxes(axis, -1), self._changed.swapaxes(axis, -1)
            both = changed[..., 1:] & changed[..., :-1] & (values[..., 1:] != values[..., :-1])
            pairs.append(np.column_stack([values[..., 1:][both], values[..., :-1][both]])[:2000])
        return np.sort(np.concatenate(pairs), axis=1)


def _squares(bits: Array) -> Array:
    """Return the bits that fill a 2x2 square. One may reach over the border."""
    padded = np.pad(bits, [(0, 0)] * (bits.ndim - 2) + [(1, 1)] * 2, mode="edge")
    pairs = padded[..., 1:, :] & padded[..., :-1, :]
    squares = pairs[..., 1:] & pairs[..., :-1]
    return squares[..., 1:, 1:] | squares[..., :-1, :-1]


def _off_blend(points: Array, ends: Array) -> Array:
    """Return how far each of (n, channels) points is from any mixture of `ends`."""
    if len(ends) == 2:
        line = ends[1] - ends[0]
        along = ((points - ends[0]) @ line / (line @ line)).clip(0, 1)
        beyond = np.abs(points - ends[0] - along[:, None] * line).max(axis=1)
    else:
        beyond = np.maximum(ends.min(axis=0) - points, points - ends.max(axis=0)).max(axis=1)
    if ends.shape == (3, 3):  # mixtures of three colours lie in one plane
        normal = np.cross(ends[1] - ends[0], ends[2] - ends[0])
        beyond = np.maximum(
            beyond, np.abs((points - ends[0]) @ normal) / (np.linalg.norm(normal) or 1)
        )
    return np.maximum(beyond, 0)
