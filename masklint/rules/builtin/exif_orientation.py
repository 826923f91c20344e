from collections.abc import Iterator

from masklint.rules import MaskSet, Problem, Rule

_TURNS = {
    2: "mirrors it",
    3: "turns it by 180 degrees",
    4: "flips it upside down",
    5: "transposes it",
    6: "turns it by 90 degrees",
    7: "transposes it",
    8: "turns it by 270 degrees",
}


class ExifOrientation(Rule):
    """An orientation tag that makes loaders disagree about a pair.

    ## What it finds
    An image and a mask with different orientation tags, mirrors and 180 degrees included. A
    PNG's tag counts even if it follows the pixels.

    ## Why it matters
    OpenCV applies the tag and Pillow does not, so the mask fits its image in only one of them.

    ## How to fix it
    Find out which way the mask was drawn. Then save the image that way up with no tag:
    `ImageOps.exif_transpose` applies the tag and removes it.
    """

    name = "exif-orientation"
    severity = "error"
    headline = "{masks} fit{s} the image in only some loaders"

    def check(self, masks: MaskSet) -> Iterator[Problem]:
        for sample in masks.samples:
            mask_tag = sample.record.header.orientation
            for path in sample.images:
                if (image := masks.images.get(path)) and image.header.orientation != mask_tag:
                    image_tag = image.header.orientation
                    who, tag = ("image", image_tag) if image_tag != 1 else ("mask", mask_tag)
                    message = (
                        f"the {who} has orientation {tag}, which {_TURNS.get(tag, 'turns it')}"
                    )
                    details = {"image": image_tag, "mask": mask_tag}
                    yield Problem(sample.path, message, details, related=(path,))
                    break
