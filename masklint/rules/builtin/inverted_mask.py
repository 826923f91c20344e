from collections.abc import Iterator

import numpy as np

from masklint.rules import Invert, Mask, MaskSet, Problem, Rule
from masklint.wording import percent

_MIN_MASKS = 5


class InvertedMask(Rule):
    """A binary mask whose foreground and background seem swapped.

    ## What it finds
    A mask whose area, and whose share of the picture's border, are far from those of its set
    and would be ordinary if it were inverted. A set that is mostly white is judged as such.

    ## Why it matters
    Every pixel of the sample teaches the opposite of the truth.

    ## How to fix it
    Look at it. If it is inverted, run `masklint fix --unsafe-fixes --select inverted-mask`.
    """

    name = "inverted-mask"
    headline = "{masks} look{s} inverted"
    superseded_by = ("not-a-mask", "full-mask")
    remedy = Invert

    def measure(self, mask: Mask) -> float | None:
        return round(mask.shape.border_share, 3) if mask.shape else None

    def check(self, masks: MaskSet) -> Iterator[Problem]:
        marked = masks.partly_marked
        if len(marked) < _MIN_MASKS:
            return
        points = np.array([(area, s.record.measures.get(self.name, area)) for s, area in marked])
        usual = np.median(points, axis=0)
        spread = np.maximum(np.median(np.abs(points - usual), axis=0), 0.03)
        distance, if_inverted = (
            np.sum(np.abs(candidates - usual) / spread, axis=1)
            for candidates in (points, 1 - points)
        )
        suspects = (distance > 10) & (if_inverted < distance / 3)
        # Where areas run smoothly from small to large, as in map tiles, a large one is no surprise.
        halfway = (
            (distance > 5) & (if_inverted > 5) & (np.abs(distance - if_inverted) < distance / 2)
        )
        if halfway.sum() > max(2, 0.08 * len(marked)):
            return
        for index in suspects.nonzero()[0]:
            sample, area = marked[index]
            message = f"{percent(area)} foreground, where {percent(usual[0])} is usual"
            details = {"area": round(area, 4), "usual": round(float(usual[0]), 4)}
            yield Problem(sample.path, message, details, float(distance[index]), edit=Invert())
