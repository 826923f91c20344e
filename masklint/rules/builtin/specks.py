from collections.abc import Iterator

from masklint.rules import Mask, MaskSet, Problem, RemoveSpecks, Rule
from masklint.wording import count

_USUAL_QUANTILE = 0.75  # what over a quarter of the masks have is the set's nature
_TIMES_USUAL = 4  # counts of real small objects vary severalfold from mask to mask


class Specks(Rule):
    """Tiny islands or holes, in a set whose other masks have few.

    ## What it finds
    Binary masks with at least `min-count` (default 4) islands and holes of up to `max-area`
    (default 9) pixels, and several times as many as is usual in the set.

    ## Why it matters
    Specks add false objects, and distort boundary scores such as the Hausdorff distance.

    ## How to fix it
    If they are not real objects, run `masklint fix --unsafe-fixes --select specks`.
    """

    name = "specks"
    headline = "{masks} {have} specks"
    superseded_by = ("not-a-mask", "non-binary")
    remedy = RemoveSpecks
    defaults = {"max-area": 9, "min-count": 4}

    def measure(self, mask: Mask) -> tuple[int, int] | None:
        shape = mask.shape
        if shape is None or shape.step > 1 or shape.is_one_solid_piece:
            return None
        limit = self.options["max-area"]
        if shape.islands.areas.max() <= limit:  # tiny objects are all there is
            return None
        return int((shape.islands.areas <= limit).sum()), int((shape.holes.areas <= limit).sum())

    def check(self, masks: MaskSet) -> Iterator[Problem]:
        if masks.scheme.kind != "binary":
            return
        edit = RemoveSpecks(self.options["max-area"])
        marked = [s for s, area in zip(masks.samples, masks.areas, strict=True) if area]
        counts = [sample.record.measures.get(self.name, (0, 0)) for sample in marked]
        totals = sorted(map(sum, counts))
        usual = totals[int((len(totals) - 1) * _USUAL_QUANTILE)] if totals else 0
        for sample, (islands, holes) in zip(marked, counts, strict=True):
            if islands + holes >= self.options["min-count"] + _TIMES_USUAL * usual:
                kinds = (islands, "tiny island"), (holes, "tiny hole")
                message = " and ".join(count(number, noun) for number, noun in kinds if number)
                details = {"islands": islands, "holes": holes, "max_area": self.options["max-area"]}
                yield Problem(sample.path, message, details, islands + holes, edit=edit)
