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
from masklint.fixing.loader_advice import loader_advice
from masklint.fixing.loader_needs import LoaderNeeds
from masklint.fixing.new_values import ValueChooser
from masklint.fixing.plan import FixOptions, SetPlan, Values
from masklint.fixing.planning import Planner
from masklint.fixing.remembering import earlier_choice
from masklint.fixing.rewriting import Refusal, rewrite
from masklint.model.advice import Advice, WayOn
from masklint.model.finding import Finding
from masklint.model.scheme import is_id_like
from masklint.rules import MaskSet
from masklint.sampling import spread
from masklint.wording import quote

_ESTIMATE = FixOptions(dry_run=True, estimate=True)
#: The text output tells how this many sets load.
_MAX_CONVERSIONS = 12
#: So many noisy masks of a set are cleaned on trial. JPEGs are not: nearly all pass.
_TRIED_MASKS, _MAX_TRIED_PIXELS = 5, 4_000_000
#: A longer list is no command to copy.
_MAX_LISTED_CLASSES = 40


def advise(audit: Audit, run: Run) -> Advice:
    """Return the advice. A finding whose mask the planner refuses ceases to be fixable."""
    advice = Advice(profile=_likely_profile(audit, run))
    if not run.storage.is_local:
        return advice
    with_edits: dict[str, list[Finding]] = defaultdict(list)
    for finding in audit.findings:
        if finding.edit and (finding.fixable or finding.severity == "error"):
            with_edits[finding.set_name].append(finding)
    try:
        adviser = _Adviser(audit, run)
        faulty = [masks for masks in audit.sets if masks.name in with_edits]
        adviser.add_plans(advice, adviser.plans(faulty), with_edits)
        if not audit.failed and not audit.settings.staged:
            adviser.add_conversions(advice)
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
        self._loader = LoaderNeeds(audit, run.measurer)
        self._choices: dict[str, Choice] = {}

    def _earlier(self, masks: MaskSet) -> Choice:
        if masks.name not in self._choices:
            self._choices[masks.name] = earlier_choice(masks, self._audit.settings, None, False)
        return self._choices[masks.name]

    def plans(self, sets: Sequence[MaskSet], options: FixOptions = _ESTIMATE) -> list[SetPlan]:
        earlier = {masks: self._earlier(masks) for masks in sets}
        if not sets:
            return []
        planner = Planner(self._audit, self._run, options, earlier, self._loader)
        plans = planner.plan_all()
        for plan in plans:
            self._try_some(plan)
        return planner.settle(plans)

    def _try_some(self, plan: SetPlan) -> None:
        """Only the verifier sees all pixels. If it refuses most of a few masks, it will more."""
        noisy = [change for change in plan.changes if change.record.tally.noise]
        small = [
            c
            for c in noisy
            if c.record.tally.pixels <= _MAX_TRIED_PIXELS and not c.record.header.lossy
        ]
        tried = [] if self._audit.settings.staged else spread(small, _TRIED_MASKS)
        outcomes = [rewrite(self._run.measurer.jobs, lambda *_: {}, (c, None)) for c in tried]
        refusals = [outcome.reason for outcome in outcomes if isinstance(outcome, Refusal)]
        if 2 * len(refusals) > len(tried):
            why = f"masks like it were refused, one because {refusals[0]}"
            plan.refused |= {change.path: why for change in noisy}
            plan.changes = [change for change in plan.changes if change.path not in plan.refused]

    def add_plans(
        self, advice: Advice, plans: Sequence[SetPlan], findings: Mapping[str, Sequence[Finding]]
    ) -> None:
        for plan in plans:
            self._add_plan(advice, plan, findings[plan.masks.name])
        busy = [plan for plan in plans if any(f.fixable for f in findings[plan.masks.name])]
        earlier = {plan.masks: self._earlier(plan.masks) for plan in plans}
        advice.for_loaders = loader_advice(plans, busy, self._audit.settings, _ESTIMATE, earlier)

    def _add_plan(self, advice: Advice, plan: SetPlan, findings: Sequence[Finding]) -> None:
        masks, values = plan.masks, plan.values
        cured = _cured(plan)
        for finding in findings:
            if finding.fixable and finding.path not in cured:
                finding.fixable = False
                if reason := plan.refused.get(finding.path) or " ".join(values.notes).rstrip("."):
                    finding.details = {**finding.details, "not_fixable": reason}
        left = [f for f in findings if f.severity == "error" and not f.fixable]
        advice.ways_on += self._ways_on(masks, left)

    def _ways_on(self, masks: MaskSet, left: Sequence[Finding]) -> Iterator[WayOn]:
        if guesses := [f for f in left if not f.edit.safe and not f.edit.needs_select]:
            (plan,) = self.plans([masks], replace(_ESTIMATE, unsafe_fixes=True))
            if cured := _count_cured(plan, guesses):
                yield WayOn("--unsafe-fixes", cured)
        folder = masks.layout.folder if len(self._audit.sets) > 1 else None
        noisy = [finding for finding in left if finding.edit.safe]
        whole = (
            self._audit.survey.scope.holds(masks.layout.folder) and not self._audit.settings.staged
        )
        if noisy and whole and masks.scheme.outvoted and masks.scheme.kind == "classes":
            same = masks.scheme.outvoting_map
            (plan,) = self.plans([masks], replace(_ESTIMATE, map=same))
            if cured := _count_cured(plan, noisy):
                yield WayOn(f"--map {same}", cured, folder)
        elif noisy and (consent := _consent(masks)):
            (plan,) = self.plans([self._declared(masks, consent)])
            if cured := _count_cured(plan, noisy):
                ((key, value),) = consent.items()
                yield WayOn(f"--{key} {quote(value)}", cured, folder)

    def _declared(self, masks: MaskSet, given: Mapping[str, str]) -> MaskSet:
        """Return the set as it would be with these options."""
        audit, records = self._audit, [sample.record for sample in masks.samples]
        flags = audit.settings.flags | set(given)
        settings = msgspec.structs.replace(audit.settings, flags=flags, **given)
        scheme = scheme_of(masks.layout, records, audit.survey, settings, self._run.measurer)
        return replace(masks, scheme=scheme)

    def add_conversions(self, advice: Advice) -> None:
        for masks in self._audit.sets[:_MAX_CONVERSIONS]:
            if masks.guessed or not self._audit.survey.scope.holds(masks.layout.folder):
                continue
            plain = self._values(masks, _ESTIMATE)
            if plain and plain.kept_for:
                advice.needs_white[masks.name] = plain.kept_for
            elif masks.looks_black and (code := self._loader.white(masks)):
                advice.needs_white[masks.name] = code
            elif _converts(plain, masks):
                advice.conversions[masks.name] = ""
            elif _converts(self._values(masks, replace(_ESTIMATE, to_ids=True)), masks):
                advice.conversions[masks.name] = "--to-ids"

    def _values(self, masks: MaskSet, options: FixOptions) -> Values | None:
        earlier = self._earlier(masks)
        try:
            return ValueChooser(
                masks, earlier, self._audit, self._run, options, self._loader
            ).wanted()
        except MasklintError:
            return None


def _converts(values: Values | None, masks: MaskSet) -> bool:
    if values is None or values.cleaning.foreground not in (None, 1):
        return False
    one_bit = values.uniform and any(sample.record.header.bits == 1 for sample in masks.samples)
    return bool(values.moves or one_bit)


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
    # A gap among ids is as likely a thin class, which the list would give leave to erase.
    if not scheme.colour and is_id_like(scheme.values):
        whole = whole and scheme.values[-1] - scheme.values[0] == len(scheme.values) - 1
    if (
        scheme.kind in ("classes", "colours")
        and whole
        and 1 < len(scheme.legal) <= _MAX_LISTED_CLASSES
    ):
        return {"classes": ",".join(str(scheme.code(value)) for value in sorted(scheme.legal))}
    return None
