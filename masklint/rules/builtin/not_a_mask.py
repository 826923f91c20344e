from collections.abc import Iterator

from masklint.rules import MaskSet, Problem, Rule
from masklint.wording import count


class NotAMask(Rule):
    """A photo, overlay or scan among the masks.

    ## What it finds
    Files with many values and no flat regions, where a mask has few values and little else.

    ## Why it matters
    Its brightness is taken for a label. Often the image was saved over the mask, or two folders
    were swapped.

    ## How to fix it
    Restore the real mask. If the wrong folder was taken for masks, pass `--masks`.
    """

    name = "not-a-mask"
    severity = "error"
    headline = "{files} among the masks look{s} like a photo"

    def check(self, masks: MaskSet) -> Iterator[Problem]:
        for sample in masks.samples:
            record = sample.record
            if record.tally.noise and record.is_photo(masks.scheme.may_be_soft):
                noun = "colour" if record.layout == "colour" else "value"
                message = f"{count(record.tally.distinct, noun)}, and few flat regions"
                yield Problem(sample.path, message, {"values": record.tally.distinct})
