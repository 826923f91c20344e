from collections.abc import Iterator

import numpy as np

from masklint.rules import Invert, Mask, MaskSet, Problem, Rule
from masklint.wording import percent

_MIN_MASKS = 5  # fewer have no usual area
# Distances from the set's median are in spreads: median absolute deviations of area and border.
_MIN_SPREAD = 0.03  # in most sets no mask touches the border, so that deviation is 0
_SUSPECT_DISTANCE = 10
_MIN_IMPROVEMENT = 3  # inverting has to make it ordinary, not only less odd
# A mask is halfway if it is this far off either way up, and about equally so.
_HALFWAY_DISTANCE, _HALFWAY_IMBALANCE = 5, 0.5
_RARE_HALFWAY_MASKS, _RARE_HALFWAY_SHARE = 2, 0.08  # a few may be faults of another kind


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
        spread = np.maximum(np.median(np.abs(points - usual), axis=0), _MIN_SPREAD)
        distance, if_inverted = (
            np.sum(np.abs(candidates - usual) / spread, axis=1)
            for candidates in (points, 1 - points)
        )
        suspects = (distance > _SUSPECT_DISTANCE) & (if_inverted < distance / _MIN_IMPROVEMENT)
        # Where areas run smoothly from small to large, as in map tiles, a large one is no surprise.
        halfway = (np.minimum(distance, if_inverted) > _HALFWAY_DISTANCE) & (
            np.abs(distance - if_inverted) < _HALFWAY_IMBALANCE * distance
        )
        if halfway.sum() > max(_RARE_HALFWAY_MASKS, _RARE_HALFWAY_SHARE * len(marked)):
            return
        for index in suspects.nonzero()[0]:
            sample, area = marked[index]
            message = f"{percent(area)} foreground, where {percent(usual[0])} is usual"
            details = {"area": round(area, 4), "usual": round(float(usual[0]), 4)}
            yield Problem(sample.path, message, details, float(distance[index]), edit=Invert())
