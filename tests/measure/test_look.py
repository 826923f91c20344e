"""Masks and photos that are hard to tell apart, each near one or more of the limits that decide.

"As JPEG" is a JPEG file. "Once JPEG" is a lossless file that has been through JPEG.
"""

import io

import numpy as np
import pytest
import tifffile

from tests.measure.scenes import (
    blobs,
    blurred,
    cells,
    coloured,
    cropped,
    framed,
    jpeg,
    jpeg_file,
    photo,
    record_of,
    resized,
    rough,
)

MASKS = {
    "12 cells of 6 colours, as JPEG 85": jpeg_file(coloured(cells(range(6), 12)), 85),
    "120 cells of 4 greys, once JPEG 10": jpeg(cells((0, 85, 170, 255), 120), 10),
    "3 colour blobs, once JPEG 85": jpeg(coloured(blobs(1, 2, 3)), 85),
    "3 small colour blobs, as JPEG 98": jpeg_file(coloured(blobs(1, 2, 3, side=48)), 98),
    "300 cells of 2 colours, enlarged, as JPEG 75": jpeg_file(
        resized(coloured(cells(range(2), 300)), 1.5), 75
    ),
    "300 cells of 3 greys, once JPEG 30": jpeg(cells((0, 128, 255), 300), 30),
    "40 cells of 18 colours, lanczos x2": resized(coloured(cells(range(18), 40)), 2, "lanczos"),
    "40 cells of 3 colours, as JPEG 75": jpeg_file(coloured(cells(range(3), 40)), 75),
    "9 wide cells of 9 greys, as JPEG 50": jpeg_file(cells(range(0, 256, 30), 9), 50),
    "9 wide cells of 9 greys, blurred by 3": blurred(cells(range(0, 256, 30), 9), 3),
    "a blob, blurred by 2": blurred(blobs(255), 2),
    "a blob, once JPEG 50 and cropped": cropped(jpeg(blobs(255), 50)),
    "a large blob, blurred by 3": blurred(blobs(255, side=192), 3),
    "a large blob, with noise of 10": rough(blobs(255, side=192), 10),
    "a large colour blob, once JPEG 50": jpeg(coloured(blobs(1, side=192)), 50),
    "a matte of cells, blurred by 3, with noise of 2": rough(blurred(cells((0, 255), 12), 3), 2),
    "a small blob of 20, once JPEG 30": jpeg(blobs(20, side=48), 30),
    "blobs of 235, 255, bilinear x0.5": resized(blobs(235, 255), 0.5),
    "blobs of 235, 255, with noise of 1": rough(blobs(235, 255), 1),
    "cells of 32 greys, bilinear x0.5": resized(cells(range(0, 256, 8), 32, side=192), 0.5),
    "small blobs of 200, 220, once JPEG 50 and cropped": cropped(
        jpeg(blobs(200, 220, side=48), 50)
    ),
    "small blobs of 85, 170, 255, as JPEG 30": jpeg_file(blobs(85, 170, 255, side=48), 30),
}


@pytest.mark.parametrize("name", MASKS)
def test_a_damaged_mask_looks_like_a_mask(name):
    assert record_of(MASKS[name]).look == "mask"


PHOTOS = {
    "a grainy photo of a bright object in the dark": jpeg_file(rough(blobs(235, on=20), 4), 90),
    "a dull colour photo, as JPEG 50": jpeg_file(
        photo(grain=1, contrast=0.4, detail=2, side=128, colour=True), 50
    ),
    "a grainy, clipped colour photo on 25% of a black page": framed(
        photo(grain=3, contrast=4, detail=3, colour=True), 0.25
    ),
    "a grainy, faint photo on 25% of a black page": framed(
        photo(grain=3, contrast=0.15, detail=3), 0.25
    ),
    "a smooth, detailed photo": photo(grain=0, detail=8),
    "a smooth, dull, busy photo": photo(grain=0, contrast=0.4, detail=24),
    "a smooth, faint, busy colour photo on 75% of a black page, as JPEG 75": jpeg_file(
        framed(photo(grain=0, contrast=0.15, detail=24, colour=True), 0.75), 75
    ),
    "a very grainy, clipped, detailed photo on 25% of a black page": framed(
        photo(grain=10, contrast=4, detail=8), 0.25
    ),
    "a very grainy, harsh photo on 25% of a black page": framed(
        photo(grain=10, contrast=2, detail=3), 0.25
    ),
}


@pytest.mark.parametrize("name", PHOTOS)
def test_a_photo_looks_like_a_photo(name):
    assert record_of(PHOTOS[name]).look == "photo"


@pytest.mark.parametrize(("bands", "is_photo"), [(4, False), (6, True)])
def test_a_noisy_file_with_more_bands_than_rgba_is_an_image(bands, is_photo):
    stack = np.stack([framed(photo(seed=band), 0.02) for band in range(bands)]).astype(np.float32)
    tifffile.imwrite(file := io.BytesIO(), stack, photometric="minisblack", planarconfig="separate")
    assert (record_of(file.getvalue()).look == "photo") == is_photo


@pytest.mark.parametrize(("colours", "look"), [(40, "mask"), (60, "photo")])
def test_a_noisy_picture_with_more_flat_colours_than_a_label_set_is_a_drawing(colours, look):
    palette = np.array(list(np.ndindex(4, 4, 4)), np.uint8) * 85
    chart = palette[cells(range(colours), colours, side=512)]
    assert record_of(blurred(chart, 0.4)).look == look


# Each could be either, so only the wrong verdict is ruled out.
DOUBTFUL = {
    "300 cells of 3 greys, blurred by 2": (blurred(cells((0, 128, 255), 300), 2), "photo"),
    "a grainy, busy photo on 12% of a black page": (
        framed(photo(grain=3, detail=24), 0.12),
        "mask",
    ),
    "a smooth, busy photo on 2% of a black page": (framed(photo(grain=0, detail=24), 0.02), "mask"),
    "a smooth, busy photo on 25% of a black page": (
        framed(photo(grain=0, detail=24), 0.25),
        "mask",
    ),
}


@pytest.mark.parametrize("name", DOUBTFUL)
def test_a_doubtful_file_is_not_misjudged(name):
    content, wrong = DOUBTFUL[name]
    assert record_of(content).look != wrong


AMONG_HARD_MASKS = {
    "40 cells of 30 colours, bicubic x2": (
        resized(coloured(cells(range(30), 40)), 2, "bicubic"),
        False,
    ),
    "a blob, blurred by 3": (blurred(blobs(255), 3), False),
    "a grainy, clipped, busy photo, as JPEG 75": (
        jpeg_file(photo(grain=3, contrast=4, detail=24), 75),
        True,
    ),
    "a smooth, clipped, detailed photo": (photo(grain=0, contrast=4, detail=8), True),
}


@pytest.mark.parametrize("name", AMONG_HARD_MASKS)
def test_is_it_a_photo_among_hard_masks(name):
    content, expected = AMONG_HARD_MASKS[name]
    assert record_of(content).is_photo(may_be_soft=False) == expected


AMONG_SOFT_MASKS = {
    "a clean, clipped, busy photo": (photo(grain=1, contrast=4, detail=24), True),
    "a matte of cells, blurred by 5, with noise of 6": (
        rough(blurred(cells((0, 255), 12), 5), 6),
        False,
    ),
    "a nearly smooth heatmap": (photo(grain=0.6, contrast=2), False),
}


@pytest.mark.parametrize("name", AMONG_SOFT_MASKS)
def test_is_it_a_photo_among_soft_masks(name):
    content, expected = AMONG_SOFT_MASKS[name]
    assert record_of(content).is_photo(may_be_soft=True) == expected
