"""New ids for a whole set: from `--map`, `--to-ids` or a profile."""

from collections.abc import Iterable, Sequence
from itertools import combinations, pairwise

from msgspec.structs import replace

from masklint.config.classes import ValueMap
from masklint.config.profiles import Profile
from masklint.errors import MasklintError, RefusedError
from masklint.formats.raster import Value
from masklint.measure.distances import ROUNDING_SLIP, TOLERANCE
from masklint.measure.mask import Record
from masklint.model.scheme import ENCODINGS, Scheme, gap, is_id_like
from masklint.schemes.palettes import voc_ids

#: Stretching up to 32 classes over 0 to 255 leaves no level below this.
_LOWEST_STRETCHED_LEVEL = 8


def spell_map(mapping: ValueMap, colour: bool) -> str:
    """The text that `parse_map` reads."""
    pairs = sorted({round(old): new for old, new in mapping.items()}.items())
    return ",".join(f"#{old:06x}:{new}" if colour else f"{old}:{new}" for old, new in pairs)


def from_map(given: ValueMap, scheme: Scheme, noisy: bool) -> ValueMap | None:
    """`given`, completed for the set. None if it is not about this set, or was applied already.

    In a `noisy` set a class may have drifted a little from the value that the user knows.
    """
    slack = TOLERANCE if noisy and (scheme.colour or not is_id_like(scheme.values)) else 0
    whole = {value: _whole(value) for value in scheme.legal}
    nearest = {v: min(given, key=lambda key: gap(v, key, scheme.colour)) for v in whole}
    found = {v: key for v, key in nearest.items() if gap(whole[v], key, scheme.colour) <= slack}
    mapping = {value: given[found[value]] if value in found else whole[value] for value in nearest}
    unlisted, unused = sorted(scheme.legal - set(found)), set(given) - set(found.values())
    applied = bool(unlisted) and scheme.legal <= set(given.values()) and not scheme.colour
    if applied or all(key == given[key] == 0 for key in found.values()):
        return None
    clashes = [
        v
        for v in unlisted
        if scheme.colour or whole[v] in given.values() or (unused and v not in (0, scheme.ignore))
    ]
    if clashes:
        raise MasklintError(
            f"--map does not say what becomes of {scheme.examples(clashes)}. List every class."
        )
    return mapping if any(old != new for old, new in mapping.items()) else None


def scheme_for_map(scheme: Scheme, given: ValueMap | None) -> Scheme:
    """Return the scheme as classes, if the map moves more than a binary set's foreground."""
    if not given or scheme.is_graded:
        return scheme
    odd = [value for value in scheme.outvoted if value in given]
    moves_background = scheme.kind == "binary" and given.get(0, 0) != 0
    if not odd and not (moves_background and scheme.foreground in given):
        return scheme
    return replace(
        scheme,
        kind="colours" if scheme.colour else "classes",
        values=tuple(sorted({*scheme.values, *odd})),
        outvoted={old: usual for old, usual in scheme.outvoted.items() if old not in odd},
    )


def consecutive(scheme: Scheme) -> ValueMap:
    """Ids from 0: the background, then the declared classes in their order, then any others."""
    ranks = dict(scheme.table_ids)
    others = sorted(set(scheme.values) - set(ranks))
    ranks |= {value: rank for rank, value in enumerate(others, max(ranks.values(), default=-1) + 1)}
    first = ranks.get(scheme.background, -1)
    ids = {value: 0 if rank == first else rank + (rank < first) for value, rank in ranks.items()}
    if scheme.ignore is not None:
        ignore = 255 if scheme.colour or _is_greyed_void(scheme) else round(scheme.ignore)
        if ignore in ids.values():
            ids = {value: id_ + (id_ >= ignore) for value, id_ in ids.items()}
        ids[scheme.ignore] = ignore
    return {value: ids[value] for value in scheme.legal}


def _is_greyed_void(scheme: Scheme) -> bool:
    return bool(voc_ids(sorted(scheme.legal), colour=False))


def for_profile(profile: Profile, scheme: Scheme) -> ValueMap | None:
    """Raises RefusedError if the framework has too few ids for the set's classes."""
    values = scheme.values
    if profile.ids or not values:
        return None
    if not profile.holds(len(values)):
        raise RefusedError(
            f"its {len(values)} classes do not fit below {profile.title}'s ignore value. "
            "Merge some with --map"
        )
    spread = scheme.colour or not is_id_like(values) or profile.ignore in values
    out_of_range = values[0] < 0 or (profile.deep and values[-1] > 255)
    lacks_zero = profile.no_zero and values[0] > 0 and scheme.ignore != 0
    mapping = {value: _whole(value) for value in values}
    if spread or out_of_range or lacks_zero or profile.gaps:
        mapping = consecutive(replace(scheme, ignore=None))
    if scheme.ignore is not None:
        after_last = max(mapping.values()) + 1
        ignore = round(profile.ignore_for(after_last, 255 if scheme.colour else scheme.ignore))
        # An ignore value of 0 has to make way for the first class.
        mapping[scheme.ignore] = max(255, after_last) if ignore in mapping.values() else ignore
    return mapping


def _whole(value: Value) -> int:
    if isinstance(value, float):
        raise RefusedError(f"its value {value:g} is a fraction, and so no class id")
    return value


def refuse_unsettled_values(scheme: Scheme, records: Sequence[Record]) -> None:
    """Raises RefusedError unless each inferred value means one class in every file."""
    if conflict := scheme.stretch_conflict or scheme.table_conflict:
        raise RefusedError(f"the meanings of its values differ from file to file: {conflict}")
    unlisted = [value for value in scheme.values if value and value not in scheme.table_ids]
    if unlisted and any(scheme.table_ids):  # it would get an id that has another class's name
        raise RefusedError(f"its class table does not list {scheme.examples(unlisted)}. Add it")
    levels = [] if scheme.colour else sorted({_whole(value) for value in scheme.legal} - {0})
    if scheme.values_declared or not levels or levels[0] < _LOWEST_STRETCHED_LEVEL:
        return
    files = {frozenset(r.tally.classes) for r in records if r.tally.high and not r.header.palette}
    held = set().union(*files)
    for pair in _interchangeable(levels, files):
        if held.issuperset(pair) and not any(classes.issuperset(pair) for classes in files):
            raise RefusedError(
                f"its levels differ from file to file ({pair[0]} in some, {pair[1]} in others), as "
                "when each is stretched to be seen. If each is a class, list them in --classes"
            )


def _interchangeable(levels: list[int], files: set[frozenset[Value]]) -> Iterable[tuple[int, int]]:
    """Return the pairs of levels that may be one class, unless some file holds both."""
    if levels[-1] in ENCODINGS and all(levels[-1] in classes for classes in files):
        return combinations(levels, 2)  # every file is stretched to the top
    close = [(low, high) for low, high in pairwise(levels) if high - low <= ROUNDING_SLIP]
    return close if 2 * len(close) < len(levels) else []
