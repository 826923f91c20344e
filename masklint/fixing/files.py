"""Digests, and writes that survive a power cut."""

import contextlib
import hashlib
import os
import stat
import sys
from collections.abc import Callable

from masklint.storage.local import Storage
from masklint.storage.paths import absolute, parent


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def read_if_present(path: str) -> bytes | None:
    try:
        with Storage().open(path) as file:
            return file.read()
    except FileNotFoundError:
        return None


def digest_of(path: str) -> str | None:
    """None if there is no readable file."""
    try:
        with Storage().open(path) as file:
            return digest(file.read())
    except OSError:
        return None


def real(path: str) -> str:
    return absolute(os.path.realpath(path))


def sync(descriptor: int) -> None:
    """On macOS, `fsync` leaves the data in the drive's cache. Not every file system can do more."""
    if sys.platform == "darwin":
        import fcntl

        with contextlib.suppress(OSError):
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
            return
    os.fsync(descriptor)


def despite_read_only(action: Callable[[], object], path: str) -> None:
    """Replace or remove the file at `path`, which Windows refuses while it is read-only."""
    try:
        action()
    except PermissionError:
        if not os.path.isfile(path) or os.path.islink(path) or os.stat(path).st_mode & stat.S_IWUSR:
            raise
        os.chmod(path, os.stat(path).st_mode | stat.S_IWUSR)
        action()


def sync_folder(folder: str) -> None:
    if os.name != "nt":  # Windows cannot open a folder, and journals its renames itself
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            sync(descriptor)
        finally:
            os.close(descriptor)


def remove(path: str) -> None:
    despite_read_only(lambda: os.remove(path), path)


def write_durably(path: str, data: bytes) -> None:
    with contextlib.suppress(FileNotFoundError):
        os.remove(f"{path}.part")  # it could be a link
    try:
        with open(f"{path}.part", "xb") as file:
            file.write(data)
            file.flush()
            sync(file.fileno())
    except OSError as error:
        error.filename = path
        raise
    despite_read_only(lambda: os.replace(f"{path}.part", path), path)
    sync_folder(parent(path))
