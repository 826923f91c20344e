from collections.abc import Iterator

from masklint.rules import MaskSet, Problem, Rule
from masklint.schemes.palettes import voc_ids

_FIRST_CLASS, _VOID = 1, 255
_MIN_TELLING_CLASSES = 3  # fewer greys match the palette's by chance


class GreyedPalette(Rule):
    """Palette masks that were converted to grey.

    ## What it finds
    A set whose values are the brightness of the PASCAL VOC palette's colours, which labelme uses
    too: 38 for id 1, 75 for id 2, and 220 for void. There is one finding per set.

    ## Why it matters
    A loss takes these values for ids and crashes, or learns the void outline as a class.

    ## How to fix it
    Run `masklint fix` with the `--map` that the finding gives. Read palette masks with Pillow, and
    without `convert("L")`, from now on.
    """

    name = "greyed-palette"
    headline = "the values are a palette's brightness, not its ids"

    def check(self, masks: MaskSet) -> Iterator[Problem]:
        scheme = masks.scheme
        if scheme.colour or scheme.values_declared or scheme.kind not in ("binary", "classes"):
            return
        ids = voc_ids(sorted(scheme.legal), colour=False) or {}
        marked = set(ids.values()) - {0}
        telling = len(marked) >= _MIN_TELLING_CLASSES or marked & {_FIRST_CLASS, _VOID}
        if telling and any(not s.record.header.palette for s in masks.samples):
            spelt = ",".join(f"{value}:{id_}" for value, id_ in ids.items())
            message = (
                "these are the greys of the VOC palette"
                + f", and {scheme.ignore} is its void" * (_VOID in marked)
                + f". `masklint fix --map {spelt}` restores the ids"
            )
            yield Problem(masks.layout.folder, message, {"fix_with": f"--map {spelt}"})
