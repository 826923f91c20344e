"""Whether a binary set's one value is a class id, which must not become 1."""

import os
from collections.abc import Iterator

from masklint.config.classes import read_table
from masklint.discovery.vocabulary import is_random, role_of, words
from masklint.engine.run import Audit, Run
from masklint.formats.raster import Value
from masklint.measure.distances import TOLERANCE
from masklint.measure.mask import Record
from masklint.model.scheme import ENCODINGS, Scheme, gap
from masklint.rules import MaskSet
from masklint.sampling import spread
from masklint.schemes.inferred import infer_scheme
from masklint.storage.local import is_raster_name
from masklint.storage.paths import ancestors, join, name_of, overlap, parent

#: Class folders are the masks' own, or one or two above: `cut/gt`, `cut/masks/train`.
_MAX_LEVELS = 3
#: How many folders beyond the run are looked into, and how many files in each.
_MAX_SISTERS, _FILES_PER_SISTER = 16, 3


def other_classes(masks: MaskSet, audit: Audit, run: Run) -> str | None:
    """Return what shows that the set's foreground is one class of several, if anything does."""
    scheme = masks.scheme
    if scheme.table:
        listed = read_table(scheme.table, run.storage.open).ids
        if len(listed) > 2 or (scheme.values_declared and scheme.foreground != 1):
            return f"{masks.show(scheme.table)} lists the classes"
    own = _foreground(scheme, [sample.record for sample in masks.samples])
    for other in audit.sets:
        if other is not masks and _are_sisters(masks.layout.folder, other.layout.folder):
            records = [sample.record for sample in other.samples]
            if _tells_of_ids(own, other.scheme, records):
                return f"{other.name} has other values"
    return _sisters_beyond(masks, own, audit, run)


def _sisters_beyond(masks: MaskSet, own: tuple[Value, bool], audit: Audit, run: Run) -> str | None:
    """Folders that the run does not cover may be other datasets, so it takes most of them."""
    measured = {other.layout.folder for other in audit.sets}
    for siblings in _sister_folders(masks.layout.folder, run):
        telling = []
        for folder in (sample := spread(siblings, _MAX_SISTERS)):
            records = [] if folder in measured else _some_masks(folder, run)
            if records and _tells_of_ids(own, infer_scheme(records), records, lone_only=True):
                telling.append(folder)
        if telling and 2 * len(telling) >= len(sample):
            return f"{masks.show(telling[0])} has another value"
    return None


def _sister_folders(folder: str, run: Run) -> Iterator[list[str]]:
    """For each name in the path, the paths that have a sibling's name in its place."""
    for place in ancestors(folder)[:_MAX_LEVELS]:
        if place == run.settings.root or os.path.exists(join(place, ".git")):
            return
        if not _may_name_a_class(name_of(place)):
            continue
        try:
            names = sorted(run.storage.children(parent(place))[0])
        except OSError:
            return
        kin = (n for n in names if n != name_of(place) and role_of(words(n)) in (None, "mask"))
        yield [join(parent(place), name) + folder[len(place) :] for name in kin]


def _may_name_a_class(name: str) -> bool:
    """`cut`, `03_cut` and `class_3` may. `project3` is one of a series of unrelated folders."""
    found = words(name)
    numbered = bool(found) and (found[-1].isdigit() or is_random(found[-1]))
    return not numbered or "class" in found or role_of(found) == "mask"


def _some_masks(folder: str, run: Run) -> list[Record]:
    try:
        names = sorted(filter(is_raster_name, run.storage.children(folder)[1]))
    except OSError:
        return []
    paths = [join(folder, name) for name in spread(names, _FILES_PER_SISTER)]
    records = run.measurer.masks(paths)
    return [records[path] for path in paths if path in records and records[path].look == "mask"]


def _are_sisters(one: str, other: str) -> bool:
    if overlap(one, other):
        return one == other
    ours, theirs = one.split("/"), other.split("/")
    if len(ours) != len(theirs):
        return False
    differing = [depth for depth, name in enumerate(ours) if name != theirs[depth]]
    return len(differing) == 1 and len(ours) - differing[0] <= _MAX_LEVELS


def _foreground(scheme: Scheme, records: list[Record]) -> tuple[Value, bool]:
    """Return what a binary set's foreground looks like, and whether that is a colour."""
    shown = next((r.palette_colours[1] for r in records if len(r.palette_colours) == 2), None)
    if shown is None or scheme.colour:
        return scheme.foreground, scheme.colour
    white = gap(shown, 0xFFFFFF, True) <= TOLERANCE
    return (255, False) if white else (shown, True)


def _tells_of_ids(
    own: tuple[Value, bool], other: Scheme, records: list[Record], lone_only: bool = False
) -> bool:
    value, colour = own
    blank = all(record.tally.high <= 0 for record in records)
    if blank or other.is_graded or other.kind == "instances":
        return False
    if other.kind != "binary":
        unusual = colour or value not in ENCODINGS
        return colour == other.colour and (unusual or (value in other.values[2:] and not lone_only))
    theirs, their_colour = _foreground(other, records)
    if colour and their_colour:
        return gap(value, theirs, True) > TOLERANCE
    return (
        not colour and not their_colour and value != theirs and not {value, theirs} <= {*ENCODINGS}
    )
