"""When 255 means ignore, and sets whose files are stored in unlike ways."""

import numpy as np
import pytest
import tifffile

import masklint
from masklint.testing import write_files
from tests.drawing import changed, faults, masks_only, resized, saved, shapes, sound

GREYS = np.repeat(np.arange(256), 3).tolist()
COLOURS = [0, 0, 0] + [128, 0, 0] * 255


def scheme(folder, *masks):
    found = masklint.check(masks_only(folder, *masks)).sets[0]
    return found.values, found.ignore


@pytest.mark.parametrize(
    ("palette", "expected"), [(GREYS, ([0, 170, 255], None)), (COLOURS, ([0, 170], 255))]
)
def test_only_a_coloured_palette_makes_ids_of_spread_values(data, palette, expected):
    assert scheme(data, saved(shapes(0, [170, 255]), palette=palette)) == expected


def test_two_close_greys_are_no_ids(data):
    assert scheme(data, shapes(0, [127, 255]), shapes(1, [128, 255]))[1] is None


@pytest.mark.parametrize(("plain", "ignore"), [(1, 255), (2, None)])
def test_white_is_foreground_where_most_files_hold_nothing_else(data, plain, ignore):
    assert scheme(data, shapes(0, [11, 255]), *map(shapes, range(plain)))[1] == ignore


def test_landmarks_are_classes(data):
    points = changed(changed(shapes() * 0, (5, 5), 3), (40, 40), 20)
    assert scheme(data, points) == ([0, 3, 20], None)
    assert faults(data) == []


def test_a_deep_grey_mask_among_colour_jpegs_is_reported(data):
    colours = np.uint8([[0, 0, 0], [255, 0, 0], [0, 0, 255]])
    files = {f"masks/{n}.jpg": colours[shapes(n, [1, 2])] for n in range(3)}
    files["masks/3.png"] = resized(shapes(3, [128, 255])) * np.uint16(257)
    assert "3.png" in dict(map(reversed, faults(write_files(data, files))))


def test_complex_numbers_are_unreadable(data):
    radar = {"masks/0.tif": lambda path: tifffile.imwrite(path, shapes().astype(np.complex64))}
    assert ("unreadable-file", "0.tif") in faults(write_files(data, sound(extension="tif") | radar))


@pytest.mark.parametrize(("plain", "kind"), [(0, "classes"), (1, "binary")])
def test_a_black_and_white_set_outvotes_a_noisy_off_white_file(data, plain, kind):
    masks_only(data, resized(shapes(5, [253, 255])), *map(shapes, range(plain)))
    assert masklint.check(data).sets[0].kind == kind
