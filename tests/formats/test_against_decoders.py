"""A check with no profile, against what OpenCV, Pillow, tifffile and GDAL make of the same file."""

import io
import zlib

import cv2
import numpy as np
import pytest
import tifffile
from PIL import Image

import masklint
from masklint.formats.reading import read_header
from masklint.testing import write_files
from tests.drawing import faults, masks_only, photo, rgb, saved, shapes
from tests.formats.files import chunk, exif_chunk, gdal_tiff, packed_png
from tests.formats.test_reading import PALETTE, tiff

IDS = shapes(values=(1, 2, 3))
TEXT = chunk(b"tEXt", b"key\0value")
END_BYTES = len(chunk(b"IEND"))


def opencv(content):
    return cv2.imdecode(np.frombuffer(content, np.uint8), cv2.IMREAD_GRAYSCALE)


def flipped(content, at):
    return content[:at] + bytes([content[at] ^ 1]) + content[at:][1:]


SPOILT = {
    "sound": packed_png,
    "data checksum": lambda *a: flipped(packed_png(*a), -END_BYTES - 1),
    "end checksum": lambda *a: flipped(packed_png(*a), -1),
    "text checksum": lambda *a: packed_png(*a, after=flipped(TEXT, -1)),
    "no end": lambda *a: packed_png(*a)[:-END_BYTES],
    "half an end": lambda *a: packed_png(*a)[:-2],
    "bytes after the end": lambda *a: packed_png(*a) + b"padding" * 9,
    "critical chunk": lambda *a: packed_png(*a, after=chunk(b"ABCD")),
    "late empty data": lambda *a: packed_png(*a, after=TEXT + chunk(b"IDAT")),
}


@pytest.mark.parametrize("name", SPOILT)
@pytest.mark.parametrize(
    ("pixels", "palette"), [(IDS, None), (IDS, PALETTE), (IDS // 3, None)], ids=["ids", "P", "0/1"]
)
def test_a_png_is_damaged_just_when_opencv_rejects_it(data, name, pixels, palette):
    content = SPOILT[name](pixels, 8, palette)
    masks_only(data, content)
    assert faults(data) == [("damaged-png", "0.png")] * (opencv(content) is None)
    masklint.fix(data)
    assert opencv((data / "masks/0.png").read_bytes()) is not None
    assert np.array_equal(Image.open(data / "masks/0.png"), pixels)


def test_damage_fails_a_profile_only_if_it_reads_with_opencv(data):
    masks_only(data, SPOILT["no end"](IDS))
    assert masklint.check(data, profile="mmseg").ok
    assert not masklint.check(data, profile="ultralytics").ok


def test_a_damaged_image_is_found_under_deep(data):
    write_files(data, {"images/0.png": saved(photo(IDS))[:-END_BYTES], "masks/0.png": IDS})
    assert faults(data) == []
    (finding,) = masklint.check(data, deep=True).findings
    assert (finding.rule, finding.path, finding.fixable) == ("damaged-png", "images/0.png", False)


def test_interrupted_data_is_unreadable(data):
    content = packed_png(IDS, between=TEXT)
    assert opencv(content) is None
    with pytest.raises(OSError):
        Image.open(io.BytesIO(content)).load()
    assert faults(masks_only(data, content)) == [("unreadable-file", "0.png")]


@pytest.mark.parametrize("folder", ["images", "masks"])
@pytest.mark.parametrize("orientation", [1, 3, 6])
@pytest.mark.parametrize("chunk_bytes", [7, 64, 1 << 20])
def test_exif_after_the_data(data, folder, orientation, chunk_bytes):
    files = {"images/0.png": photo(IDS)[..., 0], "masks/0.png": IDS}
    pixels = files[f"{folder}/0.png"]
    after = TEXT + exif_chunk(orientation) + TEXT * 9
    content = packed_png(pixels, after=after, chunk_bytes=chunk_bytes)
    turned = not np.array_equal(opencv(content), pixels)
    assert turned == (orientation != 1)
    write_files(data, files | {f"{folder}/0.png": content})
    assert faults(data) == [("exif-orientation", "0.png")] * turned


@pytest.mark.parametrize(
    ("extension", "content", "stored"),
    [
        ("tif", tiff(IDS > 0), IDS > 0),
        ("tif", tiff(IDS > 0, photometric="minisblack"), IDS > 0),
        ("tif", tiff(IDS, photometric="miniswhite"), IDS),
        ("tif", tiff(IDS.astype(np.uint16), photometric="miniswhite"), IDS),
        ("tif", gdal_tiff(IDS, nbits=2), IDS),
        ("png", packed_png(IDS, 2), IDS),
        ("png", packed_png(IDS, 2, PALETTE), IDS),
        ("png", saved(IDS > 0), IDS > 0),
        ("pgm", b"P5 96 96 3\n" + IDS.tobytes(), IDS),
        ("pgm", saved(IDS, "PPM"), IDS),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_warning_just_when_pillow_changes_the_values(data, extension, content, stored):
    changed = not np.array_equal(Image.open(io.BytesIO(content)), stored)
    masks_only(data, content, extension=extension)
    assert faults(data) == [("reader-dependent", f"0.{extension}")] * changed


GREY = photo(seed=1)[..., 0]
COLOUR = photo(seed=1)


@pytest.mark.parametrize(
    ("codec", "pixels", "settings"),
    [
        ("webp", COLOUR, {"lossless": True}),
        ("webp", COLOUR, {"lossless": False, "level": 70}),
        ("jpeg", GREY, {}),
        ("jpeg", GREY, {"lossless": True}),
        *(
            ("jpeg2000", GREY, {"codecformat": box, **settings})
            for box in ("j2k", "jp2")
            for settings in ({}, {"level": 30})
        ),
        *(
            ("jpegxl", pixels, {"usecontainer": box, **settings})
            for pixels in (
                GREY,
                COLOUR,
                GREY[:91, :37],
                GREY * np.uint16(200),
                GREY / np.float32(255),
            )
            for box in (False, True)
            for settings in ({}, {"level": 70})
        ),
        *(
            ("lerc", GREY, {"level": error, "compression": wrapper})
            for error in (0, 1, 4)
            for wrapper in (None, "zstd", "deflate")
        ),
        *(("lerc", GREY, {"level": e, "version": v}) for e in (0, 4) for v in (2, 3, 6)),
    ],
    ids=lambda value: "" if isinstance(value, np.ndarray) else str(value),
)
def test_a_tiff_is_lossy_just_when_its_pixels_change(codec, pixels, settings):
    content = tiff(pixels, compression=codec, compressionargs=settings)
    exact = np.array_equal(tifffile.imread(io.BytesIO(content)), pixels)
    assert read_header(io.BytesIO(content)).lossy != exact


@pytest.mark.parametrize("error", [0, 2])
def test_lossy_lerc_merges_ids_without_a_trace_in_the_pixels(data, error):
    content = gdal_tiff(IDS, compress="lerc_zstd", max_z_error=error)
    assert np.array_equal(tifffile.imread(io.BytesIO(content)), IDS) == (not error)
    masks_only(data, content, extension="tif")
    assert (("jpeg-artefacts", "0.tif") in faults(data)) == bool(error)


def test_a_lossy_webp_tiff_is_cleaned(data):
    settings = {"lossless": False, "level": 90}
    content = tiff(rgb(shapes()), compression="webp", compressionargs=settings)
    assert ("jpeg-artefacts", "0.tif") in faults(masks_only(data, content, extension="tif"))
    masklint.fix(data)
    assert np.array_equal(Image.open(data / "masks/0.png"), shapes() // 255)


def test_a_late_text_chunk_that_pillow_rejects_is_reported(data):
    text, plain = chunk(b"zTXt", b"note\0\0" + zlib.compress(b"x" * 2_000_000)), saved(shapes())
    write_files(data, {"masks/0.png": plain[:-END_BYTES] + text + plain[-END_BYTES:]})
    with pytest.raises(ValueError, match="too large"):
        Image.open(data / "masks/0.png").load()
    assert faults(data) == [("unreadable-file", "0.png")]
