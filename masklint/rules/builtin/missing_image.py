from collections.abc import Iterator

from masklint.rules import MaskSet, Problem, Rule
from masklint.rules.partners import lonely_files


class MissingImage(Rule):
    """A mask with no image.

    ## What it finds
    A mask without an image, in a folder where others have one. Masks that come with no images
    at all are checked on their own.

    ## Why it matters
    A loader that pairs sorted lists by position shifts every later mask onto the wrong image.
    One that pairs by name never uses this label.

    ## How to fix it
    Add or rename the image, or remove the mask. `masklint pairs` shows what was paired with what.
    """

    name = "missing-image"
    severity = "error"
    headline = "{masks} {have} no image"
    superseded_by = ("not-a-mask",)

    def check(self, masks: MaskSet) -> Iterator[Problem]:
        layout = masks.layout
        if layout.orphans:
            yield from lonely_files(layout.orphans, "image", layout.unlabelled, layout.images)
