"""Finding each mask's images: first the folder, then the name.

Names repeat across folders (every video has a frame 00000), so a mask never
looks further afield once a closer folder has answered for its group.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from operator import attrgetter

from masklint.discovery.file_groups import MAX_CASE_FILES
from masklint.discovery.name_matching import Pool
from masklint.discovery.vocabulary import bare, is_split_name, split_of, subject_words, words
from masklint.model.file_group import FileGroup
from masklint.storage.paths import ancestors, common_folder, is_within, name_of, parent

BY_CASE = "by case folder"


@dataclass
class Pairing:
    """The images of one group of masks."""

    #: For each mask, the paths of its images.
    images: list[tuple[str, ...]]
    #: The groups that those come from.
    partners: list[FileGroup]
    #: The nearest folder that holds both.
    home: str
    how: str = "by name"

    @property
    def count(self) -> int:
        """How many masks have an image."""
        return sum(map(bool, self.images))

    def is_near(self, masks: FileGroup) -> bool:
        """Whether the images lie in the masks' folder, beside it, or below one beside it."""
        return is_within(self.home, parent(masks.folder))


@dataclass
class Candidates:
    """Some groups of files, as one pool of names."""

    groups: Sequence[FileGroup]
    owners: list[FileGroup] = field(init=False)
    paths: list[str] = field(init=False)
    pool: Pool = field(init=False)

    def __post_init__(self) -> None:
        self.owners = [group for group in self.groups for _ in group.names]
        self.paths = [path for group in self.groups for path in group.paths]
        self.pool = Pool([stem for group in self.groups for stem in group.stems])
        self._folders = {group.folder for group in self.groups}
        self._by_folder: Pool | None = None

    def pair(self, masks: FileGroup) -> Pairing | None:
        found, how = self.pool.match(masks.stems), "by name"
        prefixed = self.pool.match_with_prefix(name_of(masks.folder), masks.stems)
        if any(prefixed) and sum(map(bool, prefixed)) >= sum(map(bool, found)):
            found, how = prefixed, "by folder and name"
        if not any(found) and bare(words(name_of(masks.folder))):
            found = self.pool.match([name_of(masks.folder)]) * len(masks.stems)
            how = "by the masks' folder name"
        if not any(found) and len(self._folders) > 1:
            self._by_folder = self._by_folder or Pool([name_of(s.folder) for s in self.owners])
            found = [
                positions if len(positions) <= MAX_CASE_FILES and bare(words(stem)) else []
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
        home = common_folder([masks.folder, *(group.folder for group in partners)])
        return Pairing(images, partners, home, how)

    def _nearest_folders(self, masks: FileGroup, found: list[list[int]]) -> list[list[int]]:
        """A folder that loses one mask to a nearer folder cannot stand in for another's image."""
        crowd = MAX_CASE_FILES**2
        found = [positions if len(positions) <= crowd else [] for positions in found]
        matches = Counter(self.owners[at].folder for positions in found for at in positions)

        @cache
        def affinity(images: FileGroup) -> tuple[int, ...]:
            return 2 * matches[images.folder] >= len(found), *_affinity(masks, images)

        losers: set[FileGroup] = set()
        for positions in found:
            if len(positions) > 1:
                rivals = {self.owners[at] for at in positions}
                best = max(map(affinity, rivals))
                losers.update(rival for rival in rivals if affinity(rival) < best)
        kept = ([at for at in positions if self.owners[at] not in losers] for positions in found)
        return [tied if len(tied) <= MAX_CASE_FILES else [] for tied in kept]


def _affinity(masks: FileGroup, images: FileGroup) -> tuple[int, ...]:
    home = common_folder([masks.folder, images.folder])
    own, other = (set(words(group.folder[len(home) :])) for group in (masks, images))
    own_rest, other_rest = (set(bare(tuple(found))) for found in (own, other))
    same_split = split_name(masks) == split_name(images)
    # Of `images` and `images_small`, plain masks go with the first. `A` and `B` stay tied.
    named = images.stated_role == "image"
    distance = len(other_rest - own_rest) if named else 0
    return len(home), same_split, len(own_rest & other_rest), named, -distance


def split_name(group: FileGroup) -> str | None:
    return next((name for name in reversed(group.place) if split_of((name,))), None)


def pair_groups(
    root: str,
    masks: Sequence[FileGroup],
    images: Sequence[FileGroup],
    earlier: Mapping[FileGroup, Pairing] | None = None,
) -> dict[FileGroup, Pairing]:
    """`earlier` are the pairings of other masks, whose images a distant mask may not take."""
    paired: dict[FileGroup, Pairing] = {}
    for key_of in (attrgetter("folder"), partial(subject_key, root), attrgetter("place")):
        if waiting := [group for group in masks if group not in paired]:
            paired |= _pair_by_key(root, waiting, images, key_of)
    if unpaired := [group for group in masks if group not in paired]:
        paired |= _DistantSearch(root, images, {**(earlier or {}), **paired}).pair(unpaired)
    return _without_others_namesakes(root, paired)


def _pair_by_key(
    root: str,
    masks: Sequence[FileGroup],
    images: Sequence[FileGroup],
    key_of: Callable[[FileGroup], Hashable],
) -> Iterator[tuple[FileGroup, Pairing]]:
    """Pair masks with the images that have the same key, unless it is None."""
    alike: dict[Hashable, list[FileGroup]] = defaultdict(list)
    for group in images:
        alike[key_of(group)].append(group)
    pools: dict[Hashable, Candidates] = {}
    for group in masks:
        if (key := key_of(group)) is not None and key in alike:
            candidates = pools.get(key) or Candidates(alike[key])
            if len(candidates.paths) > MAX_CASE_FILES:  # a pool per case would fill the memory
                pools[key] = candidates
            if pairing := candidates.pair(group) or _pair_case(root, group, candidates):
                yield group, pairing


def _without_others_namesakes(
    root: str, paired: dict[FileGroup, Pairing]
) -> dict[FileGroup, Pairing]:
    """`tennis` belongs to `tennis_mask`, although `dance_mask` has frames of the same numbers."""
    apart = [g for g, own in paired.items() if g.stated_role == "mask" and own.home != g.folder]
    subjects = {group: key for group in apart if (key := subject_key(root, group))}
    images = {g: subject_key(root, paired[g].partners[0]) for g in subjects}
    taken = {key for group, key in subjects.items() if key == images[group]}
    strangers = {g for g, key in subjects.items() if key != images[g] and images[g] in taken}
    return {group: pairing for group, pairing in paired.items() if group not in strangers}


def subject_key(root: str, group: FileGroup) -> Hashable:
    """The same for `cloth-mask` and its sister `cloth`. None if a name states no subject."""
    folder, split = group.folder, ""
    if is_split_name(name_of(folder)):
        folder, split = parent(folder), name_of(folder)
    found = words(name_of(folder))
    if folder == root or not subject_words(found):
        return None
    return parent(folder), bare(found), split_of(found) or split


class _DistantSearch:
    """Tries each folder above the masks in turn, the deepest first."""

    def __init__(
        self, root: str, images: Sequence[FileGroup], paired: Mapping[FileGroup, Pairing]
    ) -> None:
        self._root, self._images = root, _by_ancestor(root, images)
        #: For each group of images, the home and the branch of the masks that have it.
        self._claims: dict[FileGroup, list[tuple[str, str]]] = defaultdict(list)
        for group, pairing in paired.items():
            self._claim(group, pairing)

    def pair(self, masks: Sequence[FileGroup]) -> dict[FileGroup, Pairing]:
        #: None for masks whose counterpart was found, and has no image for them.
        settled: dict[FileGroup, Pairing | None] = {}
        waiting = _by_ancestor(self._root, masks)
        for home in sorted(waiting, key=lambda folder: (-folder.count("/"), folder)):
            branches: dict[str, list[FileGroup]] = defaultdict(list)
            for group in waiting[home]:
                if group not in settled:
                    branches[_branch(home, group)].append(group)
            for branch, members in branches.items():
                settled |= self._pair_branch(home, members, self._free_images(home, branch))
        return {group: pairing for group, pairing in settled.items() if pairing}

    def _claim(self, masks: FileGroup, pairing: Pairing) -> None:
        for partner in pairing.partners:
            # Masks at the top of a branch leave their images to its folders: `masks/liver`.
            branch = "/" if parent(masks.folder) == pairing.home else _branch(pairing.home, masks)
            self._claims[partner].append((pairing.home, branch))

    def _free_images(self, home: str, branch: str) -> dict[str, list[FileGroup]]:
        """Return the images by their folder's name, and all of them under ""."""
        free: dict[str, list[FileGroup]] = {"": []}
        for group in self._images.get(home, []):
            # Images are shared only with another kind of mask that is just as near.
            if all(at == home and by != branch for at, by in self._claims.get(group, [])):
                free[""].append(group)
                free.setdefault(name_of(group.folder), []).append(group)
        return free

    def _pair_branch(
        self, home: str, masks: list[FileGroup], free: dict[str, list[FileGroup]]
    ) -> dict[FileGroup, Pairing | None]:
        @cache
        def candidates(name: str, split: str | None) -> Candidates:
            return Candidates(
                [g for g in free[name] if not split or split_name(g) in (split, None)]
            )

        settled: dict[FileGroup, Pairing | None] = {}
        for group in masks:
            own = [
                name_of(at) for at in (group.folder, parent(group.folder)) if len(at) > len(home)
            ]
            counterpart = next((name for name in own if name in free), "")
            pool = candidates(counterpart, split_name(group))
            found = pool.pair(group) or _pair_case(self._root, group, pool)
            if found and _is_convincing(group, found):
                settled[group] = found
                self._claim(group, found)
            elif counterpart and not is_split_name(counterpart):
                settled[group] = None
        return settled


def _by_ancestor(root: str, found: Iterable[FileGroup]) -> dict[str, list[FileGroup]]:
    below: dict[str, list[FileGroup]] = defaultdict(list)
    for group in found:
        for folder in ancestors(group.folder):
            below[folder].append(group)
            if folder == root:
                break
    return below


def _branch(home: str, group: FileGroup) -> str:
    """The child of `home` that the group lies in."""
    return group.folder[len(home) :].lstrip("/").partition("/")[0]


def _is_convincing(masks: FileGroup, pairing: Pairing) -> bool:
    """Far from home, a few equal names are chance: many datasets have a 0001.png."""
    declared = masks.declared is not None and pairing.partners[0].declared is not None
    return declared or pairing.is_near(masks) or 2 * pairing.count >= len(pairing.images)


def _pair_case(root: str, masks: FileGroup, candidates: Candidates) -> Pairing | None:
    """In a folder that holds one case, masks belong to its images whatever their names."""
    count = len(candidates.paths)
    if not 0 < count <= MAX_CASE_FILES:
        return None
    home = common_folder([masks.folder, *(group.folder for group in candidates.groups)])
    if home not in (masks.folder, parent(masks.folder)):
        return None
    stems = [stem for group in candidates.groups for stem in group.stems]
    # Volumes are no figures, and their shapes will tell whether they belong together.
    case_folder = (
        (home != root and not is_split_name(name_of(home)))
        or stems == [name_of(home)]
        or masks.holds_volumes
    )
    # A lone image with a name like the mask's, but another number, is not that mask's image.
    alike = {len(bare(words(stem))) for stem in stems} == {len(bare(words(masks.stems[0])))}
    numbered = alike and all(word.isdigit() for word in bare(words(stems[0]))[-1:])
    if is_nameless(masks) or (
        count == 1 and case_folder and not (numbered and bare(words(stems[0])))
    ):
        return candidates.pairing(masks, [list(range(count))] * len(masks.stems), BY_CASE)
    return None


def is_nameless(masks: FileGroup) -> bool:
    """Whether the names say what the files are, and not whose: `mask.png`, `brainmask.nii`."""
    own = set(masks.affix) if masks.in_every_case else set()
    return all(own.issuperset(bare(words(stem))) for stem in masks.stems)
