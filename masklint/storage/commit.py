"""The files of a commit: read from the disk where it agrees, and from git where it does not."""

import os
from collections import defaultdict
from functools import cached_property
from typing import Any, BinaryIO, NamedTuple

from masklint.errors import UnreadableError
from masklint.storage.git import LINK, Entry
from masklint.storage.git_objects import ObjectReader
from masklint.storage.local import Storage, is_litter, is_raster_name
from masklint.storage.paths import absolute, name_of, parent


class Stored(NamedTuple):
    """A version of a file, and the repository that holds it."""

    entry: Entry
    reader: ObjectReader

    def open(self, path: str) -> BinaryIO:
        return self.reader.open(self.entry.object_id, path)


class CommitStorage(Storage):
    """Pictures that the commit lacks are still listed: discovery tells whose partners they were."""

    def __init__(self, stored: dict[str, Stored], absent: set[str]) -> None:
        """`stored` has the files to read from git, and `absent` those that the commit lacks."""
        self.stored, self.absent = stored, absent

    def __reduce__(self) -> tuple[Any, ...]:
        return CommitStorage, (self.stored, set())  # a worker only opens files

    @cached_property
    def _stored_children(self) -> dict[str, tuple[set[str], set[str]]]:
        children: dict[str, tuple[set[str], set[str]]] = defaultdict(lambda: (set(), set()))
        for path in self.stored:
            if not self._is_folder_on_disk(path):
                folder = parent(path)
                children[folder][1].add(name_of(path))
                while not os.path.isdir(folder):
                    children[parent(folder)][0].add(name_of(folder))
                    folder = parent(folder)
        return dict(children)

    def _is_folder_on_disk(self, path: str) -> bool:
        return self.stored[path].entry.mode == LINK and os.path.isdir(path)

    @cached_property
    def _unlisted(self) -> dict[str, set[str]]:
        names = defaultdict(set)
        for path in self.absent:
            if not is_raster_name(path):
                names[parent(path)].add(name_of(path))
        return dict(names)

    def unlist(self, paths: set[str]) -> None:
        """Leave these out of the listings too."""
        for path in paths:
            self._unlisted.setdefault(parent(path), set()).add(name_of(path))

    def children(self, folder: str) -> tuple[list[str], list[str]]:
        on_disk = super().children(folder) if os.path.isdir(folder) else ([], [])
        if folder not in self._stored_children and folder not in self._unlisted:
            return on_disk
        folders, files = (
            {*names, *(name for name in stored if not is_litter(name))}
            for names, stored in zip(
                on_disk, self._stored_children.get(folder, ((), ())), strict=True
            )
        )
        return list(folders), list(files - folders - self._unlisted.get(folder, set()))

    def is_folder(self, path: str) -> bool:
        return path in self._stored_children or super().is_folder(path)

    def is_file(self, path: str) -> bool:
        return path not in self.absent and (path in self.stored or super().is_file(path))

    def exists(self, path: str) -> bool:
        held = path in self.stored or path in self._stored_children
        return path not in self.absent and (held or super().exists(path))

    def open(self, path: str) -> BinaryIO:
        if path not in self.stored:
            return super().open(path)
        if target := self._link_target(path):
            # One step is followed through git. The disk follows the rest, and detects loops.
            held = target in self.stored and self.stored[target].entry.mode != LINK
            return self.open(target) if held else super().open(target)
        return self.stored[path].open(path)

    def _link_target(self, path: str) -> str | None:
        entry, reader = self.stored[path]
        if entry.mode != LINK:
            return None
        return absolute(os.fsdecode(reader.read(entry.object_id)), parent(path))

    def stamp(self, path: str) -> str | None:
        if path not in self.stored:
            return Storage.stamp(self, path)  # for every file, and super() is slow
        entry = self.stored[path].entry
        # The disk's stamp counts too, because a filtered file is read from there.
        return None if entry.mode == LINK else f"{entry.object_id} {super().stamp(path)}"

    def differs_on_disk(self, path: str) -> bool:
        """Compare the bytes. If they agree, the disk is read from now on, so a fix is seen."""
        if path not in self.stored:
            return False
        try:
            with self.open(path) as committed, super().open(path) as on_disk:
                if committed.read() != on_disk.read():
                    return True
        except (OSError, UnreadableError):
            return True
        del self.stored[path]
        return False
