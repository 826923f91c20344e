from collections.abc import Iterator

from masklint.loaders.flat_pairs import flatten
from masklint.loaders.registration import compare_draws, is_posed_copy
from masklint.loaders.rules.base import LoaderRule, is_systematic
from masklint.rules import MaskSet, Problem


class SeparateTransforms(LoaderRule):
    """Random flips, turns or crops that differ between an image and its mask.

    ## Why it matters
    The label marks the wrong pixels, and nothing crashes.

    ## How to fix it
    Draw each random flip, rotation or crop once, and apply it to both image and mask. Calling a
    random transform on one and then on the other draws it twice.
    """

    name = "separate-transforms"
    headline = "image and mask are augmented separately"
    explains = ("misaligned-mask", "unrelated-masks", "wrong-pairing")

    def check(self, masks: MaskSet) -> Iterator[Problem]:
        first = self.pairs.by_key
        verdicts = [
            (member.key, compare_draws(first[member.key], again))
            for member, sample in self.draw.repeats
            if member.key in first and (again := flatten(sample, masks.scheme))
        ]
        if self.draw.length is None:
            # A stream may repeat an item by itself. A mask then fits the image of its other draw.
            verdicts += [
                (key, "moved" if is_posed_copy(first[key], first[other]) else None)
                for key, other, _ in self.pairs.strays
            ]
        apart = [(key, how) for key, how in verdicts if how]
        judged = sum(how is not None for _, how in verdicts)
        if len(apart) > 1 and is_systematic(len(apart), judged):
            for key, how in apart:
                message = f"drawn twice, its image and its mask were {how} differently"
                yield Problem(key, message, {"cause": how})
