from collections.abc import Iterator

import numpy as np

from masklint.loaders.rules.base import LoaderRule
from masklint.measure.picture import Picture
from masklint.rules import MaskSet, Problem

#: With fewer masks, the mean score is too unsure to show that it is no better than chance.
_MIN_MASKS = 12
#: The mean score of `measure_fit`. Chance gives 0, and even ultrasound gives 2.
_MIN_SCORE = 0.6
#: The strongest edges of noise or clouds are about three times the usual gradient.
_EDGE_PERCENTILE, _MIN_EDGE_CONTRAST = 99.5, 4


class UnrelatedMasks(LoaderRule):
    """Masks that follow the edges in their images no better than chance.

    ## Why it matters
    Either they belong to other images, or image and mask were cropped, scaled or turned apart.

    ## How to fix it
    Look at an overlay. Build each mask's path from its image's name, and give image and mask the
    same random crop, scale and rotation.
    """

    name = "unrelated-masks"
    severity = "warning"
    headline = "the masks seem unrelated to their images"

    def check(self, masks: MaskSet) -> Iterator[Problem]:
        keys, scores = self.pairs.cross_scores
        if len(keys) < _MIN_MASKS:
            return
        score, pairs = float(scores.diagonal().mean()), self.pairs.by_key
        if score < _MIN_SCORE and 2 * sum(_has_edges(pairs[k].image) for k in keys) > len(keys):
            message = (
                f"the outlines of {len(keys)} masks follow the edges in their own images no better "
                "than chance"
            )
            yield Problem(masks.layout.folder, message, {"score": round(score, 2)})


def _has_edges(image: Picture) -> bool:
    """Whether it shows any outline that a mask could follow."""
    strength = np.hypot(*np.gradient(image.small.mean(axis=2)))
    usual, strong = np.percentile(strength, (50, _EDGE_PERCENTILE))
    return bool(strong > _MIN_EDGE_CONTRAST * max(usual, 1))
