"""Following renamed masks into list files such as train.txt, CSV and JSON.

Only the extension changes, so this works on bytes and leaves all else as it was saved.
"""

import contextlib
import json
import os
import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from masklint.config.paths import absolute, ancestors, is_within, name_of, parent
from masklint.config.text_files import MAX_TEXT_BYTES
from masklint.engine.run import Audit
from masklint.fixing.files import real
from masklint.fixing.store import LIST_EXTENSIONS

_MAX_ENTRY_BYTES = 1024
_DELIMITER = re.compile(rb"""[\r\n\t,;|"]|\xef\xbb\xbf""")


class _Mentions(NamedTuple):
    data: bytes
    #: Entries that have a renamed mask's name, but may mean another file.
    doubtful: int


class ListUpdates(NamedTuple):
    #: The old and the new bytes of each list that changes.
    updated: dict[str, tuple[bytes, bytes]]
    doubtful: list[str]


def update_lists(audit: Audit, renames: Mapping[str, str]) -> ListUpdates:
    found = ListUpdates({}, [])
    given = [path for path in (audit.settings.pairs, *audit.settings.splits.values()) if path]
    for layout in audit.survey.layouts if renames else ():
        files = dict.fromkeys([*layout.listing.others, *given])
        lists = [path for path in files if path.lower().endswith(LIST_EXTENSIONS)]
        if not lists:
            continue
        pictures = {
            *layout.listing.paths(),
            *(image for own in layout.sets for image in own.images),
        }
        known = _Renames(renames, pictures - set(renames))
        for path in filter(os.path.isfile, lists):
            if not os.access(path, os.R_OK) or os.path.getsize(path) > MAX_TEXT_BYTES:
                found.doubtful.append(path)
                continue
            with open(path, "rb") as file:
                original = file.read()
            above = [at for at in ancestors(parent(path)) if is_within(at, parent(layout.root))]
            bases = list(dict.fromkeys([*above, *(own.root for own in layout.sets)]))
            data, unsure = known.follow(original, bases)
            if data != original and is_within(real(parent(path)), real(layout.root)):
                found.updated[path] = (original, data)
            if unsure or (data != original and path not in found.updated):
                found.doubtful.append(path)
    return found


class _Renames:
    def __init__(self, renames: Mapping[str, str], others: Collection[str]) -> None:
        """`others` are the dataset's pictures that keep their names."""
        self._renames, self._others = renames, others
        self._names = Counter(map(name_of, renames))
        self._shared = {name for name in map(name_of, others) if name in self._names}
        endings = {re.escape(os.fsencode(name[name.rfind(".") :])) for name in self._names}
        self._ending = re.compile(b"(?:" + b"|".join(sorted(endings)) + rb")(?![\w.])")

    def follow(self, data: bytes, bases: Sequence[str]) -> _Mentions:
        """`bases` are the folders that entries may be relative to, the likeliest first."""
        if data.startswith((b"\xff\xfe", b"\xfe\xff")):  # UTF-16
            return _Mentions(data, len(self._ending.findall(data.replace(b"\0", b""))))
        doubtful = last = 0

        def substitute(match: re.Match[bytes]) -> bytes:
            nonlocal doubtful, last
            start, last = max(last, match.start() - _MAX_ENTRY_BYTES), match.end()
            verdict = self._judge(_DELIMITER.split(data[start : match.end()])[-1], bases)
            doubtful += verdict is None
            return b".png" if verdict else match[0]

        return _Mentions(self._ending.sub(substitute, data), doubtful)

    def _judge(self, field: bytes, bases: Sequence[str]) -> bool | None:
        """Whether the field ends in the path of a renamed mask. None if that is unsure."""
        text = os.fsdecode(field)
        if re.search(r"\\u[0-9a-f]{4}|\\/", text):
            with contextlib.suppress(ValueError):
                text = json.loads(f'"{text}"')
        text = re.sub(r"\\+", "/", text).replace("\0", "")
        # Spaces may separate entries, or be part of one.
        entries = [text[gap.end() :] for gap in re.finditer(r"^|[ ']+", text)]
        entries = [entry for entry in entries if name_of(entry) in self._names]
        for entry in entries:
            for path in (absolute(e, base) for base in bases for e in (entry, entry.lstrip("/"))):
                if path in self._others:
                    # A bare name that the image shares may stand for both.
                    return False if "/" in entry else None
                if path in self._renames:
                    return True
        if entries and "/" not in entries[0] and entries[0] not in self._shared:
            return True
        return None if entries else False
