"""Deciding what to write for each mask of a set. Writes nothing."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cache

from msgspec.structs import replace

from masklint.config.settings import Choice
from masklint.engine.run import Audit, Run
from masklint.errors import RefusedError
from masklint.fixing.class_tables import renumbered_table
from masklint.fixing.guards import Guards
from masklint.fixing.loader_needs import LoaderNeeds
from masklint.fixing.new_values import ValueChooser
from masklint.fixing.plan import Change, FixOptions, SetPlan, Values
from masklint.fixing.sidecars import Sidecars
from masklint.measure.mask import Record
from masklint.model.finding import Finding
from masklint.repair.clean_options import CleanOptions
from masklint.repair.edits import Clean, Edit
from masklint.repair.obstacles import rewrite_obstacle
from masklint.rules import MaskSet, Sample
from masklint.rules.misreadings import becomes_png, misreading, unsure_masks
from masklint.storage.local import split_extension
from masklint.storage.paths import is_within, name_of
from masklint.wording import count, quote, some


class Planner:
    def __init__(
        self,
        audit: Audit,
        run: Run,
        options: FixOptions,
        earlier: Mapping[MaskSet, Choice],
        loader: LoaderNeeds,
    ) -> None:
        """`earlier` has the sets to plan, each with what `fix` has been told of it before."""
        self._audit, self._run, self._options, self._earlier = audit, run, options, earlier
        self._loader, self._needed_names = loader, cache(loader.names)
        self._guards, self._sidecars = Guards(audit, run, options), Sidecars()
        self._choosers = {
            masks: ValueChooser(masks, earlier[masks], audit, run, options, loader)
            for masks in earlier
        }
        self._unsure = {masks: unsure_masks(masks) for masks in earlier}
        self._edits: dict[str, list[Edit]] = defaultdict(list)
        for finding in filter(self.will_edit, audit.findings):
            self._edits[finding.path].append(finding.edit)

    def will_edit(self, finding: Finding) -> bool:
        edit: Edit | None = finding.edit
        if edit is None or edit.safe:
            return edit is not None
        selected = finding.rule in self._audit.settings.select
        return self._options.unsafe_fixes and (selected or not edit.needs_select)

    def plan_all(self) -> list[SetPlan]:
        plans = []
        for masks, chooser in self._choosers.items():
            try:
                plans.append(self._plan(masks, chooser.wanted(), {}))
            except RefusedError as error:
                plans.append(self._without_new_values(masks, {}, str(error)))
        return self.settle(plans)

    def settle(self, plans: Sequence[SetPlan]) -> list[SetPlan]:
        """Return the plans, with a new one for each set whose values cannot change after all."""
        settled = list(plans)
        while doubts := {
            plan.masks: why for plan in settled if (why := self._doubt(plan, settled))
        }:
            settled = [
                self._without_new_values(plan.masks, plan.refused, doubts[plan.masks])
                if plan.masks in doubts
                else plan
                for plan in settled
            ]
        return settled

    def _doubt(self, plan: SetPlan, plans: Sequence[SetPlan]) -> str | None:
        masks, table = plan.masks, plan.masks.scheme.table
        if holdouts := plan.holdouts:
            names = some([name_of(path) for path in sorted(holdouts)], 2)
            return (
                f"{count(len(holdouts), 'mask')} ({names}) would be left with the old values. "
                "Deal with those as their messages say, or move them out, and run fix again"
            )
        # Colours stay valid in a reordered table. Ids do only for the sets that move with it.
        if plan.tables and not masks.scheme.colour:
            sharing = [other for other in plans if other.masks.scheme.table == table]
            layouts = self._audit.survey.layouts
            users = sum(table in own.class_tables for at in layouts for own in at.sets)
            above = not any(is_within(table, layout.root) for layout in layouts)
            if (
                above
                or users > len(sharing)
                or any(other.tables.get(table) != plan.tables[table] for other in sharing)
            ):
                return f"other masks use {masks.show(table)} too. Renumber them all in one run"
        return None

    def _without_new_values(self, masks: MaskSet, refused: dict[str, str], why: str) -> SetPlan:
        values = self._choosers[masks].present(refused)
        foreground = values.cleaning.foreground
        outcome = f"stays 0/{foreground}" if foreground else "was not renumbered"
        values.notes, values.blocked = [f"{masks.name} {outcome}: {why}."], True
        return self._plan(masks, values, refused)

    def _plan(self, masks: MaskSet, values: Values, refused: Mapping[str, str]) -> SetPlan:
        plan = SetPlan(masks, values, refused={**refused, **values.refused})
        for sample in masks.samples:
            wanted = values.only is None or sample.path in values.only
            if (
                wanted
                and sample.path not in plan.refused
                and self._audit.survey.scope.holds(sample.path)
            ):
                self._plan_mask(plan, sample)
        if plan.renames or plan.writes_zero_one:
            plan.loader, plan.unread_code = self._loader.loader(masks), self._loader.unread(masks)
            plan.breaks = self._loader.white(masks) if plan.writes_zero_one else None
        if masks.guessed:
            self._refuse_guessed(plan)
        self._guards.refuse_unsafe_paths(plan)
        if values.moves and values.only is None:
            self._plan_table(plan)
        return plan

    def _plan_mask(self, plan: SetPlan, sample: Sample) -> None:
        values, record, header = plan.values, sample.record, sample.record.header
        edits, profile = self._edits.get(sample.path, []), plan.masks.profile
        cleaning = replace(
            values.cleaning, edits=tuple(e for e in edits if not isinstance(e, Clean))
        )
        binary = cleaning.scheme.kind == "binary"
        name, new_path = self._destination(plan, sample, any(edit.safe for edit in edits))
        misread = profile and misreading(sample, plan.masks.scheme, profile)
        curable = bool(misread and not misread.not_fixable)
        drop_palette = binary or bool(
            cleaning.mapping or (values.uniform and profile and (profile.palette or curable))
        )

        untidy = not _is_tidy(record, cleaning) if binary else bool(edits)
        needed = bool(cleaning.edits or cleaning.mapping) or (
            untidy and (bool(edits) or values.uniform)
        )
        if values.uniform:
            needed |= (name, new_path) != (header.format, sample.path)
            needed |= curable or (drop_palette and header.palette)
        if not needed and not (edits and new_path != sample.path):
            return
        reasons = [edit.obstacle(header) for edit in cleaning.edits]
        reasons += [rewrite_obstacle(record, cleaning), self._unsure[plan.masks].get(sample.path)]
        if reason := next(filter(None, reasons), None) or self._sidecars.obstacle(sample.path):
            plan.refused[sample.path] = reason
        else:
            plan.changes.append(
                Change(sample.path, new_path, name, record, cleaning, not drop_palette)
            )

    def _destination(self, plan: SetPlan, sample: Sample, at_fault: bool) -> tuple[str, str]:
        """Return the format and the path that a mask is written with."""
        settings, header = self._audit.settings, sample.record.header
        chosen = self._earlier[plan.masks].keep_names
        keep = settings.keep_names if "keep_names" in settings.flags or chosen is None else chosen
        undecided = keep is None
        # Only the hook keeps a name that nobody asked for, and leaves it to a later run.
        kept = header.kept_name and not (undecided and plan.masks.is_mostly_png)
        keep = keep or settings.staged or kept
        fits_png = header.fits_png or becomes_png(header, plan.masks.profile)
        if not fits_png or not (header.lossy or plan.values.uniform or header.kept_name):
            return header.format, sample.path
        stem, extension = split_extension(sample.path)
        # A guess on a JPEG needs lossless bytes, but is no reason for a new name.
        keep = keep or not (at_fault or plan.values.uniform or plan.values.moves)
        if not keep and undecided and extension != ".png" and not plan.masks.profile:
            plan.names_kept_for = self._names_needed(plan.masks)
            keep = bool(plan.names_kept_for)
        if keep or (extension != ".png" and self._sidecars.of(sample.path)):
            return "PNG" if header.lossy else header.format, sample.path
        return "PNG", sample.path if extension == ".png" else f"{stem}.png"

    def _names_needed(self, masks: MaskSet) -> str | None:
        # A loader that needed the odd name would already fail on the set's PNGs.
        return (
            None
            if masks.is_mostly_png and not masks.has_images_names
            else self._needed_names(masks)
        )

    def _refuse_guessed(self, plan: SetPlan) -> None:
        masks = plan.masks
        planned = [*plan.refused, *(change.path for change in plan.changes)]
        guessed = [path for path in planned if path in masks.guessed]
        if len(masks.guessed) < len(masks.layout.pairs):
            plan.changes = [change for change in plan.changes if change.path not in masks.guessed]
            why = "it was only guessed to be a mask. Name it with --masks, or --exclude it"
            plan.refused |= dict.fromkeys(guessed, why)
            return
        pattern = quote(masks.show(f"{masks.layout.folder}/{_own_files(masks)}".rstrip("/")))
        why = (
            "these were only guessed to be masks, so none was changed. "
            f"If they are masks, run: masklint fix --masks {pattern}"
        )
        plan.changes, plan.values = [], Values(plan.values.cleaning)
        plan.refused = {masks.layout.folder: why} if guessed else {}

    def _plan_table(self, plan: SetPlan) -> None:
        scheme, moves = plan.masks.scheme, plan.values.moves or {}
        # Two names in a row are still background and foreground, whatever the encoding.
        if not scheme.table or (scheme.kind == "binary" and scheme.foreground == 1):
            return
        own = plan.masks.layout.class_tables
        originals = {}
        for path in own if scheme.table in own else [scheme.table]:
            with self._run.storage.open(path) as file:
                originals[path] = file.read()
        original = originals[scheme.table]
        try:
            data = renumbered_table(original, scheme, moves)
            if data != original and (reason := self._guards.table_refusal(plan)):
                raise RefusedError(reason)
            if data != original and len(set(originals.values())) > 1:
                raise RefusedError("the set's other tables are not copies of it")
        except RefusedError as error:
            raise RefusedError(
                f"{plan.masks.show(scheme.table)} would be out of date, and {error}. "
                "To renumber without it, pass the present values to --classes"
            ) from None
        plan.tables = dict.fromkeys(originals, (original, data)) if data != original else {}


def _own_files(masks: MaskSet) -> str:
    """A glob for the set's files, where their folder holds others too."""
    pattern = masks.name.rpartition("/")[2]
    if masks.layout.folder != masks.layout.root or not masks.layout.images_name:
        return pattern if "*" in pattern and "." in pattern else ""
    return f"**/{pattern}"


def _is_tidy(record: Record, cleaning: CleanOptions) -> bool:
    header, foreground = record.header, cleaning.foreground or cleaning.scheme.foreground
    one_channel = record.layout == "single" and record.alpha == "none"
    eight_bits = header.bits == 8 or header.nodata is not None or foreground > 255
    exact = record.tally.distinct <= 2 and {0, foreground}.issuperset(record.tally.values)
    flawed = header.lossy or header.damage or record.rounding
    return one_channel and eight_bits and exact and not flawed
