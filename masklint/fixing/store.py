"""The `.masklint` folder: kept originals, and their journals.

It may have come with a downloaded dataset, so nothing in it is trusted to name a path.
"""

import contextlib
import os
import shutil
from collections.abc import Iterator

from masklint.config.loading import CONFIG_NAMES
from masklint.config.settings import Choice
from masklint.errors import MasklintError
from masklint.fixing.files import digest, real, sync_folder, write_durably
from masklint.fixing.journal import (
    JOURNAL_VERSION,
    Choices,
    Entry,
    Journal,
    Version1Choice,
    load_document,
    save_document,
)
from masklint.formats.registry import RASTER_EXTENSIONS
from masklint.storage.local import Storage
from masklint.storage.paths import (
    absolute,
    ancestors,
    is_within,
    join,
    name_of,
    overlap,
    parent,
    relative,
)

STORE_NAME = ".masklint"
LIST_EXTENSIONS = (".txt", ".csv", ".tsv", ".json", ".jsonl", ".lst", ".list", ".odgt")
_WRITTEN = RASTER_EXTENSIONS + LIST_EXTENSIONS


class KeptFix:
    """The folder of one run. It counts only once its journal exists."""

    def __init__(self, store: "Store", folder: str) -> None:
        self.store, self.folder = store, folder
        self.archive, self.staging = join(folder, "originals.zip"), join(folder, "staging")
        self.journal_path, self.undoing_marker = (
            join(folder, "journal.json"),
            join(folder, "undoing"),
        )

    @property
    def is_unfinished(self) -> bool:
        return os.path.isdir(self.staging) or os.path.exists(self.undoing_marker)

    def load(self) -> "KeptFix":
        self.journal = load_document(self.journal_path, Journal)
        self.root = absolute(self.journal.root, parent(self.store.folder))
        if self.journal.version == 1:
            self._migrate()
        return self

    def _migrate(self) -> None:
        """Version 1 told lists by their extension, and marked an undone run with a file."""
        journal, undone = self.journal, os.path.exists(join(self.folder, "undone"))
        for entry in journal.entries:
            entry.role = "list" if entry.path.lower().endswith(LIST_EXTENSIONS) else "mask"
            entry.left = undone
        journal.version = JOURNAL_VERSION
        journal.choices_before = None if undone else journal.choices_before or {}

    def renumbered(self, folder: str) -> bool:
        """Whether this run gave new ids to the whole of the set below `folder`."""
        return any(
            is_within(absolute(renumbering.folder, self.root), folder)
            for renumbering in self.journal.renumberings
            if not renumbering.later
        )

    def save(self, journal: Journal, root: str) -> None:
        self.journal, self.root = journal, root
        save_document(self.journal_path, journal)
        sync_folder(parent(self.folder))
        sync_folder(self.store.folder)
        sync_folder(parent(self.store.folder))

    def concerns(self, path: str) -> bool:
        return overlap(path, self.root)

    def resolve(self, name: str) -> str:
        """The path of a journal entry, provided that masklint could have written it."""
        path = absolute(name, self.root)
        bounded = self.store.chosen or is_within(real(self.root), real(parent(self.store.folder)))
        if (
            "\0" in name
            or not bounded
            or not is_within(path, self.root)
            or any(part.startswith(".") for part in relative(path, self.root).split("/"))
            or not (name.lower().endswith(_WRITTEN) or name_of(name) == CONFIG_NAMES[0])
            or not is_within(real(parent(path)), real(self.root))
        ):
            raise MasklintError(
                f"{self.journal_path} names {name!r}, which is no file of this dataset. "
                "Nothing was written there. If the folder came with a download, delete it."
            )
        return path

    def discard(self) -> None:
        with contextlib.suppress(FileNotFoundError):
            os.remove(self.journal_path)  # first, so that half a run is never read
        shutil.rmtree(self.folder, ignore_errors=True)


def read_original(archive: str, entry: Entry) -> bytes | None:
    """None if the kept bytes are missing or damaged."""
    try:
        with Storage().open(archive) as file:
            file.seek(entry.offset)
            data = file.read(min(entry.size, os.fstat(file.fileno()).st_size))
    except (OSError, ValueError, OverflowError):
        return None
    return data if digest(data) == entry.before else None


class Store:
    def __init__(self, holder: str, chosen: bool = False) -> None:
        """`chosen` means that the user named the holder, with --backup-dir."""
        self.folder, self.chosen = join(holder, STORE_NAME), chosen
        self.runs_folder = join(self.folder, "originals")
        self._choices_path = join(self.folder, "choices.json")

    @staticmethod
    def above(path: str, backup_dir: str | None) -> list["Store"]:
        """The existing stores that may keep originals of `path`, nearest first."""
        stores = [Store(backup_dir, chosen=True)] if backup_dir else map(Store, ancestors(path))
        return [store for store in stores if os.path.isdir(store.folder)]

    @contextlib.contextmanager
    def locked(self) -> Iterator[None]:
        """Raises OSError if the store cannot be written."""
        from filelock import FileLock, Timeout

        self._refuse_links()
        os.makedirs(self.runs_folder, exist_ok=True)
        ignore = join(self.folder, ".gitignore")
        if not os.path.exists(ignore) or not os.path.getsize(ignore):
            write_durably(ignore, b"*\n")
        # DVC reads no .gitignore, but skips a folder that looks like a project of its own.
        os.makedirs(join(self.folder, ".dvc"), exist_ok=True)
        # A soft lock is a marker file, which would outlive a killed run.
        lock = FileLock(join(self.folder, "lock"), blocking=False, fallback_to_soft=False)
        try:
            held = lock.acquire()
        except Timeout:
            raise MasklintError(
                f"Another masklint is at work in {parent(self.folder)}. Run again when it ends."
            ) from None
        with held:
            for run in self._all_runs():
                if not os.path.exists(run.journal_path):  # stopped before it replaced anything
                    run.discard()
            yield

    def _refuse_links(self) -> None:
        walk = os.walk(self.folder)
        inside = (os.path.join(at, name) for at, below, files in walk for name in below + files)
        for path in (self.folder, *inside):
            if os.path.islink(path):
                raise MasklintError(
                    f"{path} is a link, which masklint never writes through. Remove it."
                )

    def _all_runs(self) -> list[KeptFix]:
        names = os.listdir(self.runs_folder) if os.path.isdir(self.runs_folder) else []
        numbers = sorted((name for name in names if name.isascii() and name.isdigit()), key=int)
        return [KeptFix(self, join(self.runs_folder, name)) for name in numbers]

    def runs(self, unfinished: bool = False) -> list[KeptFix]:
        """Oldest first."""
        runs = [run for run in self._all_runs() if not unfinished or run.is_unfinished]
        return [run.load() for run in runs if os.path.exists(run.journal_path)]

    def new_run(self) -> KeptFix:
        last = max((int(run.folder.rpartition("/")[2]) for run in self._all_runs()), default=0)
        run = KeptFix(self, join(self.runs_folder, f"{last + 1:04}"))
        os.makedirs(run.staging)
        return run

    def size(self) -> int:
        return sum(
            os.path.getsize(run.archive) for run in self._all_runs() if os.path.exists(run.archive)
        )

    def _version_1_choices(self) -> dict[str, Version1Choice]:
        """By folder, relative to the one that holds the store."""
        exists = os.path.exists(self._choices_path)
        return load_document(self._choices_path, Choices).folders if exists else {}

    def version_1_choice(self, folder: str) -> tuple[str, Choice] | None:
        """Return the key and the content of a set's entry in choices.json."""
        choices, holder = self._version_1_choices(), parent(self.folder)
        # A set's folder moves up when a second split is added.
        keys = sorted((key for key in choices if is_within(absolute(key, holder), folder)), key=len)
        return (keys[0], choices[keys[0]].migrated()) if keys else None

    def forget_version_1_choice(self, key: str) -> None:
        choices = self._version_1_choices()
        self.save_version_1_choices({other: choices[other] for other in choices if other != key})

    def save_version_1_choices(self, choices: dict[str, Version1Choice]) -> None:
        self._refuse_links()
        if choices:
            save_document(self._choices_path, Choices(1, choices))
        elif os.path.exists(self._choices_path):
            os.remove(self._choices_path)
