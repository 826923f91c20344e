from collections.abc import Iterator

from masklint.rules import MaskSet, Problem, Rule
from masklint.storage.paths import name_of

_NORM_SHARE = 0.5  # if most images have several masks, the loader expects that


class MultipleMasks(Rule):
    """An extra mask file, in a set where most images have one.

    ## What it finds
    Files such as `7_mask_1.png` beside `7_mask.png`. A set in which several masks per image are
    the norm is not reported.

    ## Why it matters
    A loader that takes one mask per image drops the extra object, and teaches that it is
    background.

    ## How to fix it
    Merge the masks of each image, in the files or in your loader.
    """

    name = "multiple-masks"
    headline = "{masks} would be dropped by a one-to-one loader"
    superseded_by = ("ambiguous-pair",)

    def check(self, masks: MaskSet) -> Iterator[Problem]:
        groups = [tuple(paths) for paths in masks.masks_of.values() if len(paths) > 1]
        if len(groups) > _NORM_SHARE * len(masks.masks_of):
            return
        for group in set(groups):
            first, *extra = sorted(group, key=lambda path: (len(path), path))
            for path in extra:
                yield Problem(path, f"its image also has {name_of(first)}", related=(first,))
