"""The classes under noise. Each case lies near one or more of the limits that decide.

"As JPEG" is a JPEG file. "Once JPEG" is a lossless file that has been through JPEG.
"""

import pytest

from tests.measure.scenes import (
    blobs,
    blurred,
    cells,
    coloured,
    cropped,
    jpeg,
    jpeg_file,
    patch,
    record_of,
    resized,
    rough,
    vessels,
)

GREYS = {
    "12 vessels 1 px wide, blurred by 1": (blurred(vessels(12, 1), 1), (0, 255)),
    "30 vessels 2 px wide, blurred by 2": (blurred(vessels(30, 2), 2), (0, 255)),
    "a 6x6 patch of 190, once JPEG 85": (jpeg(patch(blobs(255), 190, 6), 85), (0, 190, 255)),
    "a blob, with noise of 10": (rough(blobs(255), 10), (0, 255)),
    "a large blob, once JPEG 50": (jpeg(blobs(255, side=192), 50), (0, 255)),
    "a small blob of 180, blurred by 3": (blurred(blobs(180, side=48), 3), (0, 180)),
    "cells of 16 greys, once JPEG 95": (
        jpeg(cells(range(0, 256, 16), 16, side=192), 95),
        range(0, 256, 16),
    ),
    "large blobs of 20, 40, once JPEG 10": (jpeg(blobs(20, 40, side=192), 10), (0, 20, 40)),
    "small blobs of 128, 255, as JPEG 75": (jpeg_file(blobs(128, 255, side=48), 75), (0, 128, 255)),
    "small blobs of 20, 40, once JPEG 10": (jpeg(blobs(20, 40, side=48), 10), (0, 20, 40)),
    "small blobs of 200, 220, once JPEG 50 and cropped": (
        cropped(jpeg(blobs(200, 220, side=48), 50)),
        (0, 200, 220),
    ),
    "small blobs of 30, 255, as JPEG 85": (jpeg_file(blobs(30, 255, side=48), 85), (0, 30, 255)),
    "small blobs of 40, 80, 120, bicubic x0.5": (
        resized(blobs(40, 80, 120, side=48), 0.5, "bicubic"),
        (0, 40, 80, 120),
    ),
}


@pytest.mark.parametrize("name", GREYS)
def test_the_drawn_greys_are_found(name):
    content, greys = GREYS[name]
    assert record_of(content).tally.classes == pytest.approx(tuple(greys), abs=8)


COLOURS = {
    "120 cells of 18 colours, as JPEG 100": (jpeg_file(coloured(cells(range(18), 120)), 100), 18),
    "an 8x8 yellow patch, once JPEG 100": (jpeg(coloured(patch(blobs(1, 2), 4, 8)), 100), 4),
}


@pytest.mark.parametrize("name", COLOURS)
def test_each_drawn_colour_is_found_once(name):
    content, number = COLOURS[name]
    assert len(record_of(content).tally.classes) == number


WITH_THIN_CLASS = {
    "a 1x20 white line, as JPEG 30": jpeg_file(coloured(patch(blobs(1, 2), 5, 1, 20)), 30),
    "a 1x9 line of 175, once JPEG 75": jpeg(patch(blobs(255), 175, 1, 9), 75),
}


@pytest.mark.parametrize("name", WITH_THIN_CLASS)
def test_a_thin_class_is_suspected(name):
    assert record_of(WITH_THIN_CLASS[name]).tally.noise.suspects


WITHOUT_THIN_CLASS = {
    "300 cells of 3 greys, once JPEG 98": jpeg(cells((0, 128, 255), 300), 98),
    "300 cells of 4 greys, as JPEG 98": jpeg_file(cells((0, 85, 170, 255), 300), 98),
    "40 cells of 2 colours, once JPEG 98": jpeg(coloured(cells(range(2), 40)), 98),
    "a small blob, enlarged, as JPEG 75": jpeg_file(resized(blobs(255, side=48), 1.5), 75),
    "an 8x8 yellow patch, once JPEG 10": jpeg(coloured(patch(blobs(1, 2), 4, 8)), 10),
    "an 8x8 yellow patch, once JPEG 100": jpeg(coloured(patch(blobs(1, 2), 4, 8)), 100),
    "blobs of 30, 255, as JPEG 30": jpeg_file(blobs(30, 255), 30),
    "blobs of 30, 255, once JPEG 50": jpeg(blobs(30, 255), 50),
}


@pytest.mark.parametrize("name", WITHOUT_THIN_CLASS)
def test_noise_is_not_taken_for_a_thin_class(name):
    assert not record_of(WITHOUT_THIN_CLASS[name]).tally.noise.suspects
