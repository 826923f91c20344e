"""`--output`: a copy of what was named, with the rewritten files in place of the old."""

import os
import shutil
from collections.abc import Collection, Iterable
from typing import Self

from masklint.config.loading import CONFIG_NAMES
from masklint.engine.run import Audit
from masklint.errors import MasklintError
from masklint.storage.paths import common_folder, is_within, join, name_of, parent, relative


class NewTree:
    """Leaving before `commit` removes what was written."""

    def __init__(
        self, output: str, targets: Iterable[str], audit: Audit, lists: Collection[str]
    ) -> None:
        if os.path.lexists(output) and (not os.path.isdir(output) or os.listdir(output)):
            raise MasklintError(f"{output} exists and is not empty. Give --output a new folder.")
        holds, listings = audit.survey.scope.holds, [own.listing for own in audit.survey.layouts]
        files = {path for own in listings for path in (*own.paths(), *own.others) if holds(path)}
        # Masks are of no use without their images, wherever those lie.
        for masks in audit.sets:
            pairs = masks.layout.pairs
            files.update(path for mask in pairs if holds(mask) for path in (mask, *pairs[mask]))
        folders = [*map(parent, (*files, *lists)), *filter(os.path.isdir, targets)]
        self.root, self._output = common_folder(folders), output
        files.update(masks.scheme.table for masks in audit.sets if masks.scheme.table)
        self._pending = files | {join(self.root, CONFIG_NAMES[0])}
        self._folders: set[str] = set()
        self._written: list[str] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        for path in self._written:
            os.remove(path)
        for folder, _, _ in os.walk(self._output, topdown=False) if self._written else ():
            if folder != self._output and not os.listdir(folder):
                os.rmdir(folder)

    def place(self, path: str) -> str:
        """A class table from above what was named goes to the top."""
        inside = is_within(path, self.root)
        return join(self._output, relative(path, self.root) if inside else name_of(path))

    def _prepare(self, path: str) -> str:
        target = self.place(path)
        if parent(target) not in self._folders:
            os.makedirs(parent(target), exist_ok=True)
            self._folders.add(parent(target))
        return target

    def add(self, path: str, new_path: str, data: bytes) -> None:
        with open(target := self._prepare(new_path), "xb") as file:
            self._written.append(target)
            file.write(data)
        self._pending.discard(path)

    def commit(self) -> list[str]:
        for path in sorted(filter(os.path.isfile, self._pending)):
            _copy(path, self._prepare(path))
        self._written = []
        return []


def _copy(source: str, target: str) -> None:
    """A real copy, so that editing it leaves the source alone. Some disks share its blocks."""
    try:
        with open(source, "rb") as old, open(target, "wb") as new:
            while os.copy_file_range(old.fileno(), new.fileno(), 1 << 30):
                pass
        if os.path.getsize(target) == os.path.getsize(source):
            return
    except (AttributeError, OSError):  # not Linux, or another disk
        pass
    shutil.copyfile(source, target)
