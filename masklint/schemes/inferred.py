"""Working out a set's scheme from all of its records. A rare class is not noise."""

import math
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from statistics import median
from typing import NamedTuple

from msgspec.structs import replace

from masklint.config.settings import Kind
from masklint.formats.raster import METADATA_PRECISION, Value
from masklint.measure.channels import GREY
from masklint.measure.distances import CLASS_DRIFT, SMALL_ID_LIMIT, TOLERANCE, full_scale
from masklint.measure.look import blurred_ids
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
from masklint.schemes.outvoting import as_the_set_has_it, find_outvoted
from masklint.schemes.palettes import colour_map_levels, voc_ids

_INSTANCE_WORDS = {"instance", "instances", "inst", "object", "objects", "panoptic"}
#: A flat colour that has moved further than this, in a palette or under noise, is another one.
_SAME_COLOUR = TOLERANCE / 2

#: A thin value may be a further id up to this multiple of the highest, plus this many.
_ID_RANGE_FACTOR = 4
_ID_RANGE_SLACK = 16
#: Lines that cover this share of a mask are too much to be a slip.
_MIN_THIN_CLASS_SHARE = 0.02
#: A shorter line is a speck. Beside more thin greys than this, it is one of their blends.
_MIN_LINE_PIXELS = 9
_MAX_THIN_GREYS = 3
#: Among more classes than this, some of the thin ids are real ones, such as poles in a street.
_MAX_CLASSES_AROUND_RIMS = 4
#: A doubtful value has to recur in this many files to be a class.
_MIN_FILES = 2
#: A third grey ends a set's being binary, so it has to be in most files.
_MIN_THIRD_GREY_FILE_SHARE = 0.6

#: Noise fakes classes of less than one JPEG block, and seldom the same in many files.
_MIN_NOISY_CLASS_PIXELS = 64
_MIN_NOISY_CLASS_FILE_SHARE = 1 / 3
#: Bounds the cost of matching values to classes, in a set of photos.
_MAX_MATCHED_CLASSES = 512
#: How far JPEG moves a round channel level. Clipping adds to that at 0 and 255.
_END_DRIFT = 4
_MIDDLE_DRIFT = 2
#: The round channel level that each level near one stands for.
_ROUND_LEVELS = {
    level + drift: level
    for levels, reach in (((0, 255), _END_DRIFT), ((64, 128, 192), _MIDDLE_DRIFT))
    for level in levels
    for drift in range(-reach, reach + 1)
}

#: A mask with more values than this, and regions of only black and white, is noisy.
_MAX_EXACT_SHADES = 24

#: If the next id lies this near to 255, then 255 is just the last id.
_MIN_IGNORE_GAP = 4

#: An image seldom shows this many classes. Fewer will do in a deep file whose counts vary.
_MANY_OBJECTS = 48
_MANY_OBJECTS_IN_DEEP_FILES = 24
#: Instances are numbered 1 to n in nearly every file, with several n, and some n large.
_MIN_NUMBERED_SHARE = 0.9
_MIN_DIFFERENT_COUNTS = 3
_MIN_LARGEST_COUNT = 8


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
    per_file = _classes_per_file(records, colour)
    values = tuple(sorted(set().union(*per_file)))
    nodata = _nodata(records, values)
    if colour and kind != "instances" and (mapped := _through_colour_map(base, values, kind)):
        return mapped
    if kind == "binary" or (kind is None and nodata in (None, 0) and _is_binary(per_file, colour)):
        return _binary_scheme(replace(base, kind="binary"), records, values)
    ignore = nodata if nodata is not None else _ignore_value(values, records, colour)
    return replace(
        base,
        kind=kind or _multi_class_kind(non_blank, words, ignore, colour),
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
    return dark or gap(one, other, True) > _SAME_COLOUR


def _classes_per_file(records: Sequence[Record], colour: bool) -> set[frozenset[Value]]:
    """Return the combinations of classes that files hold. Clean files are believed first."""
    exact: set[frozenset[Value]] = set()
    noisy, with_thin_values = [], []
    for record in records:
        tally = record.tally
        classes = in_terms_of(tally.classes, record, colour)
        if tally.noise and (whole := blurred_ids(tally)):
            exact.add(frozenset(whole))
        # Resizing keeps flat regions exact, and ids lie too close together to allow any slack.
        elif record.is_compressed or (tally.noise and (colour or not is_id_like(classes))):
            noisy.append(record)
        else:
            exact.add(frozenset(classes))
            if tally.noise is None and len(classes) < tally.distinct:
                with_thin_values.append(record)
    known = set().union(*exact)
    thin = _thin_classes(with_thin_values, known, len(records), colour)
    known |= thin - _blurred_rims(with_thin_values, known)
    if known <= {0} and not noisy and not colour:  # landmarks, which never fill a region
        known.update(v for record in with_thin_values for v in record.tally.values if v == int(v))
    for record in with_thin_values:
        exact.add(frozenset(known.intersection(in_terms_of(record.tally.values, record, colour))))
    return exact | _noisy_classes_per_file(noisy, known, colour)


def _blurred_rims(records: Sequence[Record], solid: set[Value]) -> set[Value]:
    """Return the ids that fill a region nowhere, if they form broken rims in most masks."""
    broken = [record.rims.ids for record in records if record.rims and record.rims.broken]
    ids: set[Value] = {id_ for own in broken for id_ in own if id_ not in solid}
    rims = 2 * len(broken) > len(records) and len(ids) > 1
    return ids if rims and len(solid) <= _MAX_CLASSES_AROUND_RIMS else set()


class _ThinValue(NamedTuple):
    """A value of a clean mask that fills a region nowhere in its set."""

    value: Value
    pixels: int
    #: Its pixels form lines or clumps.
    linked: bool


class _SolidClasses:
    """The values that fill a region somewhere in a set, and the thin values that fit among them."""

    def __init__(self, values: set[Value], colour: bool) -> None:
        self.values, self.colour = values, colour
        self.are_ids = not colour and is_id_like(tuple(sorted(values | {0})))
        self.top_id = max((value for value in values if value not in WHITES), default=0)
        # With nothing else solid, white is the unlabelled ground that scribbles are drawn on.
        self.foregrounds = 0 if values == {255} else len(values - {0})
        self.are_packed_ids = colour and self.foregrounds > 1 and all(map(_is_dark, values))

    def expects(self, thin: _ThinValue) -> bool:
        """Whether a thin value is the background, the ignore value or a further id."""
        if thin.value == 0 or (self.are_ids and thin.value == 255):
            return True
        if self.are_packed_ids:
            return _is_dark(thin.value)
        return self._continues_ids(thin.value) or (thin.linked and self._is_near_ids(thin.value))

    def _continues_ids(self, value: Value) -> bool:
        # High ids, such as those of instances, come in no sequence.
        in_sequence = value <= self.top_id + 1 or self.top_id >= SMALL_ID_LIMIT
        return self.are_ids and self.foregrounds > 1 and in_sequence

    def _is_near_ids(self, value: Value) -> bool:
        may_be_ids = self.are_ids or (not self.colour and not self.foregrounds)
        return may_be_ids and value <= _ID_RANGE_FACTOR * self.top_id + _ID_RANGE_SLACK

    def are_far_from(self, value: Value) -> bool:
        return all(gap(value, other, self.colour) > TOLERANCE for other in self.values)


def _is_dark(colour: Value) -> bool:
    """Whether a colour is too near black to be seen, as an id in one channel is."""
    return gap(colour, 0, True) < SMALL_ID_LIMIT


def _thin_classes(
    records: Sequence[Record], solid_values: set[Value], files: int, colour: bool
) -> set[Value]:
    """Return the classes that are too thin to have interior pixels, such as cracks or vessels."""
    solid = _SolidClasses(solid_values, colour)
    classes: set[Value] = set()
    files_with_line: Counter[Value] = Counter()
    for record in records:
        thin_values = _thin_values(record, solid_values, colour)
        for thin in thin_values:
            if solid.expects(thin) or _is_class_by_itself(thin, record, colour):
                classes.add(thin.value)
            elif _is_line(thin, len(thin_values), colour):
                files_with_line[thin.value] += solid.are_far_from(thin.value)
    enough: float = _MIN_FILES
    if solid.foregrounds <= 1 and not colour:
        enough = max(enough, _MIN_THIRD_GREY_FILE_SHARE * files)
    return classes | {value for value, seen in files_with_line.items() if seen >= enough}


def _thin_values(record: Record, solid: set[Value], colour: bool) -> list[_ThinValue]:
    """Return a mask's whole values that are not in `solid`."""
    tally = record.tally
    linked = set(in_terms_of(tally.linked, record, colour))
    pairs = zip(in_terms_of(tally.values, record, colour), tally.counts, strict=True)
    return [
        _ThinValue(value, pixels, value in linked)
        for value, pixels in pairs
        if value not in solid and isinstance(value, int)
    ]


def _is_class_by_itself(thin: _ThinValue, record: Record, colour: bool) -> bool:
    """Whether one mask shows it to be a class: by its extent, or as one of 0, 1 and 255."""
    if not thin.linked:
        return False
    extensive = thin.pixels > _MIN_THIN_CLASS_SHARE * record.tally.pixels
    return extensive or (not colour and {0, 1, 255}.issuperset(record.tally.values))


def _is_line(thin: _ThinValue, thin_values: int, colour: bool) -> bool:
    long = thin.linked and thin.pixels >= _MIN_LINE_PIXELS
    return long and (colour or thin_values <= _MAX_THIN_GREYS)


def _noisy_classes_per_file(
    records: Sequence[Record], exact: set[Value], colour: bool
) -> set[frozenset[Value]]:
    """Return the combinations of classes that noisy files hold, with one value for each class.

    Noise shifts a class a little in each file, and fakes small ones.
    """
    pixels: Counter[Value] = Counter()
    files: Counter[tuple[Value, ...]] = Counter()
    for record in records:
        classes = in_terms_of(record.tally.classes, record, colour)
        files[classes] += 1
        for stored in record.tally.classes:
            for value in in_terms_of((stored,), record, colour):
                pixels[value] += record.tally.count((stored,))
    # Two wide flat regions of one file are two classes, however close their greys.
    kept_apart = {pair for classes in files if not colour for pair in pairwise(classes)}
    compressed = any(record.is_compressed for record in records)
    class_of = _match_to_classes(pixels, exact, kept_apart, colour, compressed)
    believed = exact | set(_range_ends(colour)) | _well_attested(class_of, pixels, files)
    return {frozenset(believed.intersection(map(class_of.get, classes))) for classes in files}


def _range_ends(colour: bool) -> tuple[Value, Value]:
    return 0, 0xFFFFFF if colour else 255


def _match_to_classes(
    pixels: Counter[Value],
    exact: set[Value],
    kept_apart: set[tuple[Value, Value]],
    colour: bool,
    compressed: bool,
) -> dict[Value, Value]:
    """Return the class that each noisy value stands for. The commonest values choose first."""
    if not colour and max(pixels, default=0) < SMALL_ID_LIMIT:
        return {value: value for value in pixels}
    classes, ends = sorted(exact), _range_ends(colour)
    class_of: dict[Value, Value] = {}
    for value in sorted(pixels, key=lambda value: (-pixels[value], value)):
        match = min([*classes, *ends], key=lambda known: gap(value, known, colour))
        reach = CLASS_DRIFT if match in classes else _SAME_COLOUR
        if kept_apart & {(value, match), (match, value)} or gap(value, match, colour) > reach:
            match = _round_colour(value) if colour and compressed else value
        class_of[value] = match
        if match not in classes and len(classes) < _MAX_MATCHED_CLASSES:
            classes.append(match)
    return class_of


def _well_attested(
    class_of: dict[Value, Value], pixels: Counter[Value], files: Counter[tuple[Value, ...]]
) -> set[Value]:
    """Return the classes that have too many pixels, or are in too many files, to be noise."""
    class_pixels: Counter[Value] = Counter()
    for value, number in pixels.items():
        class_pixels[class_of[value]] += number
    class_files: Counter[Value] = Counter()
    for values, number in files.items():
        class_files.update({class_of[value]: number for value in values})
    enough_files = max(_MIN_FILES, _MIN_NOISY_CLASS_FILE_SHARE * files.total())
    return {
        value
        for value, number in class_files.items()
        if class_pixels[value] >= _MIN_NOISY_CLASS_PIXELS or number >= enough_files
    }


def _round_colour(colour: Value) -> int:
    """Return the round colour that was probably picked: JPEG turns #ff0000 into #fe0000."""
    return int.from_bytes(bytes(_ROUND_LEVELS.get(c, c) for c in int(colour).to_bytes(3)))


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


def _multi_class_kind(
    records: Sequence[Record], words: frozenset[str], ignore: Value | None, colour: bool
) -> Kind:
    if words & _INSTANCE_WORDS or _holds_instances(records, ignore):
        return "instances"
    return "colours" if colour else "classes"


def _holds_instances(records: Sequence[Record], ignore: Value | None) -> bool:
    """Whether the masks hold too many values for classes, or number their objects afresh."""
    objects = [_objects(record, ignore) for record in records if not record.is_compressed]
    if not objects:
        return False
    counts = [count for count, _ in objects]
    varied = 2 * max(Counter(counts).values()) <= len(counts)
    deep = any(record.header.bits > 8 for record in records)
    many = _MANY_OBJECTS_IN_DEEP_FILES if deep and varied else _MANY_OBJECTS
    return median(counts) >= many or (varied and _are_numbered_afresh(objects))


def _objects(record: Record, ignore: Value | None) -> tuple[int, Value]:
    """Return how many values a mask has besides 0 and `ignore`, and the highest of them."""
    tally = record.tally
    if tally.noise or any(isinstance(value, float) for value in tally.values):
        # Rims are no objects. Nor are a colour mask's flat spots, which noise multiplies.
        solid = set(tally.classes) - {0, ignore} if record.layout != "colour" else set()
        return len(solid), max(solid, default=0)
    count = tally.distinct - (tally.low == 0) - (ignore in tally.values)
    return count, tally.values[-2] if tally.high == ignore and count else tally.high


def _are_numbered_afresh(objects: list[tuple[int, Value]]) -> bool:
    """Whether the values run from 1 to n, with another n in each file."""
    counts = {count for count, _ in objects}
    numbered = sum(count == highest for count, highest in objects)
    return (
        numbered >= _MIN_NUMBERED_SHARE * len(objects)
        and len(counts) >= _MIN_DIFFERENT_COUNTS
        and max(counts) >= _MIN_LARGEST_COUNT
    )


def _background(records: Sequence[Record], colour: bool) -> Value:
    """Return 0, or in a colour set without black, the colour that is commonest in most files."""
    if not colour:
        return 0
    votes = Counter(in_terms_of((r.tally.commonest,), r, colour)[0] for r in records)
    black = any(0 in in_terms_of(r.tally.values, r, colour) for r in records)
    return 0 if black else max(sorted(votes), key=votes.__getitem__, default=0)
