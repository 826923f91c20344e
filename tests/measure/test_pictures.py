"""Images: stretching them for the eye, and finding their copies."""

import io

import numpy as np
import pytest

from masklint.measure.near_duplicates import find_lookalikes, signature
from masklint.measure.picture import Picture, to_bytes
from tests.drawing import saved
from tests.measure.scenes import dots, jpeg, patch, photo, resized


def signature_of(pixels):
    return signature(Picture(io.BytesIO(saved(pixels)), pixels.size))


def lighter(pixels, levels):
    return (pixels + np.asarray(levels)).round().clip(0, 255).astype(np.uint8)


def marked(pixels, levels):
    """With one small spot changed."""
    spot = np.zeros(pixels.shape)
    spot[60:66, 60:66] = levels
    return lighter(pixels, spot)


def rippled(pixels, levels):
    return lighter(pixels, levels * np.sin(np.arange(len(pixels)) * np.pi / 12))


BUSY = photo(grain=0, contrast=0.7, detail=12, side=192)
FAINT = photo(grain=2, contrast=0.15, side=192)
# An image, another, and whether that is a copy.
PAIRS = {
    "re-encoded": (BUSY, jpeg(BUSY, 50), True),
    "halved": (BUSY, resized(BUSY, 0.5), True),
    "a shade lighter": (BUSY, lighter(BUSY, 1.5), True),
    "exposed for longer": (BUSY, lighter(BUSY, 3), False),
    "faint ripples": (BUSY, rippled(BUSY, 1.5), True),
    "a changed texture": (BUSY, rippled(BUSY, 3), False),
    "a faint blemish": (BUSY, marked(BUSY, 6), True),
    "something small has moved": (BUSY, marked(BUSY, 10), False),
    "a faint image, with a rounding error": (FAINT, marked(FAINT, 2), True),
    "a faint image, with a new spot": (FAINT, marked(FAINT, 3), False),
    "another image": (BUSY, photo(detail=12, side=192, seed=1), False),
}


@pytest.mark.parametrize("name", PAIRS)
def test_is_it_a_copy(name):
    image, other, expected = PAIRS[name]
    copies = find_lookalikes({"one": signature_of(image)}, {"other": signature_of(other)})
    assert list(copies) == [("one", "other")] * expected


def test_a_copy_is_found_among_frames_that_are_nearer_at_a_glance():
    others = {f"frame {step}": signature_of(marked(BUSY, 20 + step)) for step in range(3)}
    others["copy"] = signature_of(lighter(BUSY, 1))
    assert list(find_lookalikes({"one": signature_of(BUSY)}, others)) == [("one", "copy")]


def test_a_nearly_blank_image_has_no_signature():
    assert signature_of(photo(grain=0, contrast=0.05, side=192)) is None


def test_hot_pixels_do_not_darken_a_deep_image():
    scan = photo().astype(np.uint16) * 10
    assert to_bytes(dots(scan, [65535], 12)).mean() == pytest.approx(to_bytes(scan).mean(), abs=5)


def test_a_small_bright_object_keeps_its_contrast():
    shown = to_bytes(patch(photo().astype(np.uint16), 5000, 6))
    assert np.count_nonzero(shown > 128) == 36
