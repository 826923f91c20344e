"""Gathering series of masks into sets. Splits and cases join; annotators and datasets do not."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

from masklint.discovery.name_matching import Name
from masklint.discovery.pairing import Pairing
from masklint.discovery.roles import Path, path_below
from masklint.discovery.set_names import describe_files
from masklint.discovery.vocabulary import (
    COLOUR_WORDS,
    bare,
    is_case_name,
    is_class_name,
    is_split_name,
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

_MANY_SIBLINGS = 10


def gather_sets(
    root: str,
    masks: Sequence[FileGroup],
    paired: Mapping[FileGroup, Pairing],
    boundaries: set[str],
) -> list[SetLayout]:
    """`boundaries` are folders known to be whole datasets, such as those with a class table."""
    by_label: dict[object, list[tuple[FileGroup, Path, Words]]] = defaultdict(list)
    described = {series: _describe(root, series, paired.get(series)) for series in masks}
    lonely = [series for series in masks if series not in paired]
    twins = {kind_of(series): series for series in paired if series in described} if lonely else {}
    for series in lonely:  # a case that has lost its image belongs with the other cases
        if twin := twins.get(kind_of(series)):
            home, label, detail = described[twin]
            described[series] = path_below(root, series.folder)[: len(home)], label, detail
    for series, (home, label, detail) in described.items():
        if series.declared:
            by_label[series.declared].append((series, (), ()))
        else:
            by_label[label].append((series, home, detail))

    sets = []
    for members in by_label.values():
        beside = {home for series, home, _ in members if _is_side_by_side(series, paired)}
        families = _families(root, {home for _, home, _ in members}, beside, boundaries)
        groups: dict[Path, dict[Words, list[FileGroup]]] = defaultdict(lambda: defaultdict(list))
        for series, home, detail in members:
            groups[families[home]][detail].append(series)
        for details in groups.values():
            sets += [_build(root, group, paired) for group in _separate(details, paired)]
    sets = _without_colour_copies(sets)
    for layout in sets:
        if sum(other.name == layout.name for other in sets) > 1:
            layout.name = f"{layout.name}/*{'_'.join(layout.series[0].affix)}*"
    return sorted(sets, key=lambda layout: layout.name)


def kind_of(series: FileGroup) -> object:
    """The same for the same files of two cases."""
    return series.affix, series.extension, template(series.folder)


def _is_side_by_side(series: FileGroup, paired: Mapping[FileGroup, Pairing]) -> bool:
    return series in paired and paired[series].home == series.folder


def _describe(root: str, series: FileGroup, pairing: Pairing | None) -> tuple[Path, Words, Words]:
    """The series' home, the words that label its kind of mask, and the words that refine them."""
    path = path_below(root, series.folder)
    shared: set[str] = set()
    case: set[str] = set()
    if pairing:
        depth = len(path_below(root, pairing.home))
        image = pairing.partners[0]
        shared = {*words(image.folder[len(pairing.home) :]), *words(image.stems[0])}
        # `IMD007/IMD007_lesion`, and `GT_07` beside `Slide_07`, repeat the name of their case.
        folders = words(name_of(pairing.home)) + words(image.folder[len(pairing.home) :])
        case = set(bare(folders))
    else:
        depth = len(path) if series.role_depth is None else series.role_depth
    branch = [without_splits(words(name)) for name in path[depth:]]
    branch = [found for found in branch if role_of(found) or not shared.issuperset(found)]
    label = (
        tuple(word.removesuffix("s") for word in branch[0] if word not in case) if branch else ()
    )
    if not branch and not series.named:
        label = (series.extension,)
    detail = [word for found in branch[1:] for word in found] + list(series.affix)
    if not label:
        label = (role_of(series.affix) or "",)
    return path[:depth], label, tuple(word for word in detail if word not in shared)


def _families(
    root: str, homes: set[Path], beside: set[Path], boundaries: set[str]
) -> dict[Path, Path]:
    """Each home, without the names of folders that are only parts of a dataset."""
    children: dict[Path, set[str]] = defaultdict(set)
    for home in homes:
        for depth, name in enumerate(home):
            children[home[:depth]].add(name)
    class_folders = {home[:-1] for home in beside if home}
    class_folders |= {home[:-2] for home in beside if len(home) > 1 and role_of(words(home[-1]))}
    all_parts = {
        above
        for above, names in children.items()
        if above in class_folders
        or len(names) >= _MANY_SIBLINGS
        or any(map(is_class_name, names))
        or (len(names) > 2 and len({template(name) for name in names}) == 1)
    }

    def is_part(home: Path, depth: int) -> bool:
        name = home[depth]
        if is_split_name(name):  # some tools put a class table in each split
            return True
        if is_version_name(name) and len(children[home[:depth]]) < _MANY_SIBLINGS:
            return False
        if boundaries and join(root, "/".join(home[: depth + 1])) in boundaries:
            return False
        return home[:depth] in all_parts or is_case_name(name, len(children[home[:depth]]))

    return {
        home: tuple(name for depth, name in enumerate(home) if not is_part(home, depth))
        for home in homes
    }


def _separate(
    details: Mapping[Words, list[FileGroup]], paired: Mapping[FileGroup, Pairing]
) -> list[list[FileGroup]]:
    """Masks that differ in detail are several sets only if they label the same images."""
    if len(details) == 1:
        return list(details.values())
    subjects = {detail: _subjects(members, paired) for detail, members in details.items()}
    largest = max(details, key=lambda detail: (len(subjects[detail]), detail))
    groups = {largest: list(details[largest])}
    for detail, members in details.items():
        if detail != largest:
            common = len(subjects[detail] & subjects[largest])
            apart = 2 * common >= len(subjects[detail]) and 5 * common >= len(subjects[largest])
            apart = apart and (common > 1 or len(subjects[largest]) == 1)
            groups.setdefault(detail if apart else largest, []).extend(members)
    return list(groups.values())


def _subjects(members: list[FileGroup], paired: Mapping[FileGroup, Pairing]) -> set[object]:
    found: set[object] = set()
    for series in members:
        if series in paired:
            found.update(images[0] for images in paired[series].images if images)
        else:
            found.update(Name(stem).cut for stem in series.stems)
    return found


def _build(root: str, members: list[FileGroup], paired: Mapping[FileGroup, Pairing]) -> SetLayout:
    pairs: dict[str, tuple[str, ...]] = {}
    splits: dict[str, tuple[Split, ...]] = {}
    for series in members:
        images = paired[series].images if series in paired else [()] * len(series.names)
        pairs.update(zip(series.paths, images, strict=True))
    pairings = [paired[series] for series in members if series in paired]
    partners = list(dict.fromkeys(partner for found in pairings for partner in found.partners))
    for series in [*members, *partners]:
        if split := folder_split(series):
            splits.update(dict.fromkeys(series.paths, (split,)))
    folder = common_folder(series.folder for series in members)
    image_folders = {series.folder for series in partners}
    mixed = any(series.folder in image_folders for series in members)
    with_photos = bool(partners) and not any(series.evident for series in partners)
    name = describe_files(root, members, mixed)
    return SetLayout(
        name=members[0].declared or name,
        folder=folder,
        root=common_folder([folder, *image_folders]),
        series=members,
        pairs=dict(sorted(pairs.items())),
        words=frozenset(words(name_of(members[0].folder)) + members[0].affix)
        | frozenset(words(name) if not mixed else ()),
        images_name=describe_files(root, partners, mixed) if partners else "",
        how=Counter(found.how for found in pairings).most_common(1)[0][0] if pairings else "",
        has_photos=with_photos,
        declared=members[0].declared or None,
        splits=splits,
    )


def folder_split(series: FileGroup) -> Split | None:
    for depth in reversed(range(len(series.place))):
        if name := split_of((series.place[depth],)):
            return Split(name, "/".join(series.place[:depth]))
    return None


def _without_colour_copies(sets: list[SetLayout]) -> list[SetLayout]:
    """A `_color` rendering beside the ids is for people to look at. No loader reads it."""
    kept = []
    for layout in sets:
        images = set(layout.images) or {layout.folder}
        if (
            layout.words & COLOUR_WORDS
            and layout.series[0].declared is None
            and any(
                not other.words & COLOUR_WORDS and images & (set(other.images) or {other.folder})
                for other in sets
            )
        ):
            for series in layout.series:
                series.role, series.reason = "other", "a colour rendering of other masks"
        else:
            kept.append(layout)
    return kept
