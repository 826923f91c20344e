"""Digests, and writes that survive a power cut."""

import contextlib
import hashlib
import os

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
    try:
        with open(f"{path}.part", "xb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
    except OSError as error:
        error.filename = path
        raise
    os.replace(f"{path}.part", path)
    sync_folder(parent(path))
