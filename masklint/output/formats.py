"""Results for machines: JSON, a line per finding, GitHub annotations, SARIF and CSV."""

import csv
import io
import json
import os
from collections.abc import Iterable, Sequence
from dataclasses import asdict, replace
from typing import Any
from urllib.parse import quote

import masklint
from masklint.api.checking import summarise
from masklint.engine.run import Audit
from masklint.model.finding import Finding
from masklint.storage.git import top_above
from masklint.storage.paths import absolute, is_url, relative
from masklint.wording import printable

JSON_VERSION = 1
_MAX_SARIF_RESULTS = 25_000  # GitHub rejects a file with more


def to_json(document: dict[str, Any]) -> str:
    """One line per list item: easy to read, and far quicker than indenting everything."""
    lines = [f'"version": {JSON_VERSION}']
    for key, value in document.items():
        if isinstance(value, list) and value:
            items = ",\n".join(f"  {json.dumps(item, default=str)}" for item in value)
            lines.append(f'"{key}": [\n{items}\n ]')
        else:
            lines.append(f'"{key}": {json.dumps(value)}')
    return "{" + ",\n ".join(lines) + "}"


def finding_json(finding: Finding) -> dict[str, Any]:
    keys = ("id", "rule", "severity", "path", "member", "message", "fixable", "details")
    return {key: getattr(finding, key) for key in keys}


def check_json(audit: Audit) -> str:
    result = summarise(audit)
    sets = [asdict(found) for found in result.sets]
    findings = list(map(finding_json, result.findings))
    unchecked = [asdict(files) for files in result.unchecked]
    return to_json({"sets": sets, "findings": findings, "unchecked": unchecked})


def concise(audit: Audit) -> str:
    return "\n".join(
        printable(f"{f.path}: {f.severity} {f.rule}: {f.message}{' [fixable]' * f.fixable}")
        for f in audit.shown_findings()
    )


def _errors_first(audit: Audit) -> list[Finding]:
    """With paths from the repository's top, which is where GitHub starts from."""
    here = absolute(".")
    top = top_above(here) or (audit.survey.layouts and top_above(audit.survey.root)) or here
    findings = [replace(f, path=relative(absolute(f.path), top)) for f in audit.shown_findings()]
    return sorted(findings, key=lambda finding: finding.severity)


def github(audit: Audit) -> str:
    def data(text: str) -> str:
        return printable(text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A"))

    def attribute(text: str) -> str:
        return data(text).replace(":", "%3A").replace(",", "%2C")

    return "\n".join(
        f"::{f.severity} file={attribute(f.path)},title={attribute(f'masklint ({f.rule})')}"
        f"::{data(f'{f.path}: {f.message}')}"
        for f in _errors_first(audit)
    )


def sarif(audit: Audit) -> str:
    positions = {name: index for index, name in enumerate(audit.rules)}
    rules = [
        {
            "id": rule.name,
            "shortDescription": {"text": rule.summary()},
            "fullDescription": {"text": rule.section("Why it matters")},
            "help": {"text": rule.section("How to fix it"), "markdown": rule.page()},
            "defaultConfiguration": {"level": rule.severity},
        }
        for rule in audit.rules.values()
    ]
    findings = _errors_first(audit)
    results = [
        {
            "ruleId": finding.rule,
            "ruleIndex": positions[finding.rule],
            "level": finding.severity,
            # SARIF reads single braces as placeholders.
            "message": {"text": printable(finding.message).replace("{", "{{").replace("}", "}}")},
            "locations": [
                {
                    "physicalLocation": {
                        "artifactLocation": {"uri": _uri(finding.path)},
                        "region": {"startLine": 1},  # GitHub needs one
                    }
                }
            ],
        }
        for finding in findings[:_MAX_SARIF_RESULTS]
    ]
    run: dict[str, Any] = {
        "tool": {"driver": {"name": "masklint", "version": masklint.__version__, "rules": rules}},
        "results": results,
    }
    if left_out := len(findings) - len(results):
        notice = {
            "level": "warning",
            "message": {"text": f"{left_out:,} more results were left out."},
        }
        run["invocations"] = [{"executionSuccessful": True, "toolExecutionNotifications": [notice]}]
    schema = "https://json.schemastore.org/sarif-2.1.0.json"
    return json.dumps({"$schema": schema, "version": "2.1.0", "runs": [run]})


def _uri(path: str) -> str:
    return quote(os.fsencode(path), safe="/:" if is_url(path) else "/")


def to_csv(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    def cell(value: object) -> object:
        if not isinstance(value, str):
            return value
        text = printable(value)
        # A spreadsheet would run these as formulas.
        return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text

    buffer = io.StringIO()
    writer = csv.writer(buffer, lineterminator="\n")
    writer.writerow(header)
    writer.writerows([cell(value) for value in row] for row in rows)
    return buffer.getvalue().removesuffix("\n")


def check_csv(audit: Audit) -> str:
    rows = (
        (f.path, f.rule, f.severity, f.message, str(f.fixable).lower(), f.set_name)
        for f in audit.shown_findings()
    )
    return to_csv(("path", "rule", "severity", "message", "fixable", "set"), rows)


CHECK_FORMATS = {
    "json": check_json,
    "concise": concise,
    "github": github,
    "sarif": sarif,
    "csv": check_csv,
}
