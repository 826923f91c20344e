"""Undoing what a fix wrote beside the masks: lists, class tables and masklint.toml.

Each goes back as far as its masks do, and keeps what has been written in it since.
"""

import os
from collections.abc import Sequence

from masklint.config.choices import ConfigFile, find_choice
from masklint.fixing.files import digest, read_if_present, sync_folder
from masklint.fixing.journal import ChangedSetting, Entry
from masklint.fixing.mentions import Renames
from masklint.fixing.results import Refused, UndoResult
from masklint.fixing.store import KeptFix, read_original
from masklint.fixing.transaction import replace_content, restore
from masklint.storage.paths import Display, absolute, ancestors, is_within, name_of, parent


def undo_companions(
    run: KeptFix, path: str, restored: Sequence[Entry], result: UndoResult, show: Display
) -> None:
    """`restored` are the masks below `path` that have just been taken out of the journal."""
    undoer = _Undoer(run, path, restored)
    for entry in [entry for entry in run.journal.entries if entry.role != "mask"]:
        file = run.resolve(entry.path)
        before = read_if_present(file)
        try:
            finished = undoer.undo(entry, file, before)
        except _LeftAloneError as why:
            reason = f"{why}. Its original stays in {show(run.archive)}"
            result.refused.append(Refused(show(file), reason))
            continue
        if read_if_present(file) != before:
            result.restored.append(show(file))
            sync_folder(parent(file))
        if finished:
            run.journal.entries.remove(entry)
    undoer.undo_version_1_choices()


class _LeftAloneError(Exception):
    pass


class _Undoer:
    def __init__(self, run: KeptFix, path: str, restored: Sequence[Entry]) -> None:
        self._run, self._path, self._restored = run, path, restored
        self._masks = [entry for entry in run.journal.entries if entry.role == "mask"]

    def _is_back(self, folder: str) -> bool:
        """Whether this undo has taken back the last of the masks below a folder."""
        folder = absolute(folder, self._run.root)

        def below(entry: Entry) -> bool:
            return is_within(absolute(entry.path, self._run.root), folder)

        touched = is_within(folder, self._path) or any(map(below, self._restored))
        return touched and not any(below(entry) and not entry.left for entry in self._masks)

    def undo(self, entry: Entry, file: str, data: bytes | None) -> bool:
        """Return whether the file has nothing left to take back."""
        if entry.role == "config":
            return self._undo_config(entry, file, data)
        if entry.role == "list":
            finished = all(mask.path == mask.new_path for mask in self._masks)
        else:
            finished = all(map(self._is_back, entry.follows))
        if data is None or digest(data) == entry.before:
            return finished
        if finished and (digest(data) == entry.after or not data):
            self._restore(entry, file)
        elif entry.role == "list":
            self._rewrite(entry, file, data, self._with_old_names(entry, file, data))
        elif finished:
            raise _LeftAloneError("it was edited after the fix")
        return finished

    def _undo_config(self, entry: Entry, file: str, data: bytes | None) -> bool:
        journal = self._run.journal
        own = [setting for setting in journal.settings if setting.file == entry.path]
        due = [setting for setting in own if self._is_back(setting.folder)]
        finished = len(due) == len(own)
        journal.settings = [setting for setting in journal.settings if setting not in due]
        if data is None or not due or digest(data) == entry.before:
            return finished
        if finished and entry.before and (digest(data) == entry.after or not data):
            self._restore(entry, file)
        else:
            self._take_back(due, entry, file, data)
        return finished

    def _take_back(self, due: list[ChangedSetting], entry: Entry, file: str, data: bytes) -> None:
        config, edited = ConfigFile(data, file), []
        for setting in reversed(due):
            if config.get(tuple(setting.keys)) in (setting.before, setting.after):
                config.set(tuple(setting.keys), setting.before)
            else:
                edited.append(".".join(setting.keys))
        if config.is_empty:
            os.remove(file)
        else:
            self._rewrite(entry, file, data, config.to_bytes())
        if edited:
            raise _LeftAloneError(
                f"its {edited[0]} was edited after the fix, and needs the old values"
            )

    def _restore(self, entry: Entry, file: str) -> None:
        if not restore(self._run, entry, file, file):
            raise _LeftAloneError("its kept copy is damaged, so it stays as it is")

    def _rewrite(self, entry: Entry, file: str, old: bytes, new: bytes) -> None:
        if new != old:
            replace_content(self._run, file, new)
            if digest(old) == entry.after:
                entry.after = digest(new)

    def _with_old_names(self, entry: Entry, file: str, data: bytes) -> bytes:
        root = self._run.root
        moved = (mask for mask in self._restored if mask.path != mask.new_path)
        back = {absolute(mask.new_path, root): absolute(mask.path, root) for mask in moved}
        if not back:
            return data
        # Masks that stay fixed keep their names. So do files that the list named before the fix.
        others = {absolute(mask.new_path, root) for mask in self._masks}
        original = read_original(self._run.archive, entry) or b""
        others |= {f"/{name}" for name in map(name_of, back) if os.fsencode(name) in original}
        homes = (
            at for path in back for at in ancestors(parent(path)) if is_within(at, parent(root))
        )
        bases = dict.fromkeys([*ancestors(parent(file)), *homes])
        return Renames(back, others).follow(data, list(bases)).data

    def undo_version_1_choices(self) -> None:
        """Such a run wrote its choices to choices.json, from where they may have been migrated."""
        run = self._run
        if run.journal.choices_before is None or any(not entry.left for entry in self._masks):
            return
        holder = parent(run.store.folder)
        for folder in {parent(absolute(entry.path, run.root)) for entry in self._restored}:
            found = (
                find_choice(at, "", bool) for at in ancestors(folder) if is_within(at, run.root)
            )
            stored = next((own for own in found if own.source), None)
            if stored and is_within(stored.source, holder):
                config = ConfigFile(read_if_present(stored.source) or b"", stored.source)
                config.set(("choices", stored.key), None)
                if config.is_empty:
                    os.remove(stored.source)
                else:
                    replace_content(run, stored.source, config.to_bytes())
        run.store.save_version_1_choices(run.journal.choices_before)
        run.journal.choices_before = None
