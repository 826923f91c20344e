from collections import Counter
from dataclasses import dataclass, field
from typing import Unpack

from masklint.api.options import Options, Paths, run_with
from masklint.discovery.vocabulary import split_order
from masklint.engine.run import Audit
from masklint.fixing.advising import advise
from masklint.model.finding import Finding
from masklint.model.scheme import SchemeKind
from masklint.storage.paths import common_folder, parent
from masklint.wording import count


@dataclass
class SetSummary:
    name: str
    kind: SchemeKind
    #: Colours are written as "#rrggbb".
    values: list[float | str]
    ignore: float | str | None
    masks: int
    paired: int
    names: dict[str, str] = field(default_factory=dict, repr=False)
    #: How many masks each split has.
    splits: dict[str, int] = field(default_factory=dict, repr=False)


@dataclass
class UncheckedFiles:
    #: The file, or the folder that holds them all.
    path: str
    files: int
    reason: str


@dataclass(repr=False)
class CheckResult:
    #: No errors were found (with `strict`, no warnings either).
    ok: bool
    sets: list[SetSummary]
    findings: list[Finding]
    notes: list[str]
    unchecked: list[UncheckedFiles] = field(default_factory=list)

    def __repr__(self) -> str:
        masks = count(sum(found.masks for found in self.sets), "mask")
        rules = Counter(finding.rule for finding in self.findings).most_common()
        found = ", ".join(f"{number:,} {rule}" for rule, number in rules) or "no findings"
        return f"CheckResult(ok={self.ok}, {masks}, {found})"


def check(paths: Paths = (), **options: Unpack[Options]) -> CheckResult:
    """Check a dataset, a mask folder or some files. Raises MasklintError if there are no masks."""
    return summarise(audit(paths, **options))


def audit(paths: Paths = (), **options: Unpack[Options]) -> Audit:
    """`check`, keeping every record."""
    with run_with(paths, options) as run:
        result = run.audit()
        result.advice = advise(result, run)
        return result


def summarise(audit: Audit) -> CheckResult:
    return CheckResult(
        not audit.failed,
        summarise_sets(audit),
        audit.shown_findings(),
        audit.survey.notes,
        summarise_unchecked(audit),
    )


def summarise_unchecked(audit: Audit) -> list[UncheckedFiles]:
    return [
        UncheckedFiles(
            audit.survey.show(common_folder(map(parent, paths)) if paths[1:] else paths[0]),
            len(paths),
            reason,
        )
        for paths, reason, _ in audit.survey.unchecked
    ]


def summarise_sets(audit: Audit) -> list[SetSummary]:
    summaries = []
    for masks in audit.sets:
        scheme, layout = masks.scheme, masks.layout
        paths = audit.survey.scope.masks(layout)
        splits = (
            Counter(s.name for path in paths for s in layout.splits_of(path))
            if layout.splits
            else {}
        )
        summaries.append(
            SetSummary(
                masks.name,
                scheme.kind,
                [scheme.code(value) for value in scheme.values if scheme.kind != "instances"],
                None if scheme.ignore is None else scheme.code(scheme.ignore),
                len(paths),
                sum(bool(layout.pairs[path]) for path in paths),
                {str(scheme.code(value)): name for value, name in scheme.names.items() if name},
                dict(
                    sorted(
                        splits.items(),
                        key=lambda item: split_order(item[0]),
                    )
                ),
            )
        )
    return summaries
