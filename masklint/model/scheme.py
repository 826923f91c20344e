"""What a set's pixels mean, and how one mask departs from that."""

from collections.abc import Collection, Sequence
from functools import cached_property
from itertools import groupby, pairwise
from typing import Literal

from msgspec import Struct

from masklint.config.settings import Kind
from masklint.formats.raster import Value
from masklint.measure.channels import GREY
from masklint.measure.distances import (
    CLASS_DRIFT,
    MAX_UNIT_VALUE,
    SMALL_ID_LIMIT,
    SMALLEST_BRIGHT_LEVEL,
    full_scale,
)
from masklint.measure.distances import ENCODINGS as ENCODINGS
from masklint.measure.mask import Record
from masklint.measure.tally import Tally
from masklint.wording import count, some

_DEEP_LEVELS_PER_GREY = 65535 // 255
#: White in 8 and 16 bits. Among ids, it means ignore.
WHITES = (255, 65535)
#: Greys that are meant to be told apart by eye differ by at least this.
_MIN_VISIBLE_STEP = 8
#: A thin foreground of 1 is believed beside the background and one stray value.
_MAX_VALUES_WITH_THIN_ONES = 3
#: Legal values are taken for blends only if most edges pass through several of them.
_MIN_SMEARED_EDGE_SHARE = 0.6
_MIN_SMEARED_VALUES = 5


#: continuous: photos, scans or depth, which are no masks. It can be inferred, but not declared.
SchemeKind = Kind | Literal["continuous"]


class Consent(Struct, frozen=True):
    """What the user has said of the values. Without it, only a proven cause may remove one."""

    #: `--kind binary` was given for this run: all that is not background is one foreground.
    binary: bool = False
    #: The user listed the classes, so any other value is noise.
    classes: tuple[Value, ...] = ()


class Scheme(Struct, frozen=True, kw_only=True, dict=True):
    kind: SchemeKind
    #: The legal values in ascending order, without the ignore value.
    values: tuple[Value, ...] = ()
    ignore: Value | None = None
    #: The values are colours, packed as 0xRRGGBB.
    colour: bool = False
    background: Value = 0
    kind_declared: bool = False
    values_declared: bool = False
    #: Most files keep the label in their alpha channel.
    alpha_held: bool = False
    #: How palettes disagree on what an id looks like, if they do.
    palette_conflict: str = ""
    #: Most files hold several planes of labels.
    layered: bool = False
    #: The colour map that its colours lie on, if any.
    colour_map: str = ""
    #: How the files' levels disagree, if each was stretched by itself.
    stretch_conflict: str = ""
    #: Some files of a binary set store foreground as 1, so the 255 of others may mean ignore.
    has_ones: bool = False
    #: Values that a few files hold in place of one of the set's, each with that one.
    outvoted: dict[Value, Value] = {}
    consent: Consent = Consent()
    #: Declared grey levels that fill a region in no mask.
    thin_classes: tuple[Value, ...] = ()
    names: dict[Value, str] = {}
    #: The position of each value among the declared classes.
    table_ids: dict[Value, int] = {}
    #: The class table that was consulted, and why it was set aside, if it was.
    table: str = ""
    table_misfit: str = ""
    #: How the set's class tables disagree, if they do. None is then consulted.
    table_conflict: str = ""

    @property
    def foreground(self) -> Value:
        """How most files of a binary set store foreground."""
        return self.values[-1]

    @cached_property
    def legal(self) -> frozenset[Value]:
        return frozenset(self.values if self.ignore is None else (*self.values, self.ignore))

    @property
    def is_graded(self) -> bool:
        """Whether any value may occur, so that none is a class."""
        return self.kind in ("soft", "continuous")

    @property
    def is_mapped_binary(self) -> bool:
        """Whether it is a binary set in the first and last colour of a colour map."""
        return bool(self.colour_map) and len(self.values) == 2

    @property
    def outvoting_map(self) -> str:
        """The `--map` that gives each outvoted value the set's own."""
        moves = {value: value for value in self.legal} | self.outvoted
        return ",".join(f"{old}:{new}" for old, new in sorted(moves.items()))

    @property
    def may_be_soft(self) -> bool:
        """`--kind binary` is how users ask for soft masks to be thresholded."""
        return self.kind == "soft" or (self.kind == "binary" and self.kind_declared)

    def code(self, value: Value) -> Value | str:
        """Return a value as users write it."""
        return f"#{int(value):06x}" if self.colour else value

    def label(self, value: Value) -> str:
        code = f"{value:.4g}" if isinstance(value, float) else str(self.code(value))
        return f"{code} ({self.names[value]})" if self.names.get(value) else code

    def pixels_with(self, pixels: int, values: Sequence[Value]) -> str:
        """Return such as "179 pixels have the value 7"."""
        noun = ("colour" if self.colour else "value") + "s" * (len(values) > 1)
        verb = "has" if pixels == 1 else "have"
        return f"{count(pixels, 'pixel')} {verb} the {noun} {self.examples(values)}"

    def examples(self, values: Sequence[Value]) -> str:
        return some(values, 3, self.label)

    def describe(self) -> str:
        if self.kind == "binary":
            return "binary " + "/".join(str(self.code(value)) for value in self.values)
        text: str = self.kind
        if self.kind == "continuous":
            return "continuous values, not labels"
        if self.kind in ("classes", "colours") and self.values:
            codes = [self.code(value) for value in self.values]
            text += f" {some(codes, 3) if self.colour else some(_ranges(self.values), 6)}"
        return text if self.ignore is None else f"{text}, ignore {self.code(self.ignore)}"


def _ranges(values: tuple[Value, ...]) -> list[str]:
    """Return 0, 1, 2, 3, 7 as "0-3" and "7"."""
    groups = [
        [value for _, value in group]
        for _, group in groupby(enumerate(values), lambda pair: pair[1] - pair[0])
    ]
    return [f"{g[0]}-{g[-1]}" if len(g) > 3 else ", ".join(f"{v:.7g}" for v in g) for g in groups]


def in_terms_of(values: tuple[Value, ...], record: Record, colour: bool) -> tuple[Value, ...]:
    """Return a file's values in its set's terms: among colours, a grey or an id is a colour."""
    if colour and record.palette_colours:
        palette = dict(zip(record.tally.values, record.palette_colours, strict=True))
        return tuple(palette[value] for value in values if value in palette)
    if colour and record.layout != "colour":
        step = _DEEP_LEVELS_PER_GREY if record.tally.high > 255 else 1
        return tuple(min(max(int(value) // step, 0), 255) * GREY for value in values)
    return values


def is_lone_id(value: Value) -> bool:
    """Whether a mask's one value besides 0 is more likely an id or a weight than a foreground."""
    usual = value in (0, *ENCODINGS)
    return not usual and (isinstance(value, float) or not SMALLEST_BRIGHT_LEVEL <= value <= 255)


def own_foreground(record: Record, scheme: Scheme) -> Value:
    """Return the value that means foreground in one file of a binary set, never a noisy maximum."""
    tally, usual = record.tally, scheme.foreground
    if record.layout == "colour":
        colours = [value for value in tally.classes if value]
        return usual if scheme.colour or len(colours) != 1 else colours[0]
    if tally.high <= 0:
        return 255 if scheme.colour else usual
    if tally.high <= MAX_UNIT_VALUE or record.header.bits == 1:
        return 1
    return _grey_foreground(record, scheme)


def _grey_foreground(record: Record, scheme: Scheme) -> Value:
    """Return the foreground of a grey file that has values above 1."""
    tally, usual = record.tally, scheme.foreground
    if usual not in ENCODINGS and not scheme.colour and 255 not in tally.classes:
        return usual
    for white in reversed(WHITES):
        if white in tally.classes:
            return white
    if _stores_ones(tally, scheme):
        return 1
    return 65535 if usual == 65535 and record.header.bits > 8 else full_scale(tally.high, False)


def _stores_ones(tally: Tally, scheme: Scheme) -> bool:
    """Whether a file's foreground is 1, although it holds higher values too."""
    set_uses_ones, small_ids = scheme.foreground == 1, tally.high < SMALL_ID_LIMIT
    if tally.noise:
        return set_uses_ones and small_ids and 1 in tally.classes
    thin_ones = 1 in tally.linked and tally.distinct <= _MAX_VALUES_WITH_THIN_ONES
    declared_ids = scheme.kind_declared and (small_ids or 1 in tally.values)
    return 1 in tally.classes or (set_uses_ones and (thin_ones or declared_ids))


def is_smeared(record: Record, scheme: Scheme) -> bool:
    """Whether a class mask's edges pass through other values, legal ones included."""
    tally = record.tally
    if tally.noise is None:
        return False
    if not scheme.legal.issuperset(in_terms_of(tally.values, record, scheme.colour)):
        return True
    # Every value is a class somewhere, so it takes strong evidence to call them blends.
    thin_values = tally.distinct - len(tally.classes)
    return tally.noise.blend > _MIN_SMEARED_EDGE_SHARE and thin_values >= _MIN_SMEARED_VALUES


def _legal_in_file(record: Record, scheme: Scheme) -> Collection[Value] | None:
    """Return the values that are right in this mask, as it stores them. None if any value is."""
    if scheme.is_graded or scheme.kind == "instances" or record.layout == "bands":
        return None
    if scheme.kind == "binary":
        return 0, own_foreground(record, scheme)
    if record.layout == "colour" and not scheme.colour:
        return None
    tally, legal = record.tally, scheme.legal
    candidates = tally.values
    if is_smeared(record, scheme) and not record.is_compressed:
        candidates = tally.classes
    pairs = zip(candidates, in_terms_of(candidates, record, scheme.colour), strict=True)
    return {stored for stored, value in pairs if value in legal}


def stray_pixels(record: Record, scheme: Scheme) -> int:
    """Return how many pixels hold a value that is no class."""
    classes, tally = _legal_in_file(record, scheme), record.tally
    if classes is None:
        return 0
    # An exact mask may hold more ids than its tally lists. Those are no sign of noise.
    listed = tally.pixels if tally.noise or scheme.kind == "binary" else sum(tally.counts)
    return listed - tally.count(classes)


def stray_values(record: Record, scheme: Scheme) -> tuple[Value, ...]:
    """Return the values that are no class, in the set's terms and the commonest first."""
    classes, tally = _legal_in_file(record, scheme), record.tally
    by_count = sorted(zip(tally.counts, tally.values, strict=True), reverse=True)
    strays = tuple(value for _, value in by_count if classes is not None and value not in classes)
    return in_terms_of(strays, record, scheme.colour)


def gap(one: Value, other: Value, colour: bool) -> float:
    """Return how far apart two values are: for colours, in the channel that differs most."""
    if not colour:
        return abs(one - other)
    return max(abs((int(one) >> shift & 255) - (int(other) >> shift & 255)) for shift in (0, 8, 16))


def is_id_like(values: tuple[Value, ...]) -> bool:
    """Whether values are ids (0, 1, 2, 7), rather than spread out to be seen (0, 128, 255)."""
    ids = [value for value in values if value not in WHITES]
    close = any(after - before < _MIN_VISIBLE_STEP for before, after in pairwise(ids))
    return close or 0 < max(ids, default=0) < SMALL_ID_LIMIT


def unknown_regions(record: Record, scheme: Scheme) -> tuple[Value, ...]:
    """Return the values that fill a region of this mask, yet are no class of its set."""
    tally, legal = record.tally, scheme.legal
    drifted = record.is_compressed or (scheme.colour and tally.noise is not None)
    slack = CLASS_DRIFT if drifted else 0
    return tuple(
        value
        for value in in_terms_of(tally.classes, record, scheme.colour)
        if value not in legal and all(gap(value, known, scheme.colour) > slack for known in legal)
    )


def outvoted_values(record: Record, scheme: Scheme) -> list[Value]:
    """Return the values that this mask holds in place of its set's."""
    return [value for value in record.tally.classes if value in scheme.outvoted]


def foreground_pixels(record: Record, scheme: Scheme) -> int:
    """Return how many pixels are neither background nor ignored, noise aside."""
    tally = record.tally
    if scheme.kind == "binary" and tally.noise and record.layout != "colour":
        return tally.count_above(own_foreground(record, scheme) / 2)
    blank = {scheme.background} if scheme.ignore is None else {scheme.background, scheme.ignore}
    if scheme.colour and record.layout != "colour":
        pairs = zip(tally.values, in_terms_of(tally.values, record, True), strict=True)
        blank = {stored for stored, colour in pairs if colour in blank}
    return tally.pixels - tally.count(blank)
