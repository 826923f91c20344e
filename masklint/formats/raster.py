"""A file's header and its pixels, as stored."""

import math
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from msgspec import Struct
from numpy.typing import NDArray

from masklint.errors import RefusedError
from masklint.formats.registry import FORMATS, IN_MEMORY, Format

Array = NDArray[Any]
#: A pixel value. Colours are packed as 0xRRGGBB.
Value = int | float
Affine = tuple[tuple[float, ...], ...]
#: The parts of a coordinate system's definition by name, such as ("false easting", 500000).
CrsTerms = tuple[tuple[str, float | str], ...]
#: The relative error of a value that metadata spells in decimals and pixels hold as float32.
METADATA_PRECISION = 1e-6


class Header(Struct, array_like=True, frozen=True, gc=False):
    """What is known of a file without decoding it."""

    format: str
    #: (rows, columns), or (frames, rows, columns) for a stack or volume. Never the channels.
    shape: tuple[int, ...]
    channels: int = 1
    #: Bits per sample.
    bits: int = 8
    palette: bool = False
    lossy: bool = False
    #: The EXIF orientation. 1 is upright.
    orientation: int = 1
    #: The rows of the matrix from pixel (x, y[, z], 1) to world coordinates, if there is one.
    #: It is GDAL's for a GeoTIFF, and ITK's for a volume.
    affine: Affine | None = None
    #: The EPSG code of a GeoTIFF.
    crs: int | None = None
    nodata: float | None = None
    #: `fix --keep-names` wrote it, so the extension is wrong on purpose.
    kept_name: bool = False
    #: Why rewriting this file would lose something.
    fragile: str = ""
    crs_terms: CrsTerms = ()
    #: nibabel's affine for a NIfTI. It chooses between qform and sform by another rule than ITK.
    nibabel_affine: Affine | None = None
    #: The stored value that Pillow stretches to white, as 3 in a 2-bit grey. 0 if none is.
    stretched_top: int = 0
    #: A min-is-white TIFF of up to 8 bits, which Pillow and OpenCV invert and tifffile does not.
    white_is_zero: bool = False
    #: A TIFF's compression, if not every reader has it.
    rare_codec: str = ""
    #: Every entry of the palette is a grey. Known only after decoding.
    grey_palette: bool = False
    #: What makes OpenCV reject a PNG that Pillow reads. Known only after decoding.
    damage: str = ""
    #: The name, layer and value of each segment of a Slicer segmentation.
    segments: tuple[tuple[str, int, int], ...] = ()

    @property
    def traits(self) -> Format:
        return FORMATS.get(self.format) or IN_MEMORY[self.format]

    @property
    def fits_png(self) -> bool:
        """Whether a PNG can hold all that the file does."""
        placed = self.affine is not None or self.nodata is not None
        return self.traits.is_picture and self.frames == 1 and not placed

    @property
    def frames(self) -> int:
        return self.shape[0] if len(self.shape) > 2 else 1


class JpegSettings(NamedTuple):
    """How a JPEG was compressed, in the terms of Pillow's `save`."""

    #: The quantisation tables. None stands for the standard ones, scaled to `quality`.
    tables: list[list[int]] | None
    subsampling: int
    quality: int = -1


class Raster(NamedTuple):
    """`pixels` has the header's shape, plus a last axis if there are several channels."""

    header: Header
    pixels: Array
    #: (entries, 3) uint8.
    palette: Array | None = None
    jpeg: JpegSettings | None = None


class Original(NamedTuple):
    """What a rewritten file takes over from the old one."""

    data: bytes
    palette: Array | None = None
    #: What became of its values. Metadata that names a value has to follow.
    moves: Mapping[Value, int] = {}
    #: The id that each (layer, value) became, if its layers were merged.
    merged: Mapping[tuple[int, int], int] = {}

    def follow(self, value: float, what: str) -> float:
        """Return the new value of one that the metadata names as `what`."""
        for old, new in self.moves.items():
            if math.isclose(old, value, rel_tol=METADATA_PRECISION):
                return new
        if value in self.moves.values():
            raise RefusedError(
                f"{value:g} is {what}, and would become a label. Choose other values"
            )
        return value


#: A header now, and the whole raster if it is asked for.
Opened = tuple[Header, Callable[..., Raster]]
