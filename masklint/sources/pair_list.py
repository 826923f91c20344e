"""The layout that a `--pairs` file spells out."""

from collections import defaultdict

from masklint.discovery.class_tables import find_class_tables
from masklint.discovery.file_groups import divide
from masklint.discovery.pairing import Pairing
from masklint.discovery.roles import assign_roles
from masklint.discovery.sets import gather_sets
from masklint.model.file_group import FileGroup, Role
from masklint.model.layout import DeadEntries, Layout
from masklint.storage.local import Listing
from masklint.storage.paths import name_of, parent


def layout_from_pairs(
    root: str, listing: Listing, source: str, pairs: list[tuple[str, str]], present: set[str]
) -> Layout:
    """`present` are those of the listed files that exist."""
    images: dict[str, list[str]] = defaultdict(list)
    for image, mask in pairs:
        if mask in present:
            images[mask] += [image] if image in present and image not in images[mask] else []

    def series_of(paths: set[str], role: Role) -> list[FileGroup]:
        folders: dict[str, list[str]] = defaultdict(list)
        for path in sorted(paths):
            folders[parent(path)].append(name_of(path))
        found = [series for folder, names in folders.items() for series in divide(folder, names)]
        for series in found:
            series.role, series.named, series.declared = role, True, name_of(source)
            series.reason = f"listed in {name_of(source)}"
        return found

    masks = series_of(set(images), "mask")
    photos = series_of({image for image, _ in pairs if image in present}, "image")
    assign_roles(root, masks + photos, lambda paths: {})
    owners = {path: series for series in photos for path in series.paths}
    paired = {}
    for series in masks:
        own = [tuple(images[path]) for path in series.paths]
        if partners := list(dict.fromkeys(owners[path] for paths in own for path in paths)):
            paired[series] = Pairing(own, partners, root, f"by {name_of(source)}")
    layout = Layout(root, listing, masks + photos, gather_sets(root, masks, paired, set()))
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
