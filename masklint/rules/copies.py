"""Help for rules about images that occur more than once."""

from collections.abc import Iterator

from masklint.model.sample import MaskSet


def repeats_within_splits(masks: MaskSet) -> Iterator[tuple[str, str]]:
    """(first, copy) for each image that repeats an earlier one of the same split."""
    for group in masks.copies:
        firsts: dict[object, str] = {}
        for image in sorted(images[0] for images in group):
            first = firsts.setdefault(masks.layout.splits.get(image), image)
            if first != image:
                yield first, image
