"""PNG, JPEG, BMP, GIF, WebP and PNM, with Pillow's changes to their values undone."""

import io
import re
import struct
from functools import cache
from importlib import import_module
from typing import Any, BinaryIO

import numpy as np
from msgspec.structs import replace
from PIL import Image, ImageFile, ImageSequence
from PIL.PngImagePlugin import PngInfo

from masklint.formats import png, png_chunks
from masklint.formats.lossiness import is_lossy_webp
from masklint.formats.raster import Array, Header, JpegSettings, Opened, Original, Raster

_PLUGINS = {"PNG": "Png", "JPEG": "Jpeg", "BMP": "Bmp", "GIF": "Gif", "WEBP": "WebP", "PNM": "Ppm"}
_CHANNELS = {"LA": 2, "RGB": 3, "RGBA": 4, "CMYK": 3}
_BITS = {"1": 1, "I": 16, "I;16": 16, "F": 32}
_KEPT_NAME = ("Software", "masklint --keep-names")
_ORIENTATION = 0x0112
#: Enough for a PNM header with a few lines of comment.
_HEADER_BYTES = 256


@cache
def _plugin(name: str) -> type[ImageFile.ImageFile]:
    # Image.open refuses large masks, by a limit that can only be lifted for the whole process.
    prefix = _PLUGINS[name]
    return getattr(import_module(f"PIL.{prefix}ImagePlugin"), f"{prefix}ImageFile")


def open_raster(file: BinaryIO, name: str) -> Opened:
    start = file.read(_HEADER_BYTES)
    file.seek(0)
    image = _plugin(name)(file)
    channels, bits = _CHANNELS.get(image.mode, 1), _BITS.get(image.mode, 8)
    if name == "PNG":
        bits, channels = png.depth_and_channels(start)
    frames = getattr(image, "n_frames", 1)
    header = Header(
        name,
        (frames, image.height, image.width) if frames > 1 else (image.height, image.width),
        channels,
        bits,
        palette=image.mode == "P",
        lossy=name == "JPEG" or (name == "WEBP" and is_lossy_webp(file)),
        orientation=_orientation(image, file),
        kept_name=image.info.get(_KEPT_NAME[0]) == _KEPT_NAME[1],
        fragile=_fragile(image, frames),
        stretched_top=_stretched_top(image, bits, start),
    )

    def decode(at_least: int = 0) -> Raster:
        if at_least:
            image.draft(None, (at_least, at_least))
        if frames > 1:
            return Raster(header, _decode_frames(image))
        if name != "PNG":
            return _decode(image, header)
        file.seek(0)
        chunks = png_chunks.split(data := file.read())
        known = replace(header, damage=chunks.damage) if chunks.damage else header
        if header.palette or bits < 8:
            return _decode(image, known)
        return Raster(known, png.decode(data, chunks, header))

    return header, decode


def _decode(image: Image.Image, header: Header) -> Raster:
    pixels = np.asarray(image.convert("RGB") if image.mode == "CMYK" else image)
    if header.palette:
        return Raster(header, pixels, np.array(image.getpalette() or [], np.uint8).reshape(-1, 3))
    if header.format == "JPEG":
        return Raster(header, pixels, jpeg=_jpeg_settings(image))
    return Raster(header, _as_stored(pixels, header))


def _stretched_top(image: Image.Image, bits: int, start: bytes) -> int:
    if image.format == "PNG" and image.mode == "L" and bits < 8:
        return 2**bits - 1
    if image.format == "PPM" and image.mode not in ("1", "F"):
        top = int(re.sub(rb"#[^\r\n]*", b"", start).split()[3])
        return 0 if top in (255, 65535) else top
    return 0


def _fragile(image: Image.Image, frames: int) -> str:
    """Return why a rewrite would lose something, or "" if it would not."""
    if frames > 1:
        return f"it is an animation of {frames} frames. Save each frame as a file"
    if image.mode == "CMYK":
        return "it is CMYK, which has no exact grey. Export it again as greyscale"
    return ""


def _jpeg_settings(image: Any) -> JpegSettings | None:
    from PIL.JpegImagePlugin import get_sampling

    tables = [image.quantization.get(table) for *_, table in image.layer]
    return JpegSettings(tables, get_sampling(image)) if all(tables) else None


def _decode_frames(image: Image.Image) -> Array:
    # Pillow turns a GIF's later frames into RGB, so the first has to follow.
    mode = "RGB" if image.mode == "P" and image.format == "GIF" else image.mode
    stack = np.stack([np.asarray(frame.convert(mode)) for frame in ImageSequence.Iterator(image)])
    return stack.astype(np.uint8) if stack.dtype == bool else stack


def _as_stored(pixels: Array, header: Header) -> Array:
    """Return the values that the file holds, where Pillow has stretched or widened them."""
    if pixels.dtype == bool:
        return pixels.view(np.uint8) & 1  # Pillow's true is the byte 255
    top = header.stretched_top
    if header.format == "PNG" and top:
        return pixels // (255 // top)
    if header.format == "PNM" and pixels.dtype.kind != "f":
        full, dtype = (255, np.uint8) if pixels.dtype == np.uint8 else (65535, np.uint16)
        return (np.rint(pixels * (top / full)) if top else pixels).astype(dtype)
    if header.format == "WEBP" and header.channels == 3 and (pixels == pixels[..., :1]).all():
        return pixels[..., 0]  # WebP has no grey mode
    return pixels


def _orientation(image: ImageFile.ImageFile, file: BinaryIO) -> int:
    stored = image.info.get("exif")  # getexif() would decode a PNG to look further
    if not stored and image.format == "PNG" and image.tile:
        stored = png_chunks.late_exif(file, image.tile[0][2])
    if not stored:
        return 1
    try:
        exif = Image.Exif()
        exif.load(stored)
        value = exif.get(_ORIENTATION, 1)
    except (SyntaxError, struct.error):  # loaders skip broken EXIF too
        return 1
    return int(value) if value in range(1, 9) else 1


def encode(pixels: Array, name: str, original: Original, kept_name: bool = False) -> bytes:
    palette = original.palette
    if name == "PNG" and palette is None and not kept_name:
        return png.encode(pixels)
    image, buffer, info = Image.fromarray(pixels), io.BytesIO(), PngInfo()
    if palette is not None:
        image.putpalette(palette.tobytes())
    if kept_name:
        info.add_text(*_KEPT_NAME)
    # Each format takes the options that it knows. GIF's optimiser would renumber the values.
    options = {"pnginfo": info, "bits": 8, "lossless": True, "optimize": False}
    image.save(buffer, "PPM" if name == "PNM" else name, **options)
    return buffer.getvalue()
