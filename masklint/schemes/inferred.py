"""Working out a set's scheme from all of its records. A rare class is not noise."""

import math
from collections import Counter
from collections.abc import Sequence

from msgspec.structs import replace

from masklint.config.settings import Kind
from masklint.formats.raster import METADATA_PRECISION, Value
from masklint.measure.channels import GREY
from masklint.measure.distances import SMALL_ID_LIMIT, TOLERANCE, full_scale
from masklint.measure.mask import Record
from masklint.model.scheme import (
    ENCODINGS,
    WHITES,
    Scheme,
    gap,
    in_terms_of,
    is_id_like,
    own_foreground,
)
from masklint.schemes.graded import is_continuous, is_soft
from masklint.schemes.held_classes import SAME_COLOUR, classes_per_file
from masklint.schemes.instances import multi_class_kind
from masklint.schemes.outvoting import as_the_set_has_it, find_outvoted
from masklint.schemes.palettes import colour_map_levels, voc_ids

#: A mask with more values than this, and regions of only black and white, is noisy.
_MAX_EXACT_SHADES = 24

#: If the next id lies this near to 255, then 255 is just the last id.
_MIN_IGNORE_GAP = 4


def infer_scheme(
    records: Sequence[Record], words: frozenset[str] = frozenset(), kind: Kind | None = None
) -> Scheme:
    """Return the scheme that a set's masks follow.

    `words` are those of the set's name. `kind`, if declared, leaves only the values to infer.
    """
    if kind is None and is_continuous([r for r in records if r.tally.distinct > 1]):
        return Scheme(kind="continuous")
    records = _without_photos(records)
    non_blank = [record for record in records if record.tally.distinct > 1] or records
    colour = _is_colour(non_blank, kind)
    alpha_held = 2 * sum(record.layout == "alpha" for record in non_blank) > len(non_blank)
    base = Scheme(kind="soft", colour=colour, kind_declared=kind is not None, alpha_held=alpha_held)
    layered = 2 * sum(record.layout == "bands" for record in non_blank) > len(non_blank)
    base = replace(base, layered=layered)
    if kind == "soft" or (kind is None and not colour and is_soft(non_blank, words)):
        return base
    comparable = [record for record in records if colour or record.layout != "colour"]
    # A 1-bit file fits any encoding, so its 1 is no id beside the values of deeper files.
    if any(record.header.bits > 1 and not record.header.palette for record in non_blank):
        comparable = [r for r in comparable if r.header.bits > 1 or r.header.palette] or comparable
    voters = _without_off_white(comparable, non_blank)
    if kind in (None, "binary") and (outvoted := find_outvoted(voters, colour)):
        base = replace(base, outvoted=outvoted)
        voters = [as_the_set_has_it(record, outvoted) for record in voters]
    return _discrete_scheme(base, non_blank, voters, words, kind)


def _without_off_white(records: Sequence[Record], non_blank: Sequence[Record]) -> Sequence[Record]:
    """In a black and white set, a noisy file's off-white or off-black is no class."""
    plain = sum(record.tally.classes == (0, 255) for record in non_blank)
    if 2 * plain < len(non_blank) or not plain:
        return records
    return [record for record in records if not _is_off_black_and_white(record)]


def _is_off_black_and_white(record: Record) -> bool:
    tally = record.tally
    near_ends = all(min(abs(value), abs(255 - value)) <= TOLERANCE for value in tally.classes)
    return near_ends and tally.distinct > _MAX_EXACT_SHADES and tally.classes != (0, 255)


def _without_photos(records: Sequence[Record]) -> Sequence[Record]:
    return [record for record in records if record.look != "photo"] or records


def _is_colour(records: Sequence[Record], kind: Kind | None) -> bool:
    """Whether the set's values are colours, rather than greys or ids."""
    if kind not in (None, "binary", "instances"):
        return kind == "colours"
    in_colour = sum(record.layout == "colour" for record in records)
    # Palettes that each number the colours afresh can only be read by colour.
    if in_colour and palette_conflict(records):
        in_colour += sum(record.header.palette for record in records)
    return 2 * in_colour > len(records)


def _discrete_scheme(
    base: Scheme,
    non_blank: Sequence[Record],
    records: Sequence[Record],
    words: frozenset[str],
    kind: Kind | None,
) -> Scheme:
    """Return `base` with the kind and the values of a set that is not soft."""
    colour = base.colour
    per_file = classes_per_file(records, colour)
    values = tuple(sorted(set().union(*per_file)))
    nodata = _nodata(records, values)
    if colour and kind != "instances" and (mapped := _through_colour_map(base, values, kind)):
        return mapped
    if kind == "binary" or (kind is None and nodata in (None, 0) and _is_binary(per_file, colour)):
        return _binary_scheme(replace(base, kind="binary"), records, values)
    ignore = nodata if nodata is not None else _ignore_value(values, records, colour)
    return replace(
        base,
        kind=kind or multi_class_kind(non_blank, words, ignore, colour),
        values=tuple(value for value in values if value != ignore),
        ignore=ignore,
        background=_background(records, colour),
    )


def _through_colour_map(
    base: Scheme, values: tuple[Value, ...], kind: Kind | None
) -> Scheme | None:
    """Return the scheme of colours that all lie on a colour map, ranked in its order."""
    found = colour_map_levels(values) if len(values) > 1 and 0 not in values else None
    if not found or (kind == "binary" and len(values) > 2):
        return None
    ranked = [value for _, value in sorted(zip(found[1], values, strict=True))]
    ranks = {value: rank for rank, value in enumerate(ranked)}
    return replace(
        base,
        kind="colours",
        values=values,
        background=ranked[0],
        table_ids=ranks,
        colour_map=found[0],
    )


def palette_conflict(records: Sequence[Record]) -> str:
    """Return how the files' palettes disagree on what an id looks like, if they do."""
    seen: dict[Value, int] = {}
    for record in records:
        for value, colour in zip(record.tally.values, record.palette_colours, strict=False):
            first = seen.setdefault(value, colour)
            if first != colour and _look_different(value, first, colour):
                return f"id {value} is #{first:06x} in one palette and #{colour:06x} in another"
    return ""


def _look_different(value: Value, one: int, other: int) -> bool:
    """Whether two unequal colours for the id `value` differ by more than a drift."""
    # Near black, a step of one is another id that was saved as a grey.
    dark = value != 0 and max(gap(one, 0, True), gap(other, 0, True)) < SMALL_ID_LIMIT
    return dark or gap(one, other, True) > SAME_COLOUR


def _nodata(records: Sequence[Record], values: tuple[Value, ...]) -> Value | None:
    """Return the value that most headers declare as missing data, if the masks hold it."""
    tags = Counter(record.header.nodata for record in records)
    nodata = max(tags, key=tags.__getitem__, default=None)
    if nodata is None or math.isnan(nodata):
        return None
    matches = (v for v in values if math.isclose(v, nodata, rel_tol=METADATA_PRECISION))
    return next(matches, None)


def _is_binary(per_file: set[frozenset[Value]], colour: bool) -> bool:
    """Whether no file has two foregrounds, and the files differ at most in their encoding."""
    if any(len(classes - {0}) > 1 for classes in per_file):
        return False
    foregrounds = set().union(*per_file) - {0}
    if len(foregrounds) <= 1:
        return min(foregrounds, default=0) >= 0
    return not colour and foregrounds.issubset(ENCODINGS)


def _binary_scheme(base: Scheme, records: Sequence[Record], values: tuple[Value, ...]) -> Scheme:
    """Return `base` with the foreground that most files use."""
    foregrounds = [value for value in values if value > 0]
    if base.colour:
        return replace(base, values=(0, max(foregrounds, default=0xFFFFFF)))
    guess = _guess_foreground(foregrounds, records)
    draft = replace(base, values=(0, guess))
    # An empty or 1-bit file fits any encoding, so it has no vote.
    votes = Counter(
        own_foreground(record, draft)
        for record in records
        if record.tally.high > 0 and record.header.bits > 1
    )
    usual = max(votes, key=lambda value: (votes[value], value == 255, value), default=guess)
    return replace(base, values=(0, usual), has_ones=1 in votes)


def _guess_foreground(foregrounds: list[Value], records: Sequence[Record]) -> Value:
    if len(foregrounds) == 1:
        return foregrounds[0]
    if foregrounds and is_id_like((0, *foregrounds)):
        return 1
    high = max((record.tally.high for record in records), default=0)
    return 1 if 0 < high < SMALL_ID_LIMIT else full_scale(high, False)


def _ignore_value(
    values: tuple[Value, ...], records: Sequence[Record], colour: bool
) -> Value | None:
    """Return the VOC palette's void, the only negative value, or a white apart from the ids."""
    void = [value for value, id_ in (voc_ids(values, colour) or {}).items() if id_ == 255]
    if void or colour:
        return min(void, default=None)
    negative = [value for value in values if value < 0]
    if len(negative) == 1:
        return negative[0]
    if len(values) <= 1 or values[-1] not in WHITES:
        return None
    apart = values[-1] - values[-2] > _MIN_IGNORE_GAP
    return values[-1] if apart and _are_ids(values, records) else None


def _are_ids(values: tuple[Value, ...], records: Sequence[Record]) -> bool:
    """Whether the values below a set's white are ids, and not greys or a binary set's noise."""
    if any(map(_has_coloured_ids, records)):
        return True
    black_and_white = sum(record.tally.classes == (0, values[-1]) for record in records)
    if 2 * black_and_white > len(records) and 1 not in values:
        return False
    return is_id_like(values) and min(value for value in values if value > 0) < SMALL_ID_LIMIT


def _has_coloured_ids(record: Record) -> bool:
    """A palette that shows each value as its own grey only packs a grey picture."""
    pairs = zip(record.tally.values, record.palette_colours, strict=False)
    return any(colour != value * GREY for value, colour in pairs)


def _background(records: Sequence[Record], colour: bool) -> Value:
    """Return 0, or in a colour set without black, the colour that is commonest in most files."""
    if not colour:
        return 0
    votes = Counter(in_terms_of((r.tally.commonest,), r, colour)[0] for r in records)
    black = any(0 in in_terms_of(r.tally.values, r, colour) for r in records)
    return 0 if black else max(sorted(votes), key=votes.__getitem__, default=0)
