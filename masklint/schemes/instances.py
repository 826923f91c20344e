"""Telling a set of instances from one of classes."""

from collections import Counter
from collections.abc import Sequence
from statistics import median

from masklint.config.settings import Kind
from masklint.formats.raster import Value
from masklint.measure.mask import Record

_INSTANCE_WORDS = {"instance", "instances", "inst", "object", "objects", "panoptic"}
#: An image seldom shows this many classes. Fewer will do in a deep file whose counts vary.
_MANY_OBJECTS = 48
_MANY_OBJECTS_IN_DEEP_FILES = 24
#: Instances are numbered 1 to n in nearly every file, with several n, and some n large.
_MIN_NUMBERED_SHARE = 0.9
_MIN_DIFFERENT_COUNTS = 3
_MIN_LARGEST_COUNT = 8


def multi_class_kind(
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
