"""`probe-loader` for people: what was taken for the mask, each cause, and the line to change."""

from collections import Counter
from collections.abc import Iterator

from masklint.loaders.auditing import LoaderAudit
from masklint.output.digest import Cause, causes, scheme_origin
from masklint.output.terminal import INDENT, LEVELS, bold, first_rows, wrap
from masklint.wording import count, printable, some

_MAX_ROWS = 3


def render_probe(audit: LoaderAudit, verbose: bool) -> Iterator[str]:
    yield from _describe_sample(audit)
    for cause in causes(audit):
        yield ""
        yield from _describe_cause(cause, None if verbose else _MAX_ROWS)
    levels = Counter(finding.severity for finding in audit.findings)
    totals = " and ".join(count(number, level) for level, number in sorted(levels.items()))
    yield ""
    yield bold(f"{totals or 'No problems found'}.")


def _describe_sample(audit: LoaderAudit) -> Iterator[str]:
    draw, (masks,) = audit.draw, audit.sets
    if not draw.roles:
        yield f"{bold(masks.name)}  no masks"
        return
    taken = count(len(masks.samples), "mask")
    if draw.length and draw.length > len(masks.samples) + len(draw.crashes):
        taken += f" of {draw.length:,}"
    # A scheme that was inferred from spoilt values would only mislead.
    is_telling = masks.scheme.kind_declared or not audit.findings
    scheme = f", {masks.scheme.describe()} ({scheme_origin(masks)})" if is_telling else ""
    yield f"{bold(masks.name)}  {taken}{printable(scheme)}"
    yield printable(f"  image: {draw.roles.image}, {draw.forms[0]}")
    yield printable(f"  mask:  {draw.roles.mask}, {draw.forms[1]}")
    if draw.roles.others:
        yield printable(f"  unchecked: {some(draw.roles.others)}")


def _describe_cause(cause: Cause, limit: int | None) -> Iterator[str]:
    findings = cause.findings
    yield f"{LEVELS[cause.severity]}  {bold(cause.rule.name)}  {printable(cause.heading)}"
    yield from wrap(cause.summary, INDENT)
    if findings[0].path == cause.masks.layout.folder:
        yield from wrap(f"{findings[0].message[0].upper()}{findings[0].message[1:]}.", INDENT)
    else:
        yield from first_rows([(finding.path, finding.message) for finding in findings], limit)
    for advice, _ in Counter(finding.details["advice"] for finding in findings).most_common():
        yield from wrap(advice, INDENT)
