"""Finding each mask's images: first the folder, then the name.

Names repeat across folders (every video has a frame 00000), so a mask never
looks further afield once a closer folder has answered for its series.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache, partial

from masklint.discovery.name_matching import Pool
from masklint.discovery.vocabulary import bare, is_split_name, split_of, words
from masklint.model.file_group import FileGroup, Words
from masklint.storage.paths import ancestors, common_folder, is_within, name_of, parent

_MAX_TIED_FOLDERS = 16
_MAX_CASE_IMAGES = 16


@dataclass
class Pairing:
    """The images of one series of masks."""

    #: For each mask, the paths of its images.
    images: list[tuple[str, ...]]
    #: The series that those come from.
    partners: list[FileGroup]
    #: The nearest folder that holds both.
    home: str
    how: str = "by name"


@dataclass
class Candidates:
    """Some series of files, as one pool of names."""

    series: Sequence[FileGroup]
    owners: list[FileGroup] = field(init=False)
    paths: list[str] = field(init=False)
    pool: Pool = field(init=False)

    def __post_init__(self) -> None:
        self.owners = [series for series in self.series for _ in series.names]
        self.paths = [path for series in self.series for path in series.paths]
        self.pool = Pool([stem for series in self.series for stem in series.stems])
        self._folders = {series.folder for series in self.series}
        self._by_folder: Pool | None = None

    def pair(self, masks: FileGroup) -> Pairing | None:
        found, how = self.pool.match(masks.stems), "by name"
        if not any(found) and bare(words(name_of(masks.folder))):
            found = self.pool.match([name_of(masks.folder)]) * len(masks.stems)
            how = "by the masks' folder name"
        if not any(found) and len(self._folders) > 1:
            self._by_folder = self._by_folder or Pool([name_of(s.folder) for s in self.owners])
            found = [
                positions if len(positions) <= _MAX_CASE_IMAGES and bare(words(stem)) else []
                for stem, positions in zip(
                    masks.stems, self._by_folder.match(masks.stems), strict=True
                )
            ]
            how = "by the images' folder name"
        if len(self._folders) > 1:
            found = self._nearest_folders(masks, found)
        return self.pairing(masks, found, how)

    def pairing(self, masks: FileGroup, found: list[list[int]], how: str) -> Pairing | None:
        partners = list(dict.fromkeys(self.owners[at] for positions in found for at in positions))
        if not partners:
            return None
        paths = self.paths
        images = [
            (paths[positions[0]],) if len(positions) == 1 else tuple(paths[at] for at in positions)
            for positions in found
        ]
        home = common_folder([masks.folder, *(series.folder for series in partners)])
        return Pairing(images, partners, home, how)

    def _nearest_folders(self, masks: FileGroup, found: list[list[int]]) -> list[list[int]]:
        """A folder that loses one mask to a nearer folder cannot stand in for another's image."""
        affinity = cache(partial(_affinity, masks))
        crowd = _MAX_TIED_FOLDERS * _MAX_CASE_IMAGES
        found = [positions if len(positions) <= crowd else [] for positions in found]
        losers: set[FileGroup] = set()
        for positions in found:
            if len(positions) > 1:
                rivals = {self.owners[at] for at in positions}
                best = max(map(affinity, rivals))
                losers.update(rival for rival in rivals if affinity(rival) < best)
        kept = ([at for at in positions if self.owners[at] not in losers] for positions in found)
        return [tied if len(tied) <= _MAX_TIED_FOLDERS else [] for tied in kept]


def _affinity(masks: FileGroup, images: FileGroup) -> tuple[int, ...]:
    home = common_folder([masks.folder, images.folder])
    own, other = (set(words(series.folder[len(home) :])) for series in (masks, images))
    own_rest, other_rest = (set(bare(tuple(found))) for found in (own, other))
    same_split = split_name(masks) == split_name(images)
    # Of `images` and `images_small`, plain masks go with the first. `A` and `B` stay tied.
    distance = len(other_rest - own_rest) if images.named else 0
    return len(home), same_split, len(own_rest & other_rest), images.named, -distance


def split_name(series: FileGroup) -> str | None:
    return next((name for name in reversed(series.place) if split_of((name,))), None)


def pair_series(
    root: str, masks: Sequence[FileGroup], images: Sequence[FileGroup]
) -> dict[FileGroup, Pairing]:
    paired: dict[FileGroup, Pairing] = {}
    by_folder: dict[str, list[FileGroup]] = defaultdict(list)
    by_place: dict[Words, list[FileGroup]] = defaultdict(list)
    for series in images:
        by_folder[series.folder].append(series)
        by_place[series.place].append(series)

    pools: dict[object, Candidates] = {}
    for series in masks:
        for key, group in (
            (series.folder, by_folder.get(series.folder)),
            (series.place, by_place.get(series.place)),
        ):
            if group:
                candidates = pools.get(key) or Candidates(group)
                if len(candidates.paths) > _MAX_CASE_IMAGES:
                    pools[key] = candidates
                if pairing := candidates.pair(series) or _pair_case(root, series, candidates):
                    paired[series] = pairing
                    break
    _pair_further_afield(root, [series for series in masks if series not in paired], images, paired)
    return paired


def _pair_further_afield(
    root: str, masks: list[FileGroup], images: Sequence[FileGroup], paired: dict[FileGroup, Pairing]
) -> None:
    """Try each folder above the masks in turn, the deepest first."""
    waiting, available = _by_ancestor(root, masks), _by_ancestor(root, images if masks else [])
    claims: dict[FileGroup, list[tuple[str, str]]] = defaultdict(list)

    settled: set[FileGroup] = set()

    def claim(series: FileGroup, pairing: Pairing) -> None:
        paired[series] = pairing
        for partner in pairing.partners:
            claims[partner].append((pairing.home, _branch(pairing.home, series)))

    for series, pairing in list(paired.items()) if masks else []:
        claim(series, pairing)
    for home in sorted(waiting, key=lambda folder: (-folder.count("/"), folder)):
        pools: dict[tuple[str, str | None, str], Candidates] = {}
        free: dict[str, dict[str, list[FileGroup]]] = {}
        for series in waiting[home]:
            if series in paired or series in settled:
                continue
            branch = _branch(home, series)
            if branch not in free:
                # Images are shared only with another kind of mask that is just as near.
                free[branch] = {"": []}
                for other in available.get(home, []):
                    if all(at == home and by != branch for at, by in claims.get(other, [])):
                        free[branch][""].append(other)
                        free[branch].setdefault(name_of(other.folder), []).append(other)
            own = map(name_of, (series.folder, parent(series.folder)))
            name = next((name for name in own if name in free[branch]), "")
            key = (branch, split := split_name(series), name)
            if key not in pools:
                fitting = [
                    other
                    for other in free[branch][name]
                    if not split or split_name(other) in (split, None)
                ]
                pools[key] = Candidates(fitting)
            found = pools[key].pair(series) or _pair_case(root, series, pools[key])
            if found and _is_convincing(series, found):
                claim(series, found)
            elif name and not is_split_name(
                name
            ):  # its counterpart is here, and has no image for it
                settled.add(series)


def _by_ancestor(root: str, found: Iterable[FileGroup]) -> dict[str, list[FileGroup]]:
    below: dict[str, list[FileGroup]] = defaultdict(list)
    for series in found:
        for folder in ancestors(series.folder):
            below[folder].append(series)
            if folder == root:
                break
    return below


def _branch(home: str, series: FileGroup) -> str:
    """The child of `home` that the series lies in."""
    return series.folder[len(home) :].lstrip("/").partition("/")[0]


def _is_convincing(masks: FileGroup, pairing: Pairing) -> bool:
    """Far from home, a few equal names are chance: many datasets have a 0001.png."""
    declared = masks.declared is not None and pairing.partners[0].declared is not None
    near = is_within(pairing.home, parent(masks.folder))
    return declared or near or 2 * sum(map(bool, pairing.images)) >= len(pairing.images)


def _pair_case(root: str, masks: FileGroup, candidates: Candidates) -> Pairing | None:
    """In a folder that holds one case, masks belong to its images whatever their names."""
    count = len(candidates.paths)
    if not 0 < count <= _MAX_CASE_IMAGES:
        return None
    home = common_folder([masks.folder, *(series.folder for series in candidates.series)])
    if home not in (masks.folder, parent(masks.folder)):
        return None
    nameless = all(not bare(words(stem)) for stem in masks.stems)
    stems = [stem for series in candidates.series for stem in series.stems]
    case_folder = (home != root and not is_split_name(name_of(home))) or stems == [name_of(home)]
    # A lone image with a name like the mask's, but another number, is not that mask's image.
    alike = {len(bare(words(stem))) for stem in stems} == {len(bare(words(masks.stems[0])))}
    numbered = alike and all(word.isdigit() for word in bare(words(stems[0]))[-1:])
    if nameless or (count == 1 and case_folder and not (numbered and bare(words(stems[0])))):
        return candidates.pairing(masks, [list(range(count))] * len(masks.stems), "by case folder")
    return None
