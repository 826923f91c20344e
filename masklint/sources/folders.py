"""The source that guesses from folders: it finds the whole dataset that a path belongs to.

A file or folder named alone must be judged as in a full run, so discovery climbs to its
images and its sister splits. It climbs only on evidence, and lists only what that points to:
the folder above a dataset may be a home folder, or hold other datasets.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain

from masklint.config.settings import Settings
from masklint.discovery.content import Probe
from masklint.discovery.name_matching import Pool
from masklint.discovery.sets import MANY_SIBLINGS
from masklint.discovery.stages import declared_sets, discover
from masklint.discovery.vocabulary import (
    is_case_name,
    is_class_name,
    is_everyday_phrase,
    is_random,
    is_split_name,
    is_stated_case,
    role_of,
    split_of,
    subject_words,
    template,
    without_splits,
    words,
)
from masklint.model.layout import Layout
from masklint.sampling import spread
from masklint.storage.local import Storage, is_raster_name, split_extension
from masklint.storage.paths import (
    ancestors,
    common_folder,
    fixed_part,
    is_within,
    join,
    name_of,
    outermost,
    parent,
)

#: How far above `masks/train/city` its images' branch may start.
_MAX_LEVELS = 4
#: With more sister folders than these, the folder above is no dataset, and they are not opened.
_MAX_UNNAMED_SIBLINGS, _MAX_CLASS_FOLDERS = 12, 48
#: `left_lung_masks` still states a role.
_MAX_SUBJECT_WORDS = 2
#: How many of the named files are looked for in a sister folder.
_SAMPLED_GROUPS, _SAMPLED_NAMES = 8, 200
#: BIDS keeps labels in this folder, beside the subjects' images.
_DERIVATIVES = "derivatives"


@dataclass(frozen=True)
class _Area:
    """A root, and the folders below it that are listed."""

    root: str
    folders: tuple[str, ...]

    def covers(self, path: str) -> bool:
        return any(is_within(path, folder) for folder in self.folders)


class FolderSource:
    def __init__(self, storage: Storage, settings: Settings, probe: Probe) -> None:
        self._storage, self._settings, self._probe = storage, settings, probe
        self._children = storage.sorted_children

    def layouts(self, folders: Sequence[str]) -> list[Layout]:
        if declared_sets(self._settings):
            return [self._climb(self._declared_area(folders))[1]]
        found: list[tuple[_Area, Layout]] = []
        for folder in folders:
            if not any(area.covers(folder) for area, _ in found):
                area, layout = self._climb(_Area(folder, (folder,)))
                found = [old for old in found if not all(map(area.covers, old[0].folders))]
                found.append((area, layout))
        return [layout for _, layout in found]

    def _declared_area(self, targets: Sequence[str]) -> _Area:
        declared = declared_sets(self._settings)
        patterns = [p for own in declared.values() for p in (*own.masks, *own.images)]
        folders = {*targets, *(self._storage.folder_of(fixed_part(p)) for p in patterns)}
        if self._settings.root and "" not in declared:
            folders.add(self._settings.root)
        outer = outermost(folders)
        return _Area(common_folder(outer), tuple(outer))

    def _discover(self, area: _Area) -> Layout:
        listing = self._storage.walk(area.folders, self._settings.exclude)
        if area.root not in area.folders:  # class tables and lists lie beside the folders
            files = self._children(area.root)[1]
            listing.add(area.root, [n for n in files if not is_raster_name(n)])
        return discover(area.root, listing, self._settings, self._probe)

    def _climb(self, area: _Area) -> tuple[_Area, Layout]:
        """A climb for the partners of what was named is undone unless it finds some."""
        start, layout = area, self._discover(area)
        best, searching = (area, layout), False
        while area.root != self._settings.root and area.root != parent(area.root):
            higher = self._to_sister_parts(area, layout)
            if not higher and not any(found.images_name for found in layout.sets):
                higher, searching = self._to_other_roles(area, layout), True
            elif not higher and _role(area.root):  # both kinds share one `Imgs` folder of a part
                higher = self._to_sister_parts(_Area(parent(area.root), area.folders), layout)
            if not higher or self._is_configured(area.root) > self._is_configured(higher.root):
                break  # a config file marks the top of its dataset
            area, layout = higher, self._discover(higher)
            if not searching or _has_partners_of(start, layout):
                best = area, layout
        return best

    def _is_configured(self, folder: str) -> bool:
        return self._settings.root is not None and is_within(folder, self._settings.root)

    def _widen(self, area: _Area, root: str, names: Sequence[str]) -> _Area:
        folders = [join(root, name) for name in names]
        kept = [f for f in area.folders if not any(is_within(f, folder) for folder in folders)]
        return _Area(root, tuple(sorted({*folders, *kept})))

    def _to_sister_parts(self, area: _Area, layout: Layout) -> _Area | None:
        """Up from a split, a case or a class folder, to the others of its kind."""
        above, name = parent(area.root), name_of(area.root)
        if not layout.groups or _is_scratch(name, layout):
            return None
        siblings = partial(self._folders_in, above)
        if is_split_name(name):
            kin = _sister_splits(siblings())
        elif is_case_name(name):
            kin = list(filter(is_case_name, siblings()))
            is_case = is_stated_case(name) or len(kin) >= MANY_SIBLINGS
            kin = kin if is_case or not _holds_several_cases(layout) else []
            kin += [other for other in siblings() if kin and other == _DERIVATIVES]
        elif _holds_one_case(layout) and "#" in template(name) and _names_its_case(name, layout):
            kin = [other for other in siblings() if template(other) == template(name)]
        elif split_of(words(name)) and any(found.images_name for found in layout.sets):
            rest = without_splits(words(name))
            kin = [n for n in siblings() if split_of(words(n)) and without_splits(words(n)) == rest]
        elif layout.sets and not split_of(words(name)):
            kin = self._sister_classes(area.root, layout)
        else:
            return None
        return self._widen(area, above, kin) if len(set(kin)) > 1 else None

    def _folders_in(self, folder: str) -> list[str]:
        return self._children(folder)[0]

    def _sister_classes(self, folder: str, layout: Layout) -> list[str]:
        """Return the sister folders that are built alike, if one is named like `benign`."""
        siblings = self._folders_in(parent(folder))
        classes = {name for name in siblings if _is_sister_class(name, name_of(folder))}
        if len(siblings) > _MAX_CLASS_FOLDERS or not classes:
            return []
        own = self._signature(folder)
        # `MT_Free` has its sisters in the folders that start with `MT`.
        series = set().union(*(words(name) for name in classes))
        named = (
            siblings
            if any(len(words(name)) == 1 for name in classes)
            else [other for other in siblings if not series.isdisjoint(words(other))]
        )
        kin = [other for other in named if self._signature(join(parent(folder), other)) == own]
        paired = any(found.images_name for found in layout.sets)
        return kin if paired and not classes.isdisjoint(kin) else []

    def _signature(self, folder: str) -> object:
        below, files = self._children(folder)
        pictures = [name for name in files if is_raster_name(name)]
        return [name for name in below if _role(name)], bool(pictures)

    def _to_other_roles(self, area: _Area, layout: Layout) -> _Area | None:
        """Up from `masks/train`, to the folder that holds `images` too."""
        if bids_root := area.root.rpartition(f"/{_DERIVATIVES}/")[0]:
            cases = filter(is_stated_case, self._folders_in(bids_root))
            return self._widen(area, bids_root, [_DERIVATIVES, *cases])
        stems = [stem for own in spread(layout.groups, _SAMPLED_GROUPS) for stem in own.stems]
        stems = spread(stems, _SAMPLED_NAMES)
        named_within = any(group.role_depth is not None for group in layout.groups)
        for level, folder in enumerate(ancestors(area.root)[:_MAX_LEVELS]):
            above, role = parent(folder), _role(folder)
            if above == folder or (level and named_within and not role):
                continue
            if kin := self._counterparts(folder, area.root[len(folder) :], stems):
                return self._widen(area, above, [name_of(folder), *kin])
            if role and not level and self._has_only_rasters_beside(folder):
                return _Area(above, (above,))  # a case: `ct.nii.gz` beside `segmentations/`
        return None

    def _counterparts(self, folder: str, rest: str, stems: list[str]) -> list[str]:
        """Return the sister folders that may hold the partners of `stems` in `folder + rest`."""
        above, role = parent(folder), _role(folder)
        siblings = [name for name in self._folders_in(above) if name != name_of(folder)]
        kin = [n for n in siblings if role and (_role(n) not in (None, role) or is_split_name(n))]
        below = rest.split("/")[1:]
        if (role or all(map(is_split_name, below))) and len(siblings) <= _MAX_UNNAMED_SIBLINGS:
            parallel = [name for name in below if not _role(name)]
            kin += [
                n
                for n in siblings
                if self._shares_names("/".join([join(above, n), *parallel]), stems)
            ]
        return [*kin, *(name for name in siblings if kin and role and _role(name) == role)]

    def _has_only_rasters_beside(self, folder: str) -> bool:
        below, files = self._children(parent(folder))
        return len(below) == 1 and any(map(is_raster_name, files))

    def _shares_names(self, folder: str, stems: list[str]) -> bool:
        below, files = self._children(folder)
        for name in filter(is_split_name, below):
            files += self._children(join(folder, name))[1]
        others = [split_extension(n)[0] for n in files if is_raster_name(n)]
        return bool(others and stems) and 2 * sum(map(bool, Pool(others).match(stems))) >= len(
            stems
        )


def _role(folder: str) -> str | None:
    """The role that a folder's name states. A long name describes a project instead."""
    found = words(name_of(folder))
    # `test_masks` is a split. With any more words, it is some program's scratch folder.
    most = 0 if found[:1] == ("test",) else _MAX_SUBJECT_WORDS
    plain = len(subject_words(found)) <= most and not is_everyday_phrase(found)
    return role_of(found) if plain else None


def _is_sister_class(name: str, own: str) -> bool:
    """`good` is a class beside anything, and `MT_Free` beside `MT_Crack`. `ok_roads` is not."""
    found = words(name)
    return is_class_name(name) and (len(found) == 1 or not set(found).isdisjoint(words(own)))


def _sister_splits(siblings: list[str]) -> list[str]:
    splits = list(filter(is_split_name, siblings))
    several = len({split_of(words(name)) for name in splits}) > 1
    return [*splits, *filter(_role, siblings)] if several else []


def _has_partners_of(area: _Area, layout: Layout) -> bool:
    """Whether the files of an area now have a part in a set, or have lost theirs."""
    # `images` belongs to `masks` even if nothing pairs, but not to `shoes-seg`.
    plain = not subject_words(words(name_of(area.root)))
    for found in layout.sets:
        if found.images_name or (plain and found.unclaimed_images):
            images = chain(found.images, found.unlabelled, found.spare_images)
            if any(map(area.covers, chain(found.pairs, images, found.unclaimed_images))):
                return True
    return any(area.covers(group.folder) for group in layout.having("prediction"))


def _is_scratch(name: str, layout: Layout) -> bool:
    """A temporary folder or a snapshot has a random name too, but its neighbours are strangers."""
    return any(map(is_random, words(name))) and (
        name.startswith(("tmp", "temp")) or not _holds_one_case(layout)
    )


def _names_its_case(name: str, layout: Layout) -> bool:
    return not split_of(words(name)) or any(name in group.stems[0] for group in layout.groups)


def _holds_one_case(layout: Layout) -> bool:
    subjects = {images for found in layout.sets for images in found.pairs.values()}
    return len(subjects) == 1 and subjects != {()}


def _holds_several_cases(layout: Layout) -> bool:
    return len({images for found in layout.sets for images in found.pairs.values()}) > 1
