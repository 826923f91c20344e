"""A file's header and its pixels, as stored."""

from collections.abc import Callable
from typing import Any, NamedTuple

from msgspec import Struct
from numpy.typing import NDArray

Array = NDArray[Any]
#: A pixel value. Colours are packed as 0xRRGGBB.
Value = int | float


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
    affine: tuple[tuple[float, ...], ...] | None = None
    #: The EPSG code of a GeoTIFF.
    crs: int | None = None
    nodata: float | None = None
    #: `fix --keep-names` wrote it, so the extension is wrong on purpose.
    kept_name: bool = False
    #: Why rewriting this file would lose something.
    fragile: str = ""

    @property
    def frames(self) -> int:
        return self.shape[0] if len(self.shape) > 2 else 1


class Raster(NamedTuple):
    """`pixels` has the header's shape, plus a last axis if there are several channels."""

    header: Header
    pixels: Array
    #: (entries, 3) uint8.
    palette: Array | None = None


#: A header now, and the pixels and palette if they are asked for.
Opened = tuple[Header, Callable[..., tuple[Array, Array | None]]]
