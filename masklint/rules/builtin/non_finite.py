import math
from collections.abc import Iterator

from masklint.rules import MaskSet, Problem, Rule
from masklint.wording import count


class NonFinite(Rule):
    """NaN or infinity in a mask.

    ## What it finds
    Float masks with values that are not numbers, unless the file declares NaN as its nodata.

    ## Why it matters
    One NaN makes the loss NaN, and then every weight. It often comes from `mask / mask.max()`
    on an empty mask.

    ## How to fix it
    Replace them with the background or the ignore value. Only you can tell which is meant.
    """

    name = "non-finite"
    severity = "error"
    headline = "{masks} hold{s} NaN or infinity"

    def check(self, masks: MaskSet) -> Iterator[Problem]:
        for sample in masks.samples:
            pixels = sample.record.non_finite
            if pixels and not math.isnan(sample.record.header.nodata or 0):
                message = f"NaN or infinity in {count(pixels, 'pixel')}"
                yield Problem(sample.path, message, {"pixels": pixels}, pixels)
