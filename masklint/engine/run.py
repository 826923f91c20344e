"""One run: its storage, its workers and its rules, from paths to findings."""

from collections.abc import Iterator, Sequence
from concurrent.futures import Executor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

from masklint.config.loading import reload_settings
from masklint.config.settings import Settings
from masklint.engine.baseline import split_by_baseline
from masklint.engine.judging import judge, merge_alike
from masklint.engine.measuring import Measurer
from masklint.engine.survey import Survey, find_datasets, measure_sets
from masklint.engine.workers import Progress, Workers
from masklint.errors import MasklintError
from masklint.model.advice import Advice
from masklint.model.finding import Finding, stable_id
from masklint.rules import MaskSet, Rule
from masklint.storage.local import Storage
from masklint.storage.paths import is_url, relative

if TYPE_CHECKING:
    from masklint.engine.changes import Change


@dataclass
class Audit:
    """What a check knows. Paths are absolute."""

    settings: Settings
    survey: Survey
    rules: dict[str, Rule]
    findings: list[Finding]
    #: The findings that a baseline hides.
    accepted: list[Finding] = field(default_factory=list)
    advice: Advice = field(default_factory=Advice)

    @property
    def sets(self) -> list[MaskSet]:
        return self.survey.sets

    @cached_property
    def reported(self) -> list[Finding]:
        """The findings, with one for a set in place of many that say the same."""
        return merge_alike(self.findings, self.sets, self.rules)

    def shown_findings(self) -> list[Finding]:
        """The reported findings, with their paths as the user should see them."""
        root = self.survey.root if self.reported else ""
        tags = {masks.name: masks.tag for masks in self.sets}
        shown = []
        for f in self.reported:
            path = self.survey.show(f.path)
            own = Finding(f.rule, f.severity, path, f.message, f.fixable, f.details, f.set_name)
            own.id = stable_id(f.rule, relative(f.path, root), tags.get(f.set_name, ""))
            shown.append(own)
        return shown

    @property
    def failed(self) -> bool:
        return any(self.settings.strict or f.severity == "error" for f in self.findings)


@dataclass
class Run:
    targets: Sequence[str]
    settings: Settings
    storage: Storage
    workers: Workers
    rules: Sequence[Rule]
    change: "Change | None" = None

    def __post_init__(self) -> None:
        self.forget()

    def forget(self, settings_too: bool = False) -> None:
        """Look at the files afresh, because they have been changed."""
        if settings_too:
            self.settings = reload_settings(self.settings)
        self.measurer = Measurer(self.storage, self.settings, self.rules, self.workers)

    def discover(self) -> Survey:
        return find_datasets(self.targets, self.settings, self.measurer, self.change)

    def survey(self) -> Survey:
        survey = self.discover()
        measure_sets(survey, self.settings, self.measurer, self.rules)
        return survey

    def home(self, survey: Survey) -> str:
        """The folder in which a config or a baseline belongs."""
        if not self.storage.is_local:
            raise MasklintError("This writes into the dataset, so it needs a local folder.")
        return survey.root

    def audit(self) -> Audit:
        survey = self.survey()
        sets = {masks.name: masks for masks in survey.sets}
        findings = judge(survey.sets, self.rules, self.settings)
        scope, rules = survey.scope, {rule.name: rule for rule in self.rules}
        mostly_changed = {
            name
            for name, masks in (sets.items() if self.change else ())
            if 2 * len(scope.masks(masks.layout)) > len(masks.layout.pairs)
        }
        findings = [
            f
            for f in findings
            if scope.touches(f, sets[f.set_name])
            or (f.set_name in mostly_changed and rules[f.rule].blames_minority)
        ]
        accepted: list[Finding] = []
        if self.settings.baseline and findings:
            findings, accepted = split_by_baseline(findings, survey.sets, self.measurer)
        return Audit(self.settings, survey, rules, findings, accepted)


@contextmanager
def start_run(
    targets: Sequence[str],
    settings: Settings,
    rules: Sequence[Rule],
    executor: Executor | None = None,
    processes: bool = False,
    progress: Progress | None = None,
    change: "Change | None" = None,
) -> Iterator[Run]:
    with ExitStack() as stack:
        storage = change.storage if change else Storage()
        if not change and any(is_url(target) or ".zip" in target.lower() for target in targets):
            from masklint.storage.remote import storage_for

            storage = storage_for(targets)
        if settings.scheduler and executor is None:
            from masklint.engine.cluster import dask_executor

            executor = stack.enter_context(dask_executor(settings.scheduler))
        workers = Workers(settings.jobs, executor, processes, storage.is_slow, progress)
        stack.enter_context(workers)
        yield Run(targets, settings, storage, workers, rules, change)
