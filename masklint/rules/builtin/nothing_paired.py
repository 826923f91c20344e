from collections.abc import Iterator

from masklint.rules import MaskSet, Problem, Rule
from masklint.wording import count


class NothingPaired(Rule):
    """Masks and images that stand side by side, and do not pair.

    ## What it finds
    A set in which no mask has an image, although there are images where its own would be. Masks
    that come with no images at all are checked on their own.

    ## Why it matters
    Nothing was checked against the images. A loader can pair them only by position, and one
    missing file then shifts every later mask onto the wrong image.

    ## How to fix it
    Name each mask after its image, or list the pairs in a file and pass `--pairs`. If these are
    not the masks' images, pass `--exclude`.
    """

    name = "nothing-paired"
    severity = "error"
    headline = "no mask pairs with an image"

    def check(self, masks: MaskSet) -> Iterator[Problem]:
        layout = masks.layout
        if (images := layout.unclaimed_images) and layout.pairs:
            mask, image = masks.show(next(iter(layout.pairs))), masks.show(images[0])
            yield Problem(
                layout.folder,
                f"none pairs with the {count(len(images), 'image')} nearby: compare {mask} "
                f"with {image}. Rename them, or pass --pairs",
                {"images": len(images)},
            )
