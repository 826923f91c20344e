"""One run of `fix`: check, plan, rewrite, and check again."""

import os
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from functools import partial
from statistics import fmean
from typing import get_args

from masklint.config.choices import choice_key
from masklint.config.loading import CONFIG_NAMES
from masklint.config.settings import Choice
from masklint.engine.run import Audit, Run
from masklint.errors import MasklintError
from masklint.fixing.destinations import InPlace, Nowhere, ToNewTree, Write
from masklint.fixing.files import read_if_present
from masklint.fixing.guards import dataset_root
from masklint.fixing.list_files import ListFinder, ListUpdates
from masklint.fixing.loader_advice import loader_advice
from masklint.fixing.loader_needs import LoaderNeeds
from masklint.fixing.new_tree import NewTree
from masklint.fixing.plan import Change, FixOptions, SetPlan
from masklint.fixing.planning import Planner
from masklint.fixing.remembering import (
    ConfigUpdate,
    config_path,
    earlier_choice,
    new_choice,
    update_config,
)
from masklint.fixing.results import Fixed, FixedSet, FixResult, Refused
from masklint.fixing.rewriting import CHANGED_MEANWHILE, Refusal, Scorer, rewrite
from masklint.fixing.store import Store
from masklint.fixing.undoing import carry_on, renamed_masks
from masklint.model.finding import Finding
from masklint.model.scheme import own_foreground
from masklint.repair.noise_causes import WAY_FORWARD, NoiseCause
from masklint.storage.local import split_extension
from masklint.storage.paths import common_folder, is_within, join, outermost, parent
from masklint.wording import count, quote, some

#: Windows' codes for a file that cannot be replaced, or removed, because it is open.
_FILE_IN_USE = (5, 32)


@dataclass
class _Written:
    """What was done to one set."""

    #: By the absolute old path.
    fixed: dict[str, Fixed] = field(default_factory=dict)
    new_paths: dict[str, str] = field(default_factory=dict)
    scores: dict[str, list[float]] = field(default_factory=lambda: defaultdict(list))
    jpegs: int = 0
    possible_classes: int = 0

    def doubts(self) -> dict[str, str]:
        """Refuse the other noisy masks too, if most show a class under their noise.

        Such a class is in the set, and so also in the files that blur has hidden it in.
        """
        causes = {path: one.cause for path, one in self.fixed.items()}
        unproved = [path for path, cause in causes.items() if cause in get_args(NoiseCause)]
        signs = self.possible_classes + list(causes.values()).count("soft-brush")
        if signs < 2 or 2 * signs < self.possible_classes + len(unproved):
            return {}
        why = (
            f"most noisy masks of its set show a thin or small class, so it may too. {WAY_FORWARD}"
        )
        return dict.fromkeys(unproved, why)


class Fixer:
    def __init__(self, run: Run, options: FixOptions, scorer: Scorer) -> None:
        self._run, self._options, self._scorer = run, options, scorer
        self._in_place = not options.dry_run and not options.output
        self._result = FixResult(dry_run=options.dry_run, profile=run.settings.profile)

    def fix(self) -> FixResult:
        if not self._run.storage.is_local:
            raise MasklintError("fix works on local folders. Download or unpack the dataset first.")
        settings, backup_dir = self._run.settings, self._options.backup_dir
        try:
            self._audit = audit = self._check_after_recovery()
            self._show = audit.survey.show
            migrate = self._in_place and not settings.staged
            self._earlier = {
                m: earlier_choice(m, settings, backup_dir, migrate) for m in audit.sets
            }
            self._planner = Planner(
                audit,
                self._run,
                self._options,
                self._earlier,
                LoaderNeeds(audit, self._run.measurer),
            )
            plans = self._planner.plan_all()
            self._mind_earlier_renames(plans)
            plans, written = self._write(plans)
        except OSError as error:
            raise MasklintError(self._explain(error)) from None
        self._report(plans, written)
        return self._result

    def _mind_earlier_renames(self, plans: Sequence[SetPlan]) -> None:
        """--keep-names keeps the names that there are, and brings none back."""
        settings = self._run.settings
        if not settings.keep_names or "keep_names" not in settings.flags or settings.staged:
            return
        renamed = [
            path for plan in plans for path in renamed_masks(plan.masks, self._options.backup_dir)
        ]
        if not renamed:
            return
        words = (
            f"An earlier fix renamed {count(len(renamed), 'mask')}, such as "
            f"{self._show(renamed[0])}, and --keep-names does not bring the old names back. "
            f"Run `masklint undo {quote(self._show(parent(renamed[0])))}` first, "
            "and then fix again with --keep-names."
        )
        if not any(plan.changes for plan in plans):
            raise MasklintError(words)
        self._result.notes.append(words)

    def _explain(self, error: OSError) -> str:
        cause = f"{error.strerror or error}" + (f" ({error.filename})" if error.filename else "")
        if self._options.output:
            return f"Cannot write the output: {cause}. The source is untouched."
        if getattr(error, "winerror", None) in _FILE_IN_USE:
            cause = f"{error.filename2 or error.filename} is open in another program"
        return (
            f"Cannot go on: {cause}. Every mask is whole. Mend that and run `masklint fix` again, "
            "or `masklint undo`. If the dataset is read-only, use --output DIR; "
            "if its disk is full, --backup-dir DIR."
        )

    def _check_after_recovery(self) -> Audit:
        audit = self._run.audit()
        roots = {masks.layout.root for masks in audit.sets} if self._in_place else set()
        stores = {
            s.folder: s for root in roots for s in Store.above(root, self._options.backup_dir)
        }
        recovered = False
        for store in stores.values():
            if any(run.concerns(root) for run in store.runs(unfinished=True) for root in roots):
                with store.locked():
                    for run in store.runs(unfinished=True):
                        carry_on(run)
                recovered = True
        if not recovered:
            return audit
        self._result.notes.append("An interrupted run was finished first.")
        self._run.targets = [t for t in self._run.targets if os.path.lexists(t)] or list(roots)
        self._run.forget()
        return self._run.audit()

    def _write(self, plans: list[SetPlan]) -> tuple[list[SetPlan], list[_Written]]:
        """The verifier may refuse a mask that a set's new values depend on. Then all that has been
        staged is dropped, and the set is done again in its present values.
        """
        while True:
            with ExitStack() as stack:
                renames = {c.path: c.new_path for plan in plans for c in plan.changes}
                lists = self._update_lists(renames)
                destination = self._destination(plans, list(lists.updated), stack)
                written = [self._rewrite_set(plan, destination) for plan in plans]
                doubts = [own.doubts() for own in written]
                for plan, own in zip(plans, doubts, strict=True):
                    plan.refused |= own
                settled = self._planner.settle(plans)
                if not any(doubts) and all(
                    old is new for old, new in zip(plans, settled, strict=True)
                ):
                    done = {old: new for own in written for old, new in own.new_paths.items()}
                    lists = lists if done == renames else self._update_lists(done)
                    self._commit(plans, written, lists, destination)
                    return plans, written
            plans = settled

    def _update_lists(self, paths: dict[str, str]) -> ListUpdates:
        renames = {old: new for old, new in paths.items() if old != new}
        settings, roots = self._run.settings, {masks.layout.root for masks in self._audit.sets}
        datasets = [*sorted(roots), *(layout.root for layout in self._audit.survey.layouts)]
        given = [path for path in (settings.pairs, *settings.splits.values()) if path]
        return ListFinder(datasets, settings.root, given, not self._options.output).follow(renames)

    def _choice(self, plan: SetPlan) -> Choice:
        return new_choice(plan, self._earlier[plan.masks], self._run.settings)

    def _destination(self, plans: Sequence[SetPlan], lists: list[str], stack: ExitStack) -> Nowhere:
        options, settings = self._options, self._run.settings
        if options.dry_run:
            return Nowhere()
        if options.output:
            self._result.output = self._show(options.output)
            tree = NewTree(options.output, self._run.targets, self._audit, lists)
            return ToNewTree(stack.enter_context(tree))
        choosing = [plan for plan in plans if self._may_choose(plan)]
        busy = [plan for plan in plans if plan.changes or plan in choosing]
        if not busy:
            return Nowhere()
        roots = [dataset_root(plan, settings) for plan in busy]
        # A file that names these masks from further up shows where the dataset really starts.
        above = [*lists, *(config_path(plan.masks, settings) for plan in choosing)]
        above += [path for plan in busy for path in plan.tables]
        roots += [
            common_folder([parent(path), *roots])
            for path in above
            if not any(is_within(path, root) for root in roots)
        ]
        return InPlace(stack, busy, outermost(roots), options.backup_dir, time.time_ns())

    def _may_choose(self, plan: SetPlan) -> bool:
        alpha_held = bool(plan.changes) and plan.values.cleaning.scheme.alpha_held
        return alpha_held or self._choice(plan) != self._earlier[plan.masks]

    def _rewrite_set(self, plan: SetPlan, destination: Nowhere) -> _Written:
        measurer, written = self._run.measurer, _Written()
        changes = [change for change in plan.changes if change.path not in plan.refused]
        tasks = [(change, measurer.stamps.get(change.path)) for change in changes]
        job = partial(rewrite, measurer.jobs, self._scorer)
        outcomes = self._run.workers.map(job, tasks, "Fixing masks")
        for change, outcome in zip(changes, outcomes, strict=True):
            if isinstance(outcome, Refusal):
                plan.refused[change.path] = outcome.reason
                written.possible_classes += outcome.possible_class
            elif (outcome.data, change.new_path) != (outcome.original, change.path):
                destination.add(Write(change.path, change.new_path, outcome.original, outcome.data))
                old, new = self._show(change.path), self._show(change.new_path)
                written.fixed[change.path] = Fixed(
                    old,
                    new,
                    outcome.pixels_changed,
                    outcome.area_lost,
                    outcome.cause,
                    _other_changes(change),
                )
                written.new_paths[change.path] = change.new_path
                written.jpegs += change.record.is_compressed
                for reading, dice in (outcome.scores or {}).items():
                    written.scores[reading].append(dice)
        return written

    def _commit(
        self,
        plans: list[SetPlan],
        written: list[_Written],
        lists: ListUpdates,
        destination: Nowhere,
    ) -> None:
        result = self._result
        if lists.doubtful:
            names = some([self._show(path) for path in lists.doubtful])
            result.notes.append(f"Check by hand whether these name a renamed mask: {names}.")
        for path, (original, data) in lists.updated.items():
            destination.add(Write(path, path, original, data, "list"))
            result.lists.append(self._show(path))
        for write in (*_table_writes(plans), *self._config_writes(plans, destination)):
            destination.add(write)
            in_tree = isinstance(destination, ToNewTree) and destination.tree.place(write.path)
            result.declarations.append(self._show(in_tree or write.path))
        for path in destination.commit():
            result.refused.append(Refused(self._show(path), CHANGED_MEANWHILE))
            for own in written:
                own.fixed.pop(path, None)
                own.new_paths.pop(path, None)
        if isinstance(destination, InPlace) and any(own.fixed for own in written):
            result.originals = {self._show(s.runs_folder): s.size() for s in destination.stores}

    def _config_writes(self, plans: Sequence[SetPlan], destination: Nowhere) -> Iterator[Write]:
        updates: dict[str, ConfigUpdate] = {}
        for plan in plans:
            masks, old = plan.masks, self._earlier[plan.masks]
            path, key = config_path(masks, self._run.settings), masks.stored.key
            if isinstance(destination, ToNewTree):  # it inherits nothing from above
                path, key, old = join(destination.tree.root, CONFIG_NAMES[0]), "", Choice()
            if (new := self._choice(plan)) != old:
                original = read_if_present(path)
                update = updates.get(path) or ConfigUpdate(original, original or b"", [])
                key = key or choice_key(masks.layout.folder, masks.tag, parent(path))
                updates[path] = update_config(update, path, key, masks, old, new)
        for path, (original, data, settings) in updates.items():
            if settings:
                yield Write(path, path, original, data, "config", settings=settings)

    def _excluded_from(self, plan: SetPlan) -> list[str]:
        layout = plan.masks.layout
        kinds = {(group.folder, group.extension) for group in layout.groups}
        excluded = self._audit.survey.layout_of(layout).listing.excluded
        return [self._show(p) for p in excluded if (parent(p), split_extension(p)[1]) in kinds]

    def _report(self, plans: Sequence[SetPlan], written: Sequence[_Written]) -> None:
        result = self._result
        busy = [plan for plan, own in zip(plans, written, strict=True) if own.fixed]
        result.advice = loader_advice(plans, busy, self._run.settings, self._options, self._earlier)
        for plan, own in zip(plans, written, strict=True):
            result.sets.append(_summarise(plan, own))
            result.fixed += own.fixed.values()
            result.refused += [Refused(self._show(path), why) for path, why in plan.refused.items()]
            result.notes += plan.values.notes
            if plan.values.moves and own.fixed and (left := self._excluded_from(plan)):
                result.notes.append(f"Excluded, so still in the old values: {some(left, 3)}.")
            tables = some(plan.masks.layout.class_tables, 2, self._show)
            if plan.values.cleaning.mapping and tables and not plan.masks.scheme.table:
                result.notes.append(f"Now bring {tables} into line with the new ids.")
        profile = next((plan.masks.profile for plan in plans), None)
        result.notes += [f"Left to you: {step}" for step in profile.steps] if profile else []
        result.fixed.sort(key=lambda fixed: fixed.path)
        result.refused.sort(key=lambda refused: refused.path)
        done = {old: new for own in written for old, new in own.new_paths.items()}
        strict = self._audit.settings.strict
        result.remaining = [f for f in self._findings_left(done) if strict or f.severity == "error"]

    def _findings_left(self, done: dict[str, str]) -> list[Finding]:
        audit = self._audit
        if done and self._in_place:
            self._run.targets = [done.get(target, target) for target in self._run.targets]
            self._run.forget(settings_too=bool(self._result.declarations))
            return self._run.audit().shown_findings()
        folders = {
            m.layout.folder for m in audit.sets if not done.keys().isdisjoint(m.layout.pairs)
        }
        cured = [
            (finding.path in done and self._planner.will_edit(finding))
            or (finding.path in folders and finding.fixable)
            for finding in audit.findings
        ]
        left = [f for f, gone in zip(audit.findings, cured, strict=True) if not gone]
        return replace(audit, findings=left).shown_findings()


def _other_changes(change: Change) -> list[str]:
    """Return what becomes of a mask besides the cleaning of its pixels, in words."""
    record, cleaning = change.record, change.cleaning
    words = [edit.describe() for edit in cleaning.edits]
    own = own_foreground(record, cleaning.scheme) if cleaning.foreground else None
    if cleaning.mapping:
        words.append("renumbered")
    elif own != cleaning.foreground and record.tally.high > 0:
        words.append(f"written as 0/{cleaning.foreground}")
    if record.layout in ("equal", "alpha") or record.alpha != "none":
        words.append("needless channels dropped")
    return words


def _table_writes(plans: Sequence[SetPlan]) -> Iterator[Write]:
    tables = {path: own for plan in plans for path, own in plan.tables.items()}
    for path, (original, data) in tables.items():
        follows = [plan.masks.layout.folder for plan in plans if path in plan.tables]
        yield Write(path, path, original, data, "table", follows)


def _summarise(plan: SetPlan, written: _Written) -> FixedSet:
    masks, cleaning = plan.masks, plan.values.cleaning
    summary = FixedSet(
        masks.name, masks.scheme.describe(), len(masks.layout.pairs), len(written.fixed)
    )
    summary.dice_before = {reading: fmean(values) for reading, values in written.scores.items()}
    summary.blocked, summary.jpegs = plan.values.blocked, written.jpegs
    summary.proved_exact = sum(one.cause == "jpeg-replayed" for one in written.fixed.values())
    summary.foreground = cleaning.foreground
    summary.re_encoded = bool(
        written.fixed and cleaning.foreground and (plan.values.moves or plan.writes_zero_one)
    )
    scheme = cleaning.scheme
    for value, new in sorted((cleaning.mapping or {}).items(), key=lambda item: item[1]):
        name = "ignore" if value == scheme.ignore else scheme.names.get(value, "")
        summary.table.append((str(scheme.code(value)), new, name))
    return summary
