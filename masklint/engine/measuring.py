"""Getting the record of each file: from this run, from the cache, or from a worker."""

import contextlib
import hashlib
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property, partial
from typing import Any, TypeVar

import imagecodecs
import numpy
import PIL
from msgspec import msgpack

import masklint
from masklint.config.settings import Settings
from masklint.engine.cache import Cache, default_folder
from masklint.engine.jobs import DeepRecord, Jobs, attempt
from masklint.engine.workers import Workers
from masklint.measure.mask import Record
from masklint.rules import ImageFile, Rule
from masklint.storage.local import Storage

Measured = TypeVar("Measured")
_STORE_EVERY = 20_000  # so that an interrupted run keeps most of its work


class Measurer:
    """Each method returns the records of the readable files. The rest land in `failures`."""

    def __init__(
        self, storage: Storage, settings: Settings, rules: Sequence[Rule], workers: Workers
    ) -> None:
        self.storage, self.workers = storage, workers
        self.failures: dict[str, str] = {}
        #: The state of each file when it was measured.
        self.stamps: dict[str, str | None] = {}
        self.jobs = Jobs(
            storage,
            settings.max_pixels,
            *(
                [rule for rule in rules if rule.overrides(method)]
                for method in ("measure", "measure_image", "measure_pair")
            ),
        )
        self._cache = Cache(settings.cache_dir or default_folder()) if settings.cache else None
        self._masks: dict[str, Record] = {}
        self._tried: set[str] = set()

    def masks(self, paths: Sequence[str]) -> Mapping[str, Record]:
        """Includes the masks of earlier calls: a file that discovery probed is not read again."""
        new = [(path,) for path in paths if path not in self._tried]
        self._tried.update(paths)
        self._masks |= self._run(self.jobs.mask, self.jobs.mask_rules, Record, new, "Reading masks")
        return self._masks

    def adopt(self, records: Mapping[str, Record]) -> None:
        """Take records that other work has produced on the way."""
        self._masks.update(records)
        self._tried.update(records)

    def headers(self, paths: Iterable[str]) -> dict[str, ImageFile]:
        items = [(path,) for path in paths]
        for (path,) in items if self.failures else ():
            self.failures.pop(path, None)  # a probe decodes more than a header
        return self._run(self.jobs.header, [], ImageFile, items, "Reading image headers")

    def digests(self, paths: Iterable[str]) -> dict[str, str]:
        return self._run(self.jobs.digest, [], str, [(path,) for path in paths], "Hashing images")

    def deep(self, items: Sequence[tuple[str, ...]]) -> dict[str, DeepRecord]:
        """Each item is an image, then its masks."""
        rules = [*self.jobs.image_rules, *self.jobs.pair_rules]
        return self._run(self.jobs.deep, rules, DeepRecord, items, "Decoding images")

    def of_files(
        self, job: Callable[[Sequence[str]], Measured], paths: Sequence[str], kind: type[Measured]
    ) -> Measured:
        """Return what `job` makes of some files on the disk, cached until one of them changes."""
        states = [(path, Storage().stamp(path)) for path in paths]
        if not self._cache or not paths or not all(state for _, state in states):
            return job(paths)
        key, stamp = (
            self._job_key(job.__name__, []),
            hashlib.sha256(ascii(states).encode()).hexdigest(),
        )
        if cached := self._cache.load(key, {paths[0]: stamp}):
            return msgpack.decode(cached[paths[0]], type=kind)
        result = job(paths)
        with contextlib.suppress(UnicodeError):  # a name that is no text
            self._store(key, [(paths[0], stamp, msgpack.encode(result))])
        return result

    def _run(
        self,
        job: Callable[..., Measured],
        rules: Sequence[Rule],
        kind: type[Measured],
        items: Sequence[tuple[str, ...]],
        label: str,
    ) -> dict[str, Measured]:
        if not items:
            return {}
        stamps = self._stamp(items)
        key = self._job_key(job.__name__, rules)
        decode = msgpack.Decoder(kind).decode
        cached = self._cache.load(key, stamps) if self._cache else {}
        records = {path: decode(payload) for path, payload in cached.items()}
        missing = [item for item in items if item[0] not in records]
        results = self.workers.map(partial(attempt, job), missing, label, _killed)
        fresh: list[tuple[str, str, bytes]] = []
        for (path, *_), result in zip(missing, results, strict=True):
            if isinstance(result, str):
                self.failures[path] = result
                continue
            # Cold results take the same trip through bytes as warm ones, so they cannot differ.
            records[path] = decode(result)
            if path in stamps:
                fresh.append((path, stamps[path], result))
                if len(fresh) == _STORE_EVERY:
                    self._store(key, fresh)
                    fresh = []
        self._store(key, fresh)
        return records

    def _store(self, key: int, rows: Sequence[tuple[str, str, bytes]]) -> None:
        if self._cache and rows:
            self._cache.store(key, rows)

    def _stamp(self, items: Sequence[tuple[str, ...]]) -> dict[str, str]:
        known, stamp = self.stamps, self.storage.stamp
        known |= {path: stamp(path) for item in items for path in item if path not in known}
        if len(max(items, key=len)) == 1:
            return {path: state for (path,) in items if (state := known[path])}
        return {
            item[0]: ascii([(path, known[path]) for path in item])
            for item in items
            if all(known[path] for path in item)
        }

    def _job_key(self, name: str, rules: Sequence[Rule]) -> int:
        """Differs if anything that shapes a record does: code, versions, rules or options."""
        parts: list[Any] = [name, self.jobs.max_pixels, self._own_code]
        for rule in rules:
            module = type(rule).__module__  # for a plugin file, this names its version
            package = sys.modules[module.partition(".")[0]]
            code = () if package is masklint else _code_stamps(package)
            parts.append((rule.name, module, sorted(rule.options.items()), code))
        return int.from_bytes(hashlib.sha256(ascii(parts).encode()).digest()[:7])

    @cached_property
    def _own_code(self) -> object:
        versions = [module.__version__ for module in (masklint, numpy, PIL, imagecodecs)]
        return versions, _code_stamps(masklint)


def _code_stamps(package: Any) -> list[tuple[str, int, int]]:
    """A version number would miss an edit to a plugin that is being written."""
    files = [getattr(package, "__file__", None) or ""]
    files += [path for top in getattr(package, "__path__", []) for path in _python_files(top)]
    if not files[0] and len(files) == 1:  # defined in a notebook: never the same twice
        return [(os.urandom(8).hex(), 0, 0)]
    statuses = [(path, os.stat(path)) for path in sorted(files) if os.path.exists(path)]
    return [(path, status.st_size, status.st_mtime_ns) for path, status in statuses]


def _python_files(top: str) -> Iterator[str]:
    for folder, below, names in os.walk(top):
        below[:] = [name for name in below if name != "__pycache__"]
        yield from (os.path.join(folder, name) for name in names if name.endswith(".py"))


def _killed(item: tuple[str, ...]) -> bytes | str:
    return "reading it killed the worker, perhaps for memory. Try --jobs 1, or cut it into tiles"
