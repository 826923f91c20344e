from collections import Counter
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from masklint.model.finding import Finding
from masklint.model.scheme import outvoted_values, stray_pixels, stray_values
from masklint.rules import MaskSet, Problem, Rule

# Scattered pixels are strays up to this share of the mask, or this number in a tiny one.
_STRAY_SHARE, _STRAY_PIXELS = 0.02, 32
_CAUSES = {
    "interpolation": "along edges, as smooth resizing or anti-aliasing leaves them",
    "stray-pixels": "in stray pixels",
    "outvoted": "in a few masks that differ from the rest",
    "unknown": "in patches",
}


class NonBinary(Rule):
    """Values between background and foreground in a binary set.

    ## What it finds
    In-between values that JPEG does not explain. `details.cause` is `interpolation` when they
    line the edges, `stray-pixels` when they are few and scattered, `outvoted` when one file has
    another foreground than the rest, such as 254, and otherwise `unknown`.

    ## Why it matters
    Each loader draws the edge somewhere else, so scores depend on one line of loading code.

    ## How to fix it
    Run `masklint fix`, and resize masks with nearest neighbour from now on. If the soft edges
    are meant, declare `--kind soft`. Values that blur does not explain go only with
    `--kind binary`.
    """

    name = "non-binary"
    severity = "error"
    headline = "{masks} {have} values between background and foreground"
    superseded_by = ("not-a-mask", "jpeg-artefacts", "unknown-class", "fractional-ids")
    remedy = "clean"

    def check(self, masks: MaskSet) -> Iterator[Problem]:
        if masks.scheme.kind != "binary":
            return
        for sample in masks.samples:
            if pixels := stray_pixels(sample.record, masks.scheme):
                tally, values = sample.record.tally, stray_values(sample.record, masks.scheme)
                if tally.noise:
                    cause = "interpolation" if tally.noise.cause == "interpolation" else "unknown"
                else:
                    few = pixels <= max(_STRAY_PIXELS, _STRAY_SHARE * tally.pixels)
                    cause = (
                        "stray-pixels"
                        if few and set(values).isdisjoint(tally.classes)
                        else "unknown"
                    )
                in_colour = sample.record.layout == "colour"
                message = replace(
                    masks.scheme, colour=in_colour or masks.scheme.colour
                ).pixels_with(pixels, values)
                if outvoted_values(sample.record, masks.scheme):
                    cause = "outvoted"
                    message += f", where the set has {masks.scheme.label(masks.scheme.foreground)}"
                elif cause != "unknown":
                    message += f" ({cause})"
                details = {"cause": cause, "values": tally.distinct, "noisy_pixels": pixels}
                yield Problem(sample.path, message, details, pixels)

    def summarise(self, findings: Sequence[Finding], masks: MaskSet) -> str:
        cause = Counter(finding.details["cause"] for finding in findings).most_common(1)[0][0]
        return f"They lie {_CAUSES[cause]}. `mask > 0` and `mask == mask.max()` disagree there."
