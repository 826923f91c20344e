from masklint.rules import MaskSet, Problem, Record, Rule, Sample, Scheme
from masklint.wording import count, some

_DIVIDED = "Save whole ids, or pass --kind soft if the fractions are meant"


class FractionalIds(Rule):
    """Class ids that are not whole numbers.

    ## What it finds
    `details.cause` is `rounding` for ids such as 0.996 or 2.0000001, which a NIfTI's scale factor
    leaves; `interpolation` for fractions along the edges of float ids; and `divided` for whole
    regions of a fraction, as after `ToTensor`.

    ## Why it matters
    Casting to integers cuts 0.996 to 0, and `mask == 1` finds nothing.

    ## How to fix it
    `masklint fix` rounds ids that are nearly whole. For edges, list the ids in `--classes`, and
    resize with nearest neighbour from now on. If the fractions are meant, declare `--kind soft`.
    """

    name = "fractional-ids"
    severity = "error"
    headline = "{masks} {have} ids that are not whole numbers"
    superseded_by = ("not-a-mask",)
    remedy = "clean"

    def check_mask(self, sample: Sample, masks: MaskSet) -> Problem | None:
        record, scheme = sample.record, masks.scheme
        if scheme.kind == "soft" or not (fault := _fault(record, scheme)):
            return None
        cause, values, pixels = fault
        spelt = some(values, 3, repr if cause == "rounding" else "{:.4g}".format)
        message = f"{count(pixels, 'pixel')} {'has' if pixels == 1 else 'have'} the value"
        message += f"{'s' * (len(values) > 1)} {spelt}"
        details: dict[str, object] = {"cause": cause, "values": values[:4], "pixels": pixels}
        if cause == "divided" and not scheme.consent.binary:
            details["not_fixable"] = f"its fractions fill regions. {_DIVIDED}"
        message += ", along edges" if cause == "interpolation" else ""
        return Problem(sample.path, message, details, pixels)


def _fault(record: Record, scheme: Scheme) -> tuple[str, list[float], int] | None:
    """Return the cause, the fractions, and how many pixels hold one."""
    tally = record.tally
    if record.rounding:
        return "rounding", list(record.rounding.examples), record.rounding.pixels
    if isinstance(sum(tally.values), int):
        return None
    fractions = [value for value in tally.values if isinstance(value, float)]
    regions = [value for value in fractions if value in tally.classes and not tally.noise]
    # The blurred edges of a binary mask are left to `non-binary`.
    if not regions and (not fractions or scheme.kind == "binary"):
        return None
    pixels = tally.pixels - tally.count(set(tally.values).difference(fractions))
    return ("divided", regions, pixels) if regions else ("interpolation", fractions, pixels)
