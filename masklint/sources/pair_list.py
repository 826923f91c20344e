"""The source that a `--pairs` file spells out."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from masklint.discovery.class_tables import find_class_tables
from masklint.discovery.file_groups import divide
from masklint.discovery.hints import read_names
from masklint.discovery.list_files import read_pairs
from masklint.discovery.pairing import Pairing
from masklint.discovery.sets import gather_sets
from masklint.model.file_group import Declaration, FileGroup, Verdict
from masklint.model.layout import DeadEntries, Layout
from masklint.storage.local import Listing, Storage
from masklint.storage.paths import common_folder, name_of, parent


@dataclass
class PairListSource:
    storage: Storage
    path: str

    def layouts(self, folders: Sequence[str]) -> list[Layout]:
        pairs = read_pairs(self.path, self.storage, list(folders))
        present = {path for pair in pairs for path in pair if path and self.storage.exists(path)}
        root = common_folder([parent(path) for path in (self.path, *present)])
        listing = Listing()
        for folder in {root, parent(self.path)}:
            listing.add(folder, self.storage.sorted_children(folder)[1])
        return [_layout(root, listing, self.path, pairs, present)]


def _layout(
    root: str, listing: Listing, source: str, pairs: list[tuple[str, str]], present: set[str]
) -> Layout:
    """`present` are those of the listed files that exist."""
    images: dict[str, list[str]] = defaultdict(list)
    for image, mask in pairs:
        if mask in present:
            images[mask] += [image] if image in present and image not in images[mask] else []
    listed = _groups(set(images), "mask", source)
    listed += _groups({image for image, _ in pairs if image in present}, "image", source)
    groups = read_names(root, listed)
    masks = [group for group in groups if group.stated_role == "mask"]
    photos = [group for group in groups if group.stated_role == "image"]
    verdicts = dict.fromkeys(masks, Verdict("mask", f"listed in {name_of(source)}"))
    verdicts |= dict.fromkeys(photos, Verdict("image", f"listed in {name_of(source)}"))
    owners = {path: group for group in photos for path in group.paths}
    paired = {}
    for group in masks:
        own = [tuple(images[path]) for path in group.paths]
        if partners := list(dict.fromkeys(owners[path] for paths in own for path in paths)):
            paired[group] = Pairing(own, partners, root, f"by {name_of(source)}")
    layout = Layout(root, listing, verdicts, gather_sets(root, masks, paired, set()))
    for found in layout.sets:
        found.declared = None
        found.orphans = [mask for mask, own in found.pairs.items() if not own]
        found.unlabelled = {
            i: mask or i for i, mask in pairs if i in present and mask not in present
        }
        if dead := [name_of(mask or i) for i, mask in pairs if present.isdisjoint((i, mask))]:
            found.dead_entries.append(DeadEntries(source, tuple(dead)))
    find_class_tables(layout)
    return layout


def _groups(paths: set[str], role: Literal["mask", "image"], source: str) -> list[FileGroup]:
    folders: dict[str, list[str]] = defaultdict(list)
    for path in sorted(paths):
        folders[parent(path)].append(name_of(path))
    declared = Declaration(role, name_of(source))
    return [group for folder, names in folders.items() for group in divide(folder, names, declared)]
