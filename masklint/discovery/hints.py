"""Evidence from names: what the words in a group's folders and files say of its role."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import Literal, NamedTuple

from msgspec.structs import replace

from masklint.discovery.vocabulary import (
    ROLES,
    SURE_IMAGE_WORDS,
    SURE_MASK_WORDS,
    bare,
    is_everyday_phrase,
    is_split_name,
    role_of,
    role_word,
    split_of,
    subject_words,
    template,
    without_splits,
    words,
)
from masklint.model.file_group import FileGroup, Hint, WordRole, Words
from masklint.storage.paths import name_of, parent, relative

#: The names of the folders from the root down.
Path = tuple[str, ...]
_BOTH = {"mask", "image"}


class _Claim(NamedTuple):
    """A name that holds a role word."""

    words: Words
    where: Literal["folder", "file"]


class _Location(NamedTuple):
    place: Words
    role_depth: int | None
    #: The words of the folders that state a role, from the root down.
    role_folders: list[Words]


def path_below(root: str, folder: str) -> Path:
    return () if folder == root else tuple(relative(folder, root).split("/"))


def read_names(root: str, groups: Sequence[FileGroup], in_outputs: bool = False) -> list[FileGroup]:
    """Return the groups with their places and hints. `in_outputs` ignores words for outputs."""
    paths = {group.folder: path_below(root, group.folder) for group in groups}
    containers = _containers(set(paths.values()))
    splits = _long_split_names(paths.values())
    locations = {at: _locate(path, containers, splits, in_outputs) for at, path in paths.items()}
    shared = _affixes_of_both(groups, locations)
    root_words = _root_words(root, groups)
    found = []
    for group in groups:
        path, (place, depth, folders) = paths[group.folder], locations[group.folder]
        if not folders and not group.affix and all(map(is_split_name, path)):
            folders = root_words
        claims = [_Claim(own, "folder") for own in reversed(folders)]
        if group.affix not in shared and not _starts_with_output_word(group):
            claims.append(_Claim(group.affix, "file"))
        hint = None if group.declared else _hint(claims, path, in_outputs)
        found.append(replace(group, place=place, role_depth=depth, hint=hint))
    return _with_rivals_in_doubt(found)


def _with_rivals_in_doubt(groups: list[FileGroup]) -> list[FileGroup]:
    """Beside `images` of the same names, `annotated images` may be their masks."""
    hints = {g: g.hint for g in groups if g.hint and g.hint.role == "image"}
    qualified = {g for g in hints if subject_words(words(name_of(g.folder)))}
    plain: dict[str, set[str]] = defaultdict(set)
    for group in hints.keys() - qualified if qualified else ():
        plain[parent(group.folder)].update(group.stems)
    rivals = {g for g in qualified if not plain[parent(g.folder)].isdisjoint(g.stems)}
    return [replace(g, hint=hints[g]._replace(firm=False)) if g in rivals else g for g in groups]


def _containers(paths: set[Path]) -> set[Path]:
    """Return the folders whose name describes a project or a sample, and not their files' role.

    Such are `lung-segmentation/` and `plot_07/` above images and masks, and `run/` below both.
    """
    below: dict[Path, set[WordRole | None]] = defaultdict(set)
    above: dict[str, set[WordRole | None]] = defaultdict(set)
    vetoes: set[Path] = set()
    mask_folders: set[Path] = set()
    for path in paths:
        roles = [role_of(words(name)) for name in path]
        for depth, role in enumerate(roles):
            if role and depth + 1 < len(path) and _may_name_a_project(path[depth]):
                below[path[: depth + 1]].add(next(filter(None, reversed(roles[depth + 1 :])), None))
            if role in ("output", "rendering"):
                above[path[depth]].update(roles[:depth])
                vetoes.add(path[: depth + 1])
            elif role == "mask":
                mask_folders.add(path[: depth + 1])
    whole = {path for path, roles in below.items() if roles >= _BOTH}
    cases = {(path[:-1], template(path[-1])) for path in whole & vetoes}
    samples = {p for p in vetoes if above[p[-1]] >= _BOTH or (p[:-1], template(p[-1])) in cases}
    partial = {path for path, roles in below.items() if _is_project(path, roles, mask_folders)}
    return whole | partial | samples


def _may_name_a_project(name: str) -> bool:
    found = words(name)
    numbered = role_of(found) == "output" and any(word.isdigit() for word in found)
    return role_of(found) in _BOTH or numbered or is_everyday_phrase(found)


def _is_project(path: Path, roles_below: set[WordRole | None], masks: Collection[Path]) -> bool:
    """Whether a folder is a project although only its images or only its masks are named."""
    found = words(path[-1])
    if role_of(found) == "prediction":  # beside other masks, it does hold a model's
        return "mask" in roles_below and all(own[: len(path)] == path for own in masks)
    if role_of(found) not in _BOTH:
        return "mask" in roles_below and is_everyday_phrase(found)
    holds_masks = "image" not in roles_below and not SURE_MASK_WORDS.isdisjoint(found)
    return len(roles_below) > 1 and bool(roles_below & _BOTH) and not holds_masks


def _long_split_names(paths: Iterable[Path]) -> set[Path]:
    """Return folders such as `train_crop`, which are splits if there is a `test_crop` too."""
    sisters: dict[tuple[Path, Words], set[Path]] = defaultdict(set)
    for path in paths:
        for depth, name in enumerate(path):
            if split_of(words(name)) and not is_split_name(name):
                sisters[path[:depth], without_splits(words(name))].add(path[: depth + 1])
    return {folder for folders in sisters.values() if len(folders) > 1 for folder in folders}


def _locate(path: Path, containers: set[Path], splits: set[Path], in_outputs: bool) -> _Location:
    place: list[str] = []
    stating: dict[int, Words] = {}
    for depth, name in enumerate(path):
        found = words(name)
        role = role_of(found)
        if role is None or path[: depth + 1] in containers or (in_outputs and role == "output"):
            if path[: depth + 1] in splits:
                place += ["_".join(without_splits(found)), split_of(found) or ""]
            else:
                place.append(split_of(found) or "" if is_split_name(name) else name)
        else:
            stating[depth] = found
            place += filter(None, [split_of(found), *(word for word in found if word.isdigit())])
    return _Location(tuple(place), min(stating, default=None), list(stating.values()))


def _affixes_of_both(groups: Sequence[FileGroup], locations: dict[str, _Location]) -> set[Words]:
    """Words such as the `vis` of `vis_07.png` name a sample if its image and mask have them."""
    roles: dict[Words, set[WordRole | None]] = defaultdict(set)
    for group in groups:
        if group.affix and (folders := locations[group.folder].role_folders):
            roles[group.affix].add(role_of(folders[-1]))
    return {affix for affix, seen in roles.items() if seen >= _BOTH and role_of(affix) not in _BOTH}


def _starts_with_output_word(group: FileGroup) -> bool:
    """`run_01.png` and `doc_7.png` name a sample, where `7_result.png` names a role."""
    return role_of(group.affix) == "output" and words(group.stems[0])[:1] == group.affix[:1]


def _root_words(root: str, groups: Sequence[FileGroup]) -> list[Words]:
    """The root's own name speaks only for a folder that holds one kind of file."""
    name = words(name_of(root))
    plain = len(bare(name)) <= 1 and not any(group.affix for group in groups)
    stating = role_of(name) in ("mask", "prediction", "rendering") and not is_everyday_phrase(name)
    return [name] if plain and stating else []


def _hint(claims: list[_Claim], path: Path, in_outputs: bool) -> Hint | None:
    """`claims` are the folders, innermost first, and then the file names."""
    by_role = {role_of(claim.words): claim for claim in reversed(claims)}
    roles = [r for r in ROLES if r in by_role and not (in_outputs and r == "output")]
    if not roles:
        return None
    role, claim = roles[0], by_role[roles[0]]
    word = role_word(claim.words)
    if role == "image":
        # `image-parse` and `original` say less than `images` or `chest_images`.
        rest = claim.words[claim.words.index(word) :]
        return Hint(role, word, claim.where, word in SURE_IMAGE_WORDS and not subject_words(rest))
    if role == "mask":
        own_folder = claim.where == "folder" and (not path or claim.words == words(path[-1]))
        contested = "image" in by_role and by_role["image"].where == "folder"
        # `mask_rcnn` and `labels_example` say less than `masks` or `lung_masks`.
        rest = bare(without_splits(claim.words[claim.words.index(word) :]))
        ends_there = not any(own.isalpha() and len(own) > 1 for own in rest)
        return Hint(
            role,
            word,
            claim.where,
            own_folder and word in SURE_MASK_WORDS and ends_there and not contested,
        )
    is_class = role != "prediction" and claim.where == "folder" and is_everyday_phrase(claim.words)
    if is_class and roles[1:2] == ["mask"]:
        mask = by_role["mask"]
        return Hint("mask", role_word(mask.words), mask.where, firm=False, rival=word)
    return Hint(role, word, claim.where)
