from collections.abc import Iterator

from masklint.loaders.rules.base import LoaderRule, is_systematic
from masklint.rules import MaskSet, Problem

# The limits are on the scores of `measure_fit`, where chance gives 0, give or take 1.

#: The best of dozens of images seldom gets this score by chance.
_SURE = 4.5
#: An outline with a lower score does not follow its own image's edges.
_FOLLOWS_EDGES = 2


class WrongPairing(LoaderRule):
    """Masks that belong to other images of the sample.

    ## Why it matters
    Each image is trained on another's label, and nothing crashes.

    ## How to fix it
    Build each mask's path from its image's name, in place of listing, sorting or shuffling images
    and masks separately.
    """

    name = "wrong-pairing"
    headline = "{masks} belong{s} to other images"
    explains = ("misaligned-mask", "unrelated-masks")

    def check(self, masks: MaskSet) -> Iterator[Problem]:
        keys, scores = self.pairs.cross_scores
        problems = []
        for at, key in enumerate(keys):
            best = scores[:, at].argmax()
            score = scores[best, at]
            # The other image's own mask has to lose to this one, or the two are only alike.
            if score >= _SURE and max(scores[at, at], scores[best, best]) < _FOLLOWS_EDGES:
                message = f"its mask follows the edges in the image of {keys[best]}, not its own"
                problems.append(Problem(key, message, {"other": keys[best]}, float(score)))
        if is_systematic(len(problems), len(keys)):
            yield from problems
