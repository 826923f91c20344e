"""NumPy's .npy, and arrays in memory."""

import io
import math
from typing import Any, BinaryIO

import numpy as np
from numpy.lib import format as npy

from masklint.errors import UnreadableError
from masklint.formats.raster import Array, Header, Opened, Original, Raster

#: A last axis no longer than RGBA's holds channels. A longer one holds a volume's columns.
MAX_CHANNELS = 4


def open_raster(file: BinaryIO, name: str) -> Opened:
    version_1 = npy.read_magic(file) == (1, 0)
    read_header = npy.read_array_header_1_0 if version_1 else npy.read_array_header_2_0
    shape, _, dtype = read_header(file)
    header = _describe(shape, dtype)

    def decode() -> Raster:
        file.seek(0)
        return from_array(npy.read_array(file, allow_pickle=False))

    return header, decode


def from_array(array: Array) -> Raster:
    """Return a (rows, columns[, channels]) or (frames, rows, columns) array as a raster."""
    return _raster(array, _describe(array.shape, array.dtype))


def from_known_axes(array: Array, name: str) -> Raster:
    """Return a ([frames,] rows, columns, channels) array as a raster of the format `name`."""
    return _raster(array, _header(name, array.shape[:-1], array.shape[-1], array.dtype))


def _raster(array: Array, header: Header) -> Raster:
    channels = (header.channels,) if header.channels > 1 else ()
    return Raster(header, array.reshape(header.shape + channels))


def _describe(shape: tuple[int, ...], dtype: np.dtype[Any]) -> Header:
    if len(shape) > 2 and shape[-1] <= MAX_CHANNELS:
        return _header("NPY", shape[:-1], shape[-1], dtype)
    return _header("NPY", shape, 1, dtype)


def _header(name: str, shape: tuple[int, ...], channels: int, dtype: np.dtype[Any]) -> Header:
    if dtype.hasobject:
        raise UnreadableError(
            "it holds pickled objects, which masklint never loads. Save a plain numeric array"
        )
    if dtype.kind not in "biuf" or len(shape) < 2:
        raise UnreadableError(f"it holds {dtype} of shape {shape}. Save a 2-D or 3-D numeric array")
    frames = math.prod(shape[:-2])
    bits = 1 if dtype.kind == "b" else dtype.itemsize * 8
    return Header(name, shape[-2:] if frames == 1 else (frames, *shape[-2:]), channels, bits)


def encode(pixels: Array, name: str, original: Original) -> bytes:
    before = np.load(io.BytesIO(original.data), allow_pickle=False)
    buffer = io.BytesIO()
    np.save(buffer, pixels.reshape(before.shape) if pixels.size == before.size else pixels)
    return buffer.getvalue()
