from collections.abc import Iterator

from masklint.loaders.rules.base import LoaderRule
from masklint.rules import MaskSet, Problem

#: Fewer masks may all be empty by right.
_MIN_MASKS = 3


class ErasedForeground(LoaderRule):
    """A loader whose masks are all empty.

    ## Why it matters
    The model learns to predict nothing, and every overlap score is 0.

    ## How to fix it
    If the files hold 0/1 or ids, do not divide the mask by 255 (ToTensor does), since a cast such
    as `.long()` then cuts it to 0. Nor compare it with 127 or 255: use `np.array(mask)` as it is,
    or `mask > 0`.
    """

    name = "erased-foreground"
    headline = "no mask has any foreground"
    explains = ("single-value", "unused-class")

    def check(self, masks: MaskSet) -> Iterator[Problem]:
        samples = self.draw.source.samples.values()
        if len(samples) < _MIN_MASKS or any(sample.has_foreground for sample in samples):
            return
        is_one_hot = any(sample.record.tally.high for sample in masks.samples)
        blank = "mark only their first plane, the background" if is_one_hot else "are 0 all over"
        yield Problem(masks.layout.folder, f"all {self.draw.seen:,} masks taken {blank}")
