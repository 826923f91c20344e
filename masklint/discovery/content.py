"""Evidence from content: decoding a few files of each group whose names leave a doubt."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Protocol

from msgspec.structs import replace

from masklint.discovery.hints import Path, path_below
from masklint.discovery.vocabulary import role_of, words
from masklint.measure.distances import SMALL_ID_LIMIT
from masklint.measure.look import Look
from masklint.measure.mask import Record
from masklint.model.file_group import Content, FileGroup
from masklint.model.sample import ImageFile
from masklint.sampling import spread

SAMPLE_SIZE = 5
#: More sister folders than this are cases, and one sample speaks for all of them.
MANY_FOLDERS = 12
#: In pixels. JPEG leaves an edge narrower than this, and an image's blur does not.
_MAX_SHARP_EDGE = 2.5
#: A landmark is one voxel, or the 2x2x2 that resampling makes of it.
_MAX_LANDMARK_PIXELS = 8


class Probe(Protocol):
    """Reads files for discovery. Those that cannot be read are left out."""

    def masks(self, paths: Sequence[str]) -> Mapping[str, Record]: ...

    def headers(self, paths: Iterable[str]) -> Mapping[str, ImageFile]: ...


def read_content(root: str, groups: Sequence[FileGroup], probe: Probe) -> list[FileGroup]:
    """Return the groups, the doubtful ones with their content."""
    neighbours = by_folder(groups)
    doubtful = [group for group in groups if _is_doubtful(group, neighbours[group.folder])]
    families = _families(root, doubtful)
    samples = [_sample(members) for members in families]
    records = probe.masks([path for sample in samples for path in sample])
    contents: dict[FileGroup, Content | None] = {}
    for members, sample in zip(families, samples, strict=True):
        content = _summarise([records[path] for path in sample if path in records])
        contents |= dict.fromkeys(members, content)
    return [replace(g, content=contents[g]) if g in contents else g for g in groups]


def by_folder(groups: Iterable[FileGroup]) -> dict[str, list[FileGroup]]:
    found: dict[str, list[FileGroup]] = defaultdict(list)
    for group in groups:
        found[group.folder].append(group)
    return found


def _is_doubtful(group: FileGroup, neighbours: list[FileGroup]) -> bool:
    if group.declared or group.hint is None:
        return not group.declared
    if not group.hint.firm:  # photos are slow to decode, and a JPEG holds no exact labels
        return group.hint.role == "mask" or group.extension not in (".jpg", ".jpeg")
    return group.hint.role in ("mask", "image") and _has_twin(group, neighbours)


def _has_twin(group: FileGroup, neighbours: list[FileGroup]) -> bool:
    """Whether the names give another group in the folder the same role and the same samples."""
    for other in neighbours[:MANY_FOLDERS]:
        if other is group:
            continue
        if role_of(other.affix) == "mask" and role_of(group.affix) != "mask":
            if group.stated_role == "mask":  # `7` beside `7_mask`, in a folder named for masks
                return True
        elif group.variant or other.variant or _share_most_names(group, other):
            return True
    return False


def _share_most_names(group: FileGroup, other: FileGroup) -> bool:
    return 2 * len(set(group.stems) & set(other.stems)) >= max(len(group.stems), len(other.stems))


def case_patterns(root: str, folders: Iterable[str]) -> dict[str, Path]:
    """Return each folder's path, with "*" for a name that is one of many cases'."""
    paths = {folder: path_below(root, folder) for folder in folders}
    children: dict[Path, set[str]] = defaultdict(set)
    for path in paths.values():
        for depth, name in enumerate(path):
            children[path[:depth]].add(name)
    return {
        folder: tuple(
            "*" if len(children[path[:depth]]) > MANY_FOLDERS and _may_be_case(name) else name
            for depth, name in enumerate(path)
        )
        for folder, path in paths.items()
    }


def _may_be_case(name: str) -> bool:
    return role_of(words(name)) is None or any(char.isdigit() for char in name)


def _families(root: str, groups: Sequence[FileGroup]) -> list[list[FileGroup]]:
    patterns = case_patterns(root, {group.folder for group in groups})
    families: dict[Hashable, list[FileGroup]] = defaultdict(list)
    for group in groups:
        key = patterns[group.folder], group.affix, group.extension, group.stated_role
        families[key].append(group)
    return list(families.values())


def _sample(members: list[FileGroup]) -> list[str]:
    chosen = spread(members, SAMPLE_SIZE)
    each = -(-SAMPLE_SIZE // len(chosen))
    return [f"{group.folder}/{name}" for group in chosen for name in spread(group.names, each)]


def _summarise(records: list[Record]) -> Content | None:
    # A blank file says nothing, unless all are blank.
    records = [record for record in records if record.tally.distinct > 1] or records
    if not records:
        return None
    votes = Counter(record.look for record in records)
    order: tuple[Look, ...] = ("photo", "unsure", "mask")
    look = max(order, key=votes.__getitem__)
    return Content(
        "unsure" if look == "mask" and 2 * votes["mask"] <= len(records) else look,
        plainly_flat=all(map(_is_plainly_flat, records)),
        in_colour=any(record.layout == "colour" for record in records),
        exact=all(record.tally.noise is None for record in records),
        landmarks=all(map(_holds_landmarks, records)),
        small_ids=all(map(_holds_small_ids, records)),
    )


def _holds_small_ids(record: Record) -> bool:
    tally = record.tally
    return tally.noise is None and 0 < tally.high < SMALL_ID_LIMIT and record.header.bits >= 8


def _holds_landmarks(record: Record) -> bool:
    marked = sorted(record.tally.counts)[:-1]
    return bool(marked) and record.tally.noise is None and marked[-1] <= _MAX_LANDMARK_PIXELS


def _is_plainly_flat(record: Record) -> bool:
    noise = record.tally.noise
    return record.look == "mask" and (noise is None or noise.edge_width < _MAX_SHARP_EDGE)
