"""Finding and parsing the code of the projects that hold a dataset and the working directory."""

import ast
import os
import re
import tempfile
import warnings
from collections import deque
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import msgspec

from masklint.storage.paths import absolute, ancestors, join, name_of, parent

_CODE = (".py", ".ipynb")
_MARKERS = {
    ".git",
    "pyproject.toml",
    "setup.py",
    "setup.cfg",
    "requirements.txt",
    "environment.yml",
}
_CODE_FOLDERS = {"src", "code", "scripts", "notebooks"}
_DATA_FOLDER = re.compile(r"data(sets?)?|inputs?", re.IGNORECASE)
_PICTURE_FOLDER = re.compile(
    r"(train|val|valid|test)?_?(images|imgs|masks|labels|annotations)", re.I
)
#: Among more entries than this, a numbered folder holds a case.
_MAX_CODE_FOLDERS = 50
_FOREIGN_FOLDER = re.compile(
    r"\..*|_?_pycache__|(unit_?)?tests?|benchmarks?|site-packages|dist-packages|node_modules|build|dist"
    r"|wandb|(ml)?runs|(lightning_)?logs|checkpoints"
    r"|_?vendor(ed)?|(third|3rd)[-_]?party|extern(al)?s?",
    re.IGNORECASE,
)
#: A folder with one of these is an environment, or another project.
_FOREIGN_MARKERS = {".git", "pyvenv.cfg", "conda-meta"}
_TEST_FILE = re.compile(r"conftest\.py|test_.*\.py|.*_test\.py")
_TEST_CODE = re.compile(rb"^[ \t]*(def test|(import|from) (pytest|unittest))", re.MULTILINE)
#: Code with none of these words neither reads nor converts a mask.
_TELLING = re.compile(rb"mask|label|target|annot|seg|truth|gt|totensor|to_tensor", re.IGNORECASE)
_READS_PICTURES = re.compile(
    rb"(imread|imdecode|ReadImage|(Image|rasterio|rio)\.open|(np|nib|nibabel|numpy)\.load|flow_from"
    rb"|load_im|load_mask|read_(image|file)|decode_(png|jpeg|image)|(default|pil)_loader)\w*\s*[(,)]"
)
_CONVERTS = re.compile(rb"255|12[78]|[tT]o_?[tT]ensor|glob|listdir|resize|__getitem__")
_LIKELY_LOADER = re.compile(r"data|load|transform|aug|train", re.IGNORECASE)
#: A notebook's magics and shell commands, and Python 2's `print`.
_NOT_PYTHON_3 = re.compile(rb"^([ \t]*)([%!]|print [^(=]).*$", re.MULTILINE)

#: Without a marker, code that lies further above the data is taken for someone else's.
_MAX_LEVELS = 4
#: These cap the work at about a second. A notebook's size is mostly its pictures.
_MAX_FOLDERS = 2000
_MAX_ENTRIES = 2000
_MAX_FILES = 2000
_MAX_FILE_BYTES = 200_000_000
_MAX_PARSED_BYTES = 2_000_000


class Source(NamedTuple):
    path: str
    #: The text of each cell, by its number.
    cells: dict[int, bytes]
    reads_pictures: bool


class Code(NamedTuple):
    """A Python file, or one cell of a notebook."""

    path: str
    tree: ast.Module
    #: Counted from 1 among all cells. 0 in a Python file.
    cell: int = 0


class _Cell(msgspec.Struct):
    cell_type: str
    source: str | list[str] = ""


class _Notebook(msgspec.Struct):
    cells: list[_Cell]


def projects_of(folder: str) -> list[str]:
    """Return the folder and the top of the project that holds it, but no shared folder."""
    shared = {absolute(Path.home()), absolute(tempfile.gettempdir())}
    chain = ancestors(folder)[:-1]
    chain = chain[: next((at for at, above in enumerate(chain) if above in shared), None)]
    repositories = [above for above in chain if os.path.exists(join(above, ".git"))]
    for at, above in enumerate(chain[: _MAX_LEVELS + 1]):
        is_data = any(_DATA_FOLDER.fullmatch(name_of(own)) for own in (above, parent(above)))
        holds_data = at and _DATA_FOLDER.fullmatch(name_of(chain[at - 1]))
        if not is_data and (holds_data or _holds_code(above)):
            return [*repositories[:1], above, folder]
    return [*repositories[:1], *chain[:1]]


def _holds_code(folder: str) -> bool:
    names = [entry.name for entry in _entries(folder)]
    marked = not (_MARKERS | _CODE_FOLDERS).isdisjoint(names)
    return marked or any(name.endswith(_CODE) for name in names)


def _entries(folder: str) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as entries:
            return sorted(islice(entries, _MAX_ENTRIES), key=lambda entry: entry.name)
    except OSError:
        return []


def code_files(projects: Iterable[str], data_folders: Collection[str]) -> list[str]:
    """Return the projects' own code, the likeliest to load masks first."""
    found = (path for top in dict.fromkeys(projects) for path in _files_below(top, data_folders))
    paths = sorted(dict.fromkeys(found), key=lambda path: not _LIKELY_LOADER.search(name_of(path)))
    return paths[:_MAX_FILES]


def read_sources(paths: Iterable[str]) -> Iterator[Source]:
    """Yield the files that may handle masks, and are no tests."""
    for path in paths:
        cells = _cells(path)
        whole = b"\n".join(cells.values())
        is_test = _TEST_FILE.fullmatch(name_of(path)) and _TEST_CODE.search(whole)
        reads = bool(_READS_PICTURES.search(whole))
        if not is_test and (reads or _CONVERTS.search(whole)) and _TELLING.search(whole):
            yield Source(path, cells, reads)


def parse(sources: Iterable[Source]) -> tuple[list[Code], list[str]]:
    """Return the code, and the files that do not parse or do not fit under the cap."""
    room, codes, unread = _MAX_PARSED_BYTES, [], []
    for path, cells, _ in sources:
        size = sum(map(len, cells.values()))
        trees = {number: _parse(text) for number, text in cells.items() if size <= room}
        room -= size * bool(trees)
        codes += [Code(path, tree, number) for number, tree in trees.items() if tree]
        unread += [] if any(trees.values()) else [path]
    return codes, unread


def _files_below(top: str, data_folders: Collection[str]) -> list[str]:
    """Return the nearest files first, so that a cap leaves out the deepest."""
    waiting, found = deque([top]), []
    for _ in range(_MAX_FOLDERS):
        if not waiting:
            break
        folder = waiting.popleft()
        entries = _entries(folder)
        if folder != top and _is_foreign(folder, {entry.name for entry in entries}, top):
            continue
        for entry in entries:
            path = join(folder, entry.name)
            if entry.name.endswith(_CODE) and entry.is_file():
                found.append(path)
            elif entry.is_dir(follow_symlinks=False) and not _FOREIGN_FOLDER.fullmatch(entry.name):
                is_sample = len(entries) > _MAX_CODE_FOLDERS and re.search(r"\d", entry.name)
                is_data = path in data_folders or _PICTURE_FOLDER.fullmatch(entry.name) or is_sample
                waiting += [] if is_data else [path]
    return found


def _is_foreign(folder: str, names: set[str], top: str) -> bool:
    # What lies in `data/` is a download, unless it is a package of the project's own.
    in_data = parent(folder) != top and _DATA_FOLDER.fullmatch(name_of(parent(folder)))
    downloaded = in_data and "__init__.py" not in names
    return bool(downloaded) or not _FOREIGN_MARKERS.isdisjoint(names)


def _cells(path: str) -> dict[int, bytes]:
    try:
        data = Path(path).read_bytes() if os.path.getsize(path) <= _MAX_FILE_BYTES else b""
        if path.endswith(".py"):
            return {0: data}
        cells = msgspec.json.decode(data.decode("utf-8-sig"), type=_Notebook).cells
    except (OSError, ValueError, RecursionError):
        return {}
    return {
        number: "".join(cell.source).encode(errors="replace")
        for number, cell in enumerate(cells, 1)
        if cell.cell_type == "code"
    }


def _parse(source: bytes) -> ast.Module | None:
    for text in (source, _NOT_PYTHON_3.sub(rb"\1pass", source)):
        # The warnings are of escapes in the user's strings.
        with (
            suppress(SyntaxError, ValueError, RecursionError, MemoryError),
            warnings.catch_warnings(action="ignore"),
        ):
            return ast.parse(text)
    return None
