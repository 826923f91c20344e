"""From a listing to a layout. Each stage returns a new value, and roles are decided once."""

from collections import defaultdict
from collections.abc import Mapping
from enum import IntEnum
from itertools import chain
from typing import NamedTuple

from masklint.config.classes import DATASET_TABLE_NAMES
from masklint.config.settings import SetSettings, Settings
from masklint.discovery.class_tables import find_class_tables
from masklint.discovery.content import Probe, read_content
from masklint.discovery.file_groups import case_names, divide, sample_words, single_file
from masklint.discovery.hints import read_names
from masklint.discovery.leanings import find_leanings
from masklint.discovery.partners import Pairings, find_partners
from masklint.discovery.roles import Roles
from masklint.discovery.sets import gather_sets
from masklint.discovery.surroundings import Surroundings
from masklint.discovery.unchecked import find_unchecked, nearest_set
from masklint.discovery.unpaired import find_unpaired
from masklint.model.file_group import Declaration, FileGroup, Verdict
from masklint.model.layout import Layout
from masklint.storage.local import Listing
from masklint.storage.paths import compile_globs, join, name_of, parent


class _Masks(IntEnum):
    """The best evidence for any masks below the root."""

    NONE = 0
    LIKELY = 1
    CERTAIN = 2


class _Decided(NamedTuple):
    verdicts: dict[FileGroup, Verdict]
    paired: Pairings
    confidence: _Masks
    in_outputs: bool


def discover(root: str, listing: Listing, settings: Settings, probe: Probe) -> Layout:
    declarations = declared_sets(settings)
    groups = _group_files(listing, declarations)
    surroundings = Surroundings(root, listing)
    declared = {"mask" for own in declarations.values() if own.masks}
    declared |= {"image" for own in declarations.values() if own.images}

    def decide(in_outputs: bool) -> _Decided:
        known = read_content(root, read_names(root, groups, in_outputs), probe)
        leanings = find_leanings(root, known, declared)
        paired = find_partners(root, leanings, probe)
        roles = Roles(root, leanings, paired, surroundings, in_outputs)
        verdicts = {group: roles.decide(group) for group in known}
        masks = {group for group, verdict in verdicts.items() if verdict.role == "mask"}
        paired = {group: pairing for group, pairing in paired.items() if group in masks}
        best = _Masks.CERTAIN if masks & roles.certain else _Masks.LIKELY if masks else _Masks.NONE
        return _Decided(verdicts, paired, best, in_outputs)

    decided = decide(in_outputs=False)
    has_outputs = any(group.stated_role == "output" for group in decided.verdicts)
    if has_outputs and decided.confidence < _Masks.CERTAIN:
        decided = max(decided, decide(in_outputs=True), key=lambda own: own.confidence)
    layout = _arrange(root, listing, decided)
    if "" not in declarations and "mask" in declared:
        named = (g for g in layout.having("skipped") if g.stated_role == "mask")
        layout.notes |= {g.folder: "named as masks, but in no set of the config" for g in named}
    layout.unchecked = find_unchecked(layout, surroundings)
    for files in layout.unchecked:
        if files.may_be_masks and layout.sets:
            nearest_set(layout, files.paths[0]).unchecked_masks.append(files)
    return layout


def _arrange(root: str, listing: Listing, decided: _Decided) -> Layout:
    layout = Layout(root, listing, decided.verdicts, [])
    tables = {parent(path) for path in listing.others if name_of(path) in DATASET_TABLE_NAMES}
    layout.sets = gather_sets(root, layout.having("mask"), decided.paired, tables)
    named = {own for own in layout.sets if own.groups[0].stated_role == "mask"}
    labelled = {image for own in named for image in own.images} if layout.sets[1:] else set()
    for own in layout.sets:
        # Beside masks that are named as such, an unnamed flat folder may be a model's output.
        rival = own not in named and not labelled.isdisjoint(own.images)
        own.may_be_output = decided.in_outputs or rival
    find_unpaired(layout, decided.paired)
    find_class_tables(layout)
    return layout


def declared_sets(settings: Settings) -> dict[str, SetSettings]:
    """The globs that the user gave, by set name. --masks replaces those of the config."""
    own = {} if settings.masks else settings.sets
    return {
        name: globs for name, globs in {**own, "": settings}.items() if globs.masks or globs.images
    }


def _group_files(listing: Listing, declarations: Mapping[str, SetSettings]) -> list[FileGroup]:
    # A glob is more exact than a folder, so `--masks data --images 'data/*.jpg'` works.
    claims: list[tuple[str, Declaration]] = []
    for name, globs in declarations.items():
        claims += [(pattern, Declaration("mask", name)) for pattern in globs.masks]
        claims += [(pattern, Declaration("image", name)) for pattern in globs.images]
    claims.sort(key=lambda claim: (-len(claim[0]), claim[1].role != "mask"))
    matchers = [(compile_globs([pattern]).match, claim) for pattern, claim in claims]
    ignored = sample_words(chain.from_iterable(listing.rasters.values()))
    recurring = case_names(listing.rasters)
    groups = []
    for folder, names in listing.rasters.items():
        claimed: dict[Declaration | None, list[str]] = defaultdict(list)
        for name in names if matchers else ():
            path = join(folder, name)
            claimed[next((claim for match, claim in matchers if match(path)), None)].append(name)
        for declaration, members in (claimed or {None: names}).items():
            single = () if declaration else recurring.get(folder, ())
            groups += [single_file(folder, name) for name in members if name in single]
            if rest := [name for name in members if name not in single] if single else members:
                groups += divide(folder, rest, declaration, ignored)
    return groups
