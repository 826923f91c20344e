"""Rewriting a class table so that each name stays with its pixels when a set is renumbered."""

import io
import json
import re
from typing import Any

from masklint.config.classes import ClassTable, ValueMap, read_table
from masklint.errors import MasklintError, RefusedError
from masklint.model.scheme import Scheme

_BYTE_ORDER_MARK = "\ufeff"


def renumbered_table(data: bytes, scheme: Scheme, mapping: ValueMap) -> bytes:
    """Return the bytes of the scheme's table for the new ids. Raises RefusedError if none fit."""
    table = _parse(data, scheme.table)
    new_ids = _new_ids(table, scheme, mapping)
    new_ignore = None if table.ignore is None else mapping.get(table.ignore, table.ignore)
    if (tuple(new_ids), new_ignore) == (table.ids, table.ignore):
        return data
    text = data.decode()
    start, text = (
        _BYTE_ORDER_MARK * text.startswith(_BYTE_ORDER_MARK),
        text.lstrip(_BYTE_ORDER_MARK),
    )
    if scheme.table.lower().endswith(".json"):
        ids = dict(zip((*table.ids, table.ignore), (*new_ids, new_ignore), strict=True))
        text = _renumbered_json(text, ids)
    else:
        text = _renumbered_lines(text, table, new_ids)
    data = (start + text).encode()
    # Merged classes, gaps in a table that counts its lines, or odd quoting all fail here.
    after = _parse(data, scheme.table)
    if len(set(new_ids)) < len(new_ids) or sorted(
        zip(after.ids, after.names, strict=True)
    ) != sorted(zip(new_ids, table.names, strict=True)):
        raise RefusedError("it cannot list the new ids")
    return data


def _parse(data: bytes, path: str) -> ClassTable:
    try:
        return read_table(path, lambda _: io.BytesIO(data))
    except MasklintError:
        raise RefusedError("it cannot list the new ids") from None


def _new_ids(table: ClassTable, scheme: Scheme, mapping: ValueMap) -> list[int]:
    """Return the new id of each listed class. Those that no mask holds take the free ids."""
    listed = table.colours if scheme.colour and table.colours else table.ids
    rows = [row for row, value in enumerate(listed) if value != scheme.ignore]
    known = {rows[at]: mapping[value] for value, at in scheme.table_ids.items() if value in mapping}
    if not scheme.colour:
        known |= {row: mapping[value] for row, value in enumerate(listed) if value in mapping}
        if scheme.table_misfit and all(table.ids[row] == new for row, new in known.items()):
            return list(table.ids)
    free = (id_ for id_ in range(2 * len(listed)) if id_ not in known.values())
    return [known[row] if row in known else next(free) for row in range(len(listed))]


def _renumbered_json(text: str, ids: dict[int | None, int | None]) -> str:
    def new(value: Any) -> Any:
        if isinstance(value, list):
            return list(dict.fromkeys(map(new, value)))
        return type(value)(ids.get(int(value), value))

    document = json.loads(text)
    by_id = all(re.fullmatch(r"-?\d+", key) for key in document["labels"])
    pairs = document["labels"].items()
    document["labels"] = {new(k): v for k, v in pairs} if by_id else {k: new(v) for k, v in pairs}
    if isinstance(document.get("regions_class_order"), list):
        document["regions_class_order"] = list(map(new, document["regions_class_order"]))
    indent = re.search(r"\n([ \t]+)", text)
    return json.dumps(document, indent=indent and indent[1], ensure_ascii=False) + "\n"


def _renumbered_lines(text: str, table: ClassTable, new_ids: list[int]) -> str:
    """Each class has a line. Its id is in a column, or else is its position."""
    parts = re.split(r"(\r\n|\r|\n)", text)
    places = [
        at
        for at, line in enumerate(parts)
        if re.search(r"\w", line) and not re.match(r"\s*(#|__ignore__\s*$)", line)
    ][-len(new_ids) :]
    lines = [parts[at] for at in places]
    if table.id_column is not None:
        delimiter = max(",;\t|", key=text.count)
        for row, (line, new) in enumerate(zip(lines, new_ids, strict=False)):
            cells = line.split(delimiter)
            cells[table.id_column] = re.sub(r"-?\d+", str(new), cells[table.id_column], count=1)
            lines[row] = delimiter.join(cells)
    for at, (_, line) in zip(places, sorted(zip(new_ids, lines, strict=False)), strict=False):
        parts[at] = line
    return "".join(parts)
