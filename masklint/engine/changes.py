"""`--staged` and `--since`: the dataset as git lists it, and the findings that a change touches."""

from collections.abc import Sequence

from masklint.config.classes import TABLE_NAMES
from masklint.config.loading import CONFIG_NAMES
from masklint.config.settings import Settings
from masklint.discovery.unsupported_labels import explain_no_masks
from masklint.engine.baseline import BASELINE_NAME
from masklint.engine.measuring import Measurer
from masklint.engine.scope import Scope
from masklint.errors import NoMasksError
from masklint.model.layout import Layout, SetLayout
from masklint.sources.source import find_layouts
from masklint.storage.git import Repository
from masklint.storage.local import Listing, is_litter, is_raster_name
from masklint.storage.paths import is_within, name_of, parent


def survey_changes(
    targets: Sequence[str], settings: Settings, measurer: Measurer
) -> tuple[list[Layout], Scope]:
    repository = Repository(measurer.storage.folder_of(targets[0]))
    changed = repository.changed(settings.since)
    asked = Scope(targets)
    everything = not changed and not settings.since and not repository.is_committing
    for path in repository.ignored_among([path for path, deleted in changed.items() if deleted]):
        del changed[path]
    touched = [place for path in changed if (place := _touched_by(path, settings))]
    touched = [place for place in touched if asked.holds(place)] + [
        target for target in targets if any(is_within(target, place) for place in touched)
    ]
    if not touched and not everything:
        return [], Scope([])

    # Discovery also sees the files that the commit lacks, to learn whose partners they were.
    absent = repository.untracked() | {path for path, deleted in changed.items() if deleted}

    def amend(listing: Listing) -> None:
        for path in sorted((absent & set(changed)) | repository.missing_from_disk()):
            folder, name = parent(path), name_of(path)
            hidden = any(map(is_litter, path[len(repository.top) + 1 :].split("/")))
            if asked.holds(path) and not hidden and name not in listing.rasters.get(folder, ()):
                listing.add(folder, [name])

    layouts = find_layouts(targets, measurer.storage, settings, measurer, amend)
    for layout in layouts:
        for found in layout.sets:
            touched += _remove(found, absent, changed)
        layout.sets = [found for found in layout.sets if found.pairs or found.unlabelled]
    if everything and not any(layout.sets for layout in layouts):
        raise NoMasksError(explain_no_masks(targets, layouts, settings, measurer.storage))
    return layouts, asked if everything else Scope(touched)


def _touched_by(path: str, settings: Settings) -> str | None:
    """The file or folder whose findings may change with this path."""
    name = name_of(path)
    if is_raster_name(name):
        return path
    if name.endswith(".dvc"):  # stands for data that git ignores
        return path.removesuffix(".dvc")
    if name in (*TABLE_NAMES, BASELINE_NAME, CONFIG_NAMES[0]):
        return parent(path)
    if "/ImageSets/" in path:
        return path.partition("/ImageSets/")[0]
    if path in (settings.pairs, *settings.splits.values()):
        return settings.root or parent(path)
    return None


def _remove(found: SetLayout, absent: set[str], changed: dict[str, bool]) -> list[str]:
    """Take the absent files out of a set. Returns those that a deletion has left alone."""
    left_without_image = []
    lost: dict[str, str] = {}
    for mask, images in list(found.pairs.items()) if absent else ():
        kept = tuple(image for image in images if image not in absent)
        if mask in absent:
            del found.pairs[mask]
            lost |= dict.fromkeys(kept, mask)
        elif kept != images:
            found.pairs[mask] = kept
            found.orphans += [] if kept else [mask]
            left_without_image += [mask] if any(image in changed for image in images) else []
    labelled = set(found.images) if lost else set()
    found.unlabelled |= {image: mask for image, mask in lost.items() if image not in labelled}
    found.unlabelled = {i: at for i, at in found.unlabelled.items() if i not in absent}
    found.orphans = [mask for mask in found.orphans if mask not in absent]
    found.spare_images = [image for image in found.spare_images if image not in absent]
    return left_without_image + [image for image, mask in lost.items() if mask in changed]
