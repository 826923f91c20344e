from collections.abc import Iterator, Sequence

from masklint.discovery.vocabulary import SURE_MASK_WORDS
from masklint.rules import MaskSet, Problem, Rule
from masklint.rules.partners import lonely_files
from masklint.storage.paths import name_of, parent


class MissingMask(Rule):
    """An image with no mask.

    ## What it finds
    An image without a mask, in a folder where others have one. A folder in which no image has a
    mask, such as an unlabelled test split, is only noted. With a folder per class, such as
    `masks/door`, it is a warning if the image has other classes' masks: the class may be absent.

    ## Why it matters
    A loader that pairs sorted lists by position shifts every later mask onto the wrong image.
    One that pairs by name crashes.

    ## How to fix it
    Add or rename the mask, or remove the image. `masklint pairs` shows what was paired with what.
    """

    name = "missing-mask"
    severity = "error"
    headline = "{images} {have} no mask"

    def check_dataset(self, sets: Sequence[MaskSet]) -> Iterator[tuple[MaskSet, Problem]]:
        for masks in sets:
            layout = masks.layout
            sisters = [other for other in sets if layout.unlabelled and _are_classes(masks, other)]
            for problem in lonely_files(layout.unlabelled, "mask", layout.orphans, layout.pairs):
                problem.related = (layout.unlabelled[problem.path],)
                if any(problem.path in other.masks_of for other in sisters):
                    problem.severity = "warning"
                yield masks, problem


def _are_classes(one: MaskSet, other: MaskSet) -> bool:
    """Whether two sets lie in sister folders within one folder of masks."""
    above = parent(one.layout.folder)
    return above == parent(other.layout.folder) and name_of(above).lower() in SURE_MASK_WORDS
