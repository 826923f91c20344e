"""Declared classes: from `--classes 0,1,2`, from config, or from a labelling tool's table."""

import json
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from masklint.config.settings import Classes
from masklint.errors import MasklintError
from masklint.storage.paths import name_of
from masklint.storage.text_files import Opener, read_text, split_rows

#: These stand at the top of a dataset or of a split.
DATASET_TABLE_NAMES = (
    "dataset.json",
    "labelmap.txt",
    "_classes.csv",
    "class_dict.csv",
    "class_names.txt",
)
#: labelme also writes a table for each image.
TABLE_NAMES = (*DATASET_TABLE_NAMES, "label_names.txt")
#: Old values and their new ids.
ValueMap = dict[int | float, int]
MAX_CLASSES = 65_536
_COLOUR = re.compile(r"#([0-9a-f]{6})|(?=\d*[a-f]|0)([0-9a-f]{6})", re.IGNORECASE)
_INTEGER = re.compile(r"-?\d{1,18}(\.0+)?", re.ASCII)
_ID_COLUMNS = ("pixel value", "id", "index", "value", "class id", "label id")
_NAME_COLUMNS = ("name", "class", "class name", "class names", "label")
_COLOUR_COLUMNS = (("r", "g", "b"), ("red", "green", "blue"))


@dataclass(frozen=True)
class ClassTable:
    """Classes in their declared order. Colours are packed as 0xRRGGBB."""

    ids: tuple[int, ...]
    names: tuple[str, ...]
    colours: tuple[int, ...] = ()
    ignore: int | None = None
    #: The file that it came from, if any.
    source: str = ""
    #: The column of a CSV file that holds the ids. In a table without one, they are positions.
    id_column: int | None = None

    @property
    def binding(self) -> bool:
        """Whether a framework reads it, and rejects any value that it does not list."""
        return is_binding(self.source)


def is_binding(path: str) -> bool:
    return name_of(path) == "dataset.json"


def table_conflict(tables: Sequence[ClassTable], show: Callable[[str], str]) -> str:
    """Return how tables disagree on what a value means, if they do. One may list fewer classes."""
    by_value: dict[int, tuple[str, str]] = {}
    by_name: dict[str, tuple[int, str]] = {}
    for table in tables:
        spell = "#{:06x}".format if table.colours else str
        for value, name in zip(table.colours or table.ids, table.names, strict=True):
            other_name, source = by_value.setdefault(value, (name, table.source))
            if other_name.casefold() != name.casefold() and source != table.source:
                places = show(source), show(table.source)
                return (
                    f"{spell(value)} is '{other_name}' in {places[0]} and '{name}' in {places[1]}"
                )
            other, source = by_name.setdefault(name, (value, table.source))
            if other != value and source != table.source and table.names.count(name) == 1:
                places = show(source), show(table.source)
                return (
                    f"'{name}' is {spell(other)} in {places[0]} and {spell(value)} in {places[1]}"
                )
    return ""


def is_table_path(text: str) -> bool:
    return text.lower().endswith((".txt", ".csv", ".json", ".tsv"))


def parse_value(text: str) -> tuple[int, bool]:
    """A value or a hex colour, and whether it was a colour."""
    text = text.strip()
    if colour := _COLOUR.fullmatch(text):
        return int(colour[1] or colour[2], 16), True
    if _INTEGER.fullmatch(text):
        return int(text.partition(".")[0]), False
    raise MasklintError(f"'{text}' is neither a whole number nor a colour such as #ff0000.")


def parse_map(text: str) -> ValueMap:
    mapping: ValueMap = {}
    for item in filter(str.strip, text.split(",")):
        old, colon, new = item.partition(":")
        target, is_colour = parse_value(new) if colon else (0, True)
        source = parse_value(old)[0]
        if (
            is_colour
            or not -(2**31) <= target < 2**31
            or mapping.setdefault(source, target) != target
        ):
            raise MasklintError(
                f"--map cannot use '{item}'. Give each old value one id: 0:0,128:1,#ff0000:2."
            )
    if not mapping:
        raise MasklintError("--map is empty. Write it as 0:0,128:1,255:2.")
    return mapping


def parse_classes(classes: Classes, opener: Opener) -> ClassTable:
    if isinstance(classes, str) and is_table_path(classes):
        return read_table(classes, opener)
    if isinstance(classes, dict):
        entries = list(classes.items())
    else:
        items = re.split(r"[,\n]", classes) if isinstance(classes, str) else map(str, classes)
        entries = [entry for item in items if item.strip() for entry in _expand(item)]
    parsed = [parse_value(value) for value, _ in entries]
    values = tuple(value for value, _ in parsed)
    names = tuple(name.strip() for _, name in entries)
    if not values or len(set(values)) < len(values):
        raise MasklintError("--classes needs each class once, such as 0,1,2 or #000000,#ff0000.")
    if any(is_colour for _, is_colour in parsed):
        return ClassTable(tuple(range(len(values))), names, values)
    return ClassTable(values, names)


def _expand(item: str) -> list[tuple[str, str]]:
    """`3`, `3:name` or the range `0-18`, as (value, name) entries."""
    if span := re.fullmatch(r"\s*(\d{1,5})-(\d{1,5})\s*", item):
        return [(str(value), "") for value in range(int(span[1]), int(span[2]) + 1)]
    value, _, name = item.partition(":")
    return [(value, name)]


def read_table(path: str, opener: Opener) -> ClassTable:
    text = read_text(path, opener)
    try:
        if path.lower().endswith(".json"):
            table = _from_json(json.loads(text), path)
        elif path.lower().endswith(".txt"):
            table = _from_lines(text, path)
        else:
            table = _from_rows(split_rows(text, path), path)
        if not 0 < len(table.ids) <= MAX_CLASSES:
            raise ValueError(f"it lists {len(table.ids)} classes")
    except (ValueError, RecursionError) as error:
        raise MasklintError(
            f"{path} is not a class table: {error}. Correct it, or pass the values to --classes."
        ) from None
    return table


def _from_json(document: Any, path: str) -> ClassTable:
    """nnU-Net v2 maps names to ids; v1 and the Decathlon map ids to names."""
    labels = document.get("labels") if isinstance(document, dict) else None
    if not isinstance(labels, dict):
        raise ValueError('it has no "labels" object')
    names: dict[int, str] = {}
    ignore = None
    for key, value in labels.items():
        if isinstance(value, list):  # a region: a union of ids
            for member in value:
                names.setdefault(_whole(member), key)
        elif _INTEGER.fullmatch(key) and not _INTEGER.fullmatch(str(value)):
            names[_whole(key)] = str(value)
        elif key == "ignore":
            ignore = _whole(value)
        else:
            names[_whole(value)] = key
    ids = tuple(sorted(names))
    return ClassTable(ids, tuple(names[value] for value in ids), ignore=ignore, source=path)


def _from_lines(text: str, path: str) -> ClassTable:
    """labelme lists a name per line; CVAT writes `name:r,g,b:parts:actions`."""
    lines = [line.strip() for line in text.split("\n")]
    lines = [line for line in lines if line and not line.startswith("#") and line != "__ignore__"]
    coloured = [re.match(r"(.*?)\s*:\s*(\d+)\s*,\s*(\d+)\s*,\s*(\d+)", line) for line in lines]
    ids = tuple(range(len(lines)))
    if not any(coloured):
        return ClassTable(ids, tuple(line.rstrip(":") for line in lines), source=path)
    if not all(coloured):
        raise ValueError(f"the line '{lines[coloured.index(None)]}' has no r,g,b colour")
    matches = [match for match in coloured if match]
    colours = tuple(_pack(match.groups()[1:]) for match in matches)
    return ClassTable(ids, tuple(match[1] for match in matches), colours, source=path)


def _from_rows(rows: list[list[str]], path: str) -> ClassTable:
    """Roboflow has `Pixel Value, Class`; CamVid has `name,r,g,b`."""
    for start, row in enumerate(rows[:10]):
        header = [cell.lower().replace("_", " ") for cell in row]
        name = next((header.index(word) for word in _NAME_COLUMNS if word in header), None)
        value = next((header.index(word) for word in _ID_COLUMNS if word in header), None)
        rgb = next((words for words in _COLOUR_COLUMNS if set(words) <= set(header)), ())
        if name is not None and (value is not None or rgb):
            body = [cells + [""] * len(header) for cells in rows[start + 1 :] if cells != row]
            break
    else:
        raise ValueError(f"{name_of(path)} needs a header row: name,r,g,b or Pixel Value,Class")
    ids = range(len(body)) if value is None else [_whole(cells[value]) for cells in body]
    channels = [header.index(word) for word in rgb]
    colours = [_pack([cells[column] for column in channels]) for cells in body] if rgb else []
    names = tuple(cells[name] for cells in body)
    return ClassTable(tuple(ids), names, tuple(colours), source=path, id_column=value)


def _whole(value: object) -> int:
    if not _INTEGER.fullmatch(str(value).strip()):
        raise ValueError(f"'{value}' is not a whole number")
    return int(str(value).partition(".")[0])


def _pack(channels: Any) -> int:
    return int.from_bytes(bytes(_whole(channel) for channel in channels))
