from collections.abc import Iterator

from masklint.loaders.rules.base import LoaderRule
from masklint.measure.distances import TOLERANCE
from masklint.model.scheme import WHITES, is_id_like
from masklint.rules import MaskSet, Problem
from masklint.wording import some


class UnscaledLabels(LoaderRule):
    """Masks that reach the loss as 0/255, grey levels or colours.

    ## Why it matters
    Cross-entropy fails on 255 or ignores it, and a Dice loss turns negative.

    ## How to fix it
    Make ids of the mask before returning it: `mask > 127` for 0/255, or a lookup table for several
    levels or colours. If a later step does that, declare the values with --classes.
    """

    name = "unscaled-labels"
    headline = "the masks are not ids"
    explains = ("unknown-class", "unused-class")

    def check(self, masks: MaskSet) -> Iterator[Problem]:
        scheme = masks.scheme
        if self.draw.is_unconverted or scheme.is_graded or scheme.kind == "instances":
            return
        if scheme.values_declared and (scheme.colour or not is_id_like(scheme.values)):
            return
        if scheme.colour:
            if scheme.kind == "binary" or not scheme.kind_declared:
                yield Problem(masks.layout.folder, "they hold colours, where the loss needs ids")
        elif levels := _bright_levels(masks):
            message = f"they hold {some(levels, spell='{:g}'.format)}, where the loss needs ids"
            yield Problem(masks.layout.folder, message, {"values": levels})


def _bright_levels(masks: MaskSet) -> list[float]:
    """Return the values, if they end in white and are spread out to be seen."""
    records = [sample.record for sample in masks.samples]
    # An empty mask that was padded with the ignore value holds only 0 and 255 too.
    if masks.scheme.ignore is not None and all(r.margin_only or not r.tally.high for r in records):
        return []
    exact = {value for r in records if not r.tally.noise for value in r.tally.linked}
    levels = sorted(exact.union(*(r.tally.classes for r in records if not r.tally.noise)))
    if any(record.tally.noise for record in records):
        levels = sorted(masks.scheme.legal) if not masks.scheme.values_declared else levels
    is_white = bool(levels) and any(abs(levels[-1] - white) <= TOLERANCE for white in WHITES)
    return levels if is_white and not is_id_like((0, *filter(None, levels))) else []
