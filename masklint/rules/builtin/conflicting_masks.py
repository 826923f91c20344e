import zlib
from collections.abc import Iterator

from masklint.rules import Mask, MaskSet, Problem, Rule
from masklint.rules.copies import repeats_within_splits


class ConflictingMasks(Rule):
    """One image twice in a split, with different masks.

    ## What it finds
    Image files with the same bytes whose masks mark different pixels. Format and encoding do
    not count as a difference.

    ## Why it matters
    The model is given two answers to one question.

    ## How to fix it
    Keep the right mask, or merge the two, and remove the copy.
    """

    name = "conflicting-masks"
    headline = "{masks} contradict{s} another mask of the same image"
    compares_images = True

    def measure(self, mask: Mask) -> int:
        if mask.shape:
            return mask.shape.checksum
        counts = zlib.crc32(repr((mask.tally.values, mask.tally.counts)).encode())
        return zlib.crc32(mask.runs.starts.tobytes(), counts)

    def check(self, masks: MaskSet) -> Iterator[Problem]:
        for first, copy in repeats_within_splits(masks):
            of_copy, of_first = (
                [
                    masks.by_path[path]
                    for path in masks.masks_of.get(image, [])
                    if path in masks.by_path
                ]
                for image in (copy, first)
            )
            labels = [
                {sample.record.measures[self.name] for sample in side}
                for side in (of_copy, of_first)
            ]
            if of_copy and of_first and labels[0] != labels[1]:
                shown = masks.show(of_first[0].path)
                message = f"its image is the same file as that of {shown}"
                related = (first, copy, of_first[0].path)
                yield Problem(
                    of_copy[0].path, message, {"other": shown}, related=related, explains=(copy,)
                )
