from collections.abc import Iterator

from masklint.loaders.rules.base import VALUE_RULES, LoaderRule
from masklint.rules import MaskSet, Problem


class NormalisedMask(LoaderRule):
    """Masks that went through the image's normalisation.

    ## Why it matters
    The background is negative, which no loss on labels expects.

    ## How to fix it
    Apply Normalize to the image only: give the mask a transform of its own.
    """

    name = "normalised-mask"
    headline = "the masks were normalised like the images"
    explains = (*VALUE_RULES, "channel-count", "smooth-resize")

    def check(self, masks: MaskSet) -> Iterator[Problem]:
        scheme, tallies = masks.scheme, [sample.record.tally for sample in masks.samples]
        arrays = (sample.mask.pixels for sample in self.draw.source.samples.values())
        if not tallies or any(pixels.dtype.kind != "f" for pixels in arrays):
            return
        low, high = min(t.low for t in tallies), max(t.high for t in tallies)
        classes = set().union(*(tally.classes for tally in tallies))
        negative = {value for value in classes if value < 0} - {
            *scheme.consent.classes,
            masks.declared.ignore_value,
        }
        # Among ids, a whole negative value means ignore. -1 and 1 come from a mean of 0.5.
        shifted = any(isinstance(value, float) for value in negative) or classes == {-1, 1}
        if negative and shifted and 0 not in classes:
            message = f"their values run from {low:.3g} to {high:.3g}"
            yield Problem(masks.layout.folder, message, {"range": [low, high]})
