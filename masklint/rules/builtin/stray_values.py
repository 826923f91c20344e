from collections.abc import Iterator

from masklint.model.scheme import outvoted_values, stray_pixels, stray_values
from masklint.rules import MaskSet, Problem, Rule

_MAX_DETAILED = 16  # blur leaves hundreds of values


class StrayValues(Rule):
    """Values or colours that are no class, in a set of classes or colours.

    ## What it finds
    Values that fill a region nowhere in the set, and edges that smooth resizing has blended.
    Also a level that a few files have in place of the set's, such as 128 for 127.
    A small or rare class is not reported: classes have flat interiors, and artefacts do not.

    ## Why it matters
    A loader takes each stray value for a class of its own, crashes on it, or drops its pixels.

    ## How to fix it
    Run `masklint fix`, which gives each stray pixel a class that is really present nearby.
    Where blur does not explain a value, `--classes` says whether it is a class.
    """

    name = "stray-values"
    severity = "error"
    headline = "{masks} {have} values that are no class"
    superseded_by = ("not-a-mask", "jpeg-artefacts", "unknown-class", "fractional-ids")
    remedy = "clean"

    def check(self, masks: MaskSet) -> Iterator[Problem]:
        scheme = masks.scheme
        if scheme.kind not in ("classes", "colours"):
            return
        for sample in masks.samples:
            if pixels := stray_pixels(sample.record, scheme):
                noise, values = sample.record.tally.noise, stray_values(sample.record, scheme)
                cause: str = noise.cause if noise else "stray-pixels"
                cause = "interpolation" if sample.record.rims else cause
                message = scheme.pixels_with(pixels, values)
                if odd := outvoted_values(sample.record, scheme):
                    cause, usual = "outvoted", scheme.code(scheme.outvoted[odd[0]])
                    message += f". The other masks use {usual} in place of {scheme.code(odd[0])}"
                elif cause == "interpolation":
                    message += ", along edges"
                codes = [scheme.code(value) for value in values[:_MAX_DETAILED]]
                details = {"cause": cause, "values": codes, "noisy_pixels": pixels}
                yield Problem(sample.path, message, details, pixels)
