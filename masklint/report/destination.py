"""Where a report may be written: never over a mask, an image or a file of another kind."""

import os

from masklint.errors import MasklintError
from masklint.formats.registry import format_of
from masklint.storage.local import is_raster_name

_EXTENSIONS = {"html": (".html", ".htm"), "markdown": (".md", ".markdown")}
_STARTS = {"html": b"<!doctype html", "markdown": b"## masklint"}
_START_BYTES = 64


def refuse_destination(path: str, form: str) -> None:
    """Raises MasklintError unless `path` is new, or a file of the report's own format."""
    if os.path.isdir(path) or not os.path.isdir(os.path.dirname(path) or "."):
        raise MasklintError(f"Cannot write {path}. Give -o a file name in a folder that exists.")
    start = b""
    if os.path.isfile(path):
        with open(path, "rb") as file:
            start = file.read(_START_BYTES)
    target = os.path.realpath(path).lower()
    alike = target.endswith(_EXTENSIONS[form]) or start.lower().startswith(_STARTS[form])
    if is_raster_name(target) or format_of(start) or (start and not alike):
        raise MasklintError(
            f"{path} is no {form} file, so the report was not written there. "
            f"Give -o a name that ends in {_EXTENSIONS[form][0]}."
        )
