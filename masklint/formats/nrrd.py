"""NRRD volumes, with axes (z, y, x) and the affine in NIfTI's RAS space."""

import io
import math
import re
from typing import Any, BinaryIO

import numpy as np

from masklint.errors import UnreadableError, import_extra
from masklint.formats import DEFLATE_LEVEL, itk_space
from masklint.formats.raster import Array, Header, Opened, Original, Raster

_SPATIAL = ("domain", "space")
_SLICER_LABEL = re.compile(r"Segment\d+_LabelValue")


def _library() -> Any:
    return import_extra("nrrd", "pynrrd", UnreadableError)


def open_raster(file: BinaryIO, name: str) -> Opened:
    fields = _library().read_header(file)
    if "data file" in fields or "datafile" in fields:
        raise UnreadableError("its voxels are in another file. Save it as one .nrrd file")
    sizes = [int(length) for length in fields["sizes"]]
    kinds = fields.get("kinds") or ["domain"] * len(sizes)
    spatial = [axis for axis, kind in enumerate(kinds) if kind in _SPATIAL][:3]
    shape = tuple(sizes[axis] for axis in reversed(spatial))
    channels = math.prod(sizes) // max(1, math.prod(shape))
    if len(shape) == 3 and shape[0] == 1:
        shape = shape[1:]
    header = Header(name, shape, channels, affine=itk_space.of_nrrd(fields, spatial))

    def decode() -> Raster:
        voxels = _library().read_data(fields, io.BytesIO(file.read()))
        voxels = np.moveaxis(voxels, spatial[::-1], range(len(spatial)))
        return Raster(header, voxels.reshape(shape + ((channels,) if channels > 1 else ())))

    return header, decode


def encode(pixels: Array, name: str, original: Original) -> bytes:
    fields = _library().read_header(io.BytesIO(original.data))
    for key in filter(_SLICER_LABEL.fullmatch, fields):
        fields[key] = f"{original.follow(float(fields[key]), 'the value of an empty segment'):.0f}"
    buffer = io.BytesIO()
    voxels = pixels.reshape(fields["sizes"][::-1])
    _library().write(buffer, voxels, fields, compression_level=DEFLATE_LEVEL, index_order="C")
    return buffer.getvalue()
