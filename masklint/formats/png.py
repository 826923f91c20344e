"""PNG's fast path, through libpng. Pillow cuts 16-bit colour to 8 bits, and is slower."""

import imagecodecs
import numpy as np

from masklint.formats import DEFLATE_LEVEL
from masklint.formats.png_chunks import Chunks
from masklint.formats.raster import Array, Header

#: By colour type.
_CHANNELS = {0: 1, 2: 3, 3: 1, 4: 2, 6: 4}
#: Byte offsets in the file.
_DEPTH, _COLOUR_TYPE, _INTERLACED = 24, 25, 28
_MAX_INFLATED_BYTES = 1 << 25  # above this, two more copies cost more than they save
_BEST_DEFLATE_RATIO = 1032  # the format's limit: a header that claims more is damaged
_END = b"\0\0\0\0IEND\xaeB`\x82"


def depth_and_channels(start: bytes) -> tuple[int, int]:
    return start[_DEPTH], _CHANNELS[start[_COLOUR_TYPE]]


def decode(data: bytes, chunks: Chunks, header: Header) -> Array:
    """Return the pixels of an 8- or 16-bit PNG that has no palette."""
    rows, columns = header.shape
    size = rows * (1 + columns * header.channels * header.bits // 8)
    if size > _BEST_DEFLATE_RATIO * len(data):
        raise ValueError("too little data for the size in its header")
    if size <= _MAX_INFLATED_BYTES and not data[_INTERLACED]:
        data = _uncompressed(chunks, size) or data
    pixels = imagecodecs.png_decode(data)
    if pixels.ndim == 3:  # a tRNS chunk arrives as one more channel
        return pixels[..., 0] if header.channels == 1 else pixels[..., : header.channels]
    return pixels


def _uncompressed(chunks: Chunks, size: int) -> bytes | None:
    """Return the same PNG without compression.

    libpng's zlib copies a mask's long runs a byte at a time, which takes most of the decode.
    libdeflate inflates them five times faster.
    """
    try:
        stored = imagecodecs.deflate_encode(
            imagecodecs.deflate_decode(chunks.compressed, out=size), 0
        )
    except imagecodecs.DeflateError:  # libpng says better what is wrong, or forgives it
        return None
    check = imagecodecs.deflate_crc32(stored, imagecodecs.deflate_crc32(b"IDAT")).to_bytes(4)
    return b"".join((chunks.head, len(stored).to_bytes(4), b"IDAT", stored, check, _END))


def encode(pixels: Array) -> bytes:
    # Masks are long runs of one value. Row filters only cost time, and every loader reads
    # this level three times faster than run-length mode's smaller files.
    unfiltered = imagecodecs.PNG.FILTER.NONE
    pixels = np.ascontiguousarray(pixels)
    return bytes(imagecodecs.png_encode(pixels, DEFLATE_LEVEL, filter=unfiltered))
