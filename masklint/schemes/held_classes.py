"""Which classes each mask of a set holds: those that fill regions, thin ones, and noisy ones."""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from masklint.formats.raster import Value
from masklint.measure.distances import CLASS_DRIFT, SMALL_ID_LIMIT, TOLERANCE
from masklint.measure.look import blurred_ids
from masklint.measure.mask import Record
from masklint.model.scheme import (
    WHITES,
    gap,
    in_terms_of,
    is_id_like,
)

#: A flat colour that has moved further than this, in a palette or under noise, is another one.
SAME_COLOUR = TOLERANCE / 2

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


def classes_per_file(records: Sequence[Record], colour: bool) -> set[frozenset[Value]]:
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
        reach = CLASS_DRIFT if match in classes else SAME_COLOUR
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
