"""Names as the disk spells them. On macOS, git composes accents (NFC) that the disk may not."""

import os
from unicodedata import normalize

from masklint.storage.paths import join


class DiskSpelling:
    """Respells paths that are relative to `top`. A name that the disk lacks stays as it is."""

    def __init__(self, top: str) -> None:
        self._top = top
        self._folders: dict[str, dict[str, str]] = {}

    def __call__(self, path: str) -> str:
        if path.isascii():
            return path
        above, slash, name = path.rpartition("/")
        above = self(above)
        names = self._names_in(above)
        return above + slash + (names.get(name) or names.get(normalize("NFC", name), name))

    def _names_in(self, folder: str) -> dict[str, str]:
        if folder not in self._folders:
            try:
                names = os.listdir(join(self._top, folder))
            except OSError:
                names = []
            composed = {normalize("NFC", name): name for name in names}
            self._folders[folder] = composed | {name: name for name in names}
        return self._folders[folder]
