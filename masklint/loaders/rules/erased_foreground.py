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
    If the files hold 0/1 or ids, do not divide the mask by 255 (ToTensor does) or compare it with
    127 or 255: use `np.array(mask)` as it is, or `mask > 0`.
    """

    name = "erased-foreground"
    headline = "no mask has any foreground"
    explains = ("single-value",)

    def check(self, masks: MaskSet) -> Iterator[Problem]:
        tallies = [sample.record.tally for sample in masks.samples]
        if len(tallies) >= _MIN_MASKS and not any(tally.low or tally.high for tally in tallies):
            yield Problem(masks.layout.folder, f"all {self.draw.seen:,} masks taken are 0 all over")
