"""The `.masklint` folder: kept originals, their journals, and remembered choices.

It may have come with a downloaded dataset, so nothing in it is trusted to name a path.
"""

import contextlib
import hashlib
import json  # msgspec cannot write names that are not UTF-8
import os
import shutil
import sqlite3
from collections.abc import Iterator
from typing import TypeVar

import msgspec

from masklint.config.paths import absolute, ancestors, is_within, join, parent, relative
from masklint.dataset.storage import PICTURE_EXTENSIONS, Storage
from masklint.errors import MasklintError

STORE_NAME = ".masklint"
JOURNAL_VERSION = 1
LIST_EXTENSIONS = (".txt", ".csv", ".tsv", ".json", ".jsonl", ".lst", ".list", ".odgt")


class Choice(msgspec.Struct, frozen=True, omit_defaults=True):
    """What a user chose for the masks below one folder."""

    foreground: int | None = None
    keep_names: bool = False
    #: The last --map, so that repeating one such as 1:2,2:1 does not swap back.
    map: str | None = None
    #: The set kept its labels in alpha, which its fixed files no longer show.
    alpha_held: bool = False


class Renumbering(msgspec.Struct, frozen=True):
    """What became of the values of the masks below one folder."""

    folder: str
    colour: bool
    pairs: list[tuple[int | float, int]]


class Entry(msgspec.Struct, gc=False):
    """One replaced file. Paths are relative to the journal's root."""

    path: str
    new_path: str
    #: SHA-256 of the old and the new bytes.
    before: str
    after: str
    #: Where the old bytes lie in originals.zip, which is not compressed.
    offset: int
    size: int
    mode: int
    mtime_ns: int
    #: The target, if the file was a symbolic link.
    link: str | None = None


class Journal(msgspec.Struct):
    version: int
    #: Nanoseconds since 1970. One run has the same time in every store that it wrote to.
    time: int
    #: Relative to the folder that holds the store.
    root: str
    entries: list[Entry]
    choices_before: dict[str, Choice] = {}
    renumberings: list[Renumbering] = []


class _Choices(msgspec.Struct):
    version: int
    folders: dict[str, Choice]


_Document = TypeVar("_Document", Journal, _Choices)


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def digest_of(path: str) -> str | None:
    """None if there is no readable file."""
    try:
        with Storage().open(path) as file:
            return digest(file.read())
    except OSError:
        return None


def real(path: str) -> str:
    return absolute(os.path.realpath(path))


def sync_folder(folder: str) -> None:
    if os.name != "nt":  # Windows cannot open a folder, and journals its renames itself
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def write_durably(path: str, data: bytes) -> None:
    with contextlib.suppress(FileNotFoundError):
        os.remove(f"{path}.part")  # it could be a link
    with open(f"{path}.part", "xb") as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())
    os.replace(f"{path}.part", path)
    sync_folder(parent(path))


def _save(path: str, document: Journal | _Choices) -> None:
    write_durably(path, json.dumps(msgspec.to_builtins(document)).encode())


def _load(path: str, kind: type[_Document]) -> _Document:
    try:
        with Storage().open(path) as file:
            document = json.load(file)
        if document["version"] != JOURNAL_VERSION:
            raise MasklintError(
                f"{path} has version {document['version']}, and this masklint reads "
                f"version {JOURNAL_VERSION}. Upgrade masklint."
            )
        return msgspec.convert(document, kind)
    except (
        OSError,
        ValueError,
        KeyError,
        TypeError,
        RecursionError,
        msgspec.ValidationError,
    ) as error:
        raise MasklintError(
            f"{path} is damaged ({error}). Move its folder away to go on; "
            "any originals.zip in it opens with an unzip tool."
        ) from None


class KeptRun:
    """The folder of one run. It counts only once its journal exists."""

    def __init__(self, store: "Store", folder: str) -> None:
        self.store, self.folder = store, folder
        self.archive, self.staging = join(folder, "originals.zip"), join(folder, "staging")
        self.journal_path, self.undone_marker = join(folder, "journal.json"), join(folder, "undone")

        self.undoing_marker = join(folder, "undoing")

    @property
    def is_unfinished(self) -> bool:
        return os.path.isdir(self.staging) or os.path.exists(self.undoing_marker)

    def load(self) -> "KeptRun":
        self.journal = _load(self.journal_path, Journal)
        self.root = absolute(self.journal.root, parent(self.store.folder))
        return self

    def save(self, journal: Journal, root: str) -> None:
        self.journal, self.root = journal, root
        _save(self.journal_path, journal)
        sync_folder(parent(self.folder))
        sync_folder(self.store.folder)
        sync_folder(parent(self.store.folder))

    def concerns(self, path: str) -> bool:
        return is_within(path, self.root) or is_within(self.root, path)

    def resolve(self, name: str) -> str:
        """The path of a journal entry, provided that masklint could have written it."""
        path = absolute(name, self.root)
        bounded = self.store.chosen or is_within(real(self.root), real(parent(self.store.folder)))
        if (
            "\0" in name
            or not bounded
            or not is_within(path, self.root)
            or any(part.startswith(".") for part in relative(path, self.root).split("/"))
            or not name.lower().endswith(PICTURE_EXTENSIONS + LIST_EXTENSIONS)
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
        self._refuse_links()
        os.makedirs(self.runs_folder, exist_ok=True)
        if not os.path.exists(ignore := join(self.folder, ".gitignore")) or not os.path.getsize(
            ignore
        ):
            write_durably(ignore, b"*\n")
        # SQLite's lock works on every system, dies with its process, and is not inherited.
        try:
            lock = sqlite3.connect(join(self.folder, "lock"), timeout=0, isolation_level=None)
        except sqlite3.Error as error:
            raise OSError(str(error)) from None
        with contextlib.closing(lock):
            try:
                lock.execute("PRAGMA journal_mode = OFF")
                lock.execute("BEGIN EXCLUSIVE")
            except sqlite3.Error as error:
                if error.sqlite_errorname != "SQLITE_BUSY":
                    raise OSError(f"its lock file: {error}") from None
                raise MasklintError(
                    f"Another masklint is at work in {parent(self.folder)}. Run again when it ends."
                ) from None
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

    def _all_runs(self) -> list[KeptRun]:
        names = os.listdir(self.runs_folder) if os.path.isdir(self.runs_folder) else []
        numbers = sorted((name for name in names if name.isascii() and name.isdigit()), key=int)
        return [KeptRun(self, join(self.runs_folder, name)) for name in numbers]

    def runs(self, unfinished: bool = False) -> list[KeptRun]:
        """Oldest first."""
        runs = [run for run in self._all_runs() if not unfinished or run.is_unfinished]
        return [run.load() for run in runs if os.path.exists(run.journal_path)]

    def new_run(self) -> KeptRun:
        last = max((int(run.folder.rpartition("/")[2]) for run in self._all_runs()), default=0)
        run = KeptRun(self, join(self.runs_folder, f"{last + 1:04}"))
        os.makedirs(run.staging)
        return run

    def size(self) -> int:
        return sum(
            os.path.getsize(run.archive) for run in self._all_runs() if os.path.exists(run.archive)
        )

    def choices(self) -> dict[str, Choice]:
        """By folder, relative to the one that holds the store."""
        exists = os.path.exists(self._choices_path)
        return _load(self._choices_path, _Choices).folders if exists else {}

    def choice_for(self, folder: str) -> Choice | None:
        choices = self.choices()
        holder = parent(self.folder)
        # A set's folder moves up when a second split is added.
        related = [key for key in choices if is_within(absolute(key, holder), folder)]
        return choices.get(relative(folder, holder)) or (choices[related[0]] if related else None)

    def remember(self, folder: str, choice: Choice) -> None:
        if choice != (self.choice_for(folder) or Choice()):
            self.save_choices(self.choices() | {relative(folder, parent(self.folder)): choice})

    def save_choices(self, choices: dict[str, Choice]) -> None:
        if choices != self.choices():
            _save(self._choices_path, _Choices(JOURNAL_VERSION, choices))
