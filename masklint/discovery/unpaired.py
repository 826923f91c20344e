"""Which files without a partner are faults, and which are only an unlabelled folder."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain

from masklint.discovery.name_matching import Pool
from masklint.discovery.pairing import Pairing
from masklint.discovery.sets import folder_split
from masklint.discovery.vocabulary import is_case_name, is_class_name, is_split_name, template
from masklint.model.file_group import FileGroup, Words
from masklint.model.layout import Layout, SetLayout
from masklint.storage.local import split_extension
from masklint.storage.paths import name_of
from masklint.wording import count

#: With more unlabelled images than this, and few labelled, the rest were never meant to be.
_SPARSE_IMAGES, _SPARSE_SHARE = 15, 0.25
_MANY_CASES = 10
_DIGITS = frozenset("0123456789")


def find_gaps(layout: Layout, paired: Mapping[FileGroup, Pairing]) -> None:
    """Fill in each set's orphans and unlabelled images, and the layout's notes."""
    images: dict[str, list[FileGroup]] = defaultdict(list)
    for series in layout.series:
        if series.role == "image":
            images[series.folder].append(series)
    labelled = {image for found in layout.sets for own in found.pairs.values() for image in own}
    others = _other_kinds(chain.from_iterable(images.values()), labelled)
    settled: set[str] = set()
    for found in layout.sets:
        pairings = {series: paired[series] for series in found.series if series in paired}
        own = set(found.images)
        cases = _CaseFolders(pairings)
        folders = {folder: folder for folder in images if cases.would_hold(folder, "image")}
        for series, pairing in pairings.items():
            for partner in pairing.partners:
                folders[partner.folder] = series.folder
        for folder, mask_folder in folders.items():
            missing = _find_unlabelled(
                layout, [s for s in images[folder] if s not in others], own, labelled
            )
            found.unlabelled.update(dict.fromkeys(missing, mask_folder))
        settled.update(folders)
        with_images = {series.folder for series in pairings}
        for series in found.series:
            if series.folder in with_images or cases.would_hold(series.folder, "mask"):
                found.orphans += [path for path in series.paths if not found.pairs[path]]
            elif pairings:
                layout.notes[series.folder] = f"{count(len(series.names), 'mask')} with no images"
        if layout.listing.excluded:
            _excuse_partners(found, [split_extension(name)[0] for name in layout.listing.excluded])
    for folder, members in images.items():
        if folder not in settled and any(s.named or (s.place and _is_split(s)) for s in members):
            total = sum(len(series.names) for series in members)
            layout.notes[folder] = f"{count(total, 'image')} with no masks"
            _add_spare_split(layout, members)


def _excuse_partners(found: SetLayout, excluded: list[str]) -> None:
    """A file whose partner the user has excluded is not at fault."""
    images = list(found.unlabelled)
    stems = [[split_extension(name_of(path))[0] for path in own] for own in (images, found.orphans)]
    for position in {at for own in Pool(stems[0]).match(excluded) for at in own}:
        del found.unlabelled[images[position]]
    if found.orphans:
        partners = Pool(excluded).match(stems[1])
        found.orphans = [path for path, own in zip(found.orphans, partners, strict=True) if not own]


def _add_spare_split(layout: Layout, members: Sequence[FileGroup]) -> None:
    """An unlabelled test split can still leak."""
    split = folder_split(members[0])
    for found in layout.sets if split else ():
        known = next(iter(found.splits.values()), None)
        if split and known and known[0].scope == split.scope and known[0] != split:
            paths = [path for series in members for path in series.paths]
            found.spare_images += paths
            found.splits.update(dict.fromkeys(paths, (split,)))
            return


def _is_split(series: FileGroup) -> bool:
    return any(map(is_split_name, series.place))


def _find_unlabelled(
    layout: Layout, members: Sequence[FileGroup], own: set[str], labelled: set[str]
) -> list[str]:
    paths = [path for series in members for path in series.paths]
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


def _other_kinds(images: Iterable[FileGroup], labelled: set[str]) -> set[FileGroup]:
    """Files such as `7_thermal` beside a labelled `7`, of which none anywhere has a mask."""
    kinds: dict[Words, list[FileGroup]] = defaultdict(list)
    for series in images:
        if series.variant:
            kinds[series.affix].append(series)
    return {
        series
        for members in kinds.values()
        if sum(len(own.names) for own in members) > 1
        and all(labelled.isdisjoint(own.paths) for own in members)
        for series in members
    }


class _CaseFolders:
    """Recognises the folder of a case that has lost its image or its mask.

    Its path differs from that of a paired case in one name, and that name is an id.
    """

    def __init__(self, pairings: Mapping[FileGroup, Pairing]) -> None:
        single = {s: found for s, found in pairings.items() if len(set(found.images)) == 1}
        self._many = len(single) >= _MANY_CASES
        self._paired: set[str] = set()
        self._shapes: set[tuple[str, ...]] = set()
        for series, pairing in single.items() if 2 * len(single) > len(pairings) else ():
            for own in (series, *pairing.partners):
                self._paired.add(own.folder)
                self._shapes.update((own.role or "", *shape) for shape in self._blanked(own.folder))

    def _blanked(self, folder: str) -> Iterator[tuple[str, str]]:
        above, below = folder, ""
        for _ in range(3):
            above, _, name = above.rpartition("/")
            has_digit = not _DIGITS.isdisjoint(name)
            if has_digit or (self._many and not is_split_name(name) and not is_class_name(name)):
                blank = "*" if self._many or is_case_name(name) else template(name)
                yield above, f"{blank}/{below}"
            below = f"{template(name)}/{below}"

    def would_hold(self, folder: str, role: str) -> bool:
        if not self._shapes or folder in self._paired:
            return False
        return any((role, *shape) in self._shapes for shape in self._blanked(folder))
