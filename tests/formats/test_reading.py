import io
import struct
import zlib

import imagecodecs
import numpy as np
import pytest
import tifffile
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from masklint.errors import UnreadableError
from masklint.formats.reading import read_header, read_raster
from masklint.measure.mask import Mask
from tests.drawing import rgb, saved, shapes

IDS = shapes(values=(1, 2, 3), side=32)
PALETTE = [0, 0, 0, 128, 0, 0, 0, 128, 0, 128, 128, 0]


def npy(array):
    np.save(buffer := io.BytesIO(), array)
    return buffer.getvalue()


def tiff(array, **options):
    tifffile.imwrite(buffer := io.BytesIO(), array, **options)
    return buffer.getvalue()


def png(width, height, bits, rows):
    def chunk(name, body):
        return len(body).to_bytes(4) + name + body + zlib.crc32(name + body).to_bytes(4)

    header = struct.pack(">IIBBBBB", width, height, bits, 0, 0, 0, 0)
    return (
        b"\x89PNG\r\n\x1a\n"
        + chunk(b"IHDR", header)
        + chunk(b"IDAT", zlib.compress(rows))
        + chunk(b"IEND", b"")
    )


FILES = {
    "png": (saved(IDS), IDS),
    "palette png": (saved(IDS, palette=PALETTE), IDS),
    "palette gif": (saved(IDS, "GIF", PALETTE, optimize=False), IDS),
    "palette tiff": (saved(IDS, "TIFF", PALETTE), IDS),
    "1-bit png": (saved(IDS > 0), IDS > 0),
    "2-bit png": (png(4, 1, 2, b"\0\x1b"), [[0, 1, 2, 3]]),
    "16-bit png": (saved(IDS * np.uint16(300)), IDS * np.uint16(300)),
    "16-bit rgb png": (imagecodecs.png_encode(rgb(IDS * np.uint16(300))), IDS * np.uint16(300)),
    "rgb png": (saved(rgb(IDS)), IDS),
    "la png": (saved(np.dstack([IDS, np.full_like(IDS, 255)])), IDS),
    "label in alpha": (saved(np.dstack([rgb(np.full_like(IDS, 255)), IDS])), IDS),
    "bmp": (saved(IDS, "BMP"), IDS),
    "webp": (saved(IDS, "WEBP", lossless=True), IDS),
    "pgm": (saved(IDS, "PPM"), IDS),
    "pgm of ids": (b"P5\n# ids\n4 1\n3\n\0\1\2\3", [[0, 1, 2, 3]]),
    "pbm": (saved(IDS > 0, "PPM"), IDS > 0),
    "signed tiff": (tiff(IDS.astype(np.int32) - 1), IDS.astype(np.int32) - 1),
    "float tiff": (tiff(IDS.astype(">f4")), IDS),
    "tiled lzw tiff": (tiff(IDS, tile=(16, 16), compression="lzw"), IDS),
    "turned tiff": (tiff(IDS, extratags=[(274, 3, 1, 6, True)]), IDS),
    "tiff stack": (tiff(np.stack([IDS] * 5)), np.stack([IDS] * 5)),
    "npy": (npy(IDS.astype(np.int64)), IDS),
    "npy with a channel axis": (npy(IDS[None]), IDS),
}


@pytest.mark.parametrize("name", FILES)
def test_values_come_through_untouched(name):
    data, expected = FILES[name]
    assert np.array_equal(Mask(read_raster(io.BytesIO(data))).plane, expected)


@pytest.mark.parametrize("format", ["GIF", "PNG", "TIFF"])
def test_a_stack_is_not_taken_for_its_first_page(format):
    frames = [Image.fromarray(shapes(seed)) for seed in range(3)]
    frames[0].save(buffer := io.BytesIO(), format, save_all=True, append_images=frames[1:])
    mask = Mask(read_raster(io.BytesIO(buffer.getvalue())))
    assert mask.header.frames == 3
    assert np.array_equal(mask.plane, frames)


@pytest.mark.parametrize("planar", ["contig", "separate"])
def test_header_of_a_multi_band_tiff(planar):
    bands = np.zeros((20, 30, 13) if planar == "contig" else (13, 20, 30), np.uint16)
    header = read_header(io.BytesIO(tiff(bands, photometric="minisblack", planarconfig=planar)))
    assert (header.shape, header.channels) == ((20, 30), 13)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "empty"),
        (saved(IDS)[:-40], "truncated"),
        (saved(shapes(), "JPEG")[:-200], "truncated"),
        (b"hello", "not an image"),
        (b"<!DOCTYPE html>", "web page"),
        (b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
        (png(200_000, 200_000, 8, b""), "--max-pixels"),
        (npy(np.array([[print]], object)), "pickled"),
        (npy(np.arange(3)), "2-D or 3-D"),
        (npy(np.zeros((0, 9))), "no pixels"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_files_name_their_cause(data, cause):
    with pytest.raises(UnreadableError, match=cause):
        read_raster(io.BytesIO(data))


def test_pillows_size_limit_does_not_apply(monkeypatch):
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 10)
    assert read_raster(io.BytesIO(FILES["palette png"][0])).pixels.shape == IDS.shape


@pytest.mark.parametrize("name", FILES)
@given(st.lists(st.tuples(st.integers(0, 400), st.integers(0, 255)), min_size=1, max_size=4))
def test_damage_gives_a_record_or_a_cause(name, edits):
    data = bytearray(FILES[name][0])
    for position, byte in edits:
        data[position % len(data)] = byte
    try:
        tally = Mask(read_raster(io.BytesIO(data), 1 << 20)).record().tally
    except UnreadableError as error:
        assert ". " in str(error)  # a cause, and a next step
    else:
        assert 0 < sum(tally.counts) <= tally.pixels


def test_every_pngsuite_file_reads(datasets):
    files = list((datasets / "pngsuite").rglob("*.png"))
    assert len(files) > 100
    for path in files:
        with open(path, "rb") as file, Image.open(path) as image:
            mask = Mask(read_raster(file))
            assert mask.record().header.shape == image.size[::-1]
            if mask.header.bits == 8:
                assert np.array_equal(mask.raster.pixels, image), path
