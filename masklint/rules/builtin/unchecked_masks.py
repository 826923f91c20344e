from collections.abc import Iterator

from masklint.rules import MaskSet, Problem, Rule
from masklint.wording import count


class UncheckedMasks(Rule):
    """Files that look like masks, and were not checked.

    ## What it finds
    Files in a format that masklint does not read, such as `.mha` or `.mat`, that lie among masks
    or are named as masks. And folders of flat pictures that were skipped for want of images.

    ## Why it matters
    The verdict on the other masks says nothing of these.

    ## How to fix it
    Convert them to PNG, TIFF, NIfTI or NRRD, or name skipped ones with `--masks`. If they are no
    masks, pass `--exclude`.
    """

    name = "unchecked-masks"
    headline = "files that may be masks were not checked"

    def check(self, masks: MaskSet) -> Iterator[Problem]:
        for paths, reason, _ in masks.layout.unchecked_masks:
            more = f"with {count(len(paths) - 1, 'more file')}: " if paths[1:] else ""
            yield Problem(
                paths[0], f"{more}{reason}", {"files": len(paths)}, related=tuple(paths[1:])
            )
