"""New ids for a whole set: from `--map`, `--to-ids` or a profile."""

from msgspec.structs import replace

from masklint.config.classes import parse_value
from masklint.config.profiles import Profile
from masklint.errors import MasklintError
from masklint.imaging.distances import TOLERANCE
from masklint.imaging.raster import Value
from masklint.imaging.scheme import Scheme, gap, is_id_like

Mapping = dict[Value, int]


def parse_map(text: str) -> Mapping:
    mapping: Mapping = {}
    for item in filter(str.strip, text.split(",")):
        old, colon, new = item.partition(":")
        target, is_colour = parse_value(new) if colon else (0, True)
        source = parse_value(old)[0]
        if (
            is_colour
            or not -(2**31) <= target < 2**31
            or mapping.setdefault(source, target) != target
        ):
            raise MasklintError(
                f"--map cannot use '{item}'. Give each old value one id: 0:0,128:1,#ff0000:2."
            )
    if not mapping:
        raise MasklintError("--map is empty. Write it as 0:0,128:1,255:2.")
    return mapping


def from_map(given: Mapping, scheme: Scheme, noisy: bool) -> Mapping | None:
    """`given`, completed for the set. None if it is not about this set, or was applied already.

    In a `noisy` set a class may have drifted a little from the value that the user knows.
    """
    slack = TOLERANCE if noisy and (scheme.colour or not is_id_like(scheme.values)) else 0
    nearest = {v: min(given, key=lambda key: gap(v, key, scheme.colour)) for v in scheme.legal}
    found = {v: key for v, key in nearest.items() if gap(v, key, scheme.colour) <= slack}
    mapping = {value: given[found[value]] if value in found else int(value) for value in nearest}
    unlisted, unused = sorted(scheme.legal - set(found)), set(given) - set(found.values())
    applied = bool(unlisted) and scheme.legal <= set(given.values()) and not scheme.colour
    if applied or all(key == given[key] == 0 for key in found.values()):
        return None
    clashes = [
        v
        for v in unlisted
        if scheme.colour or v in given.values() or (unused and v not in (0, scheme.ignore))
    ]
    if clashes:
        raise MasklintError(
            f"--map does not say what becomes of {scheme.examples(clashes)}. List every class."
        )
    return mapping if any(old != new for old, new in mapping.items()) else None


def consecutive(scheme: Scheme) -> Mapping:
    """Ids from 0: in the order of the declared classes, else background first."""
    if set(scheme.values) <= set(scheme.table_ids):
        mapping = {value: scheme.table_ids[value] for value in scheme.values}
    else:
        order = sorted(scheme.values, key=lambda value: (value != scheme.background, value))
        mapping = {value: position for position, value in enumerate(order)}
    if scheme.ignore is not None:
        mapping[scheme.ignore] = 255 if scheme.colour else int(scheme.ignore)
        if list(mapping.values()).count(mapping[scheme.ignore]) > 1:
            free = [id_ for id_ in range(len(mapping)) if id_ != mapping[scheme.ignore]]
            mapping |= dict(zip(sorted(scheme.values, key=mapping.__getitem__), free, strict=False))
    return mapping


def for_profile(profile: Profile, scheme: Scheme) -> Mapping | None:
    if profile.ids or not scheme.values:
        return None
    spread = scheme.colour or not is_id_like(scheme.values) or scheme.values[-1] == profile.ignore
    mapping = {value: int(value) for value in scheme.values}
    if spread or profile.gaps:
        mapping = consecutive(replace(scheme, ignore=None))
    if scheme.ignore is not None:
        present = 255 if scheme.colour else scheme.ignore
        mapping[scheme.ignore] = int(profile.ignore_for(len(scheme.values), present))
    return mapping
