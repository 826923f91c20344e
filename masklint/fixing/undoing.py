"""Restoring the originals of the last run."""

import os
import shutil
from contextlib import ExitStack

from masklint.config.paths import Display, absolute, join, parent
from masklint.dataset.storage import is_litter
from masklint.errors import MasklintError
from masklint.fixing.files import digest_of, sync_folder, write_durably
from masklint.fixing.journal import Entry
from masklint.fixing.results import Refused, UndoResult
from masklint.fixing.store import STORE_NAME, KeptRun, Store, read_original
from masklint.fixing.transaction import drop_transit, finish, move_into_place, stage


def undo_last(path: str, backup_dir: str | None) -> UndoResult:
    show = Display()
    stores = Store.above(path, backup_dir)
    for folder, below, _ in os.walk(path) if not backup_dir else ():
        if STORE_NAME in below and absolute(folder) != path:
            stores.append(Store(absolute(folder)))
        below[:] = [name for name in below if not is_litter(name)]
    stores = [store for store in stores if any(run.concerns(path) for run in store.runs())]
    result = UndoResult()
    with ExitStack() as stack:
        try:
            for store in stores:
                stack.enter_context(store.locked())
            runs = [run for store in stores for run in store.runs() if run.concerns(path)]
            # A run that was undone but for edited files is tried again only if it can progress.
            runs = [
                run for run in runs if not os.path.exists(run.undone_marker) or _can_progress(run)
            ]
            if not runs:
                raise MasklintError(
                    f"Nothing to undo in {show(path)}. "
                    "If `fix` ran with --backup-dir, pass it here too."
                )
            last = max(run.journal.time for run in runs)
            for run in runs:
                if run.journal.time == last:
                    _undo(run, result, show)
        except OSError as error:
            raise MasklintError(
                f"Undo stopped: {error}. Every file is whole. "
                "Mend that, and run `masklint undo` again."
            ) from None
    result.earlier_runs = len({run.journal.time for run in runs}) - 1
    return result


def carry_on(run: KeptRun) -> None:
    """Finish whichever of a fix and its undoing was interrupted."""
    if os.path.exists(run.undoing_marker):
        _undo(run, UndoResult(), Display())
    else:
        finish(run)


def _is_edited(entry: Entry, old: str, new: str) -> bool:
    expected = (
        {old: (entry.before,), new: (entry.after,)}
        if old != new
        else {old: (entry.before, entry.after)}
    )
    return any(
        # A power cut can leave a new file empty. That is no edit.
        os.path.lexists(path) and digest_of(path) not in digests and os.lstat(path).st_size
        for path, digests in expected.items()
    )


def _can_progress(run: KeptRun) -> bool:
    paths = ((e, run.resolve(e.path), run.resolve(e.new_path)) for e in run.journal.entries)
    return any(not _is_edited(e, old, new) and digest_of(old) != e.before for e, old, new in paths)


def _undo(run: KeptRun, result: UndoResult, show: Display) -> None:
    paths = [(e, run.resolve(e.path), run.resolve(e.new_path)) for e in run.journal.entries]
    write_durably(run.undoing_marker, b"")
    shutil.rmtree(run.staging, ignore_errors=True)
    left = []
    # Links come last, because their targets may be among the files to restore.
    for entry, old, new in sorted(paths, key=lambda item: item[0].link is not None):
        if _is_edited(entry, old, new):
            reason = f"it was edited after the fix. Its original stays in {show(run.archive)}"
        elif digest_of(old) == entry.before or _restore(run, entry, old, new):
            if new != old and os.path.lexists(new):
                os.remove(new)
            result.restored.append(show(old))
            continue
        else:
            reason = f"its original in {show(run.archive)} is damaged, so it stays as it is"
        left.append(entry)
        result.refused.append(Refused(show(new), reason))
    for folder in filter(os.path.isdir, {parent(old) for _, old, _ in paths}):
        drop_transit(folder)
        sync_folder(folder)
    if not os.path.exists(run.undone_marker):
        run.store.save_choices(run.journal.choices_before)
    if left:
        run.journal.entries = left
        run.save(run.journal, run.root)
        os.replace(run.undoing_marker, run.undone_marker)
    else:
        run.discard()


def _restore(run: KeptRun, entry: Entry, old: str, new: str) -> bool:
    staged = join(run.folder, "restoring")
    if os.path.lexists(staged):
        os.remove(staged)
    if entry.link and digest_of(absolute(entry.link, parent(old))) == entry.before:
        os.symlink(entry.link, staged)
    elif (data := read_original(run.archive, entry)) is not None:
        owner = os.stat(new) if os.path.exists(new) else None
        stage(staged, data, entry.mode, owner, durable=True)
        os.utime(staged, ns=(entry.mtime_ns, entry.mtime_ns))
    else:
        return False
    os.makedirs(parent(old), exist_ok=True)
    move_into_place(staged, old)
    return True
