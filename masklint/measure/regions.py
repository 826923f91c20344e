"""Islands and holes of a two-tone mask, found on its runs."""

import zlib
from functools import cached_property
from typing import NamedTuple

import numpy as np

from masklint.formats.raster import Array
from masklint.measure.runs import RunLengths


class Regions(NamedTuple):
    """Connected regions. `boxes` is (n, 4): top, left, bottom, right, with the ends exclusive."""

    areas: Array
    boxes: Array


class Shape:
    """The foreground of a 2-D mask. A huge mask is seen at every `step`th pixel."""

    def __init__(self, runs: RunLengths, foreground: Array, step: int) -> None:
        self.step = step
        self.width = runs.width
        self.height = int(runs.starts[-1]) // runs.width + 1
        self._runs, self._foreground = runs, foreground

    @cached_property
    def _spans(self) -> "_Spans":
        return _Spans(self._runs, self._foreground, diagonal=True)

    @property
    def border_share(self) -> float:
        """The share of the picture's outline that is foreground."""
        spans = self._spans
        if not len(spans.rows):
            return 0.0
        sides = np.count_nonzero(spans.lefts == 0) + np.count_nonzero(spans.rights == self.width)
        if spans.rows[0] == 0 or spans.rows[-1] == self.height - 1:
            sides += (spans.rights - spans.lefts)[spans.rows % max(1, self.height - 1) == 0].sum()
        return float(sides) / (2 * (self.width + self.height))

    @property
    def checksum(self) -> int:
        """Equal for equal foregrounds, however they are encoded."""
        spans = self._spans
        return zlib.crc32(np.concatenate((spans.rows, spans.lefts, spans.rights)).tobytes())

    @property
    def is_one_solid_piece(self) -> bool:
        """True if the foreground surely has no second island and no hole. Cheap."""
        return self._spans.tops <= 1 and self._spans.links < max(1, len(self._spans.rows))

    @cached_property
    def islands(self) -> Regions:
        return self._spans.regions()

    @cached_property
    def holes(self) -> Regions:
        # Euler's formula: a mask without holes needs no second labelling.
        if len(self.islands.areas) == len(self._spans.rows) - self._spans.links:
            return Regions(np.zeros(0, np.intp), np.zeros((0, 4), np.intp))
        areas, boxes = _Spans(self._runs, ~self._foreground, diagonal=False).regions()
        inside = (boxes[:, :2] > 0).all(axis=1) & (boxes[:, 2:] < (self.height, self.width)).all(1)
        return Regions(areas[inside], boxes[inside])


class _Spans:
    """Stretches of chosen pixels, and which of them touch one in the row above."""

    def __init__(self, runs: RunLengths, chosen: Array, diagonal: bool) -> None:
        starts = runs.starts[chosen]
        ends = starts + runs.lengths[chosen]
        rows = starts // runs.width
        if len(starts) and not (apart := (starts[1:] != ends[:-1]) | (rows[1:] != rows[:-1])).all():
            first, last = np.append(True, apart), np.append(apart, True)  # noise splits stretches
            starts, ends, rows = starts[first], ends[last], rows[first]
        origins = rows * runs.width
        self.rows, self.lefts, self.rights = rows, starts - origins, ends - origins
        # One spare column keeps the end of a row from touching the start of the next.
        starts, ends, stride = starts + rows, ends + rows, runs.width + 1
        self._first = ends.searchsorted(starts - stride, "left" if diagonal else "right")
        self._above = (
            starts.searchsorted(ends - stride, "right" if diagonal else "left") - self._first
        )
        #: How many pairs of spans touch, and how many spans touch none above them.
        self.links = int(self._above.sum())
        self.tops = len(starts) - int(np.count_nonzero(self._above))

    def regions(self) -> Regions:
        if not len(self.rows):
            return Regions(np.zeros(0, np.intp), np.zeros((0, 4), np.intp))
        roots = self._roots()
        order = roots.argsort(kind="stable")
        roots = roots[order]
        firsts = np.append(0, (roots[1:] != roots[:-1]).nonzero()[0] + 1)
        rows, lefts, rights = self.rows[order], self.lefts[order], self.rights[order]
        sides = (
            rows[firsts],
            np.minimum.reduceat(lefts, firsts),
            np.maximum.reduceat(rows, firsts) + 1,
            np.maximum.reduceat(rights, firsts),
        )
        return Regions(np.add.reduceat(rights - lefts, firsts), np.array(sides).T)

    def _roots(self) -> Array:
        """Return, for each span, the index of the first span of its region.

        Union-find by pointer jumping: a span's first parent is the leftmost one above it.
        """
        parents = np.where(self._above > 0, self._first, np.arange(len(self.rows)))
        forks = (self._above > 1).nonzero()[0]
        extra = self._above[forks] - 1
        lower = forks.repeat(extra)
        upper = (
            self._first[lower] + 1 + np.arange(len(lower)) - (extra.cumsum() - extra).repeat(extra)
        )
        while True:
            while ((jumped := parents[parents]) != parents).any():
                parents = jumped[jumped]
            one, other = parents[lower], parents[upper]
            apart = one != other
            if not apart.any():
                return parents
            one, other = one[apart], other[apart]
            np.minimum.at(parents, np.maximum(one, other), np.minimum(one, other))
