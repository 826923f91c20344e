import math
from collections.abc import Iterator

import numpy as np

from masklint.rules import MaskSet, Problem, Rule
from masklint.wording import percent

_MIN_MASKS = 8  # two per quarter, or one odd mask would move a quartile
_FENCE = 2  # in interquartile ranges: between Tukey's 1.5 for an outlier and 3 for a far one


class AreaOutlier(Rule):
    """A binary mask with far more, or far less, foreground than the rest of its set.

    ## What it finds
    Areas, on a logarithmic scale, that lie beyond the middle half of the set by more than twice
    its width and by at least the option `factor` (default 5).

    ## Why it matters
    It may be a stray click, a leaked flood fill or a mask of something else.

    ## How to fix it
    Look at it beside its image. If it is right, accept it with
    `masklint baseline --select area-outlier`.
    """

    name = "area-outlier"
    headline = "{masks} {have} an unusual area"
    superseded_by = ("not-a-mask", "inverted-mask", "full-mask")
    defaults = {"factor": 5.0}

    def check(self, masks: MaskSet) -> Iterator[Problem]:
        marked = masks.partly_marked
        if len(marked) < _MIN_MASKS:
            return
        areas = np.array([area for _, area in marked])
        odds = np.log(areas / (1 - areas))
        low, middle, high = np.sort(odds)[[len(odds) // 4, len(odds) // 2, -1 - len(odds) // 4]]
        reach = max(_FENCE * (high - low), math.log(max(1, self.options["factor"])))
        usual = 1 / (1 + math.exp(-middle))
        for index in ((odds < low - reach) | (odds > high + reach)).nonzero()[0]:
            sample, area = marked[index]
            message = f"{percent(area)} foreground, where {percent(usual)} is usual"
            details = {"area": round(area, 6), "usual": round(usual, 6)}
            yield Problem(sample.path, message, details, abs(float(odds[index] - middle)))
