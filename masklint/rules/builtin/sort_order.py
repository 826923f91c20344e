from collections.abc import Iterator
from itertools import groupby

from masklint.rules import MaskSet, Problem, Rule
from masklint.storage.paths import name_of, parent
from masklint.wording import count


class SortOrder(Rule):
    """Masks that sort in another order than their images.

    ## What it finds
    A folder of images with one mask each, in which the sorted names do not line up. `1.jpg` sorts
    before `10.jpg`, but `1_mask.png` sorts after `10_mask.png`.

    ## Why it matters
    A loader that zips two sorted listings trains on the wrong masks, and raises no error.

    ## How to fix it
    Make the loader build each mask's name from its image's, or pad the numbers with zeros. If it
    already pairs by name, ignore this rule.
    """

    name = "sort-order"
    headline = "sorted listings would pair the wrong files"

    def check(self, masks: MaskSet) -> Iterator[Problem]:
        layout = masks.layout
        if layout.orphans or layout.unlabelled:  # then those are the cause
            return
        for _, in_folder in groupby(layout.pairs.items(), lambda pair: parent(pair[0])):
            if wrong := _mispaired(dict(in_folder)):
                mask, got = wrong[0]
                message = f"would get {name_of(got)}; {count(len(wrong), 'mask')} would be wrong"
                yield Problem(mask, message, {"masks": len(wrong)})
                return


def _mispaired(pairs: dict[str, tuple[str, ...]]) -> list[tuple[str, str]]:
    """Return each mask that sorting gives another image, with that image. `pairs` is sorted."""
    images = [own[0] for own in pairs.values() if len(own) == 1]
    listed = sorted(images)
    if listed == images or len(set(images)) < len(pairs) or parent(listed[0]) != parent(listed[-1]):
        return []
    return [(mask, got) for mask, own, got in zip(pairs, images, listed, strict=True) if own != got]
