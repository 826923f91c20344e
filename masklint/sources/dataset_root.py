"""Finding the whole dataset that a path belongs to.

A file or folder named alone must be judged as in a full run, so discovery climbs to its
images and its sister splits. It climbs only on evidence, and lists only what that points to:
the folder above a dataset may be a home folder, or hold other datasets.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from masklint.config.settings import Settings
from masklint.discovery.list_files import read_pairs
from masklint.discovery.name_matching import Pool
from masklint.discovery.roles import Probe
from masklint.discovery.splits import apply_split_lists
from masklint.discovery.vocabulary import (
    bare,
    is_case_name,
    is_class_name,
    is_random,
    is_split_name,
    role_of,
    split_of,
    template,
    words,
)
from masklint.model.layout import Layout
from masklint.sources.folders import declared_sets, discover
from masklint.sources.pair_list import layout_from_pairs
from masklint.storage.local import Listing, Storage, is_raster_name, split_extension
from masklint.storage.paths import (
    ancestors,
    common_folder,
    fixed_part,
    is_within,
    join,
    name_of,
    parent,
)

_MAX_LEVELS = 4
_MAX_UNNAMED_SIBLINGS = 12


@dataclass(frozen=True)
class _Area:
    """A root, and the folders below it that are listed."""

    root: str
    folders: tuple[str, ...]

    def covers(self, path: str) -> bool:
        return any(is_within(path, folder) for folder in self.folders)


class Locator:
    def __init__(
        self,
        storage: Storage,
        settings: Settings,
        probe: Probe,
        amend: Callable[[Listing], None] | None = None,
    ) -> None:
        """`amend` may add to each listing before it is read."""
        self._storage, self._settings, self._probe, self._amend = storage, settings, probe, amend

    def locate(self, targets: Sequence[str]) -> list[Layout]:
        folders = sorted({self._folder_of(target) for target in targets})
        if self._settings.pairs:
            layouts = [self._from_pairs(self._settings.pairs, folders)]
        elif declared_sets(self._settings):
            layouts = [self._climb(self._declared_area(folders))[1]]
        else:
            found: list[tuple[_Area, Layout]] = []
            for folder in folders:
                if not any(area.covers(folder) for area, _ in found):
                    area, layout = self._climb(_Area(folder, (folder,)))
                    found = [old for old in found if not all(map(area.covers, old[0].folders))]
                    found.append((area, layout))
            layouts = [layout for _, layout in found]
        for layout in layouts:
            apply_split_lists(layout, self._storage, self._settings.splits)
        return layouts

    def _folder_of(self, path: str) -> str:
        return path if self._storage.is_folder(path) else parent(path)

    def _declared_area(self, targets: list[str]) -> _Area:
        declared = declared_sets(self._settings)
        patterns = [p for own in declared.values() for p in (*own.masks, *own.images)]
        folders = {self._folder_of(fixed_part(pattern)) for pattern in patterns}
        folders.update(targets)
        if self._settings.root and "" not in declared:
            folders.add(self._settings.root)
        outer = [
            f for f in folders if not any(f != other and is_within(f, other) for other in folders)
        ]
        return _Area(common_folder(outer), tuple(sorted(outer)))

    def _from_pairs(self, source: str, targets: list[str]) -> Layout:
        pairs = read_pairs(source, self._storage, targets)
        present = {path for pair in pairs for path in pair if path and self._storage.exists(path)}
        root = common_folder([parent(path) for path in (source, *present)])
        listing = Listing()
        for folder in {root, parent(source)}:
            listing.add(folder, self._children(folder)[1])
        return layout_from_pairs(root, listing, source, pairs, present)

    def _discover(self, area: _Area) -> Layout:
        listing = self._storage.walk(area.folders, self._settings.exclude)
        if area.root not in area.folders:  # class tables and lists lie beside the folders
            files = self._children(area.root)[1]
            listing.add(area.root, [n for n in files if not is_raster_name(n)])
        if self._amend:
            self._amend(listing)
        return discover(area.root, listing, self._settings, self._probe)

    def _climb(self, area: _Area) -> tuple[_Area, Layout]:
        layout = self._discover(area)
        while area.root != self._settings.root and area.root != parent(area.root):
            paired = any(found.images_name for found in layout.sets)
            higher = self._to_sister_parts(area, layout)
            if not higher and not paired:
                higher = self._to_other_roles(area, layout)
            elif not higher and _role(area.root):  # both kinds share one `Imgs` folder of a part
                higher = self._to_sister_parts(_Area(parent(area.root), area.folders), layout)
            if not higher or self._is_configured(area.root) > self._is_configured(higher.root):
                break  # a config file marks the top of its dataset
            area, layout = higher, self._discover(higher)
        return area, layout

    def _is_configured(self, folder: str) -> bool:
        return self._settings.root is not None and is_within(folder, self._settings.root)

    def _children(self, folder: str) -> tuple[list[str], list[str]]:
        try:
            below, files = (
                self._storage.children(folder) if self._storage.contains(folder) else ([], [])
            )
        except OSError:
            return [], []
        return sorted(below), sorted(files)

    def _widen(self, area: _Area, root: str, names: Sequence[str]) -> _Area:
        folders = [join(root, name) for name in names]
        kept = [f for f in area.folders if not any(is_within(f, folder) for folder in folders)]
        return _Area(root, tuple(sorted({*folders, *kept})))

    def _to_sister_parts(self, area: _Area, layout: Layout) -> _Area | None:
        """Up from a split, a case or a class folder, to the others of its kind."""
        above, name = parent(area.root), name_of(area.root)
        if not layout.series or _is_scratch(name, layout):
            return None
        if is_split_name(name):
            siblings = self._children(above)[0]
            kin = [other for other in siblings if is_split_name(other)]
            if len({split_of(words(other)) for other in kin}) < 2:
                return None
            kin += [other for other in siblings if _role(other)]
        elif is_case_name(name):
            kin = [other for other in self._children(above)[0] if is_case_name(other)]
            kin = kin if is_case_name(name, len(kin)) or _holds_one_case(layout) else []
        elif _holds_one_case(layout) and "#" in template(name) and _names_its_case(name, layout):
            kin = [other for other in self._children(above)[0] if template(other) == template(name)]
            kin = kin if len(kin) > 2 else []
        elif any(found.folder == found.root for found in layout.sets) and not split_of(words(name)):
            siblings = self._children(above)[0]
            own = self._signature(area.root)
            few = siblings if len(siblings) <= 4 * _MAX_UNNAMED_SIBLINGS else []
            kin = [other for other in few if self._signature(join(above, other)) == own]
            kin = kin if any(map(is_class_name, kin)) else []
        else:
            return None
        return self._widen(area, above, kin) if len(set(kin)) > 1 else None

    def _signature(self, folder: str) -> object:
        below, files = self._children(folder)
        pictures = [name for name in files if is_raster_name(name)]
        return [name for name in below if _role(name)], bool(pictures)

    def _to_other_roles(self, area: _Area, layout: Layout) -> _Area | None:
        """Up from `masks/train`, to the folder that holds `images` too."""
        stems = [stem for series in layout.series[:8] for stem in series.stems[:200]]
        named_within = any(series.role_depth is not None for series in layout.series)
        for level, folder in enumerate(ancestors(area.root)[:_MAX_LEVELS]):
            above, role = parent(folder), _role(folder)
            if above == folder or (level and named_within and not role):
                continue
            siblings = [name for name in self._children(above)[0] if name != name_of(folder)]
            rest = area.root[len(folder) :]
            kin = []
            if role:
                kin = [n for n in siblings if _role(n) not in (None, role) or is_split_name(n)]
            plain_rest = all(map(is_split_name, rest.split("/")[1:]))
            if (role or plain_rest) and stems and len(siblings) <= _MAX_UNNAMED_SIBLINGS:
                kin += [n for n in siblings if self._shares_names(join(above, n) + rest, stems)]
            if role and not kin and not level and self._holds_only_pictures(above, siblings):
                return _Area(above, (above,))  # a case: `ct.nii.gz` beside `segmentations/`
            if kin:
                kin += [name for name in siblings if role and _role(name) == role]
                return self._widen(area, above, [name_of(folder), *kin])
        return None

    def _holds_only_pictures(self, folder: str, siblings: list[str]) -> bool:
        return not siblings and any(map(is_raster_name, self._children(folder)[1]))

    def _shares_names(self, folder: str, stems: list[str]) -> bool:
        below, files = self._children(folder)
        for name in filter(is_split_name, below):
            files += self._children(join(folder, name))[1]
        others = [split_extension(n)[0] for n in files if is_raster_name(n)]
        return bool(others) and 2 * sum(map(bool, Pool(others).match(stems))) >= len(stems)


def _role(folder: str) -> str | None:
    """The role that a folder's name states. A long name describes a project instead."""
    found = words(name_of(folder))
    rest = [word for word in bare(found) if word.isalpha() and len(word) > 2]
    # `test_masks` is a split. With any more words, it is some program's scratch folder.
    return role_of(found) if len(rest) <= (0 if found[:1] == ("test",) else 2) else None


def _is_scratch(name: str, layout: Layout) -> bool:
    """A temporary folder or a snapshot has a random name too, but its neighbours are strangers."""
    return any(map(is_random, words(name))) and (
        name.startswith(("tmp", "temp")) or not _holds_one_case(layout)
    )


def _names_its_case(name: str, layout: Layout) -> bool:
    return not split_of(words(name)) or any(name in series.stems[0] for series in layout.series)


def _holds_one_case(layout: Layout) -> bool:
    subjects = {images for found in layout.sets for images in found.pairs.values()}
    return len(subjects) == 1 and subjects != {()}
