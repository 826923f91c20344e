"""Finding and parsing the code of the projects that hold a dataset and the working directory."""

import ast
import os
import re
import tempfile
import warnings
from collections import deque
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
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
_HANDLES_PICTURES = re.compile(
    rb"imread|PIL|load_img|read_(image|file)|glob|decode_|flow_from|ToTensor|__getitem__|__call__|\bload\(|255"
)
_LIKELY_LOADER = re.compile(r"data|load|transform|aug|train", re.IGNORECASE)
#: A notebook's magics and shell commands, and Python 2's `print`.
_NOT_PYTHON_3 = re.compile(rb"^([ \t]*)([%!]|print [^(=]).*$", re.MULTILINE)

#: Without a marker, code that lies further above the data is taken for someone else's.
_MAX_LEVELS = 4
#: These cap the work at about a second. A notebook's size is mostly its pictures.
_MAX_FOLDERS = 2000
_MAX_FILES = 2000
_MAX_FILE_BYTES = 200_000_000
_MAX_PARSED_BYTES = 2_000_000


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
        return sorted(os.scandir(folder), key=lambda entry: entry.name)
    except OSError:
        return []


def read_code(
    projects: Iterable[str], data_folders: Collection[str], unread: list[str] | None = None
) -> Iterator[Code]:
    """Yield the code that may load masks, the likeliest first.

    Files that may too, but do not parse or do not fit under the cap, are added to `unread`.
    """
    paths = dict.fromkeys(
        path for top in dict.fromkeys(projects) for path in _code_files(top, data_folders)
    )
    room, unread = _MAX_PARSED_BYTES, [] if unread is None else unread
    for path in sorted(paths, key=lambda path: not _LIKELY_LOADER.search(name_of(path)))[
        :_MAX_FILES
    ]:
        cells = _cells(path)
        whole = b"\n".join(cells.values())
        is_test = _TEST_FILE.fullmatch(name_of(path)) and _TEST_CODE.search(whole)
        if is_test or not (_TELLING.search(whole) and _HANDLES_PICTURES.search(whole)):
            continue
        fits = len(whole) <= room
        room -= len(whole) * fits
        trees = {number: _parse(source) for number, source in cells.items() if fits}
        yield from (Code(path, tree, number) for number, tree in trees.items() if tree)
        unread += [] if any(trees.values()) else [path]


def _code_files(top: str, data_folders: Collection[str]) -> list[str]:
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
                waiting += [path] if path not in data_folders else []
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
