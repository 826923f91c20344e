"""Deciding each group's role, once, from all the evidence."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Mapping

from masklint.discovery.content import SAMPLE_SIZE, case_patterns
from masklint.discovery.pairing import BY_CASE, Pairing
from masklint.discovery.sets import kind_of
from masklint.discovery.surroundings import MANY_FILES, Surroundings
from masklint.discovery.vocabulary import (
    COLOUR_WORDS,
    FIGURE_NAME_WORDS,
    role_of,
    subject_words,
    template,
    without_splits,
    words,
)
from masklint.model.file_group import FileGroup, Verdict
from masklint.sampling import spread
from masklint.storage.paths import name_of

_FIGURE = "it looks like a figure"
_NO_IMAGES = "no images go with them"


class Roles:
    """Weighs what the groups lean to against their partners and their surroundings."""

    def __init__(
        self,
        root: str,
        leanings: Mapping[FileGroup, Verdict],
        paired: Mapping[FileGroup, Pairing],
        surroundings: Surroundings,
        in_outputs: bool,
    ) -> None:
        self._leanings, self._paired = leanings, paired
        self._surroundings, self._in_outputs = surroundings, in_outputs
        self._claimed = {partner for pairing in paired.values() for partner in pairing.partners}
        self._claimed_by_named = {
            partner
            for group, pairing in paired.items()
            if group.stated_role == "mask"
            for partner in pairing.partners
        }
        candidates = [
            group
            for group, leaning in leanings.items()
            if (leaning.role == "mask" or group in paired) and group not in self._claimed
        ]
        self._patterns = case_patterns(root, {group.folder for group in candidates})
        #: How many files, and how many pairs, the cases of each family have between them.
        self._files, self._pairs = Counter[Hashable](), Counter[Hashable]()
        for group in candidates:
            family = self._family(group)
            self._files[family] += len(group.names)
            self._pairs[family] += paired[group].count if group in paired else 0
        #: The groups that no project would keep as figures.
        self.certain = {group for group in candidates if self._is_certain(group)}
        self._any_named = any(group.stated_role == "mask" for group in candidates)
        unpaired = any(group not in paired for group in candidates)
        self._paired_kinds = {kind_of(group) for group in paired} if unpaired else set()
        self._paired_folders = {group.folder for group in paired if group in self.certain}
        self._colour_copies = _colour_copies(candidates, paired)

    def decide(self, group: FileGroup) -> Verdict:
        leaning = self._leanings[group]
        if leaning.role == "mask" and group in self._claimed:
            return Verdict("image", "its names match those of the masks")
        if leaning.role == "image" and group in self._paired:
            leaning = Verdict("mask", "flatter than the photos of the same names")
        if leaning.role != "mask" or group.declared:
            return leaning
        if group in self._colour_copies:
            return Verdict("skipped", "a colour rendering of other masks")
        if doubt := self._doubt(group):
            many = doubt == _NO_IMAGES and self._files[self._family(group)] >= MANY_FILES
            suspect = many and (group.holds_volumes or not self._is_in_project(group))
            return Verdict("skipped", f"{leaning.reason}, but {doubt}", suspect)
        return leaning

    def _family(self, group: FileGroup) -> Hashable:
        """The same for the same files of two cases or splits."""
        by_case = group in self._paired and self._paired[group].how == BY_CASE
        path = self._patterns[group.folder]
        folder = tuple(without_splits(words(template(name))) for name in path)
        return folder, group.affix, template(group.stems[0]) if by_case else ""

    def _is_certain(self, group: FileGroup) -> bool:
        if group.declared:
            return True
        if _has_figure_names(group) and not (group.hint and group.hint.firm):
            return False
        if self._pairs[self._family(group)] >= MANY_FILES:
            return not _is_drawn_in_colour(group) or self._has_photos(group)
        if self._in_outputs or group.stated_role != "mask":
            return False
        return self._surroundings.is_named_for_masks(group.folder)

    def _has_photos(self, group: FileGroup) -> bool:
        pairing = self._paired.get(group)
        return pairing is None or any(partner.look != "mask" for partner in pairing.partners)

    def _is_in_project(self, group: FileGroup) -> bool:
        return self._surroundings.is_in_project(group.folder)

    def _doubt(self, group: FileGroup) -> str:
        """Return why a group that leans to masks holds none, if there is a reason."""
        if group in self._paired:
            guessed = group.stated_role != "mask" and not group.is_plainly_flat
            rival = guessed and not self._claimed_by_named.isdisjoint(self._paired[group].partners)
            if rival or (self._in_outputs and _is_named_for_a_model(group)):
                return "they may be predictions"
            figure = self._is_figure(group) or (self._in_outputs and self.certain)
            return _FIGURE if figure and group not in self.certain else ""
        if group in self.certain or group.folder in self._paired_folders:
            return ""
        if self._is_figure(group):
            return _FIGURE
        if kind_of(group) in self._paired_kinds:  # a case that has lost its image
            return ""
        return "" if self._stands_alone(group) else _NO_IMAGES

    def _is_figure(self, group: FileGroup) -> bool:
        if group.holds_volumes:
            return False
        if _has_figure_names(group) or _is_drawn_in_colour(group):
            return True
        if not self._surroundings.keeps_figures(group.folder) or len(group.names) >= MANY_FILES:
            return False
        pairing = self._paired.get(group)
        by_chance = group.stated_role != "mask" and (pairing is None or pairing.how == BY_CASE)
        return by_chance or bool(self.certain and group.folder not in self._paired_folders)

    def _stands_alone(self, group: FileGroup) -> bool:
        """Whether masks without images are masks all the same."""
        if self._in_outputs:
            return False
        if group.stated_role != "mask":
            if self._claimed_by_named:
                return False
            if group.content and group.content.small_ids and _is_numbered(group):
                return True
            alone = not self._paired and not self._any_named
            return alone and group.is_plainly_flat and not self._is_in_project(group)
        if group.holds_volumes:
            return True
        if self._files[self._family(group)] < MANY_FILES:
            return not self._paired and not self._is_in_project(group)
        return not (group.is_in_colour and self._surroundings.keeps_figures(group.folder))


def _is_named_for_a_model(group: FileGroup) -> bool:
    """`output` beside `input` holds masks, and `deeplab_results` holds a model's."""
    found = words(name_of(group.folder))
    return role_of(found) == "output" and bool(subject_words(found))


def _has_figure_names(group: FileGroup) -> bool:
    stems = spread(group.stems, SAMPLE_SIZE)
    return 2 * sum(not FIGURE_NAME_WORDS.isdisjoint(words(stem)) for stem in stems) > len(stems)


def _is_numbered(group: FileGroup) -> bool:
    stems = spread(group.stems, SAMPLE_SIZE)
    return len(stems) >= MANY_FILES and len(set(map(template, stems))) == 1


def _is_drawn_in_colour(group: FileGroup) -> bool:
    """Charts and diagrams are flat, but in colour and with smooth edges."""
    return group.content is not None and group.content.in_colour and not group.content.exact


def _colour_copies(masks: list[FileGroup], paired: Mapping[FileGroup, Pairing]) -> set[FileGroup]:
    """A `_color` rendering beside the ids is for people to look at. No loader reads it."""
    by_subject: dict[Hashable, list[FileGroup]] = defaultdict(list)
    for group in masks:
        by_subject[paired[group].partners[0] if group in paired else group.folder].append(group)
    copies = set()
    for members in by_subject.values():
        if len(members) > 1:
            shared = set.intersection(*(set(words(group.folder)) for group in members))
            own = {g: {*words(g.folder), *g.affix} - shared for g in members}
            in_colour = {g for g in members if own[g] & COLOUR_WORDS and not _is_class(g, paired)}
            copies |= in_colour if len(in_colour) < len(members) else set()
    return copies


def _is_class(group: FileGroup, paired: Mapping[FileGroup, Pairing]) -> bool:
    """Colour may name a defect. Then `masks/color/` is grey, or goes with `images/color/`."""
    name = name_of(group.folder)
    parallel = group in paired and name_of(paired[group].partners[0].folder) == name
    content = group.content  # small ids may be a palette's
    grey = content is not None and not content.in_colour and not content.small_ids
    return (parallel or (grey and name.lower() in COLOUR_WORDS)) and COLOUR_WORDS.isdisjoint(
        group.affix
    )
