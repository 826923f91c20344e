"""The one module that lists and opens files."""

import os
import stat
import time
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import BinaryIO

from masklint.formats.registry import RASTER_EXTENSIONS
from masklint.storage.paths import compile_globs, is_within, join, parent

_LITTER = {"__macosx", "__pycache__", "node_modules", "site-packages", "@eadir", "$recycle.bin"}
_LITTER |= {"system volume information", "lost+found", "thumbs.db", "desktop.ini"}
#: In nanoseconds: the clocks of exFAT and FAT.
_FINEST_COARSE_TICK, _COARSEST_TICK = 10_000_000, 2_000_000_000
_MAX_VISITS = 8  # of one linked folder: enough for sets that share their images


@dataclass
class Listing:
    #: The names of the pictures in each folder.
    rasters: dict[str, list[str]] = field(default_factory=dict)
    #: The paths of all other files.
    others: list[str] = field(default_factory=list)
    #: The paths of the rasters that were excluded one by one.
    excluded: list[str] = field(default_factory=list)
    #: Folders that could not be listed, and why.
    failures: dict[str, str] = field(default_factory=dict)

    def add(self, folder: str, names: Iterable[str]) -> None:
        for name in names:
            if is_raster_name(name):
                self.rasters.setdefault(folder, []).append(name)
            else:
                self.others.append(join(folder, name))

    def paths(self) -> list[str]:
        return [join(folder, name) for folder, names in self.rasters.items() for name in names]


def is_raster_name(name: str) -> bool:
    return name.lower().endswith(RASTER_EXTENSIONS)


def is_litter(name: str) -> bool:
    return name.startswith(".") or name.lower() in _LITTER


class Storage:
    """The local disk. Subclasses give other places the same face."""

    is_local = True
    #: Each request waits on a network, so many should be under way at once.
    is_slow = False

    def contains(self, path: str) -> bool:
        """Whether the dataset can extend to this path."""
        return True

    def children(self, folder: str) -> tuple[list[str], list[str]]:
        """The names of a folder's folders and of its files. Raises OSError."""
        folders: list[str] = []
        files: list[str] = []
        with os.scandir(folder) as entries:
            for entry in entries:
                if not is_litter(entry.name):
                    try:
                        is_folder = entry.is_dir()
                    except OSError:  # a link to itself
                        is_folder = False
                    (folders if is_folder else files).append(entry.name)
        return folders, files

    def is_folder(self, path: str) -> bool:
        return os.path.isdir(path)

    def is_file(self, path: str) -> bool:
        return os.path.isfile(path)

    def exists(self, path: str) -> bool:
        return os.path.lexists(path)

    def open(self, path: str) -> BinaryIO:
        """A file that will be read whole."""
        return open(path, "rb", opener=_open_regular)

    def peek(self, path: str) -> BinaryIO:
        """A file of which little will be read."""
        return self.open(path)

    def stamp(self, path: str) -> str | None:
        """Changes whenever the file does. None if that cannot be promised."""
        try:
            status = os.stat(path)
        except OSError:
            return None
        modified = status.st_mtime_ns
        # A disk with a coarse clock would not show a second write within the same tick.
        if modified % _FINEST_COARSE_TICK == 0 and abs(time.time_ns() - modified) < _COARSEST_TICK:
            return None
        return f"{status.st_size} {modified} {status.st_ctime_ns} {status.st_ino}"

    def folder_of(self, path: str) -> str:
        """Return a folder itself, or the one that holds a file."""
        return path if self.is_folder(path) else parent(path)

    def sorted_children(self, folder: str) -> tuple[list[str], list[str]]:
        """Return a folder's folders and files. One that cannot be listed has none."""
        try:
            below, files = self.children(folder) if self.contains(folder) else ([], [])
        except OSError:
            return [], []
        return sorted(below), sorted(files)

    def walk(self, folders: Iterable[str], exclude: Iterable[str] = ()) -> Listing:
        """Every file below `folders`, without hidden files, litter and excluded paths."""
        listing, visits = Listing(), Counter[str]()
        excluded = compile_globs(patterns).match if (patterns := list(exclude)) else None
        pending: list[tuple[str, tuple[str, ...]]] = [
            (folder, (os.path.realpath(folder),)) for folder in sorted(folders, reverse=True)
        ]
        while pending:
            folder, trail = pending.pop()
            try:
                below, files = self.children(folder)
            except OSError as error:
                listing.failures[folder] = error.strerror or str(error)
                continue
            if "pyvenv.cfg" in files or "conda-meta" in below:
                continue
            if excluded:
                paths = (join(folder, name) for name in files if is_raster_name(name))
                listing.excluded += filter(excluded, paths)
                below, files = (
                    [name for name in names if not excluded(join(folder, name))]
                    for names in (below, files)
                )
            listing.add(folder, sorted(files))
            for name in sorted(below, reverse=True):
                path = join(folder, name)
                target = os.path.realpath(path) if os.path.islink(path) else None
                if target is None:
                    pending.append((path, trail))
                    continue
                visits[target] += 1
                here = (*trail, os.path.realpath(folder))
                looped = any(is_within(_slashed(place), _slashed(target)) for place in here)
                if not looped and visits[target] <= _MAX_VISITS:
                    pending.append((path, here))
        return listing


def _slashed(path: str) -> str:
    return path.replace(os.sep, "/")


def _open_regular(path: str, flags: int) -> int:
    descriptor = os.open(path, flags | getattr(os, "O_NONBLOCK", 0))  # a FIFO would wait forever
    if not stat.S_ISREG(os.fstat(descriptor).st_mode):
        os.close(descriptor)
        raise OSError("it is a folder, pipe or device, not a file")
    return descriptor


def split_extension(name: str) -> tuple[str, str]:
    """A picture's stem, and its extension in lower case."""
    stem, _, extension = name.rpartition(".")
    extension = extension.lower()
    if extension == "gz":
        return stem[:-4], ".nii.gz"
    return stem, f".{extension}"
