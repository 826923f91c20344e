from collections.abc import Iterator

from masklint.rules import MaskSet, Problem, Rule


class PaletteMismatch(Rule):
    """One id has different colours in different files.

    ## What it finds
    Palette masks whose palettes disagree. Saving as GIF, or quantising, numbers each file's
    colours afresh. There is one finding per set.

    ## Why it matters
    Pillow loads the ids and OpenCV the colours, and at most one of them is the label.

    ## How to fix it
    If the colours are the label, save the masks as RGB or greyscale. If the ids are, declare the
    scheme with `--kind` or `--classes`.
    """

    name = "palette-mismatch"
    headline = "the masks' palettes disagree"

    def check(self, masks: MaskSet) -> Iterator[Problem]:
        if masks.scheme.palette_conflict:
            yield Problem(masks.layout.folder, masks.scheme.palette_conflict)
