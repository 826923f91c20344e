from collections import Counter
from collections.abc import Iterator, Sequence

from masklint.findings import Finding
from masklint.imaging.scheme import find_strays
from masklint.rules import MaskSet, Problem, Rule
from masklint.wording import count, some

_CAUSES = {
    "interpolation": "along edges, as smooth resizing or anti-aliasing leaves them",
    "stray-pixels": "in stray pixels",
    "unknown": "in patches",
}


class NonBinary(Rule):
    """Values between background and foreground in a binary set.

    ## What it finds
    In-between values that JPEG does not explain. `details.cause` is `interpolation` when they
    line the edges, `stray-pixels` when they are few and scattered, and otherwise `unknown`.

    ## Why it matters
    Each loader draws the edge somewhere else, so scores depend on one line of loading code.

    ## How to fix it
    Run `masklint fix`, and resize masks with nearest neighbour from now on. If the soft edges
    are meant, declare `--kind soft`.
    """

    name = "non-binary"
    severity = "error"
    headline = "{masks} {have} values between background and foreground"
    superseded_by = ("not-a-mask", "jpeg-artefacts", "unknown-class")
    remedy = "clean"

    def check(self, masks: MaskSet) -> Iterator[Problem]:
        if masks.scheme.kind != "binary":
            return
        for sample in masks.samples:
            tally = sample.record.tally
            strays = find_strays(sample.record, masks.scheme)
            if not strays.pixels:
                continue
            if tally.noise:
                cause = "interpolation" if tally.noise.cause == "interpolation" else "unknown"
            else:
                patches = set(strays.values) & set(tally.classes)
                few = strays.pixels <= max(32, 0.02 * tally.pixels)
                cause = "stray-pixels" if few and not patches else "unknown"
            examples = some([masks.scheme.label(value) for value in strays.values], 3)
            message = f"{count(strays.pixels, 'pixel')} of {examples} ({cause})"
            details = {"cause": cause, "values": tally.distinct, "noisy_pixels": strays.pixels}
            yield Problem(sample.path, message, details, strays.pixels)

    def summarise(self, findings: Sequence[Finding], masks: MaskSet) -> str:
        cause = Counter(finding.details["cause"] for finding in findings).most_common(1)[0][0]
        return f"They lie {_CAUSES[cause]}. `mask > 0` and `mask == mask.max()` disagree there."
