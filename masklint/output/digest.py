"""An audit boiled down: findings by cause, and the verdict. Shared by text, Markdown and HTML."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from masklint.engine.run import Audit
from masklint.model.finding import Finding, Severity
from masklint.rules import MaskSet, Rule
from masklint.wording import count, some

READY = "Ready to train"


class Cause(NamedTuple):
    """The findings of one rule in one set, worst first."""

    masks: MaskSet
    rule: Rule
    severity: Severity
    findings: list[Finding]

    @property
    def heading(self) -> str:
        return self.rule.heading(self.findings)

    @property
    def is_noise(self) -> bool:
        """Whether a histogram of values would show it."""
        details = self.findings[0].details
        return "noisy_pixels" in details and details.get("cause") != "outvoted"

    @property
    def summary(self) -> str:
        return self.rule.summarise(self.findings, self.masks)


def causes(audit: Audit) -> list[Cause]:
    """Errors first, then the commonest."""
    sets = {masks.name: masks for masks in audit.sets}
    groups: dict[tuple[str, str, Severity], list[Finding]] = defaultdict(list)
    for finding in audit.reported:
        groups[finding.set_name, finding.rule, finding.severity].append(finding)
    found = [
        Cause(sets[name], audit.rules[rule], severity, sorted(own, key=lambda f: -f.weight))
        for (name, rule, severity), own in groups.items()
    ]
    return sorted(
        found,
        key=lambda c: (
            c.severity,
            -len(c.findings) - len(c.findings[0].related[3:]),
            c.rule.name,
            c.masks.name,
        ),
    )


def totals(audit: Audit) -> str:
    """Such as "12 errors (9 fixable) and 1 warning."."""
    levels = Counter(finding.severity for finding in audit.reported)
    fixable = sum(f.fixable for f in audit.reported if f.severity == "error")
    parts = []
    if errors := levels["error"]:
        parts.append(f"{count(errors, 'error')} ({_how_fixable(audit, errors, fixable)})")
    if levels["warning"]:
        parts.append(count(levels["warning"], "warning"))
    text = " and ".join(parts) if errors else ", ".join(["No errors", *parts])
    caveats = "".join(f" {caveat}" for caveat in _caveats(audit))
    if not parts:
        text = "No other problems found" if _accepted_errors(audit) else "No problems found"
    return f"{text}.{caveats}"


def _caveats(audit: Audit) -> Iterator[str]:
    """What the verdict leaves out."""
    settings, errors = audit.settings, _accepted_errors(audit)
    if audit.accepted:
        among = f", among them {count(errors, 'error')}" if errors else ""
        yield f"The baseline accepts {count(len(audit.accepted), 'finding')}{among}."
    if settings.select and "all" not in settings.select:
        yield f"Only {some(sorted(audit.rules), 3) or 'no rule'} ran."
    elif settings.ignore:
        yield f"Not run: {some(sorted(settings.ignore), 3)}."
    if "exclude" in settings.flags and any(own.listing.excluded for own in audit.survey.layouts):
        yield "Some files were excluded."
    if partly := _partly_ignored(audit):
        yield f"Ignored for some paths: {some(partly, 3)}."


def _accepted_errors(audit: Audit) -> int:
    return sum(finding.severity == "error" for finding in audit.accepted)


def _partly_ignored(audit: Audit) -> list[str]:
    """Return the rules of errors that the config ignores in some places."""
    names = {name for own in audit.settings.per_path_ignores.values() for name in own}
    return sorted(n for n in names if n not in audit.rules or audit.rules[n].severity == "error")


def verdict(audit: Audit) -> str:
    """Return whether it is ready to train: it is not, while errors are hidden or not sought."""
    if audit.failed or all(masks.scheme.kind == "continuous" for masks in audit.sets):
        return "Not ready to train"
    if _accepted_errors(audit):
        return "Errors were accepted"
    selected = audit.settings.select and "all" not in audit.settings.select
    return (
        "Partly checked" if selected or audit.settings.ignore or _partly_ignored(audit) else READY
    )


def _how_fixable(audit: Audit, errors: int, fixable: int) -> str:
    if not audit.advice.ways_on:
        return f"{'all' if fixable == errors else f'{fixable:,}' if fixable else 'none'} fixable"
    spelt = (
        re.sub(r"(?<=--classes) .*|(?<=--map) .*", "", way.options) for way in audit.advice.ways_on
    )
    options = " or ".join(dict.fromkeys(spelt))
    left = sum(f.severity == "error" and not f.fixable for f in audit.findings)
    cures_all = sum(way.errors for way in audit.advice.ways_on) == left
    if fixable:
        return f"{fixable:,} fixable, and {'the rest' if cures_all else 'more'} with {options}"
    return f"{'all' if cures_all else 'some'} fixable with {options}"


def scheme_origin(masks: MaskSet) -> str:
    scheme = masks.scheme
    if scheme.values_declared and scheme.table:
        return f"from {masks.show(scheme.table)}"
    return "declared" if scheme.kind_declared else "inferred"


def value_histogram(masks: MaskSet) -> Counter[int]:
    """Pixels per value, for a noisy set of 8-bit greys. Otherwise empty."""
    pixels: Counter[int] = Counter()
    tallies = [s.record.tally for s in masks.samples if s.record.layout != "colour"]
    if masks.scheme.kind in ("binary", "classes") and any(
        not masks.scheme.legal.issuperset(t.values) for t in tallies
    ):
        for tally in tallies[:: len(tallies) // 2000 + 1]:
            if tally.low >= 0 and tally.high <= 255 and isinstance(sum(tally.values), int):
                pixels.update(dict(zip(map(int, tally.values), tally.counts, strict=True)))
    return pixels
