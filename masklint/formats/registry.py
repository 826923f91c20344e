"""The formats that masklint reads and writes. To add one, write its module and list it here.

A module has `open_raster`, which returns a header and a way to decode, and `encode`, which makes
any metadata that names a value follow a renumbering.
"""

import re
from functools import cache
from importlib import import_module
from types import ModuleType
from typing import NamedTuple


class Format(NamedTuple):
    #: The usual one first.
    extensions: tuple[str, ...]
    #: A pattern for a file's first bytes.
    signature: bytes
    module: str = "pillow"
    #: Its second or fourth channel is alpha, and a PNG can stand in for a flat one.
    is_picture: bool = True
    #: It can hold 16-bit colour, which most readers cut to 8 bits.
    has_deep_colour: bool = False
    #: It does not say which axis holds channels.
    has_unnamed_axes: bool = False
    #: It does not say whether its pages are slices or bands.
    has_unnamed_pages: bool = False


FORMATS = {
    "PNG": Format((".png",), rb"\x89PNG", has_deep_colour=True),
    "JPEG": Format((".jpg", ".jpeg", ".jpe", ".jfif"), rb"\xff\xd8\xff"),
    "BMP": Format((".bmp",), rb"BM"),
    "GIF": Format((".gif",), rb"GIF8"),
    "TIFF": Format(
        (".tif", ".tiff"),
        rb"II[*+]\0|MM\0[*+]",
        "tiff",
        has_deep_colour=True,
        has_unnamed_pages=True,
    ),
    "WEBP": Format((".webp",), rb"RIFF....WEBP"),
    "PNM": Format((".pgm", ".pbm", ".ppm", ".pnm"), rb"P[1-6]"),
    "NPY": Format((".npy",), rb"\x93NUMPY", "npy", is_picture=False, has_unnamed_axes=True),
    "NIFTI": Format(
        (".nii.gz", ".nii"),
        # gzip, or the header length of NIfTI-1 and NIfTI-2 in either byte order
        rb"\x1f\x8b|\x5c\x01\0\0|\0\0\x01\x5c|\x1c\x02\0\0|\0\0\x02\x1c",
        "nifti",
        is_picture=False,
    ),
    "NRRD": Format((".nrrd",), rb"NRRD", "nrrd", is_picture=False),
}
#: Arrays in memory, which no file holds: a picture's pixels, and any other numbers.
IN_MEMORY = {"picture": Format((), b""), "tensor": Format((), b"", is_picture=False)}
RASTER_EXTENSIONS = tuple(extension for own in FORMATS.values() for extension in own.extensions)
VOLUME_EXTENSIONS = (*FORMATS["NIFTI"].extensions, *FORMATS["NRRD"].extensions)
_SIGNATURES = re.compile(
    b"|".join(b"(?P<%s>%s)" % (name.encode(), kind.signature) for name, kind in FORMATS.items()),
    re.DOTALL,
)


def format_of(start: bytes) -> str | None:
    """Return the name of the format whose files begin with these bytes."""
    match = _SIGNATURES.match(start)
    return match and match.lastgroup


@cache
def format_module(name: str) -> ModuleType:
    return import_module(f"masklint.formats.{FORMATS[name].module}")
