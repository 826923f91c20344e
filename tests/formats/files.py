"""Files that the usual writers do not make."""

import struct
import warnings
import zlib

import numpy as np
import rasterio
from PIL import Image

NORTH_UP = rasterio.Affine(10, 0, 500_000, 0, -10, 4_000_000)


def chunk(name, body=b""):
    return len(body).to_bytes(4) + name + body + zlib.crc32(name + body).to_bytes(4)


def packed_png(pixels, bits=8, palette=None, between=b"", after=b"", chunk_bytes=64):
    """A grey or palette PNG, with extra chunks `between` its first two of data, or `after` them."""
    low_bits = np.unpackbits(pixels[..., None], axis=-1)[..., 8 - bits :]
    rows = np.packbits(low_bits.reshape(len(pixels), -1), axis=1)
    data = zlib.compress(np.pad(rows, ((0, 0), (1, 0))).tobytes())
    parts = [chunk(b"IDAT", data[at : at + chunk_bytes]) for at in range(0, len(data), chunk_bytes)]
    header = struct.pack(">IIBBBBB", *pixels.shape[::-1], bits, 3 if palette else 0, 0, 0, 0)
    head = chunk(b"IHDR", header) + (chunk(b"PLTE", bytes(palette)) if palette else b"")
    body = b"".join([parts[0], between, *parts[1:], after])
    return b"\x89PNG\r\n\x1a\n" + head + body + chunk(b"IEND")


def greys(*levels):
    return [level for level in levels for _ in "rgb"]


def exif_chunk(orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    return chunk(b"eXIf", exif.tobytes().removeprefix(b"Exif\0\0"))


def gdal_tiff(pixels, crs="EPSG:32633", transform=NORTH_UP, point=False, **options):
    height, width = pixels.shape
    with warnings.catch_warnings(), rasterio.MemoryFile() as memory:
        warnings.simplefilter("ignore", rasterio.errors.NotGeoreferencedWarning)
        with memory.open(
            "GTiff", width, height, 1, crs, transform, pixels.dtype, **options
        ) as raster:
            raster.update_tags(AREA_OR_POINT="Point" if point else "Area")
            raster.write(pixels, 1)
        return memory.read()
