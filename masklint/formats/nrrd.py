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
_SLICER_LABEL = re.compile(r"(Segment\d+)_LabelValue")
_PER_AXIS = (
    "kinds",
    "space directions",
    "spacings",
    "labels",
    "units",
    "centerings",
    "thicknesses",
)


def _library() -> Any:
    return import_extra("nrrd", "pynrrd", UnreadableError)


def open_raster(file: BinaryIO, name: str) -> Opened:
    fields = _library().read_header(file)
    if "data file" in fields or "datafile" in fields:
        raise UnreadableError("its voxels are in another file. Save it as one .nrrd file")
    sizes = [int(length) for length in fields["sizes"]]
    spatial = _spatial_axes(fields)
    shape = tuple(sizes[axis] for axis in reversed(spatial))
    channels = math.prod(sizes) // max(1, math.prod(shape))
    if len(shape) == 3 and shape[0] == 1:
        shape = shape[1:]
    header = Header(
        name,
        shape,
        channels,
        affine=itk_space.of_nrrd(fields, spatial),
        segments=tuple(_segments(fields).values()),
    )

    def decode() -> Raster:
        voxels = _library().read_data(fields, io.BytesIO(file.read()))
        voxels = np.moveaxis(voxels, spatial[::-1], range(len(spatial)))
        return Raster(header, voxels.reshape(shape + ((channels,) if channels > 1 else ())))

    return header, decode


def _spatial_axes(fields: dict[str, Any]) -> list[int]:
    kinds = fields.get("kinds") or ["domain"] * len(fields["sizes"])
    return [axis for axis, kind in enumerate(kinds) if kind in _SPATIAL][:3]


def _segments(fields: dict[str, Any]) -> dict[str, tuple[str, int, int]]:
    """Return the name, layer and value of each Slicer segment, by the prefix of its fields."""
    prefixes = [match[1] for match in map(_SLICER_LABEL.fullmatch, fields) if match]
    return {
        prefix: (
            str(fields.get(f"{prefix}_Name", prefix)),
            int(fields.get(f"{prefix}_Layer", 0)),
            int(fields[f"{prefix}_LabelValue"]),
        )
        for prefix in prefixes
    }


def encode(pixels: Array, name: str, original: Original) -> bytes:
    fields = _library().read_header(io.BytesIO(original.data))
    for prefix, (_, layer, value) in _segments(fields).items():
        if original.merged:
            fields[f"{prefix}_Layer"], new = "0", float(original.merged[layer, value])
        else:
            new = original.follow(value, "the value of an empty segment")
        fields[f"{prefix}_LabelValue"] = f"{new:.0f}"
    if pixels.size < math.prod(fields["sizes"]):
        spatial = _spatial_axes(fields)
        for key in fields.keys() & {"sizes", *_PER_AXIS}:
            fields[key] = [fields[key][axis] for axis in spatial]
    buffer = io.BytesIO()
    voxels = pixels.reshape(fields["sizes"][::-1])
    _library().write(buffer, voxels, fields, compression_level=DEFLATE_LEVEL, index_order="C")
    return buffer.getvalue()
