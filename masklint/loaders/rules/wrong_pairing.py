from collections.abc import Iterator

from masklint.loaders.rules.base import LoaderRule, is_systematic
from masklint.rules import MaskSet, Problem


class WrongPairing(LoaderRule):
    """Masks that belong to other images of the sample.

    ## Why it matters
    Each image is trained on another's label, and nothing crashes.

    ## How to fix it
    Build each mask's path from its image's name, in place of listing, sorting or shuffling images
    and masks separately. If the two items show one picture, look instead for a random flip or
    crop that is drawn separately for image and mask.
    """

    name = "wrong-pairing"
    headline = "{masks} belong{s} to other images"
    explains = ("misaligned-mask", "unrelated-masks")

    def check(self, masks: MaskSet) -> Iterator[Problem]:
        strays, (keys, _) = self.pairs.strays, self.pairs.cross_scores
        if is_systematic(len(strays), len(keys)):
            for key, other, score in strays:
                message = f"its mask follows the edges in the image of {other}, not its own"
                yield Problem(key, message, {"other": other}, score)
