"""From paths to measured sets: list, pair, measure, infer the scheme."""

import contextlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

from msgspec.structs import replace

from masklint.config.choices import StoredChoice, find_choice
from masklint.config.classes import ClassTable, parse_classes, read_table, table_conflict
from masklint.config.profiles import load_profile
from masklint.config.settings import SetSettings, Settings
from masklint.discovery.class_tables import table_above
from masklint.discovery.known_masks import guessed_masks
from masklint.discovery.surroundings import Surroundings
from masklint.discovery.unsupported_labels import explain_no_masks, foreign_notes
from masklint.engine.measuring import Measurer
from masklint.engine.scope import Scope
from masklint.errors import MasklintError, NoMasksError, unknown_name
from masklint.measure.mask import Record
from masklint.model.layout import Layout, SetLayout, Unchecked
from masklint.model.scheme import Scheme
from masklint.rules import ImageFile, MaskSet, Rule, Sample
from masklint.schemes.declared import settle_scheme
from masklint.sources.source import find_layouts
from masklint.storage.local import is_raster_name, split_extension
from masklint.storage.paths import Display, common_folder, is_within, name_of

if TYPE_CHECKING:
    from masklint.engine.changes import Change

_MAX_MASKS_TO_ALIGN = 4


@dataclass
class Survey:
    layouts: list[Layout]
    scope: Scope
    #: The sets that the scope touches, whole.
    sets: list[MaskSet] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    show: Display = field(default_factory=Display)
    #: The paths that the user gave.
    named: frozenset[str] = frozenset()
    change: "Change | None" = None

    @property
    def root(self) -> str:
        """The folder that holds every dataset that was found."""
        return common_folder(layout.root for layout in self.layouts)

    @cached_property
    def chosen(self) -> list[SetLayout]:
        """The sets that the scope touches."""
        return [own for layout in self.layouts for own in layout.sets if self.scope.concerns(own)]

    @cached_property
    def unchecked(self) -> list[Unchecked]:
        """The files in scope that are in no set. Those that may be masks come first."""
        found = [
            files._replace(paths=paths)
            for layout in self.layouts
            for files in layout.unchecked
            if (paths := list(filter(self.scope.holds, files.paths)))
        ]
        return sorted(found, key=lambda files: (not files.may_be_masks, -len(files.paths)))

    def layout_of(self, found: SetLayout) -> Layout:
        return next(layout for layout in self.layouts if found in layout.sets)

    def tag_of(self, found: SetLayout) -> str:
        """The last part of a set's name, if other sets have the same folder."""
        if sum(other.folder == found.folder for other in self.layout_of(found).sets) == 1:
            return ""
        name = name_of(found.name)
        return split_extension(name)[0] if is_raster_name(name) else name

    def choice_of(self, found: SetLayout, measurer: Measurer) -> StoredChoice:
        if not measurer.storage.is_local:
            return StoredChoice()
        return find_choice(
            found.folder,
            self.tag_of(found),
            lambda folder: any(is_within(group.folder, folder) for group in found.groups),
            measurer.storage,
        )


def find_datasets(
    targets: Sequence[str], settings: Settings, measurer: Measurer, change: "Change | None" = None
) -> Survey:
    """Discovery alone. The survey has no sets yet."""
    show = Display()
    unseen: list[Unchecked] = []
    for target in () if change else targets:
        if not measurer.storage.exists(target):
            raise MasklintError(f"{show(target)} does not exist. Check the path.")
    if change:
        from masklint.engine.change_survey import survey_changes

        layouts, scope, unseen = survey_changes(change, targets, settings, measurer)
    else:
        layouts = find_layouts(targets, measurer.storage, settings, measurer)
        scope = Scope(targets)
        if not any(scope.concerns(found) for layout in layouts for found in layout.sets):
            raise NoMasksError(explain_no_masks(targets, layouts, settings, measurer.storage))
    for layout in layouts if len(layouts) > 1 else ():
        for found in layout.sets:
            found.name = f"{show(layout.root)}/{found.name}"
    names = {found.name for layout in layouts for found in layout.sets}
    for name, own in settings.sets.items():
        whole = any(layout.root == settings.root for layout in layouts)
        if whole and names and not own.masks and not settings.masks and name not in names:
            raise unknown_name("set in the config", name, names)
    if unseen:
        root = layouts[0].root
        layouts[0].sets.append(
            SetLayout("(unchecked)", root, root, [], {}, unchecked_changes=unseen)
        )
    survey = Survey(layouts, scope, show=show, named=frozenset(targets), change=change)
    for layout in layouts:
        notes = layout.notes | foreign_notes(layout)
        survey.notes += [
            f"{show(at)}: {note}" for at, note in sorted(notes.items()) if scope.holds(at)
        ]
    return survey


def measure_sets(
    survey: Survey, settings: Settings, measurer: Measurer, rules: Sequence[Rule]
) -> None:
    """Fill in the survey's sets."""
    chosen = survey.chosen
    records = measurer.masks([path for found in chosen for path in found.pairs])
    own_images = [[*found.images, *found.unlabelled, *found.spare_images] for found in chosen]
    files = measurer.headers(dict.fromkeys(path for paths in own_images for path in paths))
    if any(rule.compares_images for rule in rules):
        _hash_likely_copies(files, measurer)
    profile = load_profile(settings.profile) if settings.profile else None

    surroundings: dict[SetLayout, Surroundings] = {}
    for layout in survey.layouts:
        surroundings |= dict.fromkeys(layout.sets, Surroundings(layout.root, layout.listing))

    for found, paths in zip(chosen, own_images, strict=True):
        samples = [Sample(p, records[p], own) for p, own in found.pairs.items() if p in records]
        scheme = scheme_of(found, [sample.record for sample in samples], survey, settings, measurer)
        own = {path: files[path] for path in paths if path in files}
        masks = MaskSet(found, scheme, samples, own, {}, survey.show, profile)
        # An array does not say which axis holds planes. Its image does.
        arrays = [s for s in samples if s.record.header.traits.has_unnamed_axes]
        if 2 * sum(masks.planes(s) > s.record.header.channels for s in arrays) > len(samples):
            masks.scheme = replace(scheme, layered=True)
        masks.tag, masks.stored = survey.tag_of(found), survey.choice_of(found, measurer)
        masks.declared = settings.for_set(found.name, masks.stored.choice)
        masks.guessed = _guessed(masks, survey, surroundings[found])
        survey.sets.append(masks)
    for layout in survey.layouts if survey.sets else ():
        for folder, cause in layout.listing.failures.items():
            survey.sets[0].unreadable[folder] = (
                f"the folder cannot be listed ({cause}). Make it readable"
            )
    if settings.deep:
        _look_deeper(survey.sets, files, measurer)
    for masks, paths in zip(survey.sets, own_images, strict=True):
        for path in (*masks.layout.pairs, *paths) if measurer.failures else ():
            if path in measurer.failures:
                masks.unreadable[path] = measurer.failures[path]


def scheme_of(
    found: SetLayout,
    records: Sequence[Record],
    survey: Survey,
    settings: Settings,
    measurer: Measurer,
) -> Scheme:
    declared = settings.for_set(found.name, survey.choice_of(found, measurer).choice)
    tables = _class_tables(found, declared, measurer, survey)
    if conflict := table_conflict(tables, survey.show):
        return replace(settle_scheme(records, found.words, declared, None), table_conflict=conflict)
    table = max(tables, key=lambda table: len(table.ids), default=None)
    scheme = settle_scheme(records, found.words, declared, table)
    root = survey.layout_of(found).root
    if table or root == settings.root or not (above := table_above(root, measurer.storage)):
        return scheme
    # A table above the dataset is taken for its own only if it fits.
    with contextlib.suppress(MasklintError):
        stated = settle_scheme(
            records, found.words, declared, read_table(above, measurer.storage.open)
        )
        return scheme if stated.table_misfit else stated
    return scheme


def _guessed(masks: MaskSet, survey: Survey, around: Surroundings) -> frozenset[str]:
    shapes = {sample.path: sample.record.header.shape for sample in masks.samples}
    shapes |= {path: image.header.shape for path, image in masks.images.items()}
    return guessed_masks(masks.layout, around, shapes, masks.scheme.colour, survey.named)


def _class_tables(
    found: SetLayout, declared: SetSettings, measurer: Measurer, survey: Survey
) -> list[ClassTable]:
    if declared.classes:
        return [parse_classes(declared.classes, measurer.storage.open)]
    tables = []
    for path in found.class_tables:
        try:
            tables.append(read_table(path, measurer.storage.open))
        except MasklintError as error:  # nobody asked for it, so it must not stop the run
            if (note := str(error)) not in survey.notes:
                survey.notes.append(note)
    return tables


def _hash_likely_copies(files: dict[str, ImageFile], measurer: Measurer) -> None:
    keys = [(file.size, file.partial_checksum) for file in files.values()]
    alike = Counter(keys)
    if len(alike) < len(keys):
        suspects = [path for path, key in zip(files, keys, strict=True) if alike[key] > 1]
        for path, digest in measurer.digests(suspects).items():
            files[path].digest = digest


def _look_deeper(sets: Sequence[MaskSet], files: dict[str, ImageFile], measurer: Measurer) -> None:
    samples: dict[str, list[Sample]] = {path: [] for path in files}
    for masks in sets if measurer.jobs.pair_rules else ():
        for sample in masks.samples:
            image = sample.images[0] if sample.images else ""
            # One object of many says too little about the pose of the whole.
            if image in files and len(masks.masks_of[image]) <= _MAX_MASKS_TO_ALIGN:
                samples[image].append(sample)
    items = [(image, *(sample.path for sample in own)) for image, own in samples.items()]
    for image, record in measurer.deep(items).items():
        files[image].measures = record.image
        for sample, measures in zip(samples[image], record.pairs, strict=True):
            sample.pair_measures = measures
