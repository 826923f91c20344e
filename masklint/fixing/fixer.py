"""One run of `fix`: check, plan, rewrite, and check again."""

import os
import time
from collections import defaultdict
from collections.abc import Sequence
from contextlib import ExitStack
from functools import partial
from statistics import fmean

from masklint.config.paths import common_folder, is_within, parent
from masklint.engine.run import Audit, Run
from masklint.errors import MasklintError
from masklint.findings import Finding
from masklint.fixing.destinations import Destination, InPlace, NewTree, Nowhere, outermost
from masklint.fixing.guards import dataset_root, refuse_unsafe_paths
from masklint.fixing.journal import Choice
from masklint.fixing.mentions import update_lists
from masklint.fixing.plan import FixOptions, SetPlan, plan_set
from masklint.fixing.results import Fixed, FixedSet, FixResult, Refused
from masklint.fixing.rewriting import CHANGED_MEANWHILE, Scorer, rewrite
from masklint.fixing.store import Store
from masklint.fixing.undoing import carry_on
from masklint.rules import MaskSet
from masklint.wording import count, some


class Fixer:
    def __init__(self, run: Run, options: FixOptions, scorer: Scorer) -> None:
        self._run, self._options, self._scorer = run, options, scorer
        self._in_place = not options.dry_run and not options.output
        self._result = FixResult(dry_run=options.dry_run, profile=run.settings.profile)

    def fix(self) -> FixResult:
        if not self._run.storage.is_local:
            raise MasklintError("fix works on local folders. Download or unpack the dataset first.")
        try:
            self._audit = self._check_after_recovery()
            self._show = self._audit.survey.show
            plans = [
                plan_set(masks, self._audit, self._options, self._earlier_choice(masks))
                for masks in self._audit.sets
            ]
            refuse_unsafe_paths(plans, self._run, self._options)
            with ExitStack() as stack:
                self._carry_out(plans, stack)
        except OSError as error:
            raise MasklintError(self._explain(error)) from None
        self._report(plans)
        return self._result

    def _explain(self, error: OSError) -> str:
        cause = f"{error.strerror or error}" + (f" ({error.filename})" if error.filename else "")
        if self._options.output:
            return f"Cannot write the output: {cause}. The source is untouched."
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

    def _earlier_choice(self, masks: MaskSet) -> Choice:
        stores = Store.above(masks.layout.root, self._options.backup_dir)
        choices = (store.choice_for(masks.layout.folder) for store in stores)
        return next(filter(None, choices), Choice())

    def _carry_out(self, plans: Sequence[SetPlan], stack: ExitStack) -> None:
        renames = {c.path: c.new_path for p in plans for c in p.changes if c.path != c.new_path}
        lists = list(update_lists(self._audit, renames).updated)
        destination = self._destination(plans, lists, stack)
        done: dict[str, str] = {}
        for plan in plans:
            done |= self._rewrite_set(plan, destination)
        updated, doubtful = update_lists(
            self._audit, {old: new for old, new in done.items() if old != new}
        )
        if doubtful:
            names = some([self._show(path) for path in doubtful])
            self._result.notes.append(f"Check by hand whether these name a renamed mask: {names}.")
        for path, (original, data) in updated.items():
            destination.add(path, path, original, data)
            self._result.lists.append(self._show(path))
        for path in destination.commit():
            self._result.refused.append(Refused(self._show(path), CHANGED_MEANWHILE))
            self._result.fixed = [f for f in self._result.fixed if f.path != self._show(path)]
            done.pop(path, None)
        self._done = done
        if isinstance(destination, InPlace) and done:
            self._result.originals = {
                self._show(s.runs_folder): s.size() for s in destination.stores
            }

    def _destination(
        self, plans: Sequence[SetPlan], lists: list[str], stack: ExitStack
    ) -> Destination:
        options = self._options
        if options.dry_run:
            return Nowhere()
        if options.output:
            self._result.output = self._show(options.output)
            return NewTree(
                options.output,
                [
                    *(p.masks.layout.root for p in plans),
                    *filter(os.path.isdir, self._run.targets),
                    *map(parent, lists),
                ],
                [layout.listing for layout in self._audit.survey.layouts],
                plans,
            )
        busy = [p for p in plans if p.changes or p.choice != self._earlier_choice(p.masks)]
        if not busy:
            return Nowhere()
        roots = [dataset_root(plan, self._audit.settings) for plan in busy]
        # A list that names these masks from further up shows where the dataset really starts.
        roots += [
            common_folder([parent(path), *roots])
            for path in lists
            if not any(is_within(path, root) for root in roots)
        ]
        return InPlace(stack, busy, outermost(roots), options.backup_dir, time.time_ns())

    def _rewrite_set(self, plan: SetPlan, destination: Destination) -> dict[str, str]:
        measurer = self._run.measurer
        tasks = [(change, measurer.stamps.get(change.path)) for change in plan.changes]
        job = partial(rewrite, measurer.jobs, self._scorer)
        scores: dict[str, list[float]] = defaultdict(list)
        done = {}
        outcomes = self._run.workers.map(job, tasks, "Fixing masks")
        for change, outcome in zip(plan.changes, outcomes, strict=True):
            if isinstance(outcome, str):
                if plan.recipe.mapping:
                    raise MasklintError(
                        f"{self._show(change.path)}: {outcome}. Nothing was renumbered."
                    )
                plan.refused[change.path] = outcome
            elif (outcome.data, change.new_path) != (outcome.original, change.path):
                destination.add(change.path, change.new_path, outcome.original, outcome.data)
                done[change.path] = change.new_path
                paths = self._show(change.path), self._show(change.new_path)
                self._result.fixed.append(Fixed(*paths, outcome.pixels_changed, outcome.area_lost))
                for reading, dice in (outcome.scores or {}).items():
                    scores[reading].append(dice)
        self._result.sets.append(_summarise(plan, len(done), scores))
        return done

    def _report(self, plans: Sequence[SetPlan]) -> None:
        result = self._result
        for plan, summary in zip(plans, result.sets, strict=True):
            result.refused += [Refused(self._show(path), why) for path, why in plan.refused.items()]
            result.notes += plan.notes
            left = [path for path in plan.refused if path not in self._done]
            if summary.re_encoded and left:
                result.notes.append(
                    f"{summary.name} is left mixed: {count(len(left), 'refused mask')} in the old "
                    f"encoding, the others 0/{summary.foreground}."
                )
        profile = next((plan.masks.profile for plan in plans), None)
        result.notes += [f"Left to you: {step}" for step in profile.steps] if profile else []
        result.fixed.sort(key=lambda fixed: fixed.path)
        result.refused.sort(key=lambda refused: refused.path)
        result.remaining = [
            f for f in self._findings_left() if f.severity == "error" or self._audit.settings.strict
        ]

    def _findings_left(self) -> list[Finding]:
        audit, done = self._audit, self._done
        if done and self._in_place:
            self._run.targets = [done.get(target, target) for target in self._run.targets]
            self._run.forget()
            return self._run.audit().shown_findings()
        folders = {
            masks.layout.folder
            for masks in audit.sets
            if not done.keys().isdisjoint(masks.layout.pairs)
        }
        cured = [
            (finding.path in done or finding.path in folders)
            and (
                finding.fixable
                or (self._options.unsafe_fixes and finding.details.get("cause") == "scaled")
            )
            for finding in audit.findings
        ]
        return [f for f, gone in zip(audit.shown_findings(), cured, strict=True) if not gone]


def _summarise(plan: SetPlan, fixed: int, scores: dict[str, list[float]]) -> FixedSet:
    masks, scheme, recipe = plan.masks, plan.masks.scheme, plan.recipe
    summary = FixedSet(masks.name, scheme.describe(), len(masks.layout.pairs), fixed)
    summary.dice_before = {reading: fmean(values) for reading, values in scores.items()}
    if scheme.kind == "binary":
        summary.foreground = recipe.foreground
        summary.re_encoded = bool(fixed) and recipe.foreground != scheme.foreground
    if recipe.mapping:
        for value, new in sorted(recipe.mapping.items(), key=lambda item: item[1]):
            name = "ignore" if value == scheme.ignore else scheme.names.get(value, "")
            summary.table.append((str(scheme.code(value)), new, name))
    return summary
