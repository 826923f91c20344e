"""List files that define pairs and splits."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence

from masklint.config.paths import absolute, ancestors, is_within, name_of, parent
from masklint.config.text_files import read_text, split_rows
from masklint.dataset.layout import DeadEntries, Layout, SetLayout, Split
from masklint.dataset.storage import PICTURE_EXTENSIONS, Storage, is_picture, split_extension
from masklint.dataset.words import is_split_name, role_of, split_of, words
from masklint.errors import MasklintError

_EXTENSION = "|".join(re.escape(extension) for extension in PICTURE_EXTENSIONS)
_ENTRY_GAP = re.compile(rf"({_EXTENSION})[\"']? +[\"']?", re.IGNORECASE)
_NOT_SEGMENTATION = ("main", "layout", "action")


def _rows(path: str, storage: Storage) -> list[list[str]]:
    """Rows of a CSV file or of `image mask` lines. Names may hold spaces."""
    text = read_text(path, storage.open).replace("\\", "/")
    if path.lower().endswith((".csv", ".tsv")) or re.search(
        rf"({_EXTENSION})\"?[,;\t]", text, re.I
    ):
        return split_rows(text, path)
    lines = (_ENTRY_GAP.sub("\\1\n", line.strip().strip("\"'")) for line in text.split("\n"))
    return [line.split("\n") for line in lines if line and not line.startswith("#")]


def read_pairs(path: str, storage: Storage, roots: Sequence[str]) -> list[tuple[str, str]]:
    """(image, mask) paths, whether or not they exist."""
    rows = _rows(path, storage)
    body = [row for row in rows if any(map(is_picture, row))]
    width = max(map(len, body), default=0)
    body = [row + [""] * (width - len(row)) for row in body]
    columns = [index for index in range(width) if any(is_picture(row[index]) for row in body)]
    if len(columns) < 2:
        raise MasklintError(
            f"{path} lists no pairs. Give an image and a mask on each line, with their extensions."
        )
    titles = (row for row in rows if len(row) >= width and not any(map(is_picture, row)))
    header = max(titles, key=lambda row: sum(map(bool, row)), default=[""] * width)
    roles = {
        index: role_of(words(header[index]))
        or role_of(words("/".join(body[0][index].split("/")[-3:])))
        for index in columns
    }
    named = [index for index in columns if roles[index] == "mask"]
    mask = named[-1] if named else columns[1]
    others = [index for index in columns if index != mask]
    image = next((index for index in others if roles[index] == "image"), others[0])

    def resolver(column: int) -> list[str]:
        entries = [row[column] for row in body]
        bases = [*ancestors(parent(path))[:4], *roots]
        # A list of bare names leaves the folder to the loader.
        bases += [
            f"{base}/{name}"
            for base in bases[:1]
            for name in _folders(base, storage, column == mask)
        ]
        spellings = [(base, strip) for base in bases for strip in ("", "/")]
        base, strip = max(
            spellings,
            key=lambda way: sum(
                storage.exists(absolute(entry.lstrip(way[1]), way[0]))
                for entry in entries[:50]
                if entry
            ),
        )
        return [entry and absolute(entry.lstrip(strip), base) for entry in entries]

    return list(zip(resolver(image), resolver(mask), strict=True))


def _folders(base: str, storage: Storage, masks: bool) -> list[str]:
    wanted = "mask" if masks else "image"
    return [name for name in sorted(storage.children(base)[0]) if role_of(words(name)) == wanted]


def apply_split_lists(layout: Layout, storage: Storage, given: dict[str, str]) -> None:
    """Replace the splits that folder names gave with those of `--split` or VOC's ImageSets."""
    for found in layout.sets:
        lists = {path: name for name, path in given.items()} or _image_sets(layout, found)
        if not lists:
            continue
        index = _Index([*found.pairs, *found.images, *found.unlabelled], layout.listing.paths())
        members: dict[str, list[Split]] = defaultdict(list)
        listed: set[str] = set()
        for path, name in lists.items():
            dead = []
            rows = _rows(path, storage)
            for number, row in enumerate(rows):
                entry = next(filter(is_picture, row), row[0])
                files = index.find(entry) or index.find(entry.split()[0] if entry else "")
                is_header = number == 0 and path.lower().endswith(".csv") and not is_picture(entry)
                if not files and not is_header and not index.is_elsewhere(entry):
                    dead.append(entry)
                listed.update(files)
                for file in files if name else ():
                    for subject in found.pairs.get(file) or (file,):
                        if Split(name) not in members[subject]:
                            members[subject].append(Split(name))
            if dead:
                found.dead_entries.append(DeadEntries(path, tuple(dead)))
        if members:
            found.splits = {subject: tuple(splits) for subject, splits in members.items()}
        if not given:  # VOC keeps the images of its other tasks in the same folder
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
    stems = {path: name_of(path).removesuffix(".txt") for path in folders[chosen]}
    return {
        path: split_of(words(stem)) or "" if is_split_name(stem) and len(words(stem)) == 1 else ""
        for path, stem in stems.items()
    }


class _Index:
    """Finds files by the tail of their path, with or without the extension, or by folder."""

    def __init__(self, paths: Iterable[str], everything: Iterable[str]) -> None:
        self._by_name: dict[str, list[str]] = defaultdict(list)
        for path in dict.fromkeys(paths):
            stem, folder = split_extension(name_of(path))[0], name_of(parent(path))
            for key in (stem, f"{folder}/{stem}", f"{folder}/"):
                self._by_name[key].append(path)
        self._stems = {split_extension(name_of(path))[0] for path in everything}

    def _parts(self, entry: str) -> list[str]:
        bare_entry = split_extension(entry)[0] if is_picture(entry) else entry
        return [part for part in bare_entry.split("/") if part not in ("", ".", "..")] or [""]

    def find(self, entry: str) -> list[str]:
        parts = self._parts(entry)
        files = self._by_name.get("/".join(parts[-2:]), [])
        if len(parts) > 2:
            tail = "/" + "/".join(parts[-3:-1])
            files = [path for path in files if parent(path).endswith(tail)] or files
        return files or self._by_name.get(f"{parts[-1]}/", [])

    def is_elsewhere(self, entry: str) -> bool:
        """Whether the entry names a file of another set."""
        parts = self._parts(entry)
        return len(parts) == 1 and parts[0] in self._stems
