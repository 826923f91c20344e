from collections.abc import Iterator

from masklint.model.scheme import in_terms_of, is_id_like, unknown_regions
from masklint.rules import MaskSet, Problem, Rule


class UnknownClass(Rule):
    """A value outside the declared classes.

    ## What it finds
    With `--classes` or a class table: a region whose value is neither a class nor the ignore
    value. Noise along edges is left to `stray-values`.

    ## Why it matters
    An id past the last class crashes the loss function, often as a bare CUDA assertion.

    ## How to fix it
    Add the class, declare it with `--ignore-value`, or renumber with `masklint fix --map`.
    """

    name = "unknown-class"
    severity = "error"
    headline = "{masks} {have} values outside the declared classes"
    superseded_by = ("not-a-mask", "fractional-ids")

    def check(self, masks: MaskSet) -> Iterator[Problem]:
        scheme = masks.scheme
        if not scheme.values_declared or scheme.kind in ("soft", "instances"):
            return
        ids = not scheme.colour and scheme.kind != "binary" and is_id_like(scheme.values)
        for sample in masks.samples:
            record = sample.record
            if record.header.bits == 1 or (record.layout == "colour" and not scheme.colour):
                continue
            unknown = unknown_regions(record, scheme)
            if ids:  # a small patch of an id is a class that nobody declared
                unknown += tuple(v for v in record.tally.linked if v not in scheme.legal)
            if unknown:
                own = in_terms_of(record.tally.values, record, scheme.colour)
                pairs = zip(own, record.tally.counts, strict=True)
                pixels = sum(number for value, number in pairs if value in unknown)
                codes = [scheme.code(value) for value in unknown]
                message = scheme.pixels_with(pixels, unknown)
                if 255 in unknown and ids and scheme.ignore is None:
                    message += "; if 255 means ignore, pass --ignore-value 255"
                yield Problem(sample.path, message, {"values": codes, "pixels": pixels}, pixels)
