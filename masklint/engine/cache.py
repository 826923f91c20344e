"""Records of unchanged files, kept in SQLite. Any trouble with the cache is a miss."""

import contextlib
import os
import sqlite3
import zlib
from collections.abc import Callable, Mapping, Sequence

_MAX_BYTES = 512 * 1024 * 1024
_CHUNK = 900  # old SQLite builds take no more parameters


def default_folder() -> str:
    if folder := os.environ.get("MASKLINT_CACHE_DIR"):
        return folder
    from platformdirs import user_cache_dir

    return user_cache_dir("masklint", appauthor=False)


def _key(path: str) -> bytes:
    return path.encode("utf-8", "surrogatepass")


def _seal(stamp: str, payload: bytes) -> str:
    return f"{stamp} {zlib.crc32(payload)}"


class Cache:
    """`job` names what was measured and how. A `stamp` names the state of the file."""

    def __init__(self, folder: str, max_bytes: int = _MAX_BYTES) -> None:
        self._path, self._max_bytes = os.path.join(folder, "records.sqlite"), max_bytes

    def _use(self, action: Callable[[sqlite3.Connection], None]) -> None:
        # No connection is held across a fork or a long computation.
        try:
            os.makedirs(os.path.dirname(self._path), exist_ok=True)
            with contextlib.closing(sqlite3.connect(self._path, timeout=0.1)) as database, database:
                database.executescript(
                    "PRAGMA synchronous = OFF; PRAGMA cache_size = -32000;"
                    "CREATE TABLE IF NOT EXISTS records"
                    " (job INTEGER, path BLOB, seal TEXT, payload BLOB, UNIQUE (job, path))"
                )
                action(database)
        except (OSError, sqlite3.Error) as error:
            if getattr(error, "sqlite_errorname", "") in ("SQLITE_CORRUPT", "SQLITE_NOTADB"):
                with contextlib.suppress(OSError):
                    os.remove(self._path)

    def load(self, job: int, stamps: Mapping[str, str]) -> dict[str, bytes]:
        found: dict[str, bytes] = {}
        paths = {_key(path): path for path in stamps}
        keys = list(paths)

        def select(database: sqlite3.Connection) -> None:
            for start in range(0, len(keys), _CHUNK):
                chunk = keys[start : start + _CHUNK]
                query = (
                    "SELECT path, seal, CAST(payload AS BLOB) FROM records"
                    f" WHERE job = ? AND path IN ({','.join('?' * len(chunk))})"
                )
                for key, seal, payload in database.execute(query, (job, *chunk)):
                    path = paths.get(key)
                    if path and payload and seal == _seal(stamps[path], payload):
                        found[path] = payload

        self._use(select)
        return found

    def store(self, job: int, rows: Sequence[tuple[str, str, bytes]]) -> None:
        """`rows` are (path, stamp, payload)."""

        def insert(database: sqlite3.Connection) -> None:
            database.executemany(
                "REPLACE INTO records VALUES (?, ?, ?, ?)",
                ((job, _key(path), _seal(stamp, data), data) for path, stamp, data in rows),
            )
            self._trim(database)

        self._use(insert)

    def _trim(self, database: sqlite3.Connection) -> None:
        """Drop the oldest quarter until it fits. SQLite reuses the freed pages."""
        used = (
            "SELECT (page_count - freelist_count) * page_size"
            " FROM pragma_page_count, pragma_freelist_count, pragma_page_size"
        )
        while database.execute(used).fetchone()[0] > self._max_bytes:
            deleted = database.execute(
                "DELETE FROM records WHERE rowid IN (SELECT rowid FROM records ORDER BY rowid"
                " LIMIT (SELECT count(*) / 4 + 1 FROM records))"
            )
            if not deleted.rowcount:
                break
