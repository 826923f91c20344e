"""Splits that come from lists: `--split`, and VOC's ImageSets."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cache

from masklint.discovery.list_files import read_rows
from masklint.discovery.vocabulary import role_of, split_of, words
from masklint.errors import MasklintError
from masklint.model.layout import DeadEntries, Layout, SetLayout, Split
from masklint.storage.local import Storage, is_raster_name, split_extension
from masklint.storage.paths import is_within, name_of, parent

_NOT_SEGMENTATION = ("main", "layout", "action")


def apply_split_lists(layout: Layout, storage: Storage, given: dict[str, str]) -> None:
    """Replace the splits that folder names gave with those of the lists, if there are any."""
    index = cache(lambda: _Index(path for group in layout.groups for path in group.paths))
    read = cache(lambda path: index().resolve(read_rows(path, storage), path))
    for found in layout.sets:
        lists = {path: name for name, path in given.items()} or _image_sets(layout, found)
        own = {*found.pairs, *found.images, *found.unlabelled, *found.spare_images} if lists else ()
        members: dict[str, dict[Split, None]] = defaultdict(dict)
        listed: set[str] = set()
        for path, name in lists.items():
            entries = read(path)
            if given and not entries:
                raise MasklintError(f"{path} lists no samples. Give one on each line.")
            for files in entries.values():
                files = [file for file in files if file in own]
                listed.update(files)
                # A bare name that `train/` and `val/` both have means the one in this split.
                files = [f for f in files if Split(name) in found.splits.get(f, ())] or files
                for file in files if name else ():
                    for subject in found.pairs.get(file) or (file,):
                        members[subject][Split(name)] = None
            if dead := tuple(entry for entry, files in entries.items() if not files):
                found.dead_entries.append(DeadEntries(path, dead))
        if members:
            found.splits = {subject: tuple(splits) for subject, splits in members.items()}
        if lists and not given:  # VOC keeps the images of its other tasks in the same folder
            found.unlabelled = {i: at for i, at in found.unlabelled.items() if i in listed}


def _image_sets(layout: Layout, found: SetLayout) -> dict[str, str]:
    """Each list under ImageSets, with its split, or "" for a union such as trainval."""
    folders: dict[str, list[str]] = defaultdict(list)
    for path in layout.listing.others:
        if path.endswith(".txt") and is_within(path, f"{found.root}/ImageSets"):
            folders[parent(path)].append(path)
    usable = [folder for folder in folders if name_of(folder).lower() not in _NOT_SEGMENTATION]
    if not usable:
        return {}
    chosen = max(usable, key=lambda folder: (role_of(words(name_of(folder))) == "mask", folder))
    return {path: split_of((name_of(path)[:-4].lower(),)) or "" for path in folders[chosen]}


class _Index:
    """Finds files by the tail of their path, with or without the extension, or by folder."""

    def __init__(self, paths: Iterable[str]) -> None:
        self._by_name: dict[str, list[str]] = defaultdict(list)
        for path in paths:
            stem, folder = split_extension(name_of(path))[0], name_of(parent(path))
            for key in (stem, f"{folder}/{stem}", f"{folder}/"):
                self._by_name[key].append(path)

    def resolve(self, rows: list[list[str]], path: str) -> dict[str, list[str]]:
        """The files of each entry. Of several columns, the one that names most files counts."""
        columns = [
            {row[at]: self._find(row[at]) for row in rows if at < len(row) and row[at]}
            for at in range(min(16, max(map(len, rows), default=0)))
        ]
        entries = max(columns, key=lambda own: sum(map(bool, own.values())), default={})
        if path.lower().endswith((".csv", ".tsv")) and any(entries.values()):
            for title in list(entries)[:3]:
                if entries[title] or is_raster_name(title):
                    break
                del entries[title]
        return entries

    def _find(self, entry: str) -> list[str]:
        stem = split_extension(entry)[0] if is_raster_name(entry) else entry
        parts = [part for part in stem.split("/") if part not in ("", ".", "..")] or [""]
        files = self._by_name.get("/".join(parts[-2:]), [])
        if len(parts) > 2:
            tail = "/" + "/".join(parts[-3:-1])
            files = [path for path in files if parent(path).endswith(tail)] or files
        files = files or self._by_name.get(f"{parts[-1]}/", [])
        first_word = entry.partition(" ")[0]  # VOC follows a name with a flag
        return files or (self._find(first_word) if first_word != entry else [])
