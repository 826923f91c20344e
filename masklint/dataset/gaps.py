"""Which files without a partner are faults, and which are only an unlabelled folder."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from masklint.config.paths import parent
from masklint.dataset.layout import Layout, SetLayout
from masklint.dataset.pairing import Pairing
from masklint.dataset.series import Series
from masklint.dataset.sets import folder_split
from masklint.dataset.words import is_case_name, is_class_name, is_split_name, template
from masklint.wording import count

#: With more unlabelled images than this, and few labelled, the rest were never meant to be.
_SPARSE_IMAGES, _SPARSE_SHARE = 50, 0.25


def find_gaps(layout: Layout, paired: Mapping[Series, Pairing]) -> None:
    """Fill in each set's orphans and unlabelled images, and the layout's notes."""
    images: dict[str, list[Series]] = defaultdict(list)
    for series in layout.series:
        if series.role == "image":
            images[series.folder].append(series)
    labelled = {image for found in layout.sets for own in found.pairs.values() for image in own}
    settled: set[str] = set()
    for found in layout.sets:
        pairings = [paired[series] for series in found.series if series in paired]
        own = set(found.images)
        cases = _CaseFolders(pairings, found)
        folders = {folder: folder for folder in images if cases.would_hold(folder, "image")}
        for series in found.series:
            for partner in paired[series].partners if series in paired else ():
                folders[partner.folder] = series.folder
        for folder, mask_folder in folders.items():
            missing = _find_unlabelled(layout, images[folder], own, labelled)
            found.unlabelled.update(dict.fromkeys(missing, mask_folder))
        settled.update(folders)
        with_images = {series.folder for series in found.series if series in paired}
        for series in found.series:
            if series.folder in with_images or cases.would_hold(series.folder, "mask"):
                found.orphans += [path for path in series.paths if not found.pairs[path]]
            elif pairings:
                layout.notes[series.folder] = f"{count(len(series.names), 'mask')} with no images"
    for folder, members in images.items():
        if folder not in settled and any(s.named or (s.place and _is_split(s)) for s in members):
            total = sum(len(series.names) for series in members)
            layout.notes[folder] = f"{count(total, 'image')} with no masks"
            _add_spare_split(layout, members)


def _add_spare_split(layout: Layout, members: Sequence[Series]) -> None:
    """An unlabelled test split can still leak."""
    split = folder_split(members[0])
    for found in layout.sets if split else ():
        known = next(iter(found.splits.values()), None)
        if split and known and known[0].scope == split.scope and known[0] != split:
            paths = [path for series in members for path in series.paths]
            found.spare_images += paths
            found.splits.update(dict.fromkeys(paths, (split,)))
            return


def _is_split(series: Series) -> bool:
    return any(map(is_split_name, series.place))


def _find_unlabelled(
    layout: Layout, members: Sequence[Series], own: set[str], labelled: set[str]
) -> list[str]:
    # A variant with no masks at all (`7_thermal` beside `7`) is another kind of file.
    paths = [
        path
        for series in members
        if not (series.variant and own.isdisjoint(series.paths) and len(members) > 1)
        for path in series.paths
    ]
    missing = [path for path in paths if path not in own]
    share = 1 - len(missing) / max(1, len(paths))
    if len(missing) > _SPARSE_IMAGES and share < _SPARSE_SHARE:
        if labelled.isdisjoint(missing):
            layout.notes[members[0].folder] = (
                f"only {len(paths) - len(missing):,} of {count(len(paths), 'image')} have a mask"
            )
        return []
    # A set that labels a minority of the images (a rare lesion) may leave the rest to other sets.
    return [path for path in missing if share >= 2 / 3 or path not in labelled]


class _CaseFolders:
    """Recognises the folder of a case that has lost its image or its mask."""

    def __init__(self, pairings: Sequence[Pairing], found: SetLayout) -> None:
        single = [pairing for pairing in pairings if len(set(pairing.images)) == 1]
        homes = {pairing.home for pairing in single}
        self._shapes: set[tuple[str, str, str, str]] = set()
        self._homes = {pairing.home for pairing in pairings}
        self._many = len(homes) >= 3
        if 2 * len(single) <= len(pairings):
            return
        for role, folders in (
            ("image", [(p.home, series.folder) for p in single for series in p.partners]),
            ("mask", [(h, s.folder) for s in found.series if (h := self._home_of(s.folder))]),
        ):
            for home, folder in folders:
                name = "*" if self._many else template(home.rpartition("/")[2])
                self._shapes.add((role, parent(home), name, folder[len(home) :]))

    def _home_of(self, folder: str) -> str | None:
        return next((home for home in (folder, parent(folder)) if home in self._homes), None)

    def would_hold(self, folder: str, role: str) -> bool:
        for home in (folder, parent(folder)) if self._shapes else ():
            name = home.rpartition("/")[2]
            if home in self._homes or is_split_name(name) or is_class_name(name):
                continue
            shape = "*" if self._many else template(name)
            if (role, parent(home), shape, folder[len(home) :]) in self._shapes and (
                self._many or is_case_name(name) or "#" in shape
            ):
                return True
        return False
