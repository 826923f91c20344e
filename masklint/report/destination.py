"""Where a report may be written: never over a mask, an image or a document of the user's."""

import os
import re

from masklint.errors import MasklintError
from masklint.storage.local import is_raster_name

#: How masklint's own reports begin.
_OWN_START = re.compile(
    rb"## masklint: |\s*<!doctype html>.*<title>[^<]*mask audit", re.I | re.DOTALL
)
_START_BYTES = 2048


def refuse_destination(path: str) -> None:
    """Raises MasklintError unless `path` is new, or an earlier report."""
    if os.path.isdir(path) or not os.path.isdir(os.path.dirname(path) or "."):
        raise MasklintError(f"Cannot write {path}. Give -o a file name in a folder that exists.")
    start = b""
    if os.path.isfile(path):
        with open(path, "rb") as file:
            start = file.read(_START_BYTES)
    if is_raster_name(os.path.realpath(path)) or (start and not _OWN_START.match(start)):
        raise MasklintError(
            f"{path} is no masklint report, so it was not overwritten. Give -o another name."
        )
