"""Values that a few files use in place of the set's own: 254 for 255, or 128 for 127."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import combinations

from msgspec.structs import replace

from masklint.formats.raster import Value
from masklint.measure.distances import ENCODINGS, ROUNDING_SLIP, SMALLEST_BRIGHT_LEVEL
from masklint.measure.mask import Record
from masklint.model.scheme import gap

#: One file is outvoted by this many others. More are, up to this share of a large set.
_MIN_VOTES = 3
_MAX_ODD_SHARE = 0.05
#: More levels than this are ids, among which neighbours are no surprise.
_MAX_LEVELS = 32


def find_outvoted(records: Sequence[Record], colour: bool) -> dict[Value, Value]:
    """Return each outvoted value, with the value that the rest of the set has in its place."""
    files = Counter(r.tally.classes for r in records if _has_a_vote(r, colour))
    foregrounds = {} if colour else _odd_foregrounds(files)
    return foregrounds or _slipped_levels(files, [r for r in records if _is_clean(r)], colour)


def as_the_set_has_it(record: Record, outvoted: Mapping[Value, Value]) -> Record:
    """Return the record that the mask would have with the set's own values."""
    tally = record.tally
    if outvoted.keys().isdisjoint(tally.classes):
        return record
    values, classes = (
        tuple(outvoted.get(value, value) for value in own) for own in (tally.values, tally.classes)
    )
    return replace(record, tally=replace(tally, values=values, classes=classes))


def _has_a_vote(record: Record, colour: bool) -> bool:
    """Noise moves a level by itself, and a palette's or a 1-bit file's values are no levels."""
    header = record.header
    exact = record.tally.noise is None and not header.lossy
    return (
        exact and not header.palette and header.bits > 1 and colour == (record.layout == "colour")
    )


def _is_clean(record: Record) -> bool:
    return record.tally.distinct == len(record.tally.classes)


def _odd_foregrounds(files: Counter[tuple[Value, ...]]) -> dict[Value, Value]:
    """In a set that is otherwise binary, a file's lone other value is no class."""
    votes: Counter[Value] = Counter()
    for classes, number in files.items():
        marked = set(classes) - {0}
        if len(marked) > 1:
            return {}
        votes.update(dict.fromkeys(marked, number))
    usual = max(ENCODINGS, key=votes.__getitem__)
    odd = [value for value in votes if value not in ENCODINGS]
    # Beside 0/1 masks, a small id is a rare class.
    if usual == 1 and any(value < SMALLEST_BRIGHT_LEVEL for value in odd):
        return {}
    outnumbered = _is_outnumbered(sum(votes[value] for value in odd), votes[usual])
    return dict.fromkeys(odd, usual) if outnumbered and min(odd, default=0) > 0 else {}


def _is_outnumbered(odd: int, usual: int) -> bool:
    return usual >= _MIN_VOTES and odd <= max(1, _MAX_ODD_SHARE * (odd + usual))


def _slipped_levels(
    files: Counter[tuple[Value, ...]], clean: Sequence[Record], colour: bool
) -> dict[Value, Value]:
    """Among levels that are spread out to be seen, two that all but agree are one."""
    votes: Counter[Value] = Counter()
    for classes, number in files.items():
        votes.update(dict.fromkeys(classes, number))
    levels = sorted(set(votes) - {0})
    pairs = combinations(levels, 2) if len(levels) <= _MAX_LEVELS else ()
    twins = [pair for pair in pairs if gap(*pair, colour) <= ROUNDING_SLIP]
    paired = {value for pair in twins for value in pair}
    # Ids come in rows of neighbours, as 253, 254 and 255 do, or lie near black.
    if len(paired) < 2 * len(twins) or any(
        gap(v, 0, colour) < SMALLEST_BRIGHT_LEVEL for v in paired
    ):
        return {}
    # No eye tells two such colours apart. Greys that share a file may be ids.
    if not colour and any(set(pair) <= set(classes) for pair in twins for classes in files):
        return {}
    in_clean_files = {v: sum(record.tally.count((v,)) for record in clean) for v in paired}
    outvoted = {}
    for pair in twins:
        odd, usual = sorted(pair, key=lambda v: (votes[v], in_clean_files[v], -v))
        # With no other level beside them, they may as well be two classes.
        if colour or len(levels) > len(pair) or votes[usual] >= 2 * votes[odd]:
            outvoted[odd] = usual
    return outvoted
