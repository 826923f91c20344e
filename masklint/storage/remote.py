"""Zip files and fsspec URLs, with the face of the local disk. They can only be read."""

import io
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from typing import Any, BinaryIO

from masklint.errors import MasklintError, import_extra
from masklint.storage.local import Listing, Storage, is_litter
from masklint.storage.paths import ancestors, is_url, is_within, name_of, parent

_PEEK_BYTES = 16 * 1024
#: The first of these that a store reports tells one version of an object from another.
_VERSION_FIELDS = ("ETag", "etag", "md5Hash", "CRC", "mtime", "LastModified", "last_modified")


def storage_for(targets: Sequence[str]) -> Storage:
    places = {_place(target) for target in targets}
    if len(places) > 1:
        raise MasklintError("The paths lie in different archives or stores. Run once for each.")
    place = places.pop()
    return RemoteStorage(*place) if place else Storage()


def _place(target: str) -> tuple[str, bool] | None:
    """The archive or the store that a path lies in, and whether it is an archive."""
    for match in re.finditer(r"\.zip(?=/|$)", target, re.IGNORECASE):
        if is_url(target) or os.path.isfile(target[: match.end()]):
            return target[: match.end()], True
    return (target.partition("://")[0] + "://", False) if is_url(target) else None


@lru_cache(8)
def _filesystem(base: str, archive: bool, process: int, run: bytes) -> Any:
    """One per process and run: a forked zip handle would share its position with the parent."""
    fsspec = import_extra("fsspec", "fsspec")
    try:
        if archive:
            file = fsspec.open(base, **_options(base)).open()
            return fsspec.filesystem("zip", fo=file, skip_instance_cache=True)
        return fsspec.filesystem(
            base.removesuffix("://"), skip_instance_cache=True, **_options(base)
        )
    except Exception as error:
        raise MasklintError(
            f"Cannot open {base}: {error}. Check the path, and install what it names."
        ) from None


def _options(base: str) -> dict[str, bool]:
    """A public bucket is read without credentials, which s3fs does only if it is told to."""
    if not base.startswith(("s3://", "s3a://")):
        return {}
    import_extra("s3fs", "s3fs")
    from botocore.session import Session

    return {} if Session().get_credentials() else {"anon": True}


class RemoteStorage(Storage):
    """Paths outside it are local: predictions, lists and class tables often are."""

    is_local = False

    def __init__(self, base: str, archive: bool) -> None:
        self._base, self._archive, self._run = base, archive, os.urandom(8)
        self.is_slow = is_url(base)
        self._stamps: dict[str, str] = {}
        self._folders: dict[str, tuple[set[str], set[str]]] = {}
        self._listed: list[str] = []

    def __reduce__(self) -> tuple[Any, ...]:
        # Workers need the address, not the listing.
        return type(self), (self._base, self._archive), {"_run": self._run}

    @property
    def _fs(self) -> Any:
        return _filesystem(self._base, self._archive, os.getpid(), self._run)

    def contains(self, path: str) -> bool:
        return is_within(path, self._base)

    def _inner(self, path: str) -> str:
        return path[len(self._base) :].strip("/") if self._archive else path

    @contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except (OSError, MasklintError):
            raise
        except Exception as error:  # each store has exceptions of its own
            raise OSError(f"{type(error).__name__}: {error}") from None

    def _list(self, folder: str) -> None:
        """One recursive listing: a request per folder would take hours on a folder per case."""
        inner = self._inner(folder)
        with self._errors():
            start = len(self._fs._strip_protocol(inner).rstrip("/"))
            found = self._fs.find(inner, detail=True)
        for key, details in found.items():
            if details["type"] == "directory" or key.endswith("/") or not key[start:]:
                continue
            path = f"{folder}/{key[start:].lstrip('/')}"
            version = next((details[name] for name in _VERSION_FIELDS if name in details), None)
            if version is not None:
                self._stamps[path] = f"{details['size']} {version}"
            self._folders.setdefault(parent(path), (set(), set()))[1].add(name_of(path))
            for below in ancestors(parent(path))[: path[len(folder) :].count("/") - 1]:
                self._folders.setdefault(parent(below), (set(), set()))[0].add(name_of(below))
        self._listed.append(folder)

    def walk(self, folders: Iterable[str], exclude: Iterable[str] = ()) -> Listing:
        for folder in folders:
            if not self._is_listed(folder) and self.contains(folder):
                try:
                    self._list(folder)
                except OSError as error:
                    raise MasklintError(f"Cannot list {folder}: {error}.") from None
        return super().walk(folders, exclude)

    def _is_listed(self, path: str) -> bool:
        return any(is_within(path, folder) for folder in self._listed)

    def children(self, folder: str) -> tuple[list[str], list[str]]:
        if not self.contains(folder):
            return super().children(folder)
        if self._is_listed(folder):
            below, files = self._folders.get(folder, (set(), set()))
        else:
            if not self._inner(folder).removeprefix(self._base).strip("/") and not self._archive:
                raise FileNotFoundError(folder)  # the top of a store is no dataset
            with self._errors():
                entries = self._fs.ls(self._inner(folder), detail=True)
            names = {name_of(e["name"].rstrip("/")): e["type"] == "directory" for e in entries}
            below = {name for name, is_folder in names.items() if is_folder}
            files = set(names) - below
        return [n for n in below if not is_litter(n)], [n for n in files if not is_litter(n)]

    def is_folder(self, path: str) -> bool:
        return self._ask("isdir", path) if self.contains(path) else super().is_folder(path)

    def exists(self, path: str) -> bool:
        return self._ask("exists", path) if self.contains(path) else super().exists(path)

    def _ask(self, question: str, path: str) -> bool:
        if path == self._base or path in self._stamps:
            return path == self._base or question == "exists"
        try:
            with self._errors():
                return getattr(self._fs, question)(self._inner(path))
        except FileNotFoundError:
            return False
        except OSError as error:
            raise MasklintError(f"Cannot reach {path}: {error}. Check your credentials.") from None

    def open(self, path: str) -> BinaryIO:
        if not self.contains(path):
            return super().open(path)
        with self._errors():
            return io.BytesIO(self._fs.cat_file(self._inner(path)))

    def peek(self, path: str) -> BinaryIO:
        if self._archive or not self.contains(path):  # a zip member has no ranges
            return self.open(path)
        with self._errors():
            return self._fs.open(path, "rb", block_size=_PEEK_BYTES, cache_type="blockcache")

    def stamp(self, path: str) -> str | None:
        return self._stamps.get(path) if self.contains(path) else super().stamp(path)
