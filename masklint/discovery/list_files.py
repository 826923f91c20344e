"""List files, and the pairs that `--pairs` defines with one."""

import re
from collections.abc import Sequence

from masklint.discovery.vocabulary import role_of, words
from masklint.errors import MasklintError
from masklint.formats.registry import RASTER_EXTENSIONS
from masklint.storage.local import Storage, is_raster_name
from masklint.storage.paths import absolute, ancestors, parent
from masklint.storage.text_files import read_text, split_rows

_EXTENSION = "|".join(re.escape(extension) for extension in RASTER_EXTENSIONS)
_ENTRY_GAP = re.compile(rf"({_EXTENSION})[\"']? +[\"']?", re.IGNORECASE)


def read_rows(path: str, storage: Storage) -> list[list[str]]:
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
    rows = read_rows(path, storage)
    body = [row for row in rows if any(map(is_raster_name, row))]
    width = max(map(len, body), default=0)
    body = [row + [""] * (width - len(row)) for row in body]
    columns = [index for index in range(width) if any(is_raster_name(row[index]) for row in body)]
    if len(columns) < 2:
        raise MasklintError(
            f"{path} lists no pairs. Give an image and a mask on each line, with their extensions."
        )
    titles = (row for row in rows if len(row) >= width and not any(map(is_raster_name, row)))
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
