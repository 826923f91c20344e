"""The dataset as a commit will hold it, and the part of it that the change touches."""

from collections.abc import Iterator, Sequence

from masklint.config.settings import Settings
from masklint.discovery.unsupported_labels import explain_no_masks
from masklint.engine.changes import Change
from masklint.engine.measuring import Measurer
from masklint.engine.scope import Scope
from masklint.engine.touched import find_touched
from masklint.engine.unseen import Unseen
from masklint.errors import NoMasksError
from masklint.model.layout import Layout, SetLayout, Unchecked
from masklint.sources.source import find_layouts
from masklint.storage.paths import fixed_part


def survey_changes(
    change: Change, targets: Sequence[str], settings: Settings, measurer: Measurer
) -> tuple[list[Layout], Scope, list[Unchecked]]:
    """Return the layouts, the scope, and the changed data that is in no set."""
    storage, touched = change.storage, find_touched(change, targets, settings)
    asked = Scope([*targets, *(map(fixed_part, settings.images) if settings.masks else ())])
    if not change.everything and not asked.within(touched.places):
        return [], Scope([]), []

    deleted = storage.absent & change.paths.keys()
    if touched.dropped:
        on_disk = storage.walk(touched.dropped).paths()
        deleted |= {*on_disk, *touched.dropped} - change.repository.tracked().keys()
    layouts = find_layouts(targets, storage, settings, measurer)
    widowed = _remove_absent(layouts, storage.absent | deleted, deleted, change)

    places = [*asked.within(touched.places), *widowed]
    scope = asked if change.everything else Scope(places)
    finder = Unseen(change.repository.top, targets, settings, measurer)
    unseen = [files for files in finder.not_here(touched) if asked.within(files.paths)]
    unseen += finder.in_no_set(layouts, Scope(asked.within(touched.data)))
    if change.everything and not any(layout.sets for layout in layouts) and not unseen:
        raise NoMasksError(explain_no_masks(targets, layouts, settings, storage))
    reported = {path for files in unseen for path in files.paths}
    for layout in layouts:
        scope.context |= set(_other_splits(layout, scope))
        for found in layout.sets:
            found.unchecked_masks = [f for f in found.unchecked_masks if f.paths[0] not in reported]
    return layouts, scope, unseen


def _other_splits(layout: Layout, scope: Scope) -> Iterator[SetLayout]:
    """Yield the untouched sets that a changed image may have leaked from."""
    if layout.sets[1:]:
        splits = {own: {s for at in own.splits.values() for s in at} for own in layout.sets}
        untouched = [own for own in layout.sets if not scope.concerns(own)]
        changed = {
            s for own in layout.sets for p in own.splits if scope.holds(p) for s in own.splits[p]
        }
        yield from (own for own in untouched if any(splits[own] - {split} for split in changed))


def _remove_absent(
    layouts: Sequence[Layout], absent: set[str], deleted: set[str], change: Change
) -> list[str]:
    """Take the absent files out of the sets. Return those that a deletion has left alone."""
    sets = [found for layout in layouts for found in layout.sets] if absent else []
    # The images of masks that have moved to another folder.
    relabelled = {
        image
        for found in sets
        for mask, images in found.pairs.items()
        if mask in change.paths and not change.paths[mask] and mask not in absent
        for image in images
    }
    widowed = [path for found in sets for path in _remove(found, absent, deleted, relabelled)]
    for layout in layouts:
        layout.sets = [found for found in layout.sets if found.pairs or found.unlabelled]
    return widowed


def _remove(
    found: SetLayout, absent: set[str], deleted: set[str], relabelled: set[str]
) -> list[str]:
    left_without_image = []
    lost: dict[str, str] = {}
    for mask, images in list(found.pairs.items()):
        kept = tuple(image for image in images if image not in absent)
        if mask in absent:
            del found.pairs[mask]
            moved = relabelled if mask in deleted else ()
            lost |= {image: mask for image in kept if image not in moved}
        elif kept != images:
            found.pairs[mask] = kept
            found.orphans += [] if kept else [mask]
            left_without_image += [] if deleted.isdisjoint(images) else [mask]
    labelled = set(found.images) if lost else set()
    found.unlabelled |= {image: mask for image, mask in lost.items() if image not in labelled}
    found.unlabelled = {i: at for i, at in found.unlabelled.items() if i not in absent}
    found.orphans = [mask for mask in found.orphans if mask not in absent]
    found.spare_images = [image for image in found.spare_images if image not in absent]
    return left_without_image + [image for image, mask in lost.items() if mask in deleted]
