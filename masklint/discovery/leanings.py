"""The role that a group's own names and content suggest, before its partners are known."""

from collections.abc import Collection, Sequence

from masklint.discovery.content import by_folder
from masklint.discovery.name_matching import Pool
from masklint.discovery.pairing import subject_key
from masklint.discovery.vocabulary import role_of, role_word
from masklint.model.file_group import FileGroup, Hint, Verdict


def find_leanings(
    root: str, groups: Sequence[FileGroup], declared: Collection[str]
) -> dict[FileGroup, Verdict]:
    """`declared` are the roles of which the user has named all files."""
    neighbours = by_folder(groups)
    labelled = {subject_key(root, g) for g in groups if _is_in_mask_folder(g)} - {None}
    leanings = {}
    for group in groups:
        if group.declared:
            leanings[group] = Verdict(group.declared.role, "declared")
            continue
        others = [other for other in neighbours[group.folder] if other is not group]
        own = _by_hint(group, group.hint, others) if group.hint else _by_content(group, others)
        if own.role == "mask" and not group.hint and subject_key(root, group) in labelled:
            own = Verdict("image", "flat, but its masks are named for it")
        leanings[group] = _outside_declarations(group, own, declared)
    return leanings


def _is_in_mask_folder(group: FileGroup) -> bool:
    return group.hint is not None and group.hint.role == "mask" and group.hint.where == "folder"


def _by_content(group: FileGroup, neighbours: list[FileGroup]) -> Verdict:
    if group.look is None:
        return Verdict("image", "no file could be read to tell")
    if group.look != "mask":
        photo = group.look == "photo"
        return Verdict("image", "photo-like content" if photo else "not flat enough for masks")
    if _is_one_of_the_photos(group, neighbours):
        return Verdict("image", "flat, but among photos of other names")
    return Verdict("mask", "flat content")


def _is_one_of_the_photos(group: FileGroup, neighbours: list[FileGroup]) -> bool:
    photos = sum(len(other.stems) for other in neighbours if other.look == "photo")
    outnumbered = not group.affix and photos > 2 * len(group.stems)
    return outnumbered and not _has_photos_names(group, neighbours)


def _has_photos_names(group: FileGroup, neighbours: list[FileGroup]) -> bool:
    photos = [stem for g in neighbours if g.look in ("photo", "unsure") for stem in g.stems]
    return 2 * sum(map(bool, Pool(photos).match(group.stems))) >= len(group.stems)


def _by_hint(group: FileGroup, hint: Hint, neighbours: list[FileGroup]) -> Verdict:
    looks = {other.look for other in neighbours}
    if hint.role == "mask":
        if hint.rival and not group.is_plainly_flat:
            return Verdict("skipped", f"'{hint.rival}' in the folder name")
        if role_of(group.affix) == "image" and any(role_of(g.affix) == "mask" for g in neighbours):
            return Verdict("image", f"'{role_word(group.affix)}' in the file name")
        unnamed = not group.affix or (group.look == "photo" and role_of(group.affix) != "mask")
        beside_masks = group.look in ("photo", "unsure") and "mask" in looks and unnamed
        if (group.look == "photo" and not hint.firm) or beside_masks:
            return Verdict("image", f"photo-like content, despite {hint}")
        return Verdict("mask", str(hint))
    if hint.role == "image":
        if group.look == "mask" and _has_photos_names(group, neighbours):
            return Verdict("mask", "flat content, beside photos of the same names")
        if not hint.firm and _holds_exact_ids(group):
            return Verdict("mask", f"exact ids, despite {hint}")
        return Verdict("image", str(hint))
    return Verdict("prediction" if hint.role == "prediction" else "skipped", str(hint))


def _holds_exact_ids(group: FileGroup) -> bool:
    content = group.content
    return (
        content is not None and content.exact and content.look == "mask" and not content.in_colour
    )


def _outside_declarations(group: FileGroup, leaning: Verdict, declared: Collection[str]) -> Verdict:
    if leaning.role == "mask" and "mask" in declared:
        if group.stated_role == "mask":
            return Verdict("skipped", "not among the declared masks")
        leaning = Verdict("image", "not among the declared masks")
    if leaning.role == "image" and "image" in declared:
        return Verdict("skipped", "not among the declared images")
    return leaning
