"""The files that GIS programs keep beside a raster, and find by its name."""

import os
from collections import defaultdict

from masklint.storage.local import Storage, split_extension
from masklint.storage.paths import join, name_of, parent

#: These say where the raster lies, so they hold for any values.
_PLACING = (
    ".tfw",
    ".tifw",
    ".pgw",
    ".pngw",
    ".jgw",
    ".jpgw",
    ".bpw",
    ".gfw",
    ".wld",
    ".prj",
    ".msk",
)
#: These hold its pixels, or a table of its values.
_OF_VALUES = (".ovr", ".rrd", ".vat.dbf", ".clr")
_METADATA = ".aux.xml"
_MAX_METADATA_BYTES = 1 << 20


class Sidecars:
    def __init__(self) -> None:
        self._folders: dict[str, dict[str, list[str]]] = {}

    def of(self, path: str) -> list[str]:
        """Return the names of a raster's sidecar files."""
        folder, name = parent(path), name_of(path)
        if folder not in self._folders:
            self._folders[folder] = _by_owner(folder)
        owned = self._folders[folder]
        return [*owned.get(name, ()), *owned.get(split_extension(name)[0], ())] if owned else []

    def obstacle(self, path: str) -> str | None:
        """Return why new values would leave a sidecar wrong."""
        for name in self.of(path):
            if name.lower().endswith(_OF_VALUES) or _describes_values(join(parent(path), name)):
                return (
                    f"{name} describes its old values. Delete that, and build it again afterwards"
                )
        return None


def _by_owner(folder: str) -> dict[str, list[str]]:
    owned = defaultdict(list)
    endings = (*_PLACING, *_OF_VALUES, _METADATA)
    for name in os.listdir(folder) if os.access(folder, os.R_OK) else ():
        if (lowered := name.lower()).endswith(endings):
            owned[name[: -len(next(filter(lowered.endswith, endings)))]].append(name)
    return owned


def _describes_values(path: str) -> bool:
    if not path.lower().endswith(_METADATA):
        return False
    try:
        with Storage().open(path) as file:
            return b"<PAMRasterBand" in file.read(_MAX_METADATA_BYTES)
    except OSError:
        return True
