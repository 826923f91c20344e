import numpy as np
import pytest
from scipy import ndimage

import masklint
from masklint.measure.alignment import Fit
from masklint.rules.builtin.misaligned_mask import judge_fits
from tests.drawing import photo, shapes, write_files

UNNAMED = "unnamed"


def fit(in_place=0, flipped=0, turned=0, nearby=0, shifted=0, elsewhere=0):
    poses = {"vertical-flip": flipped, "180-degree-turn": turned}
    return Fit(in_place, poses, nearby, (0, 9), shifted, elsewhere)


def verdict(suspect, others):
    """The transform named for the suspect, or UNNAMED, or None if it is not reported."""
    fits = {str(number): other for number, other in enumerate(others)} | {"suspect": suspect}
    said = {p.path: p.details.get("transform", UNNAMED) for p in judge_fits(fits)}
    return said.get("suspect")


SOUND, ADRIFT = [fit(in_place=8)], [fit()]

MASKS = {
    "a trace of a flip": (fit(flipped=2.4), None),
    "a faint flip": (fit(flipped=2.6), UNNAMED),
    "a flip that is nearly sure": (fit(flipped=3.9), UNNAMED),
    "a sure flip": (fit(flipped=4.1), "vertical-flip"),
    "about as good in place": (fit(6.1, flipped=8), None),
    "clearly worse in place": (fit(5.9, flipped=8), "vertical-flip"),
    "about as good nearby": (fit(flipped=8, nearby=7.6), None),
    "a little worse nearby": (fit(flipped=8, nearby=7.4), UNNAMED),
    "clearly worse nearby": (fit(flipped=8, nearby=5.9), "vertical-flip"),
    "two poses about equal": (fit(flipped=8, turned=6.1), UNNAMED),
    "one pose clearly better": (fit(flipped=8, turned=5.9), "vertical-flip"),
    "a shift that chance explains": (fit(shifted=4.9), None),
    "a faint shift": (fit(shifted=5.1), UNNAMED),
    "a sure shift": (fit(shifted=6.6), "shift"),
    "two shifts about equal": (fit(shifted=9, elsewhere=7.1), UNNAMED),
    "one shift clearly better": (fit(shifted=9, elsewhere=6.9), "shift"),
    "a shift as good as a flip": (fit(flipped=8, shifted=8), UNNAMED),
    "a shift worse than a flip": (fit(flipped=8, shifted=7.9), "vertical-flip"),
}


@pytest.mark.parametrize("name", MASKS)
def test_a_mask_in_a_sound_set(name):
    suspect, expected = MASKS[name]
    assert verdict(suspect, SOUND * 9) == expected


# The suspect's score when flipped, the set's other masks, and whether it is reported.
SETS = {
    "under a third follow edges": (9, SOUND * 5 + ADRIFT * 14, False),
    "over a third follow edges": (9, SOUND * 6 + ADRIFT * 13, True),
    "a faint flip, and under two thirds follow": (3.9, SOUND * 13 + ADRIFT * 6, False),
    "a sure flip, and under two thirds follow": (4.1, SOUND * 12 + ADRIFT * 7, True),
    "a faint flip, and over two thirds follow": (3, SOUND * 14 + ADRIFT * 5, True),
    "the others barely miss the edges": (9, [fit(2.4)] * 9, False),
    "the others barely follow the edges": (9, [fit(2.6)] * 9, True),
    "the others fit some pose by chance": (9, [fit(turned=3.9)] * 9, False),
    "the others surely fit another pose": (9, [fit(turned=4.1)] * 9, True),
    "five masks": (5.9, SOUND * 4, False),
    "six masks": (5.9, SOUND * 5, True),
    "a plain flip of a lone mask": (6.1, [], True),
}


@pytest.mark.parametrize("name", SETS)
def test_the_set_decides_how_much_evidence_it_takes(name):
    flipped, others, expected = SETS[name]
    assert bool(verdict(fit(flipped=flipped), others)) == expected


def test_a_set_with_nothing_to_judge():
    assert list(judge_fits({})) == []


@pytest.fixture
def transforms(data):
    """What the rule names for each mask that it reports, given what the images show."""

    def check(masks, shown):
        for n, (mask, objects) in enumerate(zip(masks, shown, strict=True)):
            write_files(data, {f"masks/{n}.png": mask, f"images/{n}.png": photo(objects, seed=n)})
        result = masklint.check(data, select="misaligned-mask", deep=True, cache=False)
        return [finding.details.get("transform", UNNAMED) for finding in result.findings]

    return check


OBJECTS = [shapes(seed, side=160) for seed in range(8)]


@pytest.mark.parametrize("pixels", [1, 2, 3, 5, 7, 10])
@pytest.mark.parametrize("change", [ndimage.minimum_filter, ndimage.maximum_filter])
def test_eroded_and_dilated_masks_are_not_reported(transforms, change, pixels):
    masks = [change(mask, 2 * pixels + 1) for mask in OBJECTS[:3]] + OBJECTS[3:]
    assert transforms(masks, OBJECTS) == []


def test_a_mirrored_set_is_reported(transforms):
    assert transforms([mask[:, ::-1] for mask in OBJECTS], OBJECTS) == ["horizontal-flip"] * 8


def test_a_set_in_mixed_poses_is_reported(transforms):
    masks = [np.flip(mask, n % 2) for n, mask in enumerate(OBJECTS)]
    assert sorted(transforms(masks, OBJECTS)) == ["horizontal-flip"] * 4 + ["vertical-flip"] * 4


def test_a_chance_fit_is_not_reported_where_images_do_not_show_the_masks(transforms):
    assert transforms(OBJECTS, [OBJECTS[0][::-1]] + [0 * mask for mask in OBJECTS[1:]]) == []


@pytest.mark.parametrize("number", range(1, 6))
@pytest.mark.parametrize("is_shown", [True, False])
def test_a_tiny_set_has_no_false_alarms(transforms, number, is_shown):
    masks = OBJECTS[:number]
    assert transforms(masks, [mask * is_shown for mask in masks]) == []


def test_a_flipped_symmetric_object_gets_no_transform(transforms):
    both = OBJECTS[0] | OBJECTS[0][:, ::-1]
    assert transforms([both[::-1], *OBJECTS[1:]], [both, *OBJECTS[1:]]) == [UNNAMED]


def test_a_centred_disc_drawn_a_little_off_is_not_reported(transforms):
    disc = 255 * (np.hypot(*np.indices((160, 160)) - 80.5) < 50).astype(np.uint8)
    assert transforms([disc[::-1, ::-1], *OBJECTS[1:]], [disc, *OBJECTS[1:]]) == []
