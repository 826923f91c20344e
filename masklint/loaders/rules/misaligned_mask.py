from collections.abc import Iterator

from masklint.loaders.rules.base import LoaderRule, is_systematic
from masklint.measure.alignment import measure_fit
from masklint.rules import MaskSet, Problem
from masklint.rules.builtin.misaligned_mask import MisalignedMask, judge_fits


class MisalignedInLoader(LoaderRule):
    """Masks that fit their images far better flipped, turned or shifted.

    It stands in for the ordinary rule, and also reads one-hot masks and volumes.

    ## Why it matters
    The label marks the wrong pixels, and nothing crashes.

    ## How to fix it
    Find the flip, transpose, rotation or crop that only the image or only the mask gets, and apply
    it to both.
    """

    name = MisalignedMask.name
    headline = MisalignedMask.headline
    explains = ("unrelated-masks",)

    def check(self, masks: MaskSet) -> Iterator[Problem]:
        pairs = self.pairs.by_key.items()
        fits = {key: fit for key, pair in pairs if (fit := measure_fit(*pair))}
        problems = list(judge_fits(fits))
        if is_systematic(len(problems), len(fits)):
            yield from problems
