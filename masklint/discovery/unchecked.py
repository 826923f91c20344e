"""Accounting for every file that is in no set."""

from collections import defaultdict
from collections.abc import Iterator

from masklint.config.loading import CONFIG_NAMES
from masklint.discovery.surroundings import Surroundings
from masklint.discovery.vocabulary import role_of, words
from masklint.model.layout import Layout, SetLayout, Unchecked
from masklint.storage.paths import common_folder, name_of, parent
from masklint.wording import some

#: Masks are also stored in these, which masklint cannot read.
ARRAY_EXTENSIONS = (
    *(".mha", ".mhd", ".nhdr", ".mgz", ".mnc", ".dcm"),
    *(".npz", ".mat", ".h5", ".hdf5", ".exr", ".jp2", ".psd", ".xcf"),
)
_REASONS = {"image": "images with no masks", "prediction": "predictions"}


def find_unchecked(layout: Layout, surroundings: Surroundings) -> list[Unchecked]:
    return [*_unused_rasters(layout), *_other_files(layout, surroundings)]


def _unused_rasters(layout: Layout) -> Iterator[Unchecked]:
    images = {
        path for own in layout.sets for path in (*own.images, *own.unlabelled, *own.spare_images)
    }
    found: dict[tuple[str, str, bool], list[str]] = defaultdict(list)
    for group, verdict in layout.verdicts.items():
        if verdict.role != "mask" and (paths := [p for p in group.paths if p not in images]):
            reason = _REASONS.get(verdict.role, verdict.reason)
            found[group.folder, reason, verdict.may_be_masks] += paths
    for (_, reason, may_be_masks), paths in found.items():
        yield Unchecked(paths, reason, may_be_masks)


def _other_files(layout: Layout, surroundings: Surroundings) -> Iterator[Unchecked]:
    mask_folders = {group.folder for group in layout.having("mask")}
    mask_folders -= {group.folder for group in layout.having("image")}
    tables = {table for own in layout.sets for table in own.class_tables}
    arrays: dict[str, list[str]] = defaultdict(list)
    rest = []
    for path in layout.listing.others:
        if path.lower().endswith(ARRAY_EXTENSIONS):
            arrays[parent(path)].append(path)
        elif path not in tables and name_of(path) != CONFIG_NAMES[0]:
            rest.append(path)
    for folder, paths in arrays.items():
        extensions = some(sorted({f".{path.rpartition('.')[2].lower()}" for path in paths}))
        suspect = (
            surroundings.is_named_for_masks(folder)
            or (folder in mask_folders and extensions != ".dcm")
            or role_of(words(name_of(paths[0]))) == "mask"
        )
        yield Unchecked(paths, f"masklint does not read {extensions}", suspect)
    if rest:
        yield Unchecked(rest, "not pictures")


def nearest_set(layout: Layout, path: str) -> SetLayout:
    return max(layout.sets, key=lambda own: len(common_folder([own.folder, parent(path)])))
