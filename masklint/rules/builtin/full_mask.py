from collections.abc import Iterator

from masklint.rules import MaskSet, Problem, Rule

_NEARLY_FULL = 0.9
# More nearly full masks than this make a full one normal, as in tiles of a lake or a forest.
_RARE_MASKS, _RARE_SHARE = 1, 0.03


class FullMask(Rule):
    """A binary mask that is foreground all over.

    ## What it finds
    Masks with no background, unless nearly full masks are normal in the set.

    ## Why it matters
    It is often an empty mask that was inverted, or passed through `mask == mask.max()`.

    ## How to fix it
    Look at the image, and export the mask again.
    """

    name = "full-mask"
    headline = "{masks} {are} all foreground"
    superseded_by = ("not-a-mask", "single-value", "non-binary")

    def check(self, masks: MaskSet) -> Iterator[Problem]:
        if masks.scheme.kind != "binary":
            return
        nearly_full = sum(_NEARLY_FULL < area < 1 for area in masks.areas)
        if nearly_full > max(_RARE_MASKS, _RARE_SHARE * len(masks.areas)):
            return
        for sample, area in zip(masks.samples, masks.areas, strict=True):
            if area == 1:
                yield Problem(sample.path, "every pixel is foreground")
