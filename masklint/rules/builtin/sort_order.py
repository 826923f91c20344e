from collections import defaultdict
from collections.abc import Iterator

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
        folders: dict[str, list[tuple[str, ...]]] = defaultdict(list)
        for mask, images in layout.pairs.items():
            folders[parent(mask)].append((mask, *images))
        for pairs in folders.values():
            if any(len(pair) != 2 for pair in pairs):
                continue
            listed = sorted({image for _, image in pairs})
            if len(listed) == len(pairs) and parent(listed[0]) == parent(listed[-1]):
                zipped = zip(sorted(pairs), listed, strict=True)
                if wrong := [(mask, got) for (mask, own), got in zipped if own != got]:
                    mask, got = wrong[0]
                    message = (
                        f"would get {name_of(got)}; {count(len(wrong), 'mask')} would be wrong"
                    )
                    yield Problem(mask, message, {"masks": len(wrong)})
                    return
