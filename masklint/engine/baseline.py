"""Findings that a team has accepted. An entry lapses when its file changes."""

import hashlib
import json
from collections.abc import Iterable, Sequence

import msgspec

from masklint.engine.measuring import Measurer
from masklint.errors import MasklintError
from masklint.model.finding import Finding
from masklint.rules import MaskSet
from masklint.storage.paths import absolute, ancestors, join, parent, relative
from masklint.storage.text_files import read_text

BASELINE_NAME = ".masklint-baseline.json"
BASELINE_VERSION = 2
#: Stands for any digest.
_ANY = "*"
_DIGEST_DIGITS = 16


class Entry(msgspec.Struct, frozen=True, order=True):
    path: str
    rule: str
    #: Of the file's bytes, so that it holds in every clone. For a set, of the finding's gist.
    digest: str
    reason: str = ""

    def accepts(self, other: "Entry") -> bool:
        return self.digest in (other.digest, _ANY)


def find_baseline(folder: str, measurer: Measurer) -> str | None:
    places = ancestors(folder) if measurer.storage.is_local else [folder]
    paths = (join(place, BASELINE_NAME) for place in places)
    return next((path for path in paths if measurer.storage.exists(path)), None)


def read_baseline(path: str, measurer: Measurer) -> list[Entry]:
    """Its entries, with absolute paths."""
    try:
        document = json.loads(read_text(path, measurer.storage.open))
        if (version := document["version"]) not in range(1, BASELINE_VERSION + 1):
            raise MasklintError(
                f"{path} has version {version}, and this masklint reads "
                f"version {BASELINE_VERSION}. Upgrade masklint."
            )
        entries = msgspec.convert(document["accepted"], list[Entry])
    except (ValueError, KeyError, TypeError, RecursionError, msgspec.ValidationError) as error:
        raise MasklintError(
            f"{path} is not a valid baseline ({error}). Mend it, or delete it and run "
            "`masklint baseline` again."
        ) from None
    entries = [msgspec.structs.replace(e, path=absolute(e.path, parent(path))) for e in entries]
    return [_migrated(entry, measurer) for entry in entries] if version == 1 else entries


def _migrated(entry: Entry, measurer: Measurer) -> Entry:
    """Version 1 took a set's digest from its message, counts and all, which cannot be undone."""
    is_set = entry.path not in measurer.stamps and measurer.storage.is_folder(entry.path)
    return Entry(entry.path, entry.rule, _ANY) if is_set else entry


def entries_for(findings: Sequence[Finding], measurer: Measurer) -> list[Entry]:
    files = {finding.path for finding in findings if finding.path in measurer.stamps}
    digests = measurer.digests(sorted(files))
    entries = []
    for finding in findings:
        text = finding.message if finding.gist is None else finding.gist
        digest = digests.get(finding.path) or hashlib.sha256(ascii(text).encode()).hexdigest()
        entries.append(Entry(finding.path, finding.rule, digest[:_DIGEST_DIGITS]))
    return entries


def split_by_baseline(
    findings: list[Finding], sets: Sequence[MaskSet], measurer: Measurer
) -> tuple[list[Finding], list[Finding]]:
    """Return the new findings, and the accepted ones."""
    paths = {find_baseline(masks.layout.root, measurer) for masks in sets}
    listed: dict[tuple[str, str], list[Entry]] = {}
    for entry in (entry for path in paths if path for entry in read_baseline(path, measurer)):
        listed.setdefault((entry.path, entry.rule), []).append(entry)
    candidates = [finding for finding in findings if (finding.path, finding.rule) in listed]
    accepted = [
        finding
        for finding, now in zip(candidates, entries_for(candidates, measurer), strict=True)
        if any(entry.accepts(now) for entry in listed[finding.path, finding.rule])
    ]
    hidden = set(map(id, accepted))
    return [finding for finding in findings if id(finding) not in hidden], accepted


def render_baseline(entries: Iterable[Entry], folder: str) -> str:
    """One entry per line, sorted, so that a diff shows what was accepted."""
    lines = []
    for entry in sorted(set(entries)):
        fields = {"path": relative(entry.path, folder), "rule": entry.rule, "digest": entry.digest}
        lines.append(json.dumps(fields | ({"reason": entry.reason} if entry.reason else {})))
    body = ",\n".join(f"  {line}" for line in lines)
    return f'{{"version": {BASELINE_VERSION}, "accepted": [\n{body}\n]}}\n'
