"""Restoring the originals of the last run that changed a path."""

import os
import shutil
from collections.abc import Iterator
from contextlib import ExitStack

from masklint.errors import MasklintError
from masklint.fixing.companions import undo_companions
from masklint.fixing.files import digest_of, read_if_present, remove, sync_folder, write_durably
from masklint.fixing.journal import Entry
from masklint.fixing.list_files import ListFinder
from masklint.fixing.results import Refused, UndoResult
from masklint.fixing.store import STORE_NAME, KeptFix, Store
from masklint.fixing.transaction import drop_transit, finish, restore
from masklint.rules import MaskSet
from masklint.storage.local import is_litter
from masklint.storage.paths import Display, absolute, is_within, parent, relative
from masklint.wording import some


def undo_last(path: str, backup_dir: str | None) -> UndoResult:
    show, result = Display(), UndoResult()
    stores = [*Store.above(path, backup_dir), *([] if backup_dir else _stores_below(path))]
    stores = [store for store in stores if any(run.concerns(path) for run in store.runs())]
    with ExitStack() as stack:
        try:
            for store in stores:
                stack.enter_context(store.locked())
            last, result.earlier_runs = _last_runs(stores, path, show)
            for run in last:
                _undo(run, path, result, show)
        except OSError as error:
            raise MasklintError(
                f"Undo stopped: {error}. Every file is whole. "
                "Mend that, and run `masklint undo` again."
            ) from None
    return result


def _stores_below(path: str) -> Iterator[Store]:
    for folder, below, _ in os.walk(path):
        if STORE_NAME in below and absolute(folder) != path:
            yield Store(absolute(folder))
        below[:] = [name for name in below if not is_litter(name)]


def _last_runs(stores: list[Store], path: str, show: Display) -> tuple[list[KeptFix], int]:
    """Return the last run that changed `path`, in each of its stores, and how many came before."""
    near = [run for store in stores for run in store.runs() if run.concerns(path)]
    runs = [run for run in near if _has_work(run, path)]
    if not runs:
        raise MasklintError(_explain_nothing(path, near, show))
    times = {run.journal.time for run in runs}
    return [run for run in runs if run.journal.time == max(times)], len(times) - 1


def _explain_nothing(path: str, near: list[KeptFix], show: Display) -> str:
    start = f"Nothing to undo in {show(path)}."
    if others := [run for run in near if _has_work(run, run.root)]:
        return f"{start} `fix` changed other files in {show(others[-1].root)}."
    return f"{start} If `fix` ran with --backup-dir, pass it here too."


def carry_on(run: KeptFix) -> None:
    """Finish whichever of a fix and its undoing was interrupted."""
    scope = read_if_present(run.undoing_marker)
    if scope is None:
        finish(run)
    else:
        _undo(run, absolute(os.fsdecode(scope), run.root), UndoResult(), Display())


def _masks_within(run: KeptFix, path: str) -> list[tuple[Entry, str, str]]:
    masks = (entry for entry in run.journal.entries if entry.role == "mask")
    paths = ((entry, run.resolve(entry.path), run.resolve(entry.new_path)) for entry in masks)
    return [(e, old, new) for e, old, new in paths if is_within(old, path) or is_within(new, path)]


def _has_work(run: KeptFix, path: str) -> bool:
    """A file that an undo has had to leave is tried again only if it can now be restored."""
    folders = (absolute(setting.folder, run.root) for setting in run.journal.settings)
    return any(is_within(folder, path) for folder in folders) or any(
        not entry.left or (not _change_since(entry, old, new) and digest_of(old) != entry.before)
        for entry, old, new in _masks_within(run, path)
    )


def _change_since(entry: Entry, old: str, new: str) -> str | None:
    """Return what the user has done to the file since the fix."""
    if not os.path.lexists(old) and not os.path.lexists(new):
        return "deleted"
    expected = (
        {old: {entry.before}, new: {entry.after}}
        if old != new
        else {old: {entry.before, entry.after}}
    )
    for path, digests in expected.items():
        # A power cut can leave a new file empty. That is no edit.
        if os.path.lexists(path) and digest_of(path) not in digests and os.lstat(path).st_size:
            return "edited"
    return None


def _undo(run: KeptFix, path: str, result: UndoResult, show: Display) -> None:
    masks = _masks_within(run, path)
    if os.path.isdir(run.staging) and len(masks) < len(_masks_within(run, run.root)):
        finish(run)  # the rest of an interrupted fix stands
    write_durably(run.undoing_marker, os.fsencode(relative(path, run.root)))
    shutil.rmtree(run.staging, ignore_errors=True)
    restored = []
    # Links come last, because their targets may be among the files to restore.
    for entry, old, new in sorted(masks, key=lambda item: item[0].link is not None):
        if change := _change_since(entry, old, new):
            reason = f"it was {change} after the fix. Its original stays in {show(run.archive)}"
        elif digest_of(old) == entry.before or restore(run, entry, old, new):
            if new != old and os.path.lexists(new):
                remove(new)
            restored.append(entry)
            result.restored.append(show(old))
            continue
        else:
            reason = f"its original in {show(run.archive)} is damaged, so it stays as it is"
        entry.left = True
        result.refused.append(Refused(show(new), reason))
    gone = set(map(id, restored))
    run.journal.entries = [entry for entry in run.journal.entries if id(entry) not in gone]
    undo_companions(run, path, restored, result, show)
    back = {run.resolve(e.new_path): run.resolve(e.path) for e in restored if e.path != e.new_path}
    if stale := list(ListFinder([run.root]).follow(back).updated):  # written since the fix
        result.notes.append(
            f"These still name a mask as it was when fixed: {some(stale, 5, show)}."
        )
    for folder in filter(os.path.isdir, {parent(old) for _, old, _ in masks}):
        drop_transit(folder)
        sync_folder(folder)
    if run.journal.entries:
        run.save(run.journal, run.root)
        os.remove(run.undoing_marker)
    else:
        run.discard()


def renamed_masks(masks: MaskSet, backup_dir: str | None) -> list[str]:
    """Return the set's masks that a run which can still be undone has renamed."""
    runs = (run for store in Store.above(masks.layout.root, backup_dir) for run in store.runs())
    entries = ((run.root, entry) for run in runs for entry in run.journal.entries)
    paths = (
        absolute(e.new_path, root) for root, e in entries if e.path != e.new_path and not e.left
    )
    return [path for path in paths if path in masks.layout.pairs]
