from collections.abc import Iterator

from masklint.rules import MaskSet, Problem, Rule
from masklint.rules.copies import repeats_within_splits


class DuplicateImage(Rule):
    """One image twice in a split.

    ## What it finds
    Image files with the same bytes. Blank tiles with nothing marked are let through.

    ## Why it matters
    The sample counts double, and a random split will put it on both sides.

    ## How to fix it
    Remove the copy and its mask.
    """

    name = "duplicate-image"
    headline = "{images} {are} a copy of another"
    superseded_by = ("split-leakage", "conflicting-masks")
    compares_images = True

    def check(self, masks: MaskSet) -> Iterator[Problem]:
        for first, copy in repeats_within_splits(masks):
            shown = masks.show(first)
            yield Problem(copy, f"the same file as {shown}", {"other": shown}, related=(first,))
