"""What a PNG's chunks hold beyond its pixels: damage that some readers forgive, and late EXIF."""

import contextlib
import io
import zlib
from typing import BinaryIO, NamedTuple

_SIGNATURE_BYTES = 8
#: A chunk's length and name come before its body, and its checksum after.
_PREFIX_BYTES, _FRAME_BYTES = 8, 12
_CRITICAL = (b"IHDR", b"PLTE", b"IDAT", b"IEND")
#: Enough to pass the largest EXIF in chunks of the usual 8 KB. Then all chunks are walked.
_MAX_JUMPS = 16
_PILLOWS_TEXT_BYTES = 1 << 20


class Chunks(NamedTuple):
    #: All that comes before the pixels.
    head: bytes
    compressed: bytes
    #: What makes OpenCV return None, though Pillow reads the file.
    damage: str


def split(data: bytes) -> Chunks:
    """Raises ValueError for damage that neither Pillow nor OpenCV forgives."""
    at, head, parts, damage, previous = _SIGNATURE_BYTES, b"", [], "", b""
    while previous != b"IEND":
        end = at + _FRAME_BYTES + int.from_bytes(data[at : at + 4])
        name, body = data[at + 4 : at + _PREFIX_BYTES], data[at + _PREFIX_BYTES : end - 4]
        if name == b"IDAT" and body:
            if head and previous != b"IDAT":
                raise ValueError("another chunk interrupts its pixel data")
            head = head or data[:at]
            parts.append(body)
            if zlib.crc32(body, zlib.crc32(name)).to_bytes(4) != data[end - 4 : end]:
                damage = "its pixel data has a wrong checksum"
        if end > len(data):
            damage = "its end is missing"
            break
        if name[:1].isupper() and name not in _CRITICAL:
            damage = "it has an unknown chunk that is marked as critical"
        if name == b"zTXt" and _is_too_long_for_pillow(body):
            raise ValueError("Pillow rejects its compressed text chunk, which is over 1 MB")
        at, previous = end, name
    return Chunks(head, b"".join(parts), damage)


def _is_too_long_for_pillow(body: bytes) -> bool:
    inflater = zlib.decompressobj()
    with contextlib.suppress(zlib.error):  # it skips text that is only damaged
        inflater.decompress(body.partition(b"\0")[2][1:], _PILLOWS_TEXT_BYTES)
    return bool(inflater.unconsumed_tail)


def late_exif(file: BinaryIO, first_data: int) -> bytes:
    """Return the EXIF that follows the pixels, which start at the offset `first_data`.

    OpenCV applies it. Pillow finds it only by decoding.
    """
    size, at = file.seek(0, io.SEEK_END), first_data - _PREFIX_BYTES
    # Encoders cut the pixels into chunks of one length, so a large image needs only a few reads.
    stride = _FRAME_BYTES + _prefix(file, at)[0]
    for start in reversed(range(at + stride, size - _FRAME_BYTES, stride)[-_MAX_JUMPS:]):
        if _prefix(file, start)[1] == b"IDAT":
            at = start
            break
    while at < size - _FRAME_BYTES:  # what is left then is the end marker
        length, name = _prefix(file, at)
        if name == b"eXIf":
            return file.read(min(length, size - at))
        if name == b"IEND" or not name.isalpha():
            break
        at += length + _FRAME_BYTES
    return b""


def _prefix(file: BinaryIO, at: int) -> tuple[int, bytes]:
    file.seek(at)
    prefix = file.read(_PREFIX_BYTES)
    return int.from_bytes(prefix[:4]), prefix[4:]
