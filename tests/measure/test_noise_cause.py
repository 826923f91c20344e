"""Whether a mask is noisy, and why. Each case lies near one or more of the limits that decide.

"Once JPEG" is a lossless file that has been through JPEG at that quality.
"""

import numpy as np
import pytest

from tests.measure.scenes import (
    blobs,
    blurred,
    cells,
    coloured,
    cropped,
    dots,
    jpeg,
    layers,
    patch,
    record_of,
    resized,
    rims,
    rough,
    speckle,
    vessels,
)

EXACT = {
    "10 greys with dots of similar greys": dots(cells(range(0, 256, 28), 10), [4, 8, 60, 90], 30),
    "16 layers, 2 px thick and 30 long": layers(range(16), 2, length=30),
    "24 fine-grained ids, one 6 times as common": speckle(range(0, 72, 3), first=6),
    "5 layers, 1 px thick and 14 long": layers(range(5), 1, length=14),
    "a blob with 400 dots of 250, 5": dots(blobs(255), [250, 5], 400),
    "a blob with rims of 128": rims(blobs(255), 128),
    "a blob with rims of 3, 9, 5, 7": rims(blobs(255), 3, 9, 5, 7),
    "cells with rims of 250, 5, 245": rims(cells((0, 255), 40), 250, 5, 245),
    "crossing lines of 5 values, 2 each and 1 wide": np.max(
        [vessels(2 + i, 1, v) for i, v in enumerate((2, 4, 6, 8, 10))], 0
    ),
    "dots of faint and of middling greys": dots(rims(blobs(255), 128), [5, 9, 246, 250], 96),
}


@pytest.mark.parametrize("name", EXACT)
def test_deliberate_values_are_no_noise(name):
    assert record_of(EXACT[name]).tally.noise is None


COMPRESSED = {
    "120 cells of 4 greys, once JPEG 98": jpeg(cells((0, 85, 170, 255), 120), 98),
    "3 large colour blobs, once JPEG 98": jpeg(coloured(blobs(1, 2, 3, side=192)), 98),
    "40 cells of 6 greys, once JPEG 100": jpeg(cells((0, 50, 100, 150, 200, 250), 40), 100),
    "a 6x6 yellow patch, once JPEG 100": jpeg(coloured(patch(blobs(1, 2), 4, 6)), 100),
    "a blob of 100, once JPEG 98": jpeg(blobs(100), 98),
    "a blob, once JPEG 100 and cropped": cropped(jpeg(blobs(255), 100)),
    "a blob, once JPEG 95 and cropped": cropped(jpeg(blobs(255), 95)),
    "a dark vessel 4 px wide, once JPEG 98": jpeg(255 - vessels(1, 4), 98),
    "a large blob of 20, once JPEG 10": jpeg(blobs(20, side=192), 10),
    "a large blob, once JPEG 50": jpeg(blobs(255, side=192), 50),
    "a small blob of 180, once JPEG 50 and cropped": cropped(jpeg(blobs(180, side=48), 50)),
    "a small colour blob, once JPEG 100": jpeg(coloured(blobs(1, side=48)), 100),
    "a tiny blob, once JPEG 95 and cropped": cropped(jpeg(blobs(255, size=0.02), 95)),
    "blobs of 20, 40, once JPEG 98": jpeg(blobs(20, 40), 98),
    "cells of 32 greys, once JPEG 75": jpeg(cells(range(0, 256, 8), 32, side=192), 75),
    "small blobs of 200, 220, once JPEG 75 and cropped": cropped(
        jpeg(blobs(200, 220, side=48), 75)
    ),
}


@pytest.mark.parametrize("name", COMPRESSED)
def test_jpeg_noise_is_recognised(name):
    assert record_of(COMPRESSED[name]).tally.noise.cause == "jpeg"


SMOOTHED = {
    "300 cells of 6 colours, lanczos x2": resized(coloured(cells(range(6), 300)), 2, "lanczos"),
    "a blob of 20, blurred by 3": blurred(blobs(20), 3),
    "a blob of 40, bicubic x2": resized(blobs(40), 2, "bicubic"),
    "a blob whose top is blurred": np.vstack([blurred(blobs(255), 0.7)[:11], blobs(255)[11:]]),
    "a blob, blurred by 3": blurred(blobs(255), 3),
    "a small blob of 100, bicubic x2": resized(blobs(100, side=48), 2, "bicubic"),
    "a small blob, lanczos x2": resized(blobs(255, side=48), 2, "lanczos"),
    "a tiny blob, lanczos x0.8": resized(blobs(255, size=0.05), 0.8, "lanczos"),
    "a vessel 1 px wide, bilinear x3": resized(vessels(1, 1), 3),
    "a vessel 4 px wide, lanczos x1.5": resized(vessels(1, 4), 1.5, "lanczos"),
    "a white line among coloured cells, lanczos x0.5": resized(
        coloured(patch(cells(range(3), 20), 5, 2, 60)), 0.5, "lanczos"
    ),
    "blobs of 20, 40, blurred by 2": blurred(blobs(20, 40), 2),
    "small blobs of 1, 5, 9, blurred by 0.6": blurred(blobs(1, 5, 9, side=48), 0.6),
}


@pytest.mark.parametrize("name", SMOOTHED)
def test_smoothing_is_recognised(name):
    assert record_of(SMOOTHED[name]).tally.noise.cause == "interpolation"


ROUGH = {
    "12 cells of 3 greys, with noise of 1": rough(cells((0, 128, 255), 12), 1),
    "48 values at random": speckle(range(48)),
    "a small blob, with noise of 4": rough(blobs(255, side=48), 4),
}


@pytest.mark.parametrize("name", ROUGH)
def test_noise_all_over_has_no_known_cause(name):
    assert record_of(ROUGH[name]).tally.noise.cause == "unknown"
