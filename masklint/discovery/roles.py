"""Deciding which series are masks, images and predictions: from names, then from content."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence

from masklint.discovery.vocabulary import (
    SURE_MASK_WORDS,
    bare,
    is_split_name,
    role_of,
    role_word,
    split_of,
    template,
    words,
)
from masklint.measure.mask import Look, Record
from masklint.model.file_group import FileGroup, Role, Words
from masklint.sampling import spread
from masklint.storage.paths import name_of, relative

#: Measures some files. Those that cannot be read are left out.
Probe = Callable[[Sequence[str]], Mapping[str, Record]]
Path = tuple[str, ...]

_SAMPLE = 5
_MANY_FOLDERS = 12


def path_below(root: str, folder: str) -> Path:
    return () if folder == root else tuple(relative(folder, root).split("/"))


def assign_roles(root: str, found: Sequence[FileGroup], probe: Probe, asides: bool = False) -> None:
    """Set each series' role. With `asides`, output and doc folders are searched too."""
    paths = {series.folder: path_below(root, series.folder) for series in found}
    containers = _containers(set(paths.values()))
    neighbours: dict[str, list[FileGroup]] = defaultdict(list)
    for series in found:
        neighbours[series.folder].append(series)

    folders = {
        series: _locate(series, paths[series.folder], containers, asides) for series in found
    }
    sample_words = _sample_words(folders)
    doubtful: dict[FileGroup, bool] = {}  # to whether content may overrule the name
    for series, stated in folders.items():
        path = paths[series.folder]
        if series.declared is not None:
            continue
        if not stated and not series.affix and all(map(is_split_name, path)):
            stated = _root_role(root, found)
        overrulable = _read_names(series, path, stated, asides, series.affix not in sample_words)
        twinned = series.role in ("mask", "image") and _has_twin(series, neighbours[series.folder])
        if series.role is None or overrulable or twinned:
            doubtful[series] = overrulable

    looks = _look_at(list(doubtful), paths, probe)
    for series, overrulable in doubtful.items():
        others = {looks.get(other) for other in neighbours[series.folder] if other is not series}
        _read_content(series, looks[series], overrulable, others)


def _containers(paths: set[Path]) -> set[Path]:
    """Folders whose name describes a project or a sample, not the role of the files in it.

    Such are `lung-segmentation/` and `plot_07/` above images and masks, and `run/` below both.
    """
    below: dict[Path, set[Role | None]] = defaultdict(set)
    above: dict[str, set[Role | None]] = defaultdict(set)
    weak: set[Path] = set()
    for path in paths:
        roles = [role_of(words(name)) for name in path]
        for depth, role in enumerate(roles):
            numbered = role == "aside" and any(word.isdigit() for word in words(path[depth]))
            if depth + 1 < len(path) and (role in ("mask", "image") or numbered):
                below[path[: depth + 1]].add(next(filter(None, reversed(roles[depth + 1 :])), None))
            if role in ("aside", "other"):
                above[path[depth]].update(roles[:depth])
                weak.add(path[: depth + 1])
    both = {"mask", "image"}
    whole = {path for path, roles in below.items() if roles >= both}
    cases = {(path[:-1], template(path[-1])) for path in whole & weak}
    partial = {
        path
        for path, roles in below.items()
        if len(roles) > 1 and roles & both and path not in weak and not _is_sure(path[-1], roles)
    }
    samples = {p for p in weak if above[p[-1]] >= both or (p[:-1], template(p[-1])) in cases}
    return whole | partial | samples


def _is_sure(name: str, roles_below: set[Role | None]) -> bool:
    return "image" not in roles_below and not SURE_MASK_WORDS.isdisjoint(words(name))


def _locate(series: FileGroup, path: Path, containers: set[Path], asides: bool) -> list[Words]:
    """Set the series' place, and return the words of the folders that state a role."""
    stated: list[Words] = []
    place: list[str] = []
    series.role_depth = None
    for depth, name in enumerate(path):
        found = words(name)
        role = role_of(found)
        if role is None or path[: depth + 1] in containers or (asides and role == "aside"):
            place.append(split_of(found) or "" if is_split_name(name) else name)
            continue
        if not stated:
            series.role_depth = depth
        stated.append(found)
        place += filter(None, [split_of(found), *(word for word in found if word.isdigit())])
    series.place = tuple(place)
    return stated


def _sample_words(folders: Mapping[FileGroup, list[Words]]) -> set[Words]:
    """Words such as the `vis` of `vis_07.png` name a sample if its image and mask have them."""
    roles: dict[Words, set[Role | None]] = defaultdict(set)
    for series, stated in folders.items():
        if stated and role_of(series.affix) in ("prediction", "other", "aside"):
            roles[series.affix].add(role_of(stated[-1]))
    return {affix for affix, seen in roles.items() if seen >= {"mask", "image"}}


def _root_role(root: str, found: Sequence[FileGroup]) -> list[Words]:
    """The root's own name speaks only for a folder that holds one kind of file."""
    name = words(name_of(root))
    plain = len(bare(name)) <= 1 and all(not series.affix for series in found[:50])
    return [name] if plain and role_of(name) in ("mask", "prediction", "other") else []


def _read_names(
    series: FileGroup, path: Path, folders: list[Words], asides: bool, telling: bool
) -> bool:
    """Set the role that names give. Returns whether the content should be asked as well.

    `telling` says whether the words in its file names count.
    """
    series.role, series.reason, series.named, series.evident = None, "", False, False
    sources = [(found, "folder") for found in reversed(folders)]
    if telling:
        sources.append((series.affix, "file"))
    claims: dict[Role, tuple[Words, str]] = {}
    for found, where in sources:
        if role := role_of(found):
            claims.setdefault(role, (found, where))
    if asides:
        claims.pop("aside", None)
    elif claims.get("aside", ((), ""))[1] == "file" and _is_shared_word(series):
        del claims["aside"]
    order: tuple[Role, ...] = ("prediction", "other", "aside", "mask", "image")
    series.role = next((role for role in order if role in claims), None)
    if series.role is None:
        return False
    found, where = claims[series.role]
    series.named, series.reason = True, f"'{role_word(found)}' in the {where} name"
    if series.role != "mask":
        return False
    series.sure = any(not SURE_MASK_WORDS.isdisjoint(own) for own, _ in sources)
    in_own_folder = where == "folder" and (not path or found == words(path[-1]))
    contested = claims.get("image", ((), ""))[1] == "folder"
    return contested or not in_own_folder or SURE_MASK_WORDS.isdisjoint(found)


def _is_shared_word(series: FileGroup) -> bool:
    """`run_01.png` and `doc_7.png` name a sample, where `7_result.png` names a role."""
    return words(series.stems[0])[:1] == series.affix[:1]


def _has_twin(series: FileGroup, neighbours: list[FileGroup]) -> bool:
    """Whether the names give another series in the folder the same role and the same samples."""
    for other in neighbours[:_MANY_FOLDERS]:
        if other is series:
            continue
        if role_of(other.affix) == "mask" and role_of(series.affix) != "mask":
            if series.role == "mask":  # `7` beside `7_mask`, in a folder named for masks
                return True
        elif (
            series.variant
            or other.variant
            or 2 * len(set(series.stems) & set(other.stems))
            >= max(len(series.stems), len(other.stems))
        ):
            return True
    return False


def _look_at(
    doubtful: list[FileGroup], paths: Mapping[str, Path], probe: Probe
) -> dict[FileGroup, Look | None]:
    """The look of a fixed sample from each family of series. None if nothing could be read."""
    children: dict[Path, set[str]] = defaultdict(set)
    for series in doubtful:
        path = paths[series.folder]
        for depth, name in enumerate(path):
            children[path[:depth]].add(name)
    families: dict[tuple[object, ...], list[FileGroup]] = defaultdict(list)
    for series in doubtful:
        path = paths[series.folder]
        shape = tuple(
            "*" if len(children[path[:depth]]) > _MANY_FOLDERS and _is_one_of_many(name) else name
            for depth, name in enumerate(path)
        )
        families[shape, series.affix, series.extension, series.role].append(series)
    samples = {key: _sample(members) for key, members in families.items()}
    records = probe([path for sample in samples.values() for path in sample])
    looks: dict[FileGroup, Look | None] = {}
    for key, members in families.items():
        seen = [records[path] for path in samples[key] if path in records]
        # A blank file says nothing, unless all are blank.
        seen = [record for record in seen if record.tally.distinct > 1] or seen
        votes = Counter(record.look for record in seen)
        order: tuple[Look, ...] = ("photo", "unsure", "mask")
        look = max(order, key=votes.__getitem__) if seen else None
        if look == "mask" and 2 * votes["mask"] <= len(seen):
            look = "unsure"
        for series in members:
            looks[series] = look
            series.colour = any(record.layout == "colour" for record in seen)
            series.evident = bool(seen) and all(map(_is_plainly_flat, seen))
    return looks


def _is_one_of_many(name: str) -> bool:
    return role_of(words(name)) is None or any(char.isdigit() for char in name)


def _is_plainly_flat(record: Record) -> bool:
    noise = record.tally.noise
    return record.look == "mask" and (noise is None or noise.edge_width < 2.5)


def _sample(members: list[FileGroup]) -> list[str]:
    chosen = spread(members, _SAMPLE)
    return [
        f"{series.folder}/{name}"
        for series in chosen
        for name in spread(series.names, -(-_SAMPLE // len(chosen)))
    ]


def _read_content(
    series: FileGroup, look: Look | None, overrulable: bool, others: set[Look | None]
) -> None:
    if series.role is None:
        if look is None:
            series.role, series.reason = "image", "no file could be read to tell"
        elif look == "mask":
            series.role, series.reason = "mask", "flat content"
        else:
            series.role = "image"
            series.reason = "photo-like content" if look == "photo" else "not flat enough for masks"
    elif series.role == "mask":
        beside_masks = look in ("photo", "unsure") and "mask" in others and not series.affix
        if (look == "photo" and overrulable) or beside_masks:
            series.role, series.named = "image", False
            series.reason = f"photo-like content, despite {series.reason}"
    elif look == "mask" and others & {"photo", "unsure"}:
        series.role, series.named = "mask", False
        series.reason = "flat content, beside photos of the same names"
