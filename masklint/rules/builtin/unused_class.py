from collections import defaultdict
from collections.abc import Iterator, Sequence

from masklint.formats.raster import Value
from masklint.measure.distances import CLASS_DRIFT
from masklint.model.scheme import gap, in_terms_of
from masklint.rules import MaskSet, Problem, Rule
from masklint.wording import count, some


class UnusedClass(Rule):
    """A declared class that no mask holds.

    ## What it finds
    Classes of `--classes` or of a class table that occur in none of the sets which use it. There
    is one finding per table.

    ## Why it matters
    The class cannot be learnt, and drags the mean IoU down. Often the export wrote several classes
    as one.

    ## How to fix it
    Check the export, or drop the class from the table.
    """

    name = "unused-class"
    headline = "some declared classes never occur"
    superseded_by = ("single-value", "class-table-mismatch")

    def check_dataset(self, sets: Sequence[MaskSet]) -> Iterator[tuple[MaskSet, Problem]]:
        by_table: dict[str, list[MaskSet]] = defaultdict(list)
        for masks in filter(_has_own_classes, sets):
            by_table[masks.scheme.table or masks.name].append(masks)
        for users in by_table.values():
            first, held = users[0], set().union(*map(_held, users))
            scheme = first.scheme
            if unused := [v for v in scheme.values if v not in held and v != scheme.background]:
                message = (
                    f"{count(len(unused), 'declared class', 'declared classes')} "
                    f"never occur{'s' * (len(unused) == 1)}: {some(unused, 5, scheme.label)}"
                )
                details = {"classes": [scheme.code(value) for value in unused]}
                yield first, Problem(first.layout.folder, message, details, gist=str(details))


def _has_own_classes(masks: MaskSet) -> bool:
    """A table above the listed folders also serves masks that the run has not seen."""
    scheme = masks.scheme
    listed = not scheme.table or masks.layout.class_tables or masks.declared.classes
    comparable = all(sample.record.layout != "bands" for sample in masks.samples)
    classes = scheme.values_declared and scheme.kind in ("classes", "colours")
    return bool(classes and listed and comparable and masks.samples)


def _held(masks: MaskSet) -> set[Value]:
    """Return the classes that the masks hold. Noise may have moved one a little."""
    scheme = masks.scheme
    held: set[Value] = set()
    drifted: set[Value] = set()
    for record in (sample.record for sample in masks.samples):
        tally = record.tally
        own = in_terms_of(
            tally.classes if record.is_compressed else tally.values, record, scheme.colour
        )
        (drifted if record.is_compressed else held).update(own)
    near = {
        v for v in scheme.values for own in drifted if gap(v, own, scheme.colour) <= CLASS_DRIFT
    }
    return held | near
