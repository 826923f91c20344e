"""The only reader. Formats are told by content, and values come through untouched."""

import logging
import math
from typing import BinaryIO

from msgspec.structs import replace

from masklint.errors import UnreadableError
from masklint.formats import DEFAULT_MAX_PIXELS
from masklint.formats.raster import Header, Raster
from masklint.formats.registry import format_module, format_of

#: Enough to tell every format, and the text files that turn up in place of one.
_SIGNATURE_BYTES = 32
#: A decoder's complaint is cut to about a line.
_MAX_CAUSE_LENGTH = 120

# Decoders log what they find odd. With no handler, that would land on the user's terminal.
for _library in ("imagecodecs", "tifffile"):
    logging.getLogger(_library).addHandler(logging.NullHandler())


def read_header(file: BinaryIO) -> Header:
    """Return a file's header without decoding it. Raises UnreadableError."""
    name = _identify(file)
    try:
        return format_module(name).open_raster(file, name)[0]
    except Exception as error:
        raise _explain(name, error) from None


def read_raster(file: BinaryIO, max_pixels: int = DEFAULT_MAX_PIXELS, at_least: int = 0) -> Raster:
    """Return a file's header and pixels. Raises UnreadableError.

    With `at_least`, a JPEG may come back reduced, to no less than that many pixels a side.
    """
    name = _identify(file)
    try:
        header, decode = format_module(name).open_raster(file, name)
        pixels = math.prod(header.shape)
        if pixels > max_pixels:
            raise UnreadableError(
                f"its header claims {pixels:,} pixels, past the limit of {max_pixels:,}. "
                "If that is its true size, raise --max-pixels"
            )
        if pixels <= 0:
            raise UnreadableError("it has no pixels. Export it again")
        raster = decode(at_least) if name == "JPEG" else decode()
        if raster.pixels.dtype.kind == "c":
            raise UnreadableError("it holds complex numbers, as radar does. Export its magnitude")
        if raster.palette is not None and (raster.palette == raster.palette[:, :1]).all():
            return raster._replace(header=replace(raster.header, grey_palette=True))
        return raster
    except Exception as error:  # decoders raise nearly every type there is on damaged input
        raise _explain(name, error) from None


def _identify(file: BinaryIO) -> str:
    start = file.read(_SIGNATURE_BYTES)
    file.seek(0)
    if name := format_of(start):
        return name
    if not start:
        raise UnreadableError("the file is empty (0 bytes). Copy or export it again")
    if start.startswith(b"version https://git-lfs"):
        raise UnreadableError("it is a Git LFS pointer, not the file itself. Run `git lfs pull`")
    if start.lstrip().lower().startswith((b"<!doctype", b"<html", b"<?xml")):
        raise UnreadableError("it is a web page or XML, not an image. Download it again")
    raise UnreadableError("it is not an image in a format that masklint reads. Export it as PNG")


def _explain(name: str, error: Exception) -> UnreadableError:
    if isinstance(error, UnreadableError):
        return error
    if isinstance(error, MemoryError):
        return UnreadableError("it does not fit in memory. Try --jobs 1, or cut it into tiles")
    cause = str(error).partition("\n")[0][:_MAX_CAUSE_LENGTH] or type(error).__name__
    return UnreadableError(f"the {name} is truncated or damaged ({cause}). Copy or export it again")
