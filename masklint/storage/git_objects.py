"""Reading the bytes that git holds of a file, through Git LFS too."""

import contextlib
import hashlib
import io
import os
import re
import subprocess
import threading
import weakref
from functools import cached_property
from typing import Any, BinaryIO

from masklint.errors import UnreadableError
from masklint.formats.registry import format_of
from masklint.storage.git import Git
from masklint.storage.local import Storage, is_raster_name
from masklint.storage.paths import absolute, relative

_LFS_POINTER = re.compile(rb"version https://git-lfs.*?\noid sha256:([0-9a-f]{64})\n", re.DOTALL)


class ObjectReader:
    """Keeps one `git cat-file` for each process: starting one per file costs more than a decode."""

    def __init__(self, git: Git) -> None:
        self._git, self._lock = git, threading.Lock()

    def __reduce__(self) -> tuple[Any, ...]:
        return ObjectReader, (self._git,)

    def open(self, object_id: str, path: str) -> BinaryIO:
        """Return the file as a checkout would write it at `path`."""
        data = self.read(object_id)
        if pointer := _LFS_POINTER.match(data):
            return self._large_file(pointer[1].decode(), path) or io.BytesIO(data)
        if is_raster_name(path) and not format_of(data) and self._is_filtered(path):
            return Storage().open(path)  # as by git-crypt: only the disk has the picture
        return io.BytesIO(data)

    def read(self, object_id: str) -> bytes:
        with self._lock:
            process = self._process
            assert process.stdin and process.stdout
            with contextlib.suppress(OSError):
                os.write(process.stdin.fileno(), f"{object_id}\n".encode())
            header = process.stdout.readline().split()
            if header[1:2] == [b"blob"]:
                return process.stdout.read(int(header[2]) + 1)[:-1]
            del self._process  # git may have stopped
        raise UnreadableError("this clone has not fetched it. Run `git sparse-checkout add` on it")

    @cached_property
    def _process(self) -> subprocess.Popen[bytes]:
        process = self._git.start("cat-file", "--batch", stderr=subprocess.DEVNULL)
        weakref.finalize(self, _stop, process)
        return process

    @cached_property
    def _lfs_folder(self) -> str:
        common = absolute(self._git("rev-parse", "--git-common-dir").strip(), self._git.folder)
        return absolute(self._git("config", "lfs.storage", fine=[1]).strip() or "lfs", common)

    def _large_file(self, digest: str, path: str) -> BinaryIO | None:
        with contextlib.suppress(OSError):
            return Storage().open(f"{self._lfs_folder}/objects/{digest[:2]}/{digest[2:4]}/{digest}")
        with contextlib.suppress(OSError), Storage().open(path) as file:  # the store was pruned
            if hashlib.file_digest(file, "sha256").hexdigest() == digest:  # type: ignore[call-overload]
                return Storage().open(path)
        return None

    def _is_filtered(self, path: str) -> bool:
        found = self._git("check-attr", "-z", "filter", "--", relative(path, self._git.folder))
        return found.split("\0")[2] not in ("unspecified", "unset", "lfs")


def _stop(process: subprocess.Popen[bytes]) -> None:
    with process:
        process.kill()  # a forked worker may hold its input open
