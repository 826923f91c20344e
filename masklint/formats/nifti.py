"""NIfTI volumes. Axes are reversed to (z, y, x), like those of every other stack."""

import gzip
import io
import math
from typing import Any, BinaryIO

import numpy as np

from masklint.errors import UnreadableError, import_extra
from masklint.formats import DEFLATE_LEVEL, itk_space
from masklint.formats.raster import Array, Header, Opened, Original, Raster

_GZIP = b"\x1f\x8b"
#: A NIfTI-2 file starts with its header's length, 540, in either byte order.
_NIFTI_2 = (b"\x1c\2\0\0", b"\0\0\2\x1c")
_NEGATIVE_SPACING = "its spacing is negative, so a rewrite would mirror it in ITK. Export it again"


def _load(file: BinaryIO) -> tuple[Any, Array]:
    """Return the image, and its spacing as stored: nibabel drops the signs on loading."""
    nibabel = import_extra("nibabel", "nibabel", UnreadableError)
    zipped = file.read(2) == _GZIP
    file.seek(0)
    stream = gzip.GzipFile(fileobj=file, mode="rb") if zipped else file
    is_nifti_2 = stream.read(4) in _NIFTI_2
    stream.seek(0)
    kind = nibabel.Nifti2Image if is_nifti_2 else nibabel.Nifti1Image
    stored = kind.header_class(stream.read(kind.header_class.sizeof_hdr), check=False)
    stream.seek(0)
    image = kind.from_file_map(kind.make_file_map({"image": stream}), mmap=False)
    return image, stored["pixdim"][1:4].astype(float)


def open_raster(file: BinaryIO, name: str) -> Opened:
    image, spacing = _load(file)
    shape = tuple(int(length) for length in image.shape[:3][::-1])
    channels = math.prod(image.shape[3:])
    if len(shape) == 3 and shape[0] == 1:
        shape = shape[1:]
    header = Header(
        name,
        shape,
        channels,
        image.get_data_dtype().itemsize * 8,
        affine=itk_space.of_nifti(image.header, spacing),
        nibabel_affine=itk_space.as_affine(image.affine[:3]),
        fragile=_NEGATIVE_SPACING if (spacing < 0).any() else "",
    )

    def decode() -> Raster:
        pixels = np.asanyarray(image.dataobj).T.reshape(channels, *shape)
        return Raster(header, np.moveaxis(pixels, 0, -1) if channels > 1 else pixels[0])

    return header, decode


def encode(pixels: Array, name: str, original: Original) -> bytes:
    before, _ = _load(io.BytesIO(original.data))
    shape = before.shape if pixels.size == math.prod(before.shape) else before.shape[:3]
    # With no affine given, the header's qform, sform and their codes stay as they are.
    image = type(before)(pixels.reshape(shape[::-1]).T, None, before.header)
    image.set_data_dtype(pixels.dtype)
    image.header["cal_min"] = image.header["cal_max"] = 0
    data = image.to_bytes()
    return gzip.compress(data, DEFLATE_LEVEL, mtime=0) if original.data.startswith(_GZIP) else data
