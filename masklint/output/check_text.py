"""`check` for people: grouped by cause, worst first, short, and ending in the next command."""

import itertools
import math
from collections import Counter
from collections.abc import Iterator
from typing import Protocol

from masklint.api.checking import SetSummary, summarise_sets, summarise_unchecked
from masklint.engine.run import Audit
from masklint.output.digest import Cause, causes, scheme_origin, totals, value_histogram
from masklint.output.loading_text import how_it_loads, looks_black
from masklint.output.terminal import INDENT, LEVELS, bold, first_rows, table, wrap
from masklint.rules import MaskSet
from masklint.wording import count, percent, printable, some

_MAX_SETS = 12
#: The run ends on how this many kinds of set load.
_MAX_LOADING_LINES = 2
_IF_YOU_AGREE = {
    "--unsafe-fixes": "If this guess is right",
    "--kind": "If all that is not background is one foreground",
    "--classes": "If no other value is a class, however thin",
    "--map": "If the two values mean the same",
}


class Command(Protocol):
    """Makes a command such as `masklint fix PATH`, with the user's own paths and options."""

    def __call__(self, command: str, only: str | None = None) -> str: ...


def render_check(audit: Audit, command: Command, verbose: bool) -> Iterator[str]:
    brief = audit.settings.staged and not verbose
    found = causes(audit)
    faulty = {cause.masks for cause in found}
    sets = list(zip(audit.sets, summarise_sets(audit), strict=True))
    shown = sets if verbose else sorted(sets, key=lambda s: s[0] not in faulty)[:_MAX_SETS]
    for masks, summary in shown:
        if not brief:
            yield from _describe_set(masks, summary)
        histogram = not brief
        for cause in (cause for cause in found if cause.masks is masks):
            yield from [] if brief else [""]
            yield from _describe_cause(cause, None if verbose else 3, brief)
            if histogram and cause.is_noise:
                yield from _histogram(masks)
                histogram = False
        yield from [] if brief else [""]
    if len(shown) < len(sets):
        yield f"... and {count(len(sets) - len(shown), 'more set')} (--verbose lists all)\n"
    if audit.survey.unchecked and not brief:
        yield from _describe_unchecked(audit, verbose)
    yield from _next_steps(audit, command, brief)


def _describe_unchecked(audit: Audit, verbose: bool) -> Iterator[str]:
    unchecked = summarise_unchecked(audit)
    reasons = Counter[str]()
    for own in unchecked:
        reasons[own.reason] += own.files
    shown = [f"{reason} ({number:,})" for reason, number in reasons.items()]
    yield printable(f"Unchecked: {count(reasons.total(), 'file')}: {some(shown, 3)}.")
    if verbose:
        yield from table(
            [(own.path, count(own.files, "file"), own.reason) for own in unchecked], "  "
        )


def _describe_set(masks: MaskSet, summary: SetSummary) -> Iterator[str]:
    origin = scheme_origin(masks)
    if origin == "inferred":
        origin += "; --kind or --classes overrides"
    scheme = printable(f"{masks.scheme.describe()} ({origin})")
    yield f"{bold(masks.name)}  {count(summary.masks, 'mask')}, {scheme}"
    paired = "paired" if summary.paired == summary.masks else f"{summary.paired:,} paired"
    images = (
        f"{paired} with {masks.layout.images_name}"
        if summary.paired
        else "no images found (--images or --pairs names them)"
    )
    splits = ", ".join(f"{name} {number:,}" for name, number in summary.splits.items())
    yield from wrap(f"{images}; {'splits: ' + splits if splits else 'no splits found'}", "  ")


def _describe_cause(cause: Cause, limit: int | None, brief: bool) -> Iterator[str]:
    yield f"{LEVELS[cause.severity]}  {bold(cause.rule.name)}  {printable(cause.heading)}"
    if not brief:
        yield from wrap(cause.summary, INDENT)
    findings = cause.findings
    if findings[0].path == cause.masks.layout.folder:
        yield from wrap(findings[0].message, INDENT)
    else:
        yield from first_rows([(cause.masks.show(f.path), f.message) for f in findings], limit)
    reasons = Counter(f.details["not_fixable"] for f in findings if "not_fixable" in f.details)
    for reason, number in reasons.most_common(1):
        example = f"A plain fix is likely to leave {count(reasons.total(), 'file')}"
        yield from wrap(
            f"{example}{'' if number == reasons.total() else '. For example'}: {reason}.", INDENT
        )


def _histogram(masks: MaskSet) -> Iterator[str]:
    """A row per class, and one for each stretch of values near or between them."""
    pixels = value_histogram(masks)
    classes = [int(value) for value in sorted(masks.scheme.legal) if 0 <= value <= 255]
    if not pixels or not 0 < len(classes) <= 3 or masks.scheme.colour:
        return
    margins = (0, 1, 16, -15) if len(classes) == 2 else (0, 1)
    edges = sorted({0, 256, *(v + m for v in classes for m in margins if 0 < v + m < 256)})
    yield f"{INDENT}Pixels by value (log scale):"
    for start, stop in itertools.pairwise(edges):
        values = [value for value in range(start, stop) if pixels[value]]
        if number := sum(pixels[value] for value in values):
            label = str(values[0]) if len(values) == 1 else f"{values[0]}-{values[-1]}"
            bar = "#" * max(1, round(30 * math.log1p(number) / math.log1p(pixels.total())))
            noise = "" if start in classes else "  noise"
            yield f"{INDENT}{label:>9}  {bar:<30} {percent(number / pixels.total()):>8}{noise}"


def _next_steps(audit: Audit, command: Command, brief: bool) -> Iterator[str]:
    verdict, advice = bold(totals(audit)), audit.advice
    guessed = [masks for masks in audit.sets if masks.guessed]
    if any(finding.fixable for finding in audit.findings):
        if brief:
            yield f"{verdict} Run: {printable(command('fix'))}"
            return
        yield f"{verdict} Preview with: {printable(command('fix --dry-run'))}"
        yield from (line for text in advice.for_loaders for line in wrap(text, "  "))
    elif audit.findings and not advice.ways_on:
        worst = min(audit.findings, key=lambda finding: finding.severity).rule
        yield f"{verdict} What to do: {printable(command(f'rules {worst}'))}"
    else:
        yield verdict
    ways = {(way.options, way.folder) for way in advice.ways_on}
    for options, folder in sorted(ways, key=str)[:_MAX_LOADING_LINES]:
        preview = command(f"fix --dry-run {options}", folder and audit.survey.show(folder))
        yield f"  {_IF_YOU_AGREE[options.split()[0]]}: {printable(preview)}"
    if brief:
        return
    for line in _closing_lines(audit, command):
        yield from wrap(line, "  ")
    if guessed:
        names = some([masks.name for masks in guessed], 2)
        verb = "was" if len(guessed) == 1 else "were"
        yield from wrap(f"{names} {verb} only guessed to hold masks. Confirm that with --masks.")


def _closing_lines(audit: Audit, command: Command) -> Iterator[str]:
    """What a run without errors has still to say."""
    errors = any(finding.severity == "error" for finding in audit.findings)
    # A finding that gives its own map, or doubts the ids, has said how its set loads.
    told = {
        f.set_name for f in audit.findings if not f.details.keys().isdisjoint(("fix_with", "rims"))
    }
    lines: dict[str, str] = {}
    for masks in (masks for masks in audit.sets[:_MAX_SETS] if masks.name not in told):
        options = audit.advice.conversions.get(masks.name)
        only = masks.show(masks.layout.folder) if len(audit.sets) > 1 else None
        shared = bool(masks.tag) and len(audit.sets) > 1  # the command would take in other sets
        convert = None if options is None or shared else command(f"fix {options}".strip(), only)
        loader = audit.advice.needs_white.get(masks.name)
        if text := looks_black(masks) if errors else how_it_loads(masks, convert, loader):
            lines.setdefault(masks.scheme.describe(), f"{masks.name}: {text}" if only else text)
    yield from list(lines.values())[:_MAX_LOADING_LINES]
    if audit.advice.profile:
        name, title = audit.advice.profile
        yield f"This is {title}'s layout. `--profile {name}` checks what it needs of masks."
    if not errors and not audit.settings.deep and any(masks.images for masks in audit.sets):
        yield "Images were not decoded. --deep also finds misaligned masks and leaks across splits."
