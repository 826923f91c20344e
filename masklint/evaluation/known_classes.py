"""All that a set's masks say of their classes, for reading predictions by."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from masklint.formats.raster import Value
from masklint.measure.mask import Record
from masklint.model.scheme import Scheme, in_terms_of, is_id_like

#: The value in the masks that each predicted value stands for.
Meaning = Mapping[Value, Value]


@dataclass(frozen=True)
class KnownClasses:
    scheme: Scheme
    records: Sequence[Record]
    #: The present value of each that the masks had before a renumbering.
    earlier: Meaning

    @cached_property
    def palette(self) -> Meaning:
        """The id of each colour in the masks' palettes, if each id has one of its own."""
        entries = {
            entry
            for record in self.records
            for entry in zip(record.palette_colours, record.tally.values, strict=False)
        }
        one_to_one = len(entries) == len(dict(entries)) == len({id_ for _, id_ in entries})
        return dict(entries) if one_to_one and not self.scheme.colour else {}

    @cached_property
    def ends(self) -> tuple[Value, ...]:
        """The first and the last class, if the classes are levels that were spread to be seen."""
        scheme = self.scheme
        if scheme.colour_map:
            ranked = sorted(scheme.values, key=scheme.table_ids.__getitem__)
            return ranked[0], ranked[-1]
        spread = not scheme.colour and not is_id_like(scheme.values) and 255 in scheme.values
        return (scheme.values[0], 255) if spread else ()

    @cached_property
    def per_file(self) -> set[frozenset[Value]]:
        """The combinations of classes that masks hold."""
        scheme = self.scheme
        held = (in_terms_of(r.tally.values, r, scheme.colour) for r in self.records)
        return set(map(scheme.legal.intersection, held))


def all_reach(per_file: Collection[frozenset[Value]], ends: Collection[Value]) -> bool:
    """Whether every file that is not blank holds both ends."""
    return all(values.issuperset(ends) for values in per_file if len(values) > 1)


def may_be_stretched(
    per_file: Collection[frozenset[Value]], ends: Collection[Value], classes: int
) -> bool:
    """`plt.imsave` stretches each file to both ends, which does harm if one lacks a class."""
    incomplete = any(1 < len(values) < classes for values in per_file)
    return bool(ends) and incomplete and all_reach(per_file, ends)
