"""New ids for a whole set: from `--map`, `--to-ids` or a profile."""

from msgspec.structs import replace

from masklint.config.classes import parse_value
from masklint.config.profiles import Profile
from masklint.errors import MasklintError
from masklint.imaging.raster import Value
from masklint.imaging.scheme import Scheme, is_id_like
from masklint.wording import some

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
    return mapping


def from_map(given: Mapping, scheme: Scheme) -> Mapping | None:
    """`given`, completed for the set. None if it is not about this set, or was applied already."""
    unlisted = sorted(scheme.legal - set(given))
    if len(unlisted) == len(scheme.legal) or (unlisted and scheme.legal <= set(given.values())):
        return None
    if all(given.get(value, value) == value for value in scheme.legal):
        return None
    clashes = [value for value in unlisted if scheme.colour or value in given.values()]
    if clashes:
        raise MasklintError(
            f"--map does not say what becomes of {some([scheme.code(v) for v in clashes])}. "
            "List every class."
        )
    return {value: given.get(value, int(value)) for value in scheme.legal}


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
