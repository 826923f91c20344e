from collections.abc import Iterator
from statistics import median

from masklint.model.scheme import is_id_like
from masklint.rules import MaskSet, Problem, Rule, Sample
from masklint.wording import count, percent, some

# One mask's rims may be chance. Such a mask is reported if they line this share of its edges.
_PLAIN_RIM_SHARE = 0.3
_MIN_SHARE_OF_MASKS = 0.25
# An overshoot is a few pixels where a class would be a region.
_MAX_OVERSHOOT_SHARE = 0.02


class BlendedIds(Rule):
    """Ids that were resized or rotated smoothly, so that edges pass through other ids.

    ## What it finds
    Hairlines of an id between a lower and a higher one, along many edges, and ids that only
    overshoot the top. Nested classes that are two pixels wide or more pass. There is one finding
    per set.

    ## Why it matters
    An edge from 0 to 4 gains a rim of classes 1, 2 and 3. Each value is legal, so nothing crashes.

    ## How to fix it
    Make the masks again from their originals, with nearest neighbour. A rim cannot be told from a
    class pixel by pixel, so `fix` leaves it.
    """

    name = "blended-ids"
    headline = "the ids look smoothly resized"

    def check(self, masks: MaskSet) -> Iterator[Problem]:
        if masks.scheme.kind not in ("classes", "instances"):
            return
        shares = {s.path: share for s in masks.samples if (share := _rim_share(s, masks))}
        if len(shares) < _MIN_SHARE_OF_MASKS * len(masks.samples):
            shares = {path: share for path, share in shares.items() if share > _PLAIN_RIM_SHARE}
        if not shares:
            return
        blended = [masks.by_path[path] for path in shares]
        ids = sorted({id_ for s in blended if s.record.rims for id_ in s.record.rims.ids})
        message = (
            f"in at least {count(len(blended), 'mask')}, such as {masks.show(blended[0].path)}, "
            f"{percent(median(shares.values()))} of edges have a thin rim of in-between ids"
        )
        if masks.scheme.kind == "classes" and ids:
            message += f" ({some(ids)})"
        if overshoots := _overshoots(masks):
            message += f", and id {some(overshoots)} only overshoots the top"
        details = {"masks": len(blended), "rims": ids, "overshoots": overshoots}
        yield Problem(masks.layout.folder, message, details, related=tuple(shares))


def _rim_share(sample: Sample, masks: MaskSet) -> float:
    record = sample.record
    noise = record.tally.noise
    scheme, whole = masks.scheme, isinstance(sum(record.tally.values), int)
    # Blends of levels that lie far apart are no ids, and `fix` cleans them.
    ids = scheme.kind == "instances" or (
        whole and len(scheme.values) > 2 and is_id_like(scheme.values)
    )
    if ids and noise and not record.is_compressed:
        return noise.blend
    return record.rims.share if record.rims else 0


def _overshoots(masks: MaskSet) -> list[float]:
    """Return the ids above the highest that fills a region, if they have hardly any pixels."""
    if masks.scheme.kind != "classes":
        return []
    tallies = [sample.record.tally for sample in masks.samples]
    top = max({v for tally in tallies for v in tally.classes} - {masks.scheme.ignore}, default=0)
    above = [value for value in masks.scheme.values if value > top]
    pixels = {value: sum(tally.count((value,)) for tally in tallies) for value in (top, *above)}
    return [value for value in above if 0 < pixels[value] < _MAX_OVERSHOOT_SHARE * pixels[top]]
