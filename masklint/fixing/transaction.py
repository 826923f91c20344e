"""Replacing files so that, whenever the process dies, each exists whole, old or new.

1. The originals go into an archive, and the new bytes into a staging folder.
2. The archive and then the journal are made durable. Until now the dataset is untouched.
3. Each staged file is renamed into place, and then its old name is removed.
4. The staging folder goes, which marks the run as finished.
"""

import contextlib
import errno
import os
import shutil
import stat
import zipfile
from typing import Self

from masklint.config.paths import join, parent, relative
from masklint.fixing.files import digest, digest_of
from masklint.fixing.journal import JOURNAL_VERSION, Entry, Journal, Renumbering
from masklint.fixing.store import KeptRun, Store
from masklint.imaging.raster import Value

_TRANSIT_NAME = ".masklint-transit"


class Transaction:
    """Use it inside `Store.locked`. Leaving before `replace_files` changes nothing."""

    def __init__(self, store: Store, root: str, time: int) -> None:
        self._run, self._root = store.new_run(), root
        holder = parent(store.folder)
        self._journal = Journal(JOURNAL_VERSION, time, relative(root, holder), [], store.choices())
        self._begun = False

    def __enter__(self) -> Self:
        self._file = open(self._run.archive, "wb")
        self._archive = zipfile.ZipFile(self._file, "w")
        return self

    def __exit__(self, *exception: object) -> None:
        for handle in (self._archive, self._file):
            with contextlib.suppress(OSError, ValueError):  # a full disk has been reported already
                handle.close()
        if not self._begun:
            self._run.discard()

    def add(self, path: str, new_path: str, original: bytes, data: bytes) -> None:
        status, name = os.stat(path), relative(path, self._root)
        self._archive.writestr(
            zipfile.ZipInfo(name.encode(errors="backslashreplace").decode()), original
        )
        entries = self._journal.entries
        stage(join(self._run.staging, str(len(entries))), data, status.st_mode, status)
        entries.append(
            Entry(
                name,
                relative(new_path, self._root),
                digest(original),
                digest(data),
                self._file.tell() - len(original),
                len(original),
                stat.S_IMODE(status.st_mode),
                status.st_mtime_ns,
                os.readlink(path) if os.path.islink(path) else None,
            )
        )

    def note_renumbering(self, folder: str, colour: bool, mapping: dict[Value, int]) -> None:
        renumbering = Renumbering(relative(folder, self._root), colour, sorted(mapping.items()))
        self._journal.renumberings.append(renumbering)

    def secure(self) -> None:
        """Step 2."""
        if self._journal.entries:
            self._archive.close()
            self._file.flush()
            os.fsync(self._file.fileno())
            self._run.save(self._journal, self._root)

    def replace_files(self) -> list[str]:
        """Steps 3 and 4. Returns the paths that changed meanwhile, and so were left alone."""
        self._begun = bool(self._journal.entries)
        return finish(self._run, trusted=True) if self._begun else []


def stage(
    path: str, data: bytes, mode: int, owner: os.stat_result | None, durable: bool = False
) -> None:
    with open(path, "wb") as file:
        file.write(data)
        if durable:
            file.flush()
            os.fsync(file.fileno())
    if owner and hasattr(os, "chown"):
        with contextlib.suppress(OSError):  # only root may give a file away
            os.chown(path, owner.st_uid, owner.st_gid)
    with contextlib.suppress(PermissionError):  # some mounts have no modes
        os.chmod(path, mode & 0o777)


def move_into_place(staged: str, path: str) -> None:
    """A rename replaces a link, symbolic or hard, and never writes through it."""
    try:
        os.replace(staged, path)
    except OSError as error:
        if error.errno != errno.EXDEV:
            raise
        transit = join(parent(path), _TRANSIT_NAME)
        drop_transit(parent(path))
        try:
            shutil.copy2(staged, transit, follow_symlinks=False)
            os.replace(transit, path)
        finally:
            drop_transit(parent(path))
        os.remove(staged)


def drop_transit(folder: str) -> None:
    with contextlib.suppress(FileNotFoundError):
        os.remove(join(folder, _TRANSIT_NAME))


def finish(run: KeptRun, trusted: bool = False) -> list[str]:
    """Steps 3 and 4, from wherever they stopped. `trusted` means that this process began them."""
    skipped = []
    for index, entry in enumerate(run.journal.entries):
        old, new = (
            join(run.root, name) if trusted else run.resolve(name)
            for name in (entry.path, entry.new_path)
        )
        staged = join(run.staging, str(index))
        if digest_of(old) != entry.before:
            skipped += [old] if trusted else []
            continue
        if new != old and os.path.lexists(new):
            if digest_of(new) != entry.after:
                skipped.append(old)
                continue
        elif trusted or digest_of(staged) == entry.after:
            move_into_place(staged, new)
        else:
            continue
        if new != old:
            os.remove(old)
    shutil.rmtree(run.staging)
    return skipped
