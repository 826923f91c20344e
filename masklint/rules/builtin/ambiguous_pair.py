from collections import defaultdict
from collections.abc import Iterator, Sequence

from masklint.rules import MaskSet, Problem, Rule
from masklint.storage.local import split_extension
from masklint.storage.paths import name_of


class AmbiguousPair(Rule):
    """Two files claim one partner.

    ## What it finds
    Masks, or images, in one folder whose names differ only by extension or by case. Also a mask
    whose name differs from its image's only by case.

    ## Why it matters
    Which file is used depends on the loader and on the operating system.

    ## How to fix it
    Remove or rename one of the two.
    """

    name = "ambiguous-pair"
    severity = "error"
    headline = "{masks} cannot be paired without doubt"

    def check(self, masks: MaskSet) -> Iterator[Problem]:
        pairs = masks.layout.pairs
        twins = _twins(list(pairs))
        image_twins = _twins([*masks.masks_of, *masks.layout.unlabelled])
        for mask, images in pairs.items():
            if mask in twins:
                other = twins[mask]
                message = f"{name_of(other)} has the same name but for its extension or case"
                yield Problem(mask, message, related=(other,))
            elif image_twins and (both := [image for image in images if image in image_twins]):
                rival = image_twins[both[0]]
                message = f"both {name_of(both[0])} and {name_of(rival)} could be its image"
                yield Problem(mask, message, related=(both[0], rival))
            elif images and _differ_by_case(mask, images[0]):
                message = f"its name differs from {name_of(images[0])} by case, which Linux minds"
                yield Problem(mask, message, related=images[:1])


def _differ_by_case(mask: str, image: str) -> bool:
    stem = image[image.rfind("/") : image.rfind(".")]
    return stem not in mask and stem.lower() in mask[mask.rfind("/") :].lower()


def _twins(paths: Sequence[str]) -> dict[str, str]:
    """For each file that has one, another whose path is the same but for extension or case."""
    keys = [split_extension(path.lower())[0] for path in paths]
    if len(set(keys)) == len(keys):
        return {}
    groups = defaultdict(list)
    for key, path in zip(keys, paths, strict=True):
        groups[key].append(path)
    return {
        path: group[index - 1]
        for group in groups.values()
        if len(group) > 1 and len({name_of(path) for path in group}) > 1
        for index, path in enumerate(group)
    }
