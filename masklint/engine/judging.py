"""Applying the rules to measured sets. One cause gives one finding."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

from masklint.config.settings import Settings
from masklint.engine.registry import crashed
from masklint.errors import MasklintError
from masklint.model.finding import Finding
from masklint.repair.clean_options import CleanOptions
from masklint.repair.obstacles import likely_refusal, rewrite_obstacle
from masklint.rules import Clean, MaskSet, Problem, Rule
from masklint.storage.paths import compile_globs

_MAX_STRAY_PICTURES = 2


def judge(sets: Sequence[MaskSet], rules: Sequence[Rule], settings: Settings) -> list[Finding]:
    """The findings in a fixed order, with absolute paths."""
    found: dict[str, dict[str, tuple[MaskSet, Problem]]] = defaultdict(dict)
    labels = [masks for masks in sets if masks.scheme.kind != "continuous"]
    for rule in rules:
        try:
            sees_all = rule.judges_non_masks or rule.name == "unreadable-file"
            for masks, problem in rule.check_dataset(sets if sees_all else labels):
                found[rule.name].setdefault(problem.path, (masks, problem))  # sets share images
        except MasklintError:
            raise
        except Exception as error:
            raise crashed(rule, error) from error

    ignores = [
        (compile_globs([glob]).match, names) for glob, names in settings.per_path_ignores.items()
    ]
    findings = []
    for rule in rules:
        causes = [
            {path for _, own in found[name].values() for path in (own.path, *own.explains)}
            for name in (*rule.superseded_by, "unreadable-file")
            if name != rule.name and found[rule.name]
        ]
        ignored = [match for match, names in ignores if rule.name in names or "all" in names]
        for path, (masks, problem) in found[rule.name].items():
            if not any(path in cause for cause in causes) and not any(m(path) for m in ignored):
                findings.append(_finding(rule, problem, masks, settings))
    _soften_guesses(findings, sets, settings)
    findings.sort(key=lambda finding: (finding.path, finding.rule))
    return findings


def _soften_guesses(
    findings: Sequence[Finding], sets: Sequence[MaskSet], settings: Settings
) -> None:
    """Beside a known set, a picture or two that only look like masks cannot fail the run."""
    guesses = {
        masks.name
        for masks in sets
        if 0 < len(masks.guessed) == len(masks.layout.pairs) <= _MAX_STRAY_PICTURES
    }
    if guesses and any(len(masks.guessed) < len(masks.layout.pairs) for masks in sets):
        for finding in findings:
            if finding.set_name in guesses and finding.rule not in settings.levels:
                finding.severity = "warning"


def merge_alike(
    findings: Sequence[Finding], sets: Sequence[MaskSet], rules: Mapping[str, Rule]
) -> list[Finding]:
    """Return the findings, after each rule has had the chance to sum up its own in a set."""
    groups: dict[tuple[str, str, str], list[Finding]] = defaultdict(list)
    for finding in findings:
        groups[finding.set_name, finding.rule, finding.severity].append(finding)
    by_name, reported = {masks.name: masks for masks in sets}, []
    for (name, rule, _), own in groups.items():
        if problem := rules[rule].merge(own, by_name[name]):
            one = replace(own[0], path=problem.path, message=problem.message)
            one.details, one.related = problem.details, tuple(finding.path for finding in own)
            own = [one]
        reported += own
    return sorted(reported, key=lambda finding: (finding.path, finding.rule))


def _finding(rule: Rule, problem: Problem, masks: MaskSet, settings: Settings) -> Finding:
    edit = problem.edit or (Clean() if rule.edit_kind() is Clean else None)
    fixable, details = False, problem.details
    if edit and edit.safe and (sample := masks.by_path.get(problem.path)):
        cleaning = CleanOptions(masks.scheme, settings.threshold, edits=(edit,))
        reason = (
            details.get("not_fixable")
            or rewrite_obstacle(sample.record, cleaning)
            or likely_refusal(sample.record, cleaning)
        )
        fixable = not reason and sample.path not in masks.guessed
        if reason:
            details = {**details, "not_fixable": reason}
    elif edit and edit.safe and problem.path == masks.layout.folder:
        fixable = not masks.guessed and "not_fixable" not in details
    return Finding(
        rule.name,
        settings.levels.get(rule.name) or problem.severity or rule.severity,
        problem.path,
        problem.message,
        fixable,
        details,
        masks.name,
        problem.related,
        problem.weight,
        edit,
        gist=problem.gist if problem.path == masks.layout.folder else None,
    )
