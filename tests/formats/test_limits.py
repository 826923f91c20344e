import io

import numpy as np
import pytest
import tifffile

from masklint.errors import UnreadableError
from masklint.formats.npy import from_array
from masklint.formats.raster import Original
from masklint.formats.reading import read_header, read_raster
from masklint.formats.writing import encode
from tests.drawing import saved
from tests.formats.test_reading import IDS, png, tiff


@pytest.mark.parametrize(
    ("stored", "shape", "channels"), [((9, 8, 4), (9, 8), 4), ((9, 8, 5), (9, 8, 5), 1)]
)
def test_a_short_last_axis_holds_channels(stored, shape, channels):
    header = from_array(np.zeros(stored)).header
    assert (header.shape, header.channels) == (shape, channels)


def test_a_png_that_compresses_extremely_well_is_read():
    assert not read_raster(io.BytesIO(png(1000, 1000, 8, bytes(1001 * 1000)))).pixels.any()


def test_a_png_that_claims_more_than_its_data_can_hold_is_not_decoded():
    with pytest.raises(UnreadableError, match="too little data"):
        read_raster(io.BytesIO(png(1000, 1500, 8, bytes(1001 * 1000))))


def test_a_pgm_with_long_comments_keeps_its_ids():
    data = b"P5\n" + b"# exported by a talkative annotation tool\n" * 4 + b"4 1\n3\n\0\1\2\3"
    assert read_raster(io.BytesIO(data)).pixels.tolist() == [[0, 1, 2, 3]]


def test_metadata_follows_a_value_that_float32_has_rounded_but_not_its_neighbour():
    lowest = float(np.finfo(np.float32).min)
    assert Original(b"", moves={lowest: 255}).follow(-3.40282e38, "nodata") != 255
    assert Original(b"", moves={lowest: 255}).follow(-3.402826e38, "nodata") == 255


@pytest.mark.parametrize(
    ("keys", "crs"),
    [({2048: 4326}, 4326), ({2048: 4326, 3072: 32633}, 32633), ({3072: 32767}, None)],
    ids=["geographic", "projected", "user-defined"],
)
def test_crs_of_a_geotiff(keys, crs):
    directory = [1, 1, 0, len(keys), *(n for key in keys for n in (key, 0, 1, keys[key]))]
    data = tiff(IDS, extratags=[(34735, "H", len(directory), directory, True)])
    assert read_header(io.BytesIO(data)).crs == crs


STACK = np.stack([IDS] * 5)
TIFFS = {
    "imagej": tiff(STACK, imagej=True, metadata={"axes": "ZYX", "spacing": 2.5}),
    "shaped": tiff(STACK),
    "described": tiff(IDS, description="drawn in 2020", metadata=None, compression="zlib"),
    "bare": saved(IDS, "TIFF"),
}


@pytest.mark.parametrize("name", TIFFS)
def test_a_rewritten_tiff_keeps_its_description_and_compression(name):
    before = TIFFS[name]
    after = encode(read_raster(io.BytesIO(before)).pixels + 1, "TIFF", Original(before))
    with tifffile.TiffFile(io.BytesIO(before)) as old, tifffile.TiffFile(io.BytesIO(after)) as new:
        assert new.pages.first.description == old.pages.first.description
        assert new.pages.first.compression == old.pages.first.compression
