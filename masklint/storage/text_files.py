"""The one way in which config files, class tables and lists become text and rows."""

import csv
import io
from collections.abc import Callable
from typing import BinaryIO

from masklint.errors import MasklintError

MAX_TEXT_BYTES = 256 * 1024 * 1024
Opener = Callable[[str], BinaryIO]


def read_text(path: str, opener: Opener = lambda path: open(path, "rb")) -> str:  # noqa: SIM115
    try:
        with opener(path) as file:
            if file.seek(0, io.SEEK_END) > MAX_TEXT_BYTES:
                raise MasklintError(f"{path} is larger than 256 MB. Is it the right file?")
            file.seek(0)
            text = file.read().decode("utf-8-sig")
    except OSError as error:
        raise MasklintError(f"Cannot read {path}: {error.strerror or error}.") from None
    except UnicodeDecodeError:
        raise MasklintError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    return text.replace("\r\n", "\n").replace("\r", "\n")


def split_rows(text: str, path: str) -> list[list[str]]:
    """The non-empty rows of a table, without comments, and with padding stripped."""
    sample = text[:4096]
    delimiter = max(",;\t|", key=sample.count)
    try:
        rows = list(csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True))
    except csv.Error as error:
        raise MasklintError(f"{path} is not a readable table: {error}.") from None
    stripped = ([cell.strip() for cell in row] for row in rows)
    return [row for row in stripped if any(row) and not row[0].startswith("# ")]
