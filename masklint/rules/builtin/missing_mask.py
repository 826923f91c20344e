from collections.abc import Iterator

from masklint.rules import MaskSet, Problem, Rule
from masklint.rules.partners import lonely_files


class MissingMask(Rule):
    """An image with no mask.

    ## What it finds
    An image without a mask, in a folder where others have one. A folder in which no image has a
    mask, such as an unlabelled test split, is only noted.

    ## Why it matters
    A loader that pairs sorted lists by position shifts every later mask onto the wrong image.
    One that pairs by name crashes.

    ## How to fix it
    Add or rename the mask, or remove the image. `masklint pairs` shows what was paired with what.
    """

    name = "missing-mask"
    severity = "error"
    headline = "{images} {have} no mask"

    def check(self, masks: MaskSet) -> Iterator[Problem]:
        layout = masks.layout
        for problem in lonely_files(layout.unlabelled, "mask", layout.orphans, layout.pairs):
            problem.related = (layout.unlabelled[problem.path],)
            yield problem
