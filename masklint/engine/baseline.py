"""Findings that a team has accepted. An entry lapses when its file changes."""

import hashlib
import json
from collections.abc import Sequence

import msgspec

from masklint.engine.measuring import Measurer
from masklint.errors import MasklintError
from masklint.model.finding import Finding
from masklint.rules import MaskSet
from masklint.storage.paths import absolute, ancestors, join, parent, relative
from masklint.storage.text_files import read_text

BASELINE_NAME = ".masklint-baseline.json"
BASELINE_VERSION = 1


class Entry(msgspec.Struct, frozen=True, order=True):
    path: str
    rule: str
    #: Of the file's bytes, so that it holds in every clone. For a folder, of the message.
    digest: str


def find_baseline(folder: str, measurer: Measurer) -> str | None:
    places = ancestors(folder) if measurer.storage.is_local else [folder]
    paths = (join(place, BASELINE_NAME) for place in places)
    return next((path for path in paths if measurer.storage.exists(path)), None)


def read_baseline(path: str, measurer: Measurer) -> set[Entry]:
    """Its entries, with absolute paths."""
    try:
        document = json.loads(read_text(path, measurer.storage.open))
        if document["version"] != BASELINE_VERSION:
            raise MasklintError(
                f"{path} has version {document['version']}, and this masklint reads "
                f"version {BASELINE_VERSION}. Upgrade masklint."
            )
        entries = msgspec.convert(document["accepted"], list[Entry])
    except (ValueError, KeyError, TypeError, RecursionError, msgspec.ValidationError) as error:
        raise MasklintError(
            f"{path} is not a valid baseline ({error}). Mend it, or delete it and run "
            "`masklint baseline` again."
        ) from None
    return {Entry(absolute(e.path, parent(path)), e.rule, e.digest) for e in entries}


def entries_for(findings: Sequence[Finding], measurer: Measurer) -> list[Entry]:
    files = {finding.path for finding in findings if finding.path in measurer.stamps}
    digests = measurer.digests(sorted(files))
    return [
        Entry(
            finding.path,
            finding.rule,
            (
                digests.get(finding.path)
                or hashlib.sha256(ascii(finding.message).encode()).hexdigest()
            )[:16],
        )
        for finding in findings
    ]


def without_accepted(
    findings: list[Finding], sets: Sequence[MaskSet], measurer: Measurer
) -> list[Finding]:
    paths = {find_baseline(masks.layout.root, measurer) for masks in sets}
    accepted = {entry for path in paths if path for entry in read_baseline(path, measurer)}
    if not accepted:
        return findings
    listed = {(entry.path, entry.rule) for entry in accepted}
    candidates = [finding for finding in findings if (finding.path, finding.rule) in listed]
    hidden = {(e.path, e.rule) for e in entries_for(candidates, measurer) if e in accepted}
    return [finding for finding in findings if (finding.path, finding.rule) not in hidden]


def render_baseline(entries: set[Entry], folder: str) -> str:
    """One entry per line, sorted, so that a diff shows what was accepted."""
    lines = [
        json.dumps({"path": relative(e.path, folder), "rule": e.rule, "digest": e.digest})
        for e in sorted(entries)
    ]
    body = ",\n".join(f"  {line}" for line in lines)
    return f'{{"version": {BASELINE_VERSION}, "accepted": [\n{body}\n]}}\n'
