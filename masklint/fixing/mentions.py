"""Following renamed masks into list files such as train.txt, CSV and JSON.

Only the extension changes, so this works on bytes and leaves all else as it was saved.
"""

import contextlib
import json
import os
import re
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from masklint.storage.paths import absolute, name_of

_MAX_ENTRY_BYTES = 1024
_DELIMITER = re.compile(rb"""[\r\n\t,;|"]|\xef\xbb\xbf""")


class _Mentions(NamedTuple):
    data: bytes
    #: Entries that have a renamed mask's name, but may mean another file.
    doubtful: int


class Renames:
    def __init__(self, renames: Mapping[str, str], others: Collection[str]) -> None:
        """`others` are the dataset's pictures that keep their names."""
        self._renames, self._others = renames, others
        self._names = {name_of(old): new for old, new in renames.items()}
        self._shared = {name for name in map(name_of, others) if name in self._names}
        endings = {re.escape(os.fsencode(name[name.rfind(".") :])) for name in self._names}
        self._ending = re.compile(b"(?:" + b"|".join(sorted(endings)) + rb")(?![\w.])")

    def follow(self, data: bytes, bases: Sequence[str], bare_names: bool = True) -> _Mentions:
        """`bases` are the folders that entries may be relative to, the likeliest first."""
        if data.startswith((b"\xff\xfe", b"\xfe\xff")):  # UTF-16
            return _Mentions(data, len(self._ending.findall(data.replace(b"\0", b""))))
        doubtful = last = 0

        def substitute(match: re.Match[bytes]) -> bytes:
            nonlocal doubtful, last
            start, last = max(last, match.start() - _MAX_ENTRY_BYTES), match.end()
            field = _DELIMITER.split(data[start : match.end()])[-1]
            new_path = self._new_path(self._entries(field), bases, bare_names)
            doubtful += new_path is None
            return os.fsencode(new_path[new_path.rfind(".") :]) if new_path else match[0]

        return _Mentions(self._ending.sub(substitute, data), doubtful)

    def _entries(self, field: bytes) -> list[str]:
        """The ways to read the end of a field as a path with a renamed mask's name."""
        text = os.fsdecode(field)
        if re.search(r"\\u[0-9a-f]{4}|\\/", text):
            with contextlib.suppress(ValueError):
                text = json.loads(f'"{text}"')
        text = re.sub(r"\\+", "/", text).replace("\0", "")
        # Spaces may separate entries, or be part of one.
        entries = [text[gap.end() :] for gap in re.finditer(r"^|[ ']+", text)]
        return [entry for entry in entries if name_of(entry) in self._names]

    def _new_path(self, entries: list[str], bases: Sequence[str], bare_names: bool) -> str | None:
        """Empty if the field means another file, and None if that is unsure."""
        for entry in entries:
            for path in (absolute(e, base) for base in bases for e in (entry, entry.lstrip("/"))):
                if path in self._renames:
                    return self._renames[path]
                if path in self._others or os.path.lexists(path):
                    # A bare name that the image shares may stand for both.
                    return "" if "/" in entry else None
        if bare_names and entries and "/" not in entries[0] and entries[0] not in self._shared:
            return self._names[entries[0]]
        return None if entries else ""
