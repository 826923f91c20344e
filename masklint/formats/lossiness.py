"""Whether a stream was compressed with loss, for the codecs that can do either."""

import io
import struct
import zlib
from typing import BinaryIO

import imagecodecs

#: An error of up to a half leaves whole numbers as they are.
_MAX_EXACT_LERC_ERROR = 0.5
#: Where the header holds that error, from each version of LERC 2 on.
_LERC_ERROR_OFFSETS = {6: 50, 4: 42, 3: 38, 0: 34}
_LERC, _ZSTD = b"Lerc2 ", b"\x28\xb5\x2f\xfd"
_LOSSLESS_JPEG_FRAME, _JPEG_SCAN = 0xC3, 0xDA
_JPEG_2000_START, _JPEG_2000_CODING_STYLE = b"\xff\x4f\xff\x51", 0x52
#: The place of the wavelet's code in the coding style's segment, and the code of the inexact one.
_WAVELET_OFFSET, _IRREVERSIBLE_WAVELET = 13, 0


def is_lossy_webp(file: BinaryIO) -> bool:
    file.seek(12)
    while len(chunk := file.read(8)) == 8:
        if chunk[:4] in (b"VP8 ", b"VP8L"):
            return chunk[:4] == b"VP8 "
        length = int.from_bytes(chunk[4:], "little")
        file.seek(length + length % 2, io.SEEK_CUR)
    return False


def is_lossy_jpeg(data: bytes) -> bool:
    return _segment(data, _LOSSLESS_JPEG_FRAME) is None


def is_lossy_jpeg_2000(data: bytes) -> bool:
    """A reversible stream that was cut short to meet a size passes. Only its pixels show that."""
    stream = data[max(0, data.find(_JPEG_2000_START)) :]
    style = _segment(stream, _JPEG_2000_CODING_STYLE)
    return style is not None and stream[style + _WAVELET_OFFSET] == _IRREVERSIBLE_WAVELET


def _segment(data: bytes, marker: int) -> int | None:
    """Return where a marker stands among the headers of a JPEG or JPEG 2000 stream."""
    at = 2
    while at + 4 <= len(data) and data[at] == 0xFF and data[at + 1] != _JPEG_SCAN:
        if data[at + 1] == marker:
            return at
        at += 2 + int.from_bytes(data[at + 2 : at + 4])
    return None


def is_lossy_lerc(data: bytes) -> bool:
    if data.startswith(_ZSTD):
        data = bytes(imagecodecs.zstd_decode(data))
    elif not data.startswith(_LERC):
        data = zlib.decompressobj().decompress(data, max(_LERC_ERROR_OFFSETS.values()) + 8)
    version = int.from_bytes(data[len(_LERC) : len(_LERC) + 4], "little")
    offset = next(at for first, at in _LERC_ERROR_OFFSETS.items() if version >= first)
    return struct.unpack_from("<d", data, offset)[0] > _MAX_EXACT_LERC_ERROR


class _Bits:
    """JPEG XL's header fields, which are packed from the lowest bit up."""

    def __init__(self, data: bytes) -> None:
        self._rest = int.from_bytes(data, "little")

    def take(self, count: int = 1) -> int:
        value, self._rest = self._rest & ((1 << count) - 1), self._rest >> count
        return value

    def skip_number(self, *widths: int) -> None:
        """Two bits choose which of four widths the number has."""
        self.take(widths[self.take(2)])


def is_lossy_jpeg_xl(data: bytes) -> bool:
    """Encoders turn to the XYB colour space for loss. A header with rare fields passes."""
    boxed = max(data.find(b"jxlc"), data.find(b"jxlp"), 0) if data[:1] != b"\xff" else 0
    start = data.find(b"\xff\x0a", boxed) + 2
    bits = _Bits(data[start : start + 32])
    _skip_jpeg_xl_size(bits)
    if bits.take():  # all is default, and so XYB
        return True
    if bits.take():  # a preview, an animation or an orientation
        return False
    if bits.take():  # floats: their width, and their exponent's
        bits.skip_number(0, 0, 0, 6)
        bits.take(4)
    else:
        bits.skip_number(0, 0, 0, 6)
    bits.take()  # whether 16-bit buffers will do
    extra_channels = bits.take(2)
    if extra_channels > 1 or (extra_channels and not bits.take()):  # more than a plain alpha
        return False
    return bool(bits.take())


def _skip_jpeg_xl_size(bits: _Bits) -> None:
    in_eighths = bits.take()
    for is_height in (True, False):
        if not is_height and bits.take(3):  # an aspect ratio stands in for the width
            return
        if in_eighths:
            bits.take(5)
        else:
            bits.skip_number(9, 13, 18, 30)
