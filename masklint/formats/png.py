"""PNG's fast path, through libpng. Pillow cuts 16-bit colour to 8 bits, and is slower."""

import imagecodecs
import numpy as np

from masklint.formats.raster import Array, Header

_CHANNELS = {0: 1, 2: 3, 3: 1, 4: 2, 6: 4}
_DEPTH, _COLOUR_TYPE, _INTERLACED = 24, 25, 28
_MAX_INFLATED_BYTES = 1 << 25  # above this, two more copies cost more than they save
_BEST_DEFLATE_RATIO = 1032
_END = b"\0\0\0\0IEND\xaeB`\x82"


def depth_and_channels(start: bytes) -> tuple[int, int]:
    return start[_DEPTH], _CHANNELS[start[_COLOUR_TYPE]]


def decode(data: bytes, header: Header) -> Array:
    """For 8 and 16 bits, without a palette."""
    rows, columns = header.shape
    size = rows * (1 + columns * header.channels * header.bits // 8)
    if size > _BEST_DEFLATE_RATIO * len(data):
        raise ValueError("too little data for the size in its header")
    if size <= _MAX_INFLATED_BYTES and not data[_INTERLACED]:
        data = _uncompressed(data, size)
    pixels = imagecodecs.png_decode(data)
    if pixels.ndim == 3:  # a tRNS chunk arrives as one more channel
        return pixels[..., 0] if header.channels == 1 else pixels[..., : header.channels]
    return pixels


def _uncompressed(data: bytes, size: int) -> bytes:
    """The same PNG, stored. libpng's zlib copies a mask's long runs a byte at a time, which
    takes most of the decode. libdeflate inflates them five times faster.
    """
    at, starts, parts = 8, [], []
    while at < len(data):
        length = int.from_bytes(data[at : at + 4])
        if data[at + 4 : at + 8] == b"IDAT":
            starts.append(at)
            parts.append(data[at + 8 : at + 8 + length])
        at += length + 12
    try:
        stored = imagecodecs.deflate_encode(
            imagecodecs.deflate_decode(b"".join(parts), out=size), 0
        )
    except imagecodecs.DeflateError:  # libpng says better what is wrong, or forgives it
        return data
    check = imagecodecs.deflate_crc32(stored, imagecodecs.deflate_crc32(b"IDAT")).to_bytes(4)
    return b"".join((data[: starts[0]], len(stored).to_bytes(4), b"IDAT", stored, check, _END))


def encode(pixels: Array) -> bytes:
    # Masks are long runs of one value. Row filters only cost time, and every loader reads
    # this level three times faster than run-length mode's smaller files.
    unfiltered = imagecodecs.PNG.FILTER.NONE
    return bytes(imagecodecs.png_encode(np.ascontiguousarray(pixels), 3, filter=unfiltered))
