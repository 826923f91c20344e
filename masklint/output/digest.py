"""An audit boiled down: findings by cause, and the verdict. Shared by text, Markdown and HTML."""

from collections import Counter, defaultdict
from typing import NamedTuple

from masklint.engine.run import Audit
from masklint.model.finding import Finding, Severity
from masklint.rules import MaskSet, Rule
from masklint.wording import count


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
        return "noisy_pixels" in self.findings[0].details

    @property
    def summary(self) -> str:
        return self.rule.summarise(self.findings, self.masks)


def causes(audit: Audit) -> list[Cause]:
    """Errors first, then the commonest."""
    sets = {masks.name: masks for masks in audit.sets}
    groups: dict[tuple[str, str, Severity], list[Finding]] = defaultdict(list)
    for finding in audit.findings:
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
    levels = Counter(finding.severity for finding in audit.findings)
    fixable = sum(f.fixable for f in audit.findings if f.severity == "error")
    parts = []
    if errors := levels["error"]:
        share = "all" if fixable == errors else f"{fixable:,}" if fixable else "none"
        parts.append(f"{count(errors, 'error')} ({share} fixable)")
    if levels["warning"]:
        parts.append(count(levels["warning"], "warning"))
    text = " and ".join(parts) if errors else ", ".join(["No errors", *parts])
    accepted = (
        f" The baseline accepts {count(audit.accepted, 'finding')}." if audit.accepted else ""
    )
    return f"{text if parts else 'No problems found'}.{accepted}"


def scheme_origin(masks: MaskSet) -> str:
    scheme = masks.scheme
    if scheme.values_declared and scheme.table:
        return f"from {masks.show(scheme.table)}"
    return "declared" if scheme.kind_declared else "inferred"


def fix_risks(audit: Audit) -> tuple[bool, bool]:
    """Whether a plain `fix` would turn masks into 0/1, and whether it would rename some."""
    names = {finding.set_name for finding in audit.findings if finding.fixable}
    zero_one = renames = False
    for masks in audit.sets:
        if masks.name in names:
            whole = not audit.settings.staged and audit.survey.scope.holds(masks.layout.folder)
            binary = masks.scheme.kind == "binary" and whole
            chosen = masks.declared.encoding or masks.profile
            one_bit = any(sample.record.header.bits == 1 for sample in masks.samples)
            zero_one |= binary and (one_bit or masks.scheme.foreground != 1) and not chosen
            kept = audit.settings.keep_names or masks.stored.choice.keep_names
            renames |= not kept and any(
                s.record.header.lossy
                or (binary and s.record.header.fits_png and not s.path.endswith(".png"))
                for s in masks.samples
            )
    return zero_one, renames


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
