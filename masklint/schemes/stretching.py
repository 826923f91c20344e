"""Levels that were stretched over 0 to 255 file by file, so that one level has several meanings."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import combinations

from masklint.formats.raster import Value
from masklint.measure.distances import ROUNDING_SLIP
from masklint.measure.mask import Record
from masklint.model.scheme import Scheme, in_terms_of
from masklint.schemes.palettes import END_LEVELS, colour_map_levels

#: With more steps than this, any level is near one of them.
_MAX_STEPS = 24


def stretch_conflict(records: Sequence[Record], scheme: Scheme) -> str:
    """Return how the files' levels disagree, if each file was stretched by itself."""
    on_map = colour_map_levels(scheme.values) if scheme.colour_map else None
    if scheme.colour and not on_map:
        return ""
    level_of: Mapping[Value, Value] = (
        dict(zip(scheme.values, on_map[1], strict=True)) if on_map else {v: v for v in scheme.legal}
    )
    slack = END_LEVELS if on_map else ROUNDING_SLIP / 2
    files = Counter(
        frozenset(level_of.keys() & in_terms_of(record.tally.values, record, scheme.colour))
        for record in records
    )
    by_steps: dict[int, frozenset[Value]] = {}
    for values in (values for values in files if len(values) > 1):
        steps = _steps([level_of[value] for value in values], slack)
        if not steps:
            return ""
        by_steps.setdefault(steps, values)
    for fewer, more in combinations(sorted(by_steps), 2):
        # Halves and thirds both fit a scale of sixths, which some file would then show.
        # A colour map stretches each file unless it is told not to, so there any two will do.
        if on_map or not any(steps % fewer == steps % more == 0 for steps in by_steps):
            one, other = (scheme.examples(sorted(by_steps[steps])) for steps in (fewer, more))
            return f"every mask ends at the same value, but some hold {one} and others {other}"
    return ""


def _steps(levels: Iterable[Value], slack: float) -> int:
    """Return the fewest even steps from 0 to 255 that hit every level, or 0 if none do."""
    levels = list(levels)
    if max(levels) < 255 - slack:
        return 0
    for steps in range(1, _MAX_STEPS + 1):
        if all(abs(level - round(level * steps / 255) * 255 / steps) <= slack for level in levels):
            return steps
    return 0
