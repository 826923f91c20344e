"""Asking the planner what `fix` would do, so that `check` promises only that."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import msgspec

from masklint.config.profiles import profile_for_layout
from masklint.config.settings import Choice
from masklint.engine.run import Audit, Run
from masklint.engine.survey import scheme_of
from masklint.errors import MasklintError
from masklint.fixing.new_values import ValueChooser
from masklint.fixing.plan import FixOptions, SetPlan
from masklint.fixing.planning import Planner
from masklint.fixing.remembering import earlier_choice
from masklint.model.advice import Advice, WayOn
from masklint.model.finding import Finding
from masklint.rules import MaskSet
from masklint.wording import quote

_ESTIMATE = FixOptions(dry_run=True, estimate=True)
#: The text output tells how this many sets load.
_MAX_CONVERSIONS = 12
#: A longer list is no command to copy.
_MAX_LISTED_CLASSES = 40


def advise(audit: Audit, run: Run) -> Advice:
    """Return the advice. A finding whose mask the planner refuses ceases to be fixable."""
    advice = Advice(profile=_likely_profile(audit, run))
    if not run.storage.is_local:
        return advice
    with_edits: dict[str, list[Finding]] = defaultdict(list)
    for finding in audit.findings:
        if finding.edit:
            with_edits[finding.set_name].append(finding)
    try:
        adviser = _Adviser(audit, run)
        faulty = [masks for masks in audit.sets if masks.name in with_edits]
        for plan in adviser.plans(faulty):
            adviser.add_plan(advice, plan, with_edits[plan.masks.name])
        if not audit.failed and not audit.settings.staged:
            advice.conversions = dict(adviser.conversions())
    except (MasklintError, OSError):  # `fix` would stop too, and says why
        return Advice()
    return advice


def _likely_profile(audit: Audit, run: Run) -> tuple[str, str] | None:
    if audit.settings.profile or audit.settings.staged:
        return None
    for masks in audit.sets[:_MAX_CONVERSIONS]:
        if masks.samples and (
            found := profile_for_layout(masks.samples[0].path, run.storage.exists)
        ):
            return found[0], found[1].title
    return None


class _Adviser:
    def __init__(self, audit: Audit, run: Run) -> None:
        self._audit, self._run = audit, run
        self._choices: dict[str, Choice] = {}

    def _earlier(self, masks: MaskSet) -> Choice:
        if masks.name not in self._choices:
            self._choices[masks.name] = earlier_choice(masks, self._audit.settings, None, False)
        return self._choices[masks.name]

    def plans(self, sets: Sequence[MaskSet], options: FixOptions = _ESTIMATE) -> list[SetPlan]:
        earlier = {masks: self._earlier(masks) for masks in sets}
        return Planner(self._audit, self._run, options, earlier).plan_all() if sets else []

    def add_plan(self, advice: Advice, plan: SetPlan, findings: Sequence[Finding]) -> None:
        masks, values = plan.masks, plan.values
        cured = _cured(plan)
        for finding in findings:
            if finding.fixable and finding.path not in cured:
                finding.fixable = False
                if reason := plan.refused.get(finding.path) or " ".join(values.notes).rstrip("."):
                    finding.details = {**finding.details, "not_fixable": reason}
        if any(finding.fixable for finding in findings):
            chosen = masks.declared.encoding or self._earlier(masks).encoding or masks.profile
            advice.writes_zero_one |= plan.writes_zero_one and not chosen
            advice.renames |= any(change.path != change.new_path for change in plan.changes)
        left = [f for f in findings if f.severity == "error" and not f.fixable]
        advice.ways_on += self._ways_on(masks, left)

    def _ways_on(self, masks: MaskSet, left: Sequence[Finding]) -> Iterator[WayOn]:
        if guesses := [f for f in left if not f.edit.safe and not f.edit.needs_select]:
            (plan,) = self.plans([masks], replace(_ESTIMATE, unsafe_fixes=True))
            if cured := _count_cured(plan, guesses):
                yield WayOn("--unsafe-fixes", cured)
        noisy = [finding for finding in left if finding.edit.safe]
        if noisy and (consent := _consent(masks)):
            (plan,) = self.plans([self._declared(masks, consent)])
            if cured := _count_cured(plan, noisy):
                ((key, value),) = consent.items()
                folder = masks.layout.folder if len(self._audit.sets) > 1 else None
                yield WayOn(f"--{key} {quote(value)}", cured, folder)

    def _declared(self, masks: MaskSet, given: Mapping[str, str]) -> MaskSet:
        """Return the set as it would be with these options."""
        audit, records = self._audit, [sample.record for sample in masks.samples]
        flags = audit.settings.flags | set(given)
        settings = msgspec.structs.replace(audit.settings, flags=flags, **given)
        scheme = scheme_of(masks.layout, records, audit.survey, settings, self._run.measurer)
        return replace(masks, scheme=scheme)

    def conversions(self) -> Iterator[tuple[str, str]]:
        for masks in self._audit.sets[:_MAX_CONVERSIONS]:
            if masks.guessed or not self._audit.survey.scope.holds(masks.layout.folder):
                continue
            for spelt, options in (("", _ESTIMATE), ("--to-ids", replace(_ESTIMATE, to_ids=True))):
                if self._would_convert(masks, options):
                    yield masks.name, spelt
                    break

    def _would_convert(self, masks: MaskSet, options: FixOptions) -> bool:
        chooser = ValueChooser(masks, self._earlier(masks), self._audit, self._run, options)
        try:
            values = chooser.wanted()
        except MasklintError:
            return False
        one_bit = values.uniform and any(s.record.header.bits == 1 for s in masks.samples)
        return bool(values.moves or one_bit) and values.cleaning.foreground in (None, 1)


def _cured(plan: SetPlan) -> set[str]:
    """Return the paths of the findings whose edits the plan makes."""
    changed = {change.path for change in plan.changes}
    whole_set = bool(changed) and not plan.values.blocked
    return changed | ({plan.masks.layout.folder} if whole_set else set())


def _count_cured(plan: SetPlan, findings: Sequence[Finding]) -> int:
    cured = _cured(plan)
    return sum(finding.path in cured for finding in findings)


def _consent(masks: MaskSet) -> dict[str, str] | None:
    """Return the option that says that values outside the set's scheme are noise."""
    scheme = masks.scheme
    # Sets that share a folder cannot be given different options.
    if masks.tag or scheme.consent.binary or scheme.consent.classes or scheme.values_declared:
        return None
    if scheme.kind == "binary" or any(s.record.alpha == "cut-out" for s in masks.samples):
        return {"kind": "binary"}
    whole = all(isinstance(value, int) for value in scheme.legal)
    if (
        scheme.kind in ("classes", "colours")
        and whole
        and 1 < len(scheme.legal) <= _MAX_LISTED_CLASSES
    ):
        return {"classes": ",".join(str(scheme.code(value)) for value in sorted(scheme.legal))}
    return None
