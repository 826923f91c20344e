"""Which files without a partner are faults, and which are only an unlabelled folder."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

from masklint.discovery.content import by_folder
from masklint.discovery.name_matching import Pool
from masklint.discovery.pairing import Pairing
from masklint.discovery.sets import MANY_SIBLINGS, folder_split
from masklint.discovery.vocabulary import (
    is_case_name,
    is_class_name,
    is_split_name,
    role_of,
    template,
)
from masklint.model.file_group import FileGroup, Words
from masklint.model.layout import Layout, SetLayout
from masklint.storage.local import split_extension
from masklint.storage.paths import name_of
from masklint.wording import count

#: With more unlabelled images than this, and few labelled, the rest were never meant to be.
_SPARSE_IMAGES, _SPARSE_SHARE = 15, 0.25
#: A set that labels fewer of the images than this, such as a rare lesion's, may leave the rest
#: to other sets.
_MAIN_SET_SHARE = 2 / 3
#: How far above its files a case's own folder may lie: `case_07/labels/manual`.
_MAX_CASE_DEPTH = 3
_DIGITS = frozenset("0123456789")


def find_unpaired(layout: Layout, paired: Mapping[FileGroup, Pairing]) -> None:
    """Fill in each set's orphans and unlabelled images, and the layout's notes."""
    labelled = {image for found in layout.sets for own in found.pairs.values() for image in own}
    others = _other_kinds(layout.having("image"), labelled)
    images = by_folder(group for group in layout.having("image") if group not in others)
    settled: set[str] = set()
    for found in layout.sets:
        pairings = {group: paired[group] for group in found.groups if group in paired}
        cases = _CaseFolders(pairings)
        folders = _image_folders(images, pairings, cases)
        settled.update(folders)
        own = set(found.images)
        kinds = {_kind(partner) for pairing in pairings.values() for partner in pairing.partners}
        for folder in () if _has_only_key_frames(pairings, own) else folders:
            alike = [group for group in images.get(folder, ()) if _is_like(group, kinds)]
            missing = _find_unlabelled(layout, alike, own, labelled)
            found.unlabelled.update(dict.fromkeys(missing, folders[folder]))
        _find_orphans(layout, found, pairings, cases)
        if layout.listing.excluded:
            _excuse_partners(found, layout.listing.excluded)
    _place_spare_images(layout, {at: own for at, own in images.items() if at not in settled})


def _kind(images: FileGroup) -> tuple[bool, bool]:
    return images.holds_volumes, images.variant or role_of(images.affix) == "image"


def _is_like(images: FileGroup, kinds: set[tuple[bool, bool]]) -> bool:
    """A plot among volumes, or `background.jpg` among `*_rgb.png`, lacks no mask."""
    is_volume, has_affix = _kind(images)
    if (is_volume, has_affix) in kinds or (is_volume, False) in kinds:
        return True
    # An image whose siblings are lost is not known to have its affix, but it has its number.
    return (is_volume, True) in kinds and not _DIGITS.isdisjoint(images.stems[0])


def _image_folders(
    candidates: Iterable[str], pairings: Mapping[FileGroup, Pairing], cases: "_CaseFolders"
) -> dict[str, str]:
    """Return the folders of a set's images, each with the folder of their masks."""
    lost = {folder: folder for folder in candidates if cases.would_hold(folder, "image")}
    return lost | {own.folder: g.folder for g, found in pairings.items() for own in found.partners}


def _place_spare_images(layout: Layout, spare: Mapping[str, list[FileGroup]]) -> None:
    """`spare` are the folders in which no image has a mask."""
    for found in layout.sets:
        if not found.images_name and not layout.listing.excluded:
            beside = _images_beside(found, spare)
            if len(beside) >= _SPARSE_SHARE * len(found.pairs):  # a few are a README's
                found.unclaimed_images = beside
    for folder, members in spare.items():
        if any(group.stated_role == "image" or _is_split(group) for group in members):
            total = sum(len(group.names) for group in members)
            layout.notes[folder] = f"{count(total, 'image')} with no masks"
            _add_spare_split(layout, members)


def _find_orphans(
    layout: Layout, found: SetLayout, pairings: Mapping[FileGroup, Pairing], cases: "_CaseFolders"
) -> None:
    with_images = {group.folder for group in pairings}
    for group in found.groups:
        if group.folder in with_images or cases.would_hold(group.folder, "mask"):
            found.orphans += [path for path in group.paths if not found.pairs[path]]
        elif pairings:
            layout.notes[group.folder] = f"{count(len(group.names), 'mask')} with no images"


def _has_only_key_frames(pairings: Mapping[FileGroup, Pairing], labelled: set[str]) -> bool:
    """Whether these are videos, each labelled at its first frame and at few others."""
    frames = 0
    for masks, pairing in pairings.items():
        video, name = pairing.partners[0], name_of(masks.folder)
        parallel = video.folder != masks.folder and name_of(video.folder) == name
        if not parallel or is_split_name(name) or video.paths[0] not in labelled:
            return False
        frames += len(video.names)
    return 2 * len(labelled) < frames


def _images_beside(found: SetLayout, spare: Mapping[str, list[FileGroup]]) -> list[str]:
    """Return the images that stand where a set's own would: in its folder, or in a parallel one."""
    places, folders = {g.place for g in found.groups}, {g.folder for g in found.groups}
    return [
        path
        for folder, members in spare.items()
        for group in members
        if (group.stated_role == "image" and (group.declared or group.place in places))
        or (folder in folders and group.look == "photo" and len(group.names) > 1)
        for path in group.paths
    ]


def _excuse_partners(found: SetLayout, excluded_paths: list[str]) -> None:
    """A file whose partner the user has excluded is not at fault."""
    excluded = [split_extension(name_of(path))[0] for path in excluded_paths]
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
            paths = [path for group in members for path in group.paths]
            found.spare_images += paths
            found.splits.update(dict.fromkeys(paths, (split,)))
            return


def _is_split(group: FileGroup) -> bool:
    return any(map(is_split_name, group.place))


def _find_unlabelled(
    layout: Layout, members: Sequence[FileGroup], own: set[str], labelled: set[str]
) -> list[str]:
    paths = [path for group in members for path in group.paths]
    missing = [path for path in paths if path not in own]
    share = 1 - len(missing) / max(1, len(paths))
    if len(missing) > _SPARSE_IMAGES and share < _SPARSE_SHARE:
        if labelled.isdisjoint(missing):
            layout.notes[members[0].folder] = (
                f"only {len(paths) - len(missing):,} of {count(len(paths), 'image')} have a mask"
            )
        return []
    return [path for path in missing if share >= _MAIN_SET_SHARE or path not in labelled]


def _other_kinds(images: Iterable[FileGroup], labelled: set[str]) -> set[FileGroup]:
    """Files such as `7_thermal` beside a labelled `7`, of which none anywhere has a mask."""
    kinds: dict[Words, list[FileGroup]] = defaultdict(list)
    for group in images:
        if group.variant:
            kinds[group.affix].append(group)
    return {
        group
        for members in kinds.values()
        if sum(len(own.names) for own in members) > 1
        and all(labelled.isdisjoint(own.paths) for own in members)
        for group in members
    }


class _CaseFolders:
    """Recognises the folder of a case that has lost its image or its mask.

    Its path differs from that of a paired case in one name, and that name is an id.
    """

    def __init__(self, pairings: Mapping[FileGroup, Pairing]) -> None:
        single = {s: found for s, found in pairings.items() if len(set(found.images)) == 1}
        self._many = len(single) >= MANY_SIBLINGS
        self._paired: set[str] = set()
        self._shapes: set[tuple[str, ...]] = set()
        for group, pairing in single.items() if 2 * len(single) > len(pairings) else ():
            for role, own in (("mask", group), *(("image", g) for g in pairing.partners)):
                self._paired.add(own.folder)
                self._shapes.update((role, *shape) for shape in self._blanked(own.folder))

    def _blanked(self, folder: str) -> Iterator[tuple[str, str]]:
        above, below = folder, ""
        for _ in range(_MAX_CASE_DEPTH):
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
