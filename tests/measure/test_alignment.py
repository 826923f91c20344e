import io

import numpy as np
import pytest
from scipy import ndimage

from masklint.measure.alignment import measure_fit
from masklint.measure.picture import Picture
from tests.drawing import saved
from tests.measure.scenes import blobs, blurred, cells, mask_of, photo_of

TWO, SMALL = blobs(255, 255), blobs(255, size=0.05)
ONE = blobs(255, side=192)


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
    "under grain": (TWO, photo_of(TWO, 20, grain=10, seed=1)),
    "small, in a busy photo": (SMALL, photo_of(SMALL, 40, grain=2, detail=24, seed=1)),
}


@pytest.mark.parametrize("name", FAINT)
def test_a_flip_is_found_on_faint_edges(name):
    mask, image = FAINT[name]
    fit = fit_of(image, mask[::-1])
    assert fit.poses["vertical-flip"] == max(fit.poses.values()) > fit.in_place + 2


# What was done to the mask, by the transform that undoes it.
SPOILED = {
    "vertical-flip": np.flipud,
    "horizontal-flip": np.fliplr,
    "180-degree-turn": lambda mask: np.rot90(mask, 2),
    "transpose": np.transpose,
    "left-turn": lambda mask: np.rot90(mask, -1),
    "right-turn": np.rot90,
    "anti-transpose": lambda mask: np.rot90(mask, 2).T,
}


@pytest.mark.parametrize("name", SPOILED)
def test_the_pose_that_undoes_a_change_scores_as_the_mask_did(name):
    image = photo_of(ONE)
    score = fit_of(image, SPOILED[name](ONE)).poses[name]
    assert score == pytest.approx(fit_of(image, ONE).in_place, rel=0.15)


def test_an_oblong_mask_is_only_flipped_and_its_shift_is_in_its_own_pixels():
    mask = blobs(255, side=384)
    fit = fit_of(photo_of(mask)[:192], np.roll(mask[:192], (10, -30), (0, 1)))
    assert list(fit.poses) == ["vertical-flip", "horizontal-flip", "180-degree-turn"]
    assert fit.shift == pytest.approx((-10, 30), abs=2)


UNRELATED = {
    "smooth": photo_of(TWO, 0, grain=0, seed=1),
    "busy": photo_of(TWO, 0, grain=2, detail=24, seed=8),
    "blank": np.zeros_like(TWO),
}


@pytest.mark.parametrize("name", UNRELATED)
def test_no_pose_scores_on_a_photo_that_does_not_show_the_mask(name):
    assert max(fit_of(UNRELATED[name], TWO).poses.values()) < 2.5


def band():
    mask = np.zeros((192, 192), np.uint8)
    mask[40:60] = 255
    return mask


def striped(rows):
    """Grain, with level stripes down to this row."""
    image = np.random.default_rng(0).integers(0, 255, (192, 192), np.uint8)
    image[:rows] = image[:rows, :1]
    return image


def test_a_direction_that_the_whole_image_has_does_not_score():
    assert abs(fit_of(striped(192), band()).in_place) < 1


def test_a_straight_outline_scores_less_among_other_straight_edges():
    assert 2.5 < fit_of(striped(64), band()).in_place < 4
    assert fit_of(photo_of(band()), band()).in_place > 15


@pytest.mark.parametrize(("step", "scores"), [(1, False), (4, True)])
def test_a_step_of_one_grey_level_counts_for_little(step, scores):
    assert (fit_of(ONE // 255 * step, ONE).in_place > 8) == scores


def test_a_small_mask_scores_less_than_the_same_scene_at_full_size():
    small = blobs(255, side=48)
    assert fit_of(small, small).in_place < 0.7 * fit_of(ONE, ONE).in_place


def test_a_long_outline_scores_no_more_than_a_few_hundred_points_can():
    mask = cells([0, 255], 60, side=192)
    assert 15 < fit_of(mask, mask).in_place <= 20


@pytest.mark.parametrize(("columns", "found"), [(6, True), (30, True), (40, False)])
def test_a_shift_is_found_up_to_a_sixth_of_the_side(columns, found):
    mask = blobs(255, size=0.1, side=192)
    fit = fit_of(photo_of(mask, 30, grain=2, detail=24), np.roll(mask, columns, 1))
    assert (fit.shift == pytest.approx((0, -columns), abs=1)) == found


@pytest.mark.parametrize(("columns", "is_slip"), [(3, True), (6, False)])
def test_a_slip_of_the_hand_is_nearby(columns, is_slip):
    mask = blobs(255, size=0.06, side=192)
    fit = fit_of(photo_of(mask), np.roll(mask, columns, 1))
    assert (fit.nearby == fit.shifted > 0) == is_slip


@pytest.mark.parametrize(("pixels", "is_nearby"), [(-12, True), (12, True), (20, False)])
def test_a_grown_or_shrunk_outline_is_nearby(pixels, is_nearby):
    inside = ONE > 0
    distance = ndimage.distance_transform_edt(~inside) - ndimage.distance_transform_edt(inside)
    fit = fit_of(photo_of(ONE), (distance <= pixels).astype(np.uint8))
    assert (fit.nearby > 6) == is_nearby


@pytest.mark.parametrize(("contrast", "is_moved"), [(5, True), (7, False)])
def test_an_outline_that_plainly_fits_is_not_moved_to_a_brighter_twin(contrast, is_moved):
    mask = blobs(255, size=0.1, side=192)
    image = photo_of(mask, contrast) // 2 + np.roll(mask, (30, 30), (0, 1)) // 4
    assert (fit_of(image, mask).shift != (0, 0)) == is_moved


def test_a_shift_is_found_although_part_of_the_outline_fits():
    fit = fit_of(photo_of(TWO, 30, grain=2, detail=24), np.roll(TWO, 5, 1))
    assert fit.shift == pytest.approx((0, -5), abs=1)


def test_twins_on_both_sides_fit_about_equally():
    mask = blobs(255, size=0.06, side=192)
    fit = fit_of(photo_of(np.roll(mask, 20, 1) | np.roll(mask, -20, 1)), mask)
    assert fit.shifted_elsewhere == pytest.approx(fit.shifted, abs=1)
