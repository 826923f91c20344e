import numpy as np
import pytest

from tests.drawing import saved
from tests.measure.scenes import blobs, dots, mask_of


def with_clear_pixels(number, side=96):
    label = blobs(100, 200, side=side)
    return np.dstack([label, dots(np.full_like(label, 255), [0], number)])


BLOB = blobs(255)
# Grey and alpha, and where the label is and what alpha adds.
ALPHAS = {
    "opaque": (with_clear_pixels(0), "single", "needless"),
    "three clear pixels": (with_clear_pixels(3), "single", "needless"),
    "seven clear pixels": (with_clear_pixels(7), "single", "conflicting"),
    "two clear pixels in a small mask": (with_clear_pixels(2, side=48), "single", "needless"),
    "two clear pixels in a tiny mask": (with_clear_pixels(2, side=40), "single", "conflicting"),
    "a clear background": (np.dstack([blobs(100, 200), blobs(255, 255)]), "single", "needless"),
    "a clear foreground": (np.dstack([BLOB, 255 - BLOB]), "single", "conflicting"),
    "white throughout": (np.dstack([np.full_like(BLOB, 255), BLOB]), "alpha", "none"),
    "one colour, graded": (np.dstack([blobs(255, 255), blobs(255, 90)]), "alpha", "none"),
}


@pytest.mark.parametrize("name", ALPHAS)
def test_what_alpha_holds(name):
    pixels, *expected = ALPHAS[name]
    mask = mask_of(saved(pixels))
    assert [mask.layout, mask.alpha] == expected
