"""`--staged` and `--since`: which files have changed, and what the commit will hold."""

import os
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import NamedTuple

from masklint.errors import MasklintError
from masklint.storage.commit import CommitStorage, Stored
from masklint.storage.git import (
    SUBMODULE,
    Difference,
    Entry,
    Repository,
    find_repository,
    is_committing,
)
from masklint.storage.git_objects import ObjectReader
from masklint.storage.local import is_raster_name, split_extension
from masklint.storage.paths import Display, is_within, join, parent

#: The ids of an empty file, under SHA-1 and SHA-256.
_EMPTY_FILE = ("e69de29bb2d1d6434b8b29ae775ad8c2e48c5391", "473a0f4c3be8a93681a267e3b1e9a7dcda11")


class _Range(NamedTuple):
    #: None is HEAD.
    base: str | None = None
    #: None is the index.
    tip: str | None = None


@dataclass
class Change:
    repository: Repository
    storage: CommitStorage = field(default_factory=lambda: CommitStorage({}, set()))
    #: The files that are added, edited or deleted, each with its earlier version.
    paths: dict[str, Stored | None] = field(default_factory=dict)
    #: Submodules that have moved to a commit that is not here.
    unfetched: list[str] = field(default_factory=list)
    #: Every finding counts, as when nothing is staged.
    everything: bool = False
    #: `fix` is not confined to `paths`.
    fixes_everything: bool = False

    def write_obstacle(self, path: str) -> str | None:
        """Return why the fixing hook has to leave a mask alone."""
        if path not in self.paths and not self.fixes_everything:
            return "it is not staged in git. Run `masklint fix` without --staged"
        if self.storage.differs_on_disk(path):
            return (
                "the disk does not hold the staged file. `git add` the one on disk, "
                "or `git restore` the staged one"
            )
        return None

    def left_unstaged(self, paths: Sequence[str]) -> list[str]:
        """Return the files on disk that the commit lacks, and that may be meant for these."""
        storage = self.storage
        stems = {split_extension(path)[0] for path in paths}
        twins = {path for path in storage.absent if split_extension(path)[0] in stems}
        edited = {path for path in paths if storage.differs_on_disk(path)}
        return sorted(path for path in twins | edited if os.path.isfile(path))

    def locate(self, target: str) -> str:
        """Return a path as the disk spells it. It may be missing, if git knows why."""
        target, storage = self.repository.respell(target), self.storage
        if storage.exists(target) or target in storage.absent or self._is_not_pulled(target):
            return target
        raise MasklintError(f"{Display()(target)} does not exist. Check the path.")

    def _is_not_pulled(self, target: str) -> bool:
        repository = self.repository
        if not is_within(target, repository.top):
            return False
        tracked = repository.tracked()
        if any(is_within(target, path) for path in tracked if tracked[path].mode == SUBMODULE):
            return True
        return bool(repository.ignored_among([target, join(target, "file")]))


def read_change(path: str, since: str | None, named: Sequence[str] | None) -> Change:
    """Return the change in the repository that holds `path`.

    `named` has the files that pre-commit passed, with the top folder if it may mean all files.
    """
    repository = find_repository(path)
    span, change = _range(repository, since), Change(repository)
    _add_commit(change, repository, span)
    if span == _Range() and not is_committing():
        if named is not None:
            _narrow_to(change, set(map(repository.respell, named)))
        elif not change.paths and not change.unfetched:
            change.everything = change.fixes_everything = True
            if "PRE_COMMIT" in os.environ:
                _prefer_disk(change.storage, change.storage.stored)
    _settle_renames(change)
    return change


def _range(repository: Repository, since: str | None) -> _Range:
    if since:
        if base := repository.fork_point(since, "HEAD"):
            return _Range(base)
        raise MasklintError(
            f"HEAD and {since} share no history here. Fetch it (`fetch-depth: 0` on GitHub)."
        )
    start, tip = os.environ.get("PRE_COMMIT_FROM_REF"), os.environ.get("PRE_COMMIT_TO_REF")
    if start and tip:  # like pre-commit, compare the two directly if they never met
        return _Range(repository.fork_point(start, tip) or start, tip)
    if pushed := os.environ.get("PRE_COMMIT_LOCAL_BRANCH"):  # a first push has no range
        return _Range(repository.empty_tree(), pushed)
    return _Range()


def _add_commit(change: Change, repository: Repository, span: _Range) -> None:
    with ThreadPoolExecutor() as pool:  # each waits for a git of its own
        changes = pool.submit(repository.changes, *span)
        on_disk = pool.submit(repository.changes_on_disk, span.tip)
        unwatched, untracked = pool.submit(repository.unwatched), pool.submit(repository.untracked)
        stray = pool.submit(repository.ignored_beside_tracked)
    reader, storage = ObjectReader(repository.git), change.storage
    held: dict[str, Entry | None] = dict.fromkeys(filter(is_raster_name, untracked.result()))
    held |= dict.fromkeys(stray.result()) | unwatched.result()
    for path, (old, new) in on_disk.result().items():
        # After `git add -N`, the index has an empty file that no commit will.
        intended = old and not new and old.object_id.startswith(_EMPTY_FILE)
        held[path] = None if intended and path not in changes.result() else old
    for path, entry in held.items():
        if entry is None:
            storage.absent.add(path)
        elif entry.mode != SUBMODULE:
            storage.stored[path] = Stored(entry, reader)

    deleted = [path for path, (_, new) in changes.result().items() if not new]
    # Those that git now ignores were handed over to DVC or the like.
    handed_over = repository.ignored_among(list(filter(os.path.isfile, deleted))) - stray.result()
    for path, (old, new) in changes.result().items():
        earlier = Stored(old, reader) if old and old.mode != SUBMODULE else None
        if new and new.mode == SUBMODULE:
            _add_submodule(change, path, Difference(old, new))
        elif new or (earlier and path not in handed_over):
            change.paths[path] = earlier
            if earlier and not new:
                storage.absent.add(path)
                storage.stored[path] = earlier


def _add_submodule(change: Change, path: str, moved: Difference) -> None:
    old, new = (entry.object_id if entry and entry.mode == SUBMODULE else "" for entry in moved)
    inner = Repository(path) if os.path.lexists(join(path, ".git")) else None
    if inner and inner.has_commit(new):
        base = old if old and inner.has_commit(old) else inner.empty_tree()
        _add_commit(change, inner, _Range(base, new))
    else:
        change.unfetched.append(path)


def _narrow_to(change: Change, named: set[str]) -> None:
    """pre-commit does not say whether it was given --files or --all-files, so its names have to."""
    storage, top = change.storage, change.repository.top
    staged = {path for path in change.paths if path not in storage.absent}
    tracked = change.repository.tracked()
    files = {path for path, entry in tracked.items() if entry.mode != SUBMODULE}
    missing = {path for path in storage.stored if not os.path.lexists(path)}
    change.fixes_everything = bool(named) and named >= files - missing - storage.absent
    if not change.fixes_everything and change.paths and named - {top} == staged & files:
        _prefer_disk(storage, named)
        return
    change.everything = change.fixes_everything or top in named
    change.paths, change.unfetched = dict.fromkeys(named - {top}), []
    storage.absent -= named
    _prefer_disk(storage, storage.stored)
    if join(top, ".gitmodules") in named:  # pre-commit passes no submodule
        for path in tracked.keys() - files:
            _add_submodule(change, path, Difference(None, tracked[path]))


def _prefer_disk(storage: CommitStorage, paths: Iterable[str]) -> None:
    """With --files and --all-files, pre-commit stashes nothing, and hooks judge the disk."""
    for path in list(filter(os.path.exists, paths)):
        storage.stored.pop(path, None)


def _settle_renames(change: Change) -> None:
    """Show discovery one of `0.jpg` and `0.png` where the commit has at most one of them."""
    storage, absent = change.storage, change.storage.absent
    stems: dict[str, list[str]] = {}
    for path in filter(is_raster_name, absent):
        stems.setdefault(split_extension(path)[0], [])
    for folder in {parent(stem) for stem in stems}:
        for name in filter(is_raster_name, storage.sorted_children(folder)[1]):
            if (stem := split_extension(path := join(folder, name))[0]) in stems:
                stems[stem].append(path)
    twins = [paths for paths in stems.values() if paths[1:]]
    # A new name that git ignores is no more in the commit than one that was never added.
    renamed = [paths for paths in twins if any(p in absent and p in change.paths for p in paths)]
    others = [p for paths in renamed for p in paths if p not in absent and p not in change.paths]
    absent |= change.repository.ignored_among(others)
    for paths in twins:
        storage.unlist({path for path in paths if path in absent} - _stand_ins(change, paths))


def _stand_ins(change: Change, twins: list[str]) -> set[str]:
    """Return the absent files that have to be listed, because nothing has taken their place."""
    absent = change.storage.absent
    deleted = {path for path in twins if path in absent and path in change.paths}
    added = any(path in change.paths and not change.paths[path] for path in twins)
    if deleted:
        return set() if added else deleted
    # Where images and masks share a folder, a new file's twin may be its partner.
    return set(twins) if added or absent.issuperset(twins) else set()
