from collections.abc import Iterator, Sequence

from masklint.model.finding import Finding
from masklint.model.scheme import outvoted_values, own_foreground
from masklint.rules import MaskSet, Problem, Rule
from masklint.schemes.stored_map import StoredMap


class MixedEncoding(Rule):
    """Two encodings of the same labels in one set.

    ## What it finds
    Masks that store foreground as 1, 255 or 65535 where most of their set uses another of
    those. Empty and 1-bit files fit any encoding. Also palette files in a set of RGB
    colours, and masks that lack the renumbering that their set has had.

    ## Why it matters
    No single line of loading code reads both: `mask / 255` erases the 0/1 files, and
    `mask == 1` erases the others. Pillow loads a palette file as ids, and an RGB file as colours.

    ## How to fix it
    Run `masklint fix`, which gives the whole set one encoding.
    """

    name = "mixed-encoding"
    severity = "error"
    headline = "{masks} store{s} labels unlike the rest"
    superseded_by = ("not-a-mask", "unknown-class")
    remedy = "clean"
    blames_minority = True

    def summarise(self, findings: Sequence[Finding], masks: MaskSet) -> str:
        if masks.scheme.kind == "binary":
            return super().summarise(findings, masks)
        return "No single line of loading code reads both."

    def check(self, masks: MaskSet) -> Iterator[Problem]:
        if text := masks.stored.choice.map:
            stored = StoredMap(text)
            for sample in masks.samples:
                if stored.numbering(sample.record) == "old":
                    yield Problem(sample.path, f"it has the values from before the map {text}")
        if masks.scheme.kind == "binary":
            yield from self._other_foregrounds(masks)
        elif masks.scheme.colour and any(s.record.layout == "colour" for s in masks.samples):
            for sample in masks.samples:
                if sample.record.header.palette:
                    yield Problem(sample.path, "it has a palette, where the set has RGB")

    def _other_foregrounds(self, masks: MaskSet) -> Iterator[Problem]:
        scheme = masks.scheme
        for sample in masks.samples:
            record = sample.record
            if record.header.bits == 1 or record.layout in ("colour", "bands"):
                continue
            if outvoted_values(record, scheme):  # no encoding, and so left to `non-binary`
                continue
            own = own_foreground(record, scheme)
            if own != scheme.foreground and record.tally.high > 0 and not scheme.colour:
                message = f"foreground is {own:g}, where the set has {scheme.foreground:g}"
                yield Problem(sample.path, message, {"foreground": own, "usual": scheme.foreground})
