"""The only writer. What is not a PNG is read back before it is trusted."""

import io

import numpy as np

from masklint.errors import RefusedError, UnreadableError
from masklint.formats.raster import Array, Original
from masklint.formats.reading import read_raster
from masklint.formats.registry import format_module


def encode(pixels: Array, name: str, original: Original, kept_name: bool = False) -> bytes:
    """Return `pixels` as a file in the format `name`, with `original`'s geometry and metadata.

    `kept_name` marks a PNG that will be stored under another format's extension.
    """
    if name == "PNG":  # holds 8- and 16-bit values exactly, so it needs no second look
        return format_module(name).encode(pixels, name, original, kept_name)
    try:
        data = format_module(name).encode(pixels, name, original)
        stored = read_raster(io.BytesIO(data), pixels.size).pixels
    except (OSError, ValueError, TypeError, UnreadableError) as error:
        raise RefusedError(f"it cannot be written as {name} ({error}). Convert it to PNG") from None
    if not np.array_equal(stored, pixels):
        raise RefusedError(f"{name} cannot hold its values exactly. Convert it to PNG")
    return data
