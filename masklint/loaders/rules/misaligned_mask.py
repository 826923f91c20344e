from collections.abc import Iterator

import numpy as np

from masklint.loaders.rules.base import LoaderRule, is_systematic
from masklint.loaders.zooming import best_zoom
from masklint.measure.alignment import Fit, measure_fit
from masklint.rules import MaskSet, Problem
from masklint.rules.builtin.misaligned_mask import MisalignedMask, judge_fits

#: A crop is sought on this many masks. Fewer could agree on one by chance.
_MIN_ZOOMED, _MAX_ZOOMED = 6, 16
#: Scores of `measure_fit`: one that chance seldom gives, and a clear lead over another.
_SURE, _MIN_LEAD = 4, 2
#: What the best of dozens of nearby outlines gains by chance.
_NEARBY_HANDICAP = 1.5


class MisalignedInLoader(LoaderRule):
    """Masks that fit their images far better flipped, turned, shifted or cropped.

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
        else:
            yield from self._zoomed(dict(list(fits.items())[:_MAX_ZOOMED]))

    def _zoomed(self, fits: dict[str, Fit]) -> Iterator[Problem]:
        """Yield the masks that one centre crop puts in place, if it does so for most."""
        if len(fits) < _MIN_ZOOMED or np.median([fit.in_place for fit in fits.values()]) >= _SURE:
            return
        zoom, scores = best_zoom([self.pairs.by_key[key] for key in fits])
        # Round a central object, an outline that is only too tight or too wide looks zoomed too.
        leads = scores - [max(fit.in_place, fit.nearby - _NEARBY_HANDICAP) for fit in fits.values()]
        cured = (scores >= _SURE) & (leads >= _MIN_LEAD)
        if 2 * cured.sum() < len(fits):
            return
        message = (
            f"it follows the image's edges better after a centre crop of the {zoom.uncropped} "
            f"to about {zoom.share:.0%}"
        )
        for key, lead, is_cured in zip(fits, leads.tolist(), cured, strict=True):
            if is_cured:
                details = {"transform": "centre-crop", "lead": round(lead, 1), **zoom._asdict()}
                yield Problem(key, message, details, lead)
