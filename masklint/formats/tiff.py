"""TIFF: single pages, stacks, tiles, many bands and GeoTIFF."""

import io
import math
import re
from collections.abc import Callable
from typing import Any, BinaryIO

import numpy as np
import tifffile

from masklint.errors import RefusedError
from masklint.formats import geotiff, lossiness
from masklint.formats.raster import Array, Header, Opened, Original, Raster

#: By compression code: the two old kinds of JPEG, and DNG's.
_ALWAYS_LOSSY = (6, 33007, 34892)
_LOSS_TESTS: dict[int, Callable[[bytes], bool]] = {
    7: lossiness.is_lossy_jpeg,
    34887: lossiness.is_lossy_lerc,
    **dict.fromkeys((33003, 33004, 33005, 34712), lossiness.is_lossy_jpeg_2000),
    **dict.fromkeys((50002, 52546), lossiness.is_lossy_jpeg_xl),
    **dict.fromkeys((34927, 50001), lambda data: lossiness.is_lossy_webp(io.BytesIO(data))),
}
#: None, the fax codes, LZW, JPEG, Deflate and PackBits.
_COMMON_CODECS = (1, 2, 3, 4, 5, 6, 7, 8, 32946, 32773)
#: A strip's headers lie within this many bytes. LERC's may be wrapped, and are read whole.
_CODEC_HEADER_BYTES, _LERC = 4096, 34887
_WHITE_IS_ZERO, _PALETTE, _CMYK = 0, 3, 5
_UNCOMPRESSED = 1
_ORIENTATION = 274
_GDAL, _NODATA, _RPC = 42112, 42113, 50844
_PLACEMENT_TAGS = (geotiff.PIXEL_SCALE, geotiff.TIEPOINT, geotiff.TRANSFORM, geotiff.GEO_KEYS)
_GEO_TAGS = (*_PLACEMENT_TAGS, geotiff.GEO_DOUBLES, geotiff.GEO_TEXT, _GDAL, _NODATA, _RPC)
_STATISTICS = re.compile(r'\s*<Item name="STATISTICS_[^>]*>[^<]*</Item>')


def open_raster(file: BinaryIO, name: str) -> Opened:
    tiff = tifffile.TiffFile(file, name="mask.tif", is_ome=False)  # OME would open other files
    series, page = tiff.series[0], tiff.pages.first
    # A stack that was written page by page reads as one series per page.
    parts = [
        part
        for part in tiff.series
        if (part.shape, part.dtype) == (series.shape, series.dtype) and not part.keyframe.is_mask
    ]
    axes, shape = series.axes, series.shape
    if len(parts) > 1:
        axes, shape = f"I{axes}", (len(parts), *shape)
    bands = [index for index, axis in enumerate(axes) if axis in "SC"]
    channels = math.prod(shape[index] for index in bands)
    rows, columns = page.imagelength, page.imagewidth
    frames = math.prod(shape) // max(1, channels * rows * columns)
    keys, bits = geotiff.geo_keys(page.tags), page.bitspersample
    affine = geotiff.affine(page.tags, keys)
    header = Header(
        name,
        (frames, rows, columns) if frames > 1 else (rows, columns),
        channels,
        bits,
        palette=page.photometric == _PALETTE,
        lossy=_is_lossy(page, file),
        orientation=int(page.tags.valueof(_ORIENTATION, 1)),
        affine=affine,
        crs=geotiff.epsg_code(keys),
        nodata=_nodata(page.tags.valueof(_NODATA)),
        fragile=_fragile(tiff, len(parts), placed=affine is not None),
        crs_terms=geotiff.crs_terms(keys),
        stretched_top=2**bits - 1 if bits in (2, 4) and page.photometric != _PALETTE else 0,
        white_is_zero=page.photometric == _WHITE_IS_ZERO and bits <= 8,
        rare_codec=_rare_codec(page.compression),
    )

    def decode() -> Raster:
        pages = [part.asarray(maxworkers=1) for part in parts]
        pixels = (np.stack(pages) if len(pages) > 1 else pages[0]).reshape(shape)
        pixels = np.moveaxis(pixels, bands, range(-len(bands), 0))
        pixels = pixels.reshape(header.shape + ((channels,) if channels > 1 else ()))
        if page.photometric == _CMYK and channels == 4 and pixels.dtype == np.uint8:
            pixels = 255 - np.minimum(pixels[..., :3], 255 - pixels[..., 3:]) - pixels[..., 3:]
        colours = page.colormap if header.palette else None
        palette = None if colours is None else (colours.T >> 8).astype(np.uint8)
        return Raster(header, pixels, palette)

    return header, decode


def _is_lossy(page: tifffile.TiffPage, file: BinaryIO) -> bool:
    test = _LOSS_TESTS.get(page.compression)
    if test is None or not any(page.databytecounts):
        return page.compression in _ALWAYS_LOSSY
    # A blank strip may be left out, or be stored exactly whatever the settings.
    length, offset = max(zip(page.databytecounts, page.dataoffsets, strict=False))
    file.seek(offset)
    return test(file.read(length if page.compression == _LERC else _CODEC_HEADER_BYTES))


def _rare_codec(code: int) -> str:
    return "" if code in _COMMON_CODECS else getattr(code, "name", str(code))


def _fragile(tiff: tifffile.TiffFile, parts: int, placed: bool) -> str:
    """Return why a rewrite would lose something, or "" if it would not."""
    page = tiff.pages.first
    if page.photometric == _WHITE_IS_ZERO:
        return "it stores white as 0, so libraries disagree on its foreground. Export it as PNG"
    if page.photometric == _CMYK:
        return "it is CMYK, which has no exact grey. Export it again as greyscale"
    if len(tiff.series) > parts or tiff.series[0].is_pyramidal:
        return "a rewrite would drop its overviews or other pages. Export the mask alone"
    if page.is_ome:
        return "its OME metadata would not survive a rewrite. Export it as plain TIFF"
    if not placed and any(code in page.tags for code in _PLACEMENT_TAGS):
        return "its geo tags are incomplete, so their meaning is unsure. Export it again"
    return ""


def _nodata(text: str | None) -> float | None:
    try:
        return float(text or "")
    except ValueError:
        return None


def encode(pixels: Array, name: str, original: Original) -> bytes:
    buffer, palette = io.BytesIO(), original.palette
    with tifffile.TiffFile(io.BytesIO(original.data), is_ome=False) as tiff:
        page, series = tiff.pages.first, tiff.series[0]
        colour = pixels.shape[-3:] == (page.imagelength, page.imagewidth, 3)
        tifffile.imwrite(
            buffer,
            pixels.reshape(series.shape) if pixels.size == series.size else pixels,
            photometric="rgb" if colour else "minisblack" if palette is None else "palette",
            colormap=None if palette is None else _colormap(palette, pixels.itemsize),
            compression=None if page.compression == _UNCOMPRESSED else "zlib",
            tile=(page.tilelength, page.tilewidth) if page.is_tiled else None,
            resolution=page.resolution,
            resolutionunit=page.resolutionunit,
            extratags=[_followed(tag, original) for tag in page.tags if tag.code in _GEO_TAGS],
            **_description_options(tiff),
        )
    return buffer.getvalue()


def _colormap(palette: Array, sample_bytes: int) -> Array:
    """Return (3, entries) uint16, with an entry for every value that a sample can hold."""
    colormap = np.zeros((3, 2 ** (8 * sample_bytes)), np.uint16)
    colormap[:, : len(palette)] = palette.T.astype(np.uint16) * 257
    return colormap


def _description_options(tiff: tifffile.TiffFile) -> dict[str, Any]:
    """Return the options of `imwrite` that keep the kind of description that `tiff` has."""
    if tiff.is_imagej:  # holds the spacing of the slices, and a display range that would be stale
        fields = {**(tiff.imagej_metadata or {}), "axes": tiff.series[0].axes.replace("S", "")}
        kept = {key: value for key, value in fields.items() if key not in ("min", "max")}
        return {"imagej": True, "metadata": kept}
    if tiff.is_shaped:
        return {"imagej": False, "metadata": {}}
    return {"imagej": False, "metadata": None, "description": tiff.pages.first.description or None}


def _followed(tag: Any, original: Original) -> tuple[Any, ...]:
    """Return a geo tag as it has to read for the new values."""
    if tag.code == _GDAL and isinstance(tag.value, str):  # GDAL computes missing statistics again
        return tag.code, "s", 0, _STATISTICS.sub("", tag.value).encode(), True
    nodata = _nodata(tag.value) if tag.code == _NODATA else None
    if nodata is None or math.isnan(nodata):
        return tag.astuple()
    new = original.follow(nodata, "its nodata value")
    if sum(value == new for value in original.moves.values()) > 1 and new != nodata:
        raise RefusedError(f"its nodata value would become the class {new:g}. Choose other values")
    return tag.astuple() if new == nodata else (tag.code, "s", 0, f"{new:.0f}", True)
