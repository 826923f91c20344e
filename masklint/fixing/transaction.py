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
from collections.abc import Sequence
from typing import Self

from masklint.fixing.files import despite_read_only, digest, digest_of, remove, sync
from masklint.fixing.journal import (
    JOURNAL_VERSION,
    ChangedSetting,
    Entry,
    Journal,
    Renumbering,
    Role,
)
from masklint.fixing.store import KeptFix, Store, read_original
from masklint.formats.raster import Value
from masklint.storage.paths import absolute, join, parent, relative

_TRANSIT_NAME = ".masklint-transit"


class Transaction:
    """Use it inside `Store.locked`. Leaving before `replace_files` changes nothing."""

    def __init__(self, store: Store, root: str, time: int) -> None:
        self._run, self._root = store.new_run(), root
        holder = parent(store.folder)
        self._journal = Journal(JOURNAL_VERSION, time, relative(root, holder), [])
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

    def add(
        self,
        path: str,
        new_path: str,
        original: bytes | None,
        data: bytes,
        role: Role = "mask",
        follows: Sequence[str] = (),
    ) -> None:
        """Without an `original`, the file is new."""
        name, entries = relative(path, self._root), self._journal.entries
        staged = join(self._run.staging, str(len(entries)))
        entry = Entry(name, relative(new_path, self._root), "", digest(data), 0, 0, 0, 0, role=role)
        entry.follows = [relative(folder, self._root) for folder in follows]
        if original is None:
            with open(staged, "wb") as file:
                file.write(data)
        else:
            status, member = os.stat(path), name.encode(errors="backslashreplace").decode()
            self._archive.writestr(zipfile.ZipInfo(member), original)
            stage(staged, data, status.st_mode, status)
            entry.before, entry.size = digest(original), len(original)
            entry.offset = self._file.tell() - len(original)
            entry.mode, entry.mtime_ns = stat.S_IMODE(status.st_mode), status.st_mtime_ns
            entry.link = os.readlink(path) if os.path.islink(path) else None
        entries.append(entry)

    def note_renumbering(
        self, folder: str, colour: bool, mapping: dict[Value, int], later: bool
    ) -> None:
        own = Renumbering(relative(folder, self._root), colour, sorted(mapping.items()), later)
        self._journal.renumberings.append(own)

    def note_setting(
        self, file: str, folder: str, keys: Sequence[str], before: object, after: object
    ) -> None:
        file, folder = relative(file, self._root), relative(folder, self._root)
        self._journal.settings.append(ChangedSetting(file, folder, list(keys), before, after))

    @property
    def has_entries(self) -> bool:
        return bool(self._journal.entries)

    def secure(self) -> None:
        """Step 2."""
        if self._journal.entries:
            self._archive.close()
            self._file.flush()
            sync(self._file.fileno())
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
            sync(file.fileno())
    if owner and hasattr(os, "chown"):
        with contextlib.suppress(OSError):  # only root may give a file away
            os.chown(path, owner.st_uid, owner.st_gid)
    with contextlib.suppress(PermissionError):  # some mounts have no modes
        os.chmod(path, mode & 0o777)


def move_into_place(staged: str, path: str) -> None:
    """A rename replaces a link, symbolic or hard, and never writes through it."""
    try:
        despite_read_only(lambda: os.replace(staged, path), path)
    except OSError as error:
        if error.errno != errno.EXDEV:
            raise
        transit = join(parent(path), _TRANSIT_NAME)
        drop_transit(parent(path))
        try:
            shutil.copy2(staged, transit, follow_symlinks=False)
            despite_read_only(lambda: os.replace(transit, path), path)
        finally:
            drop_transit(parent(path))
        remove(staged)


def drop_transit(folder: str) -> None:
    with contextlib.suppress(FileNotFoundError):
        os.remove(join(folder, _TRANSIT_NAME))


def finish(run: KeptFix, trusted: bool = False) -> list[str]:
    """Steps 3 and 4, from wherever they stopped. `trusted` means that this process began them."""
    skipped = []
    for index, entry in enumerate(run.journal.entries):
        old, new = (
            join(run.root, name) if trusted else run.resolve(name)
            for name in (entry.path, entry.new_path)
        )
        staged = join(run.staging, str(index))
        if (digest_of(old) or "") != entry.before:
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
            remove(old)
    for name in os.listdir(run.staging):  # a staged file has the mode of the one it was to replace
        remove(join(run.staging, name))
    shutil.rmtree(run.staging)
    return skipped


def restore(run: KeptFix, entry: Entry, old: str, new: str) -> bool:
    """Put an original back at `old`. False if the kept bytes are damaged."""
    staged = _restoring(run)
    if entry.link and digest_of(absolute(entry.link, parent(old))) == entry.before:
        os.symlink(entry.link, staged)
    elif (data := read_original(run.archive, entry)) is not None:
        owner = os.stat(new) if os.path.exists(new) else None
        stage(staged, data, entry.mode, owner, durable=True)
        os.utime(staged, ns=(entry.mtime_ns, entry.mtime_ns))
    else:
        return False
    move_into_place(staged, old)
    return True


def replace_content(run: KeptFix, path: str, data: bytes) -> None:
    staged, status = _restoring(run), os.stat(path)
    stage(staged, data, status.st_mode, status, durable=True)
    move_into_place(staged, path)


def _restoring(run: KeptFix) -> str:
    staged = join(run.folder, "restoring")
    if os.path.lexists(staged):
        remove(staged)
    return staged
