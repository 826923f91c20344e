"""Working out a set's scheme from all of its records. A rare class is not noise."""

import math
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from statistics import median

from msgspec.structs import replace

from masklint.config.settings import Kind
from masklint.formats.raster import Value
from masklint.measure.distances import TOLERANCE, full_scale
from masklint.measure.mask import Record
from masklint.model.scheme import ENCODINGS, Scheme, gap, in_terms_of, is_id_like, own_foreground

_SOFT_WORDS = {"alpha", "matte", "mattes", "soft", "pha"}
_INSTANCE_WORDS = {"instance", "instances", "inst", "object", "objects", "panoptic"}
#: Pixels far from every class per edge pixel. A mask enlarged four times stays below this.
_SOFT_EDGE_WIDTH = 4.6
#: The round channel level that each level near one stands for.
_ROUND_LEVELS = {
    level + drift: level
    for level, reach in ((0, 4), (64, 2), (128, 2), (192, 2), (255, 4))
    for drift in range(-reach, reach + 1)
}


def infer_scheme(
    records: Sequence[Record], words: frozenset[str] = frozenset(), kind: Kind | None = None
) -> Scheme:
    """`words` are those of the set's name. `kind`, if declared, leaves the values to infer."""
    records = [record for record in records if record.look != "photo"] or records
    marked = [record for record in records if record.tally.distinct > 1] or records
    in_colour = sum(record.layout == "colour" for record in marked)
    # Palettes that each number the colours afresh can only be read by colour.
    if in_colour and palette_conflict(marked):
        in_colour += sum(record.header.palette for record in marked)
    colour = 2 * in_colour > len(marked)
    colour = kind == "colours" or (colour and kind in (None, "binary", "instances"))
    alpha_held = 2 * sum(record.layout == "alpha" for record in marked) > len(marked)
    if not colour:
        records = [record for record in records if record.layout != "colour"]
    base = Scheme(kind="soft", colour=colour, kind_declared=kind is not None, alpha_held=alpha_held)
    if kind == "soft" or (kind is None and not colour and _is_soft(marked, words)):
        return base

    per_file = _classes_per_file(records, colour)
    values = tuple(sorted(set().union(*per_file)))
    nodata = _nodata(records, values)
    if kind == "binary" or (kind is None and nodata in (None, 0) and _is_binary(per_file, colour)):
        return _binary(replace(base, kind="binary"), records, values)
    ignore = nodata if nodata is not None or colour else _ignore_value(values, records)
    values = tuple(value for value in values if value != ignore)
    if kind is None:
        many = _is_instances(marked, words, ignore)
        kind = "instances" if many else "colours" if colour else "classes"
    background = _background(records, colour)
    return replace(base, kind=kind, values=values, ignore=ignore, background=background)


def palette_conflict(records: Sequence[Record]) -> str:
    """Return how the files' palettes disagree on what an id looks like, if they do."""
    seen: dict[Value, int] = {}
    for record in records:
        for value, colour in zip(record.tally.values, record.palette_colours, strict=False):
            first = seen.setdefault(value, colour)
            # Near black, a step of one is another id that was saved as a grey.
            dark = value and max(gap(first, 0, True), gap(colour, 0, True)) < 2 * TOLERANCE
            if first != colour and (dark or gap(first, colour, True) > TOLERANCE / 2):
                return f"id {value} is #{first:06x} in one palette and #{colour:06x} in another"
    return ""


def _is_soft(records: Sequence[Record], words: frozenset[str]) -> bool:
    widths = [record.tally.noise.edge_width if record.tally.noise else 0 for record in records]
    named = bool(words & _SOFT_WORDS)
    return bool(widths) and median(widths) > (0.2 if named else _SOFT_EDGE_WIDTH)


def _classes_per_file(records: Sequence[Record], colour: bool) -> set[frozenset[Value]]:
    """The distinct combinations of classes that files hold. Clean files are believed first."""
    exact: set[frozenset[Value]] = set()
    noisy, doubtful = [], []
    for record in records:
        tally = record.tally
        classes = in_terms_of(tally.classes, record, colour)
        # Resizing keeps flat regions exact, and ids lie too close together to allow any slack.
        if record.is_compressed or (tally.noise and (colour or not is_id_like(classes))):
            noisy.append(record)
        else:
            exact.add(frozenset(classes))
            if tally.noise is None and len(classes) < tally.distinct:
                doubtful.append(record)
    known = set().union(*exact)
    known |= _thin_classes(doubtful, known, len(records), colour)
    for record in doubtful:
        exact.add(frozenset(known.intersection(in_terms_of(record.tally.values, record, colour))))
    return exact | _settle(noisy, known, colour)


def _thin_values(record: Record, solid: set[Value], colour: bool) -> list[tuple[Value, int, bool]]:
    """Each value that is no class so far, with its pixel count and whether they are linked."""
    tally = record.tally
    linked = set(in_terms_of(tally.linked, record, colour))
    pairs = zip(in_terms_of(tally.values, record, colour), tally.counts, strict=True)
    return [(v, n, v in linked) for v, n in pairs if v not in solid and isinstance(v, int)]


def _thin_classes(
    records: Sequence[Record], solid: set[Value], files: int, colour: bool
) -> set[Value]:
    """The values that fill a region nowhere, and are classes all the same."""
    ids = not colour and is_id_like(tuple(sorted(solid | {0})))
    top = max((value for value in solid if value not in (255, 65535)), default=0)
    two_tone = len(solid - {0}) <= 1
    found: set[Value] = set()
    lines: Counter[Value] = Counter()
    for record in records:
        thin = _thin_values(record, solid, colour)
        for value, count, linked in thin:
            in_sequence = value <= top + 1 or top >= 2 * TOLERANCE
            small = not colour and linked and value <= 4 * top + TOLERANCE
            if (
                value == 0
                or (ids and in_sequence and not two_tone)
                or (small and (ids or not solid - {0}))
                or (not colour and linked and {0, 1, 255}.issuperset(record.tally.values))
                or (ids and value == 255)
                or (count > 0.02 * record.tally.pixels and linked)
            ):
                found.add(value)
            elif linked and count >= 9 and (colour or len(thin) <= 3):
                lines[value] += all(gap(value, other, colour) > TOLERANCE for other in solid)
    enough = max(2, 0.6 * files) if two_tone and not colour else 2
    return found | {value for value, seen in lines.items() if seen >= enough}


def _settle(records: Sequence[Record], exact: set[Value], colour: bool) -> set[frozenset[Value]]:
    """Noise shifts a class a little in each file, and fakes small ones. Give each one value."""
    pixels: Counter[Value] = Counter()
    files: Counter[tuple[Value, ...]] = Counter()
    for record in records:
        own = record.tally.classes
        classes = in_terms_of(own, record, colour)
        files[classes] += 1
        for value, spelt in zip(own, classes, strict=True):
            pixels[spelt] += record.tally.count((value,))
    # Two wide flat regions of one file are two classes, however close their greys.
    together = {pair for classes in files if not colour for pair in pairwise(classes)}
    anchors, compressed = sorted(exact), any(record.is_compressed for record in records)
    ends = (0, 0xFFFFFF if colour else 255)
    small_ids = not colour and max(pixels, default=0) < 2 * TOLERANCE
    settled: dict[Value, Value] = {}
    for value in sorted(pixels, key=lambda value: (-pixels[value], value)):
        near = min([*anchors, *ends], key=lambda anchor: gap(value, anchor, colour))
        distinct = (value, near) in together or (near, value) in together or small_ids
        reach = 1.5 * TOLERANCE if near in anchors else TOLERANCE / 2
        if distinct or gap(value, near, colour) > reach:
            near = _undrifted(value) if colour and compressed else value
        settled[value] = near
        if near not in anchors and len(anchors) < 512:
            anchors.append(near)
    sizes: Counter[Value] = Counter()
    for value, number in pixels.items():
        sizes[settled[value]] += number
    holders: Counter[Value] = Counter()
    for classes, number in files.items():
        holders.update(dict.fromkeys(map(settled.__getitem__, classes), number))
    believed = {
        value
        for value, number in holders.items()
        if value in exact
        or value in ends
        or sizes[value] >= 64
        or number >= max(2, len(records) / 3)
    }
    return {
        frozenset(believed.intersection(map(settled.__getitem__, classes))) for classes in files
    }


def _undrifted(colour: Value) -> int:
    """JPEG turns #ff0000 into #fe0000. People pick round values, so those are restored."""
    return int.from_bytes(bytes(_ROUND_LEVELS.get(own, own) for own in int(colour).to_bytes(3)))


def _nodata(records: Sequence[Record], values: tuple[Value, ...]) -> Value | None:
    tags = Counter(record.header.nodata for record in records)
    nodata = max(tags, key=tags.__getitem__, default=None)
    if nodata is None or math.isnan(nodata):
        return None
    return next((value for value in values if math.isclose(value, nodata, rel_tol=1e-6)), None)


def _is_binary(per_file: set[frozenset[Value]], colour: bool) -> bool:
    if any(len(classes - {0}) > 1 for classes in per_file):
        return False
    inks = set().union(*per_file) - {0}
    if len(inks) <= 1:
        return min(inks, default=0) >= 0
    return not colour and all(ink in ENCODINGS for ink in inks)


def _binary(base: Scheme, records: Sequence[Record], values: tuple[Value, ...]) -> Scheme:
    inks = [value for value in values if value > 0]
    if base.colour:
        return replace(base, values=(0, max(inks, default=0xFFFFFF)))
    if len(inks) == 1:
        guess = inks[0]
    elif inks and is_id_like((0, *inks)):
        guess = 1
    else:
        high = max((record.tally.high for record in records), default=0)
        guess = 1 if 0 < high < 2 * TOLERANCE else full_scale(high, False)
    draft = replace(base, values=(0, guess))
    # An empty or 1-bit file fits any encoding, so it has no vote.
    votes = Counter(
        own_foreground(record, draft)
        for record in records
        if record.tally.high > 0 and record.header.bits > 1
    )
    usual = max(votes, key=lambda value: (votes[value], value == 255, value), default=guess)
    return replace(base, values=(0, usual), has_ones=1 in votes)


def _ignore_value(values: tuple[Value, ...], records: Sequence[Record]) -> Value | None:
    if not values:
        return None
    if values[0] < 0 and (len(values) == 1 or values[1] >= 0):
        return values[0]
    top = values[-1]
    ids = is_id_like(values) or any(record.header.palette for record in records)
    apart = len(values) > 1 and values[-2] < top - 4
    return top if top in (255, 65535) and ids and apart else None


def _is_instances(records: Sequence[Record], words: frozenset[str], ignore: Value | None) -> bool:
    if words & _INSTANCE_WORDS:
        return True
    sizes, counted = [], 0
    for record in records:
        tally = record.tally
        if tally.noise is None:
            objects = tally.distinct - (tally.low == 0) - (ignore in tally.values)
            last = tally.values[-2] if tally.high == ignore and objects else tally.high
            sizes.append(objects)
            counted += last == objects
    if not sizes:
        return False
    wide = any(record.header.bits > 8 for record in records)
    # Instances are numbered 1 to n, with another n in each file.
    numbered = counted >= 0.9 * len(sizes) and len(set(sizes)) >= 3 and max(sizes) >= 8
    varied = max(Counter(sizes).values()) <= len(sizes) / 2
    return median(sizes) >= (24 if wide and varied else 48) or (numbered and varied)


def _background(records: Sequence[Record], colour: bool) -> Value:
    if not colour:
        return 0
    votes = Counter(in_terms_of((r.tally.commonest,), r, colour)[0] for r in records)
    black = any(0 in in_terms_of(r.tally.values, r, colour) for r in records)
    return 0 if black else max(sorted(votes), key=votes.__getitem__, default=0)
