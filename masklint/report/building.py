"""Gathering what the report shows, and filling the templates."""

import hashlib
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from functools import partial
from typing import Any

import msgspec
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

import masklint
from masklint.api.checking import summarise_sets
from masklint.api.options import run_with
from masklint.config.settings import Settings
from masklint.engine.run import Audit, Run
from masklint.evaluation.evaluator import EvalOptions, Evaluator, NothingToScoreError
from masklint.evaluation.results import Evaluation
from masklint.fixing.advising import advise
from masklint.model.finding import Finding
from masklint.model.scheme import unknown_regions
from masklint.output import digest, eval_text
from masklint.repair.clean_options import CleanOptions
from masklint.repair.edits import Flatten
from masklint.report.exhibits import Panel, Subject, draw_panels
from masklint.report.set_statistics import set_statistics
from masklint.rules import Clean, MaskSet, Resize, Sample
from masklint.sampling import spread
from masklint.storage.paths import absolute, name_of, relative
from masklint.wording import count, percent, printable

# These keep the page to a few megabytes, however large the dataset.
_MAX_ROWS, _MAX_CAUSES, _MAX_SETS = 5000, 24, 8
_EXAMPLES, _GALLERY = 2, 6


@dataclass
class Exhibit:
    path: str
    message: str
    subject: Subject
    panels: list[Panel] = field(default_factory=list)


def build_report(
    paths: Sequence[str],
    options: Mapping[str, Any],
    form: str,
    show_photos: bool,
    command: Callable[[str], str],
) -> tuple[str, Audit]:
    given = {**options, "deep": True}
    predictions, backup_dir = (given.pop(key) for key in ("predictions", "backup_dir"))
    scoring = EvalOptions(
        predictions and absolute(predictions),
        given.pop("prediction_threshold"),
        backup_dir=backup_dir and absolute(backup_dir),
    )
    with run_with(paths, given) as run:
        audit = run.audit()
        audit.advice = advise(audit, run)
        try:
            evaluation = Evaluator(run, audit.survey, scoring).evaluate()
        except NothingToScoreError as error:
            if predictions:
                raise
            evaluation = Evaluation([], notes=[str(error)])
        causes = digest.causes(audit)
        root = audit.survey.root
        fixable = any(finding.fixable for finding in audit.findings)
        page: dict[str, Any] = {
            "title": name_of(root),
            "audit": audit,
            "ready": digest.verdict(audit) == digest.READY,
            "causes": causes,
            "sets": list(zip(audit.sets, summarise_sets(audit), strict=True)),
            "fix_command": command("fix") if fixable else "",
            "advice": audit.advice.for_loaders,
            "evaluation": evaluation,
            "version": masklint.__version__,
            "today": date.today().isoformat(),
            "options": _changed_settings(run.settings, root, predictions),
            "fingerprint": _fingerprint(audit, run, root),
            "show_photos": show_photos,
        }
        if form == "html":
            page |= _visuals(audit, causes, run, show_photos)
    return _environment(form).get_template(f"report.{form}.jinja").render(page), audit


def _visuals(
    audit: Audit, causes: list[digest.Cause], run: Run, show_photos: bool
) -> dict[str, Any]:
    show, threshold = audit.survey.show, audit.settings.threshold
    examples = [
        [
            Exhibit(show(finding.path), finding.message, _subject(cause, finding, threshold))
            for finding in cause.findings[:_EXAMPLES]
        ]
        for cause in causes[:_MAX_CAUSES]
    ]
    sets = [masks for masks in audit.sets if masks.samples][:_MAX_SETS]
    flagged = {finding.path for finding in audit.findings}
    galleries = [_gallery(masks, flagged, threshold) for masks in sets]
    exhibits = [exhibit for group in (*examples, *galleries) for exhibit in group]
    subjects = [exhibit.subject._replace(show_photos=show_photos) for exhibit in exhibits]
    drawn = run.workers.map(partial(draw_panels, run.measurer.jobs), subjects, "Drawing examples")
    for exhibit, panels in zip(exhibits, drawn, strict=True):
        exhibit.panels = panels
    profiles = [set_statistics(masks, run, CleanOptions(masks.scheme, threshold)) for masks in sets]
    return {
        "examples": examples,
        "portraits": list(zip(sets, profiles, galleries, strict=True)),
        "histograms": dict(zip(sets, profiles, strict=True)),
        "rows": _rows(causes),
    }


def _subject(cause: digest.Cause, finding: Finding, threshold: int) -> Subject:
    masks, edit, details = cause.masks, finding.edit, finding.details
    path = _pictured_path(finding)
    image = path if path in masks.images else None
    sample = masks.by_path.get(masks.masks_of.get(path, [path])[0])
    shown = edit is not None and not isinstance(
        edit, Resize | Flatten
    )  # it is drawn over the stored mask
    edits = (edit,) if edit and shown and not isinstance(edit, Clean) else ()
    return Subject(
        sample.path if sample else None,
        sample.record if sample else None,
        image or next(iter(masks.layout.pairs.get(path, ())), None),
        CleanOptions(masks.scheme, threshold, edits=edits),
        other=finding.related[0] if "other" in details and image else None,
        remedied=shown,
        box=tuple(details["box"]) if "box" in details else None,
        values=_faulty_values(finding, sample, masks),
    )


def _pictured_path(finding: Finding) -> str:
    """A finding about many masks is shown on the first of them."""
    many = not finding.details.keys().isdisjoint(("box", "merged", "rims"))
    return finding.related[0] if many and finding.related else finding.path


def _faulty_values(finding: Finding, sample: Sample | None, masks: MaskSet) -> tuple[float, ...]:
    if sample and finding.rule == "unknown-class":
        return unknown_regions(sample.record, masks.scheme)
    return ()


def _gallery(masks: MaskSet, flagged: set[str], threshold: int) -> list[Exhibit]:
    marked = [sample for sample, area in zip(masks.samples, masks.areas, strict=True) if area]
    sound = [sample for sample in marked if sample.path not in flagged]
    cleaning = CleanOptions(masks.scheme, threshold)
    return [
        Exhibit(
            masks.show(s.path), "", Subject(s.path, s.record, next(iter(s.images), None), cleaning)
        )
        for s in spread(sound if len(sound) >= _GALLERY else marked, _GALLERY)
    ]


def _rows(causes: Sequence[digest.Cause]) -> list[Finding]:
    """The worst of each cause. Small causes are listed whole, and large ones share the rest."""
    room, kept = _MAX_ROWS, {}
    by_size = sorted(range(len(causes)), key=lambda index: len(causes[index].findings))
    for done, index in enumerate(by_size):
        kept[index] = causes[index].findings[: room // (len(causes) - done)]
        room -= len(kept[index])
    return [finding for index in sorted(kept) for finding in kept[index]]


def _changed_settings(settings: Settings, root: str, predictions: str | None) -> str:
    actual, usual = msgspec.to_builtins(settings), msgspec.to_builtins(Settings())
    unimportant = ("jobs", "cache", "cache-dir", "scheduler")
    changed = {
        key: value
        for key, value in actual.items()
        if value != usual[key] and key not in unimportant
    }
    changed |= {"predictions": predictions} if predictions else {}
    return "; ".join(f"{key} = {value}" for key, value in changed.items()).replace(f"{root}/", "")


def _fingerprint(audit: Audit, run: Run, root: str) -> str:
    """A hash of the names and bytes of every mask and image."""
    paths = sorted({path for masks in audit.sets for path in (*masks.layout.pairs, *masks.images)})
    digests = run.measurer.digests(paths)
    lines = [(relative(path, root), digests.get(path)) for path in paths]
    return hashlib.sha256(ascii(lines).encode()).hexdigest()[:24]


def _prose(text: str) -> Markup:
    """Our own sentences, with their `code` set as code."""
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(printable(text)))))


def _for_markdown(value: object) -> str:
    if isinstance(value, Markup):
        return value
    return re.sub(r"[\\`*_\[\]<>|~&@$!#]", r"\\\g<0>", printable(str(value)))


def _code_span(text: str) -> Markup:
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    padding = " " * (len(fence) > 1)
    return Markup(f"{fence}{padding}{printable(text)}{padding}{fence}")


def _for_html(value: object) -> object:
    return printable(value) if type(value) is str else value


def _environment(form: str) -> Environment:
    environment = Environment(
        loader=PackageLoader("masklint.report"),
        autoescape=form == "html",
        finalize=_for_html if form == "html" else _for_markdown,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "prose": _prose,
        "code": _code_span,
        "percent": percent,
        "count": count,
        "commas": "{:,}".format,
    }
    environment.globals |= {"digest": digest, "scores": eval_text}
    return environment
