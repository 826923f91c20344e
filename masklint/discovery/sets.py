"""Gathering groups of masks into sets. Splits and cases join; annotators and datasets do not."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

from masklint.discovery.hints import Path, path_below
from masklint.discovery.name_matching import Name
from masklint.discovery.pairing import Pairing
from masklint.discovery.set_names import describe_files
from masklint.discovery.vocabulary import (
    LANDMARK_WORDS,
    bare,
    is_case_name,
    is_class_name,
    is_split_name,
    is_stated_case,
    is_version_name,
    role_of,
    split_of,
    template,
    without_splits,
    words,
)
from masklint.model.file_group import FileGroup, Words
from masklint.model.layout import SetLayout, Split
from masklint.storage.paths import common_folder, join, name_of

#: Fewer sister folders than this may be datasets or projects. More are cases.
MANY_SIBLINGS = 10
#: A second kind of mask for fewer of the images is an extra mask for them, such as `7_mask_b`.
_MIN_SECOND_SET_SHARE = 0.2


def gather_sets(
    root: str,
    masks: Sequence[FileGroup],
    paired: Mapping[FileGroup, Pairing],
    boundaries: set[str],
) -> list[SetLayout]:
    """`boundaries` are folders known to be whole datasets, such as those with a class table."""
    by_label: dict[object, list[tuple[FileGroup, Path, Words]]] = defaultdict(list)
    described = {group: _describe(root, group, paired.get(group)) for group in masks}
    lonely = [group for group in masks if group not in paired]
    twins = {kind_of(group): group for group in paired if group in described} if lonely else {}
    for group in lonely:  # a case that has lost its image belongs with the other cases
        if twin := twins.get(kind_of(group)):
            home, label, detail = described[twin]
            described[group] = path_below(root, group.folder)[: len(home)], label, detail
    for group, (home, label, detail) in described.items():
        if name := _declared_name(group):
            by_label[name].append((group, (), ()))
        else:
            has_points = not LANDMARK_WORDS.isdisjoint(detail) or (
                group.content is not None and group.content.landmarks
            )
            by_label[label, group.holds_volumes, has_points].append((group, home, detail))

    sets = []
    for members in by_label.values():
        homes: dict[Path, list[FileGroup]] = defaultdict(list)
        for group, home, _ in members:
            homes[home].append(group)
        families = _families(root, homes, paired, boundaries)
        groups: dict[Path, dict[Words, list[FileGroup]]] = defaultdict(lambda: defaultdict(list))
        for group, home, detail in members:
            groups[families[home]][detail].append(group)
        for details in groups.values():
            sets += [_build(root, group, paired) for group in _separate(details, paired)]
    names = Counter(layout.name for layout in sets)
    for layout in sets:
        if names[layout.name] > 1:
            names[layout.name] -= 1
            layout.name = f"{layout.name}/*{'_'.join(layout.groups[0].affix)}*"
    return sorted(sets, key=lambda layout: layout.name)


def _declared_name(group: FileGroup) -> str | None:
    return (group.declared and group.declared.set_name) or None


def kind_of(group: FileGroup) -> object:
    """The same for the same files of two cases."""
    return group.affix, group.extension, template(group.folder)


def _is_side_by_side(group: FileGroup, paired: Mapping[FileGroup, Pairing]) -> bool:
    return group in paired and paired[group].home == group.folder


def _describe(root: str, group: FileGroup, pairing: Pairing | None) -> tuple[Path, Words, Words]:
    """The group's home, the words that label its kind of mask, and the words that refine them."""
    path = path_below(root, group.folder)
    shared: set[str] = set()
    case: set[str] = set()
    image_stem = pairing.partners[0].stems[0] if pairing else ""
    if pairing:
        depth = len(path_below(root, pairing.home))
        image = pairing.partners[0]
        shared = {*words(image.folder[len(pairing.home) :]), *words(image_stem)}
        # `IMD007/IMD007_lesion`, and `GT_07` beside `Slide_07`, repeat the name of their case.
        folders = words(name_of(pairing.home)) + words(image.folder[len(pairing.home) :])
        case = set(bare(folders))
    else:
        depth = len(path) if group.role_depth is None else group.role_depth
    branch = [without_splits(words(name)) for name in path[depth:]]
    branch = [found for found in branch if role_of(found) or not shared.issuperset(found)]
    label = (
        tuple(word.removesuffix("s") for word in branch[0] if word not in case) if branch else ()
    )
    if not branch and group.stated_role != "mask":
        label = (group.extension,)
    detail = [word for found in branch[1:] for word in found] + list(group.affix)
    if not label:
        label = (role_of(group.affix) or "",)
    if not pairing and group.is_in_colour:  # no images tell them apart
        label += ("colour",)
    # The `train` of `labelTrainIds` names no split, although its image lies in one.
    shared -= {word for word in group.affix if split_of((word,))} - set(words(image_stem))
    return path[:depth], label, tuple(word for word in detail if word not in shared)


def _families(
    root: str,
    homes: Mapping[Path, list[FileGroup]],
    paired: Mapping[FileGroup, Pairing],
    boundaries: set[str],
) -> dict[Path, Path]:
    """Each home, without the names of folders that are only parts of a dataset."""
    children: dict[Path, set[str]] = defaultdict(set)
    for home in homes:
        for depth, name in enumerate(home):
            children[home[:depth]].add(name)
    beside = {home for home, own in homes.items() if _is_side_by_side(own[0], paired)}
    class_folders = Counter(home[:-1] for home in beside if home)
    class_folders.update(home[:-2] for home in beside if home[1:] and role_of(words(home[-1])))
    all_parts = {
        above
        for above, names in children.items()
        if 2 * class_folders[above] > len(names)
        or len(names) >= MANY_SIBLINGS
        or any(map(is_class_name, names))
    }
    numbered = {above for above, names in children.items() if len(set(map(template, names))) == 1}

    def is_part(home: Path, depth: int) -> bool:
        above, name = home[:depth], home[depth]
        if is_split_name(name):  # some tools put a class table in each split
            return True
        if is_version_name(name) and len(children[above]) < MANY_SIBLINGS:
            return False
        if boundaries and join(root, "/".join(home[: depth + 1])) in boundaries:
            return False
        if above in all_parts or is_stated_case(name):
            return True
        # `p1` and `p2` are cases if each holds one sample, and else two projects.
        is_id = above in numbered or is_case_name(name)
        return is_id and len(_subjects([g for g in homes[home] if g in paired], paired)) <= 1

    return {
        home: tuple(_unsplit(name) for depth, name in enumerate(home) if not is_part(home, depth))
        for home in homes
    }


def _unsplit(name: str) -> str:
    """The same for `train_crop` and `test_crop`."""
    return "_".join(without_splits(words(name))) if split_of(words(name)) else name


def _separate(
    details: Mapping[Words, list[FileGroup]], paired: Mapping[FileGroup, Pairing]
) -> list[list[FileGroup]]:
    """Masks that differ in detail are several sets only if they label the same images."""
    members = [group for own in details.values() for group in own]
    # With no images to go by, many folders of the same names are cases or videos.
    if len(details) == 1 or (len(details) >= MANY_SIBLINGS and paired.keys().isdisjoint(members)):
        return [members]
    subjects = {detail: _subjects(own, paired) for detail, own in details.items()}
    largest = max(details, key=lambda detail: (len(subjects[detail]), detail))
    groups = {largest: list(details[largest])}
    for detail, own in details.items():
        if detail != largest:
            common = len(subjects[detail] & subjects[largest])
            apart = 2 * common >= len(subjects[detail])
            apart = apart and common >= _MIN_SECOND_SET_SHARE * len(subjects[largest])
            apart = apart and (common > 1 or len(subjects[largest]) == 1)
            groups.setdefault(detail if apart else largest, []).extend(own)
    return list(groups.values())


def _subjects(members: list[FileGroup], paired: Mapping[FileGroup, Pairing]) -> set[object]:
    found: set[object] = set()
    for group in members:
        if group in paired:
            found.update(images[0] for images in paired[group].images if images)
        elif group.in_every_case:
            found.add(group.folder)
        else:
            found.update(Name(stem).cut for stem in group.stems)
    return found


def _build(root: str, members: list[FileGroup], paired: Mapping[FileGroup, Pairing]) -> SetLayout:
    pairs: dict[str, tuple[str, ...]] = {}
    splits: dict[str, tuple[Split, ...]] = {}
    for group in members:
        images = paired[group].images if group in paired else [()] * len(group.names)
        pairs.update(zip(group.paths, images, strict=True))
    pairings = [paired[group] for group in members if group in paired]
    partners = list(dict.fromkeys(partner for found in pairings for partner in found.partners))
    for group in [*members, *partners]:
        if split := folder_split(group):
            splits.update(dict.fromkeys(group.paths, (split,)))
    folder = common_folder(group.folder for group in members)
    image_folders = {group.folder for group in partners}
    mixed = any(group.folder in image_folders for group in members)
    with_photos = bool(partners) and not any(group.is_plainly_flat for group in partners)
    name = describe_files(root, members, mixed)
    return SetLayout(
        name=_declared_name(members[0]) or name,
        folder=folder,
        root=common_folder([folder, *image_folders]),
        groups=members,
        pairs=dict(sorted(pairs.items())),
        words=_kind_words(root, members[0]),
        images_name=describe_files(root, partners, mixed) if partners else "",
        how=Counter(found.how for found in pairings).most_common(1)[0][0] if pairings else "",
        has_photos=with_photos,
        declared=_declared_name(members[0]),
        splits=splits,
    )


def folder_split(group: FileGroup) -> Split | None:
    for depth in reversed(range(len(group.place))):
        if name := split_of((group.place[depth],)):
            return Split(name, "/".join(group.place[:depth]))
    return None


def _kind_words(root: str, group: FileGroup) -> frozenset[str]:
    """Return the words that may say what kind of mask it is. A project's name does not."""
    below = (
        path_below(root, group.folder)[group.role_depth :] if group.role_depth is not None else ()
    )
    return frozenset(words("/".join((*below, name_of(group.folder)))) + group.affix)
