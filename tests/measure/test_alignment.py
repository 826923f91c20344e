import io

import numpy as np
import pytest

from masklint.measure.alignment import measure_fit
from masklint.measure.picture import Picture
from tests.drawing import saved
from tests.measure.scenes import blobs, blurred, cells, mask_of, photo_of

TWO, SMALL = blobs(255, 255), blobs(255, size=0.05)


def fit_of(image, mask):
    return measure_fit(Picture(io.BytesIO(saved(image)), image.size), mask_of(mask))


def mosaic(greys):
    return blurred(cells(np.linspace(0, 255, greys), greys), 0.6)


JUDGED = {
    "48 pixels a side": (blobs(255, side=48), True),
    "24 pixels a side": (blobs(255, side=24), False),
    "a small object": (blobs(255, size=0.02, side=192), True),
    "a speck": (blobs(255, size=0.009, side=192), False),
    "six noisy classes": (mosaic(6), True),
    "ten noisy classes": (mosaic(10), False),
}


@pytest.mark.parametrize("name", JUDGED)
def test_which_masks_can_be_judged(name):
    mask, expected = JUDGED[name]
    assert (fit_of(photo_of(mask), mask) is not None) == expected


# A mask, and a photo that barely shows it.
FAINT = {
    "under grain": (TWO, photo_of(TWO, 8, grain=10, seed=1)),
    "small, in a busy photo": (SMALL, photo_of(SMALL, 8, grain=2, detail=24, seed=1)),
}


@pytest.mark.parametrize("name", FAINT)
def test_a_flip_is_found_on_faint_edges(name):
    mask, image = FAINT[name]
    fit = fit_of(image, mask[::-1])
    assert (fit.transform, fit.transform_gain > 1) == ("vertical-flip", True)


UNRELATED = {
    "smooth": photo_of(TWO, 0, grain=0, seed=1),
    "busy": photo_of(TWO, 0, grain=2, detail=24, seed=8),
    "blank": np.zeros_like(TWO),
}


@pytest.mark.parametrize("name", UNRELATED)
def test_no_pose_wins_by_chance_on_a_photo_that_does_not_show_the_mask(name):
    assert fit_of(UNRELATED[name], TWO).transform_gain == 0


@pytest.mark.parametrize(("columns", "back"), [(3, 0), (6, -6), (26, -26)])
def test_a_shift_is_found_unless_it_is_a_slip_of_the_hand(columns, back):
    mask = blobs(255, size=0.1, side=192)
    fit = fit_of(photo_of(mask, 15, grain=2, detail=24), np.roll(mask, columns, 1))
    assert fit.shift == pytest.approx((0, back), abs=1)


def test_an_outline_that_fits_is_not_moved_to_a_brighter_twin():
    mask = blobs(255, size=0.05, side=192)
    image = photo_of(mask, 40, grain=2) // 2 + np.roll(mask, 28, 1) // 8
    assert fit_of(image, mask).shift == (0, 0)


def test_a_shift_is_found_although_part_of_the_outline_fits():
    fit = fit_of(photo_of(TWO, 30, grain=2, detail=24), np.roll(TWO, 5, 1))
    assert fit.shift == pytest.approx((0, -5), abs=1)


def test_a_like_object_far_away_is_no_shift():
    mask = blobs(255, size=0.1)
    fit = fit_of(photo_of(np.roll(mask, 28, 1)), mask)
    assert fit.shift != pytest.approx((0, 28), abs=2)
