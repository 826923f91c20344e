import dataclasses

import numpy as np
import pytest
from PIL import Image

import masklint
from masklint.sources.axes import lone_axes
from tests.drawing import masks_only, photo, resized, rgb, shapes, through_jpeg


@pytest.mark.parametrize(
    ("array", "options", "rules"),
    [
        (shapes(), {}, []),
        (shapes() > 0, {}, []),
        (Image.fromarray(rgb(shapes())), {}, ["channel-count"]),
        (through_jpeg(shapes()), {}, ["jpeg-artefacts"]),
        (resized(shapes()) / 255, {}, ["non-binary"]),
        (shapes() * 0, {}, ["empty-mask"]),
        (shapes(0, [1, 7]), {"classes": range(3)}, ["unknown-class"]),
        (rgb(shapes()).transpose(2, 0, 1), {}, ["channel-count"]),
        (np.dstack([rgb(shapes() * 0), shapes()]), {}, ["channel-count"]),
        (np.eye(3, dtype=np.uint8)[shapes(0, [1, 2])], {"classes": range(3)}, []),
        (shapes(0, [1, 2]) == np.arange(3)[:, None, None], {"classes": range(3)}, []),
        (np.stack([shapes()] * 6), {}, []),
        (resized(shapes(0, [4, 1, 2, 3])), {}, ["blended-ids"]),
    ],
)
def test_check_array(array, options, rules):
    assert [finding.rule for finding in masklint.check_array(array, **options)] == rules


def test_clean_array_is_what_fix_writes():
    noisy = through_jpeg(shapes())
    cleaned = masklint.clean_array(rgb(noisy))
    assert (cleaned.dtype, np.array_equal(cleaned, shapes() // 255)) == (np.uint8, True)
    assert np.array_equal(masklint.clean_array(noisy, classes=[0, 128, 255]), shapes())
    with pytest.raises(masklint.RefusedError, match="photo"):
        masklint.clean_array(photo())


@pytest.mark.parametrize("planes", [3, 21])
def test_one_hot_planes_are_no_volume(planes):
    one_hot = shapes(0, [1, 2]) == np.arange(planes)[:, None, None]
    assert lone_axes(one_hot).space == lone_axes(one_hot.transpose(1, 2, 0)).space == (96, 96)
    assert np.array_equal(masklint.clean_array(one_hot), one_hot)


@pytest.mark.parametrize("array", [np.zeros(5), np.zeros((0, 4)), [["a"]], None])
def test_what_is_no_raster_is_explained(array):
    with pytest.raises(masklint.MasklintError, match="the array"):
        masklint.check_array(array)


def test_results_are_plain_and_readable(data):
    result = masklint.check(masks_only(data, rgb(shapes())))
    assert repr(result) == "CheckResult(ok=False, 1 mask, 1 channel-count)"
    assert dataclasses.asdict(result)["findings"][0]["path"] == "masks/0.png"
    assert repr(masklint.fix(data)) == "FixResult(1 fixed, 0 refused, 0 errors left)"
    with pytest.raises(masklint.MasklintError, match="Did you mean 'kind'"):
        masklint.check(data, knd="binary")
